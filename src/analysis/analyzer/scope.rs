//! The state that holds inside one construct of the line, and the one way to enter and leave it.
//!
//! [`Analyzer::within`] runs code inside a [`Construct`]. The scope has two halves:
//!
//! - The [`Context`] flows inwards. Only entering changes it, and leaving restores all of it.
//! - The [`Marks`] flow outwards. Commands add to them, and they outlast a construct unless its arm in
//!   `leave` stops them. So a construct that forgets one adds doubt, and erases none.
//!
//! A few constructs also undo what happened in them, as a subshell does to the variables. That is their
//! [`Snapshot`].

use bumpalo::Bump;

use super::Analyzer;
use super::choices::Choices;
use crate::analysis::shell::dialect::Dialect;
use crate::analysis::shell::state::{State, Variable};
use crate::analysis::targets::disk_changes;
use crate::bash::Word;
use crate::model::Span;

/// Something that commands run inside of.
#[derive(Clone, Copy)]
pub enum Construct<'a> {
    /// One more level towards the limit on nesting.
    Nested,
    /// Shell text, such as the request's or that of an `eval`.
    Text(Source<'a>),
    /// One line of such text, which an error may end.
    Line,
    /// The passes over one command, one for each combination of choices.
    Command,
    /// A word or expression that bash may skip.
    Conditional,
    /// A loop that is not unrolled.
    Loop,
    /// One pass over a loop's body.
    LoopPass,
    /// A call of the function that was defined in this text.
    Function(Source<'a>),
    /// A copy of the shell.
    Subshell,
    /// A command whose output becomes a word.
    Capture,
    /// A command of a pipeline.
    Stage { is_last: bool, is_simple_after_pipe: bool },
    /// `<(…)` or `>(…)`.
    ProcessSubstitution,
    /// A shell that a program starts.
    ChildShell(Dialect),
    /// The command that a program runs for its caller.
    Wrapped { is_remote: bool, may_lose_environment: bool, repeats: bool },
    /// Words that may be a command.
    Guess,
    /// A trap that is run only to see what it does to the shell.
    Trial,
}

/// The text that is being run.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    pub heredocs: &'a [Word<'a>],
    /// For text that is not the request's own, as in `eval`, the span that stands for all of it.
    pub span: Option<Span>,
}

/// How the commands at hand come to run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Execution {
    Local,
    /// On another machine: calls count, and of effects only `opaque`, `destroy` and `publish`.
    Remote,
    /// Words that may be a command: calls are a maybe, and so are `destroy` and `publish`. Other effects do not count.
    Guessed,
}

/// It is not `Clone`, so nothing outside this file can save and restore it.
pub struct ShellScope<'a> {
    context: Context<'a>,
    marks: Marks<'a>,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    source: Source<'a>,
    execution: Execution,
    dialect: Dialect,
    depth: usize,
    is_conditional: bool,
    is_concurrent: bool,
    is_repeated: bool,
    /// Inside a loop of the running function, or of the line if there is none.
    is_in_loop: bool,
    is_called_in_loop: bool,
    is_simple_after_pipe: bool,
    output_is_read: bool,
}

#[derive(Clone, Copy, Default)]
struct Marks<'a> {
    escaped: Option<&'a State<'a>>,
    abandoned: Option<&'a State<'a>>,
    /// The latest of the running function's locals; `None` outside a function.
    locals: Option<&'a Local<'a>>,
    has_stray_output: bool,
    may_have_lost_environment: bool,
}

/// A variable as it was before a function made it local.
struct Local<'a> {
    hidden: Variable<'a>,
    earlier: Option<&'a Local<'a>>,
}

/// What leaving a construct goes back to. It is small, as each level of nesting has several on the stack.
struct Outer<'a> {
    context: Context<'a>,
    marks: Marks<'a>,
    snapshot: Snapshot<'a>,
}

/// What a construct undoes of the analyzer's other parts.
enum Snapshot<'a> {
    Nothing,
    Choices(Choices<'a>),
    State(State<'a>),
    DiskChanges(disk_changes::Checkpoint),
    Results(&'a Results<'a>),
}

struct Results<'a> {
    disk_changes: disk_changes::Checkpoint,
    recorded: super::recorder::Checkpoint,
    deferred: super::deferred::Checkpoint<'a>,
}

impl<'a> Analyzer<'a> {
    /// Runs `inner` inside the construct.
    #[inline]
    pub fn within<T>(&mut self, construct: Construct<'a>, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.enter(construct);
        let result = inner(self);
        self.leave(construct, outer);
        result
    }

