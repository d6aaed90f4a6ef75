//! How much of a folder could matter to a watcher.

use super::Watcher;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    Nothing,
    /// An entry at any depth matters only by a name on its way, as under `**/.env`.
    SomeNames,
    Everything,
}

impl Interest {
    pub fn in_folder(folder: &str, watcher: &mut dyn Watcher) -> Self {
        if !watcher.cares_beneath(folder) {
            Self::Nothing
        } else if watcher.cares_only_for_names(folder) {
            Self::SomeNames
        } else {
            Self::Everything
        }
    }

    /// Whether the folder's entry of this name could matter itself. If not, its own entries matter as these do.
    #[inline]
    pub fn takes_in(self, name: &str, watcher: &mut dyn Watcher) -> bool {
        match self {
            Self::Nothing => false,
            Self::SomeNames => watcher.cares_for_name(name),
            Self::Everything => true,
        }
    }
}
