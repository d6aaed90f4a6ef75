//! From what an effect touches to the plain paths that rules are compared with.

use std::ops::ControlFlow::{self, Continue};

use super::filter::{Filter, NameFilter, NameTest};
use super::{Disk, FileKind, glob, lexical};
use crate::model::encoding::{self, ANY, DEEP, NAME, REF, holes};
use crate::model::{Partial, search};

/// What an effect touches.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// Absolute, and not normalised. Anything else is an unknown path.
    pub path: Partial<'a>,
    pub reach: Reach<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Reach<'a> {
    Itself,
    /// Only names are read, so what lies deeper does not matter.
    Names,
    Tree(&'a Tree<'a>),
    /// Names that no look-up can know.
    Beneath,
    /// The names that lie beneath this other path.
    CopyOf(Partial<'a>),
    /// The files beneath it that a program picks by records of its own.
    Listed(&'a dyn Listing),
}

/// Files that are found by other means than a walk, such as those that git tracks.
pub trait Listing: std::fmt::Debug {
    /// Shows the watcher those beneath `folder`, which has no links in it.
    fn survey(&self, folder: &str, disk: &Disk<'_>, watcher: &mut dyn Watcher) -> ControlFlow<()>;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tree<'a> {
    pub filter: Filter<'a>,
    /// How the program spells the root when it prints or tests a path.
    pub printed_root: Partial<'a>,
    pub links: Links,
    /// Each selected entry is itself taken as a whole tree.
    pub recursive: bool,
    /// Where the program that is given the entries may run.
    pub working_folders: &'a [Partial<'a>],
    /// What comes later on the line may run before the walk, as in a loop.
    pub is_unordered: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Links {
    #[default]
    Ignored,
    /// The entries go to another program, which opens what a link among them points to.
    Opened,
    Followed,
}

/// Why a path could not be pinned down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Unknown,
    NoFileSystem,
    Budget,
    Unreadable,
    /// A file's name could be split into other words, or be taken for an option.
    OddName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// This path is touched.
    Certain,
    /// This path may be touched.
    Possible,
    /// This path or anything beneath it may be touched.
    Beneath(Doubt),
}

/// Receives the paths of a survey: absolute, normalised, and perhaps with holes.
pub trait Watcher {
    fn see(&mut self, path: &str, extent: Extent) -> ControlFlow<()>;

    /// Whether anything beneath `folder` could matter, links aside.
    fn cares_beneath(&mut self, folder: &str) -> bool;

    /// Whether a file in `folder` can matter only by its own name, as under `**/.env`.
    fn cares_only_for_names(&mut self, _folder: &str) -> bool {
        false
    }

    /// Whether a file of this name could matter in such a folder.
    fn cares_for_name(&mut self, _name: &str) -> bool {
        true
    }
}

pub(super) struct Survey<'s, 'a> {
    pub disk: &'s Disk<'a>,
    pub watcher: &'s mut dyn Watcher,
}

/// Shows the watcher each spelling of all that `place` touches. With `creates`, names that are not on
/// disk yet count too.
pub fn survey(place: Place<'_>, creates: bool, disk: &Disk<'_>, watcher: &mut dyn Watcher) {
    let mut survey = Survey { disk, watcher };
    let _: ControlFlow<()> = if !place.path.surely_starts_with('/') {
        survey.anywhere(Doubt::Unknown)
    } else if let Some(path) = place.path.known() {
        survey.known(path, place.reach, Extent::Certain)
    } else {
        survey.partly_known(place, creates)
    };
}

/// Whether a path of that [`survey`] passes the test. A tree is walked only for the links that lead out of it.
pub fn any_path(
    place: Place<'_>,
    creates: bool,
    disk: &Disk<'_>,
    test: impl FnMut(&str, Extent) -> bool,
) -> bool {
    let mut watcher = AnyPath { test, found: false };
    survey(place, creates, disk, &mut watcher);
    watcher.found
}

struct AnyPath<F> {
    test: F,
    found: bool,
}

impl<F: FnMut(&str, Extent) -> bool> Watcher for AnyPath<F> {
    fn see(&mut self, path: &str, extent: Extent) -> ControlFlow<()> {
        self.found = self.found || (self.test)(path, extent);
        if self.found { ControlFlow::Break(()) } else { Continue(()) }
    }

    fn cares_beneath(&mut self, _: &str) -> bool {
        false
    }
}

impl Survey<'_, '_> {
    pub(super) fn anywhere(&mut self, doubt: Doubt) -> ControlFlow<()> {
        self.watcher.see("/", Extent::Beneath(doubt))
    }

    pub(super) fn known(&mut self, path: &str, reach: Reach<'_>, extent: Extent) -> ControlFlow<()> {
        if search::has_byte(path, b'\\') {
            self.one_spelling(&path.replace('\\', "/"), reach, extent)?;
        }
        self.one_spelling(path, reach, extent)
    }

    fn one_spelling(&mut self, path: &str, reach: Reach<'_>, extent: Extent) -> ControlFlow<()> {
        let named = lexical::normalize(path);
        self.watcher.see(&named, extent)?;
        if !self.disk.is_present() && named.len() == path.len() && !Disk::may_depend_on_process(path) {
            return match reach {
                Reach::Itself | Reach::Names | Reach::Listed(_) => Continue(()),
                Reach::Beneath => self.watcher.see(&named, Extent::Beneath(Doubt::Unknown)),
                _ => self.watcher.see(&named, Extent::Beneath(Doubt::NoFileSystem)),
            };
        }
        let real = match self.disk.resolve(path) {
            Ok(real) => real,
            Err(doubt) => return self.anywhere(doubt),
        };
        if real.path != named {
            self.watcher.see(&real.path, extent)?;
        }
        let doubt = match reach {
            Reach::Itself | Reach::Names => return Continue(()),
            Reach::Beneath => Doubt::Unknown,
            Reach::Listed(_) if !self.disk.is_present() || real.kind == Some(FileKind::File) => {
                return Continue(());
            }
            Reach::Listed(listing) => return listing.survey(&real.path, self.disk, self.watcher),
            _ if !self.disk.is_present() => Doubt::NoFileSystem,
            Reach::Tree(_) if real.kind != Some(FileKind::Folder) => return Continue(()),
            Reach::Tree(tree) => return self.walk(&named, &real.path, tree, extent),
            Reach::CopyOf(source) => return self.copy(source, &named, &real, extent),
        };
        self.watcher.see(&named, Extent::Beneath(doubt))?;
        if real.path == named { Continue(()) } else { self.watcher.see(&real.path, Extent::Beneath(doubt)) }
    }

    fn partly_known(&mut self, place: Place<'_>, creates: bool) -> ControlFlow<()> {
        let Place { path, reach } = place;
        let path = path.encoded();
        let cut = Partial::new(path).known_prefix().rfind('/').map_or(0, |slash| slash + 1);
        let (folder, rest) = path.split_at_checked(cut).unwrap_or(("/", path));
        if rest.contains(ANY) || rest.len() > 4096 {
            self.known(folder, Reach::Itself, Extent::Certain)?;
            return self.anywhere(Doubt::Unknown);
        }
        let is_glob = rest.chars().all(|c| !encoding::is_hole(c) || encoding::is_glob_hole(c));
        if is_glob && self.disk.is_present() {
            // A glob that matches nothing is passed on as it is.
            self.known(&Partial::new(path).display(), reach, Extent::Certain)?;
            return self.expand(folder, rest, reach, Extent::Certain);
        }
        let shallow = matches!(reach, Reach::Itself | Reach::Names);
        let may_climb = |name: &str| name.chars().all(|c| c == '.' || c == NAME) && name.contains(NAME);
        let inner = if shallow { rest.rsplit_once('/').map_or("", |(inner, _)| inner) } else { rest };
        if lexical::climbs(rest) || (!self.disk.is_present() && inner.split('/').any(may_climb)) {
            return self.anywhere(Doubt::Unknown);
        }
        let real = match self.disk.resolve(folder) {
            Ok(real) => real.path,
            Err(doubt) => return self.anywhere(doubt),
        };
        if real == "/proc" || real.starts_with("/proc/") || real == "/dev" || real == "/" {
            let names = ["cwd", "root", "fd"];
            if rest.split('/').any(|name| names.iter().any(|magic| glob::may_match_name(name, magic))) {
                return self.anywhere(Doubt::Unknown);
            }
        }
        let is_deep = rest.contains([DEEP, REF]);
        let named = lexical::normalize(folder);
        for folder in [&*named].into_iter().chain(Some(&*real).filter(|real| *real != named)) {
            if matches!(reach, Reach::Names) && is_deep || self.disk.is_present() && !creates {
                self.watcher.see(folder, Extent::Certain)?;
            } else {
                let pattern = lexical::join(folder, rest);
                let pattern = lexical::normalize(&pattern);
                self.watcher.see(&pattern, Extent::Certain)?;
                if !shallow {
                    self.watcher.see(&pattern, Extent::Beneath(Doubt::Unknown))?;
                }
            }
        }
        if !self.disk.is_present() || matches!(reach, Reach::Names) && is_deep {
            return Continue(());
        }
        self.expand(folder, rest, reach, Extent::Possible)
    }

    /// Surveys each existing path beneath `folder` that matches `pattern`.
    fn expand(&mut self, folder: &str, pattern: &str, reach: Reach<'_>, extent: Extent) -> ControlFlow<()> {
        let mut pending = vec![(folder.to_owned(), pattern)];
        while let Some((folder, pattern)) = pending.pop() {
            let cut = Partial::new(pattern).known_prefix().rfind('/').map_or(0, |slash| slash + 1);
            if Partial::new(pattern).is_known() {
                let path = lexical::join(&folder, pattern);
                let is_glob = extent == Extent::Certain;
                // A folder that `..` climbs out of may be made by the time the path is used.
                if !is_glob || lexical::climbs(&path) || self.disk.kind(&path) != Ok(None) {
                    self.known(&path, reach, extent)?;
                }
                continue;
            }
            let (plain, pattern) = pattern.split_at_checked(cut).unwrap_or(("", pattern));
            let folder = lexical::join(&folder, plain);
            let (name, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
            if name.contains([DEEP, REF]) {
                self.expand_deep(&folder, pattern, reach)?;
                continue;
            }
            let entries =
                match self.disk.resolve(&folder).and_then(|real| self.list_for_glob(&real.path, name)) {
                    Ok(entries) => entries,
                    Err(doubt) => return self.anywhere(doubt),
                };
            // A folder that `..` climbs out of may be made by the time the glob is expanded.
            if lexical::climbs(rest) {
                pending.push((lexical::join(&folder, &Partial::new(name).display()), rest));
            }
            let needs_folder = pattern.len() > name.len();
            for (entry, kind) in entries {
                if self.disk.spend(name.len() as u32 / 16).is_err() {
                    return self.anywhere(Doubt::Budget);
                }
                if glob::may_match_name(name, &entry) && !(needs_folder && kind == FileKind::File) {
                    self.odd_name(&entry)?;
                    pending.push((lexical::join(&folder, &entry), rest));
                }
            }
        }
        Continue(())
    }

    fn list_for_glob(&self, folder: &str, name: &str) -> Result<Vec<(String, FileKind)>, Doubt> {
        // The program's own process is not in the listing yet.
        if folder == "/proc" {
            return Ok(["self", "1"].map(|name| (name.to_owned(), FileKind::Folder)).into());
        }
        let mut entries = self.disk.list(folder)?;
        // `ls -a` prints `..`, and before bash 5.2 `.*` matches it.
        if name.starts_with(['.', NAME]) {
            entries.push(("..".to_owned(), FileKind::Folder));
        }
        Ok(entries)
    }

    fn expand_deep(&mut self, folder: &str, pattern: &str, reach: Reach<'_>) -> ControlFlow<()> {
        let last = lexical::basename(pattern);
        let ending = format!("{}{}", encoding::STAR, Partial::new(last).known_suffix());
        let test = |glob| NameTest { glob, ignore_case: false, whole_path: false };
        let keeps = NameFilter::Keeps(test(if last.contains([DEEP, REF]) { &ending } else { last }));
        // No part of a branch's name starts with a dot.
        let is_ref = last.ends_with(REF)
            && pattern.strip_suffix(REF).is_some_and(|start| !start.contains(['.', DEEP]));
        let name_filters = [if is_ref {
            NameFilter::Skips { test: test(holes!(".", STAR)), files: true, folders: true, by_default: false }
        } else {
            keeps
        }];
        let filter = Filter { name_filters: &name_filters, only_kept: !is_ref, ..Filter::default() };
        let recursive = !matches!(reach, Reach::Itself | Reach::Names);
        let tree = Tree {
            filter,
            printed_root: folder.into(),
            links: Links::Followed,
            recursive,
            ..Tree::default()
        };
        self.known(folder, Reach::Tree(&tree), Extent::Possible)
    }

    /// A name that reaches a program unquoted falls apart at its blanks, and a piece could be an
    /// option or another file.
    pub(super) fn odd_name(&mut self, name: &str) -> ControlFlow<()> {
        let is_odd = |piece: &str| {
            piece.len() > 1 && piece.starts_with(['-', '.']) && piece.contains(char::is_alphabetic)
                || piece == ".."
        };
        let mut pieces = name.split([' ', '\t', '\n']).skip(1);
        if pieces.any(|piece| piece.is_empty() && name.ends_with([' ', '\t', '\n']) || is_odd(piece))
            || name.contains('\n')
        {
            return self.anywhere(Doubt::OddName);
        }
        Continue(())
    }
}
