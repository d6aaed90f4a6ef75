//! The builtins that run other commands or leave the current one.

use super::Options;
use crate::analysis::analyzer::Trap;
use crate::analysis::shell::flow::Outcome;
use crate::analysis::shell::state::{Held, State};
use crate::analysis::shell::stream::Stream;
use crate::analysis::{Analyzer, Finding};
use crate::automaton::Arg;
use crate::model::EffectKind;
use crate::paths::Reach;

impl<'a> Analyzer<'a> {
    pub(super) fn status(&mut self, builtin: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        if builtin.text == "wait"
            && let Some(name) = Options::parse(args, "p")?.value('p')
        {
            self.assign_named(name.text, Held::NUMBERS, name.span);
        }
        let outcome = self.ended(Stream::EMPTY);
        Some(if builtin.text.is_one_of(&["true", ":"]) {
            Outcome { failure: None, ..outcome }
        } else {
            outcome
        })
    }

    /// Words as one text, as `eval` joins them.
    pub fn joined(&mut self, args: &[Arg<'a>]) -> Option<Arg<'a>> {
        let span = args.first()?.span.to(args.last()?.span);
        let pieces = self.separated(args.iter().map(|arg| arg.text), " ");
        Some(Arg {
            many: args.iter().any(|arg| arg.many || arg.optional),
            ..Arg::new(self.glue(&pieces, span), span)
        })
    }

    pub(super) fn eval(&mut self, _: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let args = args.split_first().filter(|(first, _)| first.text == "--").map_or(args, |(_, rest)| rest);
        let Some(code) = self.joined(args) else { return Some(self.ended(Stream::EMPTY)) };
        Some(self.run_code(code))
    }

    pub(super) fn source(&mut self, builtin: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let effect = Finding {
            call: self.recorder.last_call(),
            cause: crate::analysis::Cause::Command,
            ..Finding::new(EffectKind::Exec, builtin.span)
        };
        self.record(effect);
        args.iter().for_each(|arg| self.mention(Finding { span: arg.span, ..effect }, arg.text));
        if let Some(file) = args.iter().find(|arg| arg.text != "--") {
            self.touch(
                Finding { kind: EffectKind::Read, span: file.span, never_shown: true, ..effect },
                file.text,
                Reach::Itself,
            );
            if file.text.surely_starts_with("/dev/") && file.text != "/dev/null"
                || file.text.starts_with_any()
            {
                self.opaque(file.span, "is run as shell text, and is not known");
            }
        }
        Some(self.ended(Stream::Unknown))
    }

    pub(super) fn trap(&mut self, _: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let options = Options::parse(args, "")?;
        if let ([code, signals @ ..], false) = (options.rest, options.has("lp"))
            && (code.many || (!signals.is_empty() && code.text != "-"))
        {
            // In a function, zsh runs it when the function returns.
            let is_local = self.scope().dialect().may_be_zsh() && self.scope().is_in_function();
            let at_exit = !is_local
                && signals.iter().all(|signal| {
                    signal.text.known().is_some_and(|name| name.eq_ignore_ascii_case("EXIT"))
                        || signal.text == "0"
                });
            let code = Arg { span: self.scope().span_in_request(code.span), ..*code };
            let trap = Trap { code, at_exit };
            if !self.deferred.traps().contains(&trap) {
                self.spend(self.deferred.traps().len(), code.span);
                self.deferred.add_trap(trap);
            }
            self.deferred.may_trap_in(Some(self.state), self.arena);
            self.note_stray_output();
        }
        Some(self.ended(Stream::Unknown))
    }

    pub(super) fn escape(&mut self, builtin: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        self.may_escape(self.state);
        if builtin.text.is_one_of(&["break", "continue"])
            && self.scope().may_leave_callers_loop(!args.is_empty())
        {
            self.opaque(builtin.span, "may leave a loop around its function, as it does in zsh");
        }
        // With a bad argument, or outside a loop or function, the shell goes on.
        let leaves = builtin.text == "exit"
            && args.len() <= 1
            && args.iter().all(|code| !code.many && code.text.is_number());
        Some(if leaves {
            Outcome { success: None, failure: None, output: Stream::EMPTY }
        } else {
            self.ended(Stream::EMPTY)
        })
    }

    /// `command`, `builtin` and `exec`, which pass over functions.
    pub(super) fn run_directly(&mut self, builtin: Arg<'a>, args: &'a [Arg<'a>]) -> Option<Outcome<'a>> {
        let options = Options::parse(args, "a")?;
        if builtin.text == "command" && options.has("vV") {
            return Some(self.ended(Stream::Unknown));
        }
        if builtin.text != "exec" {
            let mut outcome = self.nested(builtin.span, |this| this.dispatch(options.rest, false))?;
            // Shells disagree on whether the redirections of such an `exec` last.
            if options.rest.first().is_some_and(|name| name.text == "exec") {
                outcome = outcome.map(|state| State { stdin: Stream::Inherited, ..state });
            }
            // `builtin` fails on a program.
            let is_sure = builtin.text == "command";
            return Some(if is_sure {
                outcome
            } else {
                Outcome { output: outcome.output.loosened(self.arena), ..outcome }
            });
        }
        if options.rest.is_empty() {
            self.handover.keep_redirections();
            self.note_stray_output();
            return Some(self.ended(Stream::Unknown));
        }
        if let Some(name) = options.value('a') {
            self.opaque(name.span, "runs a program under another name, which may change what it does");
        }
        if options.has("c") {
            self.may_lose_environment();
        }
        // zsh's `exec` runs functions and builtins too.
        let is_own = options.rest.first().is_some_and(|name| self.runs_in_shell(name.text));
        let output = if is_own && self.reads_as_zsh(builtin.span) {
            self.nested(builtin.span, |this| this.subshell(|this| this.dispatch(options.rest, true)))?
        } else {
            self.call(options.rest)
        };
        self.may_escape(self.state);
        Some(self.ended(output))
    }
}
