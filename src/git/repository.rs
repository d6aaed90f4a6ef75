//! Finding the repository around a folder, as git does.

use crate::paths::{Disk, Doubt, FileKind, lexical};

/// A work tree and the folders in which git keeps its files. All paths are absolute and without links.
#[derive(Clone, Debug)]
pub struct Repository {
    pub root: String,
    /// It holds this work tree's index.
    pub own_folder: String,
    /// It holds what the work trees share, such as the settings.
    pub common_folder: String,
}

/// What a search for a repository ends with.
pub enum Found {
    Repository(Repository),
    /// There is a `.git` that git refuses, and that `git init` would not mend.
    Damaged,
    Nothing,
}

/// What the `.git` in a folder is, with links followed.
pub(super) enum GitEntry {
    /// Its path, without links.
    Folder(String),
    /// A file that names git's folder, by this path.
    Pointer(String),
    /// Any other file.
    Damaged,
    Missing,
}

impl GitEntry {
    pub fn read(root: &str, disk: &Disk<'_>) -> Result<Self, Doubt> {
        let entry = lexical::join(root, ".git");
        if disk.kind(&entry)?.is_none() {
            return Ok(Self::Missing);
        }
        let entry = disk.resolve(&entry)?;
        match entry.kind {
            None => Ok(Self::Missing),
            Some(FileKind::Folder) => Ok(Self::Folder(entry.path)),
            Some(_) => {
                let text = disk.read_text(&entry.path)?.unwrap_or_default();
                match text.strip_prefix("gitdir: ") {
                    // A name that is not UTF-8 cannot be followed.
                    Some(path) if path.contains(char::REPLACEMENT_CHARACTER) => Err(Doubt::Unreadable),
                    Some(path) => Ok(Self::Pointer(path.trim_end_matches(['\n', '\r']).to_owned())),
                    None => Ok(Self::Damaged),
                }
            }
        }
    }
}

impl Repository {
    /// The nearest repository at or above `folder`, which has no links in it.
    pub fn around(folder: &str, disk: &Disk<'_>) -> Result<Found, Doubt> {
        if !disk.is_present() {
            return Ok(Found::Nothing);
        }
        let mut found = Found::Nothing;
        for root in lexical::ancestors(folder) {
            match Self::at(root, disk)? {
                Found::Nothing => {}
                Found::Damaged => found = Found::Damaged,
                repository => return Ok(repository),
            }
        }
        Ok(found)
    }

    /// The repository whose work tree starts at `root`.
    pub fn at(root: &str, disk: &Disk<'_>) -> Result<Found, Doubt> {
        let own_folder = match GitEntry::read(root, disk)? {
            GitEntry::Folder(path) => path,
            GitEntry::Pointer(path) => follow(root, &path, disk)?,
            GitEntry::Damaged => return Ok(Found::Damaged),
            GitEntry::Missing => return Ok(Found::Nothing),
        };
        let common_folder = match disk.read_text(&lexical::join(&own_folder, "commondir"))? {
            Some(folder) => follow(&own_folder, &folder, disk)?,
            None => own_folder.clone(),
        };
        let head = lexical::join(&own_folder, "HEAD");
        if disk.kind(&head)? != Some(FileKind::Link) {
            match disk.read_text(&head)? {
                Some(text) if is_head(&text) => {}
                Some(_) => return Ok(Found::Damaged),
                None => return Ok(Found::Nothing),
            }
        }
        for name in ["objects", "refs"] {
            if disk.kind(&lexical::join(&common_folder, name))?.is_none() {
                return Ok(Found::Nothing);
            }
        }
        Ok(Found::Repository(Self { root: root.to_owned(), own_folder, common_folder }))
    }
}

/// Where the path in one of git's one-line files leads, from `folder`.
fn follow(folder: &str, line: &str, disk: &Disk<'_>) -> Result<String, Doubt> {
    Ok(disk.resolve(&lexical::absolute(folder, line.trim_end_matches(['\n', '\r'])))?.path)
}

fn is_head(text: &str) -> bool {
    let is_hash = text.as_bytes().get(..40).is_some_and(|start| start.iter().all(u8::is_ascii_hexdigit));
    is_hash || text.strip_prefix("ref:").is_some_and(|name| name.trim_start().starts_with("refs/"))
}
