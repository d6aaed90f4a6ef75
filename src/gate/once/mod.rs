//! Approving a call once, from another terminal, where its agent cannot put the question to the owner.
//!
//! The hook files a refused call in the [`Tickets`] store, with the `summary` that the owner is shown.
//! `tollgate approve` marks the ticket as approved, and the hook uses it up when the same call comes again.
//! The call is judged afresh each time, and a ticket only ever answers an ask.

mod store;
mod summary;

use std::sync::Arc;

use serde_json::{Value, json};

pub(crate) use self::store::{APPROVED_FOR, Ticket, Tickets};
use super::asking::Ending;
use super::audit::{Notes, Settled};
use super::{Answer, Evaluator, Gate, GateError};
use crate::{Context, Decision, Request, Verdict};

/// A tool call with its verdicts, which are not yet in the audit log.
pub(crate) struct JudgedCall<'a> {
    evaluator: Arc<Evaluator>,
    requests: &'a [Request],
    context: &'a Context,
    verdicts: Vec<Verdict>,
}

/// One of the times that a hook sees a call. A call can cause several events, and an agent can have
/// several hooks.
pub(crate) struct Sighting {
    /// The agent's session.
    pub session: String,
    /// The event and the hook.
    pub occasion: String,
    /// The event only comes after another that has let the call through.
    pub is_follow_up: bool,
}

/// Where an asked call stands.
pub(crate) enum Standing {
    /// The ticket with this id lets it through.
    Approved(String),
    /// The ticket with this id waits for the owner.
    Waiting(String),
}

impl<'a> JudgedCall<'a> {
    pub fn new(gate: &Gate, requests: &'a [Request], context: &'a Context) -> Self {
        let evaluator = gate.evaluator();
        let verdicts = requests.iter().map(|request| evaluator.judge(request, context)).collect();
        Self { evaluator, requests, context, verdicts }
    }

    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// Uses up the call's approval, or else files it for one. `content` is what it writes, which its requests
    /// do not hold. A call that is not asked has no standing, and neither has a follow-up without an approval.
    pub fn consult(
        &self,
        tickets: &Tickets,
        content: Option<&Value>,
        sighting: &Sighting,
    ) -> Result<Option<Standing>, GateError> {
        if self.verdicts.iter().map(Verdict::decision).max() != Some(Decision::Ask) {
            return Ok(None);
        }
        let digest = self.digest(content)?;
        if let Some(id) = tickets.redeem(&digest, sighting)? {
            return Ok(Some(Standing::Approved(id)));
        }
        if sighting.is_follow_up {
            return Ok(None);
        }
        tickets.file(digest, summary::Summary::new(self, content)?).map(|id| Some(Standing::Waiting(id)))
    }

    /// It covers what is asked about, so an approval lapses if a link or the policy comes to give the same
    /// words another meaning.
    fn digest(&self, content: Option<&Value>) -> Result<String, GateError> {
        let rulings = self.verdicts.iter().flat_map(Verdict::rulings);
        let mut asked: Vec<_> = rulings
            .filter(|ruling| ruling.decision() == Decision::Ask)
            .map(|it| {
                json!([
                    it.effect().map(|kind| kind.as_str()),
                    it.raw_target().encoded(),
                    it.rule().map(|rule| rule.text())
                ])
            })
            .map(|ruling| ruling.to_string())
            .collect();
        asked.sort();
        asked.dedup();
        let cwd = self.context.cwd();
        let folders = (cwd, super::private_file::resolved(cwd), self.context.workspace());
        let call = serde_json::to_vec(&(self.requests, content, folders, asked)).map_err(GateError::new)?;
        Ok(blake3::hash(&call).to_string())
    }

    /// Writes the call to the audit log. If that fails, the verdicts deny, and it returns false.
    pub fn log(&mut self, standing: Option<&Standing>) -> bool {
        let yes = Ending::Answered(Answer::Once);
        let (ticket, settled) = match standing {
            Some(Standing::Approved(id)) => {
                (Some(id), Some(Settled { is_allowed: true, ending: Some(&yes) }))
            }
            Some(Standing::Waiting(id)) => (Some(id), None),
            None => (None, None),
        };
        let judged = self.requests.iter().zip(&self.verdicts);
        let notes = Notes { settled, ticket: ticket.map(String::as_str), ..Notes::default() };
        let logged = self.evaluator.log(judged, self.context, notes);
        if let Err(error) = &logged {
            self.verdicts.iter_mut().for_each(|verdict| verdict.fail(&error.to_string()));
        }
        logged.is_ok()
    }
}
