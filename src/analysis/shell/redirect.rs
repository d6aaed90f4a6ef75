//! Redirections.

use super::flow::{Outcome, join};
use super::state::{Held, State};
use super::stream::Stream;
use crate::analysis::targets::host;
use crate::analysis::{Analyzer, Finding, Target};
use crate::bash::{Command, Descriptor, Part, Redirect, RedirectKind, Word};
use crate::model::{EffectKind, Partial, Truth, endpoint, wildcard};
use crate::paths::{FileKind, Reach};

/// What a command's redirections do to its streams.
#[derive(Clone, Copy, Default)]
struct Streams<'a> {
    stdin: Option<Stream<'a>>,
    /// The new input may be the old one by another name, such as `/dev/stdin`.
    may_reopen_stdin: bool,
    /// What reaches the enclosing output instead of the command's own.
    stdout: Option<Stream<'a>>,
}

impl<'a> Analyzer<'a> {
    /// Runs `inner` under the command's redirections.
    pub fn redirected(
        &mut self,
        command: &'a Command<'a>,
        inner: impl FnOnce(&mut Self) -> Outcome<'a>,
    ) -> Outcome<'a> {
        if command.redirects.is_empty() {
            let outcome = inner(self);
            // A bare `exec` does not keep the redirections of a command around it.
            self.handover.take_keeps_redirections();
            return outcome;
        }
        let mut streams = Streams::default();
        command.redirects.iter().for_each(|redirect| self.redirect(redirect, &mut streams));
        let before = self.state;
        self.state.stdin = streams.stdin.unwrap_or(before.stdin);
        let mut outcome = inner(self);
        if !self.handover.take_keeps_redirections() && streams.stdin.is_some() {
            let may_be_half_read = streams.may_reopen_stdin && before.stdin.has_other_tails();
            let stdin = if may_be_half_read { Stream::Unknown } else { before.stdin };
            outcome = outcome.map(|state| State { stdin, ..state });
            self.state.stdin = stdin;
        }
        // A redirection that fails keeps the command from running.
        let can_fail = command.redirects.iter().any(|redirect| match redirect.kind {
            RedirectKind::Write(word) | RedirectKind::WriteBoth(word) => {
                !matches!(word.parts, [Part::Bare("/dev/null")])
            }
            RedirectKind::DuplicateOutput(word) => !matches!(word.parts, [Part::Bare("1" | "2")]),
            RedirectKind::Read(word) => !matches!(word.parts, [Part::Process { .. }]),
            RedirectKind::Heredoc(_) | RedirectKind::HereString(_) => false,
            _ => true,
        });
        let output = if can_fail { outcome.output.or(Stream::EMPTY, self.arena) } else { outcome.output };
        Outcome {
            success: outcome.success,
            failure: join(outcome.failure, can_fail.then_some(before), self.arena),
            output: streams.stdout.unwrap_or(output),
        }
    }

    fn redirect(&mut self, redirect: &'a Redirect<'a>, streams: &mut Streams<'a>) {
        use RedirectKind::*;
        if let Descriptor::Variable(name) = redirect.descriptor {
            // The variable keeps its value if the redirection fails, or closes a descriptor.
            let old = self.state.variable(name);
            let is_unset = old.held == Held::Inherited && !self.inherits_what_matters(old);
            let held = if is_unset { Held::NUMBERS } else { old.held.join(Held::NUMBER, self.arena) };
            self.assign_named(name.into(), held, redirect.span);
        }
        // The shell picks a free descriptor from 10 on.
        let descriptor = redirect.number().unwrap_or(10);
        // A device or a closed descriptor is no input, so a search falls back on its folder.
        let (mut input, mut silent) = (Stream::Inherited, true);
        let mut may_be_stream = false;
        match &redirect.kind {
            Heredoc(index) => {
                input = self
                    .scope()
                    .source()
                    .heredocs
                    .get(*index)
                    .map_or(Stream::Unknown, |body| Stream::Text(self.expand_whole(body)))
            }
            HereString(word) => {
                input = match self.expand_held(word) {
                    Held::OneOf([text]) => Stream::Text(self.concat(&[*text, "\n".into()])),
                    Held::Lines(lines) => {
                        Stream::Lines(super::stream::union(lines, &[Partial::EMPTY], self.arena))
                    }
                    _ => Stream::Unknown,
                };
            }
            Read(word) => {
                // The file can be opened again for writing, as `/dev/stdout` or a process substitution.
                let kinds: &[_] = if matches!(descriptor, 1 | 2 | 10..) {
                    &[EffectKind::Read, EffectKind::Write]
                } else {
                    &[EffectKind::Read]
                };
                may_be_stream =
                    !self.open(word, kinds, false) && !matches!(word.parts, [Part::Process { .. }]);
                input = match word.parts {
                    [Part::Process { .. }] => self.handover.process_output(),
                    [Part::Bare(name) | Part::Quoted(name)] if self.is_regular_file(name) => Stream::Unknown,
                    _ => Stream::Inherited,
                };
            }
            ReadWrite(word) => silent = self.open(word, &[EffectKind::Read, EffectKind::Write], false),
            Write(word) | WriteBoth(word) => silent = self.open(word, &[EffectKind::Write], false),
            DuplicateInput(word) | DuplicateOutput(word) => {
                self.open(word, &[EffectKind::Write], true);
                let is_usual = matches!(word.parts, [Part::Bare("1" | "2" | "-")]);
                if matches!(descriptor, 1 | 2 | 10..)
                    && !is_usual
                    && self.recorder.findings().iter().any(|found| {
                        found.kind == EffectKind::Read && matches!(found.cause, crate::analysis::Cause::Line)
                    })
                {
                    self.opaque(redirect.span, "may make a file that is open for reading an output");
                }
                silent = matches!(word.parts, [Part::Bare("-")]);
            }
        }
        if descriptor == 0 {
            streams.may_reopen_stdin |= may_be_stream || !silent;
            // zsh reads all of a command's inputs, one after another.
            let follows_another = streams.stdin.is_some() && input != Stream::Inherited;
            streams.stdin = Some(if follows_another && self.reads_as_zsh(redirect.span) {
                Stream::Unknown
            } else {
                input
            });
        }
        if !silent {
            streams.stdout = Some(Stream::Unknown);
        } else if descriptor == 1 {
            streams.stdout.get_or_insert(Stream::EMPTY);
        }
    }

    fn is_regular_file(&self, name: &'a str) -> bool {
        let is_device = |path: &Partial<'_>| {
            self.resolve(*path)
                .is_none_or(|real| real.path.starts_with("/dev/") || real.kind == Some(FileKind::Folder))
        };
        !name.contains(['*', '?', '[', '{', '~']) && !self.absolute(name.into()).iter().any(is_device)
    }

    /// Records the effects of opening `word`. Returns whether it is no other name for an open stream.
    fn open(&mut self, word: &'a Word<'a>, kinds: &[EffectKind], may_be_descriptor: bool) -> bool {
        let mut silent = true;
        for target in self.expand_words(std::slice::from_ref(word)) {
            let text = target.text;
            if may_be_descriptor && text.trim_end_matches('-').is_number() {
                continue;
            }
            if may_be_descriptor && (text.surely_contains(['$', '`', '<', '>']) || !text.is_known()) {
                self.opaque(word.span, "is expanded a second time by bash");
            }
            silent &= text == "/dev/null"
                || (text.is_known()
                    && !text.surely_contains("dev/")
                    && !text.surely_contains("proc/")
                    && !text.surely_starts_with("std"));
            let socket =
                Truth::any(["/dev/tcp/*", "/dev/udp/*"].map(|pattern| wildcard::compare(pattern, text)));
            if socket.is_possible() {
                let name =
                    text.split('/').nth(3).filter(|_| socket.is_certain()).map_or(Partial::UNKNOWN, |name| {
                        self.keep(host::normalize(
                            name.known().filter(|name| !host::is_doubtful(name)).unwrap_or_default(),
                        ))
                    });
                let port = text.splitn(5, '/').nth(4).and_then(|port| endpoint::parse_port(port.known()?));
                self.record(
                    Finding { port, ..Finding::new(EffectKind::Network, word.span) }
                        .on(Target::Name(name))
                        .certain_if(socket.is_certain()),
                );
            }
            for kind in kinds.iter().filter(|_| !socket.is_certain()) {
                self.touch(Finding::new(*kind, word.span), text, Reach::Itself);
            }
        }
        silent
    }
}
