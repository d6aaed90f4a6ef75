//! Where a confined command can write: folders, devices and caches.

use std::path::{Path, PathBuf};

use super::planner::{ActiveRule, Planner};
use super::{Cache, ConfineError, Folder, Origin, Pattern, Permission, Wall};
use crate::Decision;
use crate::automaton::{Access, Subject};
use crate::paths::{Anchor, FileKind, PathPattern};

/// They hold the machine's state and no files, so a grant on everything leaves them out.
const KERNEL_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];

impl Planner<'_> {
    pub fn add_openings(&mut self) -> Result<(), ConfineError> {
        self.plan.devices = self.table("CONFINED_DEVICES").iter().map(PathBuf::from).collect();
        self.add_temporary_folders();
        for worktree in self.worktrees.clone() {
            if self.mode.read_only {
                self.close(worktree, &format!("the mode `{}` is read only", self.mode.name));
            } else {
                self.open(worktree, &Origin::described("the workspace"))?;
            }
        }
        let usual: Vec<_> = self.plan.writable.iter().map(|folder| Pattern::new(&folder.path, &[])).collect();
        let mut searched = self.worktrees.clone();
        for active in self.rules.clone().iter().filter(|active| active.rule.decision == Decision::Allow) {
            if let Subject::Paths { access: Access::Write, paths, except, .. } = &active.rule.subject {
                searched.extend(self.add_grant(active, paths)?);
                self.add_exceptions(active, except, &usual);
            }
        }
        if !self
            .plan
            .writable
            .iter()
            .any(|folder| folder.origin.place.is_some() && self.holds_home(&folder.path))
        {
            self.close(self.home.clone(), "the home folder is not a temporary folder");
        }
        self.set_search_scope(searched);
        Ok(())
    }

    fn holds_home(&self, folder: &Path) -> bool {
        self.home.starts_with(folder)
    }

    fn add_temporary_folders(&mut self) {
        let usual = self.table("CONFINED_TEMPORARY_FOLDERS").iter().map(PathBuf::from);
        let usual: Vec<_> = usual.map(|folder| self.real(&folder)).collect();
        let named = self.variable_path("TMPDIR").filter(|folder| !self.holds_home(folder));
        for path in usual.into_iter().chain(named) {
            let is_known = self.plan.writable.iter().any(|folder| folder.path == path);
            if !is_known && path != self.home && self.is_folder(&path) {
                self.plan.writable.push(Folder { path, origin: Origin::described("a temporary folder") });
            }
        }
    }

    fn open(&mut self, path: PathBuf, origin: &Origin) -> Result<(), ConfineError> {
        let mut paths = vec![path];
        if paths == [Path::new("/")] {
            paths = self.search.expand(Path::new("/"), &[Pattern::new("/", &["*".to_owned()])])?;
            paths.retain(|path| !KERNEL_FOLDERS.iter().any(|folder| path == Path::new(folder)));
        }
        self.plan.writable.extend(paths.into_iter().map(|path| Folder { path, origin: origin.clone() }));
        Ok(())
    }

    fn close(&mut self, path: PathBuf, why: &str) {
        self.plan.writable.retain(|folder| folder.path != path || path == self.home);
        self.plan.unwritable.push(Folder { path, origin: Origin::described(why) });
    }

    /// Opens what an `allow write` names and what exists. Returns those of the folders that are to be searched.
    fn add_grant(
        &mut self,
        active: &ActiveRule<'_>,
        paths: &[PathPattern],
    ) -> Result<Vec<PathBuf>, ConfineError> {
        let mut granted = if paths.is_empty() { vec![PathBuf::from("/")] } else { Vec::new() };
        for pattern in paths {
            let patterns = match pattern.anchor {
                Anchor::Anywhere => continue,
                _ => self.granted(pattern),
            };
            // A link could have been planted, so none is followed.
            for pattern in patterns {
                if self.real(&pattern.folder) != pattern.folder {
                    continue;
                } else if pattern.covers(&pattern.folder) {
                    granted.push(pattern.folder);
                } else {
                    granted.extend(self.search.expand(&pattern.folder, std::slice::from_ref(&pattern))?);
                }
            }
        }
        for path in &granted {
            self.open(path.clone(), &active.origin())?;
        }
        let is_temporary =
            |path: &Path| self.table("CONFINED_TEMPORARY_FOLDERS").iter().any(|it| path == Path::new(it));
        granted.retain(|path| !self.holds_home(path) && !is_temporary(path));
        Ok(granted)
    }

    /// A grant's exceptions are read-only, unless they are writable without it.
    fn add_exceptions(&mut self, active: &ActiveRule<'_>, except: &[PathPattern], usual: &[Pattern]) {
        if !except.is_empty() {
            let around_home =
                |folder: &&Pattern| self.holds_home(&folder.folder) && folder.folder != self.home;
            self.plan.read_only.push(Wall {
                origin: active.origin(),
                patterns: except.iter().flat_map(|pattern| self.granted(pattern)).collect(),
                except: usual.iter().filter(|folder| !around_home(folder)).cloned().collect(),
                moves_new_aside: true,
                ..Wall::default()
            });
        }
    }

    fn set_search_scope(&mut self, mut folders: Vec<PathBuf>) {
        folders.sort();
        folders.dedup();
        let caches = self.table("CONFINED_CACHES").iter().map(|entry| cache_entry(entry).0);
        let skipped = caches.chain(self.table("CONFINED_TOOLCHAINS").iter().map(String::as_str));
        let skipped_paths = skipped.map(|path| self.expand_home(path)).collect();
        let search = &mut self.plan.search;
        search.skipped_paths = skipped_paths;
        search.folders = folders;
        search.folders_for_hidden =
            [&self.home].into_iter().chain(&self.claimed).chain(&self.outer).cloned().collect();
        self.plan.search.skipped_names = self.table("CONFINED_SKIPPED_FOLDERS").to_vec();
    }

    /// The walls must be filled in first.
    pub fn add_caches(&mut self) {
        let state = self.variable_path("XDG_STATE_HOME").unwrap_or_else(|| self.home.join(".local/state"));
        let name = blake3::hash(self.plan.workspace.as_os_str().as_encoded_bytes()).to_hex();
        self.plan.cache_store = self.real(&state.join("tollgate/caches").join(&name[..16]));
        for (usual, variable) in self.table("CONFINED_CACHES").iter().map(|entry| cache_entry(entry)) {
            let moved = variable.and_then(|variable| self.variable_path(variable));
            let is_moved = moved.is_some();
            let path = moved.unwrap_or_else(|| self.real(&self.expand_home(usual)));
            let is_granted = self.plan.writable.iter().any(|folder| folder.path == path)
                || (is_moved && self.plan.permission(&path) == Permission::Write);
            if is_granted || self.plan.wall_around(&path).is_some() {
                continue;
            }
            if self.is_folder(&path) {
                self.plan.caches.push(Cache::Layered(path));
            } else if let Some(variable) = variable {
                self.plan.caches.push(Cache::Redirected(variable.to_owned()));
            }
        }
    }

    /// Where the variable leads, if it holds an absolute path.
    fn variable_path(&self, name: &str) -> Option<PathBuf> {
        let path = PathBuf::from(self.context.variable(name)?);
        path.is_absolute().then(|| self.real(&path))
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.file_system.kind(path).is_ok_and(|kind| kind == FileKind::Folder)
    }
}

/// Reads `FOLDER` or `FOLDER = VARIABLE`.
fn cache_entry(entry: &str) -> (&str, Option<&str>) {
    entry.split_once(" = ").map_or((entry, None), |(folder, variable)| (folder, Some(variable)))
}
