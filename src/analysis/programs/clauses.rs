//! Applying a spec's clauses to one call.

use super::file_guards::Applies;
use super::values::ClauseValue;
use crate::analysis::shell::state::{Held, join_folders};
use crate::analysis::shell::stream::Stream;
use crate::analysis::targets::files::Transfer;
use crate::analysis::{Analyzer, Cause, Finding, Target};
use crate::automaton::{Action, Arg, Clause, Condition, Destination, Manner, Reading, Scope, Value};
use crate::git::Files;
use crate::model::{EffectKind, Partial, Span, Truth};
use crate::paths::{Reach, Tree};

/// A call whose clauses are being applied.
pub struct Invocation<'a> {
    pub reading: &'a Reading<'a>,
    /// What each of the call's findings starts from.
    pub effect: Finding<'a>,
    /// Its filters, once a tree has needed them.
    pub tree: Option<Tree<'a>>,
    /// Where, among the call's words, the command begins that it certainly runs on this machine.
    pub wrapped_from: Option<usize>,
}

impl<'a> Invocation<'a> {
    pub fn new(reading: &'a Reading<'a>, effect: Finding<'a>) -> Self {
        Self { reading, effect, tree: None, wrapped_from: None }
    }
}

/// The conditions of the clause's `when` guards.
pub(super) fn when_conditions(clause: &Clause) -> impl Iterator<Item = &Condition> + Clone {
    clause.guards.iter().filter(|guard| !guard.unless).flat_map(|guard| &guard.conditions)
}

/// Whether the clause follows an option or is about a value, in a call whose only values are its options'.
fn is_about_option(reading: &Reading<'_>, clause: &Clause, scope: Scope) -> bool {
    let tested = when_conditions(clause).filter_map(Condition::tested_slots);
    let mut slots = tested.chain(clause.action.value().map(|value| value.source.slots()));
    scope.occurrence.is_some() || slots.any(|slots| reading.values_of(slots, scope).next().is_some())
}

/// Whether a `never shown` holds beside the clause: after the same option, or after none. A word that the
/// spec does not cover could make the program show the file after all.
fn is_never_shown(reading: &Reading<'_>, scope: Scope) -> bool {
    let is_beside = |other: Scope| other.occurrence == scope.occurrence && other.unit == scope.unit;
    let mut marks = reading
        .clauses()
        .filter(|(clause, other)| matches!(clause.action, Action::NeverShown) && is_beside(*other));
    marks.any(|(clause, other)| reading.holds(&clause.guards, other).is_certain())
        && (scope.occurrence.is_some() || (reading.lacking.is_none() && reading.hidden.is_none()))
}

