//! A call that may be waiting for the owner, and its outcome.

use std::time::Duration;

use napi_derive::napi;
use tollgate::{Answer, Call, Card, Gate, GateError};

use crate::failure::Result;
use crate::json;

#[napi]
pub struct Pending {
    gate: Gate,
    pending: tollgate::Pending,
}

impl Pending {
    pub fn new(gate: &Gate, call: Call) -> Self {
        Self { pending: gate.submit(call, &gate.context()), gate: gate.clone() }
    }

    /// It is no fault to come too late: the outcome says how the card ended.
    fn end(&self, end: impl FnOnce(&Gate, u64) -> std::result::Result<(), GateError>) {
        if let Some(card) = self.pending.card().map(Card::id) {
            drop(end(&self.gate, card));
        }
    }
}

#[napi]
impl Pending {
    /// The card, if it waits for an answer.
    #[napi(catch_unwind)]
    pub fn card(&self) -> Result<Option<String>> {
        self.pending.card().filter(|card| card.is_waiting()).map(json::write).transpose()
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, answer: String, message: Option<String>) {
        self.end(|gate, card| match Answer::named(&answer, message.as_deref()) {
            Ok(answer) => gate.answer(card, answer),
            Err(error) => gate.fail(card, error),
        });
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.end(Gate::cancel);
    }

    #[napi(catch_unwind)]
    pub fn fail(&self, why: String) {
        self.end(|gate, card| gate.fail(card, why));
    }

    /// The outcome, if there is one by now.
    #[napi(catch_unwind)]
    pub fn poll(&mut self) -> Option<Outcome> {
        self.pending.wait_timeout(Duration::ZERO).map(Outcome)
    }

    #[napi(catch_unwind)]
    pub fn wait(&mut self) -> Outcome {
        Outcome(pollster::block_on(&mut self.pending))
    }
}

#[napi]
pub struct Outcome(pub(crate) tollgate::Outcome);

#[napi]
impl Outcome {
    #[napi(catch_unwind)]
    pub fn is_allowed(&self) -> bool {
        self.0.is_allowed()
    }

    #[napi(catch_unwind)]
    pub fn json(&self) -> Result<String> {
        json::write(&self.0)
    }
}
