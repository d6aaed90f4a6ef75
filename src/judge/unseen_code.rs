//! Unseen code that names a fenced or guarded path may do anything with it.

use std::collections::HashSet;

use serde_json::Value;

use super::code::named_paths;
use super::entry::Entry;
use super::order::Judge;
use super::path_restriction::Touch;
use crate::analysis::{Finding, Target, ToolCall};
use crate::model::{Decision, EffectKind, Partial};
use crate::paths::{Anchor, Case, Place, Reach};

/// An input that is past its limit is never allowed, so only this many of its paths are looked at, to refuse it quickly.
const MOST_JUDGED_PAST_LIMIT: usize = 1000;
/// Text of this length is a script, which repeats its strings and may have many.
const LONG_TEXT: usize = 16 << 10;

impl<'a> Judge<'a, '_> {
    /// Judges each path in `text`, which is given to code that runs in one of `folders`.
    pub(super) fn judge_code(&mut self, finding: &Finding<'a>, text: Partial<'_>, folders: &[Partial<'_>]) {
        let effort = self.rules.effort;
        if text.len() < LONG_TEXT {
            return named_paths(text.encoded(), |piece| {
                self.judge_piece(finding, piece, folders, |path| effort.name(path))
            });
        }
        let mut seen = HashSet::new();
        named_paths(text.encoded(), |piece| {
            // Their number has a limit of its own, and none of them is a tree to walk.
            self.rules.disk.renew_budget();
            !seen.insert(piece)
                || self.judge_piece(finding, piece, folders, |path| effort.name_in_script(path))
        });
    }

    /// Judges each different path in the input of a tool that no spec covers.
    pub(super) fn judge_input(&mut self, tool: &ToolCall<'a>) {
        let target = Target::Code { text: Partial::EMPTY, folders: tool.folders };
        let finding = Finding::new(EffectKind::Tool, tool.span).on(target);
        let (effort, mut seen, mut pieces) = (self.rules.effort, HashSet::new(), Vec::new());
        let mut is_within_limit = true;
        for text in texts(tool.input) {
            named_paths(text, |piece| {
                if is_within_limit && seen.insert(piece) {
                    is_within_limit = effort.name_in_input(piece);
                    pieces.push(piece);
                }
                is_within_limit
            });
        }
        if !is_within_limit {
            pieces.truncate(MOST_JUDGED_PAST_LIMIT);
        }
        for piece in pieces {
            // Their number has a limit of its own, and none of them is a tree to walk.
            self.rules.disk.renew_budget();
            if !self.judge_piece(&finding, piece, tool.folders, |_| true) {
                break;
            }
        }
    }

    /// Judges the paths that `piece` may be, as long as `may_judge` lets it. Returns whether to go on.
    fn judge_piece(
        &mut self,
        finding: &Finding<'a>,
        piece: &str,
        folders: &[Partial<'_>],
        may_judge: impl Fn(&str) -> bool,
    ) -> bool {
        let home = self.rules.surroundings.folders(Anchor::Home, Case::Exact).next().unwrap_or("/");
        let from_home = ["~", "$HOME"].iter().find_map(|start| piece.strip_prefix(start));
        let (starts, separator, rest) = match from_home.filter(|rest| rest.starts_with(['/', '\\'])) {
            Some(rest) => (&[Partial::new(home)][..], "/", rest),
            None if piece.starts_with('/') => (&[Partial::EMPTY][..], "", piece),
            None => (folders, "/", piece),
        };
        for start in starts.iter().filter(|start| !start.has_any()) {
            let path = [start.encoded(), separator, rest].concat();
            if !may_judge(&path) {
                return false;
            }
            self.judge_named(finding, Place { path: Partial::new(&path), reach: Reach::Itself });
        }
        self.verdict.decision() != Decision::Deny
    }

    pub(super) fn judge_named(&mut self, finding: &Finding<'a>, place: Place<'_>) {
        let is_text = matches!(finding.target, Target::Code { .. });
        let restriction =
            self.rules.restriction(if is_text { Touch::NamedInCode } else { Touch::HandedToCode }, place);
        let Some(hit) = restriction.strictest.0 else { return };
        let entry = Entry { named: true, doubt: restriction.doubt, note: "", ..Entry::of_effect(finding) };
        let path = if restriction.doubt.is_some() { place.path.encoded() } else { &restriction.path };
        self.add(entry.restricted_by(hit), path);
    }
}

/// The strings in a tool's input, and the keys that could be paths.
fn texts(input: &Value) -> Vec<&str> {
    let (mut texts, mut pending) = (Vec::new(), vec![input]);
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => texts.push(text.as_str()),
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => {
                texts.extend(fields.keys().map(String::as_str).filter(|key| key.contains(['/', '.'])));
                pending.extend(fields.values());
            }
            _ => {}
        }
    }
    texts
}
