use std::fmt;
use std::path::Path;

use crate::model::printable;
use crate::{Policy, PolicyError, PolicyFault, RequestError};

/// Why a gate could not be built, or could not do what its host asked.
#[derive(Debug, thiserror::Error)]
#[error("{}", printable(.message))]
pub struct GateError {
    kind: GateErrorKind,
    message: String,
    faults: Vec<PolicyFault>,
}

/// What kind of thing went wrong. It serialises as its name in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GateErrorKind {
    /// A request, an answer or an option cannot be used.
    InvalidInput,
    /// The policy lacks the mode.
    UnknownMode,
    /// There is no such card, or it has ended.
    NotWaiting,
    /// No approval has the id.
    UnknownApproval,
    /// A policy cannot be compiled or loaded. [`GateError::faults`] says where.
    Policy,
    /// The memory or the audit log cannot be used.
    File,
    /// Anything else.
    Other,
}

impl GateError {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> GateErrorKind {
        self.kind
    }

    /// What is wrong with the policy, if that is the [kind](GateErrorKind::Policy).
    pub fn faults(&self) -> &[PolicyFault] {
        &self.faults
    }

    pub(crate) fn of_kind(kind: GateErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), faults: Vec::new() }
    }

    pub(super) fn new(message: impl fmt::Display) -> Self {
        Self::of_kind(GateErrorKind::Other, message)
    }

    pub(super) fn file(what: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::of_kind(GateErrorKind::File, format!("{what} {}: {cause}", path.display()))
    }

    pub(super) fn unknown_mode(mode: &str, policy: &Policy) -> Self {
        Self::of_kind(GateErrorKind::UnknownMode, policy.no_such_mode(mode))
    }

    pub(super) fn not_waiting(card: u64) -> Self {
        Self::of_kind(GateErrorKind::NotWaiting, format!("card {card} is not waiting for an answer"))
    }
}

impl From<PolicyError> for GateError {
    fn from(error: PolicyError) -> Self {
        Self { faults: error.faults(), ..Self::of_kind(GateErrorKind::Policy, error) }
    }
}

impl From<RequestError> for GateError {
    fn from(error: RequestError) -> Self {
        Self::of_kind(GateErrorKind::InvalidInput, error)
    }
}
