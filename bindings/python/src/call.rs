//! A tool call, read from Python's values.

use std::path::PathBuf;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use tollgate::{AgentTools, Caller, Request};

use crate::error;
use crate::json::{self, Details};

/// A call, or why it cannot be read. The gate denies the latter, so a model's bad input does not end its host.
#[pyclass(frozen, module = "tollgate_policy._native")]
pub struct Call(pub Result<tollgate::Call, String>);

pub fn read_request(request: &Bound<'_, PyAny>) -> PyResult<Request> {
    Request::from_json(json::read(request)?).map_err(error::request)
}

impl Call {
    fn attempt(py: Python<'_>, read: impl FnOnce() -> PyResult<tollgate::Call>) -> PyResult<Self> {
        match read() {
            Ok(call) => Ok(Self(Ok(call))),
            Err(fault) if fault.is_instance_of::<PyException>(py) => {
                Ok(Self(Err(format!("the request cannot be read: {}", fault.value(py)))))
            }
            Err(interrupt) => Err(interrupt),
        }
    }
}

#[pymethods]
impl Call {
    #[new]
    fn new(
        py: Python<'_>,
        requests: Vec<Bound<'_, PyAny>>,
        details: Option<Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        Self::attempt(py, || {
            let call = tollgate::Call::new(requests.iter().map(read_request).collect::<PyResult<Vec<_>>>()?);
            match details {
                Some(details) => Ok(call.with_details(Details::read(&details)?.shown)),
                None => Ok(call),
            }
        })
    }

    #[staticmethod]
    fn from_operation(operation: &Bound<'_, PyAny>, details: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::attempt(operation.py(), || {
            let Details { shown, faults } = Details::read(details)?;
            let call = tollgate::Call::from_operation(operation.extract()?, shown.into());
            // Only what passes through to the card may be less than JSON.
            let is_judged = |key: &str| !call.as_ref().is_ok_and(|call| call.details().contains_key(key));
            match faults.into_iter().find(|(key, _)| is_judged(key)) {
                Some((key, fault)) => Err(error::request(format!("{key:?}: {}", fault.value(details.py())))),
                None => call.map_err(error::request),
            }
        })
    }

    #[staticmethod]
    fn from_claude_code(tool: &Bound<'_, PyAny>, input: &Bound<'_, PyAny>, cwd: PathBuf) -> PyResult<Self> {
        Self::attempt(tool.py(), || {
            AgentTools::ClaudeCode.call(tool.extract()?, &json::read(input)?, cwd).map_err(error::request)
        })
    }

    fn placed(
        &self,
        id: Option<String>,
        session: Option<String>,
        agent: Option<String>,
        cwd: Option<PathBuf>,
        mode: Option<String>,
    ) -> Self {
        Self(self.0.clone().map(|call| {
            let call = call.with_caller(Caller { agent, session, call: id });
            let call = cwd.into_iter().fold(call, tollgate::Call::with_cwd);
            mode.into_iter().fold(call, tollgate::Call::with_mode)
        }))
    }
}
