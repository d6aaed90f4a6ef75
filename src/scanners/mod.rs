//! Finds what a program in a little language (sed, awk, GraphQL) reads, writes, runs or mutates.
//!
//! Which implementation will run the text is not known, so a scanner reports what any common one could
//! do, and [`Finding::NotUnderstood`] where it cannot tell. A harmless program has no findings.

mod awk;
mod cursor;
mod finding;
mod graphql;
mod sed;

pub use awk::awk;
pub use finding::Finding;
pub use graphql::graphql;
pub use sed::sed;
