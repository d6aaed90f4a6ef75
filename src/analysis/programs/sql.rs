//! The `scans` clauses for SQL.

use super::clauses::Invocation;
use super::values::{ClauseValue, STDIN};
use crate::analysis::{Analyzer, Finding};
use crate::automaton::{Action, Arg, Reading, Scope, Source, Value};
use crate::model::{EffectKind, Partial};
use crate::paths::Reach;
use crate::scanners::{self, Dialect, Finding as Found, Origin, Tables};

impl<'a> Analyzer<'a> {
    pub(super) fn scan_sql(
        &mut self,
        call: &Invocation<'a>,
        effect: Finding<'a>,
        dialect: Option<Dialect>,
        value: &'a Value,
        scope: Scope,
    ) {
        let is_input = matches!(&value.source, Source::Text(texts) if texts.iter().any(|text| text == STDIN));
        let origin = if is_input { Origin::Input } else { Origin::Argument };
        let mut values = self.values(call.reading, value, scope);
        // Some clients join the texts of their `-e` options, and others take only the last.
        if let (Some(Dialect::Mysql), [first, _, ..]) = (dialect, values.as_slice()) {
            let pieces = self.separated(values.iter().map(|value| value.arg.text), " ");
            let joined = ClauseValue { arg: first.arg.with_text(self.concat(&pieces)), ..*first };
            values.push(joined);
        }
        for value in &values {
            let effect = self.finding_on(effect, value);
            if !self.spend(1 + value.arg.text.len() / 16, effect.span) {
                return;
            }
            let tables = |name: &str| self.table(name).unwrap_or_default();
            let mut findings = scanners::sql(value.arg.text.encoded(), dialect, origin, Tables(&tables));
            // Lines that may be left out or come in another order could make other statements.
            if is_input && !value.certain {
                findings.push(Found::Exec);
            }
            // Blamed on an option, `exec` would need a rule that names it, though the program is `exec` anyway.
            if is_always_exec(call.reading) {
                findings.retain(|found| *found != Found::Exec);
            }
            findings.into_iter().for_each(|found| self.found_in_sql(call, effect, found));
        }
    }

    fn found_in_sql(&mut self, call: &Invocation<'a>, effect: Finding<'a>, found: Found) {
        let (kind, path) = match found {
            Found::Read(Some(path)) => (EffectKind::Read, path),
            Found::Write(Some(path)) => (EffectKind::Write, path),
            Found::Exec => return self.record(effect.noting("runs SQL that is not proven to only read")),
            other => {
                // The client goes on with its input after a shell command.
                let stdin = self.state.stdin;
                self.scanned(effect, other, true);
                self.state.stdin = stdin;
                return;
            }
        };
        let arg = Arg::new(Partial::new_in(&path, self.arena), effect.span);
        let written = self.list([ClauseValue { arg, is_literal: false, ..ClauseValue::literal("") }]);
        for path in &self.with_own_expansions(call.reading, written) {
            self.touch(Finding { kind, ..effect }, path.arg.text, Reach::Itself);
        }
    }
}

fn is_always_exec(reading: &Reading<'_>) -> bool {
    reading.clauses().any(|(clause, scope)| {
        matches!(clause.action, Action::Does { kind: EffectKind::Exec, .. })
            && clause.guards.is_empty()
            && scope.occurrence.is_none()
    })
}
