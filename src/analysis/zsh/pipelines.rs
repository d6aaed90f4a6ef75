//! Pipelines in zsh: the last command runs in the shell itself, and a pipe is one redirection among others.

use crate::analysis::Analyzer;
use crate::analysis::shell::flow::Outcome;
use crate::analysis::shell::state::State;
use crate::analysis::shell::stream::Stream;
use crate::bash::{Command, Part, Redirect, RedirectKind, Word};
use crate::model::Span;

impl<'a> Analyzer<'a> {
    /// Runs a pipeline's last command. Afterwards the state covers both bash's, which is as it was, and zsh's.
    pub fn run_last_stage(&mut self, command: &'a Command<'a>, pipe: Option<Stream<'a>>) -> Stream<'a> {
        let (mut ended, mut escaped, mut abandoned) = (None, None, None);
        let (outer_locals, mut locals) = (self.scope().hidden_by_locals().count(), self.list([]));
        let output = self.subshell_reading(pipe, |this| {
            let outcome = this.run_command(command);
            ended = outcome.any(this.arena);
            escaped = this.scope().escaped();
            abandoned = this.scope().abandoned();
            locals.extend(this.scope().hidden_by_locals());
            outcome
        });
        locals.iter().rev().skip(outer_locals).for_each(|hidden| self.hide_by_local(*hidden));
        let (before, arena) = (self.state, self.arena);
        let covering = |state: State<'a>| before.join(State { stdin: before.stdin, ..state }, arena);
        if let Some(state) = escaped {
            self.may_escape(covering(state));
        }
        if let Some(state) = abandoned {
            self.state = covering(state);
            self.may_fail_in_zsh();
        }
        self.state = ended.map_or(before, covering);
        output
    }

    /// The command that follows a pipe, with the pipe as its first redirection if it has another input.
    pub fn with_pipe_as_input(&self, command: &'a Command<'a>) -> &'a Command<'a> {
        if !self.scope().dialect().may_be_zsh()
            || command.redirects.iter().all(|redirect| redirect.number() != Some(0))
        {
            return command;
        }
        let kind = RedirectKind::DuplicateInput(Word { parts: &[Part::Bare("0")], span: command.span });
        let pipe = Redirect { descriptor: crate::bash::Descriptor::Default, kind, span: command.span };
        let redirects = self.list([pipe].into_iter().chain(command.redirects.iter().copied()));
        self.arena.alloc(Command { redirects: redirects.into_bump_slice(), ..*command })
    }

    /// The input of a substitution, unless it is that of the command at hand. zsh expands a simple command's
    /// words before it connects the pipe.
    pub fn input_of_substitution(&mut self, span: Span) -> Option<Stream<'a>> {
        (self.scope().is_simple_after_pipe() && self.reads_as_zsh(span)).then_some(Stream::Inherited)
    }

    /// Whether the pipe after the command may get a copy of what is redirected elsewhere.
    pub fn copies_output_to_pipe(&self, command: &Command<'_>) -> bool {
        self.scope().dialect().may_be_zsh()
            && command.redirects.iter().any(|redirect| redirect.number() == Some(1))
    }

    /// The outcome of a command that zsh may refuse or run in a subshell, so that the state stays `before`.
    pub fn or_unchanged_in_zsh(&mut self, outcome: Outcome<'a>, before: State<'a>) -> Outcome<'a> {
        if !self.scope().dialect().may_be_zsh() {
            return outcome;
        }
        let after = outcome.any(self.arena).unwrap_or(before);
        let state = Some(self.or_earlier(after, before));
        Outcome { success: state, failure: state, ..outcome }
    }
}
