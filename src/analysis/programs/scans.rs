//! `scans` clauses: the effects of a program in a little language, such as sed's.

use super::clauses::Invocation;
use crate::analysis::shell::stream::Stream;
use crate::analysis::{Analyzer, Cause, Finding, Target};
use crate::automaton::{Arg, Language, Scope, Value};
use crate::model::{EffectKind, Partial};
use crate::paths::Reach;
use crate::scanners::{self, Dialect};

impl<'a> Analyzer<'a> {
    pub(super) fn scan(
        &mut self,
        call: &Invocation<'a>,
        effect: Finding<'a>,
        language: Language,
        value: &'a Value,
        scope: Scope,
    ) {
        let scanner = match language {
            Language::Sed => scanners::sed,
            Language::Awk => scanners::awk,
            Language::Graphql => scanners::graphql,
            Language::Postgres => return self.scan_sql(call, effect, Some(Dialect::Postgres), value, scope),
            Language::Mysql => return self.scan_sql(call, effect, Some(Dialect::Mysql), value, scope),
            Language::Sqlite => return self.scan_sql(call, effect, Some(Dialect::Sqlite), value, scope),
            Language::Sql => return self.scan_sql(call, effect, None, value, scope),
        };
        let mut values = self.values(call.reading, value, scope);
        // sed joins the scripts of its `-e` options, so one may be incomplete alone.
        if let (Language::Sed, None, Some(index)) = (language, values.get(1), scope.occurrence) {
            let all = self.values(call.reading, value, Scope { occurrence: None, ..scope });
            if all.first().is_some_and(|first| first.occurrence.is_some_and(|first| first < index)) {
                return;
            }
            values = all;
        }
        if language != Language::Graphql
            && values.len() > 1
            && values.iter().all(|value| value.occurrence.is_some())
        {
            let pieces = self.separated(values.iter().map(|value| value.arg.text), "\n");
            let text = self.concat(&pieces);
            values.truncate(1);
            values.iter_mut().for_each(|value| value.arg.text = text);
        }
        for value in &values {
            let effect = self.finding_on(effect, value);
            let script = value.arg.text;
            if !self.spend(script.len() / 4, effect.span) {
                return;
            }
            let digits = script.filled(Partial::NUMBER, "1", self.arena);
            if !digits.is_known() {
                self.record(
                    Finding { cause: Cause::Lacking, ..effect }
                        .noting("is a program that is not fully known"),
                );
            }
            let findings = scanner(&digits.display());
            let is_exact = script.is_known();
            findings.into_iter().for_each(|found| self.scanned(effect, found, is_exact));
        }
    }

    pub(super) fn scanned(&mut self, effect: Finding<'a>, found: scanners::Finding, is_exact: bool) {
        use scanners::Finding as Found;
        let text = |text: Option<String>| {
            text.filter(|_| is_exact).map_or(Partial::UNKNOWN, |text| Partial::new_in(&text, self.arena))
        };
        match found {
            Found::Read(path) => {
                self.touch(Finding { kind: EffectKind::Read, ..effect }, text(path), Reach::Itself)
            }
            Found::Write(path) => {
                self.touch(Finding { kind: EffectKind::Write, ..effect }, text(path), Reach::Itself)
            }
            Found::Shell(code) => {
                let code = Arg::new(text(code), effect.span);
                self.record(effect.noting("runs a command"));
                self.state.stdin = Stream::Inherited;
                self.child_shell(effect, &[], |this| this.run_code(code));
            }
            Found::Variable(name) => self.reveal_variable(effect, text(name)),
            Found::Network => self
                .record(Finding { kind: EffectKind::Network, ..effect }.on(Target::Name(Partial::UNKNOWN))),
            Found::Query => self.record(Finding { kind: EffectKind::Query, ..effect }),
            Found::Reveal => self.record(Finding { kind: EffectKind::Reveal, ..effect }),
            // No rule's words name a statement, so no `allow run` grants it.
            Found::Destroy(loss) => self.record(
                Finding { kind: EffectKind::Destroy, cause: Cause::Lacking, ..effect }
                    .on(Target::Consequence(loss)),
            ),
            Found::Mutation => self.record(Finding { kind: EffectKind::Change, ..effect }),
            Found::Exec => self.record(effect),
            Found::NotUnderstood => self.record(
                Finding { cause: Cause::Lacking, ..effect }
                    .noting("is a program that cannot be read, so it may do anything"),
            ),
        }
    }
}
