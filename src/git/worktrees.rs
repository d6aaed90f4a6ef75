//! A repository's worktrees, and the projects around a workspace.
//!
//! Git links a worktree in both directions: `.git/worktrees/NAME/gitdir` names the worktree's `.git`
//! file, which names that folder. An agent or an archive can plant either half, so one half is only a
//! claim. A claim is enough to restrict a folder, and only both halves let a grant cover it.

use super::config;
use super::repository::GitEntry;
use crate::model::Partial;
use crate::paths::{Disk, Doubt, FileKind, lexical, own};

/// A file that holds one path.
const LONGEST_POINTER: u64 = 8 << 10;
const LONGEST_CONFIG: u64 = 1 << 20;

pub struct Worktree {
    /// With its links resolved.
    pub folder: String,
    /// It and the repository name each other.
    pub is_verified: bool,
}

/// Looks at git's files in and around folders, for the user of one home folder.
pub struct Repositories<'d, 'a> {
    disk: &'d Disk<'a>,
    home: &'d str,
    is_in_doubt: bool,
}

impl<'d, 'a> Repositories<'d, 'a> {
    pub fn new(disk: &'d Disk<'a>, home: &'d str) -> Self {
        Self { disk, home, is_in_doubt: false }
    }

    /// Whether the answers so far may lack a folder.
    pub fn is_in_doubt(&self) -> bool {
        self.is_in_doubt
    }

    /// The folders above `workspace`, as it is named and as it resolves, that are projects: those with a
    /// policy of their own, and the repositories that do not hold the home folder.
    pub fn projects_around(&mut self, workspace: &str) -> Vec<String> {
        let real = self.resolve(workspace);
        let mut above: Vec<&str> =
            [workspace, &real].into_iter().flat_map(|path| lexical::ancestors(path).skip(1)).collect();
        above.sort_unstable();
        above.dedup();
        let mut projects = Vec::new();
        for folder in above {
            let is_project = self.kind(folder, own::PROJECT_FOLDER).is_some()
                || (self.kind(folder, ".git").is_some() && !self.holds_home(folder));
            if is_project && self.resolve(folder) != real {
                projects.push(folder.to_owned());
            }
        }
        projects
    }

    /// The other worktrees of the repository that is checked out in `folder`.
    pub fn other_worktrees(&mut self, folder: &str) -> Vec<Worktree> {
        let folder = self.resolve(folder);
        let Some(git_folder) = self.git_folder(&folder) else { return Vec::new() };
        let shared = shared_folder(&git_folder);
        let mut worktrees = Vec::from_iter(self.main_worktree(shared));
        let records = lexical::join(shared, "worktrees");
        let listed = self.disk.list(&records);
        for (name, _) in self.known(listed).unwrap_or_default() {
            worktrees.extend(self.linked_worktree(&lexical::join(&records, &name)));
        }
        // A folder can point at any repository, but that does not make it one of its worktrees.
        let is_member = worktrees.iter().any(|worktree| worktree.is_verified && worktree.folder == folder);
        worktrees.retain(|worktree| worktree.folder != folder && !self.holds_home(&worktree.folder));
        for worktree in &mut worktrees {
            worktree.is_verified &= is_member;
        }
        worktrees
    }

    /// The main checkout, if `folder` says that it is a linked worktree. The others are not looked up.
    #[cfg(feature = "compiler")]
    pub fn main_checkout(&mut self, folder: &str) -> Option<String> {
        let folder = self.resolve(folder);
        let git_folder = self.git_folder(&folder)?;
        let shared = Some(shared_folder(&git_folder)).filter(|shared| *shared != git_folder)?;
        Some(self.main_worktree(shared)?.folder).filter(|main| *main != folder && !self.holds_home(main))
    }

    fn main_worktree(&mut self, shared: &str) -> Option<Worktree> {
        if lexical::basename(shared) == ".git" {
            let folder = lexical::dirname(shared).to_owned();
            return Some(Worktree { folder, is_verified: true });
        }
        // A submodule's data lies apart from its checkout, which `core.worktree` names.
        let config = self.read(shared, "config", LONGEST_CONFIG)?;
        let path = config::paths_set(&config, "core", "worktree").into_iter().next()?;
        let folder = self.follow(shared, &path)?;
        Some(Worktree { is_verified: self.points_to(&folder, shared), folder })
    }

    /// The worktree that `record`, a folder in the repository's `worktrees`, stands for.
    fn linked_worktree(&mut self, record: &str) -> Option<Worktree> {
        let git_file = self.read(record, "gitdir", LONGEST_POINTER)?;
        let folder = self.follow(record, lexical::dirname(git_file.trim_end()))?;
        Some(Worktree { is_verified: self.points_to(&folder, record), folder })
    }

    /// Whether the `.git` file in `folder` names `git_folder`. If that cannot be read, it does not.
    fn points_to(&mut self, folder: &str, git_folder: &str) -> bool {
        let was_in_doubt = self.is_in_doubt;
        let points = self.kind(folder, ".git") == Some(FileKind::File)
            && self.git_folder(folder).is_some_and(|named| named == git_folder);
        self.is_in_doubt = was_in_doubt;
        points
    }

    /// Where the `.git` in `folder` leads, as a folder, a link or a file that names one.
    fn git_folder(&mut self, folder: &str) -> Option<String> {
        let entry = GitEntry::read(folder, self.disk);
        match self.known(entry)? {
            GitEntry::Folder(path) => Some(path),
            GitEntry::Pointer(path) => self.follow(folder, &path),
            GitEntry::Damaged | GitEntry::Missing => None,
        }
    }

    fn holds_home(&self, folder: &str) -> bool {
        lexical::within(self.home, folder).is_some()
            || lexical::within(&self.resolve(self.home), &self.resolve(folder)).is_some()
    }

    /// Where a path leads that a file of git's gives, absolute or from `folder`.
    fn follow(&mut self, folder: &str, path: &str) -> Option<String> {
        if !Partial::new(path).is_known() {
            return self.known(Err(Doubt::Unreadable));
        }
        Some(self.resolve(&lexical::absolute(folder, path)))
    }

    fn resolve(&self, path: &str) -> String {
        self.disk.resolve(path).map_or_else(|_| lexical::normalize(path).into_owned(), |real| real.path)
    }

    fn kind(&mut self, folder: &str, name: &str) -> Option<FileKind> {
        let kind = self.disk.kind(&lexical::join(folder, name));
        self.known(kind)?
    }

    fn read(&mut self, folder: &str, name: &str, limit: u64) -> Option<String> {
        let bytes = self.disk.read(&lexical::join(folder, name), limit);
        let text = String::from_utf8(self.known(bytes)??).map_err(|_| Doubt::Unreadable);
        self.known(text)
    }

    /// The answer, or none and a note of the doubt.
    fn known<T>(&mut self, answer: Result<T, Doubt>) -> Option<T> {
        self.is_in_doubt |= answer.is_err();
        answer.ok()
    }
}

/// The folder that all worktrees share. It is told by where `git_folder` lies, since a planted
/// `commondir` file could name any repository.
fn shared_folder(git_folder: &str) -> &str {
    let parent = lexical::dirname(git_folder);
    let is_record = lexical::basename(parent) == "worktrees" && lexical::basename(git_folder) != ".git";
    if is_record { lexical::dirname(parent) } else { git_folder }
}
