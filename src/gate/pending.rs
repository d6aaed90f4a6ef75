//! A request's way from its verdict, through the owner's answer, to its outcome.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{self, Poll, ready};

use super::answer::Ending;
use super::approver::{self, ReplyFuture};
use super::audit::Settled;
use super::question::Question;
use super::{Answer, Card, CardItem, Outcome, Shared, locked};
use crate::{Context, Decision, Request};

/// A request that has been judged, and may be waiting for the owner. It is a future for any runtime.
/// Dropping it withdraws its card.
#[must_use = "dropping a request denies it"]
pub struct Pending(State);

enum State {
    Done(Outcome),
    Asking(Asking),
}

struct Asking {
    gate: Arc<Shared>,
    card: Card,
    reply: Option<ReplyFuture>,
    /// It was made in the gate's own mode, so a change of that mode applies to it.
    follows_gate: bool,
}

impl Pending {
    pub(super) fn start(gate: &Arc<Shared>, requests: Vec<Request>, context: &Context) -> Self {
        let follows_gate = gate.policy.mode_named(context.mode()) == Some(locked(&gate.context).mode());
        let judged = |request| CardItem { verdict: gate.judge(&request, context), request };
        let items: Vec<_> = requests.into_iter().map(judged).collect();
        if strictest(&items).is_none_or(|item| item.verdict.decision() != Decision::Ask) {
            return Self(State::Done(conclude(gate, &items, context, None)));
        }
        let (id, grants) =
            (gate.cards_made.fetch_add(1, Ordering::Relaxed) + 1, gate.suggest(&items, context));
        let card = Card::new(id, items, context.clone(), grants, Question::new(gate.timeout));
        locked(&gate.waiting).insert(id, card.clone());
        if gate.timeout.is_some() {
            approver::spawn(&card, |card| card.question().keep_time());
        }
        let reply = gate.approver.start(&card);
        Self(State::Asking(Asking { gate: gate.clone(), card, reply, follows_gate }))
    }

    /// The card, if the owner is being asked.
    pub fn card(&self) -> Option<&Card> {
        match &self.0 {
            State::Done(_) => None,
            State::Asking(asking) => Some(&asking.card),
        }
    }

    /// Blocks this thread until there is an outcome.
    pub fn wait(self) -> Outcome {
        pollster::block_on(self)
    }
}

impl Future for Pending {
    type Output = Outcome;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Outcome> {
        let outcome = match &mut self.0 {
            State::Done(outcome) => return Poll::Ready(outcome.clone()),
            State::Asking(asking) => {
                asking.poll_approver(task);
                asking.finish(&ready!(asking.card.question().poll(task.waker())))
            }
        };
        self.0 = State::Done(outcome.clone());
        Poll::Ready(outcome)
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let State::Asking(asking) = &self.0 {
            asking.card.question().end(Ending::Dropped);
            drop(asking.finish(&Ending::Dropped));
        }
    }
}

impl Asking {
    fn poll_approver(&mut self, task: &mut task::Context<'_>) {
        let Some(mut future) = self.reply.take().filter(|_| self.card.is_waiting()) else { return };
        match approver::guarded(&self.card, || future.as_mut().poll(task)) {
            Some(Poll::Pending) => self.reply = Some(future),
            Some(Poll::Ready(reply)) => approver::reply(&self.card, reply),
            None => {}
        }
    }

    fn finish(&self, ending: &Ending) -> Outcome {
        let Self { gate, card, .. } = self;
        locked(&gate.waiting).remove(&card.id());
        let (mut items, mut context) = (card.items().to_vec(), card.context().clone());
        if ending.refusal().is_none() {
            // The mode or the disk may have changed while the owner thought.
            if self.follows_gate {
                context = context.with_mode(locked(&gate.context).mode());
            }
            for item in &mut items {
                let verdict = gate.judge(&item.request, &context);
                if verdict.decision() == Decision::Deny {
                    item.verdict = verdict;
                }
            }
        }
        let mut outcome = conclude(gate, &items, &context, Some(ending));
        if let Ending::Answered(answer) = ending {
            if outcome.is_allowed() && *answer != Answer::Once {
                gate.remember(card.grants(), &context, *answer == Answer::Always);
            }
            outcome.answer = Some(answer.clone());
        }
        outcome
    }
}

/// The first of the strictest.
fn strictest(items: &[CardItem]) -> Option<&CardItem> {
    items.iter().rev().max_by_key(|item| item.verdict.decision())
}

/// Settles the requests together, and logs each.
fn conclude(gate: &Shared, items: &[CardItem], context: &Context, ending: Option<&Ending>) -> Outcome {
    let (is_allowed, reason) = match (strictest(items).map(|item| &item.verdict), ending) {
        (None, _) => (false, "there is no request".to_owned()),
        (Some(verdict), Some(ending)) if verdict.decision() == Decision::Ask => match ending.refusal() {
            Some(refusal) => (false, format!("{refusal} (asked because {})", verdict.reason())),
            None => (true, "the owner approved it".to_owned()),
        },
        (Some(verdict), _) => (verdict.decision() == Decision::Allow, verdict.reason()),
    };
    let settled = Some(Settled { is_allowed, ending });
    let logged = gate.log(items.iter().map(|item| (&item.request, &item.verdict)), context, settled);
    match logged {
        Ok(()) => Outcome::new(is_allowed, &reason, items, context),
        Err(error) => Outcome::new(false, &error.to_string(), items, context),
    }
}

impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").field("card", &self.card().map(Card::id)).finish_non_exhaustive()
    }
}
