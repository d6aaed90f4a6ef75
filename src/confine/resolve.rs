//! Following a path's links, and keeping count of them.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::paths::{FileKind, FileSystem};

/// As in the kernel.
const MOST_LINKS: usize = 40;

/// Where a path leads.
pub struct Destination {
    /// Without links.
    pub path: PathBuf,
    /// `None` if nothing is there, or nothing that this user can reach.
    pub kind: Option<FileKind>,
    /// The links on the way, in order.
    pub links: Vec<PathBuf>,
    /// The folder on the way that could not be looked into. Its owner could open it.
    pub closed: Option<PathBuf>,
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Follows an absolute path. What it shares with `known`, a folder that has no links in its path, is not looked up.
pub fn resolve(file_system: &dyn FileSystem, path: &Path, known: &Path) -> Destination {
    let shared = path.components().zip(known.components()).take_while(|(one, other)| one == other).count();
    let mut rest = path.components();
    let start = rest.by_ref().take(shared).collect();
    let mut reached =
        Destination { path: start, kind: Some(FileKind::Folder), links: Vec::new(), closed: None };
    reached.follow(file_system, rest.as_path());
    reached
}

impl Destination {
    fn follow(&mut self, file_system: &dyn FileSystem, path: &Path) {
        for component in path.components() {
            match component {
                Component::RootDir => self.path = "/".into(),
                Component::ParentDir => _ = self.path.pop(),
                Component::Normal(name) => {
                    self.path.push(name);
                    if self.kind.is_some() {
                        self.look(file_system);
                    }
                }
                Component::CurDir | Component::Prefix(_) => {}
            }
        }
    }

    /// Finds out what the last name is, and follows it if it is a link.
    fn look(&mut self, file_system: &dyn FileSystem) {
        self.kind = match file_system.kind(&self.path) {
            Ok(kind) => Some(kind),
            Err(error) if is_absent(&error) => None,
            Err(_) => {
                self.closed = self.path.parent().map(Path::to_owned);
                None
            }
        };
        if self.kind != Some(FileKind::Link) {
            return;
        }
        self.links.push(self.path.clone());
        match file_system.read_link(&self.path) {
            Ok(target) if self.links.len() <= MOST_LINKS => {
                self.path.pop();
                self.kind = Some(FileKind::Folder);
                self.follow(file_system, &target);
            }
            _ => self.kind = None,
        }
    }
}
