//! The ways of putting a card before the owner.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::{fmt, thread};

use super::answer::Ending;
use super::{Answer, Card, terminal};
use crate::gate::{Gate, locked};

/// Why an approver has no answer. The request is denied.
pub type ApproverError = Box<dyn std::error::Error + Send + Sync>;

type Reply = Result<Answer, ApproverError>;
pub(super) type ReplyFuture = Pin<Box<dyn Future<Output = Reply> + Send>>;
type Show<T> = Arc<dyn Fn(&Card) -> T + Send + Sync>;

/// Asks the owner. An error or a panic in it denies the request.
///
/// Whatever the approver, the host can also [answer](Gate::answer) or
/// [cancel](Gate::cancel) a card by its id.
#[derive(Clone)]
pub struct Approver(Kind);

#[derive(Clone)]
enum Kind {
    Blocking(Show<Reply>),
    /// The mutex is held from asking until the answer has settled the cards that it covers.
    Serial(Show<Reply>, Arc<Mutex<()>>),
    Future(Show<ReplyFuture>),
    Deferred(Show<Result<(), ApproverError>>),
}

impl Approver {
    /// Prompts on the controlling terminal, one card at a time. Without a terminal it denies.
    pub fn terminal() -> Self {
        Self(Kind::Serial(Arc::new(|card| Ok(terminal::ask(card)?)), terminal::TURN.clone()))
    }

    /// Calls `ask` on a thread of its own for each card, so it may block for as long as it likes.
    pub fn blocking(ask: impl Fn(&Card) -> Result<Answer, ApproverError> + Send + Sync + 'static) -> Self {
        Self(Kind::Blocking(Arc::new(ask)))
    }

    /// The same for one card at a time. A card that has ended before its turn, as when an earlier "session" or
    /// "always" covers it, is never shown.
    pub fn serial(ask: impl Fn(&Card) -> Result<Answer, ApproverError> + Send + Sync + 'static) -> Self {
        Self(Kind::Serial(Arc::new(ask), Arc::default()))
    }

    /// Awaits `ask` as part of the request, so on the runtime that awaits the request. The future is
    /// dropped if the card ends in another way.
    pub fn future<F>(ask: impl Fn(Card) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Answer, ApproverError>> + Send + 'static,
    {
        Self(Kind::Future(Arc::new(move |card| Box::pin(ask(card.clone())))))
    }

    /// Calls `show`, which must not block, and leaves the card waiting for
    /// [`Gate::answer`](Gate::answer).
    pub fn deferred(show: impl Fn(&Card) -> Result<(), ApproverError> + Send + Sync + 'static) -> Self {
        Self(Kind::Deferred(Arc::new(show)))
    }

    /// Puts the question. If there is a future, the request must poll it.
    pub(super) fn start(&self, asked: &Asked) -> Option<ReplyFuture> {
        match self.0.clone() {
            Kind::Blocking(ask) => asked.spawn(move |asked| asked.ask(&ask)),
            Kind::Serial(ask, turn) => asked.spawn(move |asked| {
                let _turn = locked(&turn);
                if asked.card.is_waiting() {
                    asked.ask(&ask);
                }
            }),
            Kind::Future(ask) => return asked.guarded(|| ask(&asked.card)),
            Kind::Deferred(show) => {
                if let Some(Err(cause)) = asked.guarded(|| show(&asked.card)) {
                    asked.reply(Err(cause));
                }
            }
        }
        None
    }
}

/// A card, and the gate in which it waits.
#[derive(Clone)]
pub(super) struct Asked {
    pub gate: Gate,
    pub card: Card,
}

impl Asked {
    fn ask(&self, ask: &Show<Reply>) {
        if let Some(reply) = self.guarded(|| ask(&self.card)) {
            self.reply(reply);
        }
    }

    pub fn end(&self, ending: Ending) {
        self.gate.end_card(&self.card, ending);
    }

    pub fn reply(&self, reply: Reply) {
        self.end(reply.map_or_else(|cause| Ending::Failed(cause.to_string()), Ending::Answered));
    }

    /// Runs the host's code, and ends the question if that panics.
    pub fn guarded<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let done = catch_unwind(AssertUnwindSafe(work));
        done.map_err(|_| self.reply(Err("the approver panicked".into()))).ok()
    }

    /// Runs `work` on a new thread, and ends the question if there is none to be had.
    pub fn spawn(&self, work: impl FnOnce(&Self) + Send + 'static) {
        let own = self.clone();
        if let Err(cause) = thread::Builder::new().name("tollgate-card".to_owned()).spawn(move || work(&own))
        {
            self.reply(Err(cause.into()));
        }
    }
}

impl Default for Approver {
    fn default() -> Self {
        Self::terminal()
    }
}

impl fmt::Debug for Approver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Approver").finish_non_exhaustive()
    }
}
