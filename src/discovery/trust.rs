//! Whether the user's trust holds for a project's files.

use std::iter;
use std::path::{Path, PathBuf};

use super::project::identity;
use super::trust_store::{Pins, TrustStore, Workspaces};
use crate::PolicyError;
use crate::compiler::Source;
use crate::git::Repositories;
use crate::paths::{Disk, own};
use crate::policy::RealFileSystem;

/// The trust store, as it was read once.
pub(super) struct Trusted {
    store: TrustStore,
    workspaces: Workspaces,
}

impl Trusted {
    /// A store that cannot be read trusts nothing, and `notices` says why.
    pub fn read(notices: &mut Vec<String>) -> Result<Self, PolicyError> {
        let store = TrustStore::of_user()?;
        let workspaces =
            store.read().inspect_err(|fault| notices.push(fault.to_string())).unwrap_or_default();
        Ok(Self { store, workspaces })
    }

    /// Each version of the project's files that was trusted, here or in another of its worktrees.
    pub fn versions(&self, root: &Path) -> impl Iterator<Item = &Pins> {
        let checkouts = (!self.workspaces.is_empty()).then(|| checkouts(root));
        checkouts.into_iter().flatten().filter_map(|checkout| self.workspaces.get(&checkout))
    }

    /// See [`TrustStore::pins_like`].
    pub fn pins_like(&self, pins: &Pins, sources: &[Source], folder: &Path) -> Pins {
        self.store.pins_like(pins, sources, folder)
    }
}

/// The folders that share their trust: `root`, then the other worktrees of its repository, which are looked up
/// only when they are reached. A folder counts only if it and the repository name each other, since anyone can
/// write a `.git` file.
pub fn checkouts(root: &Path) -> impl Iterator<Item = PathBuf> {
    let others = move || {
        let (disk, home) = (Disk::new(Some(&RealFileSystem), &[]), own::home()?);
        Some(Repositories::new(&disk, home.to_str()?).other_worktrees(root.to_str()?))
    };
    let verified = iter::once_with(others).flatten().flatten().filter(|worktree| worktree.is_verified);
    iter::once(identity(root)).chain(verified.map(|worktree| worktree.folder.into()))
}
