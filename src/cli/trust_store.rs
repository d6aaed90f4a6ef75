//! The record of which projects' policies the user trusts.
//!
//! A writer locks a file beside it, reads it afresh, and renames a whole new copy over it, so a reader
//! needs no lock.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Failure;
use crate::compiler::Source;
use crate::gate::private_file;
use crate::paths::own;

const VERSION: u32 = 1;
const HEADING: &str = "// The project policies that you trust. `tollgate trust` adds and revokes them.\n";

/// The hashes of a project's files, by their paths from its policy folder.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Pins(BTreeMap<PathBuf, String>);

impl Pins {
    pub fn of(sources: &[Source], folder: &Path) -> Self {
        let pin = |source: &Source| {
            let path = source.path.as_deref()?;
            let hash = format!("blake3:{}", blake3::hash(source.text.as_bytes()));
            Some((path.strip_prefix(folder).unwrap_or(path).to_owned(), hash))
        };
        Self(sources.iter().filter_map(pin).collect())
    }

    /// Whether each of the other's texts is pinned here. A link may give a text a second name.
    pub fn cover(&self, other: &Self) -> bool {
        other.0.values().all(|hash| self.0.values().any(|pinned| pinned == hash))
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }
}

/// By each workspace's path with its links resolved.
pub type Workspaces = BTreeMap<PathBuf, Pins>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    workspaces: Workspaces,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

pub struct TrustStore {
    folder: PathBuf,
    path: PathBuf,
}

impl TrustStore {
    pub fn of_user() -> Result<Self, Failure> {
        let folder = own::state_folder().ok_or_else(Failure::no_home)?;
        Ok(Self { path: folder.join("trust.ron"), folder })
    }

    pub fn read(&self) -> Result<Workspaces, Failure> {
        match self.read_text() {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Workspaces::new()),
            text => text.map_err(|cause| cause.to_string()).and_then(|text| parse(&text)).map_err(|cause| {
                Failure::at(
                    &self.path,
                    format_args!("{cause}; no project is trusted until it is mended or removed"),
                )
            }),
        }
    }

    fn read_text(&self) -> io::Result<String> {
        let metadata = fs::metadata(&self.path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.permissions().mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write to it"));
        }
        fs::read_to_string(&self.path)
    }

    /// Changes the record under the lock. One that cannot be read is left as it is.
    pub fn update<T>(&self, change: impl FnOnce(&mut Workspaces) -> T) -> Result<T, Failure> {
        let lock = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            private_file::open_locked(&self.path.with_extension("ron.lock"))
        };
        let _lock = lock().map_err(|cause| Failure::at(&self.path, cause))?;
        let mut stored = Stored { version: VERSION, workspaces: self.read()? };
        let result = change(&mut stored.workspaces);
        let replace = || {
            let text = ron::ser::to_string_pretty(&stored, Default::default()).map_err(io::Error::other)?;
            let mut copy = tempfile::NamedTempFile::new_in(&self.folder)?;
            copy.write_all(format!("{HEADING}{text}\n").as_bytes())?;
            copy.as_file().sync_all()?;
            copy.persist(&self.path)?;
            File::open(&self.folder)?.sync_all()
        };
        replace().map(|()| result).map_err(|cause| Failure::at(&self.path, cause))
    }
}

fn parse(text: &str) -> Result<Workspaces, String> {
    let damaged = |cause| format!("it is damaged at {cause}");
    match ron::from_str::<Versioned>(text).map_err(damaged)?.version {
        VERSION => Ok(ron::from_str::<Stored>(text).map_err(damaged)?.workspaces),
        version => Err(format!("it has version {version}, and this tollgate reads version {VERSION}")),
    }
}
