//! Decides whether a coding agent's request is allowed, asked of its owner or denied.

mod automaton;
mod bash;
mod model;
mod scanners;
mod paths;
