//! Whether a file is out of its users' hands, and within their reach.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::Policy;

pub const READ: u32 = 0o4;
pub const WRITE: u32 = 0o2;
pub const EXECUTE: u32 = 0o1;

/// Fails if anyone but root could change what the absolute `path` leads to, or if users lack `access` to it.
/// Of a path that does not exist, the part that does is checked.
pub fn require_roots(path: &Path, access: u32) -> Result<(), String> {
    // This also ends a loop of links, which the walk below would follow for ever.
    if let Err(cause) = fs::metadata(path)
        && cause.kind() != ErrorKind::NotFound
    {
        return Err(format!("{}: {cause}", path.display()));
    }
    for part in Vec::from_iter(path.ancestors()).into_iter().rev() {
        let access = if part == path { access } else { EXECUTE };
        let unreadable = |cause: io::Error| format!("{}: {cause}", part.display());
        match fs::symlink_metadata(part) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => break,
            Err(cause) => return Err(unreadable(cause)),
            Ok(link) if link.is_symlink() => {
                require_roots(&part.with_file_name(fs::read_link(part).map_err(unreadable)?), access)?;
            }
            Ok(found) => {
                fault(&found, access).map_or(Ok(()), |fault| Err(format!("{} {fault}", part.display())))?;
            }
        }
    }
    Ok(())
}

fn fault(found: &Metadata, access: u32) -> Option<&'static str> {
    if found.uid() != 0 {
        Some("does not belong to root, so its owner could replace what it holds")
    } else if users_have(found, WRITE) {
        Some("can be changed by other users than root")
    } else if !users_have(found, access) {
        Some("is closed to other users than root, whose hooks would fail")
    } else {
        None
    }
}

/// Whether everyone has `access`, or a group other than root's.
pub fn users_have(found: &Metadata, access: u32) -> bool {
    found.mode() & access == access || (found.gid() != 0 && (found.mode() >> 3) & access == access)
}

/// Checks the files that the policy was read from, imports included.
pub fn require_roots_files(policy: &Policy) -> Result<(), String> {
    let mut files = (0..policy.layers().len()).flat_map(|layer| policy.files_of(layer));
    files.try_for_each(|file| require_roots(file, READ))
}
