//! Rules about effects that have no path: hosts, variables, tools, and effects without a target.

use std::ops::ControlFlow;

use super::rules::{RuleId, Rules, Strictest, stop_if};
use crate::automaton::Group;
use crate::automaton::{Rule, Sought, Subject};
use crate::model::endpoint::Endpoint;
use crate::model::{EffectKind, Partial, Truth, wildcard};

impl<'a> Rules<'a> {
    /// Gives `visit` the rules of `group` that could match `name`, and how surely each does, until it breaks.
    /// Only a host has a `port`.
    fn named(
        &self,
        group: Group,
        name: Partial<'_>,
        port: Option<u16>,
        sought: Sought,
        mut visit: impl FnMut(RuleId, &'a Rule, Truth) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut visit = |id, rule: &'a Rule| {
            let Subject::Named { kind, names, except } = &rule.subject else {
                return ControlFlow::Continue(());
            };
            let compare = |patterns: &[String]| match kind {
                EffectKind::Network => {
                    let reached = Endpoint { host: name.encoded(), port };
                    Truth::any(patterns.iter().map(|pattern| Endpoint::parse(pattern).compare(reached)))
                }
                _ => wildcard::compare_any(patterns, name),
            };
            visit(id, rule, compare(names).or(names.is_empty().into()).and(!compare(except)))
        };
        self.visit(group, |rules, visit| rules.for_name(name.encoded(), sought, visit), &mut visit)
    }

    pub fn name_restriction(&self, kind: EffectKind, name: Partial<'_>, port: Option<u16>) -> Strictest {
        Strictest::seek(
            || !name.is_known(),
            |sought, strictest| {
                self.named(Group::restrictions(kind), name, port, sought, |id, rule, matches| {
                    strictest.offer(id, rule, matches);
                    strictest.settles(sought)
                })
            },
        )
    }

    pub fn name_grant(&self, kind: EffectKind, name: Partial<'_>, port: Option<u16>) -> Option<RuleId> {
        let mut granted = None;
        let _: ControlFlow<()> =
            self.named(Group::grants(kind), name, port, Sought::Named, |id, _, matches| {
                granted = matches.is_certain().then_some(id);
                stop_if(granted.is_some())
            });
        granted
    }
}
