//! Collecting the parts of a word.

use bumpalo::Bump;
use bumpalo::collections::{String, Vec};

use super::error::Parsed;
use super::parser::Parser;
use super::{Part, Word};

pub(super) type Parts<'a> = Vec<'a, Part<'a>>;

/// What surrounds a piece of a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    None,
    Double,
    Heredoc,
    /// The word of a quoted `${name:-word}`. Bash strips its double quotes before it expands it.
    Fallback,
    Arithmetic,
}

impl Quoting {
    pub fn is_quoted(self) -> bool {
        self != Self::None
    }

    pub fn text(self, text: &str) -> Part<'_> {
        if self.is_quoted() { Part::Quoted(text) } else { Part::Bare(text) }
    }
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn parts(&self) -> Parts<'a> {
        Vec::new_in(self.arena)
    }

    #[inline]
    pub fn push(&mut self, parts: &mut Parts<'a>, part: Part<'a>) -> Parsed<()> {
        parts.push(part);
        self.count(1)
    }

    /// Takes the byte at the cursor as text.
    pub fn push_byte(&mut self, parts: &mut Parts<'a>, quoting: Quoting) -> Parsed<()> {
        let text = self.raw_character();
        self.push(parts, quoting.text(text))
    }

    /// The word from `start` to the cursor.
    #[inline]
    pub fn finish(&mut self, mut parts: Parts<'a>, start: usize) -> Parsed<Word<'a>> {
        if parts.windows(2).any(|pair| matches!(pair, [left, right] if same_text_kind(left, right))) {
            parts = join_texts(&parts, self.arena);
        }
        self.count(1)?;
        Ok(Word { parts: parts.into_bump_slice(), span: self.span_from(start) })
    }

    /// `word` with one more part.
    pub fn extended(&self, word: Word<'a>, part: Part<'a>) -> Word<'a> {
        let parts = Vec::from_iter_in(word.parts.iter().copied().chain([part]), self.arena);
        Word { parts: parts.into_bump_slice(), span: word.span }
    }
}

/// The text of a word that has no quotes or expansions.
pub(super) fn bare_text<'a>(word: &Word<'a>) -> Option<&'a str> {
    match word.parts {
        [Part::Bare(text)] => Some(text),
        _ => None,
    }
}

fn same_text_kind(left: &Part<'_>, right: &Part<'_>) -> bool {
    matches!((left, right), (Part::Bare(_), Part::Bare(_)) | (Part::Quoted(_), Part::Quoted(_)))
}

fn join_texts<'a>(parts: &[Part<'a>], arena: &'a Bump) -> Parts<'a> {
    let text_of = |part: &Part<'a>| match *part {
        Part::Bare(text) | Part::Quoted(text) => text,
        _ => "",
    };
    let join = |run: &[Part<'a>]| {
        let mut text = String::with_capacity_in(run.iter().map(|part| text_of(part).len()).sum(), arena);
        text.extend(run.iter().map(text_of));
        text.into_bump_str()
    };
    let joined = parts.chunk_by(same_text_kind).map(|run| match run {
        [single] => *single,
        [Part::Bare(_), ..] => Part::Bare(join(run)),
        _ => Part::Quoted(join(run)),
    });
    Vec::from_iter_in(joined, arena)
}
