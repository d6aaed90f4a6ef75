//! Which shells may be reading the text at hand.

use crate::analysis::Analyzer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    /// A request's own line, and the text of `zsh -c`.
    BashOrZsh,
    /// Started as `sh` or the like, so it may know only what POSIX has.
    BashOrPosix,
    /// A program's choice, such as the user's login shell.
    Any,
}

impl Dialect {
    pub fn may_be_zsh(self) -> bool {
        matches!(self, Self::BashOrZsh | Self::Any)
    }

    pub fn may_be_posix(self) -> bool {
        matches!(self, Self::BashOrPosix | Self::Any)
    }
}

impl Analyzer<'_> {
    /// The dialect of the shell text that `program` runs.
    pub fn dialect_of(&self, program: &str) -> Dialect {
        let is_in = |table| self.in_table(table, program).is_certain();
        match (is_in("BASH_LIKE_SHELLS"), is_in("SHELLS_UNLIKE_ZSH")) {
            (true, true) => Dialect::Bash,
            (true, false) => Dialect::BashOrZsh,
            (false, true) => Dialect::BashOrPosix,
            (false, false) => Dialect::Any,
        }
    }
}
