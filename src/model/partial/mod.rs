//! Text that is only partly known.
//!
//! Each unknown stretch is a *hole*. [`Partial`] is such text. It is no `str`, so nothing can take it at
//! its word by accident: [`Partial::known`] gives the text only if it has no holes.
//!
//! A hole is stored as one private-use character in an ordinary string, so known words borrow from the
//! input. The few modules that scan holes one by one get that string from [`Partial::encoded`], and read
//! it with [`encoding`].

pub mod encoding;
mod needle;

use std::borrow::Cow;

use bumpalo::Bump;

use encoding::{ANY, BREAK, DEEP, HASH, NAME, NUMBER, REF, STEM, WORD, holes};
use encoding::{hole_may_start_with, is_glob_hole, is_hole, tree_hole, tree_index};
use needle::Needle;

/// Text that may have holes. Two are equal if they have the same holes in the same text, so one equals
/// a known string only if it is known to be that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Partial<'a>(&'a str);

impl<'a> Partial<'a> {
    pub const EMPTY: Self = Self("");
    /// Text about which nothing is known.
    pub const UNKNOWN: Self = Self(holes!(ANY));
    /// Digits, perhaps after a minus sign.
    pub const NUMBER: Self = Self(holes!(NUMBER));
    /// Hexadecimal digits, such as a commit's name.
    pub const HASH: Self = Self(holes!(HASH));
    /// Text with no blank, slash or glob, and no dash or dot first.
    pub const WORD: Self = Self(holes!(WORD));
    /// Such words joined by slashes.
    pub const REF: Self = Self(holes!(REF));
    /// What a glob matched, in a name that has been altered since.
    pub const STEM: Self = Self(holes!(STEM));
    /// Any part of one file name.
    pub const NAME: Self = Self(holes!(NAME));
    /// A relative path without `..`.
    pub const DEEP: Self = Self(holes!(DEEP));
    /// The line feed in a word made of several lines of output.
    pub const BREAK: Self = Self(holes!(BREAK));

    /// Takes plain or [encoded](Self::encoded) text.
    pub const fn new(text: &'a str) -> Self {
        Self(text)
    }

    /// A copy of plain or encoded text.
    pub fn new_in(text: &str, arena: &'a Bump) -> Self {
        Self(arena.alloc_str(text))
    }

    pub fn concat(pieces: &[Partial<'_>], arena: &'a Bump) -> Self {
        let length = pieces.iter().map(|piece| piece.len()).sum();
        let mut text = bumpalo::collections::String::with_capacity_in(length, arena);
        pieces.iter().for_each(|piece| text.push_str(piece.0));
        Self(text.into_bump_str())
    }

    /// The text, if it has no holes.
    #[inline]
    pub fn known(self) -> Option<&'a str> {
        self.is_known().then_some(self.0)
    }

    /// The text with a character for each hole. It is only for code that knows the [`encoding`].
    pub fn encoded(self) -> &'a str {
        self.0
    }

    /// The text for people: globs as they were written, and other holes as `…`.
    pub fn display(self) -> Cow<'a, str> {
        encoding::display(self.0)
    }

    /// Encoded text, for [`Self::new`].
    pub fn to_ascii_uppercase(self) -> String {
        self.0.to_ascii_uppercase()
    }

    /// Encoded text, for [`Self::new`].
    pub fn to_ascii_lowercase(self) -> String {
        self.0.to_ascii_lowercase()
    }

    /// The text with `filling` for each hole that is this one, such as [`Self::NUMBER`].
    pub fn filled(self, hole: Self, filling: &str, arena: &'a Bump) -> Self {
        if self.is_known() { self } else { Self::new_in(&self.0.replace(hole.0, filling), arena) }
    }

    /// The bytes that it takes to store, which is a measure of work.
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether it is known to be empty. A hole may be empty too.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The text before the first hole.
    pub fn known_prefix(self) -> &'a str {
        encoding::known_prefix(self.0)
    }

    /// The text after the last hole.
    pub fn known_suffix(self) -> &'a str {
        encoding::known_suffix(self.0)
    }

    /// The text with every hole that stands for an existing name loosened to one that need not exist. A
    /// name that was looked up is no longer one once it is cut or added to.
    #[inline]
    pub fn loosened(self, arena: &'a Bump) -> Self {
        if self.has_hole(|hole| is_glob_hole(hole) || tree_index(hole).is_some()) {
            Self::new_in(&encoding::loosen(self.0), arena)
        } else {
            self
        }
    }
}

