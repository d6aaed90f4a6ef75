//! The parser's state, and the limits that bound its time, memory and stack.

use bumpalo::Bump;
use bumpalo::collections::Vec;

use super::error::{ParseError, Parsed, TOO_DEEP, TOO_MANY, TOO_MANY_READINGS};
use super::heredoc::PendingHeredoc;
use super::{MAX_NESTING, MAX_WORDS_AND_PARTS, Word};
use crate::model::Span;

pub(super) struct Parser<'a> {
    pub arena: &'a Bump,
    pub source: Source<'a>,
    pub scope: Scope,
    pub heredocs: Vec<'a, Word<'a>>,
    /// Heredocs whose bodies start after the next newline.
    pub pending: Vec<'a, PendingHeredoc<'a>>,
    /// Counts `case` commands, comments and heredocs, in which brackets need not pair up.
    pub free_texts: usize,
    /// See [`Script::differs_in_posix`](super::Script::differs_in_posix).
    pub differs_in_posix: bool,
    /// See [`Script::zsh_difference`](super::Script::zsh_difference).
    pub zsh_difference: Option<ParseError>,
    depth: usize,
    words_and_parts: usize,
    /// How many more bytes may be read a second time.
    rereading: usize,
}

/// The text being read: the input, a stretch of it, or a copy with escapes removed.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub text: &'a str,
    pub at: usize,
    /// For a copy, the place in the input that stands for all of it.
    origin: Option<Span>,
}

/// What a substitution or a heredoc's body does not share with the text around it.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    /// Pending heredocs before this index wait for a newline further out.
    pub first_pending: usize,
    pub ends_at_parenthesis: bool,
    /// Bash only expands this text and never splits it into tokens, as in a heredoc's body.
    pub expanded_only: bool,
}

/// A place to come back to when a first reading turns out to be wrong.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    pub at: usize,
    pub free_texts: usize,
    heredocs: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, arena: &'a Bump, depth: usize) -> Self {
        Self {
            arena,
            source: Source { text, at: 0, origin: None },
            scope: Scope::default(),
            heredocs: Vec::new_in(arena),
            pending: Vec::new_in(arena),
            free_texts: 0,
            differs_in_posix: false,
            zsh_difference: None,
            depth,
            words_and_parts: 0,
            rereading: 8 * text.len().max(1024),
        }
    }

    #[inline]
    pub fn span(&self, start: usize, end: usize) -> Span {
        self.source.origin.unwrap_or_else(|| Span::new(start, end))
    }

    #[inline]
    pub fn span_from(&self, start: usize) -> Span {
        self.span(start, self.source.at)
    }

    /// An error about the character at the cursor.
    #[cold]
    pub fn error(&self, message: &'static str) -> ParseError {
        let at = self.source.at;
        ParseError { message, span: self.span(at, at + self.character_length()) }
    }

    /// An error about the text from `start` to the cursor.
    #[cold]
    pub fn error_from(&self, start: usize, message: &'static str) -> ParseError {
        ParseError { message, span: self.span_from(start) }
    }

    /// Goes one level deeper. Every cycle in the grammar passes through here.
    pub fn enter(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING { Err(self.error(TOO_DEEP)) } else { Ok(()) }
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    #[inline]
    pub fn count(&mut self, words_and_parts: usize) -> Parsed<()> {
        self.words_and_parts += words_and_parts;
        if self.words_and_parts > MAX_WORDS_AND_PARTS { Err(self.error(TOO_MANY)) } else { Ok(()) }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { at: self.source.at, free_texts: self.free_texts, heredocs: self.heredocs.len() }
    }

    /// Pays for reading the text from `start` to the cursor once more.
    pub fn charge_rereading(&mut self, start: usize) -> Parsed<()> {
        let left = self.rereading.checked_sub(self.source.at.saturating_sub(start));
        self.rereading = left.ok_or_else(|| self.error_from(start, TOO_MANY_READINGS))?;
        Ok(())
    }

    /// Goes back, at a price, since nested second readings would take exponential time.
    pub fn rewind(&mut self, to: Checkpoint) -> Parsed<()> {
        self.charge_rereading(to.at)?;
        self.source.at = to.at;
        self.heredocs.truncate(to.heredocs);
        Ok(())
    }

    /// `start..end` of the current text, to be read on its own.
    pub fn stretch(&self, start: usize, end: usize) -> Source<'a> {
        Source { text: self.slice(0, end), at: start, origin: self.source.origin }
    }

    /// `text`, which was made from `start..end` of the current text.
    pub fn copy_of(&self, start: usize, end: usize, text: &'a str) -> Source<'a> {
        Source { text, at: 0, origin: Some(self.span(start, end)) }
    }

    /// Reads text that bash parses only when it runs it. A syntax error there does not fail the
    /// text around it, so it comes back as the inner `Err`; a limit still does.
    pub fn deferred<T>(
        &mut self,
        source: Source<'a>,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Result<T, &'static str>> {
        let (outer_source, outer_scope, depth) = (self.source, self.scope, self.depth);
        let first_pending = self.pending.len();
        self.source = source;
        self.scope = Scope { first_pending, ..Scope::default() };
        let result = read(self);
        self.pending.truncate(first_pending);
        (self.source, self.scope, self.depth) = (outer_source, outer_scope, depth);
        match result {
            Err(error) if error.is_limit() => Err(error),
            other => Ok(other.map_err(|error| error.message)),
        }
    }
}
