//! Finding logs.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::agents::AGENTS;

const OPENCODE_DATABASE: &str = "opencode.db";

/// The folders and files in which agents keep the user's sessions.
pub fn own_places() -> Vec<PathBuf> {
    AGENTS.iter().filter_map(|agent| agent.sessions()).collect()
}

fn is_log(path: &Path) -> bool {
    (path.extension().is_some_and(|it| it == "jsonl") || path.ends_with(OPENCODE_DATABASE)) && path.is_file()
}

/// Gives `visit` each `.jsonl` file and OpenCode database beneath the folder, or why a folder cannot be
/// listed. Links to folders are not followed.
pub fn beneath<E>(
    folder: &Path,
    visit: &mut impl FnMut(&Path, io::Result<()>) -> Result<(), E>,
) -> Result<(), E> {
    for entry in WalkDir::new(folder).sort_by_file_name() {
        match entry.map(DirEntry::into_path) {
            Ok(path) if is_log(&path) => visit(&path, Ok(()))?,
            Ok(_) => {}
            Err(cause) => {
                let path = cause.path().unwrap_or(folder).to_owned();
                visit(&path, cause.into_io_error().map_or(Ok(()), Err))?;
            }
        }
    }
    Ok(())
}