/// Which holes it has.
impl<'a> Partial<'a> {
    #[inline]
    pub fn is_known(self) -> bool {
        encoding::is_known(self.0)
    }

    #[inline]
    fn has_hole(self, test: impl Fn(char) -> bool) -> bool {
        !self.is_known() && self.0.contains(|c| is_hole(c) && test(c))
    }

    /// Whether it has a stretch about which nothing is known.
    #[inline]
    pub fn has_any(self) -> bool {
        !self.is_known() && self.0.contains(ANY)
    }

    /// Whether it has holes, and only ones such as a number or hash, which are no file's name or option
    /// unless by design.
    pub fn is_token(self) -> bool {
        !self.is_known() && !self.has_hole(|hole| !matches!(hole, NUMBER | HASH | WORD | REF))
    }

    /// Whether it is digits after any signs, between blanks. Empty text counts, as it does in arithmetic.
    pub fn is_number(self) -> bool {
        self.0.trim().trim_start_matches(['-', '+']).chars().all(|c| c.is_ascii_digit() || c == NUMBER)
    }

    /// Whether its holes, if any, are numbers and hashes.
    pub fn has_only_digit_holes(self) -> bool {
        !self.has_hole(|hole| !matches!(hole, NUMBER | HASH))
    }

    /// Each start of the text that ends with a hole, short of the whole.
    pub fn cuts_after_holes(self) -> impl Iterator<Item = Self> {
        let ends = self.0.match_indices(is_hole).map(|(at, hole)| at + hole.len());
        ends.filter(move |end| *end < self.len()).filter_map(move |end| self.0.get(..end)).map(Self)
    }

    /// Whether its holes, if any, are a glob's.
    pub fn has_only_glob_holes(self) -> bool {
        !self.has_hole(|hole| !is_glob_hole(hole))
    }

    /// Whether all of it is holes, so that it may be empty.
    pub fn may_be_empty(self) -> bool {
        self.0.chars().all(is_hole)
    }

    pub fn has_glob(self) -> bool {
        self.has_hole(is_glob_hole)
    }

    /// Whether a hole stands for names that a glob or a listing yields.
    pub fn has_file_names(self) -> bool {
        self.has_hole(|hole| is_glob_hole(hole) || matches!(hole, STEM | NAME | DEEP))
    }

    /// Whether a hole stands for a relative path, which may have several components.
    pub fn has_subpath(self) -> bool {
        self.has_hole(|hole| matches!(hole, DEEP | REF))
    }

    /// Whether it is made of several lines of output. Such a word names no file until it is split.
    pub fn has_break(self) -> bool {
        self.has_hole(|hole| hole == BREAK)
    }

    /// Whether a hole stands for the files of a tree.
    pub fn has_tree(self) -> bool {
        self.has_hole(|hole| tree_index(hole).is_some())
    }

    /// This folder, or anything beneath it that the tree at `index` keeps.
    pub fn with_tree(self, index: usize, arena: &'a Bump) -> Option<Self> {
        Some(Self::concat(&[self, Partial(tree_hole(index)?.encode_utf8(&mut [0; 4]))], arena))
    }

    /// The folder and the index, if [`Self::with_tree`] made this.
    pub fn split_tree(self) -> Option<(Self, usize)> {
        let mut chars = self.0.chars();
        let index = tree_index(chars.next_back()?)?;
        Some((Self(chars.as_str()), index))
    }

    pub fn starts_with_hole(self) -> bool {
        self.0.starts_with(is_hole)
    }

    /// Whether nothing is known of how it starts.
    pub fn starts_with_any(self) -> bool {
        self.0.starts_with(ANY)
    }

    /// Whether it starts with what a glob matched.
    pub fn starts_with_glob(self) -> bool {
        self.0.starts_with(|c| is_glob_hole(c) || c == STEM)
    }

    /// Whether it starts with a hole for a name or a path.
    pub fn starts_with_name(self) -> bool {
        self.0.starts_with([NAME, DEEP])
    }

    /// What is left if the numbers and names that it starts with are empty.
    pub fn without_leading_tokens(self) -> Self {
        Self(self.0.trim_start_matches([NUMBER, HASH, WORD, REF]))
    }

