//! Command lines near a `run` pattern or a changed spec.

use super::atom::Atom;
use super::facts::SpecChange;
use super::probes::MOST_PROBES;
use super::words::{self, FILLER, quoted};
use crate::authoring::extent::word_includes;
use crate::authoring::normal_form::Target;
use crate::authoring::specs::Position;
use crate::automaton::{Arity, OptionPattern, RunPattern, RunWords};
use crate::{Decision, Policy};

/// How many members of one list are tried.
const MOST_MEMBERS: usize = 64;

pub struct CommandProbes<'c> {
    pub policies: [&'c Policy; 2],
    pub atoms: &'c [&'c Atom],
}

/// A command line in the making. Its options and operands are quoted.
#[derive(Clone)]
struct CommandLine {
    program: String,
    commands: Vec<String>,
    /// Options that must stand before the subcommands.
    early: Vec<String>,
    options: Vec<String>,
    operands: Vec<String>,
}

impl CommandLine {
    fn new(program: &str, commands: &[String]) -> Self {
        let commands = commands.iter().map(|word| words::instance(word, FILLER)).collect();
        let program = words::instance(program, FILLER);
        Self { program, commands, early: Vec::new(), options: Vec::new(), operands: Vec::new() }
    }

    fn line(&self) -> String {
        let commands = self.commands.iter().map(|word| quoted(word));
        let words = [quoted(&self.program)].into_iter().chain(self.early.iter().cloned()).chain(commands);
        words.chain(self.options.iter().chain(&self.operands).cloned()).collect::<Vec<_>>().join(" ")
    }

    fn with_operands(&self, words: &[&str]) -> Self {
        let mut call = self.clone();
        call.operands.extend(words.iter().map(|word| (*word).to_owned()));
        call
    }

    fn with_subcommand(&self, name: &str) -> Self {
        let mut call = self.clone();
        call.commands.push(words::instance(name, FILLER));
        call
    }
}

