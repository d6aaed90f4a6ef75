use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Answer, CardItem};
use crate::model::printable;
use crate::{Context, Decision, Request, Verdict};

/// What settled a request. It serialises as its name in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The policy, or an approval from before.
    Policy,
    /// The owner's answer.
    Owner,
    /// While it waited, the owner's "session" or "always" on another card came to allow it.
    Covered,
    /// The owner did not answer in time.
    Timeout,
    /// The host withdrew the card.
    Cancelled,
    /// The approver gave an error or panicked, or there is no terminal.
    ApproverFailed,
    /// It needs the owner's answer, and was [recorded](crate::Gate::record) without one.
    Unanswered,
    /// It could not be read, judged or logged.
    Error,
}

/// How a request ended: allowed or denied, never left open.
#[derive(Clone, Debug)]
#[must_use = "the request may have been denied"]
pub struct Outcome {
    is_allowed: bool,
    cause: Cause,
    reason: String,
    pub(super) answer: Option<Answer>,
    verdicts: Vec<Verdict>,
    requests: Vec<Request>,
    pub(in crate::gate) context: Box<Context>,
}

impl Outcome {
    pub(super) fn new(
        is_allowed: bool,
        cause: Cause,
        reason: &str,
        items: Vec<CardItem>,
        context: &Context,
    ) -> Self {
        let (requests, verdicts) = items.into_iter().map(|item| (item.request, item.verdict)).unzip();
        let (reason, context) = (printable(reason).into_owned(), Box::new(context.clone()));
        Self { is_allowed, cause, reason, answer: None, verdicts, requests, context }
    }

    pub(in crate::gate) fn failed(reason: &str, items: Vec<CardItem>, context: &Context) -> Self {
        Self::new(false, Cause::Error, reason, items, context)
    }

    /// The same for a card that another's answer has settled.
    pub(super) fn covered(self) -> Self {
        if self.is_allowed { Self { cause: Cause::Covered, ..self } } else { self }
    }

    /// The verdict on a request that this outcome allows.
    pub(in crate::gate) fn allowing(&self, request: &Request) -> Option<&Verdict> {
        let index = self.requests.iter().position(|own| own == request)?;
        self.verdicts.get(index).filter(|_| self.is_allowed)
    }

    /// Whether the agent may go ahead.
    pub fn is_allowed(&self) -> bool {
        self.is_allowed
    }

    /// Allow or deny.
    pub fn decision(&self) -> Decision {
        if self.is_allowed { Decision::Allow } else { Decision::Deny }
    }

    /// What settled it.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// One line for the agent that says why, with the owner's message if there is one.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// What the owner said, if they were asked and answered.
    pub fn answer(&self) -> Option<&Answer> {
        self.answer.as_ref()
    }

    /// The requests that it settles.
    pub fn requests(&self) -> &[Request] {
        &self.requests
    }

    /// What the policy and remembered approvals said of each request.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// The host's id for the call, if it gave one.
    pub fn call(&self) -> Option<&str> {
        self.context.caller().call.as_deref()
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("decision", &self.decision())?;
        map.serialize_entry("cause", &self.cause)?;
        map.serialize_entry("reason", &self.reason)?;
        map.serialize_entry("answer", &self.answer().map(Answer::as_str))?;
        map.serialize_entry("call", &self.call())?;
        map.serialize_entry("verdicts", &self.verdicts)?;
        map.end()
    }
}
