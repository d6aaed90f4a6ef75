//! `run` rules for the commands that start with some words, or have just those.

use super::{Carried, trial, without_place};
use crate::authoring::specs::Position;
use crate::automaton::{Opt, Subject};
use crate::model::policy_word::bare_or_quoted;
use crate::model::wildcard;
use crate::{Context, Decision, Policy, Request};

/// Whether further words may follow those of the source's rule.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Prefix,
    Exact,
}

fn statement(decision: Decision, words: &[String], extent: Extent) -> String {
    let words: Vec<_> = words.iter().map(|word| bare_or_quoted(word)).collect();
    format!("{decision} {}run {}", if extent == Extent::Exact { "exactly " } else { "" }, words.join(" "))
}

/// Only the last word of a prefix may hold a `*`, at its end.
pub fn allow(base: &Policy, words: &[String], extent: Extent) -> Result<Carried, String> {
    let Some((program, rest)) = words.split_first() else { return Err("it names no command".to_owned()) };
    let call = trial::instance(words, "");
    if extent == Extent::Exact {
        return Ok(Carried {
            examples: vec![call],
            ..Carried::exactly(statement(Decision::Allow, words, extent))
        });
    }
    let mut statement = with_one_reading(words)?;
    let position = Position::find(base, program, &[]).map(|start| {
        rest.iter().fold(start, |at, word| if at.subcommands().is_empty() { at } else { at.step(word) })
    });
    // A prefix that is only a wrapper stands for the commands that it runs.
    let is_wrapper =
        position.as_ref().is_some_and(|at| at.subcommands().is_empty()) && trial::wraps(base, &call);
    let examples = if is_wrapper {
        vec![trial::with_fillers(&call, 2)]
    } else {
        vec![call, trial::with_fillers(&trial::instance(words, trial::FILLER), 1)]
    };
    // An exception cannot name an early option whose spelling the subcommand has too.
    let (nameable, hidden): (Vec<_>, Vec<_>) =
        early_options(base, program, rest).into_iter().partition(|(spelling, option)| {
            position
                .as_ref()
                .and_then(|command| command.option(spelling))
                .is_some_and(|found| std::ptr::eq(found, *option))
        });
    let list = |options: Vec<(&str, &Opt)>| {
        let spellings: Vec<_> = options.into_iter().map(|(spelling, _)| bare_or_quoted(spelling)).collect();
        (!spellings.is_empty()).then(|| format!("[{}]", spellings.join(", ")))
    };
    statement.extend(list(nameable).map(|options| format!(" except {options}")));
    let effects = "when [change, exec, write, delete, network, reveal]";
    let still_asked =
        list(hidden).map(|options| (bare_or_quoted(program).into_owned(), format!("{options} {effects}")));
    let mut statements = vec![statement];
    // An `allow` grants the `exec` of an option only by naming it, which for `node -e` protects nothing.
    if is_interpreter(base, words) {
        let with_options = format!("allow run {} \"-*\"", bare_or_quoted(program));
        statements.extend(Some(with_options).filter(|it| Policy::compile(it).is_ok()));
    }
    Ok(Carried { statements, still_asked, examples, ..Carried::default() })
}

/// The `allow` for a prefix. In `node x.js -e`, a pattern's `-e` is node's own too unless a `--` precedes it.
fn with_one_reading(words: &[String]) -> Result<String, String> {
    let takes_options = |words: &[String]| {
        let policy = Policy::compile(&statement(Decision::Allow, words, Extent::Prefix))?;
        let rule = policy.layers().last().and_then(|layer| layer.rule(0));
        let Some(Subject::Run(patterns)) = rule.map(|rule| &rule.subject) else { return Ok(false) };
        Ok(patterns
            .windows(2)
            .any(|pair| matches!(pair, [a, b] if a.words.options.len() != b.words.options.len())))
    };
    if !takes_options(words).map_err(|error| without_place(&error))? {
        return Ok(statement(Decision::Allow, words, Extent::Prefix));
    }
    let is_option = |index: &usize| words.get(*index).is_some_and(|word| word.starts_with('-'));
    let with_dashes = |index| {
        let mut words = words.to_vec();
        words.insert(index, "--".to_owned());
        words
    };
    let candidates = (1..words.len()).rev().filter(is_option).map(with_dashes);
    let mut clear = candidates.filter(|words| matches!(takes_options(words), Ok(false)));
    let words = clear.next().ok_or("its options could be the program's or those of what it runs")?;
    Ok(statement(Decision::Allow, &words, Extent::Prefix))
}