impl<'c> CommandProbes<'c> {
    fn positions(&self, call: &CommandLine) -> impl Iterator<Item = Position<'c>> {
        self.policies.into_iter().filter_map(|policy| Position::find(policy, &call.program, &call.commands))
    }

    fn patterns(&self) -> impl Iterator<Item = (&'c RunPattern, Decision)> {
        let pattern = |atom: &&'c Atom| {
            if let Target::Run(it) = &atom.target { Some((it, atom.decision)) } else { None }
        };
        self.atoms.iter().filter_map(pattern)
    }

    /// The call with one more option, and `value` in each of its slots.
    fn with_option(&self, call: &CommandLine, spelling: &str, is_early: bool, value: &str) -> CommandLine {
        let word = quoted(&words::instance(&spelling.replace("NUM", "1"), FILLER));
        let text = match self.positions(call).find_map(|position| position.option(spelling)) {
            Some(option) if option.slots.is_empty() => word,
            Some(_) if word.ends_with('=') => word + value,
            Some(option) => match &option.arity {
                Arity::Fixed => format!("{word}{}", format!(" {value}").repeat(option.slots.len())),
                Arity::Attached => format!("{word}{}{value}", if word.len() > 2 { "=" } else { "" }),
                Arity::Until(ends) => {
                    format!("{word} {value} {}", ends.first().map(|end| quoted(end)).unwrap_or_default())
                }
            },
            None => word,
        };
        let mut call = call.clone();
        if is_early { &mut call.early } else { &mut call.options }.push(text);
        call
    }

    /// The call with the words added: the `choice`th member of each list, or its last.
    fn with_words(&self, call: &CommandLine, words: &RunWords, choice: usize, filler: &str) -> CommandLine {
        fn pick<T>(any_of: &[T], choice: usize) -> Option<&T> {
            any_of.get(choice).or(any_of.last())
        }
        let fill = |word: &String| quoted(&words::instance(word, filler));
        let mut call = call.clone();
        call.commands
            .extend(words.commands.iter().skip(call.commands.len()).map(|it| words::instance(it, filler)));
        for OptionPattern { spelling, local, values } in
            words.options.iter().filter_map(|it| pick(it, choice))
        {
            let value = pick(values, choice).map_or_else(|| FILLER.to_owned(), fill);
            call = self.with_option(&call, spelling, *local, &value);
        }
        call.operands.extend(words.operands.iter().filter_map(|any_of| pick(any_of, choice)).map(fill));
        call
    }

    /// The call with the words added in each of their ways.
    fn with_any_words(&self, call: &CommandLine, words: &RunWords) -> Vec<CommandLine> {
        let options =
            words.options.iter().flat_map(|any_of| any_of.iter().map(|it| it.values.len().max(any_of.len())));
        let members = options.chain(words.operands.iter().map(Vec::len)).max().unwrap_or(1).min(MOST_MEMBERS);
        (0..members)
            .flat_map(|choice| [FILLER, "other"].map(|it| self.with_words(call, words, choice, it)))
            .collect()
    }

    /// The simplest call that the pattern matches.
    pub fn plain(&self, pattern: &RunPattern) -> String {
        self.with_words(&CommandLine::new(&pattern.program, &[]), &pattern.words, 0, FILLER).line()
    }

    /// The calls that an `allow run` names, alone and with each of `operands`.
    pub fn granted_with(&self, operands: &[String]) -> Vec<String> {
        let granted = self.patterns().filter(|(_, decision)| *decision == Decision::Allow).take(MOST_PROBES);
        let lines = granted.map(|(pattern, _)| self.plain(pattern));
        lines
            .flat_map(|line| {
                operands
                    .iter()
                    .map(|it| format!("{line} {}", quoted(it)))
                    .chain([line.clone()])
                    .collect::<Vec<_>>()
            })
            .collect()
    }

    pub fn around_pattern(&self, pattern: &RunPattern) -> Vec<String> {
        let mut starts = self.with_any_words(&CommandLine::new(&pattern.program, &[]), &pattern.words);
        // A program with `*` also stands for those that other rules name.
        let named = self.patterns().filter(|(other, _)| other.program != pattern.program);
        for program in
            named.filter_map(|(other, _)| words::overlap(&pattern.program, &other.program)).take(MOST_MEMBERS)
        {
            starts.push(self.with_words(&CommandLine::new(&program, &[]), &pattern.words, 0, FILLER));
        }
        let bare = CommandLine::new(&pattern.program, &pattern.words.commands);
        let mut lines = self.around(starts, &["/proc/self/environ".to_owned()]);
        // A restriction may also match a call that lacks its words.
        let unknown = CommandLine::new(&pattern.program, &[]);
        let lost = self.with_option(&bare, "--example-option", true, "");
        lines.extend(
            [bare.with_operands(&["\"$WORD\""]), bare, unknown.with_operands(&["\"$WORD\""]), lost]
                .map(|it| it.line()),
        );
        lines
    }

    pub fn around_spec(&self, change: &SpecChange, values: &[String]) -> Vec<String> {
        let call = CommandLine::new(&change.program, &change.commands);
        let Some(spelling) = &change.option else { return self.around(vec![call], values) };
        let is_early =
            self.positions(&call).any(|it| it.passed().next().is_some_and(|state| state.style.local));
        let fillings = [FILLER.to_owned()].into_iter().chain(values.iter().map(|value| quoted(value)));
        self.around(
            fillings.map(|value| self.with_option(&call, spelling, is_early, &value)).collect(),
            values,
        )
    }

    /// The calls themselves, then with other rules' words, subcommands, operands and options.
    fn around(&self, mut calls: Vec<CommandLine>, values: &[String]) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let mut settle = |calls: &mut Vec<CommandLine>, from: usize| {
            let fresh = calls.split_off(from.min(calls.len()));
            calls.extend(fresh.into_iter().filter(|call| seen.insert(call.line())));
            calls.truncate(MOST_PROBES / 6);
        };
        settle(&mut calls, 0);
        let mut next = 0;
        let starts = calls.len();
        while let Some(call) = calls.get(next).cloned() {
            let known = calls.len();
            // Two rounds, so that a call can meet one rule and the exception of another.
            if next < starts || call.options.len() + call.operands.len() < 3 {
                calls.extend(self.with_other_rules(&call));
            }
            let names: Vec<_> = self.positions(&call).flat_map(|position| position.subcommands()).collect();
            calls.extend(names.into_iter().map(|name| call.with_subcommand(name)));
            settle(&mut calls, known);
            next += 1;
        }
        let mut lines = Vec::new();
        for call in &calls {
            lines.extend(
                [&[][..], &[FILLER], &[FILLER, "other"]].map(|words| call.with_operands(words).line()),
            );
        }
        for call in calls.iter().take(MOST_MEMBERS) {
            for value in values.iter().map(|value| quoted(value)).chain(["\"$WORD\"".to_owned()]) {
                lines.extend(
                    [&[&*value][..], &[FILLER, &value]].map(|words| call.with_operands(words).line()),
                );
            }
            lines.push(self.with_option(call, "--example-option", false, "").line());
            let states: Vec<_> =
                self.positions(call).flat_map(|it| it.passed().collect::<Vec<_>>()).collect();
            for (state, option) in
                states.iter().flat_map(|state| state.options.iter().map(move |it| (state, it)))
            {
                let Some(spelling) = option.spellings.last().filter(|_| lines.len() < MOST_PROBES) else {
                    continue;
                };
                let call = self.with_option(call, spelling, state.style.local, FILLER);
                lines.extend([call.line(), call.with_operands(&[FILLER]).line()]);
            }
        }
        lines.truncate(MOST_PROBES - 8);
        lines
    }

    fn with_other_rules(&self, call: &CommandLine) -> Vec<CommandLine> {
        let patterns = self.patterns().filter(|(pattern, _)| word_includes(&pattern.program, &call.program));
        let all = patterns.flat_map(|(pattern, _)| [&pattern.words].into_iter().chain(&pattern.except));
        let fits = |words: &&RunWords| {
            words.commands.iter().zip(&call.commands).all(|(it, own)| word_includes(it, own))
        };
        let mut calls = Vec::new();
        for words in all.filter(fits).take(MOST_MEMBERS) {
            calls.extend(self.with_any_words(call, words));
            // The other rule's operands may also be narrower forms of the call's own.
            let without_operands = CommandLine { operands: Vec::new(), ..call.clone() };
            calls.extend(
                self.with_any_words(&without_operands, words)
                    .into_iter()
                    .filter(|_| !words.operands.is_empty()),
            );
        }
        calls
    }
}
