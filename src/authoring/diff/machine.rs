//! The machines that requests are confirmed on, so that the result is the same everywhere.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Context, Decision, FileKind, FileSystem, Policy, Request};

pub struct Machine(Context);

impl Machine {
    /// The workspace lies outside the home folder.
    pub fn apart() -> Self {
        let home = "/home/example-user";
        Self::with_empty_disk(
            Context::new("/srv/example-workspace").with_home(home).with_variables([("HOME", home)]),
        )
    }

    /// The workspace lies in the home folder.
    pub fn nested() -> Self {
        Self::with_empty_disk(Context::imaginary())
    }

    /// Without any disk, every tree might hold a fence, which would hide what a rule on a tree does.
    fn with_empty_disk(context: Context) -> Self {
        let folders = context.home().into_iter().chain([context.workspace()]).map(Path::to_owned).collect();
        Self(context.with_file_system(Arc::new(EmptyDisk(folders))).with_confinement())
    }

    pub fn decide(&self, policy: &Policy, probe: &Request, mode: &str) -> Decision {
        policy.decide(probe, &self.0.clone().with_mode(mode)).decision()
    }
}

/// Holds only these folders and those above them.
struct EmptyDisk(Vec<PathBuf>);

impl FileSystem for EmptyDisk {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        let exists = self.0.iter().any(|folder| folder.starts_with(path));
        if exists { Ok(FileKind::Folder) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn read_link(&self, _: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path, visit: &mut dyn FnMut(&OsStr, FileKind) -> bool) -> io::Result<()> {
        self.kind(folder)?;
        let mut names: Vec<_> =
            self.0.iter().filter_map(|known| known.strip_prefix(folder).ok()?.iter().next()).collect();
        names.dedup();
        names.into_iter().all(|name| visit(name, FileKind::Folder));
        Ok(())
    }
}
