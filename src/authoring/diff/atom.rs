//! Rules in their normal form, cut further into atoms of one touch or one choice from each list.

use std::collections::HashMap;
use std::rc::Rc;

use super::Damaged;
use super::citation::Citation;
use crate::Policy;
use crate::authoring::normal_form::{self, Target};
use crate::automaton::{Rule, RunPattern, RunWords, Subject};
use crate::judge::ActiveMode;
use crate::model::Decision;

/// A pattern with more choices than this stays whole.
const MOST_CHOICES: usize = 512;

#[derive(Debug)]
pub struct Atom {
    pub decision: Decision,
    pub target: Target,
    pub mode: Option<String>,
    /// How many later layers have specs, without which a restriction is judged too.
    pub later_specs: usize,
    /// Equal for atoms with the same decision and target.
    pub key: String,
    /// The rule and where it stands.
    pub source: Rc<Citation>,
    pub location: Location,
}

/// Where an atom was written. Layer 0 is built in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub layer: usize,
    rule: usize,
    pattern: usize,
}

/// One of the two policies.
pub struct Side {
    pub policy: Policy,
    pub atoms: Vec<Atom>,
    /// Those of the `inside` and `outside` rules.
    placements: Vec<Atom>,
}

impl Side {
    pub fn of(policy: &Policy) -> Result<Self, Damaged> {
        let layers = policy.layers();
        let (mut atoms, mut placements) = (Vec::new(), Vec::new());
        for (index, layer) in layers.iter().enumerate() {
            let later = layers.iter().skip(index + 1).filter(|layer| layer.has_programs()).count();
            for (number, id) in (0..layer.rule_count()).enumerate() {
                let rule = layer.rule(id).ok_or(Damaged)?;
                let source = Rc::new(Citation::new(layer, rule));
                let (list, word) = match &rule.subject {
                    Subject::Placed(side, _) => (&mut placements, format!("{side:?}")),
                    _ => (&mut atoms, rule.decision.to_string()),
                };
                list.extend(targets(policy, rule).into_iter().map(|(part, target)| Atom {
                    decision: rule.decision,
                    key: format!("{word} {target:?}"),
                    target,
                    mode: rule.mode.clone(),
                    later_specs: if index == 0 { usize::MAX } else { later },
                    source: source.clone(),
                    location: Location { layer: index, rule: number, pattern: part },
                }));
            }
        }
        if layers.iter().skip(1).any(|layer| layer.to_data().is_none()) {
            return Err(Damaged);
        }
        Ok(Self { policy: policy.without_guard(), atoms, placements })
    }

    pub fn all_atoms(&self) -> impl Iterator<Item = &Atom> {
        self.atoms.iter().chain(&self.placements)
    }

    /// The modes' names, then their aliases.
    pub fn mode_spellings(&self) -> impl Iterator<Item = &str> {
        let modes = || self.policy.layers().iter().flat_map(|layer| &layer.modes);
        modes().map(|mode| &mode.name).chain(modes().flat_map(|mode| &mode.aliases)).map(String::as_str)
    }
}

/// A policy in one mode.
pub struct View<'s> {
    pub policy: &'s Policy,
    pub mode: ActiveMode,
    pub grants: Vec<&'s Atom>,
    pub restrictions: Vec<&'s Atom>,
    /// None if the mode does not confine.
    pub placements: Vec<&'s Atom>,
    by_key: HashMap<&'s str, Vec<&'s Atom>>,
}

impl<'s> View<'s> {
    pub fn of(side: &'s Side, mode: &str) -> Option<Self> {
        let mode = ActiveMode::find(side.policy.layers(), mode)?;
        let holds = |atom: &&Atom| atom.mode.as_deref().is_none_or(|it| mode.includes(it));
        let atoms = side.atoms.iter().filter(holds);
        let placements: Vec<_> =
            side.placements.iter().filter(|it| mode.confinement.is_some() && holds(it)).collect();
        let mut by_key: HashMap<_, Vec<_>> = HashMap::new();
        atoms
            .clone()
            .chain(placements.iter().copied())
            .for_each(|atom| by_key.entry(atom.key.as_str()).or_default().push(atom));
        let (grants, restrictions) = atoms.partition(|atom| atom.decision == Decision::Allow);
        Some(Self { policy: &side.policy, mode, grants, restrictions, placements, by_key })
    }

