//! Paths: the patterns that policies write, and what a request's paths mean on disk.

mod pattern;

pub use pattern::{Anchor, Case, PathPattern, PatternError, normal_form};
