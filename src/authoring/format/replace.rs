//! Gives a file new contents, and leaves its mode, owner and links as they were.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use tempfile::Builder;

/// Readers see the old text or the new, unless the file has other hard links or another owner.
/// Renaming would lose those, so it is then overwritten, once the new text is safe beside it.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let real = fs::canonicalize(path)?;
    let metadata = fs::metadata(&real)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let mut copy = Builder::new().prefix(".tollgate-fmt").tempfile_in(real.parent().unwrap_or(&real))?;
    copy.write_all(text.as_bytes())?;
    copy.as_file().sync_all()?;
    if can_stand_in(copy.as_file(), &metadata) {
        copy.as_file().set_permissions(metadata.permissions())?;
        return copy.persist(&real).map(drop).map_err(|failure| failure.error);
    }
    let mut file = File::create(&real)?;
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).or_else(|cause| {
        let (_, kept) = copy.keep()?;
        Err(io::Error::new(cause.kind(), format!("{cause}; its text is kept in {}", kept.display())))
    })
}

/// Gives the copy the original's owner, and says whether it can then take its place.
#[cfg(unix)]
fn can_stand_in(copy: &File, original: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    original.nlink() == 1 && fchown(copy, Some(original.uid()), Some(original.gid())).is_ok()
}

#[cfg(not(unix))]
fn can_stand_in(_: &File, _: &Metadata) -> bool {
    true
}
