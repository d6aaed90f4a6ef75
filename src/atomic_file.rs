//! Writing a file in one step, so that a reader, or a writer that is killed, meets the old content or the new.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

/// The mode of a file that only its owner can use.
pub const PRIVATE: u32 = 0o600;
/// The mode of a file that the umask alone limits.
#[cfg(feature = "cli")]
pub const ORDINARY: u32 = 0o666;

/// New content that waits beside its file. Dropping it leaves the file as it was.
pub struct Replacement {
    copy: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    /// Content for the file that `path` leads to, so that a link stays a link.
    pub fn new(path: &Path, content: &[u8], mode: u32) -> io::Result<Self> {
        let target = follow_links(&path::absolute(path)?)?;
        let mut copy = tempfile::Builder::new()
            .prefix(".tollgate-")
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder_of(&target)?)?;
        copy.write_all(content)?;
        Ok(Self { copy, target })
    }

    /// Takes the old file's mode, and its owner where that is permitted. Returns whether it was.
    #[cfg(feature = "cli")]
    pub fn inherit(&self, old: &std::fs::Metadata) -> io::Result<bool> {
        use std::os::unix::fs::{MetadataExt, fchown};

        let has_owner = fchown(self.copy.as_file(), Some(old.uid()), Some(old.gid())).is_ok();
        self.copy.as_file().set_permissions(old.permissions())?;
        Ok(has_owner)
    }

    /// Puts it in the file's place.
    pub fn commit(self) -> io::Result<()> {
        self.copy.as_file().sync_all()?;
        self.copy.persist(&self.target)?;
        sync_folder(&self.target)
    }

    /// The same, but fails with [`io::ErrorKind::AlreadyExists`] if there is a file.
    #[cfg(feature = "cli")]
    pub fn commit_new(self) -> io::Result<()> {
        self.copy.as_file().sync_all()?;
        self.copy.persist_noclobber(&self.target)?;
        sync_folder(&self.target)
    }
}

/// Replaces a file and keeps its mode, or creates it with `new_mode`.
#[cfg(feature = "cli")]
pub fn write(path: &Path, content: &[u8], new_mode: u32) -> io::Result<()> {
    let old = path.metadata().ok();
    let replacement = Replacement::new(path, content, if old.is_some() { PRIVATE } else { new_mode })?;
    if let Some(old) = old {
        replacement.inherit(&old)?;
    }
    replacement.commit()
}

/// Also follows a link whose target does not exist yet.
pub fn follow_links(file: &Path) -> io::Result<PathBuf> {
    match (file.canonicalize(), file.read_link()) {
        (Err(cause), _) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
        (Ok(real), _) => Ok(real),
        (Err(_), Ok(target)) => follow_links(&file.with_file_name(target)),
        (Err(_), Err(_)) => Ok(file.to_owned()),
    }
}

pub fn folder_of(path: &Path) -> io::Result<&Path> {
    path.parent().ok_or_else(|| io::Error::other("it is not a regular file"))
}

/// Makes the renaming outlast a loss of power.
fn sync_folder(file: &Path) -> io::Result<()> {
    File::open(folder_of(file)?)?.sync_all()
}
