//! `run` rules for the commands that start with some words.

use super::{Carried, without_place};
use crate::authoring::specs::Position;
use crate::automaton::Opt;
use crate::model::encoding::LITERAL_STAR;
use crate::model::policy_word::bare_or_quoted;
use crate::{Context, Decision, Policy, Request};

fn statement(decision: Decision, words: &[String]) -> String {
    let words: Vec<_> = words.iter().map(|word| bare_or_quoted(word)).collect();
    format!("{decision} run {}", words.join(" "))
}

/// Only the last word may hold a `*`, at its end.
pub fn allow(base: &Policy, words: &[String]) -> Result<Carried, String> {
    let Some((program, rest)) = words.split_first() else { return Err("it names no command".to_owned()) };
    if rest.iter().any(|word| word == "--") {
        return Err("a pattern cannot require `--`".to_owned());
    }
    let mut statement = statement(Decision::Allow, words);
    Policy::compile(&statement).map_err(|error| without_place(&error))?;
    // An exception cannot name an early option whose spelling the subcommand has too.
    let command = Position::find(base, program, &[]).map(|start| {
        rest.iter().fold(start, |at, word| if at.subcommands().is_empty() { at } else { at.step(word) })
    });
    let (nameable, hidden): (Vec<_>, Vec<_>) =
        early_options(base, program, rest).into_iter().partition(|(spelling, option)| {
            command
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
    Ok(Carried { still_asked, ..Carried::exactly(statement) })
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

/// Any word may hold a `*`. The statements are tried on calls that the source matches, and widened
/// until they decide those as it does.
pub fn restrict(decision: Decision, words: &[String]) -> Result<Carried, String> {
    let Some((program, rest)) = words.split_first() else { return Err("it names no command".to_owned()) };
    let name = program.rsplit('/').next().unwrap_or_default();
    let with_program = |program: String, rest: &[String]| [&[program], rest].concat();
    let words = with_program(name.to_owned(), rest);
    let by_meaning = Some(statement(decision, &words)).filter(|it| Policy::compile(it).is_ok());
    // After a program that holds a `*`, words are plain text, which no spec has to know.
    let starred = format!("{}*", name.trim_end_matches('*'));
    let by_text = (0..=rest.len().min(32)).rev().filter_map(|kept| rest.get(..kept));
    let by_text = by_text.map(|rest| {
        statement(decision, &with_program(if rest.is_empty() { name } else { &starred }.to_owned(), rest))
    });
    let mut attempts = [None].into_iter().chain(by_text.map(Some)).map(|extra| Carried {
        is_wider: extra.is_some() || name != program,
        statements: by_meaning.iter().cloned().chain(extra).collect(),
        still_asked: None,
    });
    attempts
        .find(|carried| holds(&carried.statements, decision, &words))
        .ok_or_else(|| "no rule matches such a command".to_owned())
}

fn holds(statements: &[String], decision: Decision, words: &[String]) -> bool {
    let Ok(policy) = Policy::compile(&statements.join("\n")) else { return false };
    let context = Context::imaginary().with_mode("bypass");
    let call: Vec<_> =
        words.iter().map(|word| word.replace('*', "example").replace(LITERAL_STAR, "*")).collect();
    [call.clone(), [call, vec!["example".to_owned()]].concat()].into_iter().all(|call| {
        let verdict = policy.decide(&Request::Argv(call), &context);
        let is_ours =
            |rule: crate::RuleSource<'_>| statements.iter().any(|statement| statement == rule.text());
        verdict.rulings().any(|ruling| ruling.decision() >= decision && ruling.rule().is_some_and(is_ours))
    })
}
