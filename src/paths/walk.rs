//! Walking a tree, only as far as a rule or a link could matter.

use std::collections::HashSet;
use std::ops::ControlFlow::{self, Continue};

use super::filter::{Entry, Mentions, Selection, Unmentioned};
use super::ignore_files::{Candidate, IgnoreFiles, LevelIndex};
use super::survey::Survey;
use super::{Doubt, Extent, FileKind, Interest, Links, Reach, Resolved, Tree, lexical};
use crate::model::{Partial, search};

struct Folder {
    named: String,
    real: String,
    /// From the real root, through the links that were followed.
    way: String,
    printed: String,
    depth: usize,
    /// It was selected as a whole, so the filter no longer applies.
    whole: bool,
    interest: Interest,
    /// The ignore files above it.
    level: Option<LevelIndex>,
}

/// An entry, to be looked up in the ignore files only if nothing else decides.
struct InIgnoreFiles<'i> {
    ignore_files: &'i IgnoreFiles<'i>,
    candidate: Candidate<'i>,
    printed: &'i str,
}

impl Mentions for InIgnoreFiles<'_> {
    fn ignores(&self) -> bool {
        self.ignore_files.ignores(&self.candidate)
    }

    fn brings_back(&self) -> bool {
        self.ignore_files.brings_back(&self.candidate, self.printed)
    }
}

impl Survey<'_, '_> {
    fn cares_beneath(&mut self, named: &str, real: &str) -> bool {
        self.watcher.cares_beneath(real) || (named != real && self.watcher.cares_beneath(named))
    }

    fn interest_in(&mut self, named: &str, real: &str) -> Interest {
        let interest = Interest::in_folder(real, self.watcher);
        if named == real { interest } else { interest.max(Interest::in_folder(named, self.watcher)) }
    }

