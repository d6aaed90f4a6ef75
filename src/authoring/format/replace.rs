//! Gives a file new contents, and leaves its mode, owner and links as they were.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use crate::atomic_file::{PRIVATE, Replacement};

/// The smallest page of memory. A signal can end a write between pages, and not within one.
const PAGE: usize = 4096;

/// The file holds the whole old text or the whole new one, whenever the process is killed.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let old = fs::metadata(path)?;
    if old.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    // Also where it is not used, the copy shows that the text fits on the disk and within the process's limits.
    let replacement = Replacement::new(path, text.as_bytes(), PRIVATE)?;
    if old.nlink() == 1 && replacement.inherit(&old)? {
        return replacement.commit();
    }
    drop(replacement);
    overwrite(path, text, old.len())
}

/// Writes in place, since renaming would lose the file's other hard links or its owner.
fn overwrite(path: &Path, text: &str, old_length: u64) -> io::Result<()> {
    let length = text.len().max(usize::try_from(old_length).unwrap_or(usize::MAX));
    if length > PAGE {
        return Err(io::Error::other(
            "it has other hard links or another owner, and at over 4 KiB it cannot be overwritten in one step; \
             format a copy, and copy that over it",
        ));
    }
    // Blank lines cover the rest of the old text until it is cut off.
    let mut padded = text.as_bytes().to_vec();
    padded.resize(length, b'\n');
    let file = OpenOptions::new().write(true).open(path)?;
    file.write_all_at(&padded, 0)?;
    file.set_len(text.len() as u64)?;
    file.sync_all()
}
