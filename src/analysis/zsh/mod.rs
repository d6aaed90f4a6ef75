//! What zsh does otherwise than bash, with its default options.
//!
//! A request does not say which shell will run it. So where the two differ, the command at hand is
//! taken both ways ([`Analyzer::reads_as_zsh`]) and the states are joined. What is too rare to follow
//! is `opaque`. Differences of syntax are found by the parser, in `bash::zsh`.

mod builtins;
mod pipelines;
mod variables;
mod words;

pub use variables::is_set_by_zsh;

use crate::analysis::Analyzer;
use crate::model::Span;

/// The key of the choice, which is no variable's name. The first way is bash's.
pub const SHELL: &str = "the shell";
const DIFFERS: &str = "means something else to zsh than to bash";

impl Analyzer<'_> {
    /// Whether this pass over the command at hand is zsh's. Asking makes sure that there is one, so ask
    /// only where the shells differ.
    pub fn reads_as_zsh(&mut self, span: Span) -> bool {
        if !self.scope().dialect().may_be_zsh() {
            return false;
        }
        let is_bash = self.either_way(SHELL);
        if is_bash.is_none() {
            self.opaque(span, DIFFERS);
        }
        is_bash == Some(false)
    }

    /// Whether this pass is zsh's, without asking for one.
    fn has_read_as_zsh(&self) -> bool {
        self.way_taken(SHELL) == Some(false)
    }

    /// Notes an error that only zsh has, such as a glob without a match. It ends the shell, which the
    /// rest of the line outlives only if that is a subshell, an `eval` or a child.
    pub fn may_fail_in_zsh(&mut self) {
        if self.scope().dialect().may_be_zsh()
            && (self.scope().output_is_read() || self.scope().source().span.is_some())
        {
            self.may_abandon();
        }
    }
}
