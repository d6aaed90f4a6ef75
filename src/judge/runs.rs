//! The `run` rules that restrict a call, or grant its effects.

use std::borrow::Cow;
use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::rules::{RuleId, Rules, Strictest, stop_if};
use super::run_words::{is_named, names_words};
use crate::analysis::{Call, Cause, Finding};
use crate::automaton::Group;
use crate::automaton::{CallQuery, Rule, RunPattern, Side, Sought, Subject};
use crate::model::{Decision, EffectKind, Truth, wildcard};
use crate::paths::{Anchor, Case, FileKind, lexical};

fn is_open(call: &Call<'_>) -> bool {
    call.reading.is_some_and(|reading| reading.lost || reading.hidden.is_some())
        || !call.ambient.is_empty()
        || call.args.iter().chain(call.meanings).any(|arg| !arg.text.is_known())
}

impl<'a> Rules<'a> {
    /// Gives `visit` the patterns of `group` that could match the call, until it breaks.
    fn patterns_for(
        &self,
        group: Group,
        call: &Call<'a>,
        sought: Sought,
        mut visit: impl FnMut(RuleId, &'a Rule, &'a RunPattern) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let typed = call.args.first().map_or("", |program| program.text.encoded());
        let mut programs = SmallVec::from_buf([call.name, call.word, typed]);
        programs.dedup();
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

    pub fn run_restriction(&self, call: &Call<'a>) -> Strictest {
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
                    let matches = self.may_match(&pattern.words, pattern.raw, call);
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

    /// An `allow run` rule that grants this effect of the call.
    pub fn run_grant(&self, call: &Call<'a>, finding: &Finding<'a>) -> Option<RuleId> {
        let mut granted = None;
        let _: ControlFlow<()> =
            self.patterns_for(Group::RUN_GRANTS, call, Sought::Named, |id, _, pattern| {
                // A path in the rule names that very file, from the workspace.
                let is_program = call.trusted
                    || (pattern.program.contains('/')
                        && (call.in_workspace || pattern.program.starts_with('/')));
                let is_withheld = || {
                    pattern
                        .except
                        .iter()
                        .any(|except| self.may_match(except, pattern.raw, call).is_possible())
                };
                if is_program
                    && self.names_call(pattern, call)
                    && covers_cause(pattern, call, finding)
                    && (call.in_workspace || !self.names_workspace_file(pattern, finding.kind))
                    && !is_withheld()
                {
                    granted = has_effect(pattern, call).is_certain().then_some(id);
                }
                stop_if(granted.is_some())
            });
        granted
    }

    /// Whether one of the pattern's words is a relative path, which in another folder is another file.
    fn names_workspace_file(&self, pattern: &RunPattern, effect: EffectKind) -> bool {
        let is_there = |word: &str| {
            let mut workspaces = self.surroundings.folders(Anchor::Workspace, Case::Exact);
            workspaces.any(|workspace| match self.disk.kind(&lexical::join(workspace, word)) {
                // To a program that runs code, a word such as `build` is a task even if it is a folder too.
                Ok(Some(FileKind::Folder)) => effect != EffectKind::Exec,
                kind => kind != Ok(None),
            })
        };
        let is_path = |word: &&String| {
            // `.` and `./...` mean wherever the command runs.
            let is_relative = !word.starts_with(['/', '~', '-']) && !word.contains("://");
            let is_named = !word.chars().all(|c| "./*".contains(c));
            is_relative && is_named && (word.contains(['/', '.']) || is_there(word))
        };
        let values = pattern.words.options.iter().flatten().flat_map(|option| &option.values);
        matches!(effect, EffectKind::Exec | EffectKind::Write | EffectKind::Delete)
            && pattern.words.operands.iter().flatten().chain(values).any(|word| is_path(&word))
    }
}

/// Whether the call has an effect that the pattern's `when` asks for.
fn has_effect(pattern: &RunPattern, call: &Call<'_>) -> Truth {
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

/// Whether an `allow` with this pattern reaches as far as the effect's cause.
fn covers_cause(pattern: &RunPattern, call: &Call<'_>, finding: &Finding<'_>) -> bool {
    match (finding.cause, call.reading) {
        (Cause::Words(words), Some(reading)) => names_words(pattern, call, reading, words),
        (Cause::Command | Cause::Lacking, _) if finding.kind.is_irreversible() => false,
        (Cause::Options(_), _) if finding.kind.is_irreversible() && pattern.raw => false,
        (Cause::Command, _) => true,
        // Without the spec, all of it was the one effect of running the program.
        (Cause::Options(_) | Cause::Lacking, Some(reading)) if pattern.raw => {
            call.has_newer_spec || !reading.newer_commands.is_empty()
        }
        (Cause::Options(_), _)
            if matches!(finding.kind, EffectKind::Read | EffectKind::Query | EffectKind::Change) =>
        {
            true
        }
        (Cause::Options(indexes), Some(reading)) => indexes.iter().all(|index| {
            reading.options.get(*index).is_some_and(|seen| {
                pattern.words.options.iter().flatten().any(|option| is_named(option, seen))
            })
        }),
        _ => false,
    }
}
