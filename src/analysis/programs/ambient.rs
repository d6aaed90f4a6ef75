//! The values that a call leaves to its surroundings: a variable, a settings file or git's current branch.
//!
//! A look-up sees the surroundings as they were before the line. So each is noted, and once the whole line
//! is known, those that it may have changed first become unknown again.

use bumpalo::Bump;

use super::clauses::Invocation;
use super::settings_file::{Lookup, look_up};
use super::values::ClauseValue;
use crate::analysis::analyzer::Execution;
use crate::analysis::shell::state::Held;
use crate::analysis::{Ambient, Analyzer, Call, CallIndex, Finding, List, Target};
use crate::automaton::{Action, Arg, Clause, Scope, SlotId, Value};
use crate::git;
use crate::model::{EffectKind, Partial, wildcard};

/// The name under which a test states git's current branch.
const BRANCH: &str = "git-branch";

pub struct AmbientLookUps<'a> {
    finished: List<'a, LookUp<'a>>,
    /// Those of the look-up at hand.
    sources: Sources<'a>,
}

impl<'a> AmbientLookUps<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Self { finished: List::new_in(arena), sources: Sources::default() }
    }
}

/// What one clause's look-up went by.
struct LookUp<'a> {
    call: CallIndex,
    /// How many findings came before it. `None` if later ones may come first too, as in a loop or pipeline.
    earlier_findings: Option<usize>,
    /// Its indexes among the call's ambient values.
    values: std::ops::Range<usize>,
    sources: Sources<'a>,
}

/// The variables and files that were consulted.
#[derive(Clone, Copy, Default)]
struct Sources<'a> {
    variables: &'a [&'a str],
    files: &'a [Partial<'a>],
}

impl<'a> Analyzer<'a> {
    /// Works out what only rules ask about: what operands mean, and the values that are left out.
    pub(super) fn note_meanings(&mut self, call: &Invocation<'a>, index: CallIndex) {
        let reading = call.reading;
        let (mut meanings, mut ambient) = (self.list([]), self.list([]));
        for (clause, scope) in reading.clauses() {
            let (options, slots, from) = match &clause.action {
                Action::Means(value) if reading.holds(&clause.guards, scope).is_possible() => {
                    let values = self.values(reading, value, scope);
                    meanings.extend(values.iter().map(|value| Arg { optional: !value.certain, ..value.arg }));
                    continue;
                }
                Action::Ambient { options, slots } => (options, slots, None),
                Action::AmbientFrom { options, slots, from } => (options, slots, Some(from)),
                _ => continue,
            };
            let is_omitted = !reading.given(options, slots, scope);
            let holds = if is_unconditional(clause, scope) {
                is_omitted
            } else {
                reading.holds(&clause.guards, scope)
            };
            if !holds.is_possible() {
                continue;
            }
            let start = ambient.len();
            let values = self.ambient_values(call, from, scope);
            for value in &values {
                let value = Arg { optional: !(value.certain && holds.is_certain()), ..value.arg };
                ambient.extend(slots.iter().map(|slot: &SlotId| Ambient {
                    unit: scope.unit,
                    slot: *slot,
                    value: Some(value),
                }));
            }
            if from.is_some() {
                // This is for a value that the line may turn out to give it.
                ambient.extend(slots.iter().map(|slot| Ambient {
                    unit: scope.unit,
                    slot: *slot,
                    value: None,
                }));
                self.note_look_up(index, start..ambient.len());
            }
        }
        if let Some(call) = self.recorder.call_mut(index) {
            call.meanings = meanings.into_bump_slice();
            call.ambient = ambient.into_bump_slice();
        }
    }

    fn ambient_values(
        &mut self,
        call: &Invocation<'a>,
        from: Option<&'a Value>,
        scope: Scope,
    ) -> List<'a, ClauseValue<'a>> {
        self.look_ups.sources = Sources::default();
        match from.filter(|_| self.scope().execution() != Execution::Remote) {
            Some(from) => self.values(call.reading, from, scope),
            None => self.list([unknown()]),
        }
    }

