//! The agents' protocols against recorded messages, always under a scratch home.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]
#![cfg(all(unix, feature = "cli"))]

mod approve;
mod cache;
mod claude;
mod codex;
mod confine;
mod copilot;
mod cursor;
mod decoder;
mod deference;
mod doctor;
mod export;
mod gemini;
mod guards;
mod hooks;
mod ids;
mod install;
mod lapse;
mod plugins;
mod proxy;
mod qwen;
mod scratch;
mod shadow;
#[path = "../support/scratch.rs"]
mod support;
mod tools;
