//! Rules about effects that have no path: hosts, variables, tools, and effects without a target.

use std::ops::ControlFlow;

use serde_json::Value;

use super::rules::{RuleId, Rules, Strictest, stop_if};
use crate::automaton::Group;
use crate::automaton::{ArgumentTest, Rule, Sought, Subject};
use crate::model::endpoint::Endpoint;
use crate::model::{Decision, EffectKind, Partial, Truth, wildcard};

/// What rules can ask about an effect without a path.
#[derive(Clone, Copy, Default)]
pub struct Named<'n> {
    pub name: Partial<'n>,
    /// The port of a host, if it is known.
    pub port: Option<u16>,
    /// The arguments of a tool, if they are known.
    pub input: Option<&'n Value>,
}

impl<'a> Rules<'a> {
    /// Gives `visit` the rules of `group` that could match `name`, and how surely each does, until it breaks.
    fn named(
        &self,
        group: Group,
        Named { name, port, input }: Named<'_>,
        sought: Sought,
        mut visit: impl FnMut(RuleId, &'a Rule, Truth) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut visit = |id, rule: &'a Rule| {
            let (kind, names, except, when) = match &rule.subject {
                Subject::Named { kind, names, except } => (*kind, names, except, &[][..]),
                Subject::ToolCalls { names, except, when } => {
                    (EffectKind::Tool, names, except, when.as_slice())
                }
                _ => return ControlFlow::Continue(()),
            };
            let passes = |test: &ArgumentTest| match input {
                Some(input) if rule.decision == Decision::Allow => test.every(input),
                Some(input) => test.some(input),
                None => Truth::Maybe,
            };
            let compare = |patterns: &[String]| match kind {
                EffectKind::Network => {
                    let reached = Endpoint { host: name.encoded(), port };
                    Truth::any(patterns.iter().map(|pattern| Endpoint::parse(pattern).compare(reached)))
                }
                _ => wildcard::compare_any(patterns, name),
            };
            let is_named = compare(names).or(names.is_empty().into()).and(!compare(except));
            visit(id, rule, Truth::all([is_named].into_iter().chain(when.iter().map(passes))))
        };
        self.visit(group, |rules, visit| rules.for_name(name.encoded(), sought, visit), &mut visit)
    }

    pub fn name_restriction(&self, kind: EffectKind, named: Named<'_>) -> Strictest {
        Strictest::seek(
            || !named.name.is_known(),
            |sought, strictest| {
                self.named(Group::restrictions(kind), named, sought, |id, rule, matches| {
                    strictest.offer(id, rule, matches);
                    strictest.settles(sought)
                })
            },
        )
    }

    pub fn name_grant(&self, kind: EffectKind, named: Named<'_>) -> Option<RuleId> {
        let mut granted = None;
        let _: ControlFlow<()> = self.named(Group::grants(kind), named, Sought::Named, |id, _, matches| {
            granted = matches.is_certain().then_some(id);
            stop_if(granted.is_some())
        });
        granted
    }
}
