//! Building the mounts, and keeping them in place.
//!
//! Every mount of the machine becomes read-only, since Landlock does not cover `chmod` and its kin. Copies of
//! the writable folders are laid over that, and the walls over those.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, StatVfsMountFlags};
use rustix::io::Errno;
use rustix::mount::{self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags};

use super::caches::Caches;
use super::layout::{self, Layer, View};
use super::mount_table::{Mount, MountTable};
use super::{Step, network};
use crate::confine::plan::is_within;
use crate::confine::{ConfineError, Plan};

/// Where the masks are made. The command's own terminals are mounted over it afterwards.
const STAGE: &str = "/dev/pts";
pub const SHARED_MEMORY: &str = "/dev/shm";
const CHECK_EVERY: Duration = Duration::from_millis(90);

pub struct Mounts {
    layers: Vec<Layer>,
    table: MountTable,
    /// A read-only folder of the things that are mounted as masks.
    stage: OwnedFd,
    checked_at: Instant,
}

impl Mounts {
    pub fn build(
        plan: &Plan,
        layers: Vec<Layer>,
        caches: &mut Caches,
        table: MountTable,
    ) -> Result<Self, ConfineError> {
        // These copies are taken while the machine's mounts are still writable, and before any is covered.
        let mut sources = Vec::new();
        for layer in &layers {
            sources.push(match (layer.view, layer.over) {
                (View::Cache(number), _) if caches.overlays[number].path == layer.path => {
                    caches.overlays[number].mount.take()
                }
                (View::Writable, _) | (View::ReadOnly, View::Hidden) => {
                    unless_gone(copy_of(&layer.path)).step(format_args!("bind {}", layer.path.display()))?
                }
                _ => None,
            });
        }
        let terminal = terminal();
        make_all_read_only(&table, Path::new("/")).step("make a mount read-only")?;
        let stage = build_stage(&layers).step("make the masks")?;
        let mounts = Self { layers, table, stage, checked_at: Instant::now() };

        // A mount point cannot be renamed or deleted, even where the mount is out of sight. So a pin lies beneath
        // the writable copy, and renames across it stay within one mount.
        for path in layout::pins(plan, &mounts.layers).into_iter().rev() {
            unless_gone(mounts.mask(path)).step(format_args!("pin {}", path.display()))?;
        }
        for (number, (layer, source)) in mounts.layers.iter().zip(sources).enumerate() {
            // Masks in the machine's /proc would forbid mounting a new one, so they come after it.
            if layer.path.starts_with("/proc") {
                continue;
            }
            unless_gone(mounts.lay(number, source))
                .step(format_args!("mount over {}", layer.path.display()))?;
        }
        mounts.replace_kernel_folders(plan, terminal)?;
        Ok(mounts)
    }

    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    pub fn table(&self) -> &MountTable {
        &self.table
    }

    fn lay(&self, number: usize, source: Option<OwnedFd>) -> io::Result<()> {
        let Layer { path, view, .. } = &self.layers[number];
        match (view, source) {
            (View::Hidden, _) if holes(&self.layers, number).next().is_some() => {
                attach(&self.staged(&number.to_string())?, &open(path)?)
            }
            (View::Hidden, _) => self.mask(path),
            (View::Placeholder, _) => attach(&self.staged("placeholder")?, &open(path)?),
            (View::ReadOnly, source) => {
                attach_read_only(&source.map_or_else(|| copy_of(path), Ok)?, path)?;
                make_all_read_only(&self.table, path)
            }
            (_, Some(source)) => attach(&source, &open(path)?),
            // It has gone, or is a part of a cache that a wall around it keeps read-only.
            (_, None) => Ok(()),
        }
    }

    /// Covers a file or folder with an empty one that cannot be opened or entered.
    pub fn mask(&self, path: &Path) -> io::Result<()> {
        let target = open(path)?;
        let is_folder = FileType::from_raw_mode(rustix::fs::fstat(&target)?.st_mode).is_dir();
        attach(&self.staged(if is_folder { "folder" } else { "file" })?, &target)
    }

    fn staged(&self, name: &str) -> io::Result<OwnedFd> {
        Ok(mount::open_tree(
            &self.stage,
            name,
            OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC,
        )?)
    }

