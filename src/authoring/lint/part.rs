//! A rule as parts that can be compared: one for each of its paths, names or `run` patterns.

use std::sync::LazyLock;

use super::spec::Spec;
use crate::authoring::extent::{
    name_includes, names_are_apart, path_includes, paths_are_apart, tests_include, word_includes,
};
use crate::authoring::normal_form::{self, Target, Touches};
use crate::authoring::run_words::{run_includes, runs_are_apart};
use crate::authoring::specs::may_name_wrapped;
use crate::automaton::{Rule, RunPattern};
use crate::judge::RuleId;
use crate::model::endpoint::Endpoint;
use crate::model::{EffectKind, KindSet, wildcard};
use crate::paths::{Anchor, Case, PathPattern};
use crate::{Decision, Policy};

pub struct Part<'p> {
    pub id: RuleId,
    pub rule: &'p Rule,
    target: Target<Touches>,
    /// The effects that all the calls of a `run` pattern have.
    certain: KindSet,
    /// The `run` pattern may name a wrapped command.
    names_wrapped: bool,
}

/// What a rule that names no path is about.
static EVERYWHERE: LazyLock<PathPattern> = LazyLock::new(|| PathPattern::new(Anchor::Root, Vec::new()));

/// A key that spares comparing every pair of parts: the steps that one starts with, and an operand
/// that it needs.
pub type IndexKey<'p> = (Vec<&'p str>, Option<&'p str>);

const MOST_STEPS: usize = 64;

impl<'p> Part<'p> {
    pub fn all_of(policy: &Policy, id: RuleId, rule: &'p Rule) -> Vec<Self> {
        let part = |target| {
            let certain = match &target {
                Target::Run(pattern) => certain_effects(policy, pattern),
                Target::Path { .. } | Target::Name { .. } => KindSet::default(),
            };
            let names_wrapped = matches!(&target, Target::Run(pattern) if may_name_wrapped(policy, pattern));
            Self { id, rule, target, certain, names_wrapped }
        };
        normal_form::targets(policy, rule).into_iter().map(part).collect()
    }

    fn grants(&self) -> bool {
        self.rule.decision == Decision::Allow
    }

    /// The plain steps that its path, name or command starts with.
    fn steps(&self) -> Vec<&str> {
        let mut steps: Vec<&str> = match &self.target {
            Target::Path { pattern, .. } => {
                let path = or_everywhere(pattern);
                let anchor = match path.anchor {
                    Anchor::Root => None,
                    Anchor::Home => Some("~"),
                    Anchor::Workspace => Some("."),
                    Anchor::Anywhere => Some("**"),
                };
                anchor.into_iter().chain(path.folded.iter().map(String::as_str)).collect()
            }
            Target::Name { kind: EffectKind::Network, pattern: name, .. } => {
                let endpoint = Endpoint::parse(name);
                if endpoint.range().is_some() { Vec::new() } else { endpoint.host.rsplit('.').collect() }
            }
            Target::Name { pattern: name, .. } => name.split_inclusive(|_| true).collect(),
            Target::Run(pattern) => [file_name(&pattern.program)]
                .into_iter()
                .chain(pattern.words.commands.iter().map(String::as_str))
                .collect(),
        };
        steps.truncate(steps.iter().take(MOST_STEPS).take_while(|step| wildcard::is_literal(step)).count());
        steps
    }

    fn operands(&self) -> &[Vec<String>] {
        if let Target::Run(pattern) = &self.target { &pattern.words.operands } else { &[] }
    }

