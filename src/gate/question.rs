//! The place where one card's ending is left, by whichever thread has it first.

use std::sync::{Condvar, Mutex};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use super::answer::Ending;
use super::locked;

#[derive(Debug)]
pub(super) struct Question {
    state: Mutex<State>,
    ended: Condvar,
    deadline: Option<Instant>,
}

#[derive(Debug, Default)]
struct State {
    ending: Option<Ending>,
    waker: Option<Waker>,
}

impl Question {
    pub fn new(timeout: Option<Duration>) -> Self {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Self { state: Mutex::default(), ended: Condvar::new(), deadline }
    }

    pub fn is_open(&self) -> bool {
        locked(&self.state).ending.is_none()
    }

    /// Returns whether this is how the question ended.
    pub fn end(&self, ending: Ending) -> bool {
        let mut state = locked(&self.state);
        if state.ending.is_some() {
            return false;
        }
        // The timer's thread may be late; an answer must not be.
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        state.ending = Some(if is_late { Ending::TimedOut } else { ending });
        let waker = state.waker.take();
        drop(state);
        self.ended.notify_all();
        waker.into_iter().for_each(Waker::wake);
        !is_late
    }

    pub fn poll(&self, waker: &Waker) -> Poll<Ending> {
        let mut state = locked(&self.state);
        state.waker = state.ending.is_none().then(|| waker.clone());
        state.ending.clone().map_or(Poll::Pending, Poll::Ready)
    }

    /// Blocks until the question ends, and ends it at its deadline.
    pub fn keep_time(&self) {
        let Some(deadline) = self.deadline else { return };
        let left = deadline.saturating_duration_since(Instant::now());
        drop(self.ended.wait_timeout_while(locked(&self.state), left, |state| state.ending.is_none()));
        self.end(Ending::TimedOut);
    }
}
