//! The record of which projects' policies the user trusts.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::layers::no_home;
use crate::PolicyError;
use crate::compiler::Source;
use crate::gate::{private_file, ron_file};
use crate::paths::own;

const VERSION: u32 = 1;
#[cfg(feature = "cli")]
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

impl ron_file::Content for Stored {
    const VERSION: u32 = VERSION;

    fn version(&self) -> u32 {
        self.version
    }
}

pub struct TrustStore {
    path: PathBuf,
}

impl TrustStore {
    pub fn of_user() -> Result<Self, PolicyError> {
        let folder = own::state_folder().ok_or_else(no_home)?;
        Ok(Self { path: folder.join("trust.ron") })
    }

    pub fn read(&self) -> Result<Workspaces, PolicyError> {
        let stored = match private_file::read_text(&self.path) {
            Ok(text) => ron_file::parse::<Stored>(&text),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Workspaces::new()),
            Err(cause) => Err(cause.to_string()),
        };
        stored.map(|stored| stored.workspaces).map_err(|cause| {
            self.failure(format!("{cause}; no project is trusted until it is mended or removed"))
        })
    }

    /// Changes the record under the lock. One that cannot be read is left as it is.
    #[cfg(feature = "cli")]
    pub fn update<T>(&self, change: impl FnOnce(&mut Workspaces) -> T) -> Result<T, PolicyError> {
        let _lock = ron_file::lock(&self.path).map_err(|cause| self.failure(cause))?;
        let mut stored = Stored { version: VERSION, workspaces: self.read()? };
        let result = change(&mut stored.workspaces);
        let text =
            ron::ser::to_string_pretty(&stored, Default::default()).map_err(|cause| self.failure(cause))?;
        ron_file::replace(&self.path, &format!("{HEADING}{text}\n")).map_err(|cause| self.failure(cause))?;
        Ok(result)
    }

    fn failure(&self, cause: impl std::fmt::Display) -> PolicyError {
        PolicyError::load(self.path.display(), cause)
    }
}
