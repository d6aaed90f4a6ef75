//! Running a program: finding its spec, and what is left to say when there is none.

use std::sync::Arc;

use super::clauses::Invocation;
use crate::analysis::shell::stream::Stream;
use crate::analysis::{Analyzer, Call, CallIndex, Cause, Finding, Target};
use crate::automaton::{self, Action, Arg, Layer, MOST_OPTIONS, Names, Program, Reading, Specs, in_order};
use crate::model::{EffectKind, KindSet, Partial};
use crate::paths::Reach;

/// The spec that reads each `NAME=value` that programs will see, as if it were a call's only word.
const VARIABLES_SPEC: &str = "<environment>";
const STEPS_OF_CALL: usize = 2;

fn is_restricted(layers: &[Arc<Layer>], name: &str) -> bool {
    layers.iter().any(|layer| layer.restricts_program(name))
}

/// These layers' rules about a program keep the spec that they were written for, even if it gave way later.
#[cold]
fn spec_before_giving_way<'a>(layers: &'a [Arc<Layer>], word: &str) -> Specs<'a> {
    let as_seen = layers.iter().take(1).flat_map(|built_in| built_in.programs_seen_by(word, layers.len()));
    let is_named = |spec: &&Program| spec.name_of(word).is_some_and(|name| is_restricted(layers, name));
    as_seen.map(|(_, spec)| spec).filter(is_named).collect()
}

/// The word without its folder, if that is one of programs such as `node_modules/.bin`.
pub(super) fn installed_name(word: &str) -> &str {
    match word.rsplit_once('/') {
        Some((folder, name)) if folder.ends_with("bin") => name,
        _ => word,
    }
}

