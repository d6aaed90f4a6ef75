//! The limits on the work for one request. Past any of them, the request is `opaque`.

use super::{Analyzer, Construct};
use crate::analysis::Finding;
use crate::automaton::Arg;
use crate::bash::MAX_NESTING;
use crate::model::{EffectKind, Span};

/// Commands, words and clauses looked at, counting every pass of a loop and call of a function.
const MOST_STEPS: usize = 50_000;
const MOST_BYTES: usize = 24 << 20;

#[derive(Default)]
pub struct Budget {
    steps: usize,
    exhausted: bool,
}

impl Budget {
    /// Whether the request has passed any limit.
    pub fn is_exhausted(&self) -> bool {
        self.exhausted
    }

    pub fn has_steps_left(&self) -> bool {
        self.steps <= MOST_STEPS
    }
}

impl Analyzer<'_> {
    /// Counts work. Returns false once the budget is gone, and callers then stop.
    #[inline]
    pub fn spend(&mut self, steps: usize, span: Span) -> bool {
        self.budget.steps += steps;
        if !self.budget.has_steps_left() {
            self.give_up(span, "is past the limit of 50,000 steps of analysis");
        } else if self.arena.allocated_bytes() > MOST_BYTES {
            self.give_up(span, "is past the limit of 24 MiB of memory for analysis");
        }
        !self.budget.exhausted
    }

    /// Counts the work of reading these words once.
    pub fn spend_on(&mut self, args: &[Arg<'_>], span: Span) -> bool {
        self.spend(args.iter().map(|arg| 1 + arg.text.len() / 64).sum(), span)
    }

    /// Ends the budget. The first limit that is passed is reported, even in a guessed command.
    #[cold]
    pub fn give_up(&mut self, span: Span, note: &'static str) {
        if !std::mem::replace(&mut self.budget.exhausted, true) {
            let span = self.scope.span_in_request(span);
            self.recorder.add(Finding::new(EffectKind::Opaque, span).noting(note));
        }
    }

    /// Runs `inner` one level deeper, unless that is past the limit.
    pub fn nested<T>(&mut self, span: Span, inner: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.scope.depth() > MAX_NESTING {
            self.give_up(span, "is past the limit of 64 levels of nesting");
        }
        self.spend(1, span).then(|| self.within(Construct::Nested, inner))
    }
}
