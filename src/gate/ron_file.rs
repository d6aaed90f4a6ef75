//! A private, versioned RON file that processes share.
//!
//! A writer takes the [`lock`], reads the file afresh, and renames a whole new copy over it. So a reader
//! needs no lock, and a writer that is killed leaves the old copy.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::private_file;
use crate::atomic_file::{self, Replacement};

/// A writer that holds the lock for longer is taken to be stuck.
const LONGEST_TURN: Duration = Duration::from_secs(10);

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
#[cfg(feature = "cli")]
pub(crate) fn lock(path: &Path) -> io::Result<File> {
    lock_waiting_since(path, Instant::now())
}

/// The same for a writer that began to wait earlier. It waits on for as long as other writers take their turns.
pub(super) fn lock_waiting_since(path: &Path, start: Instant) -> io::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(atomic_file::folder_of(path)?)?;
    let is_stuck = |lock: &File| {
        let held_for = || lock.metadata().ok()?.modified().ok()?.elapsed().ok();
        start.elapsed() > LONGEST_TURN && held_for().is_none_or(|held_for| held_for > LONGEST_TURN)
    };
    let lock = private_file::open_locked(&lock_path(path), is_stuck)?;
    // The time on the lock tells those who wait that a new turn has begun.
    lock.set_modified(SystemTime::now())?;
    Ok(lock)
}

pub(crate) fn replace(path: &Path, text: &str) -> io::Result<()> {
    Replacement::new(path, text.as_bytes(), atomic_file::PRIVATE)?.commit()
}
