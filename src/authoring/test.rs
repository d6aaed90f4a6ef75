//! Runs a layer's `expect` lines.

use miette::Severity;

use super::coverage::Coverage;
use super::{Draft, Notice};
use crate::Verdict;

#[derive(Default, serde::Serialize)]
pub struct Results {
    pub passed: usize,
    pub failed: Vec<Failed>,
    /// How many rules and fences there are.
    pub rules: usize,
    /// Those that no test reaches, each with its text as the message.
    pub unreached: Vec<Notice>,
}

#[derive(serde::Serialize)]
pub struct Failed {
    #[serde(flatten)]
    pub notice: Notice,
    verdict: Verdict,
}

impl Results {
    /// Runs the draft's tests, and counts them in.
    pub fn add(&mut self, draft: &Draft) {
        let mut coverage = Coverage::default();
        for expectation in draft.expectations {
            match draft.policy.check_expectation(expectation) {
                (verdict, None) => {
                    self.passed += 1;
                    coverage.note(expectation, &verdict);
                }
                (verdict, Some(fault)) => {
                    let notice = draft.notice(Severity::Error, expectation.origin, &fault);
                    self.failed.push(Failed { notice, verdict });
                }
            }
        }
        self.rules += draft.rules().count();
        self.unreached.extend(coverage.unreached(draft));
    }
}
