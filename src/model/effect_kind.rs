use std::fmt;

use serde::{Deserialize, Serialize};

/// What sort of thing a request does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EffectKind {
    /// Reads or lists a path.
    Read,
    /// Creates or alters a path.
    Write,
    /// Removes a path.
    Delete,
    /// Asks a service that the program is already set up for.
    Query,
    /// Alters a repository, the machine or a service.
    Change,
    /// Reaches a host named in the request.
    Network,
    /// Prints credentials.
    Reveal,
    /// Runs code that is not on the line.
    Exec,
    /// Sets a variable that programs see.
    Env,
    /// Calls a named tool.
    Tool,
    /// Hides what it runs.
    Opaque,
}

impl EffectKind {
    pub(crate) const ALL: [Self; 11] = [
        Self::Read,
        Self::Write,
        Self::Delete,
        Self::Query,
        Self::Change,
        Self::Network,
        Self::Reveal,
        Self::Exec,
        Self::Env,
        Self::Tool,
        Self::Opaque,
    ];

    /// The kind's word in the policy language.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Delete => "delete",
            Self::Query => "query",
            Self::Change => "change",
            Self::Network => "network",
            Self::Reveal => "reveal",
            Self::Exec => "exec",
            Self::Env => "env",
            Self::Tool => "tool",
            Self::Opaque => "opaque",
        }
    }

    pub(crate) fn has_path(self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Delete)
    }
}

impl fmt::Display for EffectKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A set of effect kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KindSet(u16);

impl KindSet {
    pub fn insert(&mut self, kind: EffectKind) {
        self.0 |= 1 << kind as u16;
    }

    pub fn contains(self, kind: EffectKind) -> bool {
        self.0 & (1 << kind as u16) != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = EffectKind> {
        EffectKind::ALL.into_iter().filter(move |kind| self.contains(*kind))
    }
}
