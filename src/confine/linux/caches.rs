//! Overlays that keep a command's writes out of the real caches.
//!
//! Two overlays must not share the folder that takes their writes. So a workspace's store has numbered slots,
//! and a run locks the first that is free. The later slots see what the first one holds.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustix::mount::{self, FsMountFlags, FsOpenFlags, MountAttrFlags};

use super::mounts::{open, path_of};
use crate::confine::{Cache, Plan};
use crate::model::printable;

pub struct Overlay {
    pub path: PathBuf,
    /// It is detached, until `mounts` takes it.
    pub mount: Option<OwnedFd>,
}

#[derive(Default)]
pub struct Caches {
    pub overlays: Vec<Overlay>,
    /// The writable folder that holds the caches which the machine lacks.
    pub own_folder: Option<PathBuf>,
    /// The variables that lead there.
    pub variables: Vec<(String, PathBuf)>,
    slot_lock: Option<File>,
}

impl Caches {
    /// A cache that cannot be set up stays read-only, with a notice.
    pub fn prepare(plan: &Plan, notices: &mut Vec<String>) -> Self {
        let mut caches = Self::default();
        if !plan.caches.is_empty()
            && let Err(cause) = caches.fill(plan, notices)
        {
            let store = plan.cache_store.to_string_lossy();
            notices.push(format!("caches were read-only, as {} is unusable: {cause}", printable(&store)));
        }
        caches
    }

    fn fill(&mut self, plan: &Plan, notices: &mut Vec<String>) -> io::Result<()> {
        let own_folder = plan.cache_store.join("own");
        make_folder(&own_folder)?;
        let slot = self.lock_slot(&plan.cache_store)?;
        let is_nested = |path: &Path| {
            plan.caches
                .iter()
                .any(|it| matches!(it, Cache::Layered(outer) if outer != path && path.starts_with(outer)))
        };
        for cache in &plan.caches {
            match cache {
                Cache::Redirected(variable) => {
                    self.variables.push((variable.clone(), own_folder.join(variable)))
                }
                Cache::Layered(path)
                    if is_nested(path) || self.overlays.iter().any(|it| it.path == *path) => {}
                Cache::Layered(path) => match overlay(path, &plan.cache_store, slot) {
                    Ok(mount) => self.overlays.push(Overlay { path: path.clone(), mount: Some(mount) }),
                    Err(cause) => notices.push(format!(
                        "{} was read-only, as no overlay can be laid over it: {cause}",
                        printable(&path.to_string_lossy())
                    )),
                },
            }
        }
        self.own_folder = Some(own_folder);
        Ok(())
    }

    fn lock_slot(&mut self, store: &Path) -> io::Result<usize> {
        let mut slot = 0;
        loop {
            let folder = store.join(slot.to_string());
            make_folder(&folder)?;
            let lock = File::open(folder)?;
            match lock.try_lock() {
                Ok(()) => {
                    self.slot_lock = Some(lock);
                    return Ok(slot);
                }
                Err(fs::TryLockError::WouldBlock) => slot += 1,
                Err(fs::TryLockError::Error(cause)) => return Err(cause),
            }
        }
    }
}

fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

fn overlay(cache: &Path, store: &Path, slot: usize) -> io::Result<OwnedFd> {
    let name = blake3::hash(cache.as_os_str().as_encoded_bytes()).to_hex();
    let folder = |slot: usize, part| {
        let path = store.join(slot.to_string()).join(&name[..16]).join(part);
        open(&path).or_else(|_| make_folder(&path).and_then(|()| open(&path)))
    };
    let (upper, work) = (folder(slot, "upper")?, folder(slot, "work")?);
    let first = (slot > 0).then(|| folder(0, "upper")).transpose()?;
    let real = open(cache)?;
    // Descriptors name the folders, since the options' syntax cannot hold every path.
    let lower: Vec<_> = first.iter().chain([&real]).map(|it| path_of(it).display().to_string()).collect();
    // A volatile overlay leaves this mark. Any other would sync the whole disk at the end of each run.
    let _ = fs::remove_dir_all(path_of(&work).join("work/incompat"));
    let overlay = mount::fsopen("overlay", FsOpenFlags::FSOPEN_CLOEXEC)?;
    mount::fsconfig_set_string(&overlay, "lowerdir", lower.join(":"))?;
    mount::fsconfig_set_string(&overlay, "upperdir", path_of(&upper))?;
    mount::fsconfig_set_string(&overlay, "workdir", path_of(&work))?;
    mount::fsconfig_set_flag(&overlay, "userxattr")?;
    mount::fsconfig_set_flag(&overlay, "volatile")?;
    mount::fsconfig_create(&overlay)?;
    let attributes = MountAttrFlags::MOUNT_ATTR_NOSUID | MountAttrFlags::MOUNT_ATTR_NODEV;
    Ok(mount::fsmount(&overlay, FsMountFlags::FSMOUNT_CLOEXEC, attributes)?)
}
