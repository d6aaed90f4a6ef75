//! Lists, pipelines, subshells, functions and traps: the order in which commands run.

use bumpalo::Bump;

use super::simple::DECLARATIONS;
use super::state::{Function, Held, State, Variable};
use super::stream::Stream;
use crate::analysis::analyzer::{Construct, Source, Trap};
use crate::analysis::{Analyzer, Finding};
use crate::automaton::Arg;
use crate::bash::{self, Chain, Command, CommandKind, Pipeline, Runs};
use crate::model::{EffectKind, Partial, Span};

const MOST_FUNCTIONS: usize = 128;

/// The states in which a command may end, and what it printed.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    pub success: Option<State<'a>>,
    pub failure: Option<State<'a>>,
    pub output: Stream<'a>,
}

pub fn join<'a>(first: Option<State<'a>>, second: Option<State<'a>>, arena: &'a Bump) -> Option<State<'a>> {
    match (first, second) {
        (Some(first), Some(second)) => Some(first.join(second, arena)),
        _ => first.or(second),
    }
}

impl<'a> Outcome<'a> {
    pub fn or(self, other: Self, arena: &'a Bump) -> Self {
        Self {
            success: join(self.success, other.success, arena),
            failure: join(self.failure, other.failure, arena),
            output: self.output.or(other.output, arena),
        }
    }

    /// `None` if the shell does not go on, as after `exit`.
    pub fn any(self, arena: &'a Bump) -> Option<State<'a>> {
        join(self.success, self.failure, arena)
    }

    pub fn map(self, change: impl Fn(State<'a>) -> State<'a>) -> Self {
        Self { success: self.success.map(&change), failure: self.failure.map(&change), ..self }
    }
}

impl<'a> Analyzer<'a> {
    /// The outcome of a command that leaves the state as it is now, and may fail.
    pub fn ended(&self, output: Stream<'a>) -> Outcome<'a> {
        Outcome { success: Some(self.state), failure: Some(self.state), output }
    }

    /// Goes on from `state`. Code that cannot be reached still counts, in the state at hand.
    pub fn resume(&mut self, state: Option<State<'a>>) {
        self.state = state.unwrap_or(self.state);
    }

    /// Runs shell text in the current shell. `span` stands for all of it unless it is the request.
    pub fn run_text(&mut self, text: Partial<'a>, span: Option<Span>) -> Outcome<'a> {
        let source = Source { heredocs: &[], span: self.scope().source().span.or(span) };
        self.within(Construct::Text(source), |this| {
            if this.spend(span.map_or(0, |_| text.len() / 16), Span::default()) {
                this.parse_and_run(text.encoded())
            } else {
                this.ended(Stream::Unknown)
            }
        })
    }

    /// The parser takes a hole for a letter, so the holes come back in the words of its tree.
    fn parse_and_run(&mut self, text: &'a str) -> Outcome<'a> {
        match bash::parse(text, self.arena, self.scope().depth()) {
            Ok(script) => {
                if script.differs_in_posix && self.scope().dialect().may_be_posix() {
                    self.opaque(Span::default(), "has bash syntax that `sh` may run as something else");
                }
                if let Some(difference) =
                    script.zsh_difference.filter(|_| self.scope().dialect().may_be_zsh())
                {
                    self.unreadable(difference.span, difference.message);
                }
                let source = Source { heredocs: script.heredocs, ..self.scope().source() };
                self.within(Construct::Text(source), |this| this.run_lines(text, script.list))
            }
            Err(error) => {
                self.unreadable(error.span, error.message);
                self.mention(Finding::new(EffectKind::Opaque, Span::new(0, text.len())), text.into());
                self.run_lines_before(text, error.span.start())
            }
        }
    }

    /// Bash runs each whole line before it reads the next, so those before a syntax error count.
    fn run_lines_before(&mut self, text: &'a str, error: usize) -> Outcome<'a> {
        let before = text.get(..error).and_then(|before| before.rsplit_once('\n'));
        if let Some(Ok(script)) =
            before.map(|(lines, _)| bash::parse(lines, self.arena, self.scope().depth()))
        {
            let source = Source { heredocs: script.heredocs, ..self.scope().source() };
            self.within(Construct::Text(source), |this| this.run_list(script.list));
        }
        self.ended(Stream::Unknown)
    }

    pub fn run_list(&mut self, list: &'a [Chain<'a>]) -> Outcome<'a> {
        let mut outcome = Outcome { success: Some(self.state), failure: None, output: Stream::EMPTY };
        for chain in list {
            self.resume(outcome.any(self.arena));
            let next = if chain.background {
                self.disk_changes.note_background_job();
                let output = self.run_in_background(chain);
                // It may print at any later time.
                self.ended(if output == Stream::EMPTY { output } else { Stream::Unknown })
            } else {
                self.run_chain(chain.pipelines)
            };
            outcome = Outcome { output: outcome.output.then(next.output, self.arena), ..next };
        }
        outcome
    }

    /// In `a && b &`, zsh runs `a` in the shell itself. Afterwards the state covers both shells'.
    #[cold]
    fn run_in_background(&mut self, chain: &'a Chain<'a>) -> Stream<'a> {
        let (leading, last) = match chain.pipelines {
            [leading @ .., last] if !leading.is_empty() && self.scope().dialect().may_be_zsh() => {
                (leading, last)
            }
            pipelines => return self.subshell(|this| this.run_chain(pipelines)),
        };
        let before = self.state;
        let outcome = self.run_chain(leading);
        self.resume(if last.runs == Runs::OnFailure {
            outcome.failure.or(outcome.success)
        } else {
            outcome.success.or(outcome.failure)
        });
        let stdin = self.state.stdin;
        let output = self.subshell(|this| this.run_pipeline(last));
        let mut after = outcome.any(self.arena).unwrap_or(before);
        if self.state.stdin != stdin {
            after.stdin = self.state.stdin;
        }
        self.state = before.join(after, self.arena);
        outcome.output.then(output, self.arena)
    }

    fn run_chain(&mut self, pipelines: &'a [Pipeline<'a>]) -> Outcome<'a> {
        let Some((first, rest)) = pipelines.split_first() else { return self.ended(Stream::EMPTY) };
        let mut outcome = self.run_pipeline(first);
        for pipeline in rest {
            let on_success = pipeline.runs != Runs::OnFailure;
            let (taken, skipped) = if on_success {
                (outcome.success, outcome.failure)
            } else {
                (outcome.failure, outcome.success)
            };
            self.resume(taken.or(skipped));
            let next = self.run_pipeline(pipeline);
            let printed =
                if skipped.is_some() { next.output.or(Stream::EMPTY, self.arena) } else { next.output };
            outcome = Outcome {
                success: join(next.success, skipped.filter(|_| !on_success), self.arena),
                failure: join(next.failure, skipped.filter(|_| on_success), self.arena),
                output: outcome.output.then(printed, self.arena),
            };
        }
        outcome
    }

    fn run_pipeline(&mut self, pipeline: &'a Pipeline<'a>) -> Outcome<'a> {
        let before = self.state;
        let mut outcome = match pipeline.commands {
            [only] => self.run_command(only),
            commands => self.run_stages(commands),
        };
        if pipeline.timed {
            outcome = self.or_unchanged_in_zsh(outcome, before);
        }
        if pipeline.negated {
            Outcome { success: outcome.failure, failure: outcome.success, ..outcome }
        } else {
            outcome
        }
    }

