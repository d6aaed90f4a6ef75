//! The compiled policy as plain data.
//!
//! A [`Layer`] holds rules, modes and programs. Each [`Program`] is an automaton whose states are
//! its subcommands. Everything is decoded on first use, so a request pays only for what it names.

mod clause;
pub mod filing;
mod index;
mod layer;
mod rule;
mod shelf;
mod spec;

pub use clause::*;
pub use index::Key;
pub use layer::{Layer, LayerData, Table};
pub use rule::*;
pub use spec::*;
