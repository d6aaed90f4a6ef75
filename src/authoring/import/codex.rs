//! The `prefix_rule`s in Codex's rules files.

use super::prefix::Extent;
use super::{Carried, Entry, prefix};
use crate::agents::codex::rules::{decision_of, pattern_of};
use crate::agents::codex::starlark::{self, FunctionCall, Literal};
use crate::model::Partial;
use crate::model::encoding::{self, LITERAL_STAR};
use crate::model::policy_word::quoted;
use crate::{Decision, Policy};

/// How many prefixes one rule's alternatives may stand for.
const MOST_PREFIXES: usize = 256;

pub fn entries(base: &Policy, text: &str) -> Result<Vec<Entry>, String> {
    let mut entries = Vec::new();
    for statement in starlark::statements(text)? {
        let lost = |decision, why: &str| Entry {
            source: format!(
                "line {}, `{:.80}`",
                statement.line,
                statement.text.lines().next().unwrap_or_default()
            ),
            decision,
            is_unknown: decision != Decision::Allow,
            outcome: Err(why.to_owned()),
        };
        match &statement.call {
            Some(call) if call.name == "prefix_rule" => match decision_of(call).zip(pattern_of(call)) {
                Some((decision, pattern)) => entries.extend(rule(base, call, decision, &pattern)),
                None => entries.push(lost(
                    decision_of(call).unwrap_or(Decision::Deny),
                    "its pattern or decision is not understood",
                )),
            },
            Some(call) if call.name == "host_executable" => {
                entries.push(lost(Decision::Allow, "it is a setting, and no rule"))
            }
            // Whatever is not understood may forbid something.
            _ => entries
                .push(lost(Decision::Deny, "only `prefix_rule` with plain strings and lists is understood")),
        }
    }
    Ok(entries)
}

/// One entry for each prefix.
fn rule(base: &Policy, call: &FunctionCall, decision: Decision, pattern: &[Vec<&str>]) -> Vec<Entry> {
    let (mut prefixes, mut is_cut) = (vec![Vec::new()], false);
    for any_of in pattern {
        is_cut |= (prefixes.len() > 1 && prefixes.len() * any_of.len() > MOST_PREFIXES)
            || !any_of.iter().all(|it| Partial::new(it).is_known());
        if !is_cut {
            prefixes = prefixes
                .iter()
                .flat_map(|start| any_of.iter().map(move |word| [start, &[*word][..]].concat()))
                .collect();
        }
    }
    let because = call.named.get("justification").and_then(Literal::as_text).filter(|it| !it.is_empty());
    let because =
        because.map(|text| format!(" because {}", quoted(&text.replace(encoding::is_hole, "\u{fffd}"))));
    let entry = |prefix: Vec<&str>| {
        let words: Vec<_> = prefix.iter().map(|word| word.replace('*', &LITERAL_STAR.to_string())).collect();
        let outcome = match decision {
            Decision::Allow if is_cut => {
                Err("it has too many alternatives, or a reserved character".to_owned())
            }
            Decision::Allow => prefix::allow(base, &words, Extent::Prefix),
            _ => prefix::restrict(decision, &words, Extent::Prefix),
        };
        let explained = |carried: Carried| Carried {
            statements: carried
                .statements
                .into_iter()
                .map(|it| it + because.as_deref().unwrap_or_default())
                .collect(),
            is_wider: carried.is_wider || is_cut,
            lines: vec![words.join(" "), format!("{} *", words.join(" "))],
            ..carried
        };
        let source = format!("{decision} {}", serde_json::json!(prefix));
        Entry {
            source,
            decision,
            is_unknown: decision != Decision::Allow && outcome.is_err(),
            outcome: outcome.map(explained),
        }
    };
    prefixes.into_iter().map(entry).collect()
}
