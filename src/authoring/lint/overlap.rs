//! Lints on rules that their own exceptions, or other rules, leave nothing to decide.

use std::collections::HashMap;

use super::part::{IndexKey, Part};
use super::{Finding, Lint};
use crate::Decision;
use crate::authoring::Draft;
use crate::automaton::Rule;
use crate::compiler::quote;
use crate::judge::ActiveMode;

struct Overlap<'d> {
    draft: &'d Draft<'d>,
    modes: Vec<ActiveMode>,
    index: HashMap<IndexKey<'d>, Vec<&'d Part<'d>>>,
}

pub(super) fn check(draft: &Draft) -> Vec<Finding> {
    let policy = &draft.policy;
    let rules: Vec<_> = draft.all_rules().map(|(id, rule)| Part::all_of(policy, id, rule)).collect();
    let modes =
        policy.modes().into_iter().filter_map(|name| ActiveMode::find(policy.layers(), name)).collect();
    let mut overlap = Overlap { draft, modes, index: HashMap::new() };
    for part in rules.iter().flatten() {
        part.keys().into_iter().for_each(|key| overlap.index.entry(key).or_default().push(part));
    }
    rules.iter().filter_map(|parts| overlap.check(parts)).collect()
}

impl<'d> Overlap<'d> {
    fn check(&self, parts: &'d [Part<'d>]) -> Option<Finding> {
        let rule = parts.first().filter(|part| part.id.layer == self.draft.layer)?.rule;
        if parts.iter().all(Part::is_excepted) {
            let message = "this rule never matches: its `except` covers all of it";
            return Some(Finding::new(
                Lint::NeverMatches,
                rule.origin,
                message,
                "narrow the exception, or remove the rule",
            ));
        }
        let cite = |other: &Part| {
            format!(
                "{} ({})",
                quote(&other.rule.text),
                self.draft.whereabouts(other.id.layer, other.rule.origin)
            )
        };
        if let Some((what, other)) = self.find(parts, Self::beats) {
            let message = format!("{what} never decides: {} always beats it", cite(other));
            let help = "the stricter rule wins wherever it stands; give that one an `except`, or remove this";
            return Some(Finding::new(Lint::Beaten, rule.origin, message, help));
        }
        let (what, other) = self.find(parts, Self::repeats)?;
        Some(Finding::new(
            Lint::Duplicate,
            rule.origin,
            format!("{what} adds nothing to {}", cite(other)),
            "remove it",
        ))
    }

    /// What is idle in a rule, and a part of another rule that makes it so.
    fn find(
        &self,
        parts: &'d [Part<'d>],
        overrules: fn(&Self, &Part, &Part) -> bool,
    ) -> Option<(String, &Part<'_>)> {
        let overruling = |part: &'d Part<'d>| {
            let candidates = part.keys_of_wider_parts().filter_map(|key| self.index.get(&key)).flatten();
            // A rule on trial takes nothing away from one that is in force.
            let counts = |other: &&Part| self.draft.is_on_trial(part.id) || !self.draft.is_on_trial(other.id);
            candidates
                .copied()
                .filter(counts)
                .find(|other| other.id != part.id && overrules(self, other, part))
        };
        let first = parts.first()?;
        if parts.iter().all(|part| overruling(part).is_some()) {
            return Some(("this rule".to_owned(), overruling(first)?));
        }
        // Carving a piece out of a table or a pattern is what a second rule is for.
        let is_spelt_out = !first.rule.text.contains(['$', '*']);
        parts.iter().filter(|_| is_spelt_out).find_map(|part| {
            overruling(part).map(|other| (format!("{} in this rule", quote(&part.label())), other))
        })
    }

    fn modes_of<'s>(&'s self, rule: &'s Rule) -> impl Iterator<Item = &'s ActiveMode> {
        self.modes.iter().filter(|mode| rule.mode.as_deref().is_none_or(|name| mode.includes(name)))
    }

    fn holds_wherever(&self, wide: &Rule, narrow: &Rule) -> bool {
        wide.mode
            .as_deref()
            .is_none_or(|name| narrow.mode.is_some() && self.modes_of(narrow).all(|mode| mode.includes(name)))
    }

    /// In a `read only` mode, its own `allow` lifts the denial, which an `ask` or an outer `allow` cannot.
    fn lifts_read_only(&self, rule: &Rule) -> bool {
        rule.decision == Decision::Allow
            && rule.mode.is_some()
            && self.modes_of(rule).any(|mode| mode.read_only)
    }

    fn beats(&self, other: &Part, part: &Part) -> bool {
        other.rule.decision > part.rule.decision
            && other.includes(part)
            && self.holds_wherever(other.rule, part.rule)
            && (other.rule.decision == Decision::Deny || !self.lifts_read_only(part.rule))
    }

    /// A rule may restate an earlier layer's, which not every machine has, or give a reason of its own.
    fn repeats(&self, other: &Part, part: &Part) -> bool {
        let stands_for = |wide: &Part, narrow: &Part| {
            wide.includes(narrow)
                && self.holds_wherever(wide.rule, narrow.rule)
                && (wide.rule.mode.is_some() || !self.lifts_read_only(narrow.rule))
        };
        (other.id.layer, other.rule.decision) == (part.id.layer, part.rule.decision)
            && stands_for(other, part)
            && if stands_for(part, other) {
                other.id < part.id
            } else {
                part.rule.because.is_none() || part.rule.because == other.rule.because
            }
    }
}
