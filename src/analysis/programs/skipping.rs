//! Skips that rest on the disk: ignore files and git's index.
//!
//! A walk sees them as they were before the line. So once the whole line is known, a search whose ignore
//! files or index it may have changed counts again without them.

use crate::analysis::{Analyzer, Finding, Target};
use crate::model::{EffectKind, Partial};
use crate::paths::{FileKind, Filter, IgnoreFile, Links, Obeyed, Place, Reach, Tree, glob, lexical};

/// Making or removing one of these changes which repository a folder is in, or what that lists.
const REPOSITORY_NAMES: [&str; 2] = [".git", ".jj"];
const GIT_IGNORE_FILE: &str = ".gitignore";
/// A file tool has no spec, so these tables say what Claude Code's `Grep` obeys.
const TOOL_IGNORE_FILES: &str = "GREP_TOOL_IGNORE_FILES";
const TOOL_SETTINGS: &str = "GREP_TOOL_SETTINGS";

impl<'a> Analyzer<'a> {
    /// The ignore files that a search by a file tool obeys.
    pub fn tool_ignore_files(&self) -> &'a [IgnoreFile<'a>] {
        let is_set = |name: &String| (self.setting.variable)(name).is_some_and(|value| !value.is_empty());
        if self.table(TOOL_SETTINGS).is_none_or(|names| names.iter().any(is_set)) {
            return &[];
        }
        let names = self.table(TOOL_IGNORE_FILES).unwrap_or_default();
        self.list(names.iter().map(|name| IgnoreFile { name, obeyed: Obeyed::by_name(name) }))
            .into_bump_slice()
    }

    /// Adds, as possible, the whole tree of each search that the line may have outdated.
    pub fn doubt_skips(&mut self) {
        for index in 0..self.recorder.findings().len() {
            let Some(finding) = self.recorder.findings().get(index).copied() else { return };
            let (Target::Place(place) | Target::Handed(place)) = finding.target else { continue };
            let Reach::Tree(tree) = place.reach else { continue };
            if !tree.filter.rests_on_disk() {
                continue;
            }
            let is_ordered = !tree.is_unordered && !self.disk_changes.is_unordered();
            let count = if is_ordered { index } else { self.recorder.findings().len() };
            if !self.spend(count / 8, finding.span) {
                return;
            }
            let mut earlier = self.recorder.findings().iter().take(count);
            if !earlier.any(|other| self.may_outdate(other, place.path, tree)) {
                continue;
            }
            let tree = self.arena.alloc(Tree { filter: tree.filter.without_disk(), ..*tree });
            let place = Place { reach: Reach::Tree(tree), ..place };
            let is_handed = matches!(finding.target, Target::Handed(_));
            let target = if is_handed { Target::Handed(place) } else { Target::Place(place) };
            let note = "skips files by rules that this line may change";
            self.recorder.add(finding.on(target).noting(note).certain_if(false));
        }
    }

    fn may_outdate(&self, finding: &Finding<'a>, root: Partial<'a>, tree: &Tree<'a>) -> bool {
        let filter = &tree.filter;
        match (finding.kind, finding.target) {
            (EffectKind::Change, _) => {
                let leaves_them = |call| self.is_call_in("LEAVES_IGNORE_FILES", call);
                filter.records.is_some() || !self.recorder.call_of(finding).is_some_and(leaves_them)
            }
            (EffectKind::Env, Target::Name(name)) => {
                filter.records.is_some() && !self.in_table("HARMLESS_VARIABLES", name).is_certain()
            }
            (EffectKind::Write | EffectKind::Delete, Target::Place(place)) => {
                let own = filter.ignore_files.iter().map(|file| file.name);
                let mut files = own.chain(REPOSITORY_NAMES).chain([GIT_IGNORE_FILE]);
                files.any(|file| {
                    let first_name = lexical::names(file).next().unwrap_or(file);
                    self.may_lie_in(place.path, lexical::basename(file))
                        || (reaches_name(finding.kind, place.reach, first_name, filter)
                            && (tree.links == Links::Followed || self.may_overlap(place.path, root)))
                })
            }
            _ => false,
        }
    }

    /// Whether one of the path's names may be `name`, as it is written or as it resolves.
    fn may_lie_in(&self, path: Partial<'a>, name: &str) -> bool {
        let has_name =
            |path: &str| lexical::names(&path.to_lowercase()).any(|part| glob::may_match_name(part, name));
        path.has_any()
            || path.has_subpath()
            || has_name(path.encoded())
            || self.resolve(path).is_some_and(|real| has_name(&real.path))
    }

    /// Whether one of two trees may hold the other.
    fn may_overlap(&self, first: Partial<'a>, second: Partial<'a>) -> bool {
        let start = |path: Partial<'a>| {
            let start = if path.surely_climbs() && !path.is_known() { "" } else { path.known_prefix() };
            self.resolve(start.into()).map(|real| real.path.to_lowercase())
        };
        let both = start(first).zip(start(second));
        both.is_none_or(|(first, second)| first.starts_with(&second) || second.starts_with(&first))
    }
}

/// Whether the effect may touch a file of this name beneath its own path.
fn reaches_name(kind: EffectKind, reach: Reach<'_>, name: &str, search: &Filter<'_>) -> bool {
    match reach {
        Reach::Itself | Reach::Names => false,
        // Deleting a whole folder takes along all that its ignore files were about.
        Reach::Tree(tree) if kind == EffectKind::Delete && tree.filter.takes_all() => false,
        // What is done to the search's own results comes too late to widen it.
        Reach::Tree(tree) if tree.filter.is_from_same_call(search) => false,
        Reach::Tree(tree) => tree.filter.without_disk().may_touch(name, FileKind::File),
        Reach::Beneath | Reach::CopyOf(_) | Reach::Listed(_) => true,
    }
}
