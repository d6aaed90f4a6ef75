//! The clauses `does destroy` and `does publish`, and the commands that are followed for those effects alone.

use super::clauses::{Invocation, when_conditions};
use crate::analysis::{Analyzer, CallIndex, Cause, Finding, Target, Words};
use crate::automaton::{Action, Arg, Clause, Condition, Reading, Scope, Value};
use crate::model::{EffectKind, Span, wildcard};
use crate::paths::{Place, Reach};

impl<'a> Analyzer<'a> {
    /// Records `finding`, which has the clause's kind and consequence. With `paths`, the judge decides
    /// whether it holds.
    #[cold]
    pub(super) fn does_irreversibly(
        &mut self,
        call: &mut Invocation<'a>,
        finding: Finding<'a>,
        clause: &'a Clause,
        paths: Option<&'a Value>,
        scope: Scope,
    ) {
        let finding = Finding { cause: self.causing_words(call.reading, finding, clause, scope), ..finding };
        let Some(paths) = paths else { return self.record(finding) };
        let values = self.values(call.reading, paths, scope);
        for value in &self.with_own_expansions(call.reading, values) {
            let reach = Reach::Tree(self.arena.alloc(self.tree_at(call, value.arg.text)));
            for path in self.absolute(value.arg.text) {
                let finding = Finding { span: value.arg.span, ..finding }.certain_if(value.certain);
                self.record_removal(finding, Place { path, reach });
            }
        }
    }

    /// The clause `may run`.
    #[cold]
    pub(super) fn may_run(&mut self, call: &Invocation<'a>, command: &'a Value, scope: Scope) {
        let words = self.values(call.reading, command, scope);
        if words.is_empty() {
            return;
        }
        let words = words
            .iter()
            .map(|word| if word.is_literal { Arg { span: call.effect.span, ..word.arg } } else { word.arg });
        let start = self.recorder.findings().len();
        self.guess(self.list(words).into_bump_slice());
        // The rule that grants such a loss names the words as they were typed: `allow run php artisan db:wipe`.
        for index in start..self.recorder.findings().len() {
            if let Some(cause) = self.cause_in_wrapper(call.reading, index)
                && let Some(loss) = self.recorder.finding_mut(index)
            {
                (loss.call, loss.cause) = (call.effect.call, cause);
            }
        }
    }

    /// The wrapper's words that bring about the finding at `index`: all but those that do not matter to the
    /// wrapped command. `None` if that command is not among the wrapper's operands.
    fn cause_in_wrapper(&self, wrapper: &Reading<'a>, index: usize) -> Option<Cause<'a>> {
        let loss = self.recorder.findings().get(index)?;
        let (Cause::Words(words), Some(wrapped)) = (loss.cause, self.recorder.call_of(loss)?.reading) else {
            return None;
        };
        let operands = wrapped.operands.iter().filter(|(_, position)| !words.operands.contains(position));
        let options = wrapped.options.iter().enumerate();
        let options = options.filter(|(index, seen)| !seen.implied && !words.options.contains(index));
        let others: Vec<Span> =
            operands.map(|(operand, _)| operand.span).chain(options.map(|(_, seen)| seen.span)).collect();
        let is_undeclared = |word: &Arg<'_>| {
            wrapped.undeclared.iter().any(|name| word.text.known_prefix().split('=').next() == Some(name))
        };
        let matters =
            |word: &Arg<'_>| !is_undeclared(word) && others.iter().all(|other| other.to(word.span) != *other);
        let operands =
            wrapper.operands.iter().filter(|(word, _)| matters(word)).map(|(_, position)| *position);
        let operands = self.list(operands).into_bump_slice();
        let words = Words { commands: wrapper.commands.len(), options: &[], operands };
        (!operands.is_empty()).then(|| Cause::Words(self.arena.alloc(words)))
    }

