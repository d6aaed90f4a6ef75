//! The `allow run` rules that grant a call's effects.
//!
//! A rule can name the call itself, the command that the call is the same as, or a wrapper with the call
//! among its words.

use std::ops::ControlFlow;

use super::rules::{RuleId, Rules, stop_if};
use super::run_words::{has_no_further_words, is_named, last_named_word, names_words};
use super::runs::has_effect;
use crate::analysis::{Call, Cause, Finding};
use crate::automaton::{Arg, Group, Reading, RunPattern, RunWords, Seen, Sought};
use crate::model::{EffectKind, wildcard};
use crate::paths::{Anchor, Case, FileKind, lexical};

impl<'a> Rules<'a> {
    /// An `allow run` rule that grants this effect of `call`, which is one of `calls`.
    pub fn run_grant(&self, calls: &[Call<'a>], call: &Call<'a>, finding: &Finding<'a>) -> Option<RuleId> {
        self.find_grant(call, finding.kind, |pattern| covers_cause(pattern, call, finding))
            .or_else(|| self.grant_of_same_command(call, finding))
            .or_else(|| self.grant_of_wrapper(calls, call, finding))
    }

    fn grant_of_same_command(&self, call: &Call<'a>, finding: &Finding<'a>) -> Option<RuleId> {
        let same = call.same_as.filter(|same| same.is_grantable && call.trusted)?;
        let is_by_spelling = match finding.cause {
            Cause::Options(options) => options.iter().all(|option| same.options.contains(option)),
            cause => matches!(cause, Cause::Command),
        };
        if finding.kind != EffectKind::Exec || !is_by_spelling {
            return None;
        }
        // The other command lacks the call's options, so it cannot show that a rule's limits hold.
        let has_options =
            call.reading.is_none_or(|it| it.options.len() > same.options.len() || !it.undeclared.is_empty());
        let has_limits = |pattern: &RunPattern| pattern.exact || !pattern.except.is_empty();
        self.find_grant(same.call, finding.kind, |pattern| !(has_options && has_limits(pattern)))
    }

    fn grant_of_wrapper(&self, calls: &[Call<'a>], call: &Call<'a>, finding: &Finding<'a>) -> Option<RuleId> {
        let wrapper_of = |call: &Call<'a>| calls.get(call.wrapper?.get());
        std::iter::successors(wrapper_of(call), |inner| wrapper_of(inner)).find_map(|wrapper| {
            self.find_grant(wrapper, finding.kind, |pattern| {
                wrapped_pattern(pattern, wrapper, call).is_some_and(|own| covers_wrapped(&own, call, finding))
                    && (call.in_workspace || !self.names_workspace_file(pattern, finding.kind))
            })
        })
    }

    /// The first rule with a pattern that certainly matches the call, and that `reaches` the effect.
    fn find_grant(
        &self,
        call: &Call<'a>,
        effect: EffectKind,
        reaches: impl Fn(&RunPattern) -> bool,
    ) -> Option<RuleId> {
        let mut granted = None;
        let _: ControlFlow<()> =
            self.patterns_for(Group::RUN_GRANTS, call, Sought::Named, |id, _, pattern| {
                let withholds = |except: &RunWords| self.may_match(except, pattern.raw, call).is_possible();
                if names_program(pattern, call)
                    && self.names_call(pattern, call)
                    && has_no_further_words(pattern, call).is_certain()
                    && reaches(pattern)
                    && (call.in_workspace || !self.names_workspace_file(pattern, effect))
                    && !pattern.except.iter().any(withholds)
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

/// Whether the pattern, which matches one of the program's spellings, names that very program.
fn names_program(pattern: &RunPattern, call: &Call<'_>) -> bool {
    let is_literal = wildcard::is_literal(&pattern.program);
    if !pattern.program.contains('/') {
        return call.trusted || (call.is_project_tool && is_literal);
    }
    // A path in a rule starts at the workspace.
    let typed = call.args.first().map_or("", |program| program.text.encoded());
    let is_as_typed = wildcard::matches(&pattern.program, typed)
        && (call.trusted || call.in_workspace || pattern.program.starts_with('/'))
        && (is_literal || !lexical::climbs(typed));
    is_as_typed || call.paths.iter().any(|path| wildcard::matches(&pattern.program, *path))
}

/// What a pattern that matches `wrapper` says of the call inside it, as plain words. `None` if it does not
/// name that call's program, or leaves open a value that could choose another one, as `npx -p` does.
fn wrapped_pattern(pattern: &RunPattern, wrapper: &Call<'_>, call: &Call<'_>) -> Option<RunPattern> {
    let start = wrapper.args.len().checked_sub(call.args.len())?;
    let named = (last_named_word(pattern, wrapper)? + 1).checked_sub(start)?;
    let operands = &pattern.words.operands;
    let (program, rest) = operands.get(operands.len().checked_sub(named)?..)?.split_first()?;
    let reading = wrapper.reading.filter(|reading| reading.lacking.is_none() && reading.hidden.is_none())?;
    let is_settled = |seen: &Seen<'_>| {
        seen.values.is_empty() || pattern.words.options.iter().flatten().any(|option| is_named(option, seen))
    };
    let is_named = program.iter().any(|word| is_wrapped_program(word, call))
        && (pattern.raw || reading.options.iter().all(is_settled))
        && has_effect(pattern, call).is_certain();
    is_named.then(|| RunPattern {
        program: call.name.to_owned(),
        raw: true,
        words: RunWords { operands: rest.to_vec(), ..RunWords::default() },
        when: Vec::new(),
        except: Vec::new(),
        exact: false,
    })
}

/// As operands, `pytest` and `./pytest` are one word. As programs they are not.
fn is_wrapped_program(word: &str, call: &Call<'_>) -> bool {
    let Some(typed) = call.args.first().and_then(Arg::exact) else { return false };
    let is_as_typed = word != "*"
        && wildcard::matches(word, typed)
        && word.contains('/') == typed.contains('/')
        && (word == typed || !lexical::climbs(typed));
    is_as_typed || call.paths.iter().any(|path| word.contains('/') && wildcard::matches(word, *path))
}

/// As [`covers_cause`], for a wrapped call whose first words the pattern has.
fn covers_wrapped(pattern: &RunPattern, call: &Call<'_>, finding: &Finding<'_>) -> bool {
    match (finding.cause, call.reading) {
        (Cause::Options(indexes), Some(reading)) if !finding.kind.is_irreversible() => {
            finding.kind.comes_with_any_option()
                || indexes
                    .iter()
                    .all(|index| is_among_first(call, reading, *index, pattern.words.operands.len()))
        }
        _ => covers_cause(pattern, call, finding),
    }
}

/// Whether the option at `index` and its values are among the call's first `count` arguments.
fn is_among_first(call: &Call<'_>, reading: &Reading<'_>, index: usize, count: usize) -> bool {
    let Some(next) = call.args.get(count + 1) else { return true };
    // Words that one expansion made share a span, which then says nothing about their order.
    call.args.is_sorted_by(|one, other| one.span.end() <= other.span.start())
        && reading.options.get(index).is_some_and(|seen| {
            let values = reading.values.get(seen.values.clone()).unwrap_or_default();
            seen.span.end() <= next.span.start() && values.iter().all(|bound| bound.position <= count)
        })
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
        // So it was for a rule that is older than the spec, and whose words happen to fit it.
        (Cause::Options(_) | Cause::Lacking, _) if call.has_newer_spec && !finding.kind.is_irreversible() => {
            true
        }
        (Cause::Options(_), _) if finding.kind.comes_with_any_option() => true,
        (Cause::Options(indexes), Some(reading)) => indexes.iter().all(|index| {
            reading.options.get(*index).is_some_and(|seen| {
                pattern.words.options.iter().flatten().any(|option| is_named(option, seen))
            })
        }),
        _ => false,
    }
}