    fn note_look_up(&mut self, call: CallIndex, values: std::ops::Range<usize>) {
        let is_ordered = !self.scope().is_unordered();
        let earlier_findings = is_ordered.then_some(self.recorder.findings().len());
        let sources = self.look_ups.sources;
        self.look_ups.finished.push(LookUp { call, earlier_findings, values, sources });
    }

    /// What `"<$NAME>"` stands for: the value that the program is given, if it is set and not empty.
    #[cold]
    pub(super) fn exported_variable(&mut self, name: &'a str) -> List<'a, ClauseValue<'a>> {
        let variables = self.list(self.look_ups.sources.variables.iter().copied().chain([name]));
        self.look_ups.sources.variables = variables.into_bump_slice();
        let inherited = match self.stated(name) {
            // A tool's server is started with variables of its own.
            None if self.setting.disk.is_present() && self.recorder.tool_mut().is_none() => {
                (self.setting.variable)(name).map(|value| Partial::new_in(&value, self.arena))
            }
            stated => stated.or(Some(Partial::UNKNOWN)),
        };
        let variable = self.state.variable(name);
        let texts = match variable.held {
            _ if self.scope().may_have_lost_environment() => self.list([Partial::UNKNOWN]),
            Held::Inherited => self.list(inherited),
            Held::OneOf(texts) if variable.exported => self.list(texts.iter().copied()),
            // A plain assignment reaches the program only if the variable was exported already.
            Held::OneOf(texts) => self.list(texts.iter().copied().chain([inherited.unwrap_or_default()])),
            _ => self.list([Partial::UNKNOWN]),
        };
        self.one_of(&texts)
    }

    /// The step `setting`: the value of `key` in the first of the files that has it.
    #[cold]
    pub(super) fn setting_in(&mut self, files: &[ClauseValue<'a>], key: &str) -> List<'a, ClauseValue<'a>> {
        if !self.setting.disk.is_present() {
            return self.one_of(&[self.stated(key).unwrap_or(Partial::UNKNOWN)]);
        }
        for file in files {
            let paths = self.absolute(file.arg.text);
            let (Some(path), 1, true) =
                (paths.first().and_then(|path| path.known()), paths.len(), file.certain)
            else {
                return self.list([unknown()]);
            };
            self.note_source_file(path);
            match self.setting.disk.read_text(path).map(|text| look_up(&text.unwrap_or_default(), key)) {
                Ok(Lookup::Absent) => {}
                Ok(Lookup::Value(value)) => return self.one_of(&[Partial::new_in(&value, self.arena)]),
                Ok(Lookup::Unclear) | Err(_) => return self.list([unknown()]),
            }
        }
        self.list([])
    }

    /// What `"<git-push-target>"` stands for: the branches that pushing the current one may update.
    #[cold]
    pub(super) fn git_push_targets(&mut self) -> List<'a, ClauseValue<'a>> {
        if !self.setting.disk.is_present() {
            return self.one_of(&[self.stated(BRANCH).unwrap_or(Partial::UNKNOWN)]);
        }
        let found = match self.state.folders {
            [folder] => self.repository(self.real_path(*folder)).ok().flatten(),
            _ => None,
        };
        let targets = found.and_then(|it| git::PushTargets::find(&it, self.setting.home, self.setting.disk));
        let Some(targets) = targets else { return self.list([unknown()]) };
        targets.files.iter().for_each(|file| self.note_source_file(file));
        self.one_of(&self.list(targets.branches.iter().map(|name| Partial::new_in(name, self.arena))))
    }

    fn stated(&self, name: &str) -> Option<Partial<'a>> {
        let (_, value) = self.setting.stated.iter().find(|(stated, _)| stated == name)?;
        Some(Partial::new(value))
    }

    fn note_source_file(&mut self, path: &str) {
        let path = Partial::new_in(path, self.arena);
        let files = self.list(self.look_ups.sources.files.iter().copied().chain([path]));
        self.look_ups.sources.files = files.into_bump_slice();
    }

