//! The place where one card's outcome is left, by whichever thread ends the card first.

use std::sync::{Condvar, Mutex};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use super::Outcome;
use crate::gate::locked;

#[derive(Debug, Default)]
pub(super) struct Question {
    state: Mutex<State>,
    closed: Condvar,
    deadline: Option<Instant>,
}

/// The default is a question that was never open.
#[derive(Debug, Default)]
struct State {
    is_open: bool,
    outcome: Option<Outcome>,
    waker: Option<Waker>,
}

impl Question {
    pub fn open(timeout: Option<Duration>) -> Self {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let state = Mutex::new(State { is_open: true, ..State::default() });
        Self { state, closed: Condvar::new(), deadline }
    }

    pub fn is_open(&self) -> bool {
        locked(&self.state).is_open
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Returns true to the one caller that closes it, who must then [`publish`](Self::publish).
    pub fn close(&self) -> bool {
        let was_open = std::mem::take(&mut locked(&self.state).is_open);
        self.closed.notify_all();
        was_open
    }

    pub fn publish(&self, outcome: Outcome) {
        let mut state = locked(&self.state);
        state.outcome = Some(outcome);
        let waker = state.waker.take();
        drop(state);
        waker.into_iter().for_each(Waker::wake);
    }

    pub fn poll(&self, waker: &Waker) -> Poll<Outcome> {
        let mut state = locked(&self.state);
        state.waker = state.outcome.is_none().then(|| waker.clone());
        state.outcome.take().map_or(Poll::Pending, Poll::Ready)
    }

    /// Blocks until it is closed or overdue, and says whether it is overdue.
    pub fn await_deadline(&self) -> bool {
        let Some(deadline) = self.deadline else { return false };
        let left = deadline.saturating_duration_since(Instant::now());
        drop(self.closed.wait_timeout_while(locked(&self.state), left, |state| state.is_open));
        self.is_overdue()
    }
}
