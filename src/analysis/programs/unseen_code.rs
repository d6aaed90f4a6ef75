//! What code that cannot be seen into may do with its words: open them as paths, or run them as commands.

use super::call::installed_name;
use crate::analysis::analyzer::Construct;
use crate::analysis::shell::stream::Stream;
use crate::analysis::{Analyzer, Finding, Target};
use crate::automaton::{self, Arg, Reading};
use crate::model::{EffectKind, Partial, search};
use crate::paths::{Reach, lexical};

/// Of the words given to unseen code, how many are tried as the start of a command.
const MOST_GUESSES: usize = 32;
/// How many more are tried only for what cannot be undone.
const MOST_TRIES: usize = 3;

impl<'a> Analyzer<'a> {
    /// Code that cannot be seen into may open the paths that its words name, and run its words.
    pub(super) fn give_to_unseen_code(
        &mut self,
        effect: Finding<'a>,
        args: &'a [Arg<'a>],
        reading: Option<&'a Reading<'a>>,
    ) {
        let mut is_text = bumpalo::vec![in self.arena; false; args.len()];
        if let Some(reading) = reading {
            // Past a word that the spec lacks, only an option's own value is still known to be text.
            let is_sure =
                |bound: &&automaton::Bound<'_>| bound.occurrence.is_some() || reading.lacking.is_none();
            // A file that an option loads has been judged as that.
            let is_judged = |bound: &&automaton::Bound<'_>| bound.slot.text || reading.is_loaded(bound);
            for bound in reading.values.iter().filter(is_sure).filter(is_judged).filter(|bound| bound.certain)
            {
                is_text.get_mut(bound.position).into_iter().for_each(|is_text| *is_text = true);
            }
        }
        let first_operand =
            reading.and_then(|reading| reading.operands.first()).map_or(1, |(_, position)| *position);
        let mut guesses = 0;
        // A program that no spec covers may be a wrapper, so a word with a spec may start a command that destroys.
        let is_covered = reading.is_some_and(|reading| reading.lacking.is_none());
        let mut tries_left = if is_covered { 0 } else { MOST_TRIES };
        for (index, arg) in args.iter().enumerate() {
            let is_subcommand =
                index < first_operand && reading.is_some_and(|reading| arg.text.is_one_of(&reading.commands));
            if is_text.get(index) == Some(&true)
                || is_subcommand
                || (index == 0 && !arg.text.surely_contains('/'))
                || !self.spend(1, arg.span)
            {
                continue;
            }
            let effect = Finding { span: arg.span, ..effect };
            if arg.text.is_known() || arg.text.has_any() {
                self.mention(effect, arg.text);
            } else if !arg.text.is_token() {
                self.touch(
                    effect.on(Target::Handed(crate::paths::Place {
                        path: Partial::EMPTY,
                        reach: Reach::Itself,
                    })),
                    arg.text,
                    Reach::Itself,
                );
            }
            if index == 0 || self.scope().is_guess() {
                continue;
            }
            let rest = args.get(index..).unwrap_or_default();
            if guesses <= MOST_GUESSES && self.names_restricted_program(arg.text) {
                guesses += 1;
                // The rest of the line still counts, or one more rule could hide it from the others.
                if guesses > MOST_GUESSES {
                    self.opaque(arg.span, "is past the limit of 32 words that may be commands");
                } else {
                    self.guess(rest);
                }
            } else if tries_left > 0
                && rest.len() > 1
                && arg.text.known().is_some_and(|word| !self.spec_of(installed_name(word)).is_empty())
            {
                tries_left -= 1;
                self.guess(rest);
            }
        }
        if let Stream::Text(text) = self.state.stdin {
            self.mention(effect, text);
        }
    }

    fn names_restricted_program(&mut self, text: Partial<'a>) -> bool {
        // A pattern for programs may match whatever fills a hole, so the holes stay in the names.
        let text = text.encoded();
        let is_one = !search::has_any_of(text, *b";&|");
        let mut commands = text
            .splitn(if is_one { 1 } else { MOST_GUESSES + 1 }, [';', '&', '|'])
            .take(MOST_GUESSES)
            .filter_map(|command| command.split_ascii_whitespace().next());
        text.len() < 4096
            && commands.any(|first| {
                let word = lexical::basename(first);
                // Only a restricted program's spec is worth decoding, but an alias hides its name.
                !word.starts_with('-')
                    && (self.is_restricted(word)
                        || self
                            .spec_of(word)
                            .first()
                            .and_then(|spec| spec.name_of(word))
                            .is_some_and(|name| self.is_restricted(name)))
            })
    }

    /// `git-push` may be `git push`.
    #[cold]
    pub(super) fn guess_subcommand(&mut self, word: &'a str, args: &'a [Arg<'a>]) {
        if let (Some((program, command)), [first, rest @ ..]) = (word.split_once('-'), args)
            && !self.scope().is_guess()
            && self.is_restricted(program)
            && self.spec_of(program).first().and_then(|spec| spec.state(0)?.edge(command)).is_some()
        {
            let words =
                [first.with_text(program), first.with_text(command)].into_iter().chain(rest.iter().copied());
            self.guess(self.list(words).into_bump_slice());
        }
    }

    /// `./manage.py flush` may be `python3 manage.py flush`.
    #[cold]
    pub(super) fn guess_interpreter(&mut self, args: &'a [Arg<'a>]) {
        let Some(script) = args.first().filter(|_| !self.scope().is_guess()) else { return };
        for interpreter in self.table("SCRIPT_INTERPRETERS").unwrap_or_default() {
            if !self.names_restricted_program(interpreter.into()) {
                continue;
            }
            let (first, start) = (self.recorder.next_call(), self.recorder.findings().len());
            self.guess(
                self.list([script.with_text(interpreter)].into_iter().chain(args.iter().copied()))
                    .into_bump_slice(),
            );
            // The script's own spec has already said what it loses.
            self.recorder.forget_since(start, EffectKind::Destroy);
            self.recorder.forget_since(start, EffectKind::Publish);
            if let Some(guessed) = self.recorder.call_mut(first) {
                guessed.is_by_script = true;
            }
        }
    }

    /// Takes words as a command that may be run.
    #[cold]
    pub fn guess(&mut self, args: &'a [Arg<'a>]) {
        let run = |this: &mut Self| match args
            .first()
            .filter(|first| first.text.surely_contains([' ', ';', '&', '|']))
        {
            Some(text) => this.run_code(*text),
            None => {
                let output = this.call(args);
                this.ended(output)
            }
        };
        // The call that really runs has yet to be given the standard input.
        let stdin = self.state.stdin;
        self.within(Construct::Guess, |this| this.subshell(run));
        self.state.stdin = stdin;
    }
}
