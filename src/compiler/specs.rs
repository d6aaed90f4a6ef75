//! The programs of a layer: their specs and extensions.

use std::collections::BTreeMap;

use super::Input;
use super::body::{Templates, things};
use super::limits::cost;
use super::problem::{Fallible, Problem, Report, quote};
use super::states::{Builder, new_spelling};
use super::syntax::{self, Statement};
use super::tables::{Member, Tables};
use crate::automaton::{Command, Names, Origin, Program, ProgramData, ProgramName, SpecName, in_order};

/// The programs of this layer and the earlier ones.
pub struct Specs<'a> {
    input: &'a Input<'a>,
    programs: Vec<Program>,
    /// Places in `programs`, by spelling.
    indices: BTreeMap<String, Vec<usize>>,
    /// All the spellings of each program whose spec or extension was left out or is faulty.
    missing: BTreeMap<&'a str, usize>,
    missing_spellings: Vec<Vec<&'a str>>,
}

impl<'a> Specs<'a> {
    pub fn new(
        input: &'a Input<'a>,
        tables: &Tables<'a>,
        left_out: &mut Vec<Origin>,
        report: &mut Report,
    ) -> Self {
        let (indices, missing) = (BTreeMap::new(), BTreeMap::new());
        let mut specs = Self { input, programs: Vec::new(), indices, missing, missing_spellings: Vec::new() };
        let templates = input.trusted.then(|| Templates::new(input, tables, report));
        for extends in [false, true] {
            for statement in input.statements() {
                let (command, origin) = match (&statement.node, extends) {
                    (Statement::Command(command), false) | (Statement::Extend(command), true) => {
                        (command, statement.origin)
                    }
                    _ => continue,
                };
                let Some(programs) = report.attempt(|_| things(&command.names, tables)) else { continue };
                let Some(templates) = &templates else {
                    left_out.push(origin);
                    specs.note_missing(&programs);
                    continue;
                };
                let builder = || Builder::new(tables, templates);
                let built = report.attempt(|report| match extends {
                    false => specs.define(&programs, command, origin, builder(), report),
                    true => programs
                        .iter()
                        .try_for_each(|names| specs.extend(names, command, origin, builder(), report)),
                });
                if built.is_none() {
                    specs.note_missing(&programs);
                }
            }
        }
        specs
    }

    fn note_missing(&mut self, programs: &[Vec<Member<'a>>]) {
        for spellings in programs {
            self.missing.extend(spellings.iter().map(|word| (word.text, self.missing_spellings.len())));
            self.missing_spellings.push(spellings.iter().map(|word| word.text).collect());
        }
    }

    /// The program's spellings, if something declared about it does not count.
    pub fn missing(&self, word: &str) -> Option<&[&'a str]> {
        self.missing_spellings.get(*self.missing.get(word)?).map(Vec::as_slice)
    }

    /// The name of the program spelled `word`, and its start.
    pub fn find(&self, word: &str) -> Option<(&str, Command<'_>)> {
        if !SpecName::from_stored(word).is_program() {
            return None;
        }
        let earlier = Names::new(self.input.earlier).specs(word);
        let own = self.indices.get(word).into_iter().flatten().filter_map(|index| self.programs.get(*index));
        let start = Command::start(in_order(earlier.into_iter().chain(own).collect()))?;
        let name = start.program_names().iter().find(|name| name.word == word)?;
        Some((&name.name, start))
    }

    /// Whether the built-in spec of the program is newer, or has a newer subcommand among these words. A rule
    /// with them may then have been written when they were plain text.
    pub fn was_plain_text<'w>(&self, program: &str, mut words: impl Iterator<Item = &'w str>) -> bool {
        let specs = Names::new(self.input.earlier).specs(program);
        let Some(spec) = specs.first() else { return false };
        let states = spec.has_newer_words.then(|| spec.all_states()).flatten().unwrap_or_default();
        spec.is_newer(program)
            || words.any(|word| {
                states.iter().any(|state| {
                    !state.operands.is_empty() && state.is_newer(word) && state.edge(word).is_some()
                })
            })
    }

