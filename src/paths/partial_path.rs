//! The operations of [`lexical`] on a path that may have holes. They cut at known slashes only.

use std::borrow::Cow;

use bumpalo::Bump;

use super::lexical;
use crate::model::Partial;

impl<'a> Partial<'a> {
    pub fn basename(self) -> Self {
        Self::new(lexical::basename(self.encoded()))
    }

    pub fn dirname(self) -> Self {
        Self::new(lexical::dirname(self.encoded()))
    }

    /// Whether a hole may hold a slash.
    pub fn may_hide_slash(self) -> bool {
        self.has_any() || self.has_subpath()
    }

    /// Whether its known start says that it is `folder` or lies beneath it.
    pub fn is_surely_within(self, folder: &str) -> bool {
        lexical::within(self.encoded(), folder).is_some()
    }

    /// Whether one of its known components is `..`.
    pub fn surely_climbs(self) -> bool {
        lexical::climbs(self.encoded())
    }

    /// See [`lexical::normalize`].
    pub fn normalized(self, arena: &'a Bump) -> Self {
        match lexical::normalize(self.encoded()) {
            Cow::Borrowed(path) => Self::new(path),
            Cow::Owned(path) => Self::new_in(&path, arena),
        }
    }

    /// The folder up to and with the last known slash, and what follows it.
    pub fn split_name(self) -> (Self, Self) {
        let text = self.encoded();
        let (folder, name) = text.split_at(text.rfind('/').map_or(0, |slash| slash + 1));
        (Self::new(folder), Self::new(name))
    }
}
