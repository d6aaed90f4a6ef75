use std::fmt;

use serde::{Deserialize, Serialize};

/// What sort of thing a request does.
// Artifacts store a variant by its position, so a new one goes last.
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
    /// Loses what the workspace's history cannot bring back.
    Destroy,
    /// Makes something public, or withdraws it.
    Publish,
}

impl EffectKind {
    /// Whether an `allow run` grants it even when it comes from an option that the rule does not name.
    pub(crate) fn comes_with_any_option(self) -> bool {
        matches!(self, Self::Read | Self::Query | Self::Change)
    }

    pub(crate) const ALL: [Self; 13] = [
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
        Self::Destroy,
        Self::Publish,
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
            Self::Destroy => "destroy",
            Self::Publish => "publish",
        }
    }

    /// The number by which artifacts know it, in their indexes and sets. It never changes.
    pub(crate) const fn number(self) -> u8 {
        match self {
            Self::Read => 0,
            Self::Write => 1,
            Self::Delete => 2,
            Self::Query => 3,
            Self::Change => 4,
            Self::Network => 5,
            Self::Reveal => 6,
            Self::Exec => 7,
            Self::Env => 8,
            Self::Tool => 9,
            Self::Opaque => 10,
            Self::Destroy => 11,
            Self::Publish => 14,
        }
    }

    pub(crate) fn has_path(self) -> bool {
        match self {
            Self::Read | Self::Write | Self::Delete => true,
            Self::Query | Self::Change | Self::Network | Self::Reveal => false,
            Self::Exec | Self::Env | Self::Tool | Self::Opaque => false,
            Self::Destroy | Self::Publish => false,
        }
    }

    /// Whether it cannot be undone. No mode's `otherwise` allows such an effect.
    pub(crate) fn is_irreversible(self) -> bool {
        matches!(self, Self::Destroy | Self::Publish)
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
        self.0 |= 1 << kind.number();
    }

    pub fn contains(self, kind: EffectKind) -> bool {
        self.0 & (1 << kind.number()) != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = EffectKind> {
        EffectKind::ALL.into_iter().filter(move |kind| self.contains(*kind))
    }
}
