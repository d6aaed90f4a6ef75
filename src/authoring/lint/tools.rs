//! Lints on the tools that rules name.

use super::{Finding, Lint};
use crate::authoring::Draft;
use crate::automaton::{Action, Clause, Program, SpecName, Subject};
use crate::compiler::quote;
use crate::{Decision, EffectKind};

/// The `allow` rules on a tool whose spec puts other effects in place of `tool`.
pub(super) fn check(draft: &Draft) -> Vec<Finding> {
    let is_never_tool = |name: &&String| {
        let specs = draft.policy.names().specs(&SpecName::Tool(name).stored());
        !specs.is_empty() && !specs.into_iter().any(keeps_name)
    };
    let mut findings = Vec::new();
    for (_, rule) in draft.rules().filter(|(_, rule)| rule.decision == Decision::Allow) {
        if let Subject::Named { kind: EffectKind::Tool, names, .. } | Subject::ToolCalls { names, .. } =
            &rule.subject
            && let Some(name) = names.iter().find(is_never_tool)
        {
            let message = format!("this rule never allows {}: its spec says what it does", quote(name));
            let help = "allow those effects; a spec with `does tool` keeps the tool's name among them";
            findings.push(Finding::new(Lint::NeverMatches, rule.origin, message, help));
        }
    }
    findings
}

fn keeps_name(spec: &Program) -> bool {
    let is_tool = |clause: &Clause| matches!(clause.action, Action::Does { kind: EffectKind::Tool, .. });
    spec.state(0).is_some_and(|state| state.clauses.iter().any(is_tool))
}