    fn first_definition(&self, word: &str) -> Option<String> {
        let earlier = Names::new(self.input.earlier).specs_by_layer(word).find_map(|(index, program)| {
            Some(format!("{}:{}", self.input.earlier.get(index)?.file(program.origin), program.origin.line))
        });
        earlier.or_else(|| {
            Some(self.input.whereabouts(self.programs.get(*self.indices.get(word)?.first()?)?.origin))
        })
    }

    fn define(
        &mut self,
        programs: &[Vec<Member<'a>>],
        command: &'a syntax::Command,
        origin: Origin,
        builder: Builder<'_, 'a>,
        report: &mut Report,
    ) -> Fallible<()> {
        let mut names = BTreeMap::new();
        for (word, name) in
            programs.iter().flat_map(|words| words.iter().zip(words.first().into_iter().cycle()))
        {
            let (at, shown) = (word.at, || quote(word.text));
            let scoped = word.text.strip_prefix('@').and_then(|package| package.split_once('/'));
            if word.text.contains('*') || scoped.map_or(word.text, |(_, name)| name).contains('/') {
                return Err(Problem::new(at, format!("{} cannot name a program", shown()))
                    .help("a spec is for a bare name, without `/` or `*`"));
            }
            if let Some(first) = self.first_definition(word.text) {
                return Err(Problem::new(at, format!("{} already has a spec at {first}", shown()))
                    .help(format!("add what it lacks with `extend command {} {{ … }}`", word.text)));
            }
            builder.tables.budget.spend(cost(name.text), at)?;
            if names.insert(word.text, (names.len(), name.text)).is_some() {
                return Err(Problem::new(at, format!("{} is named twice", shown())).help("remove one"));
            }
        }
        let mut names: Vec<_> = names.into_iter().collect();
        names.sort_by_key(|(_, (index, _))| *index);
        let names =
            names.into_iter().map(|(word, (_, name))| ProgramName { word: word.into(), name: name.into() });
        let states = builder.build(command, origin.into(), None, report)?;
        self.add(ProgramData { names: names.collect(), extends: false, origin, states, newer: Vec::new() });
        Ok(())
    }

    fn extend(
        &mut self,
        spellings: &[Member<'a>],
        command: &'a syntax::Command,
        origin: Origin,
        builder: Builder<'_, 'a>,
        report: &mut Report,
    ) -> Fallible<()> {
        let Some(word) = spellings.first() else { return Ok(()) };
        let (name, start) = self.find(word.text).ok_or_else(|| self.nothing_to_extend(*word))?;
        let names: Vec<_> =
            start.program_names().iter().filter(|known| known.name == name).cloned().collect();
        builder.tables.budget.spend(start.program_names().len() + start.size() / 8, word.at)?;
        if let Some(new) = spellings.iter().find(|word| names.iter().all(|known| known.word != word.text)) {
            return Err(new_spelling(*new, name));
        }
        let states = builder.build(command, word.at, Some(&start), report)?;
        drop(start);
        self.add(ProgramData { names, extends: true, origin, states, newer: Vec::new() });
        Ok(())
    }

    fn nothing_to_extend(&self, word: Member) -> Problem {
        if self.missing(word.text).is_some() || self.input.may_have_defined(word.text) {
            return Problem::echo(word.at);
        }
        let earlier =
            self.input.earlier.iter().flat_map(|layer| layer.programs()).flat_map(|program| &program.names);
        let known = earlier.map(|name| name.word.as_str()).chain(self.indices.keys().map(String::as_str));
        Problem::new(word.at, format!("{} has no spec to extend", quote(word.text)))
            .suggest(word.text, known)
            .help("remove `extend` to define one")
    }

    fn add(&mut self, program: ProgramData) {
        for name in &program.names {
            self.indices.entry(name.word.clone()).or_default().push(self.programs.len());
        }
        self.programs.push(Program::new(program));
    }

    pub fn into_programs(self) -> Vec<ProgramData> {
        self.programs.iter().filter_map(Program::to_data).collect()
    }
}
