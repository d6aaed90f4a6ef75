//! Lints that need only what was written: repeats, unused names and rules on nothing.

use std::collections::{HashMap, HashSet};

use super::{Finding, Lint};
use crate::authoring::Draft;
use crate::automaton::Origin;
use crate::compiler::syntax::{self, Form, Line, Set, Setting, Statement, Token, Word};
use crate::compiler::{Written, quote};

pub(super) fn check(draft: &Draft, files: &[Written]) -> Vec<Finding> {
    let mut findings = unused(draft, files);
    findings.extend(repeated_words(files));
    findings.extend(repeated_tests(draft));
    findings.extend(void_rules(draft, files));
    findings
}

fn statements(files: &[Written]) -> impl Iterator<Item = (Origin, &Statement)> {
    (0..).zip(files).flat_map(|(file, written)| {
        written
            .file
            .statements
            .iter()
            .map(move |statement| (Origin { file, ..statement.origin }, &statement.node))
    })
}

/// Every rule as it was written, inside modes too.
pub(super) fn rules(files: &[Written]) -> Vec<(Origin, &syntax::Rule)> {
    let mut rules = Vec::new();
    for (origin, statement) in statements(files) {
        match statement {
            Statement::Rule(rule) => rules.push((origin, rule)),
            Statement::Mode(mode) => {
                rules.extend(mode.body.iter().filter_map(|setting| match &setting.node {
                    Setting::Rule(rule) => Some((Origin { file: origin.file, ..setting.origin }, &**rule)),
                    _ => None,
                }))
            }
            _ => {}
        }
    }
    rules
}

/// Every line, inside blocks too.
fn lines(files: &[Written]) -> Vec<(Origin, &Line)> {
    let mut open: Vec<_> = (0..).zip(files).map(|(file, written)| (file, &written.lines)).collect();
    let mut found = Vec::new();
    while let Some((file, lines)) = open.pop() {
        for line in lines {
            found.push((Origin { file, ..line.origin }, line));
            if let Some(Token::Block(body, _)) = line.tokens.last() {
                open.push((file, body));
            }
        }
    }
    found
}

fn sets(line: &Line) -> impl Iterator<Item = &Set> {
    line.tokens.iter().filter_map(|token| if let Token::Set(set) = token { Some(set) } else { None })
}

fn unused(draft: &Draft, files: &[Written]) -> Vec<Finding> {
    let mut used = HashSet::new();
    for (_, line) in lines(files) {
        let is_use = sets(line).next().and_then(Set::bare) == Some("use");
        for word in sets(line).skip(1).flat_map(Set::words) {
            if word.form == Form::Table {
                used.insert(("table", word.text.as_str()));
            } else if is_use {
                used.insert(("template", word.text.as_str()));
            }
        }
    }
    for (_, statement) in statements(files) {
        if let Statement::Binding { server, .. } = statement {
            used.insert(("server", server.text.as_str()));
        }
    }
    // The tables that the built-in layer keeps are there for policies and for tollgate itself.
    let built_in = draft.policy.layers().first().filter(|_| draft.layer == 0);
    used.extend(
        built_in.into_iter().flat_map(|layer| layer.tables()).map(|table| ("table", table.name.as_str())),
    );
    let finding = |(origin, statement): (Origin, &Statement)| {
        let (what, name, help) = match statement {
            Statement::Table { name, .. } => {
                ("table", name, format!("remove it, or use it as {}", quote(&format!("${}", name.text))))
            }
            Statement::Template { name, .. } => {
                ("template", name, "remove it, or `use` it in a command".to_owned())
            }
            Statement::Server { name, .. } if draft.layer > 0 => {
                ("server", name, format!("bind it with {}", quote(&format!("server NAME is {}", name.text))))
            }
            _ => return None,
        };
        let message = format!("the {what} {} is never used", quote(&name.text));
        (!used.contains(&(what, name.text.as_str())))
            .then(|| Finding::new(Lint::Unused, origin, message, help).marking(name.at.span))
    };
    statements(files).filter_map(finding).collect()
}

fn repeated_words(files: &[Written]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut check = |origin, sets: &[Set]| {
        let mut seen = HashSet::new();
        let is_repeat = |word: &&Word| !seen.insert((word.text.clone(), word.form == Form::Table));
        findings.extend(sets.iter().flat_map(Set::words).filter(is_repeat).map(|word| {
            Finding::new(
                Lint::Duplicate,
                origin,
                format!("{} is listed twice", quote(&word.text)),
                "remove it",
            )
            .marking(word.at.span)
        }));
    };
    for (origin, line) in lines(files) {
        sets(line).for_each(|set| check(origin, std::slice::from_ref(set)));
    }
    for (origin, statement) in statements(files) {
        if let Statement::Table { members, .. } = statement {
            check(origin, members);
        }
    }
    for (origin, rule) in rules(files) {
        if let syntax::Subject::Paths { paths: targets, except, .. }
        | syntax::Subject::ToolCalls { names: targets, except, .. }
        | syntax::Subject::Named { names: targets, except, .. } = &rule.subject.node
        {
            check(origin, targets);
            check(origin, except);
        }
    }
    findings
}

fn repeated_tests(draft: &Draft) -> Vec<Finding> {
    let mut earlier = HashMap::<_, Vec<_>>::new();
    let mut findings = Vec::new();
    for test in draft.expectations {
        let mode = test.mode.as_deref().unwrap_or("default");
        let alike =
            earlier.entry((test.origin.file, &test.text, &test.input, mode, test.with_trials)).or_default();
        match alike.iter().find(|(request, outcome, _)| (*request, *outcome) == (test.subject, &test.outcome))
        {
            Some((_, _, line)) => findings.push(Finding::new(
                Lint::Duplicate,
                test.origin,
                format!("this test repeats line {line}"),
                "remove it",
            )),
            None => alike.push((test.subject, &test.outcome, test.origin.line)),
        }
    }
    findings
}

/// Rules of which nothing is left once their tables are expanded.
fn void_rules(draft: &Draft, files: &[Written]) -> Vec<Finding> {
    let compiled: HashSet<_> = draft.rules().map(|(_, rule)| (rule.origin.file, rule.origin.span)).collect();
    let void = rules(files).into_iter().filter(|(origin, _)| !compiled.contains(&(origin.file, origin.span)));
    void.map(|(origin, _)| {
        Finding::new(
            Lint::NeverMatches,
            origin,
            "this rule never matches: a list or table in it is empty",
            "fill it, or remove the rule",
        )
    })
    .collect()
}
