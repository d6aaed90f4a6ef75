//! One request's look-ups, within a budget of entries and of time.

use std::cell::{Cell, RefCell};
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Doubt, FileKind, FileSystem, lexical};
use crate::model::{Partial, encoding};

/// What one request may spend, in directory entries. The kernel lists about that many in 100 ms.
const BUDGET: u32 = 112_000;
/// How long it may wait for the file system. That is 40 times what the whole budget takes, and only time
/// in the file system's calls counts, so a busy processor does not change a verdict.
pub const MOST_WAITING: Duration = Duration::from_secs(4);
/// While a folder is listed, the clock is read once for this many entries.
const ENTRIES_PER_TICK: u32 = 16;
const COST_OF_LOOKUP: u32 = 10;
const COST_OF_FOLDER: u32 = 8;
/// Reading this many bytes of a file costs as much as listing one entry.
const BYTES_PER_ENTRY: usize = 1024;
const LONGEST_SETTINGS: u64 = 1 << 20;
/// As in Linux.
const MOST_LINKS: usize = 40;
const LONGEST_PATH: usize = 4096;
/// How many look-ups are remembered. Nearly every request needs fewer.
const MOST_REMEMBERED: usize = 32;

/// A path and where it really is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub named: String,
    pub real: String,
}

/// Where the kernel would end up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolved {
    pub path: String,
    /// `None` if nothing is there, or there is no file system.
    pub kind: Option<FileKind>,
}

pub struct Disk<'a> {
    file_system: Option<&'a dyn FileSystem>,
    /// Folders that are already resolved.
    settled: &'a [Link],
    budget: Cell<u32>,
    waited: Cell<Duration>,
    /// The path that was resolved last, since several kinds of rule ask about it in turn.
    latest: Cell<Option<(String, Resolved)>>,
    /// What the first paths were found to be. Paths share their folders, and specs ask for the same settings.
    kinds: RefCell<Vec<(Box<str>, Option<FileKind>)>>,
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
}

impl<'a> Disk<'a> {
    pub fn new(file_system: Option<&'a dyn FileSystem>, settled: &'a [Link]) -> Self {
        Self {
            file_system,
            settled,
            budget: Cell::new(BUDGET),
            latest: Cell::new(None),
            kinds: RefCell::default(),
            waited: Cell::default(),
        }
    }

    /// The same, with this much of its time used up.
    pub fn having_waited(self, waited: Duration) -> Self {
        Self { waited: Cell::new(waited), ..self }
    }

    pub fn waited(&self) -> Duration {
        self.waited.get()
    }

    /// Makes a call to the file system, unless the time for those is up.
    fn wait_for<T>(&self, call: impl FnOnce() -> T) -> Result<T, Doubt> {
        if self.waited() >= MOST_WAITING {
            return Err(Doubt::Budget);
        }
        let start = Instant::now();
        let answer = call();
        self.waited.set(self.waited() + start.elapsed());
        Ok(answer)
    }

    pub fn is_present(&self) -> bool {
        self.file_system.is_some()
    }

    /// How many entries may still be spent.
    pub fn budget(&self) -> u32 {
        self.budget.get()
    }

    pub fn is_spent(&self) -> bool {
        self.budget.get() == 0
    }

    /// Gives the whole budget of entries anew. The time that is left stays as it is.
    pub fn renew_budget(&self) {
        self.budget.set(BUDGET);
    }

    pub fn spend(&self, cost: u32) -> Result<(), Doubt> {
        let left = self.budget.get().checked_sub(cost);
        self.budget.set(left.unwrap_or(0));
        left.map(drop).ok_or(Doubt::Budget)
    }

    /// What `path` is, without following a final link.
    pub fn kind(&self, path: &str) -> Result<Option<FileKind>, Doubt> {
        let Some(file_system) = self.file_system else { return Ok(None) };
        self.spend(COST_OF_LOOKUP + path.len() as u32 / 64)?;
        if let Some((_, kind)) = self.kinds.borrow().iter().find(|(known, _)| **known == *path) {
            return Ok(*kind);
        }
        let kind = match self.wait_for(|| file_system.kind(Path::new(path)))? {
            Ok(kind) => Ok(Some(kind)),
            // Through links or `cd`, a program can reach what is too deep to name from the root.
            Err(_) if path.len() >= LONGEST_PATH / 4 && lexical::basename(path).len() < 256 => {
                Err(Doubt::Unreadable)
            }
            Err(error) if is_absent(&error) => Ok(None),
            Err(_) => Err(Doubt::Unreadable),
        }?;
        let mut kinds = self.kinds.borrow_mut();
        if kinds.len() < MOST_REMEMBERED {
            kinds.push((path.into(), kind));
        }
        Ok(kind)
    }

