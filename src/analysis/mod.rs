//! From a request to its effects.
//!
//! The [`Analyzer`] runs a syntax tree on abstract values: text with holes, a set of possible working
//! directories, and streams known only by the shape of their lines. Where bash could go two ways it
//! takes both and joins the states. Each call is read by its program's automaton, whose clauses add
//! effects. Whatever cannot be followed becomes an `opaque` effect.
//!
//! A request enters at [`requests`]. [`shell`] runs its commands, with [`builtins`] and with [`zsh`] for
//! what that shell does otherwise. [`words`] expands their words, [`programs`] applies the specs, and
//! [`targets`] finds the files and hosts. [`tools`] applies the specs of named tools.

mod analyzer;
mod builtins;
mod credentials;
mod findings;
mod programs;
mod requests;
mod shell;
mod targets;
mod tools;
mod words;
mod zsh;

pub use analyzer::Setting;
pub use credentials::credentials;
pub use findings::{
    Ambient, Analysis, Call, CallIndex, Cause, Finding, Removal, SameAs, Target, ToolCall, Words,
};
pub use requests::analyze;

use analyzer::Analyzer;

/// A vector in the request's arena.
type List<'a, T> = bumpalo::collections::Vec<'a, T>;
