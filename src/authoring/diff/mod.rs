//! What two compiled policies decide differently.
//!
//! `atom` brings both to a normal form. `proof` sets aside each change that provably loosens nothing,
//! with `runs` and `facts` to say what includes what. For the changes that are left, `probes`,
//! `command_probes` and `tool_probes` make up requests from `words` and `paths`, and the evaluator confirms them.
//! Tightenings are the loosenings from the new policy to the old.

mod atom;
mod citation;
mod command_probes;
mod facts;
mod machine;
mod paths;
mod probes;
mod proof;
mod runs;
mod tool_probes;
mod words;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use self::atom::{Side, View};
use self::citation::Citation;
use self::machine::Machine;
use self::proof::{Change, Suspect};
use super::Place;
use crate::automaton::Rule;
use crate::{Decision, Policy, Request};

const LIKELY_PROBES: usize = 100;

/// A request that the two policies decide differently.
#[derive(Debug)]
pub struct Difference {
    pub request: Request,
    pub mode: String,
    pub before: Decision,
    pub after: Decision,
    /// The change that led to this request.
    pub change: String,
    /// Where that stands in the new policy, if anything of it is left.
    pub place: Option<Place>,
}

/// A change that may loosen the policy, with neither a request that shows it nor a proof that it does not.
#[derive(Debug)]
pub struct Doubt {
    pub change: String,
    pub modes: Vec<String>,
    pub place: Option<Place>,
}

#[derive(Debug)]
pub struct Report {
    pub looser: Vec<Difference>,
    pub doubts: Vec<Doubt>,
    pub stricter: Vec<Difference>,
    /// Some change may tighten the policy, though no request was found to show it.
    pub may_be_stricter: bool,
    /// The rules on trial that are new or changed.
    pub trials: Vec<Citation>,
}

#[derive(Debug, thiserror::Error)]
#[error("a compiled policy is damaged")]
pub struct Damaged;

pub fn compare(old: &Policy, new: &Policy) -> Result<Report, Damaged> {
    let trials = new_trials(old, new);
    let (old, new) = (Side::of(old)?, Side::of(new)?);
    let (looser, doubts) = Search::new(&old, &new, false).run();
    let (stricter, unshown) = Search::new(&new, &old, true).run();
    Ok(Report { looser, doubts, stricter, may_be_stricter: !unshown.is_empty(), trials })
}

fn new_trials(old: &Policy, new: &Policy) -> Vec<Citation> {
    let meaning = |rule: &Rule| format!("{:?}", (rule.decision, &rule.subject, &rule.mode));
    let known: HashSet<_> = old.rules_on_trial().map(|(_, rule)| meaning(rule)).collect();
    let added = new.rules_on_trial().filter(|(_, rule)| !known.contains(&meaning(rule)));
    added.map(|(layer, rule)| Citation::new(layer, rule)).collect()
}

/// A mode by one of its spellings, and the mode of the other policy that it is held against.
#[derive(Clone, Copy, PartialEq)]
struct Pairing<'p> {
    mode: &'p str,
    /// The same, unless only one policy has the mode; then its nearest ancestor that both have.
    baseline: &'p str,
}

/// Looks for requests that `to` decides more loosely than `from`.
struct Search<'s> {
    from: &'s Side,
    to: &'s Side,
    /// `from` is the new policy.
    is_reversed: bool,
    machines: [Machine; 2],
}

impl<'s> Search<'s> {
    fn new(from: &'s Side, to: &'s Side, is_reversed: bool) -> Self {
        Self { from, to, is_reversed, machines: [Machine::apart(), Machine::nested()] }
    }