    /// Gives the command its own terminals, shared memory, resolver and processes.
    fn replace_kernel_folders(&self, plan: &Plan, terminal: Option<OwnedFd>) -> Result<(), ConfineError> {
        let plain = MountFlags::NOSUID | MountFlags::NODEV;
        // Without the file, the C library asks the same address by itself.
        if let Ok(path) = fs::canonicalize("/etc/resolv.conf")
            && plan.wall_around(&path).is_none()
        {
            let replace = || attach(&self.staged("resolv.conf")?, &open(&path)?);
            replace().step("name the resolver")?;
        }
        let flags = MountFlags::NOSUID | MountFlags::NOEXEC;
        mount::mount("devpts", "/dev/pts", "devpts", flags, c"newinstance,ptmxmode=0666,mode=620")
            .step("mount /dev/pts")?;
        // The caller's terminal is no longer in /dev/pts, and `ttyname` looks for it in /dev next.
        if let Some(terminal) = terminal {
            unless_gone(attach_read_only(&terminal, Path::new("/dev/console"))).step("bind the terminal")?;
        }
        if has_own_shared_memory(&self.layers) {
            mount::mount("tmpfs", SHARED_MEMORY, "tmpfs", plain, c"mode=1777").step("mount /dev/shm")?;
        }
        mount::mount("proc", "/proc", "proc", plain | MountFlags::NOEXEC, None)
            .step("mount /proc, which a container that masks parts of its own forbids")?;
        fs::write("/proc/sys/user/max_user_namespaces", "0").step("forbid further user namespaces")?;
        let processes = Path::new("/proc");
        make_read_only(processes, MountFlags::NOEXEC, processes).step("make /proc read-only")?;
        for layer in self.layers.iter().filter(|it| it.view == View::Hidden && it.path.starts_with("/proc")) {
            unless_gone(self.mask(&layer.path)).step(format_args!("mask {}", layer.path.display()))?;
        }
        Ok(())
    }

    pub fn is_check_due(&self) -> bool {
        self.checked_at.elapsed() >= CHECK_EVERY
    }

    /// Puts back each wall that fell off because a process outside replaced or moved its file.
    pub fn restore(&mut self) -> Result<(), ConfineError> {
        self.checked_at = Instant::now();
        let current = self.table.current().step("read the mounts")?;
        let mounted: HashSet<_> = current.iter().map(|mount| mount.point.as_os_str()).collect();
        for (number, layer) in self.layers.iter().enumerate() {
            if layer.is_wall() && !mounted.contains(layer.path.as_os_str()) {
                unless_gone(self.lay(number, None))
                    .step(format_args!("mount over {}", layer.path.display()))?;
            }
        }
        Ok(())
    }

    /// Marks each wall as expired. The kernel takes the mark off a mount when a look-up ends in it.
    pub fn mark_untouched(&self) {
        for layer in self.layers.iter().filter(|layer| layer.is_wall()) {
            let _ = mount::unmount(&layer.path, UnmountFlags::EXPIRE | UnmountFlags::NOFOLLOW);
        }
    }

    /// The walls that have lost their mark. Asking takes the others down, so no confined process may be left.
    pub fn touched(&self) -> Vec<PathBuf> {
        let walls = self.layers.iter().filter(|layer| layer.is_wall()).map(|layer| &layer.path);
        let flags = UnmountFlags::EXPIRE | UnmountFlags::NOFOLLOW;
        walls.filter(|path| mount::unmount(*path, flags) == Err(Errno::AGAIN)).cloned().collect()
    }
}

/// Gives this process mounts of its own, which those that the machine makes later do not reach.
pub fn enter_namespace() -> Result<(), ConfineError> {
    nix::sched::unshare(nix::sched::CloneFlags::CLONE_NEWNS).step("make a mount namespace")?;
    let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
    mount::mount_change("/", private).step("mount in a user namespace, which AppArmor can forbid")
}

/// A private `/dev/shm` would cover a workspace that lies there.
pub fn has_own_shared_memory(layers: &[Layer]) -> bool {
    let shared = Path::new(SHARED_MEMORY);
    shared.is_dir() && !layers.iter().any(|layer| is_within(&layer.path, shared))
}

/// The layers that lie directly on the hidden one with this number.
fn holes(layers: &[Layer], number: usize) -> impl Iterator<Item = &Layer> {
    let folder = &layers[number].path;
    let inner = layers[number + 1..].iter().take_while(move |layer| is_within(&layer.path, folder));
    inner.filter(|layer| layer.over == View::Hidden)
}

