//! The gate. It never calls the host's callback: Python does that, with the card of a [`Pending`] call.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tollgate::{Answer, Approver, GateBuilder, PermissionOptions};

use crate::call::{Call, read_request};
use crate::outcome::{Card, Outcome, Preview, Verdict};
use crate::policy::{Context, Policy};
use crate::{error, json};

#[pyclass(frozen, module = "tollgate_policy._native")]
pub struct Options(PermissionOptions);

#[pymethods]
impl Options {
    #[new]
    fn new(
        yolo_mode: bool,
        yolo_prompt: Option<String>,
        command_allowlist: Vec<String>,
        command_denylist: Vec<String>,
        delete_file_protection: bool,
    ) -> Self {
        let options = PermissionOptions::new()
            .yolo_mode(yolo_mode)
            .command_allowlist(command_allowlist)
            .command_denylist(command_denylist)
            .delete_file_protection(delete_file_protection);
        Self(yolo_prompt.into_iter().fold(options, PermissionOptions::yolo_prompt))
    }

    fn policy(&self, py: Python<'_>) -> PyResult<Policy> {
        py.detach(|| self.0.policy()).map(Policy).map_err(error::gate)
    }

    fn policy_text(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| self.0.policy_text()).map_err(error::gate)
    }
}

#[derive(FromPyObject)]
enum Rules<'py> {
    Policy(Bound<'py, Policy>),
    Options(Bound<'py, Options>),
}

#[derive(FromPyObject)]
enum Memory {
    IsDefault(bool),
    File(PathBuf),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    has_callback: bool,
    timeout: Option<f64>,
    memory: Memory,
    audit: Option<PathBuf>,
    confining: Option<PathBuf>,
}

impl Settings {
    fn apply(self, builder: GateBuilder) -> PyResult<GateBuilder> {
        let timeout = self.timeout.map(Duration::try_from_secs_f64).transpose();
        let timeout = timeout.map_err(|cause| PyValueError::new_err(format!("timeout: {cause}")))?;
        let approver = if self.has_callback { Approver::deferred(|_| Ok(())) } else { Approver::terminal() };
        let builder = match self.memory {
            Memory::IsDefault(false) => builder,
            Memory::IsDefault(true) => builder.default_memory(),
            Memory::File(path) => builder.memory(path),
        };
        let builder = timeout.into_iter().fold(builder, GateBuilder::timeout);
        let builder = self.audit.into_iter().fold(builder, GateBuilder::audit);
        let builder = self.confining.into_iter().fold(builder, GateBuilder::confining);
        Ok(builder.approver(approver).notices(log_notice))
    }
}

fn log_notice(notice: &str) {
    Python::try_attach(|py| {
        let logger = py.import("logging").and_then(|it| it.call_method1("getLogger", ("tollgate_policy",)));
        if let Err(fault) = logger.and_then(|logger| logger.call_method1("warning", ("%s", notice))) {
            fault.write_unraisable(py, None);
        }
    });
}

#[derive(IntoPyObject)]
enum Submitted {
    Settled(Outcome),
    Asked((Card, Pending)),
}

#[pyclass(frozen, module = "tollgate_policy._native")]
pub struct Gate(tollgate::Gate);

#[pymethods]
impl Gate {
    #[new]
    fn new(py: Python<'_>, rules: Rules<'_>, context: &Context, settings: Settings) -> PyResult<Self> {
        let context = context.0.clone();
        let builder = match rules {
            Rules::Policy(policy) => tollgate::Gate::builder(policy.get().0.clone(), context),
            Rules::Options(options) => options.get().0.gate(context).map_err(error::gate)?,
        };
        let builder = settings.apply(builder)?;
        py.detach(|| builder.build()).map(Self).map_err(error::gate)
    }

    fn context(&self) -> Context {
        Context(self.0.context())
    }

    fn set_mode(&self, py: Python<'_>, mode: &str) -> PyResult<()> {
        py.detach(|| self.0.set_mode(mode)).map_err(error::gate)
    }

    fn policy(&self) -> Policy {
        Policy(self.0.policy())
    }

    fn set_policy(&self, py: Python<'_>, policy: &Policy) -> PyResult<()> {
        py.detach(|| self.0.set_policy(policy.0.clone())).map_err(error::gate)
    }

    fn check(&self, request: &Bound<'_, PyAny>) -> PyResult<Verdict> {
        let (py, request) = (request.py(), read_request(request)?);
        Ok(Verdict(py.detach(|| self.0.check(&request))))
    }

    fn submit(&self, py: Python<'_>, call: &Call) -> Submitted {
        py.detach(|| match call.0.clone().map(|call| self.0.submit(call, &self.0.context())) {
            Ok(pending) => match pending.card().cloned() {
                Some(card) => Submitted::Asked((Card(card), Pending(Mutex::new(Some(pending))))),
                None => Submitted::Settled(Outcome(Ok(pending.wait()))),
            },
            Err(why) => Submitted::Settled(Outcome(Err(why))),
        })
    }

    fn preview(&self, py: Python<'_>, call: &Call) -> Preview {
        py.detach(|| Preview(call.0.clone().map(|call| self.0.preview(&call, &self.0.context()))))
    }

    fn record(&self, py: Python<'_>, call: &Call, answer: Option<(String, String)>) -> PyResult<Outcome> {
        let answer = answer.map(read_answer).transpose()?;
        Ok(py.detach(|| Outcome(call.0.clone().map(|call| self.0.record(call, &self.0.context(), answer)))))
    }

    fn waiting(&self) -> Vec<Card> {
        self.0.waiting().into_iter().map(Card).collect()
    }

    fn answer(&self, py: Python<'_>, card: u64, answer: (String, String)) -> PyResult<()> {
        let answer = read_answer(answer)?;
        py.detach(|| self.0.answer(card, answer)).map_err(error::gate)
    }

    fn cancel(&self, py: Python<'_>, card: u64) -> PyResult<()> {
        py.detach(|| self.0.cancel(card)).map_err(error::gate)
    }

    fn fail(&self, py: Python<'_>, card: u64, why: &str) -> PyResult<()> {
        py.detach(|| self.0.fail(card, why)).map_err(error::gate)
    }

    fn approvals(&self, py: Python<'_>) -> PyResult<String> {
        json::write(&py.detach(|| self.0.approvals()))
    }

    fn revoke(&self, py: Python<'_>, id: &str) -> PyResult<()> {
        py.detach(|| self.0.revoke(id)).map_err(error::gate)
    }

    fn command(
        &self,
        py: Python<'_>,
        outcome: &Outcome,
        index: usize,
    ) -> PyResult<(Vec<OsString>, Option<PathBuf>)> {
        let settled = outcome.0.as_ref().map_err(|why| error::ConfineError::new_err(why.clone()))?;
        let missing = || error::ConfineError::new_err(format!("the outcome has no request {index}"));
        let request = settled.requests().get(index).ok_or_else(missing)?;
        let command = py.detach(|| self.0.command(request, settled)).map_err(error::confine)?;
        let argv = std::iter::once(command.get_program()).chain(command.get_args());
        Ok((argv.map(OsString::from).collect(), command.get_current_dir().map(PathBuf::from)))
    }
}

fn read_answer((name, message): (String, String)) -> PyResult<Answer> {
    Answer::named(&name, Some(&message)).map_err(error::gate)
}

/// A call whose card waits.
#[pyclass(frozen, module = "tollgate_policy._native")]
pub struct Pending(Mutex<Option<tollgate::Pending>>);

#[pymethods]
impl Pending {
    /// Blocks until the card ends. No signal interrupts that, so it is for a thread of its own.
    fn wait(&self, py: Python<'_>) -> Outcome {
        let pending = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        let outcome = py.detach(|| pending.map(tollgate::Pending::wait));
        Outcome(outcome.ok_or_else(|| "the outcome has been taken".to_owned()))
    }
}

#[pyfunction]
pub fn probe(py: Python<'_>, tollgate: PathBuf) -> PyResult<()> {
    py.detach(|| tollgate::confine::probe(&tollgate)).map_err(error::confine)
}