impl<'a> Analyzer<'a> {
    /// Records the call's effects, and returns what it prints.
    pub fn apply_spec(&mut self, call: &mut Invocation<'a>) -> Stream<'a> {
        let (reading, folders) = (call.reading, self.state.folders);
        self.disk_changes.start_call();
        let mut stops = false;
        for (clause, scope) in reading.clauses() {
            match &clause.action {
                Action::Enters(value) => self.enter_folder(call, clause, value, scope),
                Action::Recoverable => {
                    call.effect.recoverable |= reading.holds(&clause.guards, scope).is_certain()
                }
                Action::Stops => stops |= reading.holds(&clause.guards, scope).is_certain(),
                _ => {}
            }
        }
        if let Some(index) =
            call.effect.call.filter(|index| self.recorder.call(*index).is_some_and(|own| own.restricted))
        {
            self.note_meanings(call, index);
        }
        stops &= reading.operands.is_empty() && reading.lacking.is_none() && reading.hidden.is_none();
        let (mut output, mut by_files) = (None::<Stream<'a>>, self.list([]));
        for (clause, scope) in reading.clauses().filter(|(clause, _)| clause.action.has_effects()) {
            if clause.runs_code_by_a_file() {
                by_files.push((clause, scope));
            } else if (!stops || is_about_option(reading, clause, scope))
                && let Some(printed) = self.apply_clause(call, clause, scope)
            {
                output = Some(output.map_or(printed, |other| other.or(printed, self.arena)));
            }
        }
        // Code that a file names is nothing new in a call that runs unseen code anyway, so it comes last.
        // It counts in a call that stops, since a program may obey its settings before it sees `--help`.
        for (clause, scope) in by_files {
            if self.recorder.call_of(&call.effect).is_some_and(|own| own.effects.contains(EffectKind::Exec)) {
                break;
            }
            self.apply_clause(call, clause, scope);
        }
        if !stops {
            self.note_same_command(call);
        }
        let output = if stops || !self.scope().output_is_read() {
            Stream::Unknown
        } else {
            self.printed(call, output)
        };
        self.state.folders = folders;
        output
    }

    /// Records the clause's effects, and returns what the command prints that it runs.
    fn apply_clause(
        &mut self,
        call: &mut Invocation<'a>,
        clause: &'a Clause,
        scope: Scope,
    ) -> Option<Stream<'a>> {
        let reading = call.reading;
        if !self.spend(reading.values.len() / 32, call.effect.span) {
            return None;
        }
        let Applies { truth, file } = self.applies(call, clause, scope);
        if truth == Truth::No {
            return None;
        }
        let mut effect = self.finding_for(call, clause, scope).certain_if(truth.is_certain());
        if let (Some(file), Action::Does { value: None, .. }) = (file, &clause.action) {
            effect.target = Target::Because(file);
        }
        // Whoever allowed the command did not allow the code that some file names.
        if clause.runs_code_by_a_file() {
            effect.cause = Cause::Lacking;
        }
        match &clause.action {
            Action::MayRun(words) => self.may_run(call, words, scope),
            Action::MeansCommand(words) => self.mean_command(call, effect, words, scope),
            Action::Does { kind, manner, value, destination } => {
                self.does(
                    call,
                    Finding {
                        kind: *kind,
                        never_shown: *kind == EffectKind::Read && is_never_shown(reading, scope),
                        ..effect
                    },
                    *manner,
                    value.as_ref(),
                    destination.as_deref(),
                    scope,
                );
            }
            Action::Irreversible { kind, paths, consequence } => {
                let finding = Finding { kind: *kind, ..effect }.on(Target::Consequence(consequence));
                self.does_irreversibly(call, finding, clause, paths.as_ref(), scope);
            }
            Action::Scans { language, value } => self.scan(call, effect, *language, value, scope),
            Action::Runs(runs) => return self.run_wrapped(call, effect, runs, scope),
            // `has_effects` lists those that are left.
            _ => {}
        }
        None
    }

    /// The call's finding, blamed on the options that bring the clause about.
    pub(super) fn finding_for(&self, call: &Invocation<'a>, clause: &'a Clause, scope: Scope) -> Finding<'a> {
        let reading = call.reading;
        let mut options = self.list(scope.occurrence);
        for condition in when_conditions(clause) {
            let (ids, slots) = match condition {
                Condition::Given { options, slots } => (options.as_slice(), slots.as_slice()),
                _ => (&[][..], condition.tested_slots().unwrap_or_default()),
            };
            let given = reading
                .options
                .iter()
                .enumerate()
                .filter(|(_, seen)| seen.unit == scope.unit && ids.contains(&seen.option.id));
            options.extend(
                given
                    .map(|(index, _)| index)
                    .chain(reading.values_of(slots, scope).filter_map(|bound| bound.occurrence)),
            );
        }
        let asks_for_option = clause.guards.iter().any(|guard| !guard.unless);
        match options.first().and_then(|first| reading.options.get(*first)) {
            Some(first) => {
                Finding { span: first.span, cause: Cause::Options(options.into_bump_slice()), ..call.effect }
            }
            None if reading.hidden.is_some() && asks_for_option => {
                Finding { cause: Cause::Lacking, ..call.effect }
            }
            None => call.effect,
        }
    }

