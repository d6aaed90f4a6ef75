//! Lints on the programs that `run` rules name.

use std::collections::HashMap;

use super::spec::Spec;
use super::{Finding, Lint, any_code, text};
use crate::authoring::Draft;
use crate::automaton::{Rule, RunPattern, Subject};
use crate::compiler::syntax::{self, Set};
use crate::compiler::{Written, nearest, quote};

pub(super) fn check(draft: &Draft, files: &[Written]) -> Vec<Finding> {
    let programs: HashMap<_, _> = text::rules(files)
        .into_iter()
        .filter_map(|(origin, rule)| match &rule.subject.node {
            syntax::Subject::Run(run) | syntax::Subject::Placed(_, run) => {
                Some(((origin.file, origin.span), &run.program))
            }
            _ => None,
        })
        .collect();
    let specs = draft.policy.layers().iter().flat_map(|layer| layer.programs());
    let known: Vec<_> = specs.flat_map(|spec| &spec.names).map(|name| name.word.as_str()).collect();
    let mut findings = Vec::new();
    for (_, rule) in draft.rules() {
        let (Subject::Run(patterns) | Subject::Placed(_, patterns), Some(written)) =
            (&rule.subject, programs.get(&(rule.origin.file, rule.origin.span)))
        else {
            continue;
        };
        for pattern in patterns {
            let found = any_code::check(draft, rule, pattern).or_else(|| no_spec(rule, pattern, &known));
            findings.extend(found.map(|finding| finding.marking(word_for(written, pattern))));
        }
        findings.extend(impossible_effect(draft, rule, patterns));
    }
    findings
}

/// The draft's definitions that take the place of a built-in one.
pub(super) fn hidden_names(draft: &Draft) -> impl Iterator<Item = Finding> {
    draft.taken.iter().map(|taken| {
        let message = format!("this hides the built-in {} {}", taken.kind, quote(&taken.name));
        let help = "remove your definition to use that one, or end the line with `# lint: accept hides`";
        Finding::new(Lint::Hides, taken.by, message, help)
    })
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
    if known.contains(&program.as_str()) {
        let message = format!(
            "the spec of {} lacks some of these words, so they are matched as plain text",
            quote(program)
        );
        let help = format!("`tollgate specs {program}` shows what it has; `extend command` adds to it");
        return Some(Finding::new(Lint::NoSpec, rule.origin, message, help));
    }
    let remedy = "declare it with `command`, or end the line with `# lint: accept no-spec`";
    let help = match nearest(program, known.iter().copied()) {
        Some(name) => format!("did you mean {}? If not, {remedy}", quote(name)),
        None => remedy.to_owned(),
    };
    let message = format!("{} has no spec, so this rule matches its words as plain text", quote(program));
    Some(Finding::new(Lint::NoSpec, rule.origin, message, help))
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
