//! Finds statements that compile, but do not do what they seem to.
//!
//! `text` looks at what was written, `programs` and `any_code` at `run` rules beside the specs, and
//! `overlap` at pairs of rules, which `part` compares. Each reports only what it can prove.

mod any_code;
mod overlap;
mod part;
mod programs;
mod spec;
mod text;
mod tools;

use std::collections::{HashMap, HashSet};

use miette::Severity;

use super::{Draft, Notice};
use crate::automaton::Origin;
use crate::compiler::{CompileError, Written};
use crate::model::Span;

/// In a comment, it is followed by the names of the lints that a statement is excused from.
const ACCEPT: &str = "lint: accept ";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lint {
    Beaten,
    NeverMatches,
    Duplicate,
    Unused,
    NoSpec,
    AnyCode,
    Hides,
}

impl Lint {
    fn name(self) -> &'static str {
        match self {
            Self::Beaten => "beaten",
            Self::NeverMatches => "never-matches",
            Self::Duplicate => "duplicate",
            Self::Unused => "unused",
            Self::NoSpec => "no-spec",
            Self::AnyCode => "any-code",
            Self::Hides => "hides",
        }
    }
}

/// What the lint of this name reports.
pub fn summary(name: &str) -> &'static str {
    let summaries = [
        (Lint::Beaten, "A stricter rule always beats this one"),
        (Lint::NeverMatches, "A rule can match no request"),
        (Lint::Duplicate, "A rule, word or test repeats another"),
        (Lint::Unused, "A table, template or server is never used"),
        (Lint::NoSpec, "A rule names a program or word that no spec has"),
        (Lint::AnyCode, "A grant lets the agent choose the code that runs"),
        (Lint::Hides, "A definition takes the place of a newer built-in one"),
    ];
    summaries
        .into_iter()
        .find(|(lint, _)| lint.name() == name)
        .map_or("A rule does not do what it seems to", |(_, it)| it)
}

struct Finding {
    lint: Lint,
    statement: Origin,
    /// The part of the statement to mark.
    mark: Span,
    message: String,
    help: String,
}

impl Finding {
    fn new(lint: Lint, statement: Origin, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { lint, statement, mark: statement.span, message: message.into(), help: help.into() }
    }

    fn marking(self, mark: Span) -> Self {
        Self { mark, ..self }
    }
}

/// What is amiss in the draft, in the order of its text.
pub fn lint(draft: &Draft) -> Result<Vec<Notice>, CompileError> {
    let files = draft.sources.iter().map(Written::parse).collect::<Result<Vec<_>, _>>()?;
    let mut findings = text::check(draft, &files);
    findings.extend(programs::check(draft, &files));
    findings.extend(programs::hidden_names(draft));
    findings.extend(tools::check(draft));
    findings.extend(overlap::check(draft));
    findings.sort_by_key(|finding| (finding.statement.file, finding.mark.start()));

    let accepted = accepted(draft, &files);
    let mut seen = HashSet::new();
    findings.retain(|Finding { lint, statement, mark, message, .. }| {
        let text = draft
            .sources
            .get(statement.file as usize)
            .and_then(|source| source.text.get(statement.span.range()));
        let lines = (statement.line..).zip(text.unwrap_or_default().lines());
        let mut names = lines.filter_map(|(line, _)| accepted.get(&(statement.file, line))).flatten();
        !names.any(|name| *name == lint.name()) && seen.insert((statement.file, *mark, message.clone()))
    });
    let notice = |Finding { lint, statement, mark, message, help }| {
        draft
            .notice(Severity::Warning, Origin { span: mark, ..statement }, &message)
            .with_code(lint.name())
            .with_help(&help)
    };
    Ok(findings.into_iter().map(notice).collect())
}

/// The lints that comments accept, by file and line. A comment on a line of its own is about the next.
fn accepted<'d>(draft: &Draft<'d>, files: &[Written]) -> HashMap<(u32, u32), Vec<&'d str>> {
    let mut accepted = HashMap::<_, Vec<_>>::new();
    for (file, (source, written)) in (0..).zip(draft.sources.iter().zip(files)) {
        let (mut comments, mut start) = (written.file.comments.iter().peekable(), 0);
        for (number, line) in (1..).zip(source.text.split_inclusive('\n')) {
            let comment = comments.next_if(|comment| comment.start() < start + line.len());
            if let Some((code, comment)) =
                comment.and_then(|comment| line.split_at_checked(comment.start() - start))
                && let Some((_, names)) = comment.split_once(ACCEPT)
            {
                let about = number + u32::from(code.trim().is_empty());
                accepted
                    .entry((file, about))
                    .or_default()
                    .extend(names.split(|c: char| !c.is_alphabetic() && c != '-'));
            }
            start += line.len();
        }
    }
    accepted
}
