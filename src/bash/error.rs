//! Why a text has no syntax tree.

use crate::model::Span;

pub(super) type Parsed<T> = Result<T, ParseError>;

pub(super) const TOO_LONG: &str = "the command is over the size limit of 1 MiB";
pub(super) const TOO_DEEP: &str = "the command is over the nesting limit of 64";
pub(super) const TOO_MANY: &str = "the command is over the limit of 200,000 words and parts";
pub(super) const TOO_MANY_READINGS: &str = "nested brackets or heredocs are over the limit of 8 readings";

/// A syntax error, or input over a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// A short lower-case phrase.
    pub message: &'static str,
    pub span: Span,
}

impl ParseError {
    pub(super) fn is_limit(&self) -> bool {
        matches!(self.message, TOO_LONG | TOO_DEEP | TOO_MANY | TOO_MANY_READINGS)
    }
}
