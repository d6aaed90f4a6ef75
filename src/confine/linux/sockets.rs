//! Masking the machine's Unix sockets, where Landlock is too old to refuse them.
//!
//! A network namespace stops only the sockets that have no path.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::Step;
use super::mounts::{Mounts, unless_gone};
use crate::confine::ConfineError;

/// The kernel does not list a socket of another network namespace, such as Docker's in a container, and lists
/// some by a relative path. So these folders are searched too, to this depth.
const SEARCHED: [(&str, usize); 2] = [("/run", 4), ("/tmp", 1)];

pub struct OutsideSockets {
    /// The kernel's list for the machine's network namespace.
    list: File,
}

impl OutsideSockets {
    /// `supervisor` is the folder in `/proc` of a process outside.
    pub fn open(supervisor: &Path) -> io::Result<Self> {
        Ok(Self { list: File::open(supervisor.join("net/unix"))? })
    }

    /// Masks all that can be found, before the command has any of its own.
    pub fn mask_known(&mut self, mounts: &Mounts) -> Result<(), ConfineError> {
        let mut found = Vec::new();
        SEARCHED.iter().for_each(|(folder, depth)| search(Path::new(folder), *depth, &mut found));
        found.extend(mounts.table().original.iter().map(|mount| mount.point.clone()));
        found.iter().try_for_each(|path| mask(path, mounts))?;
        self.mask_bound(mounts)
    }

    /// Masks those that the kernel lists now.
    pub fn mask_bound(&mut self, mounts: &Mounts) -> Result<(), ConfineError> {
        let mut text = Vec::new();
        self.list
            .rewind()
            .and_then(|()| self.list.read_to_end(&mut text))
            .step("list the machine's sockets")?;
        let lines = text.split(|byte| *byte == b'\n');
        let mut paths: Vec<_> =
            lines.filter_map(|line| line.get(memchr::memmem::find(line, b" /")? + 1..)).collect();
        paths.sort_unstable();
        paths.dedup();
        paths.into_iter().try_for_each(|path| mask(Path::new(OsStr::from_bytes(path)), mounts))
    }
}

/// A socket that is masked already looks like a plain file.
fn mask(path: &Path, mounts: &Mounts) -> Result<(), ConfineError> {
    if fs::metadata(path).is_ok_and(|status| status.file_type().is_socket()) {
        let masked = fs::canonicalize(path).and_then(|real| mounts.mask(&real));
        unless_gone(masked).step(format_args!("mask the socket {}", path.display()))?;
    }
    Ok(())
}

fn search(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_socket() => found.push(entry.path()),
            Ok(kind) if kind.is_dir() && depth > 1 => search(&entry.path(), depth - 1, found),
            _ => {}
        }
    }
}
