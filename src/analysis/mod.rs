//! From a request to its effects.
//!
//! The [`Analyzer`] runs a syntax tree on abstract values: text with holes, a set of possible working
//! directories, and streams known only by the shape of their lines. Where bash could go two ways it
//! takes both and joins the states. Each call is read by its program's automaton, whose clauses add
//! effects. Whatever cannot be followed becomes an `opaque` effect.

mod abandon;
mod analyzer;
mod arithmetic;
mod braces;
mod builtins;
mod call;
mod clauses;
mod compound;
mod credentials;
mod dialect;
mod expand;
mod fields;
mod files;
mod filters;
mod findings;
mod flow;
mod glue;
mod host;
mod network;
mod odd_names;
mod output;
mod own_expansion;
mod parameter;
mod pathspecs;
mod placed;
mod redirect;
mod requests;
mod settings;
mod simple;
mod state;
mod stream;
mod tilde;
mod values;
mod variables;
mod wrappers;
mod zsh;

pub use analyzer::Setting;
pub use credentials::credentials;
pub use findings::{Analysis, Call, Cause, Finding, Target};
pub use requests::analyze;

use analyzer::Analyzer;

/// A vector in the request's arena.
type List<'a, T> = bumpalo::collections::Vec<'a, T>;
