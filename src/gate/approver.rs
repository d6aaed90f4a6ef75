//! The ways of putting a card before the owner.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::{fmt, thread};

use super::answer::Ending;
use super::{Answer, Card, terminal};

/// Why an approver has no answer. The request is denied.
pub type ApproverError = Box<dyn std::error::Error + Send + Sync>;

type Reply = Result<Answer, ApproverError>;
pub(super) type ReplyFuture = Pin<Box<dyn Future<Output = Reply> + Send>>;
type Show<T> = Arc<dyn Fn(&Card) -> T + Send + Sync>;

/// Asks the owner. An error or a panic in it denies the request.
///
/// Whatever the approver, the host can also [answer](super::Gate::answer) or
/// [cancel](super::Gate::cancel) a card by its id.
#[derive(Clone)]
pub struct Approver(Kind);

#[derive(Clone)]
enum Kind {
    Blocking(Show<Reply>),
    Future(Show<ReplyFuture>),
    Deferred(Show<Result<(), ApproverError>>),
}

impl Approver {
    /// Prompts on the controlling terminal, one card at a time. Without a terminal it denies.
    pub fn terminal() -> Self {
        Self::blocking(|card| Ok(terminal::ask(card)?))
    }

    /// Calls `ask` on a thread of its own for each card, so it may block for as long as it likes.
    pub fn blocking(ask: impl Fn(&Card) -> Result<Answer, ApproverError> + Send + Sync + 'static) -> Self {
        Self(Kind::Blocking(Arc::new(ask)))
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
    /// [`Gate::answer`](super::Gate::answer).
    pub fn deferred(show: impl Fn(&Card) -> Result<(), ApproverError> + Send + Sync + 'static) -> Self {
        Self(Kind::Deferred(Arc::new(show)))
    }

    /// Puts the question. If there is a future, the request must poll it.
    pub(super) fn start(&self, card: &Card) -> Option<ReplyFuture> {
        match &self.0 {
            Kind::Blocking(ask) => {
                let ask = ask.clone();
                spawn(card, move |card| {
                    guarded(card, || reply(card, ask(card)));
                });
            }
            Kind::Future(ask) => return guarded(card, || ask(card)),
            Kind::Deferred(show) => {
                guarded(card, || show(card).unwrap_or_else(|cause| reply(card, Err(cause))));
            }
        }
        None
    }
}

pub(super) fn reply(card: &Card, reply: Reply) {
    card.question().end(reply.map_or_else(|cause| Ending::Failed(cause.to_string()), Ending::Answered));
}

/// Runs the host's code, and ends the question if that panics.
pub(super) fn guarded<T>(card: &Card, work: impl FnOnce() -> T) -> Option<T> {
    let done = catch_unwind(AssertUnwindSafe(work));
    done.map_err(|_| reply(card, Err("the approver panicked".into()))).ok()
}

/// Runs `work` on a new thread, and ends the question if there is none to be had.
pub(super) fn spawn(card: &Card, work: impl FnOnce(&Card) + Send + 'static) {
    let own = card.clone();
    if let Err(cause) = thread::Builder::new().name("tollgate-card".to_owned()).spawn(move || work(&own)) {
        reply(card, Err(cause.into()));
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
