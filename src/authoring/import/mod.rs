//! An agent's permission rules as a policy.
//!
//! `claude` and `codex` turn each rule into an [`Entry`]. An allow that cannot be said is left out. A deny or
//! ask is widened instead, unless it would then stop ordinary work: the agent's own rule stays in force. `trial`
//! tries the statements on requests, so that only what works counts as carried over.

mod claude;
mod codex;
mod globs;
mod prefix;
mod trial;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::automaton::{Action, State};
use crate::model::policy_word::bare_or_quoted;
use crate::model::printable;
use crate::{Decision, EffectKind, Policy};

pub struct Imported {
    pub policy: String,
    /// What was widened or not carried over, and a last line of totals.
    pub notes: Vec<String>,
}

/// `file` is where the settings lie, which decides what some of their paths mean.
pub fn from_claude(text: &str, file: &Path) -> Result<Imported, String> {
    let base = Policy::compile("").map_err(|error| error.to_string())?;
    write(&base, "Claude Code", claude::entries(&base, text, file)?)
}

pub fn from_codex(text: &str) -> Result<Imported, String> {
    let base = Policy::compile("").map_err(|error| error.to_string())?;
    write(&base, "Codex", codex::entries(&base, text)?)
}

/// One of the source's rules.
struct Entry {
    source: String,
    decision: Decision,
    /// It is not understood, so it may restrict what any allow admits.
    is_unknown: bool,
    /// Or why it cannot be carried over.
    outcome: Result<Carried, String>,
}

#[derive(Default)]
struct Carried {
    statements: Vec<String>,
    is_wider: bool,
    /// A program, and the rest of a pattern for calls that an allow admits and its source does not.
    still_asked: Option<(String, String)>,
    /// For an allow of commands, calls that its source admits. It works if one of them passes.
    examples: Vec<Vec<String>>,
    /// For a restriction of commands, patterns for the lines that its source matches.
    lines: Vec<String>,
}

impl Carried {
    fn exactly(statement: String) -> Self {
        Self { statements: vec![statement], ..Self::default() }
    }

    fn widely(statement: String) -> Self {
        Self { is_wider: true, ..Self::exactly(statement) }
    }
}

fn write(base: &Policy, agent: &str, mut entries: Vec<Entry>) -> Result<Imported, String> {
    for entry in &mut entries {
        let compiled = entry.outcome.as_ref().map(|carried| Policy::compile(&carried.statements.join("\n")));
        if let Ok(Err(error)) = compiled {
            entry.outcome = Err(without_place(&error));
        }
    }
    drop_overlapping_allows(&mut entries);
    trial::drop_what_stops_work(base, &mut entries);
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.decision));
    let mut policy = format!("# Imported from {agent}'s rules.\n");
    let (mut notes, mut left_out, mut written) = (Vec::new(), Vec::new(), HashSet::new());
    for Entry { source, outcome, .. } in &entries {
        match outcome {
            Ok(Carried { statements, is_wider, .. }) => {
                notes.extend(is_wider.then(|| format!("widened: {source}: now {}", statements.join("; "))));
                policy +=
                    &format!("\n# {}{}\n", printable(source), if *is_wider { " (widened)" } else { "" });
                for statement in statements {
                    let mark = if written.insert(statement.as_str()) { "" } else { "# As above: " };
                    policy += &format!("{mark}{statement}\n");
                }
            }
            Err(why) => left_out.push(format!("{source}: {why}")),
        }
    }
    policy += &still_asked(base, &entries, &written);
    if !left_out.is_empty() {
        policy += "\n# Not carried over:\n";
        policy.extend(left_out.iter().map(|line| format!("# - {}\n", printable(line))));
    }
    Policy::compile(&policy).map_err(|error| format!("the rules make no policy: {error}"))?;
    let partial = trial::allows_that_fall_short(&entries);
    if !partial.is_empty() {
        policy += "\n# Carried over only in part:\n";
        policy.extend(partial.iter().map(|line| format!("# - {}\n", printable(line))));
    }
    notes.extend(partial.iter().map(|line| format!("only in part: {line}")));
    notes.extend(left_out.iter().map(|line| format!("not carried over: {line}")));
    notes.push(format!(
        "carried over {} of {}",
        entries.len() - left_out.len() - partial.len(),
        entries.len()
    ));
    Ok(Imported { policy, notes })
}

/// The error's first message, without its place in text that nobody has seen.
fn without_place(error: &crate::PolicyError) -> String {
    let text = error.to_string();
    let first = text.lines().next().unwrap_or_default();
    first.split_once(": ").map_or(first, |(_, message)| message).to_owned()
}

fn drop_overlapping_allows(entries: &mut [Entry]) {
    let Some(source) = entries.iter().find(|entry| entry.is_unknown).map(|entry| entry.source.clone()) else {
        return;
    };
    for entry in entries.iter_mut().filter(|it| it.decision == Decision::Allow && it.outcome.is_ok()) {
        entry.outcome = Err(format!("it may overlap {source}, which is not understood"));
    }
}

/// The rules that take back what the allows grant beyond their source.
fn still_asked(base: &Policy, entries: &[Entry], written: &HashSet<&str>) -> String {
    let is_limited =
        |program: &str| [program, "\"*\""].iter().all(|it| !written.contains(&*format!("allow run {it}")));
    let patterns = entries.iter().filter_map(|entry| entry.outcome.as_ref().ok()?.still_asked.as_ref());
    let patterns = patterns.filter(|(program, _)| is_limited(program));
    let mut rules: BTreeSet<_> =
        patterns.map(|(program, rest)| format!("    ask run {program} {rest}\n")).collect();
    // `allow network` holds for commands too, and the source spoke only of the fetch tool.
    if written.iter().any(|statement| statement.starts_with("allow network")) {
        let programs: Vec<_> = network_programs(base).into_iter().filter(|it| is_limited(it)).collect();
        let rows: String = programs.chunks(8).map(|row| format!("        {},\n", row.join(", "))).collect();
        rules.extend((!rows.is_empty()).then(|| format!("    ask run [\n{rows}    ] when network\n")));
    }
    if rules.is_empty() {
        return String::new();
    }
    let rules: String = rules.into_iter().collect();
    format!(
        "\n# The allows above would admit these, and their source does not.\nmode default {{\n{rules}}}\n"
    )
}

/// The programs that can be given a host.
fn network_programs(base: &Policy) -> BTreeSet<String> {
    let programs = base.layers().iter().flat_map(|layer| layer.programs()).filter(|program| {
        let mut clauses = (0..).map_while(|id| program.state(id)).flat_map(State::all_clauses);
        clauses.any(|clause| matches!(clause.action, Action::Does { kind: EffectKind::Network, .. }))
    });
    programs.flat_map(|program| &program.names).map(|name| bare_or_quoted(&name.name).into_owned()).collect()
}
