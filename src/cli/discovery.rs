//! Finding the layers of policy: the organisation's, the user's and the project's.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::Failure;
use super::project::Project;
use crate::paths::own;
use crate::{Policy, PolicyBuilder};

/// The user's file that replaces the built-in starter policy.
pub const STARTER: &str = "starter.policy";

pub struct Discovered {
    pub policy: Policy,
    /// What the user should know, safe to print: what was left out for lack of trust, and why.
    pub notices: Vec<String>,
}

pub fn config_folder() -> Result<PathBuf, Failure> {
    own::home().and(own::config_folder()).ok_or_else(Failure::no_home)
}

/// The `*.policy` files in a layer's folder, in order of their names.
pub fn policy_files(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let listed = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    match listed {
        Ok(mut files) => {
            files.retain(|file| is_policy(file));
            files.sort();
            Ok(files)
        }
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Failure::at(folder, format_args!("cannot list the policies here: {cause}")))
        }
        Err(_) if folder.is_symlink() => {
            Err(Failure::at(folder, "this link to a folder of policies leads nowhere"))
        }
        Err(_) => Ok(Vec::new()),
    }
}

fn is_policy(file: &Path) -> bool {
    // Emacs and macOS keep a lock and attributes beside a file, under its name with these prefixes.
    let is_litter =
        matches!(file.file_name().unwrap_or_default().as_encoded_bytes(), [b'.', b'#' | b'_', ..]);
    !is_litter && file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("policy"))
}

fn up_to_organisation() -> Result<PolicyBuilder, Failure> {
    Ok(Policy::builder().files(policy_files(Path::new(own::ORGANISATION_FOLDER))?))
}

/// The layers beneath a project's.
pub fn up_to_user(with_starter: bool) -> Result<PolicyBuilder, Failure> {
    let (builder, mut files) = (up_to_organisation()?, policy_files(&config_folder()?)?);
    if !with_starter {
        files.retain(|file| !file.ends_with(STARTER));
    } else if !files.iter().any(|file| file.ends_with(STARTER)) {
        return Ok(builder.starter().files(files));
    }
    Ok(builder.files(files))
}

/// The layers beneath the `given` files: the organisation's, and the user's starter or the built-in one.
fn up_to_starter(given: &[PathBuf]) -> Result<PolicyBuilder, Failure> {
    let builder = up_to_organisation()?;
    let Some(own) = policy_files(&config_folder()?)?.into_iter().find(|file| file.ends_with(STARTER)) else {
        return Ok(builder.starter());
    };
    // Loaded twice, it would clash with its own definitions.
    let is_given =
        own.canonicalize().is_ok_and(|own| given.iter().flat_map(fs::canonicalize).any(|file| file == own));
    Ok(if is_given { builder } else { builder.files([own]) })
}

/// The policy in force. `given` files replace the user's and the project's layers, but not the starter.
pub fn discover(given: &[PathBuf], with_starter: bool, workspace: &Path) -> Result<Discovered, Failure> {
    let own_files = [Some(config_folder()?), own::state_folder(), env::current_exe().ok()];
    let mut notices = Vec::new();
    let builder = if given.is_empty() {
        Project::read(workspace)?.add_to(up_to_user(with_starter)?, workspace, &mut notices)
    } else if with_starter {
        up_to_starter(given)?.files(given)
    } else {
        up_to_organisation()?.files(given)
    };
    let policy = own_files.into_iter().flatten().fold(builder, PolicyBuilder::guard).build()?;
    Ok(Discovered { policy, notices })
}
