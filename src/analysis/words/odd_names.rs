//! File names that fall apart or expand again when a shell or `xargs` splits them.

use super::globs::Glob;
use crate::analysis::Analyzer;
use crate::model::Partial;
use crate::model::encoding::{self, DEEP, holes};
use crate::paths::{Doubt, FileKind, glob, lexical};

const ODD: [char; 9] = [' ', '\t', '\n', '*', '?', '[', '\'', '"', '\\'];

impl<'a> Analyzer<'a> {
    /// Notes that words may now hold the names that `glob` matches. Nothing is looked up yet.
    pub fn note_names(&mut self, glob: Partial<'a>) {
        self.globs.add(self.glob_here(glob));
    }

    /// Whether splitting `text` may give other words, since a name that a glob or listing of the line
    /// yields is odd. A tree's names are checked when it is walked.
    pub fn may_hold_odd_name(&mut self, text: Partial<'_>) -> bool {
        if !text.has_file_names() || !self.setting.disk.is_present() {
            return false;
        }
        while let Some(unchecked) = self.globs.unchecked() {
            if self.may_match_name(unchecked, &|name| name.contains(ODD)) {
                return true;
            }
            self.globs.note_checked();
        }
        false
    }

    /// Whether a word made of several of these lines may name a file, whose name then holds a line feed.
    pub fn may_name_file_together(&self, lines: &[Partial<'a>]) -> bool {
        let may_start_name = |line: &Partial<'a>| {
            // A tree's other names are checked when it is walked.
            let root = Partial::new(line.encoded().trim_end_matches(|c| encoding::tree_index(c).is_some()));
            if root.has_any() || root.surely_contains(DEEP) {
                return false;
            }
            let glob = self.concat(&[root, Partial::new(holes!("\n", STAR))]);
            let mut known = self.glob_here(glob).starts().iter().filter(|folder| folder.is_known());
            known.any(|folder| self.matches_name(*folder, glob, &|name| name.contains('\n')) != Ok(false))
        };
        self.setting.disk.is_present() && lines.iter().any(may_start_name)
    }

    /// Whether the glob matches a name that `is_odd`, or the disk cannot tell.
    pub(super) fn may_match_name(&self, glob: Glob<'a>, is_odd: &dyn Fn(&str) -> bool) -> bool {
        glob.starts().iter().any(|folder| self.matches_name(*folder, glob.pattern, is_odd) != Ok(false))
    }

    /// Whether the glob, from `folder`, matches a name that `is_odd`.
    fn matches_name(
        &self,
        folder: Partial<'_>,
        glob: Partial<'_>,
        is_odd: &dyn Fn(&str) -> bool,
    ) -> Result<bool, Doubt> {
        let disk = self.setting.disk;
        let mut pending = vec![lexical::join(folder.encoded(), glob.encoded())];
        while let Some(pattern) = pending.pop() {
            let start = Partial::new(&pattern).known_prefix().rfind('/').ok_or(Doubt::Unknown)?;
            let (folder, rest) = pattern.split_at_checked(start + 1).ok_or(Doubt::Unknown)?;
            let (name, deeper) = rest.split_once('/').unwrap_or((rest, ""));
            let real = disk.resolve(folder)?;
            if real.kind != Some(FileKind::Folder) {
                continue;
            }
            for (entry, kind) in
                disk.list(&real.path)?.iter().filter(|(entry, _)| glob::may_match_name(name, entry))
            {
                if is_odd(entry) {
                    return Ok(true);
                }
                if *kind != FileKind::File && !Partial::new(deeper).is_known() {
                    pending.push(format!("{folder}{entry}/{deeper}"));
                }
            }
        }
        Ok(false)
    }
}
