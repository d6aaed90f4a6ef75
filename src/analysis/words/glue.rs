//! Joining partly known text.

use super::fields::BLANKS;
use crate::analysis::Analyzer;
use crate::model::Span;
use crate::model::partial::{self, DEEP, STEM, UNKNOWN};

/// A word with more numbers or names may fall apart into anything.
const MOST_TOKENS: usize = 3;

impl<'a> Analyzer<'a> {
    /// Joins pieces of a word. A name that was looked up is no longer one once text is added to it.
    pub fn glue(&mut self, pieces: &[&'a str], span: Span) -> &'a str {
        let mut filled = pieces.iter().filter(|piece| !piece.is_empty());
        match (filled.next(), filled.next()) {
            (None, _) => "",
            (Some(only), None) => only,
            _ if !self.spend(pieces.iter().map(|piece| piece.len()).sum::<usize>() / 64, span) => UNKNOWN,
            _ if pieces.iter().all(|piece| partial::is_known(piece)) => self.concat(pieces),
            _ => {
                let mut text = String::new();
                for (index, piece) in pieces.iter().enumerate().filter(|(_, piece)| !piece.is_empty()) {
                    let is_set_off =
                        |other: Option<&&str>, edge: fn(&str) -> bool| other.is_none_or(|other| edge(other));
                    let before = pieces.iter().take(index).rfind(|piece| !piece.is_empty());
                    let after = pieces.iter().skip(index + 1).find(|piece| !piece.is_empty());
                    let intact = is_set_off(before, |text| text.ends_with(BLANKS))
                        && is_set_off(after, |text| text.starts_with(BLANKS));
                    // A program may print `./name` as `name`, which matters once text stands before it.
                    let is_tree = |rest: &&str| rest.starts_with(|c| partial::tree_index(c).is_some());
                    let is_joined = !is_set_off(before, |text| text.ends_with(BLANKS));
                    let piece =
                        &piece.strip_prefix('.').filter(is_tree).filter(|_| is_joined).unwrap_or(piece);
                    let is_deep = |rest: &&str| is_joined && rest.starts_with(DEEP);
                    let piece = &piece.strip_prefix("./").filter(is_deep).unwrap_or(piece);
                    text.push_str(&if intact { (*piece).into() } else { derived(piece) });
                }
                self.arena.alloc_str(&text)
            }
        }
    }

    /// The other words that `text` may fall apart into, if a number or name in it is several lines.
    pub fn cuts_at_tokens(&self, text: &'a str) -> Vec<&'a str> {
        if !self.origins.has_joined_tokens() || !partial::is_token(text) {
            return Vec::new();
        }
        let holes: Vec<_> = text.match_indices(partial::is_hole).take(MOST_TOKENS + 1).collect();
        if holes.len() > MOST_TOKENS {
            return vec![UNKNOWN];
        }
        let starts = [0].into_iter().chain(holes.iter().map(|(at, _)| *at));
        let ends = || holes.iter().map(|(at, hole)| at + hole.len()).chain([text.len()]);
        let cuts = starts.flat_map(|start| ends().filter_map(move |end| text.get(start..end)));
        cuts.filter(|cut| !cut.is_empty() && *cut != text).collect()
    }
}

/// The text with every hole that stands for an existing name loosened to one that need not exist.
#[inline]
pub fn derived(text: &str) -> std::borrow::Cow<'_, str> {
    if partial::is_known(text) { text.into() } else { loosened(text) }
}

fn loosened(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains(|c| partial::is_glob_hole(c) || partial::tree_index(c).is_some()) {
        return text.into();
    }
    let (mut loose, mut chars) = (String::with_capacity(text.len()), text.chars());
    while let Some(c) = chars.next() {
        match c {
            partial::CLASS => {
                chars.by_ref().take_while(|member| *member != partial::CLASS_END).for_each(drop);
                loose.push(STEM);
            }
            _ if partial::is_glob_hole(c) => loose.push(STEM),
            // The tree's root is among its names, and text added to that names something beside it.
            _ if partial::tree_index(c).is_some() && loose.ends_with(['.', '/']) => loose.extend(['/', DEEP]),
            _ if partial::tree_index(c).is_some() => loose.push(DEEP),
            _ => loose.push(c),
        }
    }
    loose.into()
}
