//! Finding logs.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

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
    for entry in WalkDir::new(folder) {
        match entry.map(DirEntry::into_path) {
            Ok(path) if path.extension().is_some_and(|it| it == "jsonl") && path.is_file() => {
                visit(&path, Ok(()))?
            }
            Ok(_) => {}
            Err(cause) => {
                let path = cause.path().unwrap_or(folder).to_owned();
                visit(&path, cause.into_io_error().map_or(Ok(()), Err))?;
            }
        }
    }
    Ok(())
}
