//! For a host whose framework asks the owner itself: a look that leaves no trace, and then the one record.
//!
//! Nothing is kept between the two, so they may run in different processes.

use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::card::Content;
use super::question::Question;
use super::settling::{NO_REQUEST, ONLY_STEERS, is_asked, strictest, without_requests};
use super::{Answer, Card, Ending, Outcome};
use crate::gate::{Call, Gate};
use crate::{Context, Decision, Verdict};

/// What a gate would do with a call now. It allows nothing: only an [`Outcome`] does.
#[derive(Clone, Debug)]
pub struct Preview {
    decision: Decision,
    reason: String,
    verdicts: Vec<Verdict>,
    card: Option<Card>,
}

impl Gate {
    /// Judges a call as [`submit`](Self::submit) does, but asks nobody and logs nothing, so it can be repeated.
    pub fn preview(&self, call: &Call, context: &Context) -> Preview {
        let (evaluator, context) = (self.evaluator(), call.context(context));
        let items = evaluator.judge_all(call.requests.clone(), &context);
        let (decision, reason) = match strictest(&items) {
            Some(verdict) => (verdict.decision(), verdict.reason()),
            None if call.only_steers => (Decision::Allow, ONLY_STEERS.to_owned()),
            None => (Decision::Deny, NO_REQUEST.to_owned()),
        };
        let verdicts = items.iter().map(|item| item.verdict.clone()).collect();
        let card = is_asked(&items).then(|| {
            Card(Arc::new(Content {
                id: 0,
                grants: evaluator.suggest(&items, &context),
                items,
                details: call.details.clone(),
                context,
                follows_gate: false,
                question: Question::default(),
            }))
        });
        Preview { decision, reason, verdicts, card }
    }

    /// Settles and logs a call with the answer that the host got itself, or with `None` if it asked nobody. Call it
    /// once for each call, and go ahead only if the outcome allows.
    ///
    /// The call is judged afresh. A deny stays one whatever the answer, and a call that is asked is denied without
    /// one. "Session" and "always" are remembered as they are on a card.
    pub fn record(&self, call: Call, context: &Context, answer: Option<Answer>) -> Outcome {
        let (evaluator, context) = (self.evaluator(), call.context(context));
        let is_refused = matches!(answer, Some(Answer::No(_)));
        if let Some(outcome) = without_requests(&call, &context).filter(|_| !is_refused) {
            return outcome;
        }
        let items = evaluator.judge_all(call.requests, &context);
        let lasts = matches!(answer, Some(Answer::Session | Answer::Always));
        let grants = if lasts && is_asked(&items) { evaluator.suggest(&items, &context) } else { Vec::new() };
        let outcome = evaluator.conclude(items, &context, answer.map(Ending::Answered).as_ref());
        self.keep(&grants, &outcome);
        self.save(&grants, &outcome);
        outcome
    }
}

impl Preview {
    /// The strictest decision on its requests: allow, ask or deny.
    pub fn decision(&self) -> Decision {
        self.decision
    }

    /// One line that says why, safe to print.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// What the policy and remembered approvals say of each request.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// What to show the owner, if the decision is ask. It does not wait in the gate.
    pub fn card(&self) -> Option<&Card> {
        self.card.as_ref()
    }
}

impl Serialize for Preview {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("decision", &self.decision)?;
        map.serialize_entry("reason", &self.reason)?;
        map.serialize_entry("verdicts", &self.verdicts)?;
        map.serialize_entry("card", &self.card)?;
        map.end()
    }
}
