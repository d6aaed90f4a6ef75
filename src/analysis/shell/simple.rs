//! A simple command: its assignments, and whether its name is a function, a builtin or a program.

use super::flow::Outcome;
use super::state::{Held, Variable};
use super::stream::Stream;
use crate::analysis::{Analyzer, Finding, List};
use crate::automaton::Arg;
use crate::bash::{Assignment, Command, Part, Word};
use crate::model::{EffectKind, Partial, Span};

/// Their arguments that look like assignments are not split.
pub(super) const DECLARATIONS: [&str; 5] = ["export", "declare", "typeset", "local", "readonly"];

impl<'a> Analyzer<'a> {
    pub fn run_simple(
        &mut self,
        command: &'a Command<'a>,
        assignments: &'a [Assignment<'a>],
        words: &'a [Word<'a>],
    ) -> Outcome<'a> {
        let declares = matches!(words.first().map(|word| word.parts), Some([Part::Bare(name)]) if DECLARATIONS.contains(name));
        let mut arrays = self.list([]);
        let args = if declares {
            self.expand_declaration(words, &mut arrays)
        } else if self.is_presence_test(words) {
            self.withholding_reveals(|this| this.expand_words(words))
        } else {
            self.expand_words(words)
        };
        self.spend_on(args, command.span);
        if args.is_empty() {
            assignments.iter().for_each(|assignment| self.run_assignment(assignment));
            let is_literal = |word: &Word<'_>| {
                word.parts.iter().all(|part| matches!(part, Part::Bare(_) | Part::Quoted(_)))
            };
            let can_fail =
                !words.is_empty() || !assignments.iter().all(|assignment| is_literal(&assignment.value));
            if assignments.is_empty() {
                self.run_null_command_in_zsh(command.span);
            }
            // `$(< file)` prints the file.
            let output = if command.redirects.is_empty() { Stream::EMPTY } else { Stream::Unknown };
            return self.redirected(command, |this| Outcome {
                failure: can_fail.then_some(this.state),
                ..this.ended(output)
            });
        }
        let before = self.state;
        self.redirected(command, |this| {
            assignments.iter().for_each(|assignment| this.run_prefix(assignment, args));
            // Only now, as a substitution in a prefix hands over values of its own.
            this.handover.set_declared(arrays.into_bump_slice());
            let outcome = this.dispatch(args, true);
            if assignments.is_empty() {
                return outcome;
            }
            // `sh` keeps the assignments after a special builtin, and bash what a builtin makes of them.
            let name = args.first().and_then(|name| name.text.known()).unwrap_or_default();
            let is_builtin = name == "times" || Self::builtin_named(name).is_some();
            let arena = this.arena;
            outcome.map(|mut state| {
                for assignment in assignments {
                    let (old, new) = (before.variable(assignment.name), state.variable(assignment.name));
                    let may_stay = (is_builtin && assignment.name != "IFS") || !state.functions.is_empty();
                    let held = if may_stay { old.held.join(new.held, arena) } else { old.held };
                    state.set(Variable { held, read_only: new.read_only, ..old }, arena);
                }
                state
            })
        })
    }

    fn run_assignment(&mut self, assignment: &'a Assignment<'a>) {
        let held = self.assigned_value(assignment);
        self.assign(assignment.name, held, assignment.span);
    }

    fn assigned_value(&mut self, assignment: &'a Assignment<'a>) -> Held<'a> {
        let held = self.expand_held(&assignment.value);
        match assignment.subscript {
            Some(subscript) => {
                self.arithmetic(subscript);
                Held::Unknown
            }
            None if assignment.append => self.appended(assignment.name, held, assignment.span),
            None => held,
        }
    }

    /// What `name+=value` makes the variable hold.
    pub fn appended(&mut self, name: &'a str, value: Held<'a>, span: Span) -> Held<'a> {
        match (self.held(name), value) {
            (Held::Array(old), Held::Array(new)) => {
                Held::Array(self.list(old.iter().chain(new).copied()).into_bump_slice())
            }
            (Held::OneOf(old), Held::OneOf([new])) => {
                let old = self.choose(name, old);
                let text = self.glue(&[old, *new], span);
                self.one(text)
            }
            _ => Held::Unknown,
        }
    }

    /// An assignment that holds for one command.
    #[cold]
    fn run_prefix(&mut self, assignment: &'a Assignment<'a>, args: &[Arg<'a>]) {
        let held = self.assigned_value(assignment);
        let variable = Variable { held, exported: true, ..self.state.variable(assignment.name) };
        let is_read = args.first().is_some_and(|name| name.text == "read")
            && self.state.functions.iter().all(|function| function.name != "read");
        if assignment.name == "IFS" && is_read {
            return self.state.set(variable, self.arena);
        }
        self.export(Finding::new(EffectKind::Env, assignment.span), assignment.name.into(), held);
        self.store(variable, assignment.span);
    }

    #[cold]
    fn expand_declaration(
        &mut self,
        words: &'a [Word<'a>],
        values: &mut List<'a, (Span, Held<'a>)>,
    ) -> &'a [Arg<'a>] {
        let mut args = self.list([]);
        for word in words {
            let name = match word.parts {
                // zsh expands no braces in an assignment, even here.
                [Part::Bare(start), ..]
                    if !crate::analysis::words::braces::has_braces(word.parts)
                        || self.reads_as_zsh(word.span) =>
                {
                    start.split_once('=')
                }
                _ => None,
            };
            match (name, word.parts) {
                (Some((name, "")), [Part::Bare(start), rest @ ..])
                    if super::variables::is_name(name.trim_end_matches('+')) =>
                {
                    let value = self.arena.alloc(Word { parts: rest, span: word.span });
                    values.push((word.span, self.expand_held(value)));
                    args.push(Arg::new(start, word.span));
                }
                (Some((name, value)), [_, rest @ ..])
                    if super::variables::is_name(name.trim_end_matches('+')) =>
                {
                    let mut text = self.expand_whole(word);
                    if self.expands_value_in_zsh(value, rest, word.span) {
                        text = self.concat(&[name.into(), "=".into(), Partial::UNKNOWN]);
                    }
                    args.push(Arg::new(text, word.span))
                }
                _ => self.expand_word(word, &mut args),
            }
        }
        args.into_bump_slice()
    }

    /// Runs a command in this shell.
    pub fn dispatch(&mut self, args: &'a [Arg<'a>], functions: bool) -> Outcome<'a> {
        let Some((name, rest)) = args.split_first() else { return self.ended(Stream::EMPTY) };
        let start = self.state;
        let (mut outcome, mut shadowed) = (None::<Outcome<'a>>, false);
        for function in start.functions.iter().filter(|function| functions && name.text == function.name) {
            let called = self.call_function(*function, rest);
            outcome = Some(outcome.map_or(called, |other| other.or(called, self.arena)));
            shadowed |= function.certain && name.exact().is_some();
            self.state = start;
        }
        match outcome {
            Some(outcome) if shadowed => outcome,
            None if self.is_unsplit_command(*name) => Outcome { success: None, ..self.ended(Stream::EMPTY) },
            _ => {
                let plain = self.builtin(args).unwrap_or_else(|| {
                    let output = self.call(args);
                    self.ended(output)
                });
                outcome.map_or(plain, |other| other.or(plain, self.arena))
            }
        }
    }
}
