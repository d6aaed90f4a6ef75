//! The paths in git's index, whose format gitformat-index(5) describes.

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::Repository;
use crate::paths::{Disk, Doubt, lexical};

/// The index of about 600,000 files.
const LONGEST: u64 = 64 << 20;
/// The times, device, inode, mode, owner, group and size that start an entry.
const STAT_LENGTH: usize = 40;
const MODE_OFFSET: usize = 24;
const HAS_EXTENDED_FLAGS: u16 = 0x4000;

pub struct Index {
    bytes: Vec<u8>,
    hash_length: usize,
}

pub struct Entry<'e> {
    /// From the root of the work tree.
    pub path: &'e str,
    pub kind: Kind,
    pub hash: &'e [u8],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Submodule,
    /// A folder outside a sparse checkout, whose files the index does not list.
    Unlisted,
}

impl Index {
    /// `None` if nothing was ever added.
    pub fn read(repository: &Repository, disk: &Disk<'_>) -> Result<Option<Self>, Doubt> {
        let settings =
            disk.read_text(&lexical::join(&repository.common_folder, "config"))?.unwrap_or_default();
        let is_sha256 =
            |line: &str| line.to_ascii_lowercase().contains("objectformat") && line.contains("sha256");
        let hash_length = if settings.lines().any(is_sha256) { 32 } else { 20 };
        let bytes = disk.read(&lexical::join(&repository.own_folder, "index"), LONGEST)?;
        Ok(bytes.map(|bytes| Self { bytes, hash_length }))
    }

    /// Gives `visit` each entry, until it breaks. It is a doubt if they are not all in this file.
    pub fn each(
        &self,
        visit: &mut dyn FnMut(Entry<'_>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Doubt> {
        self.try_each(visit).ok_or(Doubt::Unreadable)
    }

    fn try_each(&self, visit: &mut dyn FnMut(Entry<'_>) -> ControlFlow<()>) -> Option<ControlFlow<()>> {
        let mut rest = self.bytes.strip_prefix(b"DIRC")?;
        let version = u32::from_be_bytes(take(&mut rest)?);
        let count = u32::from_be_bytes(take(&mut rest)?);
        if !(2..=4).contains(&version) {
            return None;
        }
        let mut path = Vec::new();
        for _ in 0..count {
            let before = rest.len();
            let stat: [u8; STAT_LENGTH] = take(&mut rest)?;
            let hash = rest.split_off(..self.hash_length)?;
            if u16::from_be_bytes(take(&mut rest)?) & HAS_EXTENDED_FLAGS != 0 {
                take::<2>(&mut rest)?;
            }
            // Version 4 gives how much of the path before to drop, and what to add.
            let dropped = if version == 4 { variable_number(&mut rest)? } else { path.len() };
            path.truncate(path.len().checked_sub(dropped)?);
            path.extend(rest.split_off(..memchr::memchr(0, rest)?)?);
            let padding = if version == 4 { 1 } else { 8 - (before - rest.len()) % 8 };
            rest.split_off(..padding)?;
            let kind = match u32::from_be_bytes(*stat.get(MODE_OFFSET..)?.first_chunk()?) >> 12 {
                0o16 => Kind::Submodule,
                0o04 => Kind::Unlisted,
                _ => Kind::File,
            };
            // The strict check is several times faster.
            let path = str::from_utf8(&path).map_or_else(|_| String::from_utf8_lossy(&path), Cow::Borrowed);
            if visit(Entry { path: path.trim_end_matches('/'), kind, hash }).is_break() {
                return Some(ControlFlow::Break(()));
            }
        }
        while rest.len() > self.hash_length {
            // In a split index, most entries are in another file.
            if take(&mut rest)? == *b"link" {
                return None;
            }
            let length = u32::from_be_bytes(take(&mut rest)?);
            rest.split_off(..length as usize)?;
        }
        Some(ControlFlow::Continue(()))
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

/// Seven bits in each byte, the highest first. Each byte that another follows also adds one.
fn variable_number(rest: &mut &[u8]) -> Option<usize> {
    let mut number = 0_usize;
    loop {
        let [byte] = take(rest)?;
        number |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(0x80)?;
    }
}
