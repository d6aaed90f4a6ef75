//! The real names of an MCP tool whose agent has made each `-`, `.` and the like in its name a `_`.
//!
//! The hook is not told which were changed. So it tries each spelling that a restriction or a spec has.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use crate::automaton::{Group, Layer, SpecName, Subject};
use crate::{Context, Decision, EffectKind, Ground, Policy, Request};

/// The tool's request under the possible name that is restricted most, unless only the mode objects to those.
pub fn restricted_reading(request: &Request, policy: &Policy, context: &Context) -> Option<Request> {
    let Request::Tool { name: given, input } = request else { return None };
    // The built-in rules name no MCP tool.
    let patterns = policy.layers().iter().skip(1).flat_map(|layer| tool_patterns(layer));
    let mut names: BTreeSet<_> = patterns.filter_map(|pattern| respelled(given, pattern)).collect();
    names.remove(given);
    let restricted = |name: String| {
        let request = Request::tool(name, input.clone());
        let verdict = policy.decide(&request, context);
        let rulings = verdict.rulings().filter(|ruling| ruling.ground() != Ground::Otherwise);
        let strictest = rulings.map(|ruling| ruling.decision()).max()?;
        (strictest != Decision::Allow).then_some((strictest, request))
    };
    names.into_iter().filter_map(restricted).max_by_key(|(decision, _)| *decision).map(|(_, request)| request)
}

/// The names of tools in the layer's restrictions and specs.
fn tool_patterns(layer: &Layer) -> Vec<&str> {
    let mut patterns = Vec::new();
    if let Some(rules) = layer.rules_in(Group::restrictions(EffectKind::Tool)) {
        let _ = rules.all(&mut |id| {
            let subject = layer.rule(id).map(|rule| &rule.subject);
            if let Some(Subject::Named { names, .. } | Subject::ToolCalls { names, .. }) = subject {
                patterns.extend(names.iter().map(String::as_str));
            }
            ControlFlow::Continue(())
        });
    }
    for name in layer.all_specs().flat_map(|spec| &spec.names) {
        if let SpecName::Tool(name) = SpecName::from_stored(&name.word) {
            patterns.push(name);
        }
    }
    patterns
}

/// The name with the pattern's own characters in place of its `_`, if the pattern then matches it.
fn respelled(given: &str, pattern: &str) -> Option<String> {
    let mut name: Vec<char> = given.chars().collect();
    let pieces: Vec<Vec<char>> = pattern.split('*').map(|piece| piece.chars().collect()).collect();
    let may_stand_for =
        |(given, real): (&char, &char)| given == real || (*given == '_' && !real.is_ascii_alphanumeric());
    let mut from = 0;
    for (index, piece) in pieces.iter().enumerate() {
        let last_start = name.len().checked_sub(piece.len())?;
        let (is_first, is_last) = (index == 0, index + 1 == pieces.len());
        let fits = |start: &usize| {
            (!is_first || *start == 0)
                && (!is_last || *start == last_start)
                && name.iter().skip(*start).zip(piece).all(may_stand_for)
        };
        let start = (from..=last_start).find(fits)?;
        from = start + piece.len();
        name.get_mut(start..from)?.copy_from_slice(piece);
    }
    Some(name.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_lends_its_separators_where_it_matches() {
        for (pattern, expected) in [
            ("a-b.c", Some("a-b.c")),
            ("a-*", Some("a-b_c")),
            ("*-c", Some("a_b-c")),
            ("*-b*", Some("a-b_c")),
            ("a-b", None),
            ("b-c", None),
            ("axb_c", None),
            ("a-b*b-c", None),
        ] {
            assert_eq!(respelled("a_b_c", pattern).as_deref(), expected, "{pattern}");
        }
    }
}