    fn run(&self) -> (Vec<Difference>, Vec<Doubt>) {
        let (mut found, mut doubts, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for suspects in self.suspects() {
            let shown = self.witnesses(&suspects);
            // A change that is shown in one mode is already under review, and so is all of a new mode.
            let mut modes = Vec::new();
            for pairing in suspects.iter().flat_map(|(_, pairings)| pairings) {
                if pairing.mode == pairing.baseline && !modes.iter().any(|mode| mode == pairing.mode) {
                    modes.push(pairing.mode.to_owned());
                }
            }
            if let Some((suspect, _)) = suspects.first().filter(|_| shown.is_empty() && !modes.is_empty()) {
                let place = modes.first().and_then(|mode| self.locate(suspect, mode));
                doubts.push(Doubt { change: suspect.describe(self.is_reversed), modes, place });
            }
            found.extend(
                shown.into_iter().filter(|it| seen.insert((probes::identity(&it.request), it.mode.clone()))),
            );
        }
        let mut changes = HashMap::new();
        for (index, difference) in found.iter().enumerate() {
            changes.entry(difference.change.clone()).or_insert(index);
        }
        found.sort_by_key(|difference| changes.get(&difference.change).copied());
        (found, doubts)
    }

    /// The changes without a proof and the modes that they hold in, grouped by what was written.
    fn suspects(&self) -> Vec<Vec<(Suspect<'s>, Vec<Pairing<'s>>)>> {
        let specs = facts::changes(self.from, self.to);
        let mut groups: BTreeMap<_, BTreeMap<_, (Suspect<'s>, Vec<Pairing<'s>>)>> = BTreeMap::new();
        let mut compared = HashSet::new();
        for mode in self.to.mode_spellings() {
            let Some(to) = View::of(self.to, mode) else { continue };
            if !compared.insert((self.from.policy.mode_named(mode), to.mode.name.clone())) {
                continue;
            }
            let mut lineage = [mode]
                .into_iter()
                .chain(to.mode.chain.iter().filter_map(|name| self.to.policy.mode_named(name)));
            let from = lineage.find_map(|name| Some((name, View::of(self.from, name)?)));
            let mut suspects = Vec::new();
            if self.from.policy.mode_named(mode).is_none() {
                suspects.push((Suspect::Mode(mode), mode));
            }
            match &from {
                Some((baseline, from)) => {
                    let changed = specs.iter().cloned().map(Suspect::Spec);
                    suspects.extend(
                        proof::unproven(from, &to).into_iter().chain(changed).map(|it| (it, *baseline)),
                    );
                }
                None => suspects.extend(to.own_grants().map(|atom| (Suspect::Rule(atom, Change::Added), ""))),
            }
            for (suspect, baseline) in suspects {
                let (group, member) = suspect.rank();
                let entry = groups.entry(group).or_default().entry(member).or_insert((suspect, Vec::new()));
                entry.1.push(Pairing { mode, baseline });
            }
        }
        groups.into_values().map(|group| group.into_values().collect()).collect()
    }

    /// One for each mode. The less likely probes are tried only if the likely ones show nothing.
    fn witnesses(&self, suspects: &[(Suspect<'_>, Vec<Pairing<'_>>)]) -> Vec<Difference> {
        let made: Vec<_> = suspects.iter().map(|_| OnceCell::new()).collect();
        let mut shown: Vec<Difference> = Vec::new();
        for are_likely in [true, false] {
            for ((suspect, pairings), made) in suspects.iter().zip(&made) {
                for pairing in pairings {
                    if shown.iter().all(|difference| difference.mode != pairing.mode) {
                        let probes = made.get_or_init(|| probes::around(suspect, self.from, self.to));
                        let (likely, rest) = probes.split_at(probes.len().min(LIKELY_PROBES));
                        shown.extend(self.witness(suspect, if are_likely { likely } else { rest }, *pairing));
                    }
                }
            }
            if !shown.is_empty() {
                break;
            }
        }
        shown
    }

    /// The first probe that is decided more loosely, if possible one that is so on both machines.
    fn witness(&self, suspect: &Suspect<'_>, probes: &[Request], pairing: Pairing<'_>) -> Option<Difference> {
        let [machine, other] = &self.machines;
        let decide = |machine: &Machine, probe| {
            let from = machine.decide(&self.from.policy, probe, pairing.baseline);
            (from, machine.decide(&self.to.policy, probe, pairing.mode))
        };
        let mut looser =
            probes.iter().map(|probe| (probe, decide(machine, probe))).filter(|(_, (from, to))| to < from);
        let first = looser.next()?;
        let steady = [first].into_iter().chain(looser).find(|(probe, pair)| decide(other, probe) == *pair);
        let (probe, (_, to)) = steady.unwrap_or(first);
        let from = machine.decide(&self.from.policy, probe, pairing.mode);
        let (before, after) = if self.is_reversed { (to, from) } else { (from, to) };
        let cause = if pairing.mode == pairing.baseline { suspect } else { &Suspect::Mode(pairing.mode) };
        let (change, place) = (cause.describe(self.is_reversed), self.locate(cause, pairing.mode));
        Some(Difference {
            request: probe.clone(),
            mode: pairing.mode.to_owned(),
            before,
            after,
            change,
            place,
        })
    }

    fn locate(&self, suspect: &Suspect<'_>, mode: &str) -> Option<Place> {
        citation::locate(suspect, mode, if self.is_reversed { self.from } else { self.to })
    }
}
