//! Finding the policy that is in force in a folder, as the hook and the command line do.
//!
//! [`Discovery`] finds the workspace and stacks the layers. `folder` lists one layer's files, `layers`
//! reads the organisation's and the user's, `project` those of the workspace and the projects around it,
//! and `trust` says whose grants count, by the record in `trust_store`.

mod folder;
mod layers;
mod project;
mod trust;
mod trust_store;

use std::path::{Path, PathBuf};
use std::{env, path};

pub(crate) use self::layers::{config_folder, up_to_user};
use self::project::Lapsed;
pub(crate) use self::project::identity;
#[cfg(feature = "cli")]
pub(crate) use self::{
    folder::{LayerFolder, is_policy},
    layers::STARTER,
    project::Project,
    trust::checkouts,
    trust_store::{Pins, TrustStore},
};
use crate::model::printable;
use crate::paths::own;
use crate::policy::Cache;
use crate::{Context, Policy, PolicyBuilder, PolicyError};

/// Loads the policy that tollgate's hook loads: the organisation's layer, the starter, the user's, and
/// the project's as far as it is trusted.
///
/// ```no_run
/// use tollgate::{Discovery, Request};
///
/// let found = Discovery::new("/work/app/src").load()?;
/// let verdict = found.policy.decide(&Request::command("cargo test"), &found.context);
/// # Ok::<(), tollgate::PolicyError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Discovery {
    cwd: PathBuf,
    workspace: Option<PathBuf>,
    files: Vec<PathBuf>,
    with_starter: bool,
    uses_cache: bool,
}

/// What a [`Discovery`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Discovered {
    /// The policy in force. It guards its own files, tollgate's folders and the running program.
    pub policy: Policy,
    /// The workspace and the working directory, in the mode `default`.
    pub context: Context,
    /// What the owner should know, safe to print: what was left out, and why.
    pub notices: Vec<String>,
}

impl Discovery {
    /// For an agent that was started in `cwd`.
    pub fn new(cwd: impl AsRef<Path>) -> Self {
        Self {
            cwd: cwd.as_ref().to_owned(),
            workspace: None,
            files: Vec::new(),
            with_starter: true,
            uses_cache: false,
        }
    }

    /// Sets the workspace, as `--workspace` does. The default is the enclosing repository, else `cwd`.
    pub fn workspace(self, workspace: impl AsRef<Path>) -> Self {
        Self { workspace: Some(workspace.as_ref().to_owned()), ..self }
    }

    /// Adds a file to use in place of the user's and the projects' layers, as `--policy` does.
    pub fn policy(mut self, file: impl AsRef<Path>) -> Self {
        self.files.push(file.as_ref().to_owned());
        self
    }

    /// Leaves out the starter policy, the built-in one or the user's own, as `--no-starter` does.
    pub fn without_starter(self) -> Self {
        Self { with_starter: false, ..self }
    }

    /// Keeps the compiled form of the user's and the project's text in the state folder.
    #[cfg(feature = "cli")]
    pub(crate) fn with_cache(self) -> Self {
        Self { uses_cache: true, ..self }
    }

    /// Reads the layers. One that cannot be read or does not compile is an error, and is never skipped.
    pub fn load(&self) -> Result<Discovered, PolicyError> {
        let context = self.context()?;
        let mut notices = Vec::new();
        let (mut policy, has_lapsed) = self.stack(&context, Lapsed::Tightening, &mut notices)?;
        // A policy that would not compile in full could spare no prompt.
        if has_lapsed && let Ok((renewed, _)) = self.stack(&context, Lapsed::AsIfRenewed, &mut Vec::new()) {
            let notice = format!(
                "The policy in {} has changed since it was trusted, so what it allows does not count. The owner \
                 can review it with `tollgate trust --dry-run`, and renew the trust with `tollgate trust`",
                context.workspace().join(own::PROJECT_FOLDER).display()
            );
            policy = policy.with_lapse(renewed, &printable(&notice));
        }
        Ok(Discovered { policy, context, notices })
    }

    /// The policy, and whether a lapse of trust left something out of it.
    fn stack(
        &self,
        context: &Context,
        lapsed: Lapsed,
        notices: &mut Vec<String>,
    ) -> Result<(Policy, bool), PolicyError> {
        let (state, binary) = (own::state_folder(), env::current_exe().ok());
        let cache = match (&state, &binary) {
            (Some(state), Some(binary)) if self.uses_cache => Cache::new(state, binary),
            _ => None,
        };
        let own_files = [Some(config_folder()?), state, binary];
        let (builder, has_lapsed) = if self.files.is_empty() {
            project::add_layers(up_to_user(self.with_starter, cache, notices)?, context, lapsed, notices)?
        } else {
            (layers::up_to_given(&self.files, self.with_starter, cache, notices)?, false)
        };
        // In a linked worktree this file says which repository's restrictions hold.
        let git_file = Some(context.workspace().join(".git")).filter(|file| file.is_file());
        let policy = own_files.into_iter().chain([git_file]).flatten().fold(builder, PolicyBuilder::guard);
        Ok((policy.build()?, has_lapsed))
    }

    /// The workspace and working directory alone, for which no policy is read.
    pub(crate) fn context(&self) -> Result<Context, PolicyError> {
        let cwd = path::absolute(&self.cwd)
            .map_err(|cause| PolicyError::load("there is no working directory", cause))?;
        // Taken as text, `app/../other` would lie in `app`.
        let climbs = cwd.components().any(|name| name == path::Component::ParentDir);
        let cwd = if climbs { cwd.canonicalize().unwrap_or(cwd) } else { cwd };
        let workspace = self.workspace.as_deref().unwrap_or_else(|| enclosing_workspace(&cwd));
        Ok(Context::new(workspace).with_cwd(&cwd))
    }
}

/// The nearest folder around `cwd` that is a repository, else `cwd`. One that holds the home folder, as
/// a repository of dotfiles does, is no project.
pub fn enclosing_workspace(cwd: &Path) -> &Path {
    let repository = cwd.ancestors().find(|folder| folder.join(".git").exists());
    repository.filter(|folder| !holds_home(folder)).unwrap_or(cwd)
}

/// The main checkout, if `workspace` is a linked worktree.
#[cfg(feature = "cli")]
pub(crate) fn main_checkout(workspace: &Path) -> Option<PathBuf> {
    let disk = crate::paths::Disk::new(Some(&crate::policy::RealFileSystem), &[]);
    let home = own::home()?;
    let mut repositories = crate::git::Repositories::new(&disk, home.to_str()?);
    repositories.main_checkout(workspace.to_str()?).map(PathBuf::from)
}

/// The other worktrees of the repository in `workspace`.
#[cfg(feature = "cli")]
pub(crate) fn other_worktrees(workspace: &Path) -> Vec<PathBuf> {
    let disk = crate::paths::Disk::new(Some(&crate::policy::RealFileSystem), &[]);
    let home = own::home().unwrap_or_else(|| "/".into());
    let home = home.to_string_lossy();
    let mut repositories = crate::git::Repositories::new(&disk, &home);
    let worktrees = repositories.other_worktrees(&workspace.to_string_lossy());
    worktrees.into_iter().map(|worktree| worktree.folder.into()).collect()
}

fn holds_home(folder: &Path) -> bool {
    own::home().is_some_and(|home| home.starts_with(folder) || identity(&home).starts_with(identity(folder)))
}
