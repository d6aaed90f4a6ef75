//! The vocabulary that every other module shares.

mod span;

pub use span::Span;