    fn run_stages(&mut self, commands: &'a [Command<'a>]) -> Outcome<'a> {
        let mut stream = None;
        for (index, command) in commands.iter().enumerate() {
            let is_last = index + 1 == commands.len();
            let command = if index > 0 { self.with_pipe_as_input(command) } else { command };
            let is_simple_after_pipe = index > 0 && matches!(command.kind, CommandKind::Simple { .. });
            let output = self.within(Construct::Stage { is_last, is_simple_after_pipe }, |this| {
                if is_last && this.scope().dialect().may_be_zsh() {
                    return this.run_last_stage(command, stream);
                }
                this.subshell_reading(stream, |this| this.run_command(command))
            });
            stream =
                Some(if !is_last && self.copies_output_to_pipe(command) { Stream::Unknown } else { output });
        }
        self.ended(stream.unwrap_or(Stream::EMPTY))
    }

    /// Runs a substitution's commands, for what they print.
    pub fn capture(&mut self, list: &'a [Chain<'a>], own_input: Option<Stream<'a>>) -> Stream<'a> {
        let stdin = self.state.stdin;
        let output = self
            .within(Construct::Capture, |this| this.subshell_reading(own_input, |this| this.run_list(list)));
        // They may as well have left the input whole for the command that they stand in.
        if self.state.stdin != stdin && self.either_way("the input is read") == Some(false) {
            self.state.stdin = stdin;
        }
        output
    }

    /// A [`Self::subshell`] that leaves this shell's input alone if it has its own.
    pub fn subshell_reading(
        &mut self,
        own_input: Option<Stream<'a>>,
        inner: impl FnOnce(&mut Self) -> Outcome<'a>,
    ) -> Stream<'a> {
        let shared = self.state.stdin;
        self.state.stdin = own_input.unwrap_or(shared);
        let output = self.subshell(inner);
        if own_input.is_some() {
            self.state.stdin = shared;
        }
        output
    }

    /// Runs `inner` in a copy of the shell, and returns what it printed.
    pub fn subshell(&mut self, inner: impl FnOnce(&mut Self) -> Outcome<'a>) -> Stream<'a> {
        let stdin = self.state.stdin;
        let (output, has_read) = self.within(Construct::Subshell, |this| {
            let Outcome { success, failure, output } = inner(this);
            let scope = this.scope();
            let output = if scope.has_stray_output() {
                Stream::Unknown
            } else if scope.escaped().is_some() || scope.abandoned().is_some() {
                output.loosened(this.arena)
            } else {
                output
            };
            let ends = [success, failure, scope.escaped(), scope.abandoned()];
            (output, ends.iter().flatten().any(|state| state.stdin != stdin))
        });
        // The input is shared, so what the copy has read is gone for this shell too.
        if has_read && stdin != Stream::Inherited {
            self.state.stdin = Stream::Unknown;
        }
        output
    }

    pub fn run_command(&mut self, command: &'a Command<'a>) -> Outcome<'a> {
        let outcome = match command.kind {
            CommandKind::Simple { assignments, words } if self.spend(1, command.span) => {
                Some(self.each_choice(command.span, |this| this.run_simple(command, assignments, words)))
            }
            _ => self.nested(command.span, |this| {
                this.each_choice(command.span, |this| {
                    this.redirected(command, |this| this.run_compound(command))
                })
            }),
        };
        let outcome = outcome.unwrap_or_else(|| self.ended(Stream::Unknown));
        if self.deferred.trap_state().is_some() {
            self.deferred.may_trap_in(outcome.any(self.arena), self.arena);
        }
        outcome
    }

    pub fn define(&mut self, name: &'a str, body: &'a Command<'a>) {
        let function = Function { name, body, source: self.scope().source(), certain: true };
        self.deferred.define(function);
        if self.deferred.definitions().len() > MOST_FUNCTIONS {
            return self.give_up(body.span, "is past the limit of 128 functions");
        }
        if name.starts_with("command_not_found_handle")
            || name.starts_with("TRAP")
            || matches!(name, "chpwd" | "zsh_directory_name")
        {
            self.opaque(body.span, "is a function that the shell calls by itself");
        } else if DECLARATIONS.contains(&name) {
            self.opaque(body.span, "hides a builtin whose words are expanded in a way of their own");
        }
        let others = self.state.functions.iter().copied().filter(|other| other.name != name);
        self.state.functions = self.list(others.chain([function])).into_bump_slice();
    }

    #[cold]
    pub fn call_function(&mut self, function: Function<'a>, args: &'a [Arg<'a>]) -> Outcome<'a> {
        self.deferred.note_call(function);
        self.within(Construct::Function(function.source), |this| {
            this.state.set(Variable { held: Held::Array(args), ..Variable::inherited("@") }, this.arena);
            let outcome = this.run_command(function.body);
            let escaped = this.scope().escaped();
            let output = if escaped.is_some() { outcome.output.loosened(this.arena) } else { outcome.output };
            let state =
                join(outcome.any(this.arena), escaped, this.arena).map(|state| this.without_locals(state));
            this.resume(state);
            Outcome { success: state, failure: state, output }
        })
    }

    /// The state once the running function has returned.
    fn without_locals(&self, mut state: State<'a>) -> State<'a> {
        for variable in self.scope().hidden_by_locals() {
            // `local` may not have run on every way through the function.
            let held = if variable.name == "@" {
                variable.held
            } else {
                variable.held.join(state.variable(variable.name).held, self.arena)
            };
            state.set(Variable { held, ..variable }, self.arena);
        }
        state
    }

    /// Runs what the line left for later: traps, and functions that it never called.
    pub fn run_leftovers(&mut self) {
        let (mut traps, mut functions) = (0, 0);
        loop {
            let last = self.state;
            if let Some(trap) = self.deferred.traps().get(traps).copied() {
                traps += 1;
                self.resume(self.deferred.trap_state());
                let before = self.state;
                let after = self.run_code(trap.code).any(self.arena);
                if !trap.at_exit
                    && (after.is_some_and(|after| after != before) || self.changes_fresh_shell(trap))
                {
                    self.opaque(trap.code.span, "may change the shell between any two commands");
                }
            } else if let Some(definition) = self.deferred.definitions().get(functions).copied() {
                functions += 1;
                if !definition.is_called {
                    let function = definition.function;
                    self.call_function(function, self.arena.alloc([Arg::anything(function.body.span)]));
                }
            } else {
                break;
            }
            self.state = last;
            if !self.spend(1, Span::default()) {
                break;
            }
        }
    }

    /// Whether the trap sets a variable or the folder, which does not show where those are unknown anyway.
    fn changes_fresh_shell(&mut self, trap: Trap<'a>) -> bool {
        let fresh = State {
            functions: self.state.functions,
            ..State::start(self.arena.alloc([self.setting.cwd.into()]))
        };
        self.state = fresh;
        let after = self.within(Construct::Trial, |this| {
            let after = this.run_code(trap.code).any(this.arena);
            this.spend(0, trap.code.span);
            after
        });
        after.is_some_and(|after| {
            after.folders != fresh.folders
                || after.variables.iter().any(|variable| variable.held != Held::Inherited)
        })
    }
}
