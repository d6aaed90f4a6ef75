//! `init`: the starter policy, as a file to edit.

use std::fs;
use std::io;
use std::process::ExitCode;

use super::{Exit, Failure, built_in_text, discovery, output};
use crate::atomic_file::{PRIVATE, Replacement};
use crate::model::printable;

pub fn run() -> Exit {
    let folder = discovery::config_folder()?;
    let path = folder.join(discovery::STARTER);
    let starter = built_in_text::sources()
        .into_iter()
        .find(|it| it.name.strip_prefix("rules/") == Some(discovery::STARTER));
    let text = starter.ok_or_else(|| Failure::new("this build has no starter policy"))?.text;
    fs::create_dir_all(&folder).map_err(|cause| Failure::at(&folder, cause))?;
    // A file that was written in part would replace the built-in fences with fewer.
    let write = || Replacement::new(&path, text.as_bytes(), PRIVATE)?.commit_new();
    write().map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => Failure::at(&path, "it already exists, and was left as it is"),
        _ => Failure::at(&path, cause),
    })?;
    let path = path.to_string_lossy();
    output::print(format!("Wrote {}, which now replaces the built-in starter policy.\n", printable(&path)))?;
    Ok(ExitCode::SUCCESS)
}
