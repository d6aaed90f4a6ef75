//! The library's errors as the exceptions of `tollgate_policy._errors`.

use pyo3::prelude::*;
use tollgate::{GateErrorKind, PolicyFault};

use crate::json;

pyo3::import_exception!(tollgate_policy._errors, ConfineError);
pyo3::import_exception!(tollgate_policy._errors, GateError);
pyo3::import_exception!(tollgate_policy._errors, PolicyError);
pyo3::import_exception!(tollgate_policy._errors, RequestError);

pub fn policy(error: tollgate::PolicyError) -> PyErr {
    with_faults(error.to_string(), error.faults())
}

fn with_faults(message: String, faults: Vec<PolicyFault>) -> PyErr {
    let fields = |fault: PolicyFault| (fault.file, fault.line, fault.column, fault.message, fault.help);
    PolicyError::new_err((message, faults.into_iter().map(fields).collect::<Vec<_>>()))
}

pub fn gate(error: tollgate::GateError) -> PyErr {
    match error.kind() {
        GateErrorKind::Policy => with_faults(error.to_string(), error.faults().to_vec()),
        kind => GateError::new_err((error.to_string(), json::name(kind))),
    }
}

pub fn confine(error: tollgate::confine::ConfineError) -> PyErr {
    ConfineError::new_err(error.to_string())
}

pub fn request(why: impl ToString) -> PyErr {
    RequestError::new_err(why.to_string())
}