    /// The finding for one of the clause's values.
    pub fn finding_on(&self, effect: Finding<'a>, value: &ClauseValue<'a>) -> Finding<'a> {
        let cause = match (effect.cause, value.occurrence) {
            (Cause::Command, Some(index)) => Cause::Options(self.arena.alloc([index])),
            (Cause::Options(others), Some(index)) => {
                Cause::Options(self.list(others.iter().copied().chain([index])).into_bump_slice())
            }
            (cause, _) => cause,
        };
        Finding { cause, span: if value.is_literal { effect.span } else { value.arg.span }, ..effect }
            .certain_if(value.certain)
    }

    fn enter_folder(&mut self, call: &Invocation<'a>, clause: &'a Clause, value: &'a Value, scope: Scope) {
        let holds = call.reading.holds(&clause.guards, scope);
        if call.reading.input.is_some() {
            return self.enter_any(call, holds, value, scope);
        }
        for value in self
            .values(call.reading, value, scope)
            .iter()
            .filter(|value| holds.is_possible() && !value.arg.text.is_empty())
        {
            self.touch(
                self.finding_on(Finding { kind: EffectKind::Read, ..call.effect }, value),
                value.arg.text,
                Reach::Names,
            );
            let stays = if holds.is_certain() && value.certain { &[] } else { self.state.folders };
            self.state.folders = join_folders(stays, self.folders_at(value.arg.text, false), self.arena);
        }
    }

    fn does(
        &mut self,
        call: &mut Invocation<'a>,
        effect: Finding<'a>,
        manner: Manner,
        value: Option<&'a Value>,
        destination: Option<&'a Destination>,
        scope: Scope,
    ) {
        let has_target = effect.kind.has_path()
            || matches!(effect.kind, EffectKind::Network | EffectKind::Env | EffectKind::Tool);
        let values = match value {
            Some(value) => self.values(call.reading, value, scope),
            None if has_target => self.list([ClauseValue::literal(Partial::UNKNOWN)]),
            None if matches!(effect.target, Target::Because(_)) => return self.record(effect),
            None => {
                return self.record(effect.noting(if effect.kind == EffectKind::Opaque {
                    "hides what it runs"
                } else {
                    ""
                }));
            }
        };
        let files = match manner {
            Manner::Tracked => Some(Files::Tracked),
            Manner::Untracked => Some(Files::Untracked),
            Manner::Ignored => Some(Files::Ignored),
            Manner::Plain | Manner::Names | Manner::Tree | Manner::Beneath | Manner::Link => None,
        };
        if let Some(files) = files {
            return self.touch_selected(effect, &values, files);
        }
        let values =
            if effect.kind.has_path() { self.with_own_expansions(call.reading, values) } else { values };
        let destinations = destination.map(|destination| {
            let values = self.values(call.reading, &destination.value, scope);
            (self.with_own_expansions(call.reading, values), destination.exact)
        });
        for value in &values {
            let (effect, text) = (self.finding_on(effect, value), value.arg.text);
            if !self.spend(1, effect.span) {
                return;
            }
            match (effect.kind, &destinations) {
                (EffectKind::Network, None) => self.reach_host(effect, text, &[]),
                (EffectKind::Network, Some((ports, _))) => self.reach_host(effect, text, ports),
                (EffectKind::Env, _) => {
                    let (name, held) = text
                        .split_once('=')
                        .map_or((text, Held::Unknown), |(name, value)| (name, self.one(value)));
                    self.export(effect, name, held);
                }
                (EffectKind::Tool, _) => self.record(effect.on(Target::Name(text))),
                (kind, _) if !kind.has_path() => self.record(effect),
                (_, Some((destinations, exact))) => {
                    let transfer = Transfer {
                        tree: manner == Manner::Tree,
                        link: manner == Manner::Link,
                        exact: *exact,
                    };
                    for destination in destinations {
                        self.transfer(
                            self.finding_on(effect, destination),
                            text,
                            destination.arg.text,
                            transfer,
                        );
                    }
                }
                // A program may add to the name, as `.lock` or `.log`, and then an empty one is a file too.
                (EffectKind::Write, None) if text.is_empty() => self.touch(effect, ".".into(), Reach::Itself),
                (_, None) => {
                    let reach = match manner {
                        Manner::Plain | Manner::Link => Reach::Itself,
                        Manner::Names => Reach::Names,
                        Manner::Beneath => Reach::Beneath,
                        Manner::Tree | Manner::Tracked | Manner::Untracked | Manner::Ignored => {
                            Reach::Tree(self.arena.alloc(self.tree_at(call, text)))
                        }
                    };
                    self.touch(effect, text, reach);
                    if matches!(manner, Manner::Beneath | Manner::Link) && effect.kind == EffectKind::Write {
                        self.mark_stale(effect, text, manner == Manner::Link);
                    }
                }
            }
        }
    }

    /// Lets `deny` and `ask` rules see the call with these words in place of its program and subcommands.
    #[cold]
    fn mean_command(&mut self, call: &Invocation<'a>, effect: Finding<'a>, words: &'a Value, scope: Scope) {
        let Some(args) = self.recorder.call_of(&effect).map(|own| own.args) else { return };
        if self.scope().is_guess() {
            return;
        }
        let words = self.values(call.reading, words, scope);
        let words =
            words.iter().flat_map(|value| value.arg.text.split(' ')).map(|word| Arg::new(word, effect.span));
        let reading = call.reading;
        let is_within =
            |arg: &Arg<'_>, span: Span| span.start() <= arg.span.start() && arg.span.end() <= span.end();
        let is_kept = |arg: &&Arg<'a>| {
            reading.operands.iter().any(|(operand, _)| operand.text == arg.text)
                || arg.text.surely_starts_with('-')
                || reading.options.iter().any(|seen| !seen.implied && is_within(arg, seen.span))
        };
        let meant = self.list(words.chain(args.iter().skip(1).filter(is_kept).copied())).into_bump_slice();
        let first = self.recorder.next_call();
        let start = self.recorder.findings().len();
        self.guess(meant);
        // A loss that the call's own spec states is granted by the call's own words.
        for (clause, scope) in reading.clauses() {
            if let Action::Irreversible { kind, paths: None, .. } = clause.action
                && reading.holds(&clause.guards, scope).is_certain()
            {
                self.recorder.forget_since(start, kind);
            }
        }
        // A doubtful loss of a call that is itself doubtful is too remote to ask about.
        if !effect.certain {
            self.recorder.forget_since(start, EffectKind::Destroy);
            self.recorder.forget_since(start, EffectKind::Publish);
        }
        if let Some(meant) = self.recorder.call_mut(first) {
            meant.certain = effect.certain;
        }
    }
}
