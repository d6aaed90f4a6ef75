//! The layers beneath a project's: the organisation's, the starter and the user's.

use std::fs;
use std::path::{Path, PathBuf};

use super::folder::LayerFolder;
use crate::paths::own;
use crate::policy::Cache;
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

fn read_folder(folder: &Path, notices: &mut Vec<String>) -> Result<LayerFolder, PolicyError> {
    LayerFolder::read(folder).inspect(|found| notices.extend(found.notices()))
}

fn read_organisation(notices: &mut Vec<String>) -> Result<LayerFolder, PolicyError> {
    let mut folder = read_folder(Path::new(own::ORGANISATION_FOLDER), notices)?;
    if own::tries_candidate() {
        folder.artifacts.retain(|file| file != Path::new(own::INSTALLED_POLICY));
        folder.artifacts.push(own::CANDIDATE_POLICY.into());
        folder.artifacts.sort();
    }
    Ok(folder)
}

/// The layers beneath a project's. The cache never stands in for the organisation's.
pub fn up_to_user(
    with_starter: bool,
    cache: Option<Cache>,
    notices: &mut Vec<String>,
) -> Result<PolicyBuilder, PolicyError> {
    let mut builder = read_organisation(notices)?.add_to(Policy::builder()).caching(cache);
    let mut user = read_folder(&config_folder()?, notices)?;
    if !with_starter {
        user.texts.retain(|file| !file.ends_with(STARTER));
    } else if !user.texts.iter().any(|file| file.ends_with(STARTER)) {
        builder = builder.starter();
    }
    Ok(user.add_to(builder))
}

/// The organisation's layers, the user's starter or the built-in one, and the `given` files. No file is
/// loaded twice, since it would clash with its own definitions.
pub(super) fn up_to_given(
    given: &[PathBuf],
    with_starter: bool,
    cache: Option<Cache>,
    notices: &mut Vec<String>,
) -> Result<PolicyBuilder, PolicyError> {
    let organisation = read_organisation(notices)?;
    let mut builder = organisation.add_to(Policy::builder()).caching(cache);
    if with_starter {
        let texts = LayerFolder::read(&config_folder()?)?.texts;
        builder = match texts.into_iter().find(|file| file.ends_with(STARTER)) {
            Some(own) if is_among(&own, given) => builder,
            Some(own) => builder.files([own]),
            None => builder.starter(),
        };
    }
    Ok(builder.files(given.iter().filter(|file| !is_among(file, &organisation.artifacts))))
}

fn is_among(file: &Path, files: &[PathBuf]) -> bool {
    files.iter().flat_map(fs::canonicalize).any(|other| file.canonicalize().is_ok_and(|file| file == other))
}
