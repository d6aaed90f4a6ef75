//! Unseen code that names a fenced or guarded path may do anything with it.

use super::code::named_paths;
use super::order::Judge;
use super::path_restriction::Touch;
use super::verdict::Entry;
use crate::analysis::{Finding, Target};
use crate::model::{Decision, Partial};
use crate::paths::{Anchor, Case, Place, Reach};

impl<'a> Judge<'a, '_> {
    /// Judges each path in `text`, which is given to code that runs in one of `folders`.
    pub(super) fn judge_code(&mut self, finding: &Finding<'a>, text: Partial<'_>, folders: &[Partial<'_>]) {
        let home = self.rules.surroundings.folders(Anchor::Home, Case::Exact).next().unwrap_or("/");
        let mut path = String::new();
        named_paths(text.encoded(), |piece| {
            let from_home = ["~", "$HOME"].iter().find_map(|start| piece.strip_prefix(start));
            let (starts, separator, rest) = match from_home.filter(|rest| rest.starts_with(['/', '\\'])) {
                Some(rest) => (&[Partial::new(home)][..], "/", rest),
                None if piece.starts_with('/') => (&[Partial::EMPTY][..], "", piece),
                None => (folders, "/", piece),
            };
            for start in starts.iter().filter(|start| !start.has_any()) {
                path.clear();
                path.extend([start.encoded(), separator, rest]);
                if !self.rules.effort.name(&path) {
                    return false;
                }
                self.judge_named(finding, Place { path: Partial::new(&path), reach: Reach::Itself });
            }
            self.verdict.decision() != Decision::Deny
        });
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
