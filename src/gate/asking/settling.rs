//! From verdicts and an answer to the outcome, the audit log and the approvals.

use super::{Answer, Card, CardItem, Cause, Ending, Outcome};
use crate::gate::approvals::Grant;
use crate::gate::audit::{Notes, Settled};
use crate::gate::{Call, Evaluator, Gate, locked};
use crate::{Context, Decision, Ground, Request, Verdict};

pub(super) const NO_REQUEST: &str = "there is no request";
pub(super) const ONLY_STEERS: &str = "the tool only steers the conversation";

/// The first of the strictest verdicts.
pub(super) fn strictest(items: &[CardItem]) -> Option<&Verdict> {
    items.iter().rev().map(|item| &item.verdict).max_by_key(|verdict| verdict.decision())
}

pub(super) fn is_asked(items: &[CardItem]) -> bool {
    strictest(items).is_some_and(|verdict| verdict.decision() == Decision::Ask)
}

/// The outcome of a call that has no request, and so nothing to judge or log.
pub(super) fn without_requests(call: &Call, context: &Context) -> Option<Outcome> {
    match (call.requests(), call.only_steers) {
        ([], true) => Some(Outcome::new(true, Cause::Policy, ONLY_STEERS, Vec::new(), context)),
        ([], false) => Some(Outcome::failed(NO_REQUEST, Vec::new(), context)),
        _ => None,
    }
}

/// Whether it is allowed, by what and why. No answer lifts a deny, and a no holds even where none was needed.
fn weigh(verdict: &Verdict, ending: Option<&Ending>) -> (bool, Cause, String) {
    let refusal = ending.and_then(|ending| Some((ending.cause(), ending.refusal()?)));
    let is_error = verdict.deciding().is_some_and(|ruling| ruling.ground() == Ground::Error);
    match (verdict.decision(), refusal) {
        (Decision::Deny, _) => (false, if is_error { Cause::Error } else { Cause::Policy }, verdict.reason()),
        (Decision::Allow, None) => (true, Cause::Policy, verdict.reason()),
        (Decision::Allow, Some((cause, refusal))) => (false, cause, refusal),
        (Decision::Ask, Some((cause, refusal))) => {
            (false, cause, format!("{refusal} (asked because {})", verdict.reason()))
        }
        (Decision::Ask, None) if ending.is_some() => (true, Cause::Owner, "the owner approved it".to_owned()),
        (Decision::Ask, None) => {
            (false, Cause::Unanswered, format!("it needs the owner's approval, because {}", verdict.reason()))
        }
    }
}

impl Evaluator {
    /// Settles the requests together, and logs each. `ending` is `None` if the owner was not asked.
    pub(super) fn conclude(
        &self,
        items: Vec<CardItem>,
        context: &Context,
        ending: Option<&Ending>,
    ) -> Outcome {
        let Some(verdict) = strictest(&items) else { return Outcome::failed(NO_REQUEST, items, context) };
        let (is_allowed, cause, reason) = weigh(verdict, ending);
        let judged = items.iter().map(|item| (&item.request, &item.verdict));
        let notes = Notes { settled: Some(Settled { is_allowed, ending }), ..Notes::default() };
        let mut outcome = match self.log(judged, context, notes) {
            Ok(()) => Outcome::new(is_allowed, cause, &reason, items, context),
            Err(error) => Outcome::failed(&error.to_string(), items, context),
        };
        if let Some(Ending::Answered(answer)) = ending {
            outcome.answer = Some(answer.clone());
        }
        outcome
    }
}

impl Gate {
    /// Ends a card and leaves its outcome, unless it has ended. Returns whether this is how it ended.
    pub(in crate::gate) fn end_card(&self, card: &Card, ending: Ending) -> bool {
        if !self.close(card) {
            return false;
        }
        // The timer's thread may be late; an answer must not be.
        let is_late = card.question().is_overdue();
        let ending = if is_late { Ending::TimedOut } else { ending };
        let (evaluator, mut items) = (self.evaluator(), card.items().to_vec());
        let mut context = card.context().clone();
        if ending.refusal().is_none() {
            // The policy, the mode or the disk may have changed while the owner thought.
            context = self.context_now(card);
            for item in &mut items {
                let verdict = evaluator.judge(&item.request, &context);
                if verdict.decision() == Decision::Deny {
                    item.verdict = verdict;
                }
            }
        }
        let outcome = evaluator.conclude(items, &context, Some(&ending));
        self.keep(card.grants(), &outcome);
        card.question().publish(outcome);
        !is_late
    }

    fn close(&self, card: &Card) -> bool {
        locked(&self.0.waiting).remove(&card.id());
        card.question().close()
    }

    fn context_now(&self, card: &Card) -> Context {
        let context = card.context().clone();
        if card.0.follows_gate { context.with_mode(locked(&self.0.context).mode()) } else { context }
    }

    /// After "session" or "always", keeps the grants for the session and settles the waiting cards that they cover.
    pub(super) fn keep(&self, grants: &[Grant], outcome: &Outcome) {
        let lasts = matches!(outcome.answer(), Some(Answer::Session | Answer::Always));
        if !lasts || !outcome.is_allowed() || grants.is_empty() {
            return;
        }
        self.0.setup.approvals.add(grants, &outcome.context);
        // An exact grant covers only its own request, so the other cards need no judging.
        let are_exact = grants.iter().all(|grant| matches!(grant, Grant::Exact { .. }));
        let is_answered = |item: &CardItem| outcome.requests().contains(&item.request);
        for card in self.waiting() {
            if !are_exact || card.items().iter().any(is_answered) {
                self.settle_if_covered(&card);
            }
        }
    }

    /// After "always", moves the grants on to the memory. That can wait long for a lock, so it is left to the thread
    /// that made the request.
    pub(super) fn save(&self, grants: &[Grant], outcome: &Outcome) {
        if outcome.is_allowed() && outcome.answer() == Some(&Answer::Always) {
            self.0.setup.approvals.save(grants, &outcome.context);
        }
    }

    /// Allows a waiting card if, thanks to an approval, its requests would no longer be asked.
    pub(super) fn settle_if_covered(&self, card: &Card) {
        let (evaluator, context) = (self.evaluator(), self.context_now(card));
        let requests: Vec<Request> = card.items().iter().map(|item| item.request.clone()).collect();
        let items = evaluator.judge_all(requests, &context);
        let verdicts = || items.iter().map(|item| &item.verdict);
        let is_covered = verdicts().all(|verdict| verdict.decision() == Decision::Allow)
            && verdicts().flat_map(Verdict::rulings).any(|ruling| ruling.ground() == Ground::Remembered);
        if is_covered && !card.question().is_overdue() && self.close(card) {
            card.question().publish(evaluator.conclude(items, &context, None).covered());
        }
    }
}
