//! Bash text to a syntax tree. Knows no policy.

mod tree;

pub use tree::*;
