//! The tools for reviewing a policy: `diff`, `replay` and `import`.
#![cfg(feature = "cli")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]

mod diff;
mod diff_property;
mod import;
mod replay;
mod scratch;
#[path = "../support/scratch.rs"]
mod support;
