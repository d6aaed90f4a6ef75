//! Files that only their owner can use, shared between processes.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

/// A hook that hangs is killed by its agent, which may then go ahead. So a stuck lock is an error.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// Opens or creates a private file for appending, and locks it until it is closed.
pub(super) fn open_locked(path: &Path) -> io::Result<File> {
    let file = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path)?;
    let metadata = file.metadata()?;
    check_regular(&metadata)?;
    if metadata.permissions().mode() & 0o077 != 0 {
        file.set_permissions(Permissions::from_mode(0o600))?;
    }
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(cause)) => return Err(cause),
            Err(TryLockError::WouldBlock) if start.elapsed() > LONGEST_WAIT => {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "another process keeps it locked"));
            }
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
        }
    }
}

pub(crate) fn check_regular(metadata: &fs::Metadata) -> io::Result<()> {
    if metadata.is_file() { Ok(()) } else { Err(io::Error::other("it is not a regular file")) }
}

/// The path with its links followed, as far as it exists.
pub(super) fn resolved(path: &Path) -> PathBuf {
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