    // Each caller names its construct, so nearly all of this folds away. Unoptimised, it would only fill the stack.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn enter(&mut self, construct: Construct<'a>) -> Outer<'a> {
        let outer = Outer {
            context: self.scope.context,
            marks: self.scope.marks,
            snapshot: self.snapshot(construct),
        };
        let ShellScope { context, marks } = &mut self.scope;
        match construct {
            Construct::Nested => context.depth += 1,
            Construct::Text(source) => {
                context.source = source;
                context.is_simple_after_pipe = false;
            }
            Construct::Line => marks.abandoned = None,
            Construct::Conditional => context.is_conditional = true,
            Construct::Loop => context.is_repeated = true,
            Construct::LoopPass => {
                context.is_in_loop = true;
                marks.escaped = None;
            }
            Construct::Function(source) => {
                context.source = source;
                context.is_called_in_loop |= std::mem::take(&mut context.is_in_loop);
                context.is_simple_after_pipe = false;
                marks.escaped = None;
                marks.locals =
                    Some(self.arena.alloc(Local { hidden: self.state.variable("@"), earlier: None }));
            }
            Construct::Subshell => {
                context.is_conditional = false;
                marks.escaped = None;
                marks.abandoned = None;
                marks.has_stray_output = false;
            }
            Construct::Capture => {
                context.output_is_read = true;
                context.is_simple_after_pipe = false;
            }
            Construct::Stage { is_last, is_simple_after_pipe } => {
                context.is_simple_after_pipe = is_simple_after_pipe;
                context.is_concurrent = true;
                context.output_is_read |= !is_last;
            }
            Construct::ProcessSubstitution => context.is_concurrent = true,
            Construct::ChildShell(dialect) => {
                context.dialect = dialect;
                marks.locals = None;
            }
            Construct::Wrapped { is_remote, may_lose_environment, repeats } => {
                if is_remote {
                    context.execution = context.execution.max(Execution::Remote);
                }
                context.is_repeated |= repeats;
                marks.may_have_lost_environment |= is_remote || may_lose_environment;
            }
            Construct::Guess => context.execution = Execution::Guessed,
            Construct::Command | Construct::Trial => {}
        }
        outer
    }

    #[inline]
    fn leave(&mut self, construct: Construct<'a>, outer: Outer<'a>) {
        self.scope.context = outer.context;
        self.restore(outer.snapshot);
        let marks = &mut self.scope.marks;
        match construct {
            Construct::Nested
            | Construct::Text(_)
            | Construct::Command
            | Construct::Conditional
            | Construct::Loop
            | Construct::Capture
            | Construct::Stage { .. }
            | Construct::ProcessSubstitution
            | Construct::Guess
            | Construct::Trial => {}
            Construct::Line => marks.abandoned = outer.marks.abandoned,
            // A `break` or `continue` may leave outer loops too.
            Construct::LoopPass => marks.escaped = join(outer.marks.escaped, marks.escaped, self.arena),
            Construct::Function(_) => {
                marks.escaped = outer.marks.escaped;
                marks.locals = outer.marks.locals;
            }
            Construct::Subshell => {
                *marks = Marks { may_have_lost_environment: marks.may_have_lost_environment, ..outer.marks };
            }
            Construct::ChildShell(_) => marks.locals = outer.marks.locals,
            Construct::Wrapped { .. } => {
                marks.may_have_lost_environment = outer.marks.may_have_lost_environment
            }
        }
    }

    #[inline]
    fn snapshot(&mut self, construct: Construct<'a>) -> Snapshot<'a> {
        match construct {
            Construct::Command => Snapshot::Choices(std::mem::replace(&mut self.choices, Choices::open())),
            Construct::Subshell => Snapshot::State(self.state),
            Construct::Guess | Construct::Wrapped { is_remote: true, .. } => {
                Snapshot::DiskChanges(self.disk_changes.checkpoint())
            }
            Construct::Trial => Snapshot::Results(self.arena.alloc(Results {
                disk_changes: self.disk_changes.checkpoint(),
                recorded: self.recorder.checkpoint(),
                deferred: self.deferred.checkpoint(),
            })),
            _ => Snapshot::Nothing,
        }
    }

    #[inline]
    fn restore(&mut self, snapshot: Snapshot<'a>) {
        match snapshot {
            Snapshot::Nothing => {}
            Snapshot::Choices(choices) => self.choices = choices,
            Snapshot::State(state) => self.state = state,
            Snapshot::DiskChanges(checkpoint) => self.disk_changes.roll_back(checkpoint),
            Snapshot::Results(results) => {
                self.disk_changes.roll_back(results.disk_changes);
                self.deferred.roll_back(results.deferred);
                // Past a limit, the finding that says so must stay.
                if !self.budget.is_exhausted() {
                    self.recorder.roll_back(results.recorded);
                }
            }
        }
    }

    pub fn scope(&self) -> &ShellScope<'a> {
        &self.scope
    }

    /// Notes that a `break`, `continue`, `return` or `exit` may leave in `state`.
    pub fn may_escape(&mut self, state: State<'a>) {
        self.scope.marks.escaped = join(self.scope.marks.escaped, Some(self.arena.alloc(state)), self.arena);
    }

    /// Notes that an error may end the line, or the subshell, here.
    pub fn may_abandon(&mut self) {
        self.may_abandon_in(self.state);
    }

    pub fn may_abandon_in(&mut self, state: State<'a>) {
        self.scope.marks.abandoned = Some(self.arena.alloc(self.or_abandoned(state)));
    }

    /// Notes that something other than the command at hand may write to the standard output.
    pub fn note_stray_output(&mut self) {
        self.scope.marks.has_stray_output = true;
    }

    /// Notes that variables may be gone from the environment.
    pub fn may_lose_environment(&mut self) {
        self.scope.marks.may_have_lost_environment = true;
    }

    /// Notes that the running function hides this variable with a local.
    pub fn hide_by_local(&mut self, hidden: Variable<'a>) {
        if let earlier @ Some(_) = self.scope.marks.locals {
            self.scope.marks.locals = Some(self.arena.alloc(Local { hidden, earlier }));
        }
    }
}

