//! Reads the lines of a `command` or `template`.

use super::clause::{self, CLAUSES, JOINERS, UNRESERVED_CLAUSES};
use super::cursor::Cursor;
use super::{Command, Count, Declaration, Form, Operands, Options, Slot, Spellings, Word};
use crate::compiler::problem::{Fallible, Problem, quote};

/// Words that mean something else where a clause could name a slot.
const MODIFIERS: [&str; 8] = ["tree", "names", "link", "beneath", "shell", "stdin", "subcommand", "piped"];

pub fn declaration(line: &mut Cursor) -> Fallible<Declaration> {
    if line.eat("flag") {
        flag(line).map(Declaration::Option)
    } else if line.eat("option") {
        option(line).map(Declaration::Option)
    } else if line.eat("command") {
        command(line).map(Declaration::Command)
    } else if line.eat("operands") {
        operands(line).map(Declaration::Operands)
    } else if line.eat("use") {
        names(line, "a template").map(Declaration::Use)
    } else if line.eat("style") {
        names(line, "a style").map(Declaration::Style)
    } else if line.eat("groups") {
        line.sets("a list of groups", &[]).map(Declaration::Groups)
    } else if line.sees(&CLAUSES) || line.sees(&UNRESERVED_CLAUSES) {
        clause::clauses(line).map(Declaration::Clauses)
    } else {
        let declarations = ["command", "flag", "option", "operands", "use", "style", "groups"];
        Err(line.none_of("a declaration or clause", declarations.into_iter().chain(CLAUSES)))
    }
}

/// What follows the word `command`.
pub fn command(line: &mut Cursor) -> Fallible<Command> {
    let names = spellings(line, "the command's name", &["does"])?;
    if line.sees(&["does"]) {
        return Err(line.expected("`{`").help("a command's clauses go in its block: `{ does … }`"));
    }
    Ok(Command { names, body: line.block(declaration).unwrap_or_default() })
}

fn names(line: &mut Cursor, what: &str) -> Fallible<Vec<Word>> {
    let mut names = vec![line.word(what)?];
    while line.eat_comma() {
        names.push(line.word(what)?);
    }
    Ok(names)
}

fn spellings(line: &mut Cursor, what: &str, stops: &[&str]) -> Fallible<Vec<Spellings>> {
    let mut things = Vec::new();
    loop {
        things.push(match line.word_before(&[]) {
            Some(first) => Spellings::Of(
                [first].into_iter().chain(std::iter::from_fn(|| line.word_before(stops))).collect(),
            ),
            None => Spellings::Each(line.set(what, &[])?),
        });
        if line.set_ahead(0).is_some() && !line.sees(stops) {
            return Err(line
                .expected("`,`")
                .help("a list or table names separate things, so commas set it apart"));
        }
        if !line.eat_comma() {
            return Ok(things);
        }
    }
}

/// The spellings of a flag or option. A misspelt clause must not pass for more of them.
fn option_spellings(line: &mut Cursor) -> Fallible<Vec<Spellings>> {
    let things = spellings(line, "an option's spelling", &CLAUSES)?;
    for thing in &things {
        let Spellings::Of(words) = thing else { continue };
        let is_wordy = |word: &&Word| {
            word.form == Form::Bare
                && word.text.len() > 1
                && word.text.bytes().all(|byte| byte.is_ascii_alphabetic())
        };
        if let Some(word) = words.iter().skip_while(is_wordy).find(is_wordy) {
            return Err(
                Problem::unknown(word.at, "clause", &word.text, CLAUSES).help("quote it if it is a spelling")
            );
        }
    }
    Ok(things)
}

fn flag(line: &mut Cursor) -> Fallible<Options> {
    let names = option_spellings(line)?;
    if let Some(slot) = line.slot() {
        return Err(Problem::new(slot.name.at, "a flag takes no value").help("declare it with `option`"));
    }
    Ok(Options { names, slots: Vec::new(), until: None, clauses: clause::attached(line)? })
}

fn option(line: &mut Cursor) -> Fallible<Options> {
    let (names, slots) = (option_spellings(line)?, slots(line)?);
    if slots.is_empty() {
        return Err(line.expected("a slot such as `<file>`").help("an option without a value is a `flag`"));
    }
    if let Some(slot) = slots.iter().find(|slot| slot.count != Count::One && slots.len() > 1) {
        return Err(Problem::new(slot.name.at, "only an option's sole slot can take `...` or `?`"));
    }
    let until = if line.eat("until") { Some(line.set("the closing words", &CLAUSES)?) } else { None };
    if let Some(until) = until.as_ref().filter(|_| slots.iter().all(|slot| slot.count != Count::Many)) {
        return Err(Problem::new(until.at(), "`until` needs a slot that takes any number of words")
            .help("write `<name>...`"));
    }
    Ok(Options { names, slots, until, clauses: clause::attached(line)? })
}

fn operands(line: &mut Cursor) -> Fallible<Operands> {
    let before = operand_slots(line)?;
    let after_dashes = if line.eat("--") { operand_slots(line)? } else { Vec::new() };
    let guards = clause::guards(line)?;
    if before.is_empty() && after_dashes.is_empty() && guards.is_empty() {
        return Err(line.expected("a slot such as `<file>`"));
    }
    Ok(Operands { slots: before, after_dashes, guards, clauses: clause::attached(line)? })
}

fn operand_slots(line: &mut Cursor) -> Fallible<Vec<Slot>> {
    let slots = slots(line)?;
    if let Some(slot) = slots.iter().find(|slot| slot.count == Count::Optional) {
        return Err(Problem::new(slot.name.at, "every operand is optional already").help("remove the `?`"));
    }
    if let Some(second) = slots.iter().filter(|slot| slot.count == Count::Many).nth(1) {
        return Err(Problem::new(second.name.at, "only one slot may take any number of operands")
            .help("remove a `...`, or put `--` between them"));
    }
    Ok(slots)
}

fn slots(line: &mut Cursor) -> Fallible<Vec<Slot>> {
    let slots: Vec<Slot> = std::iter::from_fn(|| line.slot()).collect();
    let is_reserved = |name: &&Word| {
        let name = name.text.as_str();
        name.starts_with('-')
            || CLAUSES.contains(&name)
            || JOINERS.contains(&name)
            || MODIFIERS.contains(&name)
    };
    match slots.iter().map(|slot| &slot.name).find(is_reserved) {
        Some(name) => Err(Problem::new(name.at, format!("a slot cannot be named {}", quote(&name.text)))
            .help("that word means something in a clause; choose another name")),
        None => Ok(slots),
    }
}
