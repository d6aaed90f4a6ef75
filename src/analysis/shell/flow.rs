//! Lists, pipelines, subshells, functions and traps: the order in which commands run.

use bumpalo::Bump;

use super::state::{Function, Held, State, Variable};
use super::stream::Stream;
use crate::analysis::analyzer::Source;
use crate::analysis::{Analyzer, Finding, List};
use crate::automaton::Arg;
use crate::bash::{self, Chain, Command, CommandKind, Pipeline, Runs};
use crate::model::{EffectKind, Span, partial};

const MOST_FUNCTIONS: usize = 128;

/// The states in which a command may end, and what it printed.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    pub success: Option<State<'a>>,
    pub failure: Option<State<'a>>,
    pub output: Stream<'a>,
}

#[derive(Clone, Copy)]
pub struct Trap<'a> {
    pub code: Arg<'a>,
    /// It runs only when nothing else will.
    pub at_exit: bool,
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
    pub fn run_text(&mut self, text: &'a str, span: Option<Span>) -> Outcome<'a> {
        let source = Source { heredocs: &[], span: self.source.span.or(span) };
        let outer = std::mem::replace(&mut self.source, source);
        let within_budget = self.spend(span.map_or(0, |_| text.len() / 16), Span::default());
        let outcome = match within_budget.then(|| bash::parse(text, self.arena, self.depth)) {
            Some(Ok(script)) => {
                if script.differs_in_posix && self.dialect.may_be_posix() {
                    self.opaque(Span::default(), "has bash syntax that `sh` may run as something else");
                }
                if let Some(difference) = script.zsh_difference.filter(|_| self.dialect.may_be_zsh()) {
                    self.record(
                        Finding::new(EffectKind::Opaque, difference.span)
                            .on(crate::analysis::Target::Name(difference.message))
                            .noting("cannot be read"),
                    );
                }
                self.source.heredocs = script.heredocs;
                self.run_lines(text, script.list)
            }
            Some(Err(error)) => {
                self.record(
                    Finding::new(EffectKind::Opaque, error.span)
                        .on(crate::analysis::Target::Name(error.message))
                        .noting("cannot be read"),
                );
                self.mention(Finding::new(EffectKind::Opaque, Span::new(0, text.len())), text);
                self.run_lines_before(text, error.span.start())
            }
            None => self.ended(Stream::Unknown),
        };
        self.source = outer;
        outcome
    }

    /// Bash runs each whole line before it reads the next, so those before a syntax error count.
    fn run_lines_before(&mut self, text: &'a str, error: usize) -> Outcome<'a> {
        let before = text.get(..error).and_then(|before| before.rsplit_once('\n'));
        if let Some(Ok(script)) = before.map(|(lines, _)| bash::parse(lines, self.arena, self.depth)) {
            self.source.heredocs = script.heredocs;
            self.run_list(script.list);
        }
        self.ended(Stream::Unknown)
    }

    pub fn run_list(&mut self, list: &'a [Chain<'a>]) -> Outcome<'a> {
        let mut outcome = Outcome { success: Some(self.state), failure: None, output: Stream::EMPTY };
        for chain in list {
            self.resume(outcome.any(self.arena));
            let next = if chain.background {
                self.placed.unordered = true;
                let output = self.subshell(|this| this.run_chain(chain));
                // It may print at any later time.
                self.ended(if output == Stream::EMPTY { output } else { Stream::Unknown })
            } else {
                self.run_chain(chain)
            };
            outcome = Outcome { output: outcome.output.then(next.output, self.arena), ..next };
        }
        outcome
    }

    fn run_chain(&mut self, chain: &'a Chain<'a>) -> Outcome<'a> {
        let Some((first, rest)) = chain.pipelines.split_first() else { return self.ended(Stream::EMPTY) };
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
        let concurrent = std::mem::replace(&mut self.placed.concurrent, true);
        let mut stream = None;
        let is_read = self.output_is_read;
        for (place, command) in commands.iter().enumerate() {
            let is_last = place + 1 == commands.len();
            self.output_is_read = is_read || !is_last;
            let stdin = stream.unwrap_or(self.state.stdin);
            let command = if place > 0 { self.with_pipe_as_input(command) } else { command };
            let output = if is_last && self.dialect.may_be_zsh() {
                self.run_last_stage(command, stdin)
            } else {
                self.subshell(|this| {
                    this.state.stdin = stdin;
                    this.run_command(command)
                })
            };
            stream =
                Some(if !is_last && self.copies_output_to_pipe(command) { Stream::Unknown } else { output });
        }
        self.placed.concurrent = concurrent;
        self.ended(stream.unwrap_or(Stream::EMPTY))
    }

    /// Runs `inner` in a copy of the shell, for what it prints.
    pub fn capture(&mut self, inner: impl FnOnce(&mut Self) -> Outcome<'a>) -> Stream<'a> {
        let outer = std::mem::replace(&mut self.output_is_read, true);
        let output = self.subshell(inner);
        self.output_is_read = outer;
        output
    }

    /// Runs `inner` in a copy of the shell, and returns what it printed.
    pub fn subshell(&mut self, inner: impl FnOnce(&mut Self) -> Outcome<'a>) -> Stream<'a> {
        let (state, escaped, stray) =
            (self.state, self.escaped.take(), std::mem::take(&mut self.stray_output));
        let (conditional, locals) = (std::mem::take(&mut self.conditional), self.locals.clone());
        let abandoned = self.abandoned.take();
        let outcome = inner(self);
        let is_abandoned = std::mem::replace(&mut self.abandoned, abandoned).is_some();
        let cut_short = self.escaped.is_some() || self.stray_output || is_abandoned;
        let consumed = self.state.stdin != state.stdin && !self.placed.concurrent;
        (self.state, self.escaped, self.conditional, self.locals) = (state, escaped, conditional, locals);
        if consumed && state.stdin != Stream::Inherited {
            self.state.stdin = Stream::Unknown;
        }
        let output = match outcome.output {
            _ if self.stray_output => Stream::Unknown,
            output if cut_short => output.loosened(self.arena),
            output => output,
        };
        self.stray_output = stray;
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
        if self.trapped.is_some() {
            self.trapped = join(self.trapped, outcome.any(self.arena), self.arena);
        }
        outcome
    }

    pub fn define(&mut self, name: &'a str, body: &'a Command<'a>) {
        let function = Function { name, body, source: self.source, certain: true };
        if self.defined.iter().all(|(known, _)| !std::ptr::eq(known.body, body)) {
            self.defined.push((function, false));
        }
        if self.defined.len() > MOST_FUNCTIONS {
            return self.give_up(body.span, "is past the limit of 128 functions");
        }
        if name.starts_with("command_not_found_handle")
            || name.starts_with("TRAP")
            || matches!(name, "chpwd" | "zsh_directory_name")
        {
            self.opaque(body.span, "is a function that the shell calls by itself");
        }
        let others = self.state.functions.iter().copied().filter(|other| other.name != name);
        self.state.functions = self.list(others.chain([function])).into_bump_slice();
    }

    pub fn call_function(&mut self, function: Function<'a>, args: &'a [Arg<'a>]) -> Outcome<'a> {
        self.defined
            .iter_mut()
            .filter(|(known, _)| std::ptr::eq(known.body, function.body))
            .for_each(|(_, called)| *called = true);
        let saved = self.list([self.state.variable("@")]);
        let outer =
            (self.locals.replace(saved), self.escaped, std::mem::replace(&mut self.source, function.source));
        self.escaped = None;
        self.state.set(Variable { held: Held::Array(args), ..Variable::inherited("@") }, self.arena);
        let outcome = self.run_command(function.body);
        let output =
            if self.escaped.is_some() { outcome.output.loosened(self.arena) } else { outcome.output };
        let state = join(outcome.any(self.arena), self.escaped, self.arena);
        let locals = std::mem::replace(&mut self.locals, outer.0).unwrap_or_else(|| List::new_in(self.arena));
        self.source = outer.2;
        let state = state.map(|mut state| {
            for variable in locals.iter().rev() {
                // `local` may not have run on every way through the function.
                let held = if variable.name == "@" {
                    variable.held
                } else {
                    variable.held.join(state.variable(variable.name).held, self.arena)
                };
                state.set(Variable { held, ..*variable }, self.arena);
            }
            state
        });
        self.escaped = outer.1;
        self.resume(state);
        Outcome { success: state, failure: state, output }
    }

    /// Runs what the line left for later: traps, and functions that it never called.
    pub fn run_leftovers(&mut self) {
        let (mut traps, mut functions) = (0, 0);
        loop {
            let last = self.state;
            if let Some(trap) = self.traps.get(traps).copied() {
                traps += 1;
                self.resume(self.trapped);
                let before = self.state;
                let after = self.run_code(trap.code).any(self.arena);
                if !trap.at_exit
                    && (after.is_some_and(|after| after != before) || self.changes_fresh_shell(trap))
                {
                    self.opaque(trap.code.span, "may change the shell between any two commands");
                }
            } else if let Some((function, called)) = self.defined.get(functions).copied() {
                functions += 1;
                if !called {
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
        let counts = (self.findings.len(), self.calls.len(), self.traps.len());
        let (trapped, placed) = (self.trapped, self.placed.clone());
        let fresh =
            State { functions: self.state.functions, ..State::start(self.arena.alloc([self.setting.cwd])) };
        self.state = fresh;
        let after = self.run_code(trap.code).any(self.arena);
        // Past a limit, the finding that says so must stay.
        if self.spend(0, trap.code.span) {
            self.findings.truncate(counts.0);
            self.calls.truncate(counts.1);
        }
        self.traps.truncate(counts.2);
        (self.trapped, self.placed) = (trapped, placed);
        after.is_some_and(|after| {
            after.folders != fresh.folders
                || after.variables.iter().any(|variable| variable.held != Held::Inherited)
        })
    }

    /// Runs a word as shell text. What is known of it counts even where the rest is `opaque`.
    pub fn run_code(&mut self, code: Arg<'a>) -> Outcome<'a> {
        let is_readable =
            code.text.chars().all(|c| !partial::is_hole(c) || c == partial::NUMBER || c == partial::HASH);
        if !is_readable || code.many {
            self.opaque(code.span, "is run as shell text, and is not known");
            self.mention(Finding::new(EffectKind::Opaque, code.span), code.text);
        }
        // A program may have printed several numbers or hashes, and a line ends after the first.
        for (at, hole) in code.text.match_indices(partial::is_hole).filter(|_| is_readable) {
            let start = code.text.get(..at + hole.len()).filter(|start| start.len() < code.text.len());
            if let Some(start) = start
                && self.spend(1 + start.len() / 16, code.span)
                && bash::parse(start, self.arena, self.depth).is_ok()
            {
                self.nested(code.span, |this| this.subshell(|this| this.run_text(start, Some(code.span))));
            }
        }
        let outcome = self.nested(code.span, |this| this.run_text(code.text, Some(code.span)));
        outcome.unwrap_or_else(|| self.ended(Stream::Unknown))
    }
}
