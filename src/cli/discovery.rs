//! Finding the layers of policy: the organisation's, the user's and the project's.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::Failure;
use crate::Policy;
use crate::compiler::{Source, Trust};
use crate::paths::own;

/// The `*.policy` files in a layer's folder, in order of their names.
pub fn policy_files(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let listed = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    match listed {
        Ok(mut files) => {
            files.retain(|file| file.extension().is_some_and(|extension| extension == "policy"));
            files.sort();
            Ok(files)
        }
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(cause) => Err(Failure::new(format!("{}: {cause}", folder.display()))),
    }
}

/// The policy in force. `given` files replace the user's and the project's layers.
pub fn discover(given: &[PathBuf], workspace: &Path) -> Result<Policy, Failure> {
    let config = own::config_folder()
        .ok_or_else(|| Failure::new("HOME is not set to an absolute path, so `~` has no meaning"))?;
    let mut builder = Policy::builder().files(policy_files(Path::new(own::ORGANISATION_FOLDER))?);
    if given.is_empty() {
        let files = policy_files(&config)?;
        if !files.iter().any(|file| file.ends_with("starter.policy")) {
            builder = builder.starter();
        }
        let folder = workspace.join(own::PROJECT_FOLDER);
        let project = policy_files(&folder)?.iter().map(|file| Source::read(file)).collect();
        builder = builder.files(files).sources(project, Trust::Untrusted { folder: &folder });
    } else {
        builder = builder.files(given);
    }
    let own_files = [Some(config), own::state_folder(), env::current_exe().ok()];
    Ok(own_files.into_iter().flatten().fold(builder, |builder, path| builder.guard(path)).build()?)
}
