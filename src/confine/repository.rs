//! The walls around repositories' own data, and the opening that a commit needs.

use std::path::{Path, PathBuf};

use super::planner::Planner;
use super::{ConfineError, Folder, Origin, Pattern, Wall};
use crate::git::{self, Found, Repository};
use crate::paths::{Disk, Doubt};

const DATA: &str = "a repository's data, unless the line itself calls git to change it";
const SETTINGS: &str = "a repository's settings and hooks, which run later";

impl Planner<'_> {
    pub fn add_repository(&mut self) -> Result<(), ConfineError> {
        self.plan.repository_is_writable = self.line.changes_repository && !self.mode.read_only;
        let unreadable = |_: Doubt| ConfineError::Plan("git's files cannot be read".to_owned());
        let disk = Disk::new(Some(self.file_system), &[]);
        let mut repositories = Vec::new();
        for worktree in &self.worktrees {
            if let Found::Repository(it) =
                Repository::around(&worktree.to_string_lossy(), &disk).map_err(unreadable)?
            {
                repositories.push(it);
            }
        }
        let mut data = vec![pattern("/", "**/.git")];
        data.extend(repositories.first().map(|repository| pattern(&repository.common_folder, "")));
        let mut settings = self.settings_patterns(repositories.first(), &disk).map_err(unreadable)?;
        let mut except = Vec::new();
        if self.plan.repository_is_writable {
            // A `.git` folder then stays in its place, and a `.git` file stays as it is.
            except.extend(
                data.iter()
                    .map(|it| Pattern { names: [&it.names[..], &["*".into()]].concat(), ..it.clone() }),
            );
            for name in self.table("CONFINED_REPOSITORY_SETTINGS") {
                settings.push(pattern("/", &format!("**/.git/{name}")));
                settings
                    .extend(repositories.first().map(|repository| pattern(&repository.common_folder, name)));
            }
            repositories.iter().for_each(|repository| self.open_data(repository, &disk));
        }
        // What git alone makes, as in `git init`, was judged with the line.
        let moves_new_aside = self.line.has_unseen_code || !self.plan.repository_is_writable;
        let wall = |text, patterns, except| Wall {
            origin: Origin::described(text),
            patterns,
            except,
            moves_new_aside,
            ..Wall::default()
        };
        self.plan.read_only.extend([wall(DATA, data, except), wall(SETTINGS, settings, Vec::new())]);
        Ok(())
    }

    /// The files that git's settings include, and the folders of hooks that they name.
    fn settings_patterns(
        &self,
        repository: Option<&Repository>,
        disk: &Disk<'_>,
    ) -> Result<Vec<Pattern>, Doubt> {
        let Some(repository) = repository else { return Ok(Vec::new()) };
        let mut patterns = Vec::new();
        for file in git::settings_files(Some(repository), &self.home.to_string_lossy(), disk)? {
            for folder in git::hook_folders(&disk.read_text(&file)?.unwrap_or_default()) {
                let folders = self.worktrees.iter().map(|worktree| worktree.join(self.expand_home(&folder)));
                patterns.extend(folders.map(|folder| pattern(folder, "")));
            }
            patterns.push(pattern(file, ""));
        }
        // An empty `core.hooksPath` names no folder.
        patterns.retain(|pattern| {
            !self.worktrees.contains(&pattern.folder) && pattern.folder != Path::new("/dev/null")
        });
        Ok(patterns)
    }

    /// Opens the data of a worktree or submodule, which may lie outside the workspace.
    fn open_data(&mut self, repository: &Repository, disk: &Disk<'_>) {
        if self.home.starts_with(&repository.root) && self.plan.workspace != Path::new(&repository.root) {
            return;
        }
        if !self.is_linked_back(repository, disk) {
            return;
        }
        let path = PathBuf::from(&repository.common_folder);
        if !self.plan.opens(&path) {
            self.plan.writable.push(Folder { path, origin: Origin::described("the repository's data") });
        }
        // The built-in guard on the worktrees' records is about their links, which stay read-only as settings.
        if repository.own_folder != repository.common_folder {
            let built_in = |wall: &&mut Wall| {
                wall.origin.place.as_ref().is_some_and(|(file, _)| file == "rules/guard.policy")
            };
            let records = |wall: &&mut Wall| wall.patterns.iter().any(|it| it.names == [".git", "worktrees"]);
            for wall in self.plan.read_only.iter_mut().filter(built_in).filter(records) {
                wall.except.push(pattern(&repository.own_folder, ""));
            }
        }
    }

    /// Whether the data names the work tree too. A `.git` file alone could name any repository.
    fn is_linked_back(&self, repository: &Repository, disk: &Disk<'_>) -> bool {
        let (root, own) = (Path::new(&repository.root), Path::new(&repository.own_folder));
        let read = |name| disk.read_text(&format!("{}/{name}", repository.own_folder)).ok().flatten();
        let leads_to =
            |path: &str, wanted: &Path| self.real(&own.join(path.trim().trim_matches('"'))) == wanted;
        if repository.own_folder != repository.common_folder {
            return own.parent() == Some(&Path::new(&repository.common_folder).join("worktrees"))
                && read("gitdir").is_some_and(|path| leads_to(&path, &root.join(".git")));
        }
        let config = read("config").unwrap_or_default();
        let mut settings = config.lines().filter_map(|line| line.split_once('='));
        own == root.join(".git")
            || settings.any(|(key, path)| key.trim() == "worktree" && leads_to(path, root))
    }
}

fn pattern(folder: impl Into<PathBuf>, names: &str) -> Pattern {
    let names = names.split('/').filter(|name| !name.is_empty()).map(str::to_owned).collect();
    Pattern { folder: folder.into(), names }
}