    /// A value that is one of these texts, of which an empty one is no value.
    fn one_of(&self, texts: &[Partial<'a>]) -> List<'a, ClauseValue<'a>> {
        let certain = texts.iter().all(|text| text.is_known() && Some(text) == texts.first());
        let set = texts.iter().filter(|text| !text.is_empty());
        self.list(set.map(|text| ClauseValue { certain, ..ClauseValue::literal(*text) }))
    }

    /// Adds an unknown value to each look-up that the line may have outdated.
    pub fn doubt_look_ups(&mut self) {
        for look_up in self.look_ups.finished.split_off(0) {
            let has_budget = self.spend(self.recorder.findings().len() / 16, Default::default());
            if has_budget && !self.is_outdated(&look_up) {
                continue;
            }
            let Some(call) = self.recorder.call(look_up.call) else { continue };
            let mut ambient = self.list(call.ambient.iter().copied());
            for value in ambient.get_mut(look_up.values).unwrap_or_default() {
                value.value = Some(Arg::anything(call.span));
            }
            if let Some(call) = self.recorder.call_mut(look_up.call) {
                call.ambient = ambient.into_bump_slice();
            }
        }
    }

    fn is_outdated(&self, look_up: &LookUp<'a>) -> bool {
        let findings = self.recorder.findings();
        let earlier = look_up.earlier_findings.filter(|_| !self.disk_changes.is_unordered());
        let findings = earlier.and_then(|count| findings.get(..count)).unwrap_or(findings);
        let Sources { variables, files } = look_up.sources;
        let is_changed = |path: &Partial<'a>| {
            [EffectKind::Write, EffectKind::Delete]
                .iter()
                .any(|kind| self.may_have_changed(*path, *kind, None))
        };
        let mut others = findings.iter().filter(|finding| finding.call != Some(look_up.call));
        self.is_started_by_unseen_code(look_up.call)
            || files.iter().any(is_changed)
            || others.any(|finding| {
                (!variables.is_empty() && self.may_change_variables(finding))
                    || (!files.is_empty() && self.may_change_settings(finding, variables))
            })
    }

    /// A wrapper such as `sudo` may give the call other variables and another home folder.
    fn is_started_by_unseen_code(&self, index: CallIndex) -> bool {
        let Some(own) = self.recorder.call(index) else { return true };
        let mut earlier = (0..index.get()).filter_map(|earlier| self.recorder.call(CallIndex::new(earlier)));
        earlier.any(|call| call.span.to(own.span) == call.span && call.effects.contains(EffectKind::Exec))
    }

    /// Only code that runs in this shell can change its variables unseen.
    pub fn may_change_variables(&self, finding: &Finding<'a>) -> bool {
        let is_sourced =
            self.recorder.call_of(finding).is_some_and(|call| matches!(call.word, "source" | "."));
        finding.kind == EffectKind::Opaque || (finding.kind == EffectKind::Exec && is_sourced)
    }

    fn may_change_settings(&self, finding: &Finding<'a>, consulted: &[&str]) -> bool {
        match (finding.kind, finding.target) {
            (EffectKind::Opaque | EffectKind::Exec, _) => true,
            (EffectKind::Change, _) => !self
                .recorder
                .call_of(finding)
                .is_some_and(|call| self.is_call_in("LEAVES_SURROUNDINGS", call)),
            // Many variables move a program's settings or override them.
            (EffectKind::Env, Target::Name(name)) => name.known().is_none_or(|name| {
                !consulted.contains(&name) && !self.in_table("HARMLESS_VARIABLES", name).is_certain()
            }),
            _ => false,
        }
    }

    /// Whether an entry of the table names the call's program and first subcommands.
    pub(super) fn is_call_in(&self, table: &str, call: &Call<'_>) -> bool {
        let commands = call.reading.map_or(&[][..], |reading| &reading.commands);
        let words = || [call.name].into_iter().chain(commands.iter().copied());
        self.table(table)
            .unwrap_or_default()
            .iter()
            .any(|entry| wildcard::matches_first_words(entry, words()))
    }
}

/// Such a clause holds where the value is omitted. Any other holds whenever its option or its guards do.
fn is_unconditional(clause: &Clause, scope: Scope) -> bool {
    clause.guards.is_empty() && scope.occurrence.is_none()
}

fn unknown<'a>() -> ClauseValue<'a> {
    ClauseValue { certain: false, ..ClauseValue::literal(Partial::UNKNOWN) }
}
