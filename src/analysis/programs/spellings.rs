//! The other words by which a rule may name a call: its program's path from elsewhere, the command that it is
//! the `same as`, and the wrapper that runs it.

use super::clauses::{Invocation, when_conditions};
use super::values::ClauseValue;
use crate::analysis::{Analyzer, Call, CallIndex, Cause, SameAs};
use crate::automaton::{self, Action, Arg, Clause, Condition, Reading, Scope};
use crate::model::{EffectKind, Partial};
use crate::paths::lexical;

impl<'a> Analyzer<'a> {
    /// The file at `program` as an absolute path, and from the workspace. There are none
    /// unless it is certain which file that is.
    pub(super) fn paths_of(&self, program: Partial<'a>) -> &'a [&'a str] {
        let candidates = self.absolute(program);
        let ([path], true) = (candidates.as_slice(), program.surely_contains('/')) else { return &[] };
        let Some(named) = path.known() else { return &[] };
        let normal = lexical::normalize(named);
        // After a link, `..` leads elsewhere than the text says.
        if lexical::climbs(named) {
            let real = |path: &str| self.resolve(path.into()).map(|real| real.path);
            if self.disk_changes.has_stale_paths() || real(named).is_none() || real(named) != real(&normal) {
                return &[];
            }
        }
        let relative = lexical::within(&normal, self.setting.workspace);
        let paths = [
            Some(normal.to_string()),
            relative.map(|rest| format!("./{rest}")),
            relative.filter(|rest| rest.contains('/')).map(str::to_owned),
        ];
        self.list(paths.into_iter().flatten().map(|path| &*self.arena.alloc_str(&path))).into_bump_slice()
    }

    /// Whether the program with these paths is the copy of a tool that the project has installed.
    pub(super) fn is_project_tool(&self, word: &str, paths: &[&str]) -> bool {
        let Some(relative) = paths.iter().find_map(|path| path.strip_prefix("./")) else { return false };
        let Some(folder) = relative.strip_suffix(word).and_then(|rest| rest.strip_suffix('/')) else {
            return false;
        };
        if !self.in_table("PROJECT_TOOLS", word).is_certain() || self.disk_changes.has_stale_paths() {
            return false;
        }
        let real = paths.first().and_then(|path| self.resolve((*path).into()));
        let Some((real, workspace)) = real.zip(self.resolve(self.setting.workspace.into())) else {
            return false;
        };
        // Beneath the root, only a folder that is there can be taken for a package's.
        let is_tool_folder = |known: &String| match folder.strip_suffix(known.as_str()) {
            Some(package) => package.is_empty() || (package.ends_with('/') && real.kind.is_some()),
            None => false,
        };
        lexical::within(&real.path, &workspace.path).is_some()
            && self.table("PROJECT_TOOL_FOLDERS").unwrap_or_default().iter().any(is_tool_folder)
    }

    /// Notes that `wrapper` runs the call at `inner`, if that is made of its last words.
    pub(super) fn note_wrapper(&mut self, wrapper: &Invocation<'a>, inner: CallIndex) {
        let own = self.recorder.call_of(&wrapper.effect).map(|call| call.args);
        if let Some((own, inner)) = own.zip(self.recorder.call_mut(inner))
            && wrapper.wrapped_from.is_some()
            && inner.certain
            && own.ends_with(inner.args)
        {
            inner.wrapper = wrapper.effect.call;
        }
    }

    /// Applies the first `same as` clause that certainly holds.
    pub(super) fn note_same_command(&mut self, call: &Invocation<'a>) {
        let reading = call.reading;
        let found = reading.clauses().find_map(|(clause, scope)| match &clause.action {
            Action::SameAs { command, arguments } if reading.holds(&clause.guards, scope).is_certain() => {
                Some((clause, command, arguments, scope))
            }
            _ => None,
        });
        let Some((clause, command, arguments, scope)) = found else { return };
        let mut values = self.values(reading, command, scope);
        if let Some(arguments) = arguments {
            values.extend(self.values(reading, arguments, scope));
        }
        let Some(other) = self.call_for_rules(&values, call) else { return };
        // An option's value, as in `npx -p` or `uv run --with`, may choose another program of the same name.
        let is_grantable = is_covered(reading)
            && reading.options.iter().all(|seen| seen.values.is_empty())
            && other.reading.is_none_or(|other| is_covered(other) && !has_grave_option(other))
            && (!other.trusted || self.is_beneath_workspace());
        let options = match self.finding_for(call, clause, scope).cause {
            Cause::Options(options) => options,
            _ => &[],
        };
        let same_as = SameAs { call: self.arena.alloc(other), options, is_grantable };
        if let Some(own) = call.effect.call.and_then(|index| self.recorder.call_mut(index)) {
            own.same_as = Some(same_as);
        }
    }

    /// The call with these words, read by its spec but not run.
    fn call_for_rules(&mut self, values: &[ClauseValue<'a>], real: &Invocation<'a>) -> Option<Call<'a>> {
        let mut args = self.list([]);
        for value in values {
            if value.is_literal {
                args.extend(value.arg.text.split(' ').map(|word| Arg::new(word, real.effect.span)));
            } else {
                args.push(Arg { optional: value.arg.optional || !value.certain, ..value.arg });
            }
        }
        let args = args.into_bump_slice();
        let (program, rest) = args.split_first()?;
        let program = program.exact()?;
        let mut call = self.new_call(args, lexical::basename(program), !program.contains('/'));
        call.effects.insert(EffectKind::Exec);
        if call.trusted {
            let specs = self.spec_of(program);
            call.reading = automaton::read(&specs, rest, false, &|| self.globs_may_dash(), self.arena);
            call.name = specs.first().and_then(|spec| spec.name_of(program)).unwrap_or(program);
            call.restricted |= self.is_restricted(call.name);
        }
        Some(call)
    }

    fn is_beneath_workspace(&self) -> bool {
        let real = |folder: Partial<'_>| self.resolve(folder).map(|real| real.path);
        let is_beneath = |folder: &Partial<'_>| {
            *folder == self.setting.workspace
                || real(*folder)
                    .zip(real(self.setting.workspace.into()))
                    .is_some_and(|(folder, workspace)| lexical::within(&folder, &workspace).is_some())
        };
        self.state.folders.iter().all(is_beneath)
    }
}

fn is_covered(reading: &Reading<'_>) -> bool {
    reading.lacking.is_none() && reading.hidden.is_none() && !reading.lost
}

/// Whether an option may bring about an effect that an `allow run` grants only by naming the option.
fn has_grave_option(reading: &Reading<'_>) -> bool {
    let is_grave = |clause: &Clause| match &clause.action {
        Action::Does { kind, .. } => !kind.comes_with_any_option(),
        action => matches!(action, Action::Irreversible { .. } | Action::Runs(_) | Action::Scans { .. }),
    };
    let is_by_option = |clause: &Clause, scope: Scope| {
        let is_filled = |slots| reading.values_of(slots, scope).any(|bound| bound.occurrence.is_some());
        scope.occurrence.is_some()
            || clause.action.value().is_some_and(|value| is_filled(value.source.slots()))
            || when_conditions(clause).any(|condition| match condition {
                Condition::Given { options, slots } => {
                    reading.occurrences(options, scope.unit).next().is_some() || is_filled(slots)
                }
                _ => condition.tested_slots().is_some_and(is_filled),
            })
    };
    reading.clauses().any(|(clause, scope)| {
        is_grave(clause) && is_by_option(clause, scope) && reading.holds(&clause.guards, scope).is_possible()
    })
}
