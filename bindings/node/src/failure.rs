//! Errors, as the JSON from which `lib/errors.ts` makes its own.

use std::fmt::Display;

use serde::Serialize;
use serde_json::json;
use tollgate::confine::ConfineError;
use tollgate::{GateError, GateErrorKind, PolicyError, PolicyFault, RequestError, ToolError};

pub type Result<T> = std::result::Result<T, Failure>;

pub struct Failure(napi::Error);

impl Failure {
    fn new(code: impl Serialize, message: impl Display, faults: &[PolicyFault]) -> Self {
        let failure = json!({"code": code, "message": message.to_string(), "faults": faults});
        Self(napi::Error::from_reason(failure.to_string()))
    }

    pub fn invalid_input(message: impl Display) -> Self {
        Self::new(GateErrorKind::InvalidInput, message, &[])
    }
}

impl From<Failure> for napi::JsError {
    fn from(failure: Failure) -> Self {
        failure.0.into()
    }
}

impl From<GateError> for Failure {
    fn from(error: GateError) -> Self {
        Self::new(error.kind(), &error, error.faults())
    }
}

impl From<PolicyError> for Failure {
    fn from(error: PolicyError) -> Self {
        GateError::from(error).into()
    }
}

impl From<RequestError> for Failure {
    fn from(error: RequestError) -> Self {
        Self::invalid_input(error)
    }
}

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        Self::invalid_input(error)
    }
}

impl From<ConfineError> for Failure {
    fn from(error: ConfineError) -> Self {
        Self::new("confinement", error, &[])
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::invalid_input(error)
    }
}
