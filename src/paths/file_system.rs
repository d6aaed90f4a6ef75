use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

/// What a name on disk is, without following it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// Anything that is neither of the others.
    File,
    /// A directory.
    Folder,
    /// A symbolic link.
    Link,
}

/// The only way in which a decision looks at the disk. Paths are absolute.
///
/// `NotFound` and `NotADirectory` mean that nothing is there. Any other error leaves the question
/// open, which never leads to an allow.
pub trait FileSystem: Send + Sync {
    /// What `path` is. A final link is not followed.
    fn kind(&self, path: &Path) -> io::Result<FileKind>;

    /// The text of the link at `path`.
    fn read_link(&self, path: &Path) -> io::Result<PathBuf>;

    /// Gives `visit` each entry of the folder, until it returns false.
    fn list(&self, folder: &Path, visit: &mut dyn FnMut(&OsStr, FileKind) -> bool) -> io::Result<()>;
}