    /// Whether it could be a negative number, or a bundle of options that starts like one.
    pub fn may_be_negative(self) -> bool {
        let rest = self.0.trim_start_matches(|c: char| c == NUMBER || c.is_ascii_digit());
        self.0.starts_with(NUMBER) && rest.chars().next().is_none_or(|c| c.is_ascii_alphabetic())
    }

    /// Whether its unknown start could be a dash, other than a number's.
    pub fn may_hide_option(self) -> bool {
        let may_dash = |hole| hole != NUMBER && hole_may_start_with(hole, '-');
        let mut chars = self.0.chars().skip_while(|c| is_hole(*c) && !may_dash(*c));
        self.starts_with_hole() && chars.next().is_some_and(is_hole)
    }
}

/// Searches in the known stretches. What they find is there for every filling of the holes. What they
/// miss may still lie in a hole, so `false` and `None` prove nothing unless the text is known.
impl<'a> Partial<'a> {
    pub fn surely_starts_with(self, needle: impl Needle) -> bool {
        self.strip_prefix(needle).is_some()
    }

    pub fn surely_ends_with(self, needle: impl Needle) -> bool {
        self.strip_suffix(needle).is_some()
    }

    pub fn surely_contains(self, needle: impl Needle) -> bool {
        needle.is_in(self.0)
    }

    pub fn is_one_of(self, words: &[&str]) -> bool {
        words.contains(&self.0)
    }

    pub fn strip_prefix(self, needle: impl Needle) -> Option<Self> {
        needle.strip_from_start(self.0).map(Self)
    }

    pub fn strip_suffix(self, needle: impl Needle) -> Option<Self> {
        needle.strip_from_end(self.0).map(Self)
    }

    pub fn split_once(self, needle: impl Needle) -> Option<(Self, Self)> {
        needle.split_first(self.0).map(|(before, after)| (Self(before), Self(after)))
    }

    pub fn rsplit_once(self, needle: impl Needle) -> Option<(Self, Self)> {
        needle.split_last(self.0).map(|(before, after)| (Self(before), Self(after)))
    }

    pub fn split(self, needle: impl Needle) -> impl Iterator<Item = Self> + Clone {
        needle.split_all(self.0).map(Self)
    }

    pub fn splitn(self, count: usize, mark: char) -> impl Iterator<Item = Self> {
        self.0.splitn(count, mark).map(Self)
    }

    pub fn split_ascii_whitespace(self) -> impl Iterator<Item = Self> {
        self.0.split_ascii_whitespace().map(Self)
    }

    /// Its lines, which also end at a [`Self::BREAK`].
    pub fn lines(self) -> impl Iterator<Item = Self> {
        self.0.split_terminator(['\n', BREAK]).map(Self)
    }

    pub fn trim(self) -> Self {
        Self(self.0.trim())
    }

    pub fn trim_ascii_start(self) -> Self {
        Self(self.0.trim_ascii_start())
    }

    pub fn trim_end_matches(self, mark: char) -> Self {
        Self(self.0.trim_end_matches(mark))
    }
}

impl<'a> From<&'a str> for Partial<'a> {
    fn from(text: &'a str) -> Self {
        Self(text)
    }
}

impl<'a> From<&&'a str> for Partial<'a> {
    fn from(text: &&'a str) -> Self {
        Self(text)
    }
}

impl<'a> From<&'a String> for Partial<'a> {
    fn from(text: &'a String) -> Self {
        Self(text)
    }
}

impl<'a> From<&'a Cow<'_, str>> for Partial<'a> {
    fn from(text: &'a Cow<'_, str>) -> Self {
        Self(text)
    }
}

impl PartialEq<&str> for Partial<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_without_holes_is_known() {
        assert_eq!(Partial::new("é日本😀").known(), Some("é日本😀"));
        assert_eq!(Partial::new(holes!("a", NUMBER)).known(), None);
    }

    #[test]
    fn a_search_sees_only_the_known_stretches() {
        let text = Partial::new(holes!(ANY, "=b"));
        assert!(text.surely_ends_with("=b") && !text.surely_starts_with('-'));
        assert_eq!(text.split_once('='), Some((Partial::UNKNOWN, Partial::new("b"))));
    }

    #[test]
    fn a_tree_is_loosened_to_any_path_beneath_it() {
        let arena = Bump::new();
        let tree = Partial::new("src").with_tree(7, &arena).unwrap();
        assert_eq!(tree.split_tree(), Some((Partial::new("src"), 7)));
        assert_eq!(tree.loosened(&arena), holes!("src", DEEP));
    }
}
