//! The compiled policy as plain data.
//!
//! A [`Layer`] holds rules, modes and programs. Each [`Program`] is an automaton whose states are
//! its subcommands. Everything is decoded on first use, so a request pays only for what it names.

mod admission;
mod clause;
pub mod filing;
mod index;
mod layer;
mod operands;
mod options;
mod reading;
mod rule;
mod shelf;
mod spec;
mod stepper;

pub use admission::admit;
pub use clause::*;
pub use index::Key;
pub use layer::{Layer, LayerData, Table};
pub use options::MOST_OPTIONS;
pub use reading::{Arg, Bound, Reading, Scope, Seen};
pub use rule::*;
pub use shelf::Shelf;
pub use spec::*;
pub use stepper::read;
