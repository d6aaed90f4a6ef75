//! The layers beneath a project's: the organisation's, the starter and the user's.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::paths::own;
use crate::{Policy, PolicyBuilder, PolicyError};

/// The user's file that replaces the built-in starter policy.
pub const STARTER: &str = "starter.policy";

pub fn config_folder() -> Result<PathBuf, PolicyError> {
    own::home().and(own::config_folder()).ok_or_else(no_home)
}

pub(super) fn no_home() -> PolicyError {
    PolicyError::load(
        "cannot find your own files",
        "HOME is not set to an absolute path, so `~` has no meaning",
    )
}

/// The `*.policy` files in a layer's folder, in order of their names.
pub fn policy_files(folder: &Path) -> Result<Vec<PathBuf>, PolicyError> {
    let listed = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    match listed {
        Ok(mut files) => {
            files.retain(|file| is_policy(file));
            files.sort();
            Ok(files)
        }
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(PolicyError::load(folder.display(), format_args!("cannot list the policies here: {cause}")))
        }
        Err(_) if folder.is_symlink() => {
            Err(PolicyError::load(folder.display(), "this link to a folder of policies leads nowhere"))
        }
        Err(_) => Ok(Vec::new()),
    }
}

pub fn is_policy(file: &Path) -> bool {
    // Emacs and macOS keep a lock and attributes beside a file, under its name with these prefixes.
    let is_litter =
        matches!(file.file_name().unwrap_or_default().as_encoded_bytes(), [b'.', b'#' | b'_', ..]);
    !is_litter && file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("policy"))
}

fn up_to_organisation() -> Result<PolicyBuilder, PolicyError> {
    Ok(Policy::builder().files(policy_files(Path::new(own::ORGANISATION_FOLDER))?))
}

/// The layers beneath a project's.
pub fn up_to_user(with_starter: bool) -> Result<PolicyBuilder, PolicyError> {
    let (builder, mut files) = (up_to_organisation()?, policy_files(&config_folder()?)?);
    if !with_starter {
        files.retain(|file| !file.ends_with(STARTER));
    } else if !files.iter().any(|file| file.ends_with(STARTER)) {
        return Ok(builder.starter().files(files));
    }
    Ok(builder.files(files))
}

/// The layers beneath the `given` files: the organisation's, and the user's starter or the built-in one.
pub(super) fn beneath_given(given: &[PathBuf], with_starter: bool) -> Result<PolicyBuilder, PolicyError> {
    let builder = up_to_organisation()?;
    if !with_starter {
        return Ok(builder);
    }
    let Some(own) = policy_files(&config_folder()?)?.into_iter().find(|file| file.ends_with(STARTER)) else {
        return Ok(builder.starter());
    };
    // Loaded twice, it would clash with its own definitions.
    let is_given =
        own.canonicalize().is_ok_and(|own| given.iter().flat_map(fs::canonicalize).any(|file| file == own));
    Ok(if is_given { builder } else { builder.files([own]) })
}
