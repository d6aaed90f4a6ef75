//! The files that a pathspec picks from the index and the work tree.

use std::ops::ControlFlow::{self, Continue};

use super::ignores::Ignores;
use super::index::{Entry, Index, Kind};
use super::{Found, Pathspec, Repository};
use crate::model::{encoding, search};
use crate::paths::{Disk, Doubt, Extent, FileKind, Interest, Listing, Watcher, lexical};

/// Which files git looks at. Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Files {
    Tracked,
    Untracked,
    Ignored,
}

/// The files beneath a folder that one pathspec picks.
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    pub files: Files,
    /// From [`Pathspec::widest_glob`].
    pub glob: &'a str,
    /// Pathspecs that leave files out, each after the real folder that it starts from.
    pub exclusions: &'a [(&'a str, &'a str)],
    /// Only the files whose hash starts with these digits.
    pub hash: Option<&'a str>,
}

impl Listing for Selection<'_> {
    fn survey(&self, folder: &str, disk: &Disk<'_>, watcher: &mut dyn Watcher) -> ControlFlow<()> {
        if !watcher.cares_beneath(folder) {
            return Continue(());
        }
        let exclusions = self.exclusions.iter().map(|(from, word)| {
            let pathspec = Pathspec::parse(word);
            (lexical::normalize(&lexical::absolute(from, &pathspec.start)).into_owned(), pathspec)
        });
        let mut search = Search {
            selection: self,
            exclusions: exclusions.collect(),
            folder,
            disk,
            watcher,
            last_folder: String::new(),
            way: Vec::new(),
        };
        match search.run() {
            Ok(outcome) => outcome,
            Err(doubt) => watcher.see(folder, Extent::Beneath(doubt)),
        }
    }
}

type Outcome = Result<ControlFlow<()>, Doubt>;

struct Search<'s> {
    selection: &'s Selection<'s>,
    /// Each after the absolute path of its plain start.
    exclusions: Vec<(String, Pathspec)>,
    folder: &'s str,
    disk: &'s Disk<'s>,
    watcher: &'s mut dyn Watcher,
    /// The folder of the latest file. Files come folder by folder.
    last_folder: String,
    /// For each folder on the way there, where its path ends and what matters in it.
    way: Vec<(usize, Interest)>,
}

