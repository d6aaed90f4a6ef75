//! The compiled policy as plain data.
//!
//! A [`Layer`] holds rules, modes and programs. Each [`Program`] is an automaton whose states are
//! its subcommands. Everything is decoded on first use, so a request pays only for what it names.

mod admission;
mod clause;
mod command;
pub mod filing;
mod give_way;
mod index;
mod layer;
mod names;
mod operands;
mod options;
mod reading;
mod rule;
mod shelf;
mod spec;
mod stepper;

pub use admission::admit;
pub use clause::*;
pub use command::Command;
pub use give_way::{Taken, give_way};
pub use index::Key;
pub use layer::{Layer, LayerData, Table};
pub use names::{Names, Specs, in_order};
pub use options::MOST_OPTIONS;
pub use reading::{Arg, Bound, Reading, Scope, Seen};
pub use rule::*;
pub use shelf::Shelf;
pub use spec::*;
pub use stepper::read;
