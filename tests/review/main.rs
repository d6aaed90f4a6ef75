//! The tools for reviewing a policy: `diff`, `log`, `replay` and `import`.
#![cfg(feature = "cli")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]

mod diff;
mod diff_property;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "the benchmark uses the rest")]
mod generated_log;
mod import;
mod log;
mod page;
mod replay;
mod scratch;
mod sessions;
#[path = "../support/scratch.rs"]
mod support;
