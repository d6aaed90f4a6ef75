//! The folder in which each user's hook keeps a log of its own.
//!
//! One file for all would let every user read and rewrite the others' lines. The folder is sticky, as `/tmp`
//! is, so that everyone can add a file and nobody can remove or replace another's.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::ownership::{EXECUTE, WRITE, require_roots, users_have};
use crate::atomic_file::PRIVATE;
use crate::gate::account;

const STICKY: u32 = 0o1000;
const ENDING: &str = ".jsonl";

/// Fails if the absolute `folder` is unfit, or would be once it is made.
pub fn check(folder: &Path) -> Result<(), String> {
    let name = folder.display();
    let is_named_as_file = folder.extension().is_some_and(|it| it == "jsonl" || it == "json" || it == "log");
    if !folder.is_dir() && (folder.is_symlink() || folder.exists() || is_named_as_file) {
        return Err(format!(
            "{name}: with --system, --audit names a folder, such as /var/log/tollgate, in which each user gets a log"
        ));
    }
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    [folder, &real].into_iter().filter_map(Path::parent).try_for_each(|it| require_roots(it, EXECUTE))?;
    match fs::metadata(folder) {
        Ok(found)
            if found.uid() != 0 || found.mode() & STICKY == 0 || !users_have(&found, WRITE | EXECUTE) =>
        {
            Err(format!(
                "{name} must belong to root and have the mode 1777, so that each user can add a log and touch \
                 no other; or name a folder that does not exist yet"
            ))
        }
        _ => Ok(()),
    }
}

pub fn create(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::set_permissions(folder, Permissions::from_mode(STICKY | 0o777))
}

/// The path of this user's log, unless another user has taken it.
pub fn usual_log(folder: &Path) -> PathBuf {
    folder.join(format!("{}{ENDING}", *account::USER))
}

/// A log that is this user's alone. Another user may have put a file or link under the usual name. That must
/// neither get them these lines nor stop this user's work, so each call then gets a new file.
pub fn claim_log(folder: &Path) -> io::Result<PathBuf> {
    let usual = usual_log(folder);
    match OpenOptions::new().write(true).create_new(true).mode(PRIVATE).open(&usual) {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(cause),
        _ => {}
    }
    let found = fs::symlink_metadata(&usual)?;
    if found.is_file() && found.nlink() == 1 && found.uid() == rustix::process::geteuid().as_raw() {
        return Ok(usual);
    }
    let prefix = format!("{}.", *account::USER);
    Ok(tempfile::Builder::new().prefix(&prefix).suffix(ENDING).tempfile_in(folder)?.keep()?.1)
}
