//! The words of git's calls: pathspecs, revisions, and the spec's texts that stand for git's own files.

use super::values::ClauseValue;
use crate::analysis::{Analyzer, Finding, List};
use crate::automaton::{Arg, Reading};
use crate::git::revision::{self, Object};
use crate::git::{self, Files, Found, Pathspec, Repository, Selection};
use crate::model::encoding::holes;
use crate::model::{EffectKind, Partial};
use crate::paths::{Doubt, Reach, lexical};

/// How the step `objects` hands a hash to `does read tracked`. git refuses this magic in a real pathspec.
const BY_HASH: &str = ":(hash)";
/// A line that writes one of these may change what is ignored.
const IGNORE_FILES: [&str; 2] = [".gitignore", "exclude"];

impl<'a> Analyzer<'a> {
    /// Records the effect on the files that the values pick, as pathspecs of one call.
    pub fn touch_selected(&mut self, effect: Finding<'a>, values: &[ClauseValue<'a>], mut files: Files) {
        if files == Files::Untracked {
            IGNORE_FILES.iter().for_each(|name| self.note_look(Partial::new(name), effect.call));
            if IGNORE_FILES.iter().any(|name| self.may_have_changed_name(name)) {
                files = Files::Ignored;
            }
        }
        let is_exclusion = |value: &ClauseValue<'a>| Pathspec::is_exclusion(value.arg.text);
        let exclusions = self.list(values.iter().copied().filter(is_exclusion));
        let mut picking = self.list(values.iter().copied().filter(|value| !is_exclusion(value)));
        if !exclusions.is_empty() && picking.iter().all(|value| value.arg.optional || !value.certain) {
            picking.push(ClauseValue::literal(":/"));
        }
        for folder in self.state.folders {
            let folder = self.real_path(*folder);
            let certain =
                exclusions.iter().filter(|value| value.certain).filter_map(|value| value.arg.exact());
            let starts = certain.map(|word| (self.start_of(&Pathspec::parse(word), folder), word));
            let exclusions =
                self.list(starts.filter_map(|(start, word)| Some((start.known()?, word)))).into_bump_slice();
            for value in &picking {
                let selection = Selection { files, glob: holes!(STAR), exclusions, hash: None };
                self.touch_pathspec(self.finding_on(effect, value), value.arg.text, folder, selection);
            }
        }
    }

    fn touch_pathspec(
        &mut self,
        effect: Finding<'a>,
        word: Partial<'a>,
        folder: Partial<'a>,
        mut selection: Selection<'a>,
    ) {
        selection.hash = word.strip_prefix(BY_HASH).map(Partial::encoded);
        let pathspec =
            Pathspec::parse(if selection.hash.is_some() { ":/".into() } else { word.loosened(self.arena) });
        let is_unclear = word.has_any()
            || pathspec.may_climb()
            || self.may_hide_mark(Arg::new(word, effect.span), ':', true);
        let (Some(from), false) = (self.start_of(&pathspec, folder).known(), is_unclear) else {
            return self.touch(effect, Partial::UNKNOWN, Reach::Itself);
        };
        // A word such as a branch's name is no file's name unless by design.
        if word.is_token() && !word.surely_starts_with(':') {
            return self.touch(effect, word, Reach::Itself);
        }
        // The shell's own matches may lead through links, and may be files that git does not know.
        // A `..` after a link leads elsewhere for the kernel than for git, and both count.
        if word.known().is_none_or(lexical::climbs) && !word.surely_starts_with(':') {
            self.touch(effect, word, Reach::Itself);
        }
        selection.glob = self.arena.alloc_str(&pathspec.widest_glob());
        let start =
            Partial::new_in(&lexical::normalize(&lexical::absolute(from, &pathspec.start)), self.arena);
        self.touch(effect, start, Reach::Listed(self.arena.alloc(selection)));
        // The disk does not show yet what the line copies or unpacks there.
        if selection.files != Files::Tracked
            && effect.kind == EffectKind::Read
            && self.meets_stale_path(start, effect.call)
        {
            self.touch(effect, start, Reach::Beneath);
        }
    }

    /// The folder that a pathspec starts from, in a call that runs in the real `folder`.
    fn start_of(&self, pathspec: &Pathspec, folder: Partial<'a>) -> Partial<'a> {
        if !pathspec.from_top {
            return folder;
        }
        match self.repository(folder) {
            Ok(Some(repository)) => Partial::new_in(&repository.root, self.arena),
            Ok(None) => self.repository_root(folder).unwrap_or(folder),
            Err(_) => Partial::UNKNOWN,
        }
    }

    pub(super) fn repository(&self, real_folder: Partial<'_>) -> Result<Option<Repository>, Doubt> {
        let real_folder = real_folder.known().ok_or(Doubt::Unknown)?;
        match Repository::around(real_folder, self.setting.disk)? {
            Found::Repository(repository) => Ok(Some(repository)),
            Found::Damaged | Found::Nothing => Ok(None),
        }
    }

    /// What `"<git-dir>"` stands for: the folder of the repository that git would use, if there is one.
    pub fn git_folder(&mut self) -> Option<Partial<'a>> {
        let folder = self.choose("PWD", self.state.folders);
        match self.repository(self.real_path(folder)) {
            Ok(repository) => Some(Partial::new_in(&repository?.own_folder, self.arena)),
            Err(_) => Some(Partial::UNKNOWN),
        }
    }

    /// What `"<git-config>"` stands for.
    pub fn git_settings(&mut self) -> List<'a, Partial<'a>> {
        let folder = self.choose("PWD", self.state.folders);
        let files = self.repository(self.real_path(folder)).and_then(|repository| {
            let mut files = git::settings_files(repository.as_ref(), self.setting.home, self.setting.disk)?;
            // The line may make or mend the repository first.
            if repository.is_none() {
                files.push(lexical::join(
                    self.repository_root(folder).unwrap_or(folder).encoded(),
                    ".git/config",
                ));
            }
            Ok(files)
        });
        match files {
            Ok(files) => self.list(files.iter().map(|file| Partial::new_in(file, self.arena))),
            Err(_) => self.list([Partial::UNKNOWN]),
        }
    }

    /// The step `pathspecs`: of words that may be revisions, those that git can only take for paths.
    pub fn only_pathspecs(
        &self,
        mut values: List<'a, ClauseValue<'a>>,
        reading: &Reading<'a>,
    ) -> List<'a, ClauseValue<'a>> {
        // git refuses a word that is both a file and a revision, unless a `--` says that it is a revision.
        values.retain(|value| {
            let text = value.arg.text;
            let is_glob = (text.surely_contains('*') || text.has_glob()) && !text.surely_contains([':', '{']);
            let is_there = || !self.disk_changes.so_far().removed && self.is_present(text);
            !reading.has_dashes && (is_glob || Pathspec::is_exclusion(text) || is_there())
        });
        values
    }

    /// The step `objects`: a pathspec for each file or folder that a revision names.
    pub fn named_objects(&mut self, values: &[ClauseValue<'a>]) -> List<'a, ClauseValue<'a>> {
        let mut pathspecs = self.list([]);
        for value in values {
            let word = value.arg.text;
            // The first colon counts.
            if word.has_any()
                || (!word.known_prefix().contains(':') && self.may_hide_mark(value.arg, ':', false))
            {
                pathspecs.push(ClauseValue { arg: value.arg.with_text(Partial::UNKNOWN), ..*value });
                continue;
            }
            for object in revision::objects(word.encoded()) {
                let text = match object {
                    Object::Hash(hash) => self.concat(&[BY_HASH.into(), hash.into()]),
                    Object::Path(path) if path.starts_with("./") || path.starts_with("../") => {
                        self.concat(&[":(literal)".into(), path.into()])
                    }
                    Object::Path(path) => self.concat(&[":(top,literal)".into(), path.into()]),
                };
                pathspecs.push(ClauseValue { arg: value.arg.with_text(text), ..*value });
            }
        }
        pathspecs
    }
}
