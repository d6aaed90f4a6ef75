//! The compiled policy as plain data.
//!
//! A [`Layer`] holds rules, modes and programs. Each [`Program`] is an automaton whose states are
//! its subcommands. Everything is decoded on first use, so a request pays only for what it names.

mod admission;
mod argument;
mod clause;
mod command;
mod give_way;
mod index;
mod layer;
mod lazy_list;
mod lookup;
mod names;
mod operands;
mod options;
mod reading;
mod rule;
mod rule_index;
mod spec;
mod spec_name;
mod stepper;
mod trials;

pub use admission::admit;
pub use argument::*;
pub use clause::*;
pub use command::Command;
#[cfg_attr(
    not(feature = "compiler"),
    allow(unused_imports, reason = "the build script's compiler uses it")
)]
pub use give_way::Taken;
pub use give_way::give_way;
pub use layer::{Layer, LayerData, Table};
pub use lazy_list::LazyList;
pub use lookup::{CallQuery, PathNode, PathQuery, RuleSet, Sought, Visit};
pub use names::{Names, Specs, in_order};
pub use options::MOST_OPTIONS;
pub use reading::{Arg, Bound, Reading, Scope, Seen};
pub use rule::*;
pub use rule_index::Group;
pub use spec::*;
pub use spec_name::SpecName;
pub use stepper::read;