/// Whether the words are just a program that runs whatever code it is given, and no command that can be judged.
fn is_interpreter(base: &Policy, words: &[String]) -> bool {
    let [program] = words else { return false };
    let name = program.trim_end_matches('*');
    let call = [name.to_owned()];
    let table = base.names().built_in_table("RUNS_ANY_CODE").unwrap_or_default();
    wildcard::compare_any(table, name).is_certain()
        && trial::runs_unseen_code(base, &trial::with_fillers(&call, 1))
        && !trial::wraps(base, &call)
}

/// The options with a value that can stand only before the subcommand, as `git -C` does. A pattern
/// matches a call with them, and a prefix does not.
fn early_options<'p>(base: &'p Policy, program: &str, words: &[String]) -> Vec<(&'p str, &'p Opt)> {
    let Some(start) = Position::find(base, program, &[]) else { return Vec::new() };
    let names_subcommand = !start.subcommands().is_empty() && words.iter().any(|word| !word.starts_with('-'));
    let options =
        start.passed().filter(|state| names_subcommand && state.style.local).flat_map(|state| &state.options);
    let is_named = |spelling: &String| words.iter().any(|word| word.split('=').next() == Some(spelling));
    let others = options.filter(|option| !option.slots.is_empty() && !option.spellings.iter().any(is_named));
    others.filter_map(|option| Some((option.spellings.last()?.as_str(), option))).collect()
}

/// Any word may hold a `*`. The statements are tried on calls that the source matches. If the spec cannot say
/// what it means, its words are matched as plain text too.
pub fn restrict(decision: Decision, words: &[String], extent: Extent) -> Result<Carried, String> {
    let Some((program, rest)) = words.split_first() else { return Err("it names no command".to_owned()) };
    let name = program.rsplit('/').next().unwrap_or_default();
    let with_program = |program: &str| [&[program.to_owned()], rest].concat();
    let words = with_program(name);
    let by_meaning = Some(statement(decision, &words, extent)).filter(|it| Policy::compile(it).is_ok());
    // After a program that holds a `*`, words are plain text, which no spec has to know.
    let by_text = statement(decision, &with_program(&format!("{}*", name.trim_end_matches('*'))), extent);
    let mut attempts = [None, Some(by_text)].into_iter().map(|extra| Carried {
        is_wider: extra.is_some() || name != program,
        statements: by_meaning.iter().cloned().chain(extra).collect(),
        ..Carried::default()
    });
    attempts
        .find(|carried| holds(&carried.statements, decision, &words, extent))
        .ok_or_else(|| "no rule matches such a command".to_owned())
}

fn holds(statements: &[String], decision: Decision, words: &[String], extent: Extent) -> bool {
    let Ok(policy) = Policy::compile(&statements.join("\n")) else { return false };
    let context = Context::imaginary().with_mode("bypass");
    let call = trial::instance(words, trial::FILLER);
    let longer = (extent == Extent::Prefix).then(|| trial::with_fillers(&call, 1));
    longer.into_iter().chain([call]).all(|call| {
        let verdict = policy.decide(&Request::Argv(call), &context);
        verdict.rulings().any(|ruling| ruling.decision() >= decision && trial::is_by(statements, &ruling))
    })
}
