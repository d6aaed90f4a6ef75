//! Rules about effects that have no path: hosts, variables, tools, and effects without a target.

use super::rules::{RuleId, Rules, Strictest, has_many_suffixes};
use crate::automaton::filing::Group;
use crate::automaton::{Rule, Subject};
use crate::model::{EffectKind, Truth, partial, wildcard};

impl<'a> Rules<'a> {
    /// Gives `visit` the rules of `group` that could match `name`, with their names and exceptions.
    fn named(&self, group: Group, name: &str, mut visit: impl FnMut(RuleId, &'a Rule, Truth, Truth)) {
        for layer in self.layers_with(group) {
            let mut under = |key| {
                for (id, rule) in self.filed(layer, key) {
                    if let Subject::Named { names, except, .. } = &rule.subject {
                        visit(
                            id,
                            rule,
                            wildcard::compare_any(names, name).or(names.is_empty().into()),
                            wildcard::compare_any(except, name),
                        );
                    }
                }
            };
            if !partial::is_known(name) || has_many_suffixes(name) {
                under(group.all());
                continue;
            }
            under(group.general());
            if !name.is_empty() {
                under(group.name(name));
                name.match_indices('.')
                    .filter_map(|(dot, _)| name.get(dot + 1..))
                    .for_each(|suffix| under(group.suffix(suffix)));
                layer
                    .1
                    .filed
                    .prefix_lengths()
                    .filter_map(|length| name.get(..length))
                    .for_each(|prefix| under(group.prefix(prefix)));
            }
        }
    }

    pub fn name_restriction(&self, kind: EffectKind, name: &str) -> Strictest {
        let mut strictest = Strictest::default();
        self.named(Group::effect(kind, false), name, |id, rule, matches, excepted| {
            strictest.offer(id, rule, matches.and(!excepted));
        });
        strictest
    }

    pub fn name_grant(&self, kind: EffectKind, name: &str) -> Option<RuleId> {
        let mut granted = None;
        self.named(Group::effect(kind, true), name, |id, _, matches, excepted| {
            granted = granted.or(matches.and(!excepted).is_certain().then_some(id));
        });
        granted
    }
}
