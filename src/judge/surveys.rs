//! The outcomes of long surveys, for judging many requests while the disk stands still.
//!
//! In a large repository, thousands of past commands ask for the same few walks. This is only for reports:
//! a live request must see the disk as it is now.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::path_restriction::Restriction;
use crate::paths::Disk;

/// A survey that spends less of the budget is not worth its memory.
const LEAST_COST: u32 = 1000;
const MOST_KEPT: usize = 10_000;

#[derive(Default)]
pub struct Surveys(Mutex<HashMap<String, Outcome>>);

struct Outcome {
    found: Restriction,
    budget_before: u32,
    budget_after: u32,
}

impl Outcome {
    /// Whether a survey with this budget would lead to the same decision.
    fn holds_for(&self, budget: u32) -> bool {
        if self.budget_after > 0 {
            return budget > self.cost();
        }
        // With less to spend, a survey that ended in doubt only does so sooner.
        let is_doubt = self.found.strictest.0.is_some_and(|hit| !hit.certain);
        budget == self.budget_before || (is_doubt && budget < self.budget_before)
    }

    fn cost(&self) -> u32 {
        self.budget_before.saturating_sub(self.budget_after)
    }
}

impl Surveys {
    /// What `survey` finds, which `question` and the disk must determine. It costs the same budget either way.
    pub(super) fn answer(
        &self,
        question: impl Debug,
        disk: &Disk<'_>,
        survey: impl FnOnce() -> Restriction,
    ) -> Restriction {
        let (question, budget_before) = (format!("{question:?}"), disk.budget());
        if let Some(known) = self.outcomes().get(&question).filter(|known| known.holds_for(budget_before)) {
            let _: Result<(), _> = disk.spend(known.cost());
            return known.found.clone();
        }
        let found = survey();
        let outcome = Outcome { found: found.clone(), budget_before, budget_after: disk.budget() };
        let mut outcomes = self.outcomes();
        if outcome.cost() >= LEAST_COST && outcomes.len() < MOST_KEPT {
            outcomes.insert(question, outcome);
        }
        found
    }

    fn outcomes(&self) -> MutexGuard<'_, HashMap<String, Outcome>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
