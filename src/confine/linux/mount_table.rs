//! The kernel's list of mounts, and the other paths that it gives to a wall.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::mount::MountFlags;

use crate::confine::plan::is_within;
use crate::confine::{Folder, Plan};

pub struct Mount {
    device: Vec<u8>,
    /// The folder of its file system that it shows.
    root: PathBuf,
    pub point: PathBuf,
    /// Those that it has of `noexec` and `nodev`, which a user namespace may not drop.
    pub flags: MountFlags,
}

/// Its descriptor has priority data to read when the mounts have changed.
pub struct MountTable {
    file: File,
    /// As they were when the table was opened.
    pub original: Vec<Mount>,
}

impl MountTable {
    pub fn read() -> io::Result<Self> {
        let mut table = Self { file: File::open("/proc/self/mountinfo")?, original: Vec::new() };
        table.original = table.current()?;
        Ok(table)
    }

    pub fn current(&mut self) -> io::Result<Vec<Mount>> {
        let mut text = Vec::with_capacity(16 << 10);
        self.file.rewind()?;
        self.file.read_to_end(&mut text)?;
        Ok(text.split(|byte| *byte == b'\n').filter_map(Mount::parse).collect())
    }

    /// The original mounts at and beneath the path. Of several at one point, the last is on top.
    pub fn within(&self, path: &Path) -> impl Iterator<Item = &Mount> {
        let inner = self.original.iter().filter(|mount| is_within(&mount.point, path));
        BTreeMap::from_iter(inner.map(|mount| (mount.point.as_os_str(), mount))).into_values()
    }

    /// Extends each wall to where a second mount shows the same files.
    pub fn add_aliases(&self, plan: &mut Plan) {
        for wall in plan.hidden.iter_mut().chain(&mut plan.read_only) {
            for paths in [&mut wall.found, &mut wall.exempt] {
                let aliases: Vec<_> = paths.iter().flat_map(|path| self.aliases(path)).collect();
                paths.extend(aliases);
            }
        }
        for folder in plan.unwritable.clone() {
            for path in self.aliases(&folder.path) {
                if !plan.writable.iter().any(|writable| writable.path == path) {
                    plan.unwritable.push(Folder { path, ..folder.clone() });
                }
            }
        }
    }

    /// The other paths of this file or folder, and those of its parts that are mounted elsewhere.
    fn aliases(&self, path: &Path) -> Vec<PathBuf> {
        let around = self.original.iter().filter(|mount| is_within(path, &mount.point));
        let Some(own) = around.max_by_key(|mount| mount.point.as_os_str().len()) else { return Vec::new() };
        let mut aliases = Vec::new();
        for other in self.original.iter().filter(|it| it.device == own.device && it.point != own.point) {
            let Some(in_file_system) = rebased(path, &own.point, &own.root) else { continue };
            let pair = match rebased(&in_file_system, &other.root, &other.point) {
                Some(alias) => Some((path.to_owned(), alias)),
                None => rebased(&other.root, &in_file_system, path).map(|part| (part, other.point.clone())),
            };
            // A mount may be covered by another.
            aliases.extend(pair.filter(|(one, other)| is_same_file(one, other)).map(|(_, alias)| alias));
        }
        aliases
    }
}

impl AsFd for MountTable {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl Mount {
    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = line.split(|byte| *byte == b' ').skip(2);
        Some(Self {
            device: fields.next()?.to_vec(),
            root: unescape(fields.next()?),
            point: unescape(fields.next()?),
            flags: MountFlags::from_iter(fields.next()?.split(|byte| *byte == b',').map(
                |option| match option {
                    b"noexec" => MountFlags::NOEXEC,
                    b"nodev" => MountFlags::NODEV,
                    _ => MountFlags::empty(),
                },
            )),
        })
    }
}

/// The path with `to` in place of `from`, if it starts with that.
fn rebased(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.components().chain(path.strip_prefix(from).ok()?.components()).collect())
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path| fs::symlink_metadata(path).map(|status| (status.dev(), status.ino())).ok();
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// The kernel writes a space, a tab, a newline and a backslash as a backslash and three octal digits.
fn unescape(mut field: &[u8]) -> PathBuf {
    let mut path = Vec::with_capacity(field.len());
    loop {
        field = match field {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                path.push((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'));
                rest
            }
            [byte, rest @ ..] => {
                path.push(*byte);
                rest
            }
            [] => return OsString::from_vec(path).into(),
        };
    }
}
