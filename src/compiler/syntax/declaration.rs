//! Builds the lines of a `command` or `template`.

use super::clause::{clause, clause_block, clauses, guard};
use super::fault::block;
use super::node::{Kind, Node};
use super::vocabulary::CLAUSES;
use super::word::{set, sets, words};
use super::{Command, Count, Declaration, Form, Located, Operands, Options, Slot, Spellings, Word};
use crate::compiler::problem::{Fallible, Problem, Report, quote};

pub fn spec_block(node: &Node, report: &mut Report) -> Fallible<Vec<Located<Declaration>>> {
    block(node, Kind::declaration, report, declaration)
}

fn declaration(node: &Node, report: &mut Report) -> Fallible<Declaration> {
    match node.kind() {
        Kind::flag | Kind::option => options(node, report).map(Declaration::Option),
        Kind::command => command(node, report).map(Declaration::Command),
        Kind::operands => operands(node, report).map(Declaration::Operands),
        Kind::use_templates => words(node).map(Declaration::Use),
        Kind::style => words(node).map(Declaration::Style),
        Kind::groups => sets(node).map(Declaration::Groups),
        Kind::clauses => clauses(node).map(Declaration::Clauses),
        _ => Err(node.unhandled()),
    }
}

pub fn command(node: &Node, report: &mut Report) -> Fallible<Command> {
    let mut command = Command { names: Vec::new(), body: Vec::new() };
    for part in node.children() {
        match part.kind() {
            Kind::command_names => command.names.push(spellings(&part)?),
            Kind::spec_block => command.body = spec_block(&part, report)?,
            _ => return Err(part.unhandled()),
        }
    }
    Ok(command)
}

fn spellings(node: &Node) -> Fallible<Spellings> {
    if node.text().starts_with(['[', '$']) {
        set(&node.child()?).map(Spellings::Each)
    } else {
        words(node).map(Spellings::Of)
    }
}

/// A misspelt clause must not pass for more spellings.
fn option_spellings(node: &Node) -> Fallible<Spellings> {
    let spellings = spellings(node)?;
    let is_wordy = |word: &&Word| {
        word.form == Form::Bare
            && word.text.len() > 1
            && word.text.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    if let Spellings::Of(words) = &spellings
        && let Some(word) = words.iter().skip_while(is_wordy).find(is_wordy)
    {
        let problem = Problem::unknown(word.at, "clause", &word.text, CLAUSES.split(", "));
        return Err(problem.help("quote it if it is a spelling"));
    }
    Ok(spellings)
}

fn options(node: &Node, report: &mut Report) -> Fallible<Options> {
    let mut options = Options { names: Vec::new(), slots: Vec::new(), until: None, clauses: Vec::new() };
    for part in node.children() {
        match part.kind() {
            Kind::option_names => options.names.push(option_spellings(&part)?),
            Kind::slot => options.slots.push(slot(&part)?),
            Kind::until => options.until = Some(set(&part.child()?)?),
            Kind::clause => options.clauses.push(part.located(clause)?),
            Kind::clause_block => options.clauses.extend(clause_block(&part, report)?),
            _ => return Err(part.unhandled()),
        }
    }
    let slots = &options.slots;
    if let Some(slot) = slots.iter().find(|slot| slot.count != Count::One && slots.len() > 1) {
        return Err(Problem::new(slot.name.at, "only an option's sole slot can take `...` or `?`"));
    }
    if let Some(until) = &options.until
        && slots.iter().all(|slot| slot.count != Count::Many)
    {
        return Err(Problem::new(until.at(), "`until` needs a slot that takes any number of words")
            .help("write `<name>...`"));
    }
    Ok(options)
}

fn operands(node: &Node, report: &mut Report) -> Fallible<Operands> {
    let mut line =
        Operands { slots: Vec::new(), after_dashes: Vec::new(), guards: Vec::new(), clauses: Vec::new() };
    for part in node.children() {
        match part.kind() {
            Kind::slot => line.slots.push(slot(&part)?),
            Kind::after_dashes => {
                line.after_dashes = part.children().map(|part| slot(&part)).collect::<Fallible<_>>()?;
            }
            Kind::clause_guard => line.guards.push(part.located(guard)?),
            Kind::clause => line.clauses.push(part.located(clause)?),
            Kind::clause_block => line.clauses.extend(clause_block(&part, report)?),
            _ => return Err(part.unhandled()),
        }
    }
    if line.slots.is_empty() && line.after_dashes.is_empty() && line.guards.is_empty() {
        return Err(Problem::new(
            node.slice(0, "operands".len()),
            "expected a slot such as `<file>` after this",
        ));
    }
    check_operand_slots(&line.slots)?;
    check_operand_slots(&line.after_dashes)?;
    Ok(line)
}

fn check_operand_slots(slots: &[Slot]) -> Fallible<()> {
    if let Some(slot) = slots.iter().find(|slot| slot.count == Count::Optional) {
        return Err(Problem::new(slot.name.at, "every operand is optional already").help("remove the `?`"));
    }
    if let Some(second) = slots.iter().filter(|slot| slot.count == Count::Many).nth(1) {
        return Err(Problem::new(second.name.at, "only one slot may take any number of operands")
            .help("remove a `...`, or put `--` between them"));
    }
    Ok(())
}

pub fn slot(node: &Node) -> Fallible<Slot> {
    let name = node.child()?;
    if name.kind() == Kind::reserved_name {
        return Err(Problem::new(node.at(), format!("a slot cannot be named {}", quote(name.text())))
            .help("that word means something in a clause; choose another name"));
    }
    let count = match node.text().as_bytes().last() {
        Some(b'?') => Count::Optional,
        Some(b'.') => Count::Many,
        _ => Count::One,
    };
    Ok(Slot { name: Word { text: name.text().to_owned(), form: Form::Bare, at: node.at() }, count })
}
