//! Why a command cannot be confined.

use std::path::PathBuf;

use crate::model::printable;

/// Why a command cannot be confined. The message is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfineError {
    /// This machine cannot enforce any plan.
    #[error("{}", printable(.0))]
    Unavailable(String),
    /// The search for restricted paths passed its limit in this folder.
    #[error(
        "the search for restricted paths passed its limit of entries or time in {}",
        printable(&.0.to_string_lossy())
    )]
    Budget(PathBuf),
    /// The policy or the context gives no plan, as with an unknown mode.
    #[error("{}", printable(.0))]
    Plan(String),
    /// A step of the set-up failed, so the command was not started.
    #[error("{}", printable(.0))]
    SetUp(String),
}

impl ConfineError {
    pub(super) fn needs_linux() -> Self {
        Self::Unavailable("confinement needs Linux".to_owned())
    }
}
