//! Decides whether a coding agent's request is allowed, asked of its owner or denied.

mod automaton;
mod bash;
#[cfg(feature = "compiler")]
mod compiler;
mod model;
mod scanners;
mod paths;
