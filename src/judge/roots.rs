//! The folders beside the workspace that `./` stands for.

use crate::git::Repositories;
use crate::paths::{Case, Disk, normal_form};

/// A folder that a pattern can start from, in both forms that paths are compared in.
pub struct Root {
    exact: String,
    folded: String,
}

impl Root {
    pub fn new(folder: &str) -> Self {
        let form = |case| normal_form(folder, case).into_owned();
        Self { exact: form(Case::Exact), folded: form(Case::Folded) }
    }

    #[inline]
    pub fn folder(&self, case: Case) -> &str {
        if case == Case::Exact { &self.exact } else { &self.folded }
    }
}

#[derive(Default)]
pub struct OtherRoots {
    /// The repository's other worktrees. They count as the workspace does, for grants too.
    pub worktrees: Vec<Root>,
    /// Those whose link to the repository holds in one direction only. They count for restrictions.
    pub claimed: Vec<Root>,
    /// The projects around the workspace and their worktrees. They count for restrictions, but not for
    /// those of the workspace's own policy.
    pub outer: Vec<Root>,
    /// Some of git's files could not be read, so there may be more.
    pub is_incomplete: bool,
}

impl OtherRoots {
    pub fn find(disk: &Disk<'_>, workspace: &str, home: &str) -> Self {
        let mut roots = Self::default();
        if !disk.is_present() {
            return roots;
        }
        let mut repositories = Repositories::new(disk, home);
        let around = repositories.projects_around(workspace);
        let worktrees = repositories.other_worktrees(workspace);
        let mut outer = Vec::new();
        for project in around {
            let real = disk.resolve(&project).map_or_else(|_| project.clone(), |real| real.path);
            // The main checkout lies around a worktree in it, and is no other project.
            if worktrees.iter().all(|worktree| worktree.folder != real) {
                outer.extend(repositories.other_worktrees(&real).into_iter().map(|worktree| worktree.folder));
                outer.extend([project, real]);
            }
        }
        outer.sort();
        outer.dedup();
        roots.outer = outer.iter().map(|folder| Root::new(folder)).collect();
        for worktree in worktrees {
            let list = if worktree.is_verified { &mut roots.worktrees } else { &mut roots.claimed };
            list.push(Root::new(&worktree.folder));
        }
        Self { is_incomplete: repositories.is_in_doubt(), ..roots }
    }

    pub fn all(&self) -> impl Iterator<Item = &Root> {
        self.worktrees.iter().chain(&self.claimed).chain(&self.outer)
    }
}
