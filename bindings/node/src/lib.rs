//! The native module of the npm package. `lib/native.ts` declares it, and the rest of `lib/` is the public API.
//!
//! Structured values cross as JSON text in both directions. That is faster than a call of Node-API for each field, and
//! it refuses a lone surrogate, which Node-API would replace in silence. Rust never calls JavaScript.

mod failure;
mod gate;
mod json;
mod pending;
mod policy;
mod settings;
