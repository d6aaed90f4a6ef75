//! The gate, as a host and its owner meet it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]

mod always;
mod asking;
mod audit;
mod calls;
mod causes;
mod covering;
mod credentials;
mod examples;
mod locks;
mod memory;
mod options;
mod ports;
mod reasons;
mod recording;
mod reloading;
mod scratch;
mod serve;
mod spellings;
mod terminal;
