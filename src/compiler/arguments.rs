//! Lowers what rules and clauses say about a tool's arguments.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::limits::NESTING;
use super::problem::{Fallible, Problem, quote};
use super::syntax::{self, Set};
use super::tables::{Member, Tables};
use crate::automaton::{ArgumentTest, Arity, Opt, Slot, SlotId};

/// The slots of one tool. No line declares them: each argument that a clause takes a value from gets one.
#[derive(Default)]
pub struct Arguments {
    /// By the argument's path, and whether it may be left out.
    slots: RefCell<BTreeMap<(String, bool), SlotId>>,
}

impl Arguments {
    /// The argument's slot. One that `is_optional` is empty where the argument is missing, and any other is unknown.
    pub fn slot(&self, name: Member, is_optional: bool) -> Fallible<SlotId> {
        let mut slots = self.slots.borrow_mut();
        let next = SlotId::try_from(slots.len()).unwrap_or(SlotId::MAX);
        Ok(*slots.entry((path(name)?, is_optional)).or_insert(next))
    }

    /// An option for each slot, in the order in which they were first named.
    pub fn into_options(self) -> Vec<Opt> {
        let option = |((path, is_optional), id)| Opt {
            id,
            spellings: vec![path],
            slots: vec![Slot { id, many: true, text: false, runs: false }],
            arity: if is_optional { Arity::Attached } else { Arity::Fixed },
            clauses: Vec::new(),
        };
        let mut options: Vec<_> = self.slots.into_inner().into_iter().map(option).collect();
        options.sort_by_key(|option| option.id);
        options
    }
}

/// The keys that lead to an argument, joined by dots. A dot before the first keeps it from being a keyword.
pub fn path(name: Member) -> Fallible<String> {
    let path = name.text.strip_prefix('.').unwrap_or(name.text);
    if path.split('.').any(str::is_empty)
        || path.starts_with('-')
        || path.contains('*')
        || path.split('.').count() > NESTING
    {
        return Err(Problem::new(name.at, format!("{} cannot name an argument", quote(name.text)))
            .help("write its key, as in `path`, or the keys that lead to it, as in `options.path`"));
    }
    Ok(path.to_owned())
}

/// The path of the one argument that a condition is about.
pub fn sole_path(names: &Set) -> Fallible<String> {
    let several =
        || Problem::new(names.at(), "a condition is about one argument").help("write a clause for each");
    path(names.single().ok_or_else(several)?.into())
}

pub fn test<'a>(tables: &Tables<'a>, written: &'a syntax::ArgumentTest) -> Fallible<ArgumentTest> {
    let test = is(tables, &written.argument, &written.patterns, written.ignore_case)?;
    Ok(ArgumentTest { negated: written.negated, ..test })
}

pub fn is<'a>(
    tables: &Tables<'a>,
    name: &Set,
    patterns: &'a Set,
    ignore_case: bool,
) -> Fallible<ArgumentTest> {
    let mut patterns = tables.texts(patterns)?;
    if ignore_case {
        patterns.iter_mut().for_each(|pattern| pattern.make_ascii_lowercase());
    }
    Ok(ArgumentTest { path: sole_path(name)?, negated: false, patterns, ignore_case })
}
