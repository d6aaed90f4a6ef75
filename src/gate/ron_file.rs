//! A private, versioned RON file that processes share.
//!
//! A writer takes the [`lock`], reads the file afresh, and renames a whole new copy over it. So a reader
//! needs no lock, and a writer that is killed leaves the old copy.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::private_file;

/// What such a file holds.
pub(crate) trait Content: DeserializeOwned {
    /// The only version that is read.
    const VERSION: u32;

    fn version(&self) -> u32;
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

/// Another version is reported as such, even if its fields differ.
pub(crate) fn parse<T: Content>(text: &str) -> Result<T, String> {
    let content = ron::from_str::<T>(text);
    let version = match &content {
        Ok(content) => content.version(),
        Err(_) => ron::from_str::<Versioned>(text).map_or(T::VERSION, |versioned| versioned.version),
    };
    if version != T::VERSION {
        return Err(format!("it has version {version}, and this tollgate reads version {}", T::VERSION));
    }
    content.map_err(|cause| format!("it is damaged at {cause}"))
}

pub(super) fn lock_path(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(".lock");
    name.into()
}

/// Makes the file's folder, and keeps other writers out until the result is dropped.
pub(crate) fn lock(path: &Path) -> io::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder_of(path)?)?;
    private_file::open_locked(&lock_path(path))
}

pub(crate) fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = folder_of(path)?;
    let mut copy = tempfile::NamedTempFile::new_in(folder)?;
    copy.write_all(text.as_bytes())?;
    copy.as_file().sync_all()?;
    copy.persist(path)?;
    File::open(folder)?.sync_all()
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    path.parent().ok_or_else(|| io::Error::other("it is not a regular file"))
}
