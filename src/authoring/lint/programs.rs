//! Lints on the programs that `run` rules name.

use std::collections::HashMap;

use super::spec::Spec;
use super::{Finding, Lint, text};
use crate::analysis::{Analysis, Cause};
use crate::authoring::Draft;
use crate::automaton::{Rule, RunPattern, Subject};
use crate::compiler::syntax::{self, Set};
use crate::compiler::{Written, nearest, quote};
use crate::model::{EffectKind, wildcard};
use crate::{Context, Decision, Request};

/// The built-in table of programs that run whatever they are given.
const RUNS_ANY_CODE: &str = "RUNS_ANY_CODE";

pub(super) fn check(draft: &Draft, files: &[Written]) -> Vec<Finding> {
    let programs: HashMap<_, _> = text::rules(files)
        .into_iter()
        .filter_map(|(origin, rule)| match &rule.subject.node {
            syntax::Subject::Run(run) => Some(((origin.file, origin.span), &run.program)),
            _ => None,
        })
        .collect();
    let specs = draft.policy.layers().iter().flat_map(|layer| layer.programs());
    let known: Vec<_> = specs.flat_map(|spec| &spec.names).map(|name| name.word.as_str()).collect();
    let mut findings = Vec::new();
    for (_, rule) in draft.rules() {
        let (Subject::Run(patterns), Some(written)) =
            (&rule.subject, programs.get(&(rule.origin.file, rule.origin.span)))
        else {
            continue;
        };
        for pattern in patterns {
            let found = any_code(draft, rule, pattern).or_else(|| no_spec(rule, pattern, &known));
            findings.extend(found.map(|finding| finding.marking(word_for(written, pattern))));
        }
        findings.extend(impossible_effect(draft, rule, patterns));
    }
    findings
}

fn word_for(written: &Set, pattern: &RunPattern) -> crate::Span {
    written.words().iter().find(|word| word.text == pattern.program).map_or(written.at(), |word| word.at).span
}

fn no_spec(rule: &Rule, pattern: &RunPattern, known: &[&str]) -> Option<Finding> {
    let program = &pattern.program;
    // A path or a `*` asks for plain text.
    if !pattern.raw || program.contains(['/', '*']) {
        return None;
    }
    let remedy = "declare it with `command`, or end the line with `# lint: accept no-spec`";
    let help = match nearest(program, known.iter().copied()) {
        Some(name) => format!("did you mean {}? If not, {remedy}", quote(name)),
        None => remedy.to_owned(),
    };
    let message = format!("{} has no spec, so this rule matches its words as plain text", quote(program));
    Some(Finding::new(Lint::NoSpec, rule.origin, message, help))
}

fn any_code(draft: &Draft, rule: &Rule, pattern: &RunPattern) -> Option<Finding> {
    let words = &pattern.words;
    let leaves_code_open = words.operands.iter().all(|any_of| {
        any_of.iter().any(|word| word == "*" || (pattern.raw && matches!(word.as_str(), "-c" | "-e" | "-m")))
    });
    let grants_exec = pattern.when.is_empty() || pattern.when.contains(&EffectKind::Exec);
    if rule.decision != Decision::Allow || !leaves_code_open || !grants_exec {
        return None;
    }
    let name = pattern.program.rsplit('/').next().unwrap_or_default();
    let command =
        [name].into_iter().chain(words.commands.iter().map(String::as_str)).collect::<Vec<_>>().join(" ");
    let is_listed = |entry: &String| wildcard::matches(entry, &command) || wildcard::matches(&command, entry);
    let table = draft.policy.layers().first()?.table(RUNS_ANY_CODE)?;
    (table.words.iter().any(is_listed) && (pattern.raw || runs_its_operand(draft, &command, pattern))).then(
        || {
            let message =
                format!("this rule grants any code, since {} runs what it is given", quote(&command));
            Finding::new(
                Lint::AnyCode,
                rule.origin,
                message,
                "name what it may run, or end the line with `# lint: accept any-code`",
            )
        },
    )
}

/// Whether the pattern's command, given an operand, has an `exec` of its own. A plain wrapper has
/// none: the command that it wraps is judged by itself.
fn runs_its_operand(draft: &Draft, command: &str, pattern: &RunPattern) -> bool {
    let mut line = command.to_owned();
    for option in pattern.words.options.iter().filter_map(|any_of| any_of.first()) {
        if option.values.iter().any(|value| value != "*") && !option.values.contains(&"*".to_owned()) {
            return false;
        }
        line.extend([" ", &option.spelling]);
    }
    let has_exec = |analysis: &Analysis<'_>| {
        analysis.findings.iter().any(|finding| {
            let is_own = finding
                .call
                .and_then(|call| analysis.calls.get(call))
                .is_some_and(|call| call.name == pattern.program);
            is_own
                && finding.kind == EffectKind::Exec
                && matches!(finding.cause, Cause::Command | Cause::Options(_))
        })
    };
    draft.policy.analyze(&Request::Command(line + " anything"), &Context::imaginary(), has_exec) == Ok(true)
}

fn impossible_effect(draft: &Draft, rule: &Rule, patterns: &[RunPattern]) -> Option<Finding> {
    let is_impossible = |pattern: &RunPattern| {
        let spec = Spec::find(&draft.policy, &pattern.program, &pattern.words.commands);
        !pattern.raw && !pattern.when.is_empty() && !pattern.when.iter().any(|kind| spec.may_have(*kind))
    };
    let first = patterns.first().filter(|_| patterns.iter().all(is_impossible))?;
    let effects: Vec<_> = first.when.iter().map(|kind| quote(kind.as_str())).collect();
    let message = format!("this rule never matches: the spec gives these calls no {}", effects.join(" or "));
    Some(Finding::new(
        Lint::NeverMatches,
        rule.origin,
        message,
        format!("`tollgate specs {}` shows what they do", first.program),
    ))
}
