//! What must hold for every request and policy: seeded properties, limits and odd input.
//!
//! `docs/threat-model.md` says how to try other and more cases.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, missing_docs, reason = "tests")]

mod commands;
mod confined;
mod dice;
mod fences;
mod layers;
mod limits;
mod lines;
mod naive;
mod odd_input;
mod policies;
mod regressions;
mod respelling;
mod rules;
#[allow(dead_code, reason = "benches/limits.rs uses the rest")]
mod shapes;
mod world;
