//! The `tollgate` binary as its users meet it, always under a scratch home.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]
#![cfg(all(unix, feature = "cli"))]

mod artifacts;
mod batch;
mod check;
mod crafted;
mod discovery;
mod layers;
mod own_spec;
mod plan;
mod scratch;
mod showing;
#[path = "../support/scratch.rs"]
mod support;
mod trial;
mod trust;
mod workspaces;
