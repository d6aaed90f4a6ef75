//! Finding the `run` rules about a call, and the strictest that restricts it.

use std::borrow::Cow;
use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::rules::{RuleId, Rules, Strictest, stop_if};
use super::run_words::has_no_further_words;
use crate::analysis::Call;
use crate::automaton::Group;
use crate::automaton::{CallQuery, Rule, RunPattern, Side, Sought, Subject};
use crate::model::{Decision, EffectKind, Truth, wildcard};

fn is_open(call: &Call<'_>) -> bool {
    call.reading.is_some_and(|reading| reading.lost || reading.hidden.is_some())
        || !call.ambient.is_empty()
        || call.args.iter().chain(call.meanings).any(|arg| !arg.text.is_known())
}

impl<'a> Rules<'a> {
    /// Gives `visit` the patterns of `group` that could match the call, until it breaks.
    pub(super) fn patterns_for(
        &self,
        group: Group,
        call: &Call<'a>,
        sought: Sought,
        mut visit: impl FnMut(RuleId, &'a Rule, &'a RunPattern) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let typed = call.args.first().map_or("", |program| program.text.encoded());
        let mut programs = SmallVec::from_buf([call.name, call.word, typed]);
        programs.dedup();
        if group == Group::RUN_GRANTS {
            programs.extend(call.paths.iter().copied().filter(|path| *path != typed));
        }
        let mut visit = |id: RuleId, rule: &'a Rule| {
            let patterns = match &rule.subject {
                Subject::Run(patterns) => patterns,
                Subject::Placed(_, patterns) if group == Group::PLACED => patterns,
                _ => return ControlFlow::Continue(()),
            };
            let is_about_it =
                |pattern: &&RunPattern| programs.iter().any(|name| wildcard::matches(&pattern.program, name));
            let is_affordable = |pattern: &&RunPattern| {
                let all = pattern.except.iter().chain([&pattern.words]);
                let words = all.flat_map(|words| &words.operands).map(Vec::len).sum::<usize>();
                self.effort.compare(id.layer, (1 + 2 * words).saturating_mul(call.args.len()))
            };
            let mut patterns = patterns.iter().filter(is_about_it).take_while(is_affordable);
            patterns.try_for_each(|pattern| visit(id, rule, pattern))
        };
        let query = CallQuery {
            programs: &programs,
            commands: call.reading.map_or(&[], |reading| &reading.commands),
            is_lost: call.reading.is_some_and(|reading| reading.lost),
            sought,
        };
        self.visit(group, |rules, visit| rules.for_call(&query, || self.words_of(call), visit), &mut visit)
    }

    /// Each text by which a rule that names one of the call's words may be indexed.
    fn words_of(&self, call: &Call<'a>) -> impl Iterator<Item = Cow<'a, str>> {
        let ambient = call.ambient.iter().filter_map(|ambient| ambient.value.as_ref());
        let values =
            call.reading.into_iter().flat_map(|reading| reading.values.iter().map(|bound| &bound.arg));
        call.args.iter().skip(1).chain(call.meanings).chain(values).chain(ambient).flat_map(|arg| {
            let text = arg.text.encoded();
            let value = text.split_once('=').map(|(_, value)| Cow::Borrowed(value));
            let normal = Some(self.normal(text)).filter(|normal| normal != text);
            [Some(Cow::Borrowed(text)), normal, value].into_iter().flatten()
        })
    }

    /// The strictest rule about the call, or about the command that it is the same as.
    pub fn run_restriction(&self, call: &Call<'a>) -> Strictest {
        let own = self.own_restriction(call).0;
        let other = call.same_as.and_then(|same| self.own_restriction(same.call).0);
        Strictest(other.into_iter().chain(own).max_by_key(|hit| (hit.certain, hit.decision)))
    }

    fn own_restriction(&self, call: &Call<'a>) -> Strictest {
        if !call.restricted {
            return Strictest::default();
        }
        Strictest::seek(
            || is_open(call),
            |sought, strictest| {
                self.patterns_for(Group::RUN_RESTRICTIONS, call, sought, |id, rule, pattern| {
                    // A rule about an interpreter is about a script only if it names one.
                    if call.is_by_script && pattern.words.operands.is_empty() {
                        return ControlFlow::Continue(());
                    }
                    let matches = self
                        .may_match(&pattern.words, pattern.raw, call)
                        .and(has_no_further_words(pattern, call));
                    if matches.is_possible()
                        && !pattern.except.iter().any(|except| self.lifts(except, pattern, call))
                    {
                        let matches = matches.and(has_effect(pattern, call));
                        strictest.offer(id, rule, matches.and(Truth::yes_or_maybe(call.certain)));
                    }
                    strictest.settles(sought)
                })
            },
        )
    }

    /// An `inside` or `outside` rule that certainly matches the call.
    pub fn placing_rule(&self, call: &Call<'a>, wanted: Side) -> Option<RuleId> {
        let mut found = None;
        let _: ControlFlow<()> =
            self.patterns_for(Group::PLACED, call, Sought::Named, |id, rule, pattern| {
                let matches = matches!(rule.subject, Subject::Placed(side, _) if side == wanted)
                    && rule.decision == Decision::Allow
                    && call.certain
                    && self
                        .may_match(&pattern.words, pattern.raw, call)
                        .and(has_effect(pattern, call))
                        .is_certain()
                    && !pattern.except.iter().any(|except| self.lifts(except, pattern, call));
                found = matches.then_some(id);
                stop_if(matches)
            });
        found
    }
}

/// Whether the call has an effect that the pattern's `when` asks for.
pub(super) fn has_effect(pattern: &RunPattern, call: &Call<'_>) -> Truth {
    let is_covered =
        call.trusted && call.reading.is_some_and(|reading| reading.lacking.is_none() && !reading.lost);
    let has = |kind| match (call.effects.contains(kind), call.possible_effects.contains(kind) || !is_covered)
    {
        (true, _) => Truth::Yes,
        (_, true) => Truth::Maybe,
        _ => Truth::No,
    };
    let kinds = pattern
        .when
        .iter()
        .copied()
        .chain(pattern.when.contains(&EffectKind::Write).then_some(EffectKind::Delete));
    Truth::any(kinds.map(has)).or(pattern.when.is_empty().into())
}