    pub fn own_grants(&self) -> impl Iterator<Item = &'s Atom> {
        self.grants.iter().copied().filter(|atom| atom.mode.is_some())
    }

    /// Its atoms with the same decision and target as `atom`.
    pub fn twins(&self, atom: &Atom) -> &[&'s Atom] {
        self.by_key.get(atom.key.as_str()).map_or(&[], Vec::as_slice)
    }

    /// What a ruling comes to once the mode has had its say.
    pub fn settle(&self, decision: Decision) -> Decision {
        if decision == Decision::Ask && self.mode.never_ask { Decision::Deny } else { decision }
    }
}

/// The rule's targets, each after the index of the pattern that it comes from.
fn targets(policy: &Policy, rule: &Rule) -> Vec<(usize, Target)> {
    if let Subject::Placed(_, patterns) = &rule.subject {
        return patterns
            .iter()
            .map(|it| Target::Run(normal_form::normal_run(policy, it)))
            .enumerate()
            .collect();
    }
    let mut patterns: Vec<Vec<Target>> = Vec::new();
    for target in normal_form::targets(policy, rule) {
        match target {
            Target::Path { touch: touches, pattern, except, loaded_by } => {
                let target = |&touch| Target::Path {
                    touch,
                    pattern: pattern.clone(),
                    except: except.clone(),
                    loaded_by: loaded_by.clone(),
                };
                patterns.push(touches.iter().map(target).collect());
            }
            Target::Name { kind, pattern, except, when } => {
                patterns.push(vec![Target::Name { kind, pattern, except, when }])
            }
            Target::Run(pattern) => {
                let choices = choices(pattern, rule.decision == Decision::Allow);
                patterns.extend(choices.into_iter().map(|choice| vec![Target::Run(choice)]));
            }
        }
    }
    let indexed = patterns.into_iter().enumerate();
    indexed.flat_map(|(index, targets)| targets.into_iter().map(move |target| (index, target))).collect()
}

/// One pattern for each way of choosing from its lists, where those together mean the same.
fn choices(pattern: RunPattern, grants: bool) -> Vec<RunPattern> {
    // A restriction's lists bear on what its exceptions lift, and a grant covers its options together.
    if !grants && !pattern.except.is_empty() {
        return vec![pattern];
    }
    let mut all = vec![pattern.words.clone()];
    for (index, any_of) in pattern.words.operands.iter().enumerate() {
        all = multiplied(all, any_of, |words, word| {
            words.operands.get_mut(index).into_iter().for_each(|slot| *slot = vec![word.clone()]);
        });
    }
    for (index, any_of) in pattern.words.options.iter().enumerate().filter(|_| !grants) {
        let mut singles = Vec::new();
        for option in any_of {
            let values = option.values.iter().map(|value| vec![value.clone()]);
            let values = values.chain(option.values.is_empty().then(Vec::new));
            singles.extend(values.map(|values| crate::automaton::OptionPattern { values, ..option.clone() }));
        }
        all = multiplied(all, &singles, |words, option| {
            words.options.get_mut(index).into_iter().for_each(|slot| *slot = vec![option.clone()]);
        });
    }
    all.into_iter().map(|words| RunPattern { words, ..pattern.clone() }).collect()
}

fn multiplied<T>(all: Vec<RunWords>, any_of: &[T], choose: impl Fn(&mut RunWords, &T)) -> Vec<RunWords> {
    if all.len() > 1 && all.len() * any_of.len() > MOST_CHOICES {
        return all;
    }
    let mut chosen = Vec::new();
    for (words, choice) in all.iter().flat_map(|words| any_of.iter().map(move |choice| (words, choice))) {
        let mut words = words.clone();
        choose(&mut words, choice);
        chosen.push(words);
    }
    chosen
}
