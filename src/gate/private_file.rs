//! Files that only their owner can use, shared between processes.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

/// Opens or creates a private file for appending, and locks it until it is closed. It waits for the lock until
/// `is_stuck` holds.
pub(super) fn open_locked(path: &Path, is_stuck: impl Fn(&File) -> bool) -> io::Result<File> {
    let file = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path)?;
    let metadata = file.metadata()?;
    check_regular(&metadata)?;
    if metadata.permissions().mode() & 0o077 != 0 {
        file.set_permissions(Permissions::from_mode(0o600))?;
    }
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(cause)) => return Err(cause),
            Err(TryLockError::WouldBlock) if is_stuck(&file) => {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "another process keeps it locked"));
            }
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
        }
    }
}

/// The text of a file that no other user can have written.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    check_regular(&metadata)?;
    if metadata.permissions().mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write to it (`chmod 600` mends that)"));
    }
    fs::read_to_string(path)
}

fn check_regular(metadata: &fs::Metadata) -> io::Result<()> {
    if metadata.is_file() { Ok(()) } else { Err(io::Error::other("it is not a regular file")) }
}

/// The path with its links followed, as far as it exists.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let from = |start: &Path| {
        let mut real = start.canonicalize().ok()?;
        for name in path.strip_prefix(start).ok()? {
            if name == ".." {
                real.pop();
            } else {
                real.push(name);
            }
        }
        Some(real)
    };
    path.ancestors().find_map(from).unwrap_or_else(|| path.to_owned())
}
