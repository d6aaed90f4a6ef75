//! Joining partly known text.

use smallvec::SmallVec;

use super::fields::BLANKS;
use crate::analysis::Analyzer;
use crate::analysis::shell::stream::{MOST_SHAPES, union};
use crate::model::encoding::{self, DEEP};
use crate::model::{Partial, Span};

/// A word with more numbers or names may fall apart into anything.
const MOST_TOKENS: usize = 3;

impl<'a> Analyzer<'a> {
    /// Joins pieces of a word. A name that was looked up is no longer one once text is added to it.
    pub fn glue(&mut self, pieces: &[Partial<'a>], span: Span) -> Partial<'a> {
        let mut filled = pieces.iter().filter(|piece| !piece.is_empty());
        match (filled.next(), filled.next()) {
            (None, _) => Partial::EMPTY,
            (Some(only), None) => *only,
            _ if !self.spend(pieces.iter().map(|piece| piece.len()).sum::<usize>() / 64, span) => {
                Partial::UNKNOWN
            }
            _ if pieces.iter().all(|piece| piece.is_known()) => self.concat(pieces),
            _ => self.glue_partly_known(pieces),
        }
    }

    fn glue_partly_known(&self, pieces: &[Partial<'a>]) -> Partial<'a> {
        let pieces: SmallVec<[Partial<'a>; 8]> =
            pieces.iter().copied().filter(|piece| !piece.is_empty()).collect();
        let mut glued = SmallVec::<[Partial<'a>; 8]>::new();
        for (index, piece) in pieces.iter().enumerate() {
            let before = index.checked_sub(1).and_then(|before| pieces.get(before));
            let joins_before = before.is_some_and(|before| !before.surely_ends_with(BLANKS));
            let joins_after = pieces.get(index + 1).is_some_and(|after| !after.surely_starts_with(BLANKS));
            let piece = if joins_before { without_leading_dot(*piece) } else { *piece };
            glued.push(if joins_before || joins_after { piece.loosened(self.arena) } else { piece });
        }
        self.concat(&glued)
    }

    /// The shapes of the standard input's lines, for a reader that takes them one by one.
    pub fn input_lines(&self) -> Option<&'a [Partial<'a>]> {
        let lines = self.state.stdin.lines(self.arena)?;
        if !self.origins.has_joined_tokens() {
            return Some(lines);
        }
        let cuts = self.list(lines.iter().flat_map(|line| self.cuts_at_tokens(*line)));
        let lines = union(lines, &cuts, self.arena);
        (lines.len() <= MOST_SHAPES && !cuts.contains(&Partial::UNKNOWN)).then_some(lines)
    }

    /// The other words that `text` may fall apart into, if a number or name in it is several lines.
    pub fn cuts_at_tokens(&self, text: Partial<'a>) -> Vec<Partial<'a>> {
        if !self.origins.has_joined_tokens() || !text.is_token() {
            return Vec::new();
        }
        let text = text.encoded();
        let holes: Vec<_> = text.match_indices(encoding::is_hole).take(MOST_TOKENS + 1).collect();
        if holes.len() > MOST_TOKENS {
            return vec![Partial::UNKNOWN];
        }
        let starts = [0].into_iter().chain(holes.iter().map(|(at, _)| *at));
        let ends = || holes.iter().map(|(at, hole)| at + hole.len()).chain([text.len()]);
        let cuts = starts.flat_map(|start| ends().filter_map(move |end| text.get(start..end)));
        cuts.filter(|cut| !cut.is_empty() && *cut != text).map(Partial::new).collect()
    }
}

/// A program may print `./name` as `name`, which matters once text stands before it.
pub(super) fn without_leading_dot(path: Partial<'_>) -> Partial<'_> {
    let is_tree = |rest: &Partial<'_>| rest.encoded().starts_with(|c| encoding::tree_index(c).is_some());
    let is_deep = |rest: &Partial<'_>| rest.encoded().starts_with(DEEP);
    path.strip_prefix('.').filter(is_tree).or(path.strip_prefix("./").filter(is_deep)).unwrap_or(path)
}
