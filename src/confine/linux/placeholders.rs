//! Empty folders that stand in for absent guarded ones, since only what exists can be mounted over.
//!
//! The sticky bit tells a placeholder from a user's own folder. Each run that needs one holds a shared lock on it,
//! and the last to end removes it.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::AtFlags;
use rustix::mount::UnmountFlags;

use super::{Step, mounts};
use crate::confine::{ConfineError, Plan};

const STICKY: u32 = 0o1000;

struct Placeholder {
    path: PathBuf,
    lock: File,
}

#[derive(Default)]
pub struct Placeholders {
    held: Vec<Placeholder>,
    /// The workspace, and a copy of its mounts that stays writable wherever the set-up may stop.
    workspace: Option<(PathBuf, OwnedFd)>,
}

impl Placeholders {
    pub fn hold(plan: &Plan) -> Result<Self, ConfineError> {
        let mut placeholders = Self::default();
        if !plan.placeholders.is_empty() {
            let copy = mounts::copy_of(&plan.workspace).step("bind the workspace")?;
            placeholders.workspace = Some((plan.workspace.clone(), copy));
        }
        for path in &plan.placeholders {
            // What lies in another run's placeholder needs none.
            if placeholders.held.iter().all(|outer| !path.starts_with(&outer.path)) {
                placeholders
                    .held
                    .extend(Placeholder::hold(path).step(format_args!("hold {}", path.display()))?);
            }
        }
        Ok(placeholders)
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.held.iter().map(|placeholder| placeholder.path.as_path()).collect()
    }
}

impl Placeholder {
    /// `None` if something real is there, or if the command could not make the folder either.
    fn hold(path: &Path) -> io::Result<Option<Self>> {
        use io::ErrorKind::{AlreadyExists, NotFound, PermissionDenied, ReadOnlyFilesystem};
        loop {
            match DirBuilder::new().mode(STICKY | 0o755).create(path) {
                Err(error) if matches!(error.kind(), NotFound | PermissionDenied | ReadOnlyFilesystem) => {
                    return Ok(None);
                }
                Err(error) if error.kind() != AlreadyExists => return Err(error),
                _ => {}
            }
            // The last run may remove it at any moment before the lock is taken.
            match mounts::unless_gone(Self::lock(path))? {
                Some(Some(held)) if held.lock.metadata()?.nlink() == 0 => {}
                Some(held) => return Ok(held),
                None => {}
            }
        }
    }

    fn lock(path: &Path) -> io::Result<Option<Self>> {
        if !is_placeholder(path, &fs::symlink_metadata(path)?) {
            return Ok(None);
        }
        let lock = File::open(path)?;
        lock.lock_shared()?;
        Ok(Some(Self { path: path.to_owned(), lock }))
    }
}

impl Drop for Placeholders {
    fn drop(&mut self) {
        let Some((workspace, copy)) = &self.workspace else { return };
        for Placeholder { path, lock } in &self.held {
            let _ = rustix::mount::unmount(path, UnmountFlags::DETACH | UnmountFlags::NOFOLLOW);
            if let (Ok(name), Ok(()), Ok(())) = (path.strip_prefix(workspace), lock.unlock(), lock.try_lock())
            {
                // It fails if the owner has put something there meanwhile.
                let _ = rustix::fs::unlinkat(copy, name, AtFlags::REMOVEDIR);
            }
        }
    }
}

pub fn is_placeholder(path: &Path, status: &Metadata) -> bool {
    let is_empty = || fs::read_dir(path).map_or(true, |mut entries| entries.next().is_none());
    status.is_dir() && status.mode() & STICKY != 0 && is_empty()
}
