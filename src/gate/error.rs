use std::fmt;
use std::path::Path;

use crate::model::printable;
use crate::{Policy, PolicyError};

/// Why a gate could not be built, or could not do what its host asked.
#[derive(Debug, thiserror::Error)]
#[error("{}", printable(.0))]
pub struct GateError(String);

impl GateError {
    pub(super) fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    pub(super) fn file(what: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self(format!("{what} {}: {cause}", path.display()))
    }

    pub(super) fn unknown_mode(mode: &str, policy: &Policy) -> Self {
        Self(format!("there is no mode `{mode}`; the modes are {}", policy.modes().join(", ")))
    }

    pub(super) fn not_waiting(card: u64) -> Self {
        Self(format!("card {card} is not waiting for an answer"))
    }
}

impl From<PolicyError> for GateError {
    fn from(error: PolicyError) -> Self {
        Self::new(error)
    }
}