fn build_stage(layers: &[Layer]) -> io::Result<OwnedFd> {
    let stage = Path::new(STAGE);
    mount::mount("tmpfs", stage, "tmpfs", MountFlags::NOSUID | MountFlags::NODEV, None)?;
    let set_mode = |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode));
    let make_file = |name: &str, text: &str, mode| {
        fs::write(stage.join(name), text).and_then(|()| set_mode(&stage.join(name), mode))
    };
    let make_folder = |path: &Path, mode| fs::create_dir_all(path).and_then(|()| set_mode(path, mode));
    // With mode 000 `node --test` crashes, and with 555 git takes the tracked files in it for deleted.
    make_folder(&stage.join("folder"), 0o444)?;
    make_file("file", "", 0)?;
    // `git clean` and `git stash -u` would fail to delete a folder that is really empty.
    make_folder(&stage.join("placeholder"), 0o555)?;
    make_file("placeholder/.gitignore", "*\n", 0o444)?;
    make_file("resolv.conf", &format!("nameserver {}\n", network::RESOLVER.ip()), 0o444)?;
    // A hidden folder with exceptions gets a mask of its own, which can be passed through to them and not listed.
    for (number, layer) in layers.iter().enumerate().filter(|(_, layer)| layer.view == View::Hidden) {
        for hole in holes(layers, number) {
            let rest = hole.path.strip_prefix(&layer.path).map_err(io::Error::other)?;
            let point = stage.join(number.to_string()).join(rest);
            let mut way = point.ancestors().skip(1).take_while(|folder| *folder != stage);
            way.try_for_each(|folder| make_folder(folder, 0o111))?;
            if hole.path.is_dir() { make_folder(&point, 0o111) } else { fs::write(&point, "") }?;
        }
    }
    make_read_only(stage, MountFlags::NODEV, stage)?;
    open(stage)
}

/// A copy of the terminal's device, if a standard stream is one.
fn terminal() -> Option<OwnedFd> {
    let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
    let stream = [input.as_fd(), output.as_fd(), errors.as_fd()].into_iter().find(IsTerminal::is_terminal)?;
    let name = rustix::termios::ttyname(stream, Vec::new()).ok()?;
    copy_of(Path::new(name.to_str().ok()?)).ok()
}

/// Opens the path only to name it. A link on the way is an error, and one at the end is not followed.
pub fn open(path: &Path) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

/// A path that leads to what the descriptor is open on.
pub fn path_of(descriptor: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", descriptor.as_raw_fd()).into()
}

/// A detached copy of the mounts at and beneath the path.
pub fn copy_of(path: &Path) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE
        | OpenTreeFlags::AT_EMPTY_PATH;
    Ok(mount::open_tree(open(path)?, "", flags)?)
}

fn attach(source: &OwnedFd, target: &OwnedFd) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(mount::move_mount(source, "", target, "", flags)?)
}

/// Only the mounts in `/dev` keep their devices.
fn make_read_only(point: &Path, mut flags: MountFlags, known_as: &Path) -> rustix::io::Result<()> {
    if !is_within(known_as, Path::new("/dev")) {
        flags |= MountFlags::NODEV;
    }
    mount::mount_remount(point, flags | MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID, "")
}

/// Mounts the copy on the path, read-only at its top.
fn attach_read_only(copy: &OwnedFd, path: &Path) -> io::Result<()> {
    attach(copy, &open(path)?)?;
    let set = rustix::fs::fstatvfs(copy)?.f_flag;
    let mut flags = MountFlags::empty();
    flags.set(MountFlags::NOEXEC, set.contains(StatVfsMountFlags::NOEXEC));
    flags.set(MountFlags::NODEV, set.contains(StatVfsMountFlags::NODEV));
    Ok(make_read_only(&path_of(copy), flags, path)?)
}

/// Does so for each of the machine's mounts at and beneath the path.
fn make_all_read_only(table: &MountTable, path: &Path) -> io::Result<()> {
    for Mount { point, flags, .. } in table.within(path) {
        match make_read_only(point, *flags, point) {
            // The command cannot reach a mount that another covers, or that lies where this process may not go.
            Ok(()) | Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS | Errno::INVAL | Errno::NOTCONN) => {}
            Err(cause) => return Err(io::Error::other(format!("{}: {cause}", point.display()))),
        }
    }
    Ok(())
}

/// A path that was deleted since the plan was made needs no mount.
pub fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
