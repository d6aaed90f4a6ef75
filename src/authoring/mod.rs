//! Tools for those who write a policy.
//!
//! `test`, `coverage` and `lint` examine one layer, a [`Draft`], and point into its text with
//! [`Notice`]s. `format` needs only one file's syntax. `lint` and `diff` put rules in `normal_form`, and
//! compare their patterns with `extent` and `run_words`. `audit` and `replay` read the `lines` of logs into a
//! `report`.

pub mod audit;
pub mod coverage;
pub mod diff;
mod draft;
pub mod export;
mod extent;
pub mod format;
pub mod import;
pub mod lines;
pub mod lint;
mod normal_form;
mod notice;
pub mod replay;
pub mod report;
mod run_words;
mod specs;
pub mod test;

pub use draft::Draft;
pub use notice::{Notice, Place};
