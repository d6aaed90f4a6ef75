//! `runs` clauses: the commands that a program runs for its caller.

use super::clauses::Invocation;
use crate::analysis::analyzer::Construct;
use crate::analysis::shell::flow::Outcome;
use crate::analysis::shell::state::{Held, Variable};
use crate::analysis::shell::stream::Stream;
use crate::analysis::{Analyzer, Cause, Finding, List};
use crate::automaton::{Action, Arg, Clause, Runs, Scope};
use crate::model::{EffectKind, Partial, Span};

impl<'a> Analyzer<'a> {
    /// Returns what the wrapped command prints; `None` if there is none.
    pub fn run_wrapped(
        &mut self,
        call: &mut Invocation<'a>,
        effect: Finding<'a>,
        runs: &'a Runs,
        scope: Scope,
    ) -> Option<Stream<'a>> {
        let words = runs.command.as_ref().map(|command| self.values(call.reading, command, scope));
        if let Some([first, .., last] | [first @ last]) =
            words.as_deref().filter(|_| effect.certain && !runs.elsewhere && !runs.shell)
            && first.occurrence.is_none()
            && !first.is_literal
            && call.reading.values.iter().all(|bound| bound.position <= last.position)
            && words.as_ref().is_some_and(|words| words.len() + first.position == last.position + 1)
        {
            call.wrapped_from = Some(first.position);
        }
        let words =
            words.map(|words| {
                self.list(words.iter().map(|word| {
                    if word.is_literal { Arg { span: effect.span, ..word.arg } } else { word.arg }
                }))
            });
        if words.as_ref().is_some_and(|words| words.is_empty()) {
            return None;
        }
        let inputs = self.inputs(call, runs, scope, effect.span);
        let markers = runs.replacing.as_ref().map(|value| self.values(call.reading, value, scope));
        let markers = self
            .list(markers.iter().flatten().map(|marker| marker.arg.text).filter(|marker| !marker.is_empty()));
        let arguments = runs.arguments.as_ref().map(|value| self.values(call.reading, value, scope));
        let arguments = self.list(arguments.iter().flatten().map(|value| value.arg)).into_bump_slice();
        if runs.elsewhere {
            self.record(effect.noting("runs a command elsewhere"));
        }
        let wrapped = Construct::Wrapped {
            is_remote: runs.elsewhere,
            may_lose_environment: runs.assignments && call.reading.options.iter().any(|seen| !seen.implied),
            repeats: inputs.is_some(),
        };
        let is_exec = |(clause, scope): (&Clause, Scope)| {
            matches!(clause.action, Action::Does { kind: EffectKind::Exec, .. })
                && call.reading.holds(&clause.guards, scope).is_possible()
        };
        let has_own_code = call.reading.clauses().any(is_exec);
        let run = |this: &mut Self| {
            // A wrapper such as `sudo` drops it.
            if has_own_code {
                let own = this.state.variable("TMPDIR");
                this.state.set(Variable { held: Held::Unknown, ..own }, this.arena);
            }
            let inputs = inputs.map(|inputs| if runs.inside { this.anchored(inputs) } else { inputs });
            if runs.inside {
                this.state.folders = &[Partial::UNKNOWN];
            }
            if runs.stdin {
                this.state.stdin = Stream::Inherited;
            }
            let mut output = None::<Stream<'a>>;
            let start = this.state;
            let lines = match words {
                Some(values) if runs.shell && call.reading.input.is_some() && inputs.is_none() => {
                    this.shell_texts(values.into_bump_slice())
                }
                words => this.command_lines(words, inputs, &markers, effect.span),
            };
            for words in lines {
                this.state = start;
                let printed = this.run_words(words, runs, arguments, effect);
                output = Some(output.map_or(printed, |other| other.or(printed, this.arena)));
            }
            this.ended(output.unwrap_or(Stream::EMPTY))
        };
        let first = self.recorder.next_call();
        let stdin = self.state.stdin;
        let output = self.within(wrapped, |this| this.subshell(run));
        // The rest of the call has yet to see what is piped to it. `consume_stdin` follows.
        if self.scope().is_concurrent() {
            self.state.stdin = stdin;
        }
        if inputs.is_none() && !runs.shell && !runs.inside && !runs.elsewhere {
            self.note_wrapper(call, first);
        }
        if runs.elsewhere {
            return Some(Stream::Unknown);
        }
        // The wrapper may fail before it runs the command, or run it several times.
        Some(output.loosened(self.arena))
    }

    /// The words that the wrapper adds to the command, each any number of times.
    fn inputs(
        &mut self,
        call: &mut Invocation<'a>,
        runs: &'a Runs,
        scope: Scope,
        span: Span,
    ) -> Option<&'a [Arg<'a>]> {
        let mut words = self.list([]);
        if let Some(roots) = &runs.tree {
            for root in self.values(call.reading, roots, scope) {
                let span = if root.is_literal { span } else { root.arg.span };
                words.push(Arg { many: true, ..Arg::new(self.tree_word(call, root.arg.text), span) });
            }
        } else if !runs.stdin {
            return None;
        } else if let Some(lines) = self.state.stdin.lines(self.arena).filter(|lines| {
            lines.iter().all(|line| {
                !line.surely_contains(['\'', '"', '\\']) && !line.has_any() && !self.may_hold_odd_name(*line)
            })
        }) {
            // Whether lines are split at blanks depends on options, so both count.
            let pieces = lines.iter().flat_map(|line| {
                line.split_ascii_whitespace().chain(line.surely_contains([' ', '\t']).then_some(*line))
            });
            words.extend(pieces.map(|text| Arg::anything(span).with_text(text)));
            let cuts = self.list(words.iter().flat_map(|word| self.cuts_at_tokens(word.text)));
            words.extend(cuts.iter().copied().map(|text| Arg::anything(span).with_text(text)));
            // An option may also keep an empty line, drop only a line's first blanks, or take all the text.
            let has_options = !call.reading.options.is_empty();
            let odd_lines = lines
                .iter()
                .filter(|line| has_options && (line.is_empty() || line.surely_starts_with([' ', '\t'])));
            let whole = match self.state.stdin {
                Stream::Text(text) if text.is_known() && (has_options || lines.len() > 1) => Some(text),
                _ if has_options && self.may_name_file_together(lines) => Some(Partial::UNKNOWN),
                _ => None,
            };
            let others =
                odd_lines.map(|line| line.trim_ascii_start()).chain(whole.filter(|text| !text.is_empty()));
            words.extend(others.map(|text| Arg::anything(span).with_text(text)));
        } else {
            words.push(Arg::anything(span));
        }
        Some(words.into_bump_slice())
    }

    /// The inputs as absolute paths, for a command that runs somewhere else.
    fn anchored(&self, inputs: &'a [Arg<'a>]) -> &'a [Arg<'a>] {
        let mut anchored = self.list([]);
        for input in inputs {
            for path in self.absolute(input.text) {
                // These are the wrapper's own, and the same path leads the command somewhere else.
                let is_own = path.surely_starts_with("/dev/fd") || path.surely_starts_with("/proc/self");
                anchored.push(input.with_text(if is_own { Partial::UNKNOWN } else { path }));
            }
        }
        anchored.into_bump_slice()
    }

    /// Each form that the command takes once the inputs are in it.
    fn command_lines(
        &mut self,
        words: Option<List<'a, Arg<'a>>>,
        inputs: Option<&'a [Arg<'a>]>,
        markers: &[Partial<'a>],
        span: Span,
    ) -> List<'a, Option<&'a [Arg<'a>]>> {
        let Some(mut words) = words else { return self.list([None]) };
        let (Some((marker, others)), Some(inputs)) = (markers.split_first(), inputs) else {
            words.extend(inputs.unwrap_or_default());
            return self.list([Some(words.into_bump_slice())]);
        };
        if !marker.is_known() {
            self.opaque(span, "replaces text that is not known");
        }
        let mut lines = self.list([]);
        for input in inputs.iter().chain(inputs.is_empty().then_some(&Arg::anything(span))) {
            let mut line = self.list([]);
            for (index, word) in words.iter().enumerate() {
                let pieces = self.separated(word.text.split(marker.encoded()), input.text);
                let text = if others.iter().any(|other| word.text.surely_contains(other.encoded())) {
                    Partial::UNKNOWN
                } else {
                    self.glue(&pieces, word.span)
                };
                // Only at the end can one marker become several words.
                line.push(Arg {
                    text,
                    many: word.many || (index + 1 == words.len() && word.text == *marker && !input.optional),
                    ..*word
                });
            }
            if !self.spend(words.len(), span) {
                break;
            }
            // Read without `-0`, what `find -print0` prints ends each word that it is put in.
            if input.optional && !input.text.is_known() {
                let mut cut = line.clone();
                for (word, filled) in words.iter().zip(&mut cut) {
                    if let Some((before, _)) = word.text.split_once(marker.encoded()) {
                        filled.text = self.glue(&[before, input.text], word.span);
                    }
                }
                lines.extend((cut != line).then(|| Some(cut.into_bump_slice())));
            }
            lines.push(Some(line.into_bump_slice()));
        }
        lines
    }

    fn run_words(
        &mut self,
        words: Option<&'a [Arg<'a>]>,
        runs: &Runs,
        arguments: &'a [Arg<'a>],
        effect: Finding<'a>,
    ) -> Stream<'a> {
        let Some(mut words) = words else { return self.run_stdin(arguments, effect) };
        while let Some((first, rest)) = words.split_first().filter(|_| runs.assignments) {
            let Some((name, value)) = first.text.split_once('=') else { break };
            let (Some(name), false) = (name.known(), first.optional) else { break };
            let held = self.one(value);
            self.export(Finding::new(EffectKind::Env, first.span), name.into(), held);
            self.store(Variable { held, exported: true, ..Variable::inherited(name) }, first.span);
            words = rest;
            // Without a command, such a wrapper prints the environment.
            if words.is_empty() {
                self.record(Finding { kind: EffectKind::Reveal, cause: Cause::Command, ..effect });
            }
        }
        match self.joined(if runs.shell { words } else { &[] }) {
            Some(code) => self.child_shell(effect, arguments, |this| this.run_code(code)),
            None if words.is_empty() => Stream::Unknown,
            None => self.call(words),
        }
    }

    fn run_stdin(&mut self, arguments: &'a [Arg<'a>], effect: Finding<'a>) -> Stream<'a> {
        let text = if let Stream::Text(text) = self.state.stdin { text } else { Partial::UNKNOWN };
        // What an `echo` makes of its words depends on the shell, so a pipe is never taken as read.
        if self.scope().is_concurrent() && text.is_known() {
            self.opaque(effect.span, "runs shell text from a pipe");
        }
        self.state.stdin = Stream::Inherited;
        let arguments = self
            .list([Arg::new("sh", effect.span)].into_iter().chain(arguments.iter().copied()))
            .into_bump_slice();
        self.child_shell(effect, arguments, |this| this.run_code(Arg::new(text, effect.span)))
    }

    /// Runs `inner` in the shell that the call behind `effect` starts, whose `$0`, `$1` and so on are `arguments`.
    pub fn child_shell(
        &mut self,
        effect: Finding<'a>,
        arguments: &'a [Arg<'a>],
        inner: impl FnOnce(&mut Self) -> Outcome<'a>,
    ) -> Stream<'a> {
        let program = self.recorder.call_of(&effect).map_or("", |call| call.word);
        let dialect = self.dialect_of(program);
        let run = |this: &mut Self| {
            let lost = this.scope().may_have_lost_environment();
            let passed = this.state.variables.iter().map(|variable| match variable.held {
                Held::OneOf(_) | Held::Lines(_) if variable.exported && !lost && variable.name != "PWD" => {
                    Variable { read_only: false, ..*variable }
                }
                _ => Variable { held: Held::Unknown, read_only: false, ..*variable },
            });
            this.state.variables = this.list(passed).into_bump_slice();
            let (zero, positional) = match arguments {
                [first, rest @ ..] if !first.many && !first.optional => (this.one(first.text), rest),
                [only] => (
                    Held::OneOf(this.arena.alloc([only.text, "sh".into()])),
                    this.arena.alloc([Arg { optional: true, ..*only }]).as_slice(),
                ),
                _ => (
                    Held::Unknown,
                    this.list(arguments.iter().map(|arg| Arg { optional: true, ..*arg })).into_bump_slice(),
                ),
            };
            let home = lost.then_some(("HOME", Held::Unknown));
            for (name, held) in [("0", zero), ("@", Held::Array(positional))].into_iter().chain(home) {
                this.state.set(Variable { held, ..Variable::inherited(name) }, this.arena);
            }
            this.state.functions = &[];
            this.state.earlier_folders = &[];
            inner(this)
        };
        self.within(Construct::ChildShell(dialect), |this| this.subshell(run))
    }
}
