//! `tollgate_policy._native`: the library's types, for the Python classes that wrap them.
//!
//! `json` reads Python's values, and what is seldom wanted goes back as JSON text. Whatever can touch the disk or
//! wait runs detached from the interpreter.

mod call;
mod error;
mod gate;
mod json;
mod outcome;
mod policy;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        call::Call,
        gate::{Gate, Options, Pending, probe},
        outcome::{Card, Outcome, Preview, Verdict},
        policy::{Context, Policy, discover},
    };
}
