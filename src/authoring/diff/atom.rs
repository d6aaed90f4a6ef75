//! The normal form: rules cut into atoms of one pattern each, so that order, grouping and tables vanish.

use std::collections::HashMap;

use super::specs::Position;
use super::{Damaged, paths};
use crate::Policy;
use crate::automaton::{Access, Rule, RunPattern, RunWords, Subject};
use crate::judge::ActiveMode;
use crate::model::{Decision, EffectKind};
use crate::paths::PathPattern;

/// A pattern with more choices than this stays whole.
const MOST_CHOICES: usize = 512;

/// One way of touching a path. The language's subjects each cover several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    Read,
    WriteByTool,
    WriteByCommand,
    Delete,
    NameInCode,
}

#[derive(Debug)]
pub enum Target {
    /// Without a pattern, every path, even one that is not known.
    Path {
        touch: Touch,
        pattern: Option<PathPattern>,
        except: Vec<PathPattern>,
    },
    Name {
        kind: EffectKind,
        pattern: String,
        except: Vec<String>,
    },
    Run(RunPattern),
}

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
    pub source: String,
    pub location: Location,
}

/// Where an atom was written. Layer 0 is built in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub layer: usize,
    rule: usize,
    pattern: usize,
}

impl Target {
    /// The effect that it is about, if that is a single one.
    pub fn effect(&self) -> Option<EffectKind> {
        match self {
            Self::Path { touch: Touch::Read, .. } => Some(EffectKind::Read),
            Self::Path { touch: Touch::WriteByTool | Touch::WriteByCommand, .. } => Some(EffectKind::Write),
            Self::Path { touch: Touch::Delete, .. } => Some(EffectKind::Delete),
            Self::Name { kind, .. } => Some(*kind),
            Self::Path { touch: Touch::NameInCode, .. } | Self::Run(_) => None,
        }
    }

    /// Every occurrence of the effect in a command.
    pub fn all_of(kind: EffectKind) -> Self {
        let touch = match kind {
            EffectKind::Read => Touch::Read,
            EffectKind::Write => Touch::WriteByCommand,
            EffectKind::Delete => Touch::Delete,
            _ => return Self::Name { kind, pattern: "*".to_owned(), except: Vec::new() },
        };
        Self::Path { touch, pattern: None, except: Vec::new() }
    }
}

/// One of the two policies.
pub struct Side {
    pub policy: Policy,
    pub atoms: Vec<Atom>,
}

