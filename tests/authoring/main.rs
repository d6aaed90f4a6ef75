//! `tollgate test`, `lint` and `fmt`, the built-in rules under them, and the examples in the docs.

#![cfg(all(feature = "cli", unix))]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]

mod built_in;
mod docs;
mod fmt_files;
mod fmt_layout;
mod fmt_properties;
mod lint;
mod lint_soundness;
mod modules;
mod sarif;
mod scratch;
#[path = "../support/scratch.rs"]
mod support;
mod test;
