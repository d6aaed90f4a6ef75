//! Finding logs.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::agents::{claude, codex};

/// Where Claude Code and Codex keep the user's sessions.
pub fn own_folders() -> Vec<PathBuf> {
    let folders =
        [claude::folder().map(|it| it.join("projects")), codex::folder().map(|it| it.join("sessions"))];
    folders.into_iter().flatten().collect()
}

/// Gives `visit` each `.jsonl` file beneath the folder, or why a folder cannot be listed. Links to
/// folders are not followed.
pub fn beneath<E>(
    folder: &Path,
    visit: &mut impl FnMut(&Path, io::Result<()>) -> Result<(), E>,
) -> Result<(), E> {
    let entries = match fs::read_dir(folder) {
        Ok(entries) => entries,
        Err(cause) => return visit(folder, Err(cause)),
    };
    for entry in entries {
        match entry.and_then(|entry| Ok((entry.file_type()?, entry.path()))) {
            Ok((kind, path)) if kind.is_dir() => beneath(&path, visit)?,
            Ok((_, path)) if path.extension().is_some_and(|it| it == "jsonl") && path.is_file() => {
                visit(&path, Ok(()))?
            }
            Ok(_) => {}
            Err(cause) => visit(folder, Err(cause))?,
        }
    }
    Ok(())
}