impl Search<'_> {
    fn run(&mut self) -> Outcome {
        // A repository further out may track files here too.
        for root in lexical::ancestors(self.folder) {
            if self.tracked(root)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        if self.selection.files == Files::Tracked { Ok(Continue(())) } else { self.untracked() }
    }

    fn tracked(&mut self, root: &str) -> Outcome {
        let Found::Repository(repository) = Repository::at(root, self.disk)? else { return Ok(Continue(())) };
        let Some(index) = Index::read(&repository, self.disk)? else { return Ok(Continue(())) };
        let mut submodules = Vec::new();
        self.way.clear();
        let start = lexical::within(self.folder, root).unwrap_or_default();
        let outcome = index.each(&mut |entry| {
            // Nearly every entry ends here, before its path is copied.
            if entry.kind == Kind::File
                && encoding::is_known(entry.path)
                && !(entry.path.starts_with(start) && self.may_matter(root, entry.path))
            {
                return Continue(());
            }
            let path = lexical::join(root, &entry.path.replace(encoding::is_hole, "\u{fffd}"));
            let is_inside = lexical::within(&path, self.folder).is_some();
            match entry.kind {
                Kind::File if self.has_hash(&entry) => return self.file(&path),
                Kind::Submodule if is_inside && path.len() > root.len().max(self.folder.len()) + 1 => {
                    submodules.push(path);
                }
                Kind::Unlisted
                    if (is_inside || lexical::within(self.folder, &path).is_some())
                        && !self.is_excluded_folder(&path) =>
                {
                    return self.watcher.see(&path, Extent::Beneath(Doubt::Unknown));
                }
                _ => {}
            }
            Continue(())
        })?;
        if outcome.is_break() {
            return Ok(outcome);
        }
        for submodule in submodules {
            if self.watcher.cares_beneath(&submodule) && self.tracked(&submodule)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(Continue(()))
    }

    fn has_hash(&self, entry: &Entry<'_>) -> bool {
        let Some(wanted) = self.selection.hash else { return true };
        let digits = entry.hash.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
        wanted.chars().zip(digits).all(|(c, digit)| c.to_digit(16) == Some(digit.into()))
    }

    fn untracked(&mut self) -> Outcome {
        let disk = self.disk;
        let mut ignores = match Repository::around(self.folder, disk)? {
            Found::Repository(repository) => Ignores::new(&repository.root, Some(&repository), disk),
            Found::Damaged => return Ok(Continue(())),
            // The line may make one first.
            Found::Nothing => Ignores::new(self.folder, None, disk),
        };
        let skips_ignored = self.selection.files == Files::Untracked;
        if skips_ignored && ignores.covers(self.folder, true) {
            return Ok(Continue(()));
        }
        self.way.clear();
        let mut pending = vec![self.folder.to_owned()];
        while let Some(folder) = pending.pop() {
            for (name, kind) in disk.list_where(&folder, &mut |name, _| name != ".git")? {
                let path = lexical::join(&folder, &name);
                let is_folder = kind == FileKind::Folder;
                let matters = if is_folder {
                    self.watcher.cares_beneath(&path) && !self.is_excluded_folder(&path)
                } else {
                    self.may_matter("/", path.trim_start_matches('/'))
                };
                if !matters || (skips_ignored && ignores.matches(&path, is_folder)) {
                    continue;
                }
                if !is_folder {
                    if self.file(&path).is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                // Of a repository within, git takes in only the name of a commit.
                } else if !matches!(Repository::at(&path, disk)?, Found::Repository(_)) {
                    pending.push(path);
                }
            }
        }
        Ok(Continue(()))
    }

    /// Whether the file at `path`, from the folder `root`, could matter.
    fn may_matter(&mut self, root: &str, path: &str) -> bool {
        let (folder, name) = search::split_at_last(path, b'/').unwrap_or(("", path));
        if self.way.is_empty() || folder != self.last_folder {
            self.go_to(root, folder);
        }
        self.way.last().is_none_or(|(_, interest)| interest.takes_in(name, self.watcher))
    }

    /// Keeps what is known of the folders that the way to `folder` shares with the last one.
    fn go_to(&mut self, root: &str, folder: &str) {
        let is_shared = |end: usize| {
            end == 0
                || (folder.get(..end) == self.last_folder.get(..end)
                    && matches!(folder.as_bytes().get(end), None | Some(b'/')))
        };
        let shared = self.way.iter().take_while(|(end, _)| is_shared(*end)).count();
        self.way.truncate(shared);
        let (mut end, mut interest) = match self.way.last() {
            Some(last) => *last,
            None => {
                let top = (0, Interest::in_folder(root, self.watcher));
                self.way.push(top);
                top
            }
        };
        for name in folder.get(end..).unwrap_or_default().split('/').filter(|name| !name.is_empty()) {
            end += usize::from(end > 0) + name.len();
            if interest.takes_in(name, self.watcher) {
                let path = lexical::join(root, folder.get(..end).unwrap_or(folder));
                interest = Interest::in_folder(&path, self.watcher);
            }
            self.way.push((end, interest));
        }
        folder.clone_into(&mut self.last_folder);
    }

    /// Shows the file if it is picked. Its folders come first, so that a refusal names the most to leave out.
    fn file(&mut self, path: &str) -> ControlFlow<()> {
        let Some(rest) = lexical::within(path, self.folder) else { return Continue(()) };
        let is_excluded = |(start, pathspec): &(String, Pathspec)| match lexical::within(path, start) {
            // A pathspec that ends in a slash matches only a folder.
            Some("") => pathspec.matches("") && !pathspec.start.ends_with(['/', '.']),
            Some(rest) => pathspec.matches(rest),
            None => false,
        };
        if !Pathspec::may_match(self.selection.glob, rest) || self.exclusions.iter().any(is_excluded) {
            return Continue(());
        }
        let folders = path.match_indices('/').map(|(at, _)| at).filter(|at| *at > self.folder.len());
        let mut paths = folders.filter_map(|at| path.get(..at)).chain([path]);
        paths.try_for_each(|path| self.watcher.see(path, Extent::Certain))
    }

    fn is_excluded_folder(&self, path: &str) -> bool {
        self.exclusions.iter().any(|(start, pathspec)| {
            pathspec.rest.is_empty() && pathspec.matches("") && lexical::within(path, start).is_some()
        })
    }
}
