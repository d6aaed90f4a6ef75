//! Making a call, and waiting for its outcome.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{self, Poll, Wake, Waker, ready};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::approver::{Asked, ReplyFuture};
use super::card::Content;
use super::question::Question;
use super::settling::{is_asked, without_requests};
use super::{Card, Ending, Outcome};
use crate::Context;
use crate::gate::{Call, Gate, locked};

/// A request that has been judged, and may be waiting for the owner. It is a future for any runtime.
/// Dropping it withdraws its card.
#[must_use = "dropping a request denies it"]
pub struct Pending(State);

enum State {
    Done(Outcome),
    Asking(Asked, Option<ReplyFuture>),
}

impl Gate {
    /// Judges a call in `context`, as far as the call does not name its own, and asks the owner if need be. Await
    /// the result, or [`wait`](Pending::wait) for it.
    pub fn submit(&self, call: Call, context: &Context) -> Pending {
        let context = call.context(context);
        if let Some(outcome) = without_requests(&call, &context) {
            return Pending::done(outcome);
        }
        let (setup, evaluator) = (&self.0.setup, self.evaluator());
        let follows_gate =
            evaluator.policy.mode_named(context.mode()) == Some(locked(&self.0.context).mode());
        let approvals_before = setup.approvals.additions();
        let items = evaluator.judge_all(call.requests, &context);
        if !is_asked(&items) {
            return Pending::done(evaluator.conclude(items, &context, None));
        }
        let card = Card(Arc::new(Content {
            id: self.0.cards_made.fetch_add(1, Ordering::Relaxed) + 1,
            grants: evaluator.suggest(&items, &context),
            items,
            details: call.details,
            context,
            follows_gate,
            question: Question::open(setup.timeout),
        }));
        locked(&self.0.waiting).insert(card.id(), card.clone());
        // An approval that came during the judging did not find this card waiting.
        if setup.approvals.additions() != approvals_before {
            self.settle_if_covered(&card);
        }
        let asked = Asked { gate: self.clone(), card };
        if setup.timeout.is_some() {
            asked.spawn(|asked| {
                if asked.card.question().await_deadline() {
                    asked.end(Ending::TimedOut);
                }
            });
        }
        let reply = if asked.card.is_waiting() { setup.approver.start(&asked) } else { None };
        Pending(State::Asking(asked, reply))
    }
}

impl Pending {
    pub(in crate::gate) fn done(outcome: Outcome) -> Self {
        Self(State::Done(outcome))
    }

    /// The card, if the owner is being asked.
    pub fn card(&self) -> Option<&Card> {
        match &self.0 {
            State::Done(_) => None,
            State::Asking(asked, _) => Some(&asked.card),
        }
    }

    /// Blocks this thread until there is an outcome.
    pub fn wait(self) -> Outcome {
        pollster::block_on(self)
    }

    /// Blocks for at most this long, as a host does that must look for signals. After `None` the card still waits.
    pub fn wait_timeout(&mut self, timeout: Duration) -> Option<Outcome> {
        let (start, waker) = (Instant::now(), Waker::from(Arc::new(Unpark(thread::current()))));
        loop {
            if let Poll::Ready(outcome) = Pin::new(&mut *self).poll(&mut task::Context::from_waker(&waker)) {
                return Some(outcome);
            }
            thread::park_timeout(timeout.checked_sub(start.elapsed())?);
        }
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Future for Pending {
    type Output = Outcome;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Outcome> {
        let outcome = match &mut self.0 {
            State::Done(outcome) => return Poll::Ready(outcome.clone()),
            State::Asking(asked, reply) => {
                poll_approver(asked, reply, task);
                ready!(poll_outcome(asked, task.waker()))
            }
        };
        self.0 = State::Done(outcome.clone());
        Poll::Ready(outcome)
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let State::Asking(asked, _) = &self.0 {
            asked.end(Ending::Dropped);
            // If the owner has already said "always", that is still saved.
            drop(poll_outcome(asked, Waker::noop()));
        }
    }
}

fn poll_approver(asked: &Asked, reply: &mut Option<ReplyFuture>, task: &mut task::Context<'_>) {
    let Some(mut future) = reply.take().filter(|_| asked.card.is_waiting()) else { return };
    match asked.guarded(|| future.as_mut().poll(task)) {
        Some(Poll::Pending) => *reply = Some(future),
        Some(Poll::Ready(reply)) => asked.reply(reply),
        None => {}
    }
}

fn poll_outcome(Asked { gate, card }: &Asked, waker: &Waker) -> Poll<Outcome> {
    let outcome = ready!(card.question().poll(waker));
    gate.save(card.grants(), &outcome);
    Poll::Ready(outcome)
}

impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").field("card", &self.card().map(Card::id)).finish_non_exhaustive()
    }
}
