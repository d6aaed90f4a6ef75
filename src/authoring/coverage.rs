//! Which rules and fences a layer's tests reach.

use std::collections::HashSet;

use miette::Severity;

use super::{Draft, Notice};
use crate::compiler::{Expectation, Outcome};
use crate::judge::RuleId;
use crate::{Ground, Verdict};

#[derive(Default)]
pub struct Coverage {
    reached: HashSet<RuleId>,
}

impl Coverage {
    /// Notes the rules that certainly match in a test that passed, and give the decision it expects.
    /// A rule that only may match, or that a stricter one overrules, was not put to the test.
    pub fn note(&mut self, expectation: &Expectation, verdict: &Verdict) {
        let Outcome::Decision(expected) = expectation.outcome else { return };
        let deciding = verdict
            .rulings()
            .filter(|ruling| ruling.ground() == Ground::Rule && ruling.decision() == expected);
        self.reached.extend(deciding.filter_map(|ruling| ruling.rule_id()));
        self.reached.extend(verdict.outside_rule());
    }

    pub fn unreached(&self, draft: &Draft) -> Vec<Notice> {
        let unreached = draft.rules().filter(|(id, _)| !self.reached.contains(id));
        unreached
            .map(|(_, rule)| {
                let mode = rule.mode.as_ref().map(|mode| format!(" (in {mode})")).unwrap_or_default();
                draft.notice(Severity::Advice, rule.origin, &format!("{}{mode}", rule.text))
            })
            .collect()
    }
}
