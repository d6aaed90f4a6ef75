//! Expands tables and lists, within the layer's budget.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::Input;
use super::graph::{self, Reference};
use super::limits::{Budget, TABLE_WORDS, cost, too_many_words};
use super::problem::{Fallible, Problem, Report, Site, quote};
use super::syntax::{Form, Set, Statement, Word};
use crate::automaton::{Names, Origin, Table};

/// A word of a set. One that came from a table stands where the table was named.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub text: &'a str,
    pub form: Form,
    pub at: Site,
}

impl<'a> From<&'a Word> for Member<'a> {
    fn from(word: &'a Word) -> Self {
        Self { text: &word.text, form: word.form, at: word.at }
    }
}

struct Definition<'a> {
    name: &'a Word,
    members: &'a [Set],
    origin: Origin,
    /// `None` until it is expanded, and if that fails.
    words: Option<Vec<&'a str>>,
    used: Cell<bool>,
}

pub struct Tables<'a> {
    input: &'a Input<'a>,
    indices: BTreeMap<&'a str, usize>,
    definitions: Vec<Definition<'a>>,
    pub budget: Budget,
}

impl<'a> Tables<'a> {
    pub fn new(input: &'a Input<'a>, report: &mut Report) -> Self {
        let mut tables = Self {
            input,
            indices: BTreeMap::new(),
            definitions: Vec::new(),
            budget: Budget::expanded(input.limits),
        };
        for statement in input.statements() {
            if let Statement::Table { name, members } = &statement.node {
                report.attempt(|_| tables.define(name, members, statement.origin));
            }
        }
        let mut references = Vec::new();
        for (from, definition) in tables.definitions.iter().enumerate() {
            for word in definition.members.iter().flat_map(Set::words).filter(|word| word.form == Form::Table)
            {
                if word.text == definition.name.text && tables.earlier(word).is_some() {
                    continue;
                }
                references.extend(tables.indices.get(word.text.as_str()).map(|&to| Reference {
                    from,
                    to,
                    at: word.at,
                }));
            }
        }
        let name = |index: usize| tables.definitions.get(index).map_or("", |table| &table.name.text);
        for index in graph::order("tables", tables.definitions.len(), &references, name, report) {
            let words =
                tables.definitions.get(index).and_then(|table| report.attempt(|_| tables.words_of(table)));
            if let Some(definition) = tables.definitions.get_mut(index) {
                definition.words = words;
            }
        }
        tables.definitions.iter().for_each(|definition| definition.used.set(input.trusted));
        tables
    }

    fn define(&mut self, name: &'a Word, members: &'a [Set], origin: Origin) -> Fallible<()> {
        if let Some(first) = self.definition(&name.text).map(|first| self.input.whereabouts(first.origin)) {
            return Err(Problem::new(
                name.at,
                format!("the table {} is already defined at {first}", quote(&name.text)),
            )
            .help("choose another name; one table can include another"));
        }
        self.indices.insert(&name.text, self.definitions.len());
        self.definitions.push(Definition { name, members, origin, words: None, used: Cell::new(false) });
        Ok(())
    }

    fn definition(&self, name: &str) -> Option<&Definition<'a>> {
        self.definitions.get(*self.indices.get(name)?)
    }

    fn earlier(&self, name: &Word) -> Option<&'a Table> {
        Names::new(self.input.earlier).table(&name.text)
    }

    fn words_of(&self, table: &Definition<'a>) -> Fallible<Vec<&'a str>> {
        let mut members = Vec::new();
        for word in table.members.iter().flat_map(Set::words) {
            // In its own definition, a table's name means the earlier one that it hides.
            match self.earlier(word).filter(|_| word.form == Form::Table && word.text == table.name.text) {
                Some(hidden) => {
                    self.budget.spend(hidden.words.iter().map(|text| cost(text)).sum(), word.at)?;
                    members.extend(hidden.words.iter().map(|text| Member {
                        text,
                        form: Form::Table,
                        at: word.at,
                    }));
                }
                None => self.push(word, &mut members)?,
            }
            if members.len() > TABLE_WORDS {
                return Err(too_many_words(table.name.at));
            }
        }
        Ok(members.into_iter().map(|member| member.text).collect())
    }

    fn push(&self, word: &'a Word, members: &mut Vec<Member<'a>>) -> Fallible<()> {
        let start = members.len();
        let member = |text| Member { text, form: Form::Table, at: word.at };
        if word.form != Form::Table {
            members.push(word.into());
        } else if let Some(own) = self.definition(&word.text) {
            own.used.set(true);
            members.extend(
                own.words.as_ref().ok_or_else(|| Problem::echo(word.at))?.iter().copied().map(member),
            );
        } else {
            let earlier = self.earlier(word);
            members.extend(
                earlier.ok_or_else(|| self.unknown(word))?.words.iter().map(String::as_str).map(member),
            );
        }
        self.budget.spend(members.iter().skip(start).map(|member| cost(member.text)).sum(), word.at)
    }

    fn unknown(&self, word: &Word) -> Problem {
        if self.input.may_have_defined(&word.text) {
            return Problem::echo(word.at);
        }
        let earlier =
            self.input.earlier.iter().flat_map(|layer| layer.tables()).map(|table| table.name.as_str());
        Problem::unknown(word.at, "table", &word.text, self.indices.keys().copied().chain(earlier))
            .help("define it with `table NAME = […]`, or import the file that does")
    }

    /// The words of all the sets, of which there may be none.
    pub fn expand_all(&self, sets: &'a [Set]) -> Fallible<Vec<Member<'a>>> {
        let mut members = Vec::new();
        sets.iter().flat_map(Set::words).try_for_each(|word| self.push(word, &mut members))?;
        Ok(members)
    }

    /// The set's words, of which there is at least one.
    pub fn expand(&self, set: &'a Set) -> Fallible<Vec<Member<'a>>> {
        let members = self.expand_all(std::slice::from_ref(set))?;
        if members.is_empty() {
            return Err(Problem::new(set.at(), "this holds no words").help("add one, or remove the line"));
        }
        Ok(members)
    }

    /// The set's words, of which there may be none.
    pub fn texts(&self, set: &'a Set) -> Fallible<Vec<String>> {
        Ok(texts(&self.expand_all(std::slice::from_ref(set))?))
    }

    pub fn into_tables(self) -> Vec<Table> {
        let table = |Definition { name, origin, words, .. }| {
            let words = words.into_iter().flatten().map(str::to_owned).collect();
            Table { name: name.text.clone(), words, origin }
        };
        let names = Names::new(self.input.earlier);
        // A layer that is not trusted must not choose what a later one's `$NAME` means.
        let is_kept = |definition: &Definition| {
            definition.used.get() && (self.input.trusted || names.table(&definition.name.text).is_none())
        };
        self.definitions.into_iter().filter(is_kept).map(table).collect()
    }
}

pub fn texts(members: &[Member]) -> Vec<String> {
    members.iter().map(|member| member.text.to_owned()).collect()
}
