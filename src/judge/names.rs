//! Rules about effects that have no path: hosts, variables, tools, and effects without a target.

use std::ops::ControlFlow;

use super::rules::{RuleId, Rules, Sought, Strictest, has_many_suffixes, stop_if, suffixes};
use crate::automaton::filing::Group;
use crate::automaton::{Rule, Subject};
use crate::model::endpoint::Endpoint;
use crate::model::{EffectKind, Truth, partial, wildcard};

impl<'a> Rules<'a> {
    /// Gives `visit` the rules of `group` that could match `name`, and how surely each does, until it breaks.
    /// Only a host has a `port`, and rules are filed without theirs.
    fn named(
        &self,
        group: Group,
        name: &str,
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
                    let reached = Endpoint { host: name, port };
                    Truth::any(patterns.iter().map(|pattern| Endpoint::parse(pattern).compare(reached)))
                }
                _ => wildcard::compare_any(patterns, name),
            };
            visit(id, rule, compare(names).or(names.is_empty().into()).and(!compare(except)))
        };
        for layer in self.layers_with(group) {
            let mut under = |key| self.visit_filed(layer, key, &mut visit);
            if sought == Sought::Possible || has_many_suffixes(name) {
                under(group.all())?;
                continue;
            }
            under(group.general())?;
            if !name.is_empty() {
                under(group.name(name))?;
                suffixes(name).try_for_each(|suffix| under(group.suffix(suffix)))?;
                let mut prefixes = layer.1.filed.prefix_lengths().filter_map(|length| name.get(..length));
                prefixes.try_for_each(|prefix| under(group.prefix(prefix)))?;
            }
        }
        ControlFlow::Continue(())
    }

    pub fn name_restriction(&self, kind: EffectKind, name: &str, port: Option<u16>) -> Strictest {
        Strictest::seek(
            || !partial::is_known(name),
            |sought, strictest| {
                self.named(Group::effect(kind, false), name, port, sought, |id, rule, matches| {
                    strictest.offer(id, rule, matches);
                    strictest.settles(sought)
                })
            },
        )
    }

    pub fn name_grant(&self, kind: EffectKind, name: &str, port: Option<u16>) -> Option<RuleId> {
        let mut granted = None;
        let _: ControlFlow<()> =
            self.named(Group::effect(kind, true), name, port, Sought::Named, |id, _, matches| {
                granted = matches.is_certain().then_some(id);
                stop_if(granted.is_some())
            });
        granted
    }
}
