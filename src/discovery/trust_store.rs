//! The record of which projects' policies the user trusts.
//!
//! It pins each file by the hash of its text, so an unchanged file is known without parsing it. Beside the
//! record lies a copy of each pinned text, by which a changed file is found to say the same.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::layers::no_home;
use super::project::identity;
use crate::PolicyError;
use crate::compiler::{self, Source};
use crate::gate::{private_file, ron_file};
use crate::paths::own;

const VERSION: u32 = 1;
/// The folder of the copies, each of which is named by its hash.
const COPIES: &str = "trusted";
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
            Some((path.strip_prefix(folder).unwrap_or(path).to_owned(), hash(&source.text)))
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

    /// The hash that is pinned for the file in `folder`, by any of its names.
    fn hash_of(&self, file: &Path, folder: &Path) -> Option<&String> {
        self.0.get(file).or_else(|| {
            let real = identity(&folder.join(file));
            self.0.iter().find(|(pinned, _)| identity(&folder.join(pinned)) == real).map(|(_, hash)| hash)
        })
    }
}

fn hash(text: &str) -> String {
    format!("blake3:{}", blake3::hash(text.as_bytes()))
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

    /// The pins of the sources in `folder`. One that differs from what `pins` has for it only in comments and
    /// layout gets that hash.
    pub fn pins_like(&self, pins: &Pins, sources: &[Source], folder: &Path) -> Pins {
        let mut current = Pins::of(sources, folder);
        for (file, found) in &mut current.0 {
            let Some(pinned) = pins.hash_of(file, folder).filter(|pinned| *pinned != found) else { continue };
            let path = Some(folder.join(file));
            let source = sources.iter().find(|source| source.path == path);
            if source.zip(self.copy(pinned)).is_some_and(|(new, old)| compiler::say_the_same(&old, &new.text))
            {
                found.clone_from(pinned);
            }
        }
        current
    }

    /// The text that has this hash, if it was kept.
    fn copy(&self, pinned: &str) -> Option<String> {
        private_file::read_text(&self.copy_path(pinned)).ok().filter(|text| hash(text) == pinned)
    }

    fn copy_path(&self, pinned: &str) -> PathBuf {
        self.path.with_file_name(COPIES).join(pinned.trim_start_matches("blake3:"))
    }

    /// Keeps a copy of each of the sources, and of nothing that is no longer pinned.
    #[cfg(feature = "cli")]
    fn keep_copies(&self, sources: &[Source], workspaces: &Workspaces) -> io::Result<()> {
        let folder = self.path.with_file_name(COPIES);
        std::fs::create_dir_all(&folder)?;
        for source in sources {
            ron_file::replace(&self.copy_path(&hash(&source.text)), &source.text)?;
        }
        let hashes = workspaces.values().flat_map(|pins| pins.0.values());
        let pinned: std::collections::HashSet<_> = hashes.map(|hash| self.copy_path(hash)).collect();
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            let is_copy = blake3::Hash::from_hex(entry.file_name().as_encoded_bytes()).is_ok();
            if is_copy && !pinned.contains(&entry.path()) {
                std::fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    /// Changes the record under the lock. One that cannot be read is left as it is. `sources` are those that
    /// the change pins.
    #[cfg(feature = "cli")]
    pub fn update<T>(
        &self,
        sources: &[Source],
        change: impl FnOnce(&mut Workspaces) -> T,
    ) -> Result<T, PolicyError> {
        let _lock = ron_file::lock(&self.path).map_err(|cause| self.failure(cause))?;
        let mut stored = Stored { version: VERSION, workspaces: self.read()? };
        let result = change(&mut stored.workspaces);
        let text =
            ron::ser::to_string_pretty(&stored, Default::default()).map_err(|cause| self.failure(cause))?;
        ron_file::replace(&self.path, &format!("{HEADING}{text}\n")).map_err(|cause| self.failure(cause))?;
        self.keep_copies(sources, &stored.workspaces)
            .map_err(|cause| PolicyError::load(self.path.with_file_name(COPIES).display(), cause))?;
        Ok(result)
    }

    fn failure(&self, cause: impl std::fmt::Display) -> PolicyError {
        PolicyError::load(self.path.display(), cause)
    }
}