    /// A later piece of a name with blanks is opened from the working directory.
    fn later_pieces(&mut self, name: &str, working_folders: &[Partial<'_>]) -> ControlFlow<()> {
        for folder in working_folders {
            let Some(folder) = folder.known() else { return self.anywhere(Doubt::OddName) };
            for piece in name.split_ascii_whitespace().skip(1) {
                let path = lexical::join(folder, piece);
                match self.disk.kind(&path) {
                    Ok(None) => {}
                    Ok(Some(FileKind::File)) => self.known(&path, Reach::Itself, Extent::Possible)?,
                    Ok(Some(_)) => return self.anywhere(Doubt::OddName),
                    Err(doubt) => return self.anywhere(doubt),
                }
            }
        }
        Continue(())
    }

    pub(super) fn walk(
        &mut self,
        named: &str,
        real_root: &str,
        tree: &Tree<'_>,
        extent: Extent,
    ) -> ControlFlow<()> {
        let printed = tree.printed_root.encoded();
        let root =
            Entry { name: lexical::basename(printed), printed, kind: Some(FileKind::Folder), depth: 0 };
        if tree.filter.depth == Some(0) && !tree.recursive {
            return Continue(());
        }
        let whole = tree.recursive && tree.filter.select(&root, &Unmentioned).touched;
        let interest = self.interest_in(named, real_root);
        if interest == Interest::Nothing && tree.links == Links::Ignored {
            return Continue(());
        }
        let mut followed = HashSet::new();
        let mut ignore_files = IgnoreFiles::new(&tree.filter, self.disk);
        // Records about the root's name say nothing of the folder that a link of that name leads to.
        let is_direct = || self.disk.resolve_noting_links(named).is_ok_and(|(_, links)| links.is_empty());
        let mut omissions = match tree.filter.records {
            Some(records) if is_direct() => records.open(real_root, self.disk),
            _ => None,
        };
        // Given `.`, ripgrep 14 cuts the dot off a name before it asks the ignore files above.
        let cuts_dots = printed == ".";
        let mut pending = vec![Folder {
            named: named.into(),
            real: real_root.into(),
            way: real_root.into(),
            printed: printed.into(),
            depth: 0,
            whole,
            interest,
            level: ignore_files.above(real_root),
        }];
        while let Some(folder) = pending.pop() {
            let is_odd = |name: &str| !tree.working_folders.is_empty() && search::has_any_of(name, *b" \t\n");
            let mut may_matter = |name: &str, kind| {
                kind != FileKind::File
                    || is_odd(name)
                    || folder.interest.takes_in(name, self.watcher)
                    || ignore_files.needs(name)
            };
            let entries = match self.disk.list_where(&folder.real, &mut may_matter) {
                Ok(entries) => entries,
                Err(doubt) if tree.links != Links::Ignored => return self.anywhere(doubt),
                Err(doubt) => {
                    self.watcher.see(&folder.named, Extent::Beneath(doubt))?;
                    self.watcher.see(&folder.real, Extent::Beneath(doubt))?;
                    continue;
                }
            };
            let level = ignore_files.enter(folder.level, &folder.way, &folder.real, &entries);
            let (mut printed, mut way) = (String::new(), String::new());
            for (name, kind) in &entries {
                printed.clone_from(&folder.printed);
                lexical::push(&mut printed, name);
                way.clone_from(&folder.way);
                lexical::push(&mut way, name);
                // Only the walk's own root is described by the records.
                let mut omissions = omissions.as_mut().filter(|_| !folder.whole && folder.way == folder.real);
                if omissions.as_mut().is_some_and(|omissions| omissions.leaves_out(&way, *kind)) {
                    continue;
                }
                let follows = *kind == FileKind::Link
                    && (tree.links == Links::Followed || omissions.is_some_and(|it| it.lists_beneath(&way)));
                let entry = Entry {
                    name,
                    printed: &printed,
                    kind: Some(*kind).filter(|_| !follows),
                    depth: folder.depth + 1,
                };
                let Selection { touched, entered } = if folder.whole {
                    Selection { touched: true, entered: true }
                } else {
                    let candidate = Candidate {
                        level,
                        path: &way,
                        is_folder: *kind == FileKind::Folder,
                        trusts_above: !(cuts_dots && folder.depth == 0 && name.starts_with('.')),
                    };
                    tree.filter.select(
                        &entry,
                        &InIgnoreFiles { ignore_files: &ignore_files, candidate, printed: &printed },
                    )
                };
                let whole = touched && tree.recursive;
                if !touched && (!entered || *kind == FileKind::File) {
                    continue;
                }
                if is_odd(name) {
                    self.odd_name(name)?;
                    self.later_pieces(name, tree.working_folders)?;
                }
                let named = lexical::join(&folder.named, name);
                let mut real = lexical::join(&folder.real, name);
                let mut is_folder = *kind == FileKind::Folder;
                let matters = folder.interest.takes_in(name, self.watcher);
                if touched && matters {
                    self.watcher.see(&real, extent)?;
                    if named != real {
                        self.watcher.see(&named, extent)?;
                    }
                }
                if follows || (*kind == FileKind::Link && tree.links == Links::Opened && touched) {
                    let target = match self.disk.resolve(&real) {
                        Ok(target) => target,
                        Err(doubt) => return self.anywhere(doubt),
                    };
                    if touched {
                        self.watcher.see(&target.path, extent)?;
                    }
                    // A test of the whole path can answer differently by another way in.
                    let filter = &tree.filter;
                    let way =
                        if filter.expression.is_some() || filter.depth.is_some() || filter.rests_on_disk() {
                            printed.clone()
                        } else {
                            String::new()
                        };
                    // Records name paths through a link that leads back, and those are opened.
                    let is_loop = filter.records.is_none()
                        && lexical::within(&folder.real, &target.path).is_some()
                        && lexical::within(&target.path, real_root).is_some();
                    is_folder = target.kind == Some(FileKind::Folder)
                        && (follows || whole)
                        && !is_loop
                        && followed.insert((target.path.clone(), way, whole));
                    real = target.path;
                }
                if !is_folder || !(entered || whole) {
                    continue;
                }
                let is_alike = !matters && *kind == FileKind::Folder;
                let interest = if is_alike { folder.interest } else { self.interest_in(&named, &real) };
                if interest != Interest::Nothing || tree.links != Links::Ignored {
                    let (way, printed, depth) = (way.clone(), printed.clone(), entry.depth);
                    pending.push(Folder { named, real, way, printed, depth, whole, interest, level });
                }
            }
        }
        Continue(())
    }

    /// Surveys where each name beneath `source` lands beneath the destination.
    pub(super) fn copy(
        &mut self,
        source: Partial<'_>,
        named: &str,
        real: &Resolved,
        extent: Extent,
    ) -> ControlFlow<()> {
        let source = match source.known() {
            Some(source) if source.starts_with('/') => self.disk.resolve(source),
            _ => Err(Doubt::Unknown),
        };
        let mut pending = vec![(source.map(|source| source.path), named.to_owned(), real.clone())];
        while let Some((source, named, real)) = pending.pop() {
            // Where nothing is yet, no link can lead a write elsewhere.
            if real.kind.is_none() && !self.cares_beneath(&named, &real.path) {
                continue;
            }
            let (source, entries) = match source.and_then(|source| Ok((self.disk.list(&source)?, source))) {
                Ok((entries, source)) => (source, entries),
                Err(doubt) => {
                    self.watcher.see(&named, Extent::Beneath(doubt))?;
                    self.watcher.see(&real.path, Extent::Beneath(doubt))?;
                    continue;
                }
            };
            for (name, kind) in entries {
                let named = lexical::join(&named, &name);
                let mut landing = Resolved { path: lexical::join(&real.path, &name), kind: None };
                if real.kind.is_some() {
                    landing = match self.disk.resolve(&landing.path) {
                        Ok(landing) => landing,
                        Err(doubt) => return self.anywhere(doubt),
                    };
                }
                self.watcher.see(&named, extent)?;
                self.watcher.see(&landing.path, extent)?;
                match kind {
                    FileKind::Folder => pending.push((Ok(lexical::join(&source, &name)), named, landing)),
                    // A link that is copied, or followed, brings names of its own.
                    FileKind::Link
                        if self
                            .disk
                            .resolve(&lexical::join(&source, &name))
                            .is_ok_and(|to| to.kind == Some(FileKind::Folder)) =>
                    {
                        self.known(&landing.path, Reach::Beneath, extent)?;
                    }
                    _ => {}
                }
            }
        }
        Continue(())
    }
}
