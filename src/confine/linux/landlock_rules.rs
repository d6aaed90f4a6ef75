//! Landlock's rules: the wall that still stands if a mask falls off, and the one around devices and sockets.
//!
//! Landlock only grants. So each folder on the way to a hidden path is left out, and its other entries are granted
//! one by one. Whatever appears in such a folder later has no grant.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, Scope,
};
use rustix::fs::{FileType, OFlags};

use super::Step;
use super::layout::{Layer, View};
use super::mounts::{self, SHARED_MEMORY};
use crate::confine::{ConfineError, Permission, Plan};
use crate::model::printable;
use crate::paths::{FileKind, FileSystem};
use crate::policy::RealFileSystem;

/// The first that covers truncating a file.
pub const OLDEST_ABI: i32 = 3;
pub const FIRST_ABI_WITH_SIGNALS: i32 = 6;
pub const FIRST_ABI_WITH_SOCKETS: i32 = 9;
/// How many files of one hidden folder are checked for hard links.
const MOST_CHECKED: usize = 64;

/// The newest version that the kernel has, of those that add something that is used here.
pub fn offered_abi() -> i32 {
    let is_offered = |abi: &i32| handling(*abi).is_ok();
    [FIRST_ABI_WITH_SOCKETS, FIRST_ABI_WITH_SIGNALS, 5, OLDEST_ABI].into_iter().find(is_offered).unwrap_or(0)
}

fn handling(abi: i32) -> Result<Ruleset, landlock::RulesetError> {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let ruleset = strict.handle_access(AccessFs::from_all(abi.into()))?;
    if abi >= FIRST_ABI_WITH_SIGNALS { ruleset.scope(Scope::from_all(ABI::V6)) } else { Ok(ruleset) }
}

/// Files and folders by device and number. A grant sticks to these and not to a path, so one on a hard link or
/// a second mount would open what is hidden.
pub struct Inodes(HashSet<(u64, u64)>);

impl Inodes {
    /// Those of the hidden paths, which must not be masked yet. It notes each wall that a hard link leads past.
    pub fn of_walls(plan: &Plan, notices: &mut Vec<String>) -> Self {
        let mut inodes = HashSet::new();
        let hidden = plan.hidden.iter().flat_map(|wall| &wall.found).map(|path| (path, true));
        let guarded = plan.read_only.iter().flat_map(|wall| &wall.found);
        let guarded = guarded.filter(|path| path.starts_with(&plan.workspace));
        for (top, is_hidden) in hidden.chain(guarded.map(|path| (path, false))) {
            let mut paths = vec![top.clone()];
            let mut next = 0;
            while let Some(path) = paths.get(next).cloned() {
                next += 1;
                let Ok(status) = fs::symlink_metadata(&path) else { continue };
                if is_hidden && plan.permission(&path) == Permission::None {
                    inodes.insert((status.dev(), status.ino()));
                }
                if status.is_dir() && is_hidden {
                    let entries =
                        fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path());
                    paths.extend(entries.take(MOST_CHECKED.saturating_sub(paths.len())));
                } else if status.is_file() && status.nlink() > 1 && plan.wall_around(&path).is_some() {
                    // The names in a hidden folder are hidden too.
                    let which = if path == *top { "" } else { "a file in " };
                    let top = top.to_string_lossy();
                    notices.push(format!(
                        "{which}{} has another hard link, which no wall covers",
                        printable(&top)
                    ));
                    break;
                }
            }
        }
        notices.dedup();
        Self(inodes)
    }
}

/// The mounts must be in place.
pub fn build(
    plan: &Plan,
    layers: &[Layer],
    hidden: Inodes,
    abi: i32,
) -> Result<RulesetCreated, ConfineError> {
    let ruleset = handling(abi).and_then(Ruleset::create).step("make Landlock's rules")?;
    let mut grants = Grants { plan, ruleset, abi: abi.into(), ungranted: hidden, split: split_folders(plan) };
    grants.add_all(layers).step("make Landlock's rules")?;
    Ok(grants.ruleset)
}

/// The folders on the way to what is hidden or would be if it existed, each with the names that lead on.
fn split_folders(plan: &Plan) -> BTreeMap<OsString, BTreeSet<OsString>> {
    let patterns =
        plan.hidden.iter().flat_map(|wall| &wall.patterns).filter(|pattern| !pattern.is_anywhere());
    let named = patterns
        .map(|pattern| pattern.names.iter().fold(pattern.folder.clone(), |path, name| path.join(name)));
    let found = plan.hidden.iter().flat_map(|wall| &wall.found).cloned();
    let mut split = BTreeMap::<OsString, BTreeSet<OsString>>::new();
    for path in named.chain(found).chain([PathBuf::from("/dev")]) {
        for (folder, name) in path.ancestors().filter_map(|path| Some((path.parent()?, path.file_name()?))) {
            if !split.entry(folder.into()).or_default().insert(name.into()) {
                break;
            }
        }
    }
    split
}

