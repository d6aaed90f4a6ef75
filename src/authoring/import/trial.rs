//! Trying imported statements on requests: an allow must let its command pass, and a widened restriction must
//! leave ordinary work alone.

use super::{Carried, Entry};
use crate::analysis::{Analysis, Cause};
use crate::model::encoding::LITERAL_STAR;
use crate::model::wildcard;
use crate::{Context, Decision, EffectKind, Ground, Policy, Request, Ruling};

/// Stands for any word.
pub const FILLER: &str = "example";

/// A call that a pattern's words match, with `filler` for each `*`.
pub fn instance(words: &[String], filler: &str) -> Vec<String> {
    words.iter().map(|word| word.replace('*', filler).replace(LITERAL_STAR, "*")).collect()
}

pub fn is_by(statements: &[String], ruling: &Ruling<'_>) -> bool {
    ruling.rule().is_some_and(|rule| statements.iter().any(|statement| statement.starts_with(rule.text())))
}

pub fn with_fillers(call: &[String], count: usize) -> Vec<String> {
    call.iter().cloned().chain(std::iter::repeat_n(FILLER.to_owned(), count)).collect()
}

/// Whether the call runs words that follow it as a command. One of them may be a setting, as for `timeout`.
pub fn wraps(base: &Policy, call: &[String]) -> bool {
    analysis_shows(base, &with_fillers(call, 2), |analysis| {
        analysis.calls.iter().any(|call| call.certain && call.word == FILLER)
    })
}

/// Whether the call has an `exec` that any `allow run` for it grants.
pub fn runs_unseen_code(base: &Policy, call: &[String]) -> bool {
    analysis_shows(base, call, |analysis| {
        analysis.findings.iter().any(|it| it.kind == EffectKind::Exec && matches!(it.cause, Cause::Command))
    })
}

fn analysis_shows(base: &Policy, call: &[String], test: impl Fn(&Analysis<'_>) -> bool) -> bool {
    base.analyze(&Request::Argv(call.to_vec()), &Context::imaginary(), test) == Ok(true)
}

/// Leaves out each widened restriction that stops ordinary work, or an allowed command, which its source does not.
pub fn drop_what_stops_work(base: &Policy, entries: &mut [Entry]) {
    let table = |name| base.names().built_in_table(name).unwrap_or_default();
    let examples = allows(entries).filter_map(|(_, carried)| carried.examples.first());
    let allowed = examples.filter_map(|call| shlex::try_join(call.iter().map(String::as_str)).ok());
    let commands: Vec<_> =
        table("ORDINARY_COMMANDS").iter().cloned().chain(allowed).map(Request::Command).collect();
    let files = table("ORDINARY_FILES").iter();
    let files: Vec<_> =
        files.flat_map(|file| [Request::Read(file.into()), Request::Edit(file.into())]).collect();
    for entry in entries {
        let Some(carried) = entry.outcome.as_ref().ok().filter(|carried| carried.is_wider) else { continue };
        let requests = if carried.lines.is_empty() { &files } else { &commands };
        if let Some(request) = first_stopped(carried, requests) {
            let statements = carried.statements.join("; ");
            entry.outcome = Err(format!("as `{statements}`, it would also stop `{}`", request.text()));
        }
    }
}

fn first_stopped<'r>(carried: &Carried, requests: &'r [Request]) -> Option<&'r Request> {
    let policy = Policy::compile(&carried.statements.join("\n")).ok()?;
    let context = Context::imaginary().with_mode("bypass");
    let is_meant =
        |request: &Request| carried.lines.iter().any(|line| wildcard::matches(line, &*request.text()));
    let stops = |ruling: Ruling<'_>| ruling.ground() != Ground::Maybe && is_by(&carried.statements, &ruling);
    requests
        .iter()
        .find(|request| !is_meant(request) && policy.decide(request, &context).rulings().any(stops))
}

/// A line for each allow whose command does not pass, even with all the others.
pub fn allows_that_fall_short(entries: &[Entry]) -> Vec<String> {
    let statements: Vec<_> = allows(entries).flat_map(|(_, carried)| carried.statements.clone()).collect();
    let Ok(policy) = Policy::compile(&statements.join("\n")) else { return Vec::new() };
    let shortfall = |(source, carried): (&str, &Carried)| {
        let decide = |call: &Vec<String>| policy.decide(&Request::Argv(call.clone()), &Context::imaginary());
        let verdicts: Vec<_> = carried.examples.iter().map(decide).collect();
        // Here there are no files to settle a maybe.
        let is_clear = |it: Ruling<'_>| it.decision() == Decision::Allow || it.ground() == Ground::Maybe;
        let passes = verdicts.iter().any(|verdict| verdict.rulings().all(is_clear));
        verdicts.first().filter(|_| !passes).map(|verdict| format!("{source}: {}", verdict.reason()))
    };
    allows(entries).filter_map(shortfall).collect()
}

/// The allows that have statements, each after its source.
fn allows(entries: &[Entry]) -> impl Iterator<Item = (&str, &Carried)> {
    let allows = entries.iter().filter(|entry| entry.decision == Decision::Allow);
    allows.filter_map(|entry| Some((entry.source.as_str(), entry.outcome.as_ref().ok()?)))
}
