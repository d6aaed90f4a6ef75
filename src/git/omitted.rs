//! The entries of a tree that git does not list.

use std::collections::HashSet;
use std::ops::ControlFlow::Continue;

use super::ignores::Ignores;
use super::index::{Index, Kind};
use super::{Found, Repository};
use crate::paths::{Case, Disk, Doubt, FileKind, Omissions, Records, lexical, normal_form};

/// What one of git's commands leaves out.
#[derive(Clone, Copy, Debug)]
pub enum Omitted {
    Untracked,
    /// Only the untracked files that git also ignores.
    Ignored,
}

/// The paths in the indexes, from the tree's root and in lower case.
#[derive(Default)]
struct Tracked {
    files: HashSet<String>,
    folders: HashSet<String>,
    /// Submodules and the like, whose files no index here lists.
    unlisted: Vec<String>,
}

struct Lookup<'d> {
    root: String,
    tracked: Tracked,
    ignores: Option<Ignores<'d>>,
}

impl Records for Omitted {
    fn open<'d>(&self, root: &str, disk: &'d Disk<'d>) -> Option<Box<dyn Omissions + 'd>> {
        let Found::Repository(nearest) = Repository::around(root, disk).ok()? else { return None };
        let mut tracked = Tracked::default();
        let mut outer = 0;
        // A repository further out may track files here too.
        for top in lexical::ancestors(root) {
            if let Found::Repository(repository) = Repository::at(top, disk).ok()? {
                tracked.add(&repository, root, disk).ok()?;
                outer += usize::from(repository.root != nearest.root);
            }
        }
        let ignores = match self {
            Self::Untracked => None,
            // It is not known whose ignore files count.
            Self::Ignored if outer > 0 => return None,
            Self::Ignored => Some(Ignores::new(&nearest.root, Some(&nearest), disk)),
        };
        Some(Box::new(Lookup { root: root.to_owned(), tracked, ignores }))
    }
}

impl Tracked {
    fn add(&mut self, repository: &Repository, root: &str, disk: &Disk<'_>) -> Result<(), Doubt> {
        let Some(index) = Index::read(repository, disk)? else { return Ok(()) };
        let start = lexical::within(root, &repository.root).ok_or(Doubt::Unknown)?;
        let start = format!("/{}", normal_form(start, Case::Folded));
        let mut path = String::new();
        let outcome = index.each(&mut |entry| {
            path.clear();
            path.extend(["/", &normal_form(entry.path, Case::Folded)]);
            let Some(rest) = lexical::within(&path, &start) else {
                if entry.kind != Kind::File && lexical::within(&start, &path).is_some() {
                    self.unlisted.push(String::new());
                }
                return Continue(());
            };
            if entry.kind != Kind::File {
                self.unlisted.push(rest.to_owned());
            }
            self.files.insert(rest.to_owned());
            for folder in rest.rmatch_indices('/').filter_map(|(end, _)| rest.get(..end)) {
                if self.folders.contains(folder) {
                    break;
                }
                self.folders.insert(folder.to_owned());
            }
            Continue(())
        });
        outcome.map(drop)
    }

    fn may_list(&self, path: &str) -> bool {
        let is_beneath = |folder: &String| {
            folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
        };
        self.files.contains(path) || self.folders.contains(path) || self.unlisted.iter().any(is_beneath)
    }
}

impl Omissions for Lookup<'_> {
    fn leaves_out(&mut self, path: &str, kind: FileKind) -> bool {
        let Some(rest) = lexical::within(path, &self.root) else { return false };
        !rest.contains(char::REPLACEMENT_CHARACTER)
            && !self.tracked.may_list(&normal_form(rest, Case::Folded))
            && (lexical::basename(path) == ".git"
                || self.ignores.as_mut().is_none_or(|ignores| ignores.covers(path, kind == FileKind::Folder)))
    }

    fn lists_beneath(&self, path: &str) -> bool {
        lexical::within(path, &self.root)
            .is_some_and(|rest| self.tracked.folders.contains(&*normal_form(rest, Case::Folded)))
    }
}