    /// The content of the file at `path`; `None` if there is none. More than `limit` bytes are a doubt.
    pub fn read(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>, Doubt> {
        let Some(file_system) = self.file_system else { return Ok(None) };
        if matches!(self.kind(path)?, None | Some(FileKind::Folder)) {
            return Ok(None);
        }
        match self.wait_for(|| file_system.read(Path::new(path), limit))? {
            Ok(content) => self.spend((content.len() / BYTES_PER_ENTRY) as u32).map(|()| Some(content)),
            Err(error) if is_absent(&error) || error.kind() == ErrorKind::IsADirectory => Ok(None),
            Err(_) => Err(Doubt::Unreadable),
        }
    }

    /// The same for a file of settings, as text.
    pub fn read_text(&self, path: &str) -> Result<Option<String>, Doubt> {
        Ok(self.read(path, LONGEST_SETTINGS)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// The folder's entries; none if it is not there.
    pub fn list(&self, folder: &str) -> Result<Vec<(String, FileKind)>, Doubt> {
        self.list_where(folder, &mut |_, _| true)
    }

    /// Those of the folder's entries that are `wanted`.
    pub fn list_where(
        &self,
        folder: &str,
        wanted: &mut dyn FnMut(&str, FileKind) -> bool,
    ) -> Result<Vec<(String, FileKind)>, Doubt> {
        let file_system = self.file_system.ok_or(Doubt::NoFileSystem)?;
        // Each entry is compared by its whole path, so a deep one counts as several.
        let cost_of_entry = 1 + folder.len() as u32 / 128;
        self.spend(COST_OF_FOLDER + 64 * (cost_of_entry - 1))?;
        let (mut entries, mut outcome) = (Vec::new(), Ok(()));
        let mut keep = |name: &str, kind| entries.extend(wanted(name, kind).then(|| (name.to_owned(), kind)));
        let (start, mut count) = (Instant::now(), 0);
        let mut visit = |name: &OsStr, kind| {
            match name.to_str().filter(|name| Partial::new(name).is_known()) {
                Some(name) => keep(name, kind),
                None if kind == FileKind::File => {
                    keep(&name.to_string_lossy().replace(encoding::is_hole, "\u{fffd}"), kind)
                }
                None => outcome = Err(Doubt::Unreadable),
            }
            outcome = outcome.and(self.spend(cost_of_entry));
            count += 1;
            if count % ENTRIES_PER_TICK == 0 && self.waited() + start.elapsed() >= MOST_WAITING {
                outcome = Err(Doubt::Budget);
            }
            outcome.is_ok()
        };
        let listed = self.wait_for(|| file_system.list(Path::new(folder), &mut visit))?;
        match listed {
            Err(error) if !is_absent(&error) || folder.len() >= LONGEST_PATH / 4 => Err(Doubt::Unreadable),
            _ => outcome.map(|()| entries),
        }
    }

    /// Follows `..` and links in a known, absolute path.
    pub fn resolve(&self, path: &str) -> Result<Resolved, Doubt> {
        if !self.is_present() {
            if lexical::is_normal(path) && !Self::may_depend_on_process(path) {
                return Ok(Resolved { path: path.to_owned(), kind: None });
            }
            return self.resolve_anew(path);
        }
        let latest = match self.latest.take() {
            Some(latest) if latest.0 == path => latest,
            _ => (path.to_owned(), self.resolve_anew(path)?),
        };
        let resolved = latest.1.clone();
        self.latest.set(Some(latest));
        Ok(resolved)
    }

    fn resolve_anew(&self, path: &str) -> Result<Resolved, Doubt> {
        self.resolve_noting_links(path).map(|(resolved, _)| resolved)
    }

    /// The same, with the links that were followed, each by its real path.
    pub fn resolve_noting_links(&self, path: &str) -> Result<(Resolved, Vec<String>), Doubt> {
        let settled = self
            .settled
            .iter()
            .find_map(|link| Some((link.real.as_str(), lexical::within(path, &link.named)?)));
        let (start, rest) = settled.unwrap_or(("", path));
        let mut resolved =
            Resolved { path: String::with_capacity(path.len() + 16), kind: self.folder_kind() };
        resolved.path.push_str(start);
        let mut links = Vec::new();
        self.follow(&mut resolved, rest, &mut links)?;
        if resolved.path.is_empty() {
            resolved.path.push('/');
        }
        Ok((resolved, links))
    }

    /// Whether a normalised path could need resolving even without a file system.
    pub(super) fn may_depend_on_process(path: &str) -> bool {
        path.starts_with("/proc/") || path.starts_with("/dev/")
    }

    fn folder_kind(&self) -> Option<FileKind> {
        self.file_system.map(|_| FileKind::Folder)
    }

    fn follow(&self, at: &mut Resolved, rest: &str, links: &mut Vec<String>) -> Result<(), Doubt> {
        for name in lexical::names(rest).filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." {
                lexical::pop(&mut at.path);
                // What is missing now may be made by the time the path is used, so look again.
                at.kind = self.folder_kind();
                continue;
            }
            lexical::push(&mut at.path, name);
            if depends_on_process(&at.path) {
                return Err(Doubt::Unknown);
            }
            // tollgate's own `/proc/self` says nothing about the program's.
            at.kind = match at.kind {
                Some(FileKind::Folder) if at.path.starts_with("/proc/") => Some(FileKind::Folder),
                Some(FileKind::Folder) => self.kind(&at.path)?,
                _ => None,
            };
            if let (Some(FileKind::Link), Some(file_system)) = (at.kind, self.file_system) {
                links.push(at.path.clone());
                let target = self.wait_for(|| file_system.read_link(Path::new(&at.path)))?;
                let target = target.ok().filter(|_| links.len() <= MOST_LINKS);
                let target =
                    target.as_deref().and_then(Path::to_str).filter(|target| Partial::new(target).is_known());
                let target = target.ok_or(Doubt::Unreadable)?;
                lexical::pop(&mut at.path);
                if target.starts_with('/') {
                    at.path.clear();
                }
                at.kind = Some(FileKind::Folder);
                self.follow(at, target, links)?;
            }
        }
        Ok(())
    }
}

/// Whether the path leads to a process's folder, root or open files.
fn depends_on_process(path: &str) -> bool {
    if let Some(rest) = path.strip_prefix("/proc/") {
        return rest
            .split_once('/')
            .is_some_and(|(_, rest)| matches!(lexical::basename(rest), "cwd" | "root" | "fd" | "map_files"));
    }
    matches!(path, "/dev/fd" | "/dev/stdin" | "/dev/stdout" | "/dev/stderr")
}