impl Side {
    pub fn of(policy: &Policy) -> Result<Self, Damaged> {
        let (layers, mut atoms) = (policy.layers(), Vec::new());
        for (index, layer) in layers.iter().enumerate() {
            let later = layers.iter().skip(index + 1).filter(|layer| layer.has_programs()).count();
            for (number, id) in (0..layer.rule_count()).enumerate() {
                let rule = layer.rule(id).ok_or(Damaged)?;
                let source = format!("`{}` ({}:{})", rule.text, layer.file(rule.origin), rule.origin.line);
                atoms.extend(targets(policy, rule).into_iter().map(|(part, target)| Atom {
                    decision: rule.decision,
                    key: format!("{} {target:?}", rule.decision),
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
        Ok(Self { policy: policy.without_guard(), atoms })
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
    by_key: HashMap<&'s str, Vec<&'s Atom>>,
}

impl<'s> View<'s> {
    pub fn of(side: &'s Side, mode: &str) -> Option<Self> {
        let mode = ActiveMode::find(side.policy.layers(), mode)?;
        let atoms = side.atoms.iter().filter(|atom| atom.mode.as_deref().is_none_or(|it| mode.includes(it)));
        let mut by_key: HashMap<_, Vec<_>> = HashMap::new();
        atoms.clone().for_each(|atom| by_key.entry(atom.key.as_str()).or_default().push(atom));
        let (grants, restrictions) = atoms.partition(|atom| atom.decision == Decision::Allow);
        Some(Self { policy: &side.policy, mode, grants, restrictions, by_key })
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

/// The rule's targets, each with the number of the pattern that it comes from.
fn targets(policy: &Policy, rule: &Rule) -> Vec<(usize, Target)> {
    let grants = rule.decision == Decision::Allow;
    match &rule.subject {
        Subject::Paths { access, paths, except } => {
            let except: Vec<_> = except.iter().map(paths::normal).collect();
            let patterns =
                paths.iter().map(|path| Some(paths::normal(path))).chain(paths.is_empty().then_some(None));
            let mut targets = Vec::new();
            for (part, pattern) in patterns.enumerate() {
                let target = |touch: &Touch| Target::Path {
                    touch: *touch,
                    pattern: pattern.clone(),
                    except: except.clone(),
                };
                targets.extend(touches(*access, grants).iter().map(|touch| (part, target(touch))));
            }
            targets
        }
        Subject::Named { kind, names, except } => {
            let patterns = names.iter().cloned().chain(names.is_empty().then(|| "*".to_owned()));
            patterns
                .map(|pattern| Target::Name { kind: *kind, pattern, except: except.clone() })
                .enumerate()
                .collect()
        }
        Subject::Run(patterns) => {
            let choices = patterns.iter().flat_map(|pattern| choices(tidied(policy, pattern), grants));
            choices.map(Target::Run).enumerate().collect()
        }
    }
}

fn touches(access: Access, grants: bool) -> &'static [Touch] {
    use Touch::{Delete, NameInCode, Read, WriteByCommand, WriteByTool};
    match access {
        Access::Read => &[Read],
        Access::Edit => &[WriteByTool],
        Access::Write if grants => &[WriteByTool, WriteByCommand],
        Access::Write => &[WriteByTool, WriteByCommand, Delete],
        Access::Delete => &[Delete],
        Access::Fence => &[Read, WriteByTool, WriteByCommand, Delete, NameInCode],
        Access::Guard => &[WriteByTool, WriteByCommand, Delete, NameInCode],
    }
}

/// The pattern with one spelling for each option, and its lists in order.
fn tidied(policy: &Policy, pattern: &RunPattern) -> RunPattern {
    let tidy = |words: &RunWords| {
        let mut tidied = words.clone();
        let position = Position::find(policy, &pattern.program, &words.commands);
        for (option, written) in tidied.options.iter_mut().flatten().zip(words.options.iter().flatten()) {
            if let Some(position) = &position {
                position.usual_spelling(&written.spelling).clone_into(&mut option.spelling);
            }
            option.values.sort();
        }
        tidied.operands.iter_mut().for_each(|any_of| any_of.sort());
        tidied
    };
    RunPattern {
        words: tidy(&pattern.words),
        except: pattern.except.iter().map(tidy).collect(),
        ..pattern.clone()
    }
}

/// One pattern for each way of choosing from its lists, where those together mean the same.
fn choices(pattern: RunPattern, grants: bool) -> Vec<RunPattern> {
    // A restriction's lists bear on what its exceptions lift, and a grant covers its options together.
    if !grants && !pattern.except.is_empty() {
        return vec![pattern];
    }
    let mut all = vec![pattern.words.clone()];
    for (location, any_of) in pattern.words.operands.iter().enumerate() {
        all = multiplied(all, any_of, |words, word| {
            words.operands.get_mut(location).into_iter().for_each(|slot| *slot = vec![word.clone()]);
        });
    }
    for (location, any_of) in pattern.words.options.iter().enumerate().filter(|_| !grants) {
        let mut singles = Vec::new();
        for option in any_of {
            let values = option.values.iter().map(|value| vec![value.clone()]);
            let values = values.chain(option.values.is_empty().then(Vec::new));
            singles.extend(values.map(|values| crate::automaton::OptionPattern { values, ..option.clone() }));
        }
        all = multiplied(all, &singles, |words, option| {
            words.options.get_mut(location).into_iter().for_each(|slot| *slot = vec![option.clone()]);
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
