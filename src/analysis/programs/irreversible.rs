//! The clauses `does destroy` and `does publish`.

use super::clauses::Invocation;
use crate::analysis::{Analyzer, Cause, Finding, Words};
use crate::automaton::{Clause, Condition, Reading, Scope, Value};
use crate::paths::{Place, Reach};

impl<'a> Analyzer<'a> {
    /// Records `finding`, which has the clause's kind and consequence. With `paths`, the judge decides
    /// whether it holds.
    pub(super) fn does_irreversibly(
        &mut self,
        call: &mut Invocation<'a>,
        finding: Finding<'a>,
        clause: &'a Clause,
        paths: Option<&'a Value>,
        scope: Scope,
    ) {
        let finding = Finding { cause: self.causing_words(call.reading, finding, clause, scope), ..finding };
        let Some(paths) = paths else { return self.record(finding) };
        for value in &self.values(call.reading, paths, scope) {
            let reach = Reach::Tree(self.arena.alloc(self.tree_at(call, value.arg.text)));
            for path in self.absolute(value.arg.text) {
                let finding = Finding { span: value.arg.span, ..finding }.certain_if(value.certain);
                self.record_removal(finding, Place { path, reach });
            }
        }
    }

    /// The subcommands that lead to the clause, and the options and operands that its `when` guards test.
    fn causing_words(
        &self,
        reading: &Reading<'a>,
        finding: Finding<'a>,
        clause: &Clause,
        scope: Scope,
    ) -> Cause<'a> {
        let options = match finding.cause {
            Cause::Command => &[],
            Cause::Options(options) => options,
            cause => return cause,
        };
        let conditions =
            clause.guards.iter().filter(|guard| !guard.unless).flat_map(|guard| &guard.conditions);
        // No rule's words name a part of a script.
        if conditions.clone().any(|condition| matches!(condition, Condition::Shows { .. })) {
            return Cause::Lacking;
        }
        let operands = conditions.flat_map(|condition| reading.operands_meeting(condition, scope));
        Cause::Words(self.arena.alloc(Words {
            commands: reading.commands.len().saturating_sub(reading.depth().saturating_sub(scope.depth)),
            options,
            operands: self.list(operands).into_bump_slice(),
        }))
    }
}
