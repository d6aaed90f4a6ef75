use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Answer, CardItem};
use crate::model::printable;
use crate::{Context, Decision, Request, Verdict};

/// How a request ended: allowed or denied, never left open.
#[derive(Clone, Debug)]
#[must_use = "the request may have been denied"]
pub struct Outcome {
    is_allowed: bool,
    reason: String,
    pub(super) answer: Option<Answer>,
    verdicts: Vec<Verdict>,
    requests: Vec<Request>,
    pub(super) context: Box<Context>,
}

impl Outcome {
    pub(super) fn new(is_allowed: bool, reason: &str, items: &[CardItem], context: &Context) -> Self {
        let (requests, verdicts) =
            items.iter().map(|item| (item.request.clone(), item.verdict.clone())).unzip();
        let reason = printable(reason).into_owned();
        Self { is_allowed, reason, answer: None, verdicts, requests, context: Box::new(context.clone()) }
    }

    /// The verdict on a request that this outcome allows.
    pub(super) fn allowing(&self, request: &Request) -> Option<&Verdict> {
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

    /// One line for the agent that says why, with the owner's message if there is one.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// What the owner said, if they were asked and answered.
    pub fn answer(&self) -> Option<&Answer> {
        self.answer.as_ref()
    }

    /// What the policy and remembered approvals said of each request.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("decision", &self.decision())?;
        map.serialize_entry("reason", &self.reason)?;
        map.serialize_entry("answer", &self.answer().map(Answer::as_str))?;
        map.serialize_entry("verdicts", &self.verdicts)?;
        map.end()
    }
}