impl<'a> Analyzer<'a> {
    /// The spec of the program spelled `word`, then its extensions.
    pub(super) fn spec_of(&mut self, word: &str) -> Specs<'a> {
        let layers = self.setting.layers.get(..self.setting.spec_layers).unwrap_or_default();
        let mut specs = match layers.first() {
            Some(built_in) if built_in.gave_way_after(layers.len()) => spec_before_giving_way(layers, word),
            _ => Specs::new(),
        };
        let first_layer = usize::from(!specs.is_empty());
        let found = Names::new(layers).specs_by_layer(word).filter(|(index, _)| *index >= first_layer);
        found.for_each(|(index, spec)| {
            self.recorder.use_layer(index);
            specs.push(spec);
        });
        in_order(specs)
    }

    /// Whether a `deny` or `ask` rule could be about this program.
    pub(super) fn is_restricted(&self, name: &str) -> bool {
        is_restricted(self.setting.layers, name)
    }

    fn push_call(&mut self, args: &'a [Arg<'a>], word: &'a str, trusted: bool) -> CallIndex {
        let call = self.new_call(args, word, trusted);
        self.recorder.add_call(call)
    }

    pub(super) fn new_call(&self, args: &'a [Arg<'a>], word: &'a str, trusted: bool) -> Call<'a> {
        let span =
            args.first().zip(args.last()).map(|(first, last)| first.span.to(last.span)).unwrap_or_default();
        let paths = args.first().filter(|_| !trusted).map_or(&[][..], |program| self.paths_of(program.text));
        Call {
            args,
            word,
            name: word,
            trusted,
            in_workspace: self.state.folders == [self.setting.workspace],
            paths,
            is_project_tool: self.is_project_tool(word, paths),
            wrapper: None,
            same_as: None,
            restricted: self.is_restricted(word),
            is_by_script: false,
            has_newer_spec: false,
            reading: None,
            meanings: &[],
            ambient: &[],
            certain: !self.scope().is_guess(),
            effects: KindSet::default(),
            possible_effects: KindSet::default(),
            span: self.scope().span_in_request(span),
        }
    }

    /// Lets rules see a builtin, by the spec of the program of its name if there is one.
    pub fn record_builtin(&mut self, args: &'a [Arg<'a>]) {
        let Some((Some(name), rest)) = args.split_first().map(|(name, rest)| (name.text.known(), rest))
        else {
            return;
        };
        let index = self.push_call(args, name, true);
        if self.recorder.call(index).is_some_and(|call| call.restricted) {
            let reading = automaton::read(&self.spec_of(name), rest, false, &|| true, self.arena);
            if let Some(call) = self.recorder.call_mut(index) {
                call.reading = reading;
            }
        }
    }

    /// Runs a program, and returns what it prints.
    pub fn call(&mut self, args: &'a [Arg<'a>]) -> Stream<'a> {
        let span = args.first().map(|first| first.span).unwrap_or_default();
        self.spend(STEPS_OF_CALL, span);
        self.spend_on(args, span);
        self.nested(span, |this| this.call_program(args)).flatten().unwrap_or(Stream::Unknown)
    }

    fn call_program(&mut self, args: &'a [Arg<'a>]) -> Option<Stream<'a>> {
        let (program, rest) = args.split_first()?;
        let (folder, word) = program
            .text
            .rsplit_once(['/'])
            .map_or((None, program.text), |(folder, word)| (Some(folder), word));
        // zsh replaces `=ls` with the path of `ls`.
        let is_one_word = !program.many && !program.optional && !program.text.surely_starts_with('=');
        let (Some(mut word), true) = (word.known(), is_one_word) else {
            let finding = Finding::new(EffectKind::Opaque, program.span)
                .noting("is run as a command, and is not known");
            self.record(finding);
            // Alone, it is a script like any other.
            if !rest.is_empty() {
                self.doubt_guess(*program, None);
            }
            self.give_to_unseen_code(finding, args, None);
            return None;
        };
        let mut trusted = folder.is_none_or(|folder| self.in_table("SYSTEM_FOLDERS", folder).is_certain());
        let mut units = self.spec_of(word);
        if units.is_empty()
            && let Some((name, specs)) = self.under_other_name(folder, word)
        {
            (word, units, trusted) = (name, specs, false);
        }
        let may_dash = std::cell::OnceCell::new();
        let piped = self.state.stdin != Stream::Inherited;
        let reading = automaton::read(
            &units,
            rest,
            piped,
            &|| *may_dash.get_or_init(|| self.globs_may_dash()),
            self.arena,
        );
        if let Some(reading) = reading
            && let Some(other) =
                self.without_missing_value(args, reading).or_else(|| self.with_hidden_options(args, reading))
        {
            return Some(self.call(other));
        }
        let index = self.push_call(args, word, trusted);
        let effect = Finding {
            call: Some(index),
            cause: Cause::Command,
            ..Finding::new(EffectKind::Exec, program.span)
        };
        let (mut output, mut wrapped_from) = (Stream::Unknown, None);
        if let Some(reading) = reading {
            let name = units.first().and_then(|spec| spec.name_of(word)).unwrap_or(word);
            let is_alias_restricted = name != word && self.is_restricted(name);
            let call = self.recorder.call_mut(index)?;
            (call.name, call.reading, call.restricted) =
                (name, Some(reading), call.restricted || is_alias_restricted);
            call.has_newer_spec = units.first().is_some_and(|spec| spec.is_newer(word));
            let whole = Finding {
                span: rest.last().map_or(program.span, |last| program.span.to(last.span)),
                ..effect
            };
            let mut invocation = Invocation::new(reading, whole);
            output = self.apply_spec(&mut invocation);
            wrapped_from = invocation.wrapped_from.filter(|_| reading.lacking.is_none());
            self.doubt_words(reading, effect);
            if reading.lost {
                self.guess_hidden_subcommand(args, reading);
            }
            if let Some(word) = reading.hidden.filter(|_| !reading.has_dashes) {
                self.guess_hidden_dashes(args, reading, word);
            }
        }
        if !trusted {
            self.record(effect.noting("is not in a system folder, so it may be any program"));
        } else if reading.is_none() {
            self.record(effect.noting("has no spec, so it may do anything"));
        }
        let call = self.recorder.call(index)?;
        let has_unseen_code = call.effects.union(call.possible_effects).contains(EffectKind::Exec)
            || call.effects.contains(EffectKind::Opaque);
        if has_unseen_code {
            // The words of a wrapped command have been judged as that command's.
            let own = args.get(..wrapped_from.filter(|_| trusted).unwrap_or(args.len()))?;
            self.give_to_unseen_code(effect, own, reading.filter(|_| trusted));
            if reading.is_none() {
                self.guess_subcommand(word, args);
            }
        }
        if folder.is_some() && !trusted {
            self.guess_interpreter(args);
        }
        let whole =
            reading.filter(|reading| trusted && reading.lacking.is_none() && reading.hidden.is_none());
        self.consume_stdin(whole.filter(|_| !has_unseen_code));
        whole.map(|_| output)
    }

    /// The program that a word without a spec may still start, and its spec.
    #[cold]
    fn under_other_name(
        &mut self,
        folder: Option<Partial<'a>>,
        mut word: &'a str,
    ) -> Option<(&'a str, Specs<'a>)> {
        let mut found = None;
        // Where file names ignore case, `GIT` runs git; and a package runner takes `npm@12` for npm.
        if word.contains(|c: char| c.is_ascii_uppercase() || c == '@') || word.ends_with(".exe") {
            let unversioned = word.split('@').next().unwrap_or(word);
            let lower = &*self.arena.alloc_str(unversioned.to_ascii_lowercase().trim_end_matches(".exe"));
            let specs = self.spec_of(lower);
            if !specs.is_empty() {
                return Some((lower, specs));
            }
            if self.is_restricted(lower) {
                (word, found) = (lower, Some((lower, specs)));
            }
        }
        // Many scoped packages are called `cli`, so a spec may name one with its scope: `@changesets/cli`.
        if let Some(scope) = folder.and_then(Partial::known).filter(|folder| folder.starts_with('@')) {
            let name = word.split('@').next().unwrap_or(word);
            let package = &*self.arena.alloc_str(&format!("{scope}/{name}"));
            let specs = self.spec_of(package);
            if !specs.is_empty() {
                return Some((package, specs));
            }
        }
        found
    }

    /// An option's value may be no word at all, and the option then takes the next. Returns the call's words
    /// in the pass in which that is so.
    fn without_missing_value(&mut self, args: &[Arg<'a>], reading: &Reading<'a>) -> Option<&'a [Arg<'a>]> {
        for value in reading.values.iter().filter(|value| value.arg.optional && value.occurrence.is_some()) {
            // A word that may be anything has put the rest in doubt already.
            if value.arg.text.has_any() || value.position + 1 >= args.len() {
                continue;
            }
            let span = value.arg.span;
            match self
                .either_way(bumpalo::format!(in self.arena, "{} is there", span.start()).into_bump_str())
            {
                Some(true) => {}
                Some(false) => {
                    let others = args.iter().enumerate().filter(|(index, _)| *index != value.position);
                    return Some(self.list(others.map(|(_, arg)| *arg)).into_bump_slice());
                }
                None => self.opaque(span, "may be no word, and the option would then take the next"),
            }
        }
        None
    }

    /// A program may leave its input half read, for the next command to find. `reading` is that of a call
    /// which does only what its spec says.
    fn consume_stdin(&mut self, reading: Option<&Reading<'a>>) {
        let names_input = self.handover.take_names_input();
        let ignores_input = |reading: &Reading<'a>| {
            let mut marks =
                reading.clauses().filter(|(clause, _)| matches!(clause.action, Action::IgnoresInput));
            marks.any(|(clause, scope)| reading.holds(&clause.guards, scope).is_certain())
                && reading.values.iter().all(|value| value.arg.text != "-")
        };
        if self.state.stdin.has_other_tails() && (names_input || !reading.is_some_and(ignores_input)) {
            self.state.stdin = Stream::Unknown;
        }
    }

    /// The effects of words that the spec lacks or that are not known.
    fn doubt_words(&mut self, reading: &'a Reading<'a>, effect: Finding<'a>) {
        let effect = Finding { cause: Cause::Lacking, ..effect };
        if reading.options.len().max(reading.undeclared.len()) > MOST_OPTIONS {
            return self.give_up(effect.span, "is past the limit of 512 options");
        }
        if let Some(word) = reading.lacking {
            let note = if word.text.is_known() {
                "is not in the program's spec, so it may do anything"
            } else {
                "is not known, so it may do anything"
            };
            self.record(
                Finding { span: word.span, ..effect }.noting(note).certain_if(word.exact().is_some()),
            );
        }
        // An unknown word in place of a subcommand could be any of them.
        let lacking = reading.lacking.filter(|word| !word.text.is_known() && !word.text.is_token());
        let after_lacking = || {
            reading
                .operands
                .first()
                .map(|(word, _)| *word)
                .filter(|word| reading.lacking.is_some() && word.text.has_any())
        };
        let unknown_command = lacking.or_else(after_lacking).filter(|_| reading.lost);
        let Some(word) = reading.hidden.or(unknown_command) else { return };
        let mut kinds = reading
            .visible()
            .fold(KindSet::default(), |kinds, frame| kinds.union(frame.state.option_effects()));
        if let Some(word) = unknown_command {
            kinds.insert(EffectKind::Opaque);
            self.doubt_guess(word, effect.call);
        }
        for kind in kinds.iter() {
            let finding = Finding { kind, span: word.span, ..effect }
                .certain_if(false)
                .noting("is not known, and could be an option");
            match kind {
                _ if kind.has_path() => self.touch(finding, Partial::UNKNOWN, Reach::Itself),
                EffectKind::Network | EffectKind::Env => {
                    self.record(finding.on(Target::Name(Partial::UNKNOWN)))
                }
                _ => self.record(finding),
            }
        }
    }

    /// Applies what the rules say of setting this variable: the hosts and commands that its value names.
    pub fn apply_variable(&mut self, effect: Finding<'a>, name: Partial<'_>, value: Partial<'_>) {
        let assignment = Arg::new(
            self.concat(&[Partial::new(&name.to_ascii_uppercase()), "=".into(), value]),
            effect.span,
        );
        let units = self.spec_of(VARIABLES_SPEC);
        let reading = automaton::read(&units, &[assignment], false, &|| false, self.arena);
        if let Some(reading) = reading.filter(|reading| !reading.options.is_empty()) {
            let effect = Finding::new(EffectKind::Exec, effect.span).certain_if(effect.certain);
            self.nested(effect.span, |this| this.apply_spec(&mut Invocation::new(reading, effect)));
        }
    }
}
