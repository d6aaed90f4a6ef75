//! What a policy or a gate answers.

use pyo3::prelude::*;
use tollgate::{Cause, Decision};

use crate::json;

#[pyclass(frozen, module = "tollgate_policy._native")]
pub struct Verdict(pub tollgate::Verdict);

fn wrapped(verdicts: &[tollgate::Verdict]) -> Vec<Verdict> {
    verdicts.iter().cloned().map(Verdict).collect()
}

#[pymethods]
impl Verdict {
    fn decision(&self) -> &'static str {
        self.0.decision().as_str()
    }

    fn reason(&self) -> String {
        self.0.reason()
    }

    fn is_confined(&self) -> bool {
        self.0.is_confined()
    }

    /// The text that causes each effect. The JSON has only offsets in bytes, which cannot slice a Python string.
    fn words(&self) -> Vec<&str> {
        self.0.rulings().map(|ruling| ruling.word()).collect()
    }

    fn json(&self) -> PyResult<String> {
        json::write(&self.0)
    }
}

/// An outcome, or why the call could not be read.
#[pyclass(frozen, module = "tollgate_policy._native")]
pub struct Outcome(pub Result<tollgate::Outcome, String>);

#[pymethods]
impl Outcome {
    fn is_allowed(&self) -> bool {
        self.0.as_ref().is_ok_and(tollgate::Outcome::is_allowed)
    }

    fn is_error(&self) -> bool {
        !self.0.as_ref().is_ok_and(|outcome| outcome.cause() != Cause::Error)
    }

    fn cause(&self) -> String {
        json::name(self.0.as_ref().map_or(Cause::Error, tollgate::Outcome::cause))
    }

    fn reason(&self) -> &str {
        self.0.as_ref().map_or_else(String::as_str, tollgate::Outcome::reason)
    }

    fn answer(&self) -> Option<&'static str> {
        Some(self.0.as_ref().ok()?.answer()?.as_str())
    }

    fn verdicts(&self) -> Vec<Verdict> {
        wrapped(self.0.as_ref().map_or(&[], tollgate::Outcome::verdicts))
    }
}

/// A preview, or why the call could not be read.
#[pyclass(frozen, module = "tollgate_policy._native")]
pub struct Preview(pub Result<tollgate::Preview, String>);

#[pymethods]
impl Preview {
    fn decision(&self) -> &'static str {
        self.0.as_ref().map_or(Decision::Deny, tollgate::Preview::decision).as_str()
    }

    fn reason(&self) -> &str {
        self.0.as_ref().map_or_else(String::as_str, tollgate::Preview::reason)
    }

    fn verdicts(&self) -> Vec<Verdict> {
        wrapped(self.0.as_ref().map_or(&[], tollgate::Preview::verdicts))
    }

    fn card(&self) -> Option<Card> {
        self.0.as_ref().ok()?.card().cloned().map(Card)
    }
}

#[pyclass(frozen, module = "tollgate_policy._native")]
pub struct Card(pub tollgate::Card);

#[pymethods]
impl Card {
    fn id(&self) -> u64 {
        self.0.id()
    }

    fn is_waiting(&self) -> bool {
        self.0.is_waiting()
    }

    fn verdicts(&self) -> Vec<Verdict> {
        self.0.items().iter().map(|item| Verdict(item.verdict().clone())).collect()
    }

    fn json(&self) -> PyResult<String> {
        json::write(&self.0)
    }
}
