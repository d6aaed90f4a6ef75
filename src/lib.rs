//! Decides whether a coding agent's request is allowed, asked of its owner or denied.

mod bash;
mod model;
