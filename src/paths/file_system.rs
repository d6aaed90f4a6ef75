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

    /// The content of the regular file at `path`, after links. It is an error if the file is of another
    /// kind or has more than `limit` bytes.
    ///
    /// Only settings and git's own files are read, and nothing of them is shown. Without this method, a
    /// command whose effects depend on such a file is taken to have them.
    fn read(&self, _path: &Path, _limit: u64) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