    /// The value of an option that the spec lacks passes for an operand, and hides the subcommand after it. So
    /// the call may also be what is left without the operands before a subcommand's name.
    #[cold]
    pub(super) fn guess_hidden_subcommand(&mut self, args: &'a [Arg<'a>], reading: &Reading<'a>) {
        let names_subcommand = |word: &str| {
            reading.frames.iter().filter(|frame| frame.depth == reading.depth()).any(|frame| {
                let state = frame.state;
                state.edge(word).or_else(|| state.edge_by_pattern(word)).is_some()
                    || state.groups.iter().any(|group| group == word)
            })
        };
        let follows_option = |(_, position): &&(Arg<'_>, usize)| {
            args.get(position.wrapping_sub(1)).is_some_and(|word| word.text.surely_starts_with('-'))
        };
        // A word that is not known counts only where no true operand stands before it.
        let values = reading.operands.iter().take_while(follows_option).count();
        let may_name_subcommand = |(index, (word, _)): (usize, &(Arg<'_>, usize))| match word.exact() {
            Some(word) => names_subcommand(word),
            None => index <= values && word.text.has_any(),
        };
        let Some(count) = reading.operands.iter().enumerate().skip(1).position(may_name_subcommand) else {
            return;
        };
        let hiding = reading.operands.get(..=count).unwrap_or_default();
        let words = args.iter().enumerate().filter_map(|(index, word)| {
            // Operands are in the order of their positions.
            if hiding.binary_search_by_key(&index, |(_, position)| *position).is_err() {
                return Some(*word);
            }
            // A value that may be several words is an operand too, and its option keeps the first.
            let mut values = reading.values.iter().take_while(|value| value.occurrence.is_some());
            values.any(|value| value.position == index).then(|| Arg::new(word.text, word.span))
        });
        self.guess(self.list(words).into_bump_slice());
    }

    /// A word that is not known may be the `--` after which the program takes a command.
    #[cold]
    pub(super) fn guess_hidden_dashes(&mut self, args: &'a [Arg<'a>], reading: &Reading<'a>, word: Arg<'a>) {
        let takes_command = reading.lines.iter().any(|(line, _)| !line.after_dashes.is_empty())
            && reading
                .clauses()
                .any(|(clause, _)| matches!(clause.action, Action::Runs(_) | Action::MayRun(_)));
        if !takes_command || !wildcard::compare("--", word.text).is_possible() {
            return;
        }
        let mut words = self.list(args.iter().copied());
        if let Some(hidden) =
            words.iter_mut().skip(1).find(|arg| arg.span == word.span && !arg.text.is_known())
        {
            *hidden = Arg::new("--", word.span);
            self.guess(words.into_bump_slice());
        }
    }

    /// Of a guessed command only the losses count, so a word that hides which command it is counts as one.
    #[cold]
    pub(super) fn doubt_guess(&mut self, word: Arg<'a>, call: Option<CallIndex>) {
        if self.scope().is_guess() {
            let finding =
                Finding { call, cause: Cause::Lacking, ..Finding::new(EffectKind::Destroy, word.span) };
            self.record(finding.on(Target::Consequence("destroys, since the word is not known")));
        }
    }

    /// The subcommands that lead to the clause, and the options and operands that its `when` guards test.
    fn causing_words(
        &self,
        reading: &Reading<'a>,
        finding: Finding<'a>,
        clause: &Clause,
        scope: Scope,
    ) -> Cause<'a> {
        let options = match finding.cause {
            Cause::Command => &[],
            Cause::Options(options) => options,
            cause => return cause,
        };
        let conditions = when_conditions(clause);
        // No rule's words name a part of a script.
        if conditions.clone().any(|condition| matches!(condition, Condition::Shows { .. })) {
            return Cause::Lacking;
        }
        let operands = conditions.flat_map(|condition| reading.operands_meeting(condition, scope));
        Cause::Words(self.arena.alloc(Words {
            commands: reading.commands.len().saturating_sub(reading.depth().saturating_sub(scope.depth)),
            options,
            operands: self.list(operands).into_bump_slice(),
        }))
    }
}