fn join<'a>(
    first: Option<&'a State<'a>>,
    second: Option<&'a State<'a>>,
    arena: &'a Bump,
) -> Option<&'a State<'a>> {
    match (first, second) {
        (Some(first), Some(second)) => Some(arena.alloc(first.join(*second, arena))),
        _ => first.or(second),
    }
}

impl<'a> ShellScope<'a> {
    pub(super) fn of_request() -> Self {
        let context = Context {
            source: Source::default(),
            execution: Execution::Local,
            dialect: Dialect::BashOrZsh,
            depth: 0,
            is_conditional: false,
            is_concurrent: false,
            is_repeated: false,
            is_in_loop: false,
            is_called_in_loop: false,
            is_simple_after_pipe: false,
            output_is_read: false,
        };
        Self { context, marks: Marks::default() }
    }

    pub fn source(&self) -> Source<'a> {
        self.context.source
    }

    /// The part of the request that stands for `span` of the text at hand.
    pub fn span_in_request(&self, span: Span) -> Span {
        self.context.source.span.unwrap_or(span)
    }

    pub fn execution(&self) -> Execution {
        self.context.execution
    }

    pub fn is_guess(&self) -> bool {
        self.context.execution == Execution::Guessed
    }

    pub fn dialect(&self) -> Dialect {
        self.context.dialect
    }

    pub fn depth(&self) -> usize {
        self.context.depth
    }

    /// Whether bash may skip the word or expression at hand.
    pub fn is_conditional(&self) -> bool {
        self.context.is_conditional
    }

    /// Whether this is inside a pipeline or a process substitution.
    pub fn is_concurrent(&self) -> bool {
        self.context.is_concurrent
    }

    /// Whether the command at hand may run more often than it is analysed.
    pub fn is_repeated(&self) -> bool {
        self.context.is_repeated
    }

    /// Whether later commands of the line may run before the one at hand.
    pub fn is_unordered(&self) -> bool {
        self.context.is_concurrent || self.context.is_repeated
    }

    /// Whether a `break` or `continue` here may reach a loop around the running function.
    pub fn may_leave_callers_loop(&self, has_count: bool) -> bool {
        self.context.is_called_in_loop && (has_count || !self.context.is_in_loop)
    }

    /// Whether the command at hand is a simple one that stands right after a `|`.
    pub fn is_simple_after_pipe(&self) -> bool {
        self.context.is_simple_after_pipe
    }

    /// Whether something on the line reads what the command at hand prints.
    pub fn output_is_read(&self) -> bool {
        self.context.output_is_read
    }

    /// A state that covers those in which a `break`, `continue`, `return` or `exit` left.
    pub fn escaped(&self) -> Option<State<'a>> {
        self.marks.escaped.copied()
    }

    /// A state that covers those in which an error may have ended the line.
    pub fn abandoned(&self) -> Option<State<'a>> {
        self.marks.abandoned.copied()
    }

    pub fn is_in_function(&self) -> bool {
        self.marks.locals.is_some()
    }

    /// The variables that the running function's locals hide, the latest first.
    pub fn hidden_by_locals(&self) -> impl Iterator<Item = Variable<'a>> {
        std::iter::successors(self.marks.locals, |local| local.earlier).map(|local| local.hidden)
    }

    pub fn has_stray_output(&self) -> bool {
        self.marks.has_stray_output
    }

    pub fn may_have_lost_environment(&self) -> bool {
        self.marks.may_have_lost_environment
    }
}