struct Grants<'a> {
    plan: &'a Plan,
    ruleset: RulesetCreated,
    abi: ABI,
    ungranted: Inodes,
    split: BTreeMap<OsString, BTreeSet<OsString>>,
}

impl Grants<'_> {
    fn add_all(&mut self, layers: &[Layer]) -> io::Result<()> {
        let making_devices = AccessFs::MakeChar | AccessFs::MakeBlock;
        // The command's own sockets need no grant.
        let writing = AccessFs::from_all(self.abi) & !making_devices & !AccessFs::ResolveUnix;
        let writable = layers.iter().filter(|layer| !layer.is_wall()).map(|layer| layer.path.as_path());
        let writable: Vec<_> = writable.collect();
        let shared_memory = mounts::has_own_shared_memory(layers).then_some(Path::new(SHARED_MEMORY));
        let devices = self.plan.devices.iter().map(PathBuf::as_path).chain([Path::new("/dev/pts")]);
        for path in writable.iter().copied().chain(shared_memory).chain(devices) {
            self.grant(path, writing)?;
        }
        self.grant(Path::new("/"), AccessFs::ReadDir.into())?;

        let mut folders = Vec::new();
        let holes = layers.iter().filter(|layer| layer.over == View::Hidden && layer.view == View::ReadOnly);
        let mut pending: Vec<PathBuf> = holes.map(|layer| layer.path.clone()).chain(["/".into()]).collect();
        let mut whole = Vec::new();
        while let Some(path) = pending.pop() {
            if path == Path::new("/dev")
                || writable.iter().any(|it| it.as_os_str() == path.as_os_str())
                || self.plan.permission(&path) == Permission::None
            {
                continue;
            }
            match self.split.get(path.as_os_str()) {
                Some(names) if path.is_dir() => {
                    pending.extend(entries(&path, names));
                    folders.push(path);
                }
                _ => whole.push(path),
            }
        }
        let split = folders.iter().filter_map(|folder| fs::metadata(folder).ok());
        self.ungranted.0.extend(split.map(|status| (status.dev(), status.ino())));
        whole.iter().try_for_each(|path| self.grant(path, AccessFs::ReadFile | AccessFs::Execute))?;
        [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()]
            .into_iter()
            .try_for_each(|it| self.grant_stream(it))
    }

    /// What cannot be opened has gone or is out of the command's reach too.
    fn grant(&mut self, path: &Path, access: BitFlags<AccessFs>) -> io::Result<()> {
        let Ok(opened) = mounts::open(path) else { return Ok(()) };
        let status = rustix::fs::fstat(&opened)?;
        match FileType::from_raw_mode(status.st_mode) {
            _ if self.ungranted.0.contains(&(status.st_dev, status.st_ino)) => Ok(()),
            FileType::Symlink => Ok(()),
            FileType::Directory => self.add_rule(opened.as_fd(), access),
            _ => self.add_rule(opened.as_fd(), access & AccessFs::from_file(self.abi)),
        }
    }

    /// Lets `/dev/stdout` and its kin be opened as the stream is, where that is a file or a terminal.
    fn grant_stream(&mut self, stream: BorrowedFd<'_>) -> io::Result<()> {
        let is_named = fs::read_link(mounts::path_of(&stream))
            .is_ok_and(|path| path.is_absolute() && !path.to_string_lossy().starts_with("/memfd:"));
        let mode = rustix::fs::fcntl_getfl(stream)? & OFlags::RWMODE;
        let mut access = BitFlags::from(AccessFs::IoctlDev);
        access.set(AccessFs::ReadFile, mode != OFlags::WRONLY);
        access.set(AccessFs::WriteFile | AccessFs::Truncate, mode != OFlags::RDONLY);
        if is_named { self.add_rule(stream, access & AccessFs::from_file(self.abi)) } else { Ok(()) }
    }

    fn add_rule(&mut self, target: BorrowedFd<'_>, access: BitFlags<AccessFs>) -> io::Result<()> {
        (&mut self.ruleset).add_rule(PathBeneath::new(target, access)).map(drop).map_err(io::Error::other)
    }
}

/// The folder's entries but for links, whose targets have their own grants. If it cannot be listed, those that are known.
fn entries(folder: &Path, known: &BTreeSet<OsString>) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let listed = RealFileSystem.list(folder, &mut |name: &OsStr, kind| {
        if kind != FileKind::Link {
            paths.push(folder.join(name));
        }
        true
    });
    if listed.is_ok() { paths } else { known.iter().map(|name| folder.join(name)).collect() }
}