    /// The keys under which it is found.
    pub fn keys(&self) -> Vec<IndexKey<'_>> {
        match self.operands().iter().rfind(|any_of| any_of.iter().all(|word| wildcard::is_literal(word))) {
            Some(any_of) => any_of.iter().map(|word| (self.steps(), Some(word.as_str()))).collect(),
            None => vec![(self.steps(), None)],
        }
    }

    /// The keys of the parts that could include it.
    pub fn keys_of_wider_parts(&self) -> impl Iterator<Item = IndexKey<'_>> {
        let starts = std::iter::successors(Some(self.steps()), |steps| Some(steps.split_last()?.1.to_vec()));
        starts.flat_map(|steps| {
            let operands = self.operands().iter().filter_map(|any_of| any_of.first());
            operands.map(|word| Some(word.as_str())).chain([None]).map(move |word| (steps.clone(), word))
        })
    }

    /// The part as it would be written.
    pub fn label(&self) -> String {
        match &self.target {
            Target::Path { pattern, .. } => {
                let path = or_everywhere(pattern);
                let anchor = match path.anchor {
                    Anchor::Root => "",
                    Anchor::Home => "~",
                    Anchor::Workspace => ".",
                    Anchor::Anywhere => "**",
                };
                format!("{anchor}/{}", path.components.join("/"))
            }
            Target::Name { pattern: name, .. } => name.clone(),
            Target::Run(pattern) => {
                let words = &pattern.words;
                let options = words.options.iter().filter_map(|any_of| Some(&any_of.first()?.spelling));
                let operands = words.operands.iter().filter_map(|any_of| any_of.first());
                [&pattern.program]
                    .into_iter()
                    .chain(&words.commands)
                    .chain(options)
                    .chain(operands)
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(" ")
            }
        }
    }

    /// Whether the rule's own exceptions leave nothing of it.
    pub fn is_excepted(&self) -> bool {
        let case = if self.grants() { Case::Folded } else { Case::Exact };
        match &self.target {
            Target::Path { pattern, except, .. } => {
                let path = or_everywhere(pattern);
                except.iter().any(|except| path_includes(except, path, case))
            }
            Target::Name { kind, pattern: name, except, .. } => {
                except.iter().any(|except| name_includes(*kind, except, name))
            }
            // On a restriction, an exception with operands or values does not lift a call that has others too.
            Target::Run(pattern) => pattern.except.iter().any(|except| {
                let has_values = !except.operands.is_empty()
                    || except.options.iter().flatten().any(|option| !option.values.is_empty());
                run_includes(except, &pattern.words, false)
                    && (self.grants()
                        || !has_values
                        || (!pattern.raw
                            && except.operands == pattern.words.operands
                            && except.options == pattern.words.options))
            }),
        }
    }

    /// Whether this part matches wherever `other` does, and is about as much.
    pub fn includes(&self, other: &Self) -> bool {
        // What one rule excepts, the other excepts too only if both take exceptions the same way.
        let alike = self.grants() == other.grants();
        match (&self.target, &other.target) {
            (
                Target::Path { touch: touches, pattern, except, loaded_by },
                Target::Path {
                    touch: its_touches,
                    pattern: its_pattern,
                    except: its_except,
                    loaded_by: its_loaders,
                },
            ) => {
                let (path, its_path) = (or_everywhere(pattern), or_everywhere(its_pattern));
                let spares = |except: &PathPattern| {
                    paths_are_apart(except, its_path)
                        || its_except.iter().any(|its| path_includes(its, except, Case::Exact))
                };
                its_touches.iter().all(|its| touches.iter().any(|touch| touch.includes(*its)))
                    && loaded_by.iter().all(|program| its_loaders.contains(program))
                    && path_includes(path, its_path, if self.grants() { Case::Exact } else { Case::Folded })
                    && except.iter().all(spares)
            }
            (
                Target::Name { kind, pattern: name, except, when },
                Target::Name { kind: its_kind, pattern: its_name, except: its_except, when: its_when },
            ) => {
                let spares = |except: &String| {
                    names_are_apart(*kind, except, its_name)
                        || its_except.iter().any(|its| name_includes(*kind, its, except))
                };
                kind == its_kind
                    && name_includes(*kind, name, its_name)
                    && except.iter().all(spares)
                    && tests_include(when, its_when)
            }
            (Target::Name { kind, pattern: name, except, when }, Target::Run(pattern)) => {
                name == "*"
                    && when.is_empty()
                    && except.is_empty()
                    && !alike
                    && (other.certain.contains(*kind) || pattern.when == [*kind])
            }
            (Target::Run(pattern), Target::Run(its)) => {
                let program = if self.grants() { &its.program } else { file_name(&its.program) };
                let has_effect = pattern.when.is_empty()
                    || pattern.when.iter().any(|kind| other.certain.contains(*kind))
                    || (!its.when.is_empty() && its.when.iter().all(|kind| pattern.when.contains(kind)));
                // An `allow` grants more for each option that it names, and a path only by naming one.
                let grants_as_much = pattern.words.options.len() == its.words.options.len()
                    && pattern.program.contains('/') == its.program.contains('/')
                    && (!other.names_wrapped || pattern.words == its.words);
                word_includes(&pattern.program, program)
                    && (pattern.raw == its.raw || pattern.words == Default::default())
                    && run_includes(&pattern.words, &its.words, self.grants())
                    && (!pattern.exact || (its.exact && pattern.words == its.words))
                    && has_effect
                    && (!self.grants() || grants_as_much)
                    && pattern.except.iter().all(|except| {
                        runs_are_apart(except, &its.words)
                            || (its.except.contains(except) && (!alike || pattern.words == its.words))
                    })
            }
            _ => false,
        }
    }
}

fn or_everywhere(pattern: &Option<PathPattern>) -> &PathPattern {
    pattern.as_ref().unwrap_or(&EVERYWHERE)
}

fn certain_effects(policy: &Policy, pattern: &RunPattern) -> KindSet {
    if !pattern.raw {
        return Spec::find(policy, &pattern.program, &pattern.words.commands).certain_effects();
    }
    let mut certain = KindSet::default();
    // A program in a system folder, or one that a `*` matches, may have a spec after all.
    let has_spec = policy.names().command(file_name(&pattern.program)).is_some();
    if !has_spec && !pattern.program.contains('*') {
        certain.insert(EffectKind::Exec);
    }
    certain
}

fn file_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or_default()
}
