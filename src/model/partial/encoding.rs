//! How holes are stored: each is one character from Unicode's last private-use plane, in an ordinary string.
//!
//! This is for the code that makes holes or scans them one by one, such as the matching of wildcards and
//! globs. Everything else uses [`Partial`](super::Partial). A request that itself holds such a character
//! is never taken at its word.

use std::borrow::Cow;

/// A glob's `*`: the names that exist when bash expands it.
pub const STAR: char = '\u{100000}';
/// A glob's `?`.
pub const ONE: char = '\u{100001}';
/// A glob's `[`; the class's members follow, up to [`CLASS_END`].
pub const CLASS: char = '\u{100002}';
pub const CLASS_END: char = '\u{100003}';
/// What a glob matched, inside a name that was then altered and so need not exist.
pub const STEM: char = '\u{100004}';
/// Digits, perhaps after a minus sign.
pub const NUMBER: char = '\u{100005}';
/// No blank, slash or glob, and no dash or dot first.
pub const WORD: char = '\u{100006}';
/// Such words joined by slashes.
pub const REF: char = '\u{100007}';
/// Any part of one file name.
pub const NAME: char = '\u{100008}';
/// A relative path without `..`.
pub const DEEP: char = '\u{100009}';
pub const ANY: char = '\u{10000A}';
/// In a policy's word, the `*` that was written `\*`.
pub const LITERAL_STAR: char = '\u{10000B}';
/// Hexadecimal digits, such as a commit's name.
pub const HASH: char = '\u{10000C}';
/// The line feed in a word made of several lines of output. Such a word names no file until it is split.
pub const BREAK: char = '\u{10000D}';
/// A word about which nothing is known.
pub const UNKNOWN: &str = holes!(ANY);

/// Constant text with holes, such as `holes!("src/", NAME)`.
macro_rules! holes {
    (STAR) => { "\u{100000}" };
    (STEM) => { "\u{100004}" };
    (NUMBER) => { "\u{100005}" };
    (WORD) => { "\u{100006}" };
    (REF) => { "\u{100007}" };
    (NAME) => { "\u{100008}" };
    (DEEP) => { "\u{100009}" };
    (ANY) => { "\u{10000A}" };
    (HASH) => { "\u{10000C}" };
    (BREAK) => { "\u{10000D}" };
    ($text:literal) => { $text };
    ($first:tt, $($rest:tt),+) => { concat!(holes!($first), $(holes!($rest)),+) };
}
pub(crate) use holes;

const FIRST_TREE: u32 = 0x10_0100;
/// The first byte of every hole, and of no other character.
pub const LEAD_BYTE: u8 = 0xF4;

/// The hole that follows a folder to mean "it or anything beneath it that filter `index` keeps".
pub fn tree_hole(index: usize) -> Option<char> {
    char::from_u32(FIRST_TREE.checked_add(u32::try_from(index).ok()?)?)
}

pub fn tree_index(hole: char) -> Option<usize> {
    u32::from(hole).checked_sub(FIRST_TREE).map(|index| index as usize)
}

pub fn is_hole(c: char) -> bool {
    c >= STAR
}

pub fn is_glob_hole(c: char) -> bool {
    (STAR..=CLASS_END).contains(&c)
}

#[inline]
pub fn is_known(text: &str) -> bool {
    !crate::model::search::has_byte(text, LEAD_BYTE)
}

/// The text before the first hole.
pub fn known_prefix(text: &str) -> &str {
    text.bytes().position(|byte| byte == LEAD_BYTE).and_then(|end| text.get(..end)).unwrap_or(text)
}

/// The text after the last hole.
pub fn known_suffix(text: &str) -> &str {
    text.rsplit(is_hole).next().unwrap_or(text)
}

/// Whether the hole can stand for text that holds `c`.
pub fn hole_admits(hole: char, c: char) -> bool {
    let in_word = || !c.is_whitespace() && !matches!(c, '*' | '?' | '[' | '\\');
    match hole {
        NUMBER => c.is_ascii_digit(),
        BREAK => c == '\n',
        HASH => c.is_ascii_hexdigit(),
        WORD => c != '/' && in_word(),
        REF => in_word(),
        STAR | ONE | CLASS | STEM | NAME => c != '/',
        _ => true,
    }
}

/// Whether the hole's text can begin with `c`.
pub fn hole_may_start_with(hole: char, c: char) -> bool {
    match hole {
        WORD | REF => c.is_alphanumeric(),
        NUMBER => c.is_ascii_digit() || c == '-',
        _ => hole_admits(hole, c),
    }
}

/// See [`Partial::loosened`](super::Partial::loosened).
pub(super) fn loosen(text: &str) -> String {
    let (mut loose, mut chars) = (String::with_capacity(text.len()), text.chars());
    while let Some(c) = chars.next() {
        match c {
            CLASS => {
                chars.by_ref().take_while(|member| *member != CLASS_END).for_each(drop);
                loose.push(STEM);
            }
            _ if is_glob_hole(c) => loose.push(STEM),
            // The tree's root is among its names, and text added to that names something beside it.
            _ if tree_index(c).is_some() && loose.ends_with(['.', '/']) => loose.extend(['/', DEEP]),
            _ if tree_index(c).is_some() => loose.push(DEEP),
            _ => loose.push(c),
        }
    }
    loose
}

/// The text for people: globs as they were written, and other holes as `…`.
pub fn display(text: &str) -> Cow<'_, str> {
    if is_known(text) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            STAR | STEM | LITERAL_STAR => shown.push('*'),
            ONE => shown.push('?'),
            CLASS => shown.push('['),
            CLASS_END => shown.push(']'),
            _ if tree_index(c).is_some() && !shown.ends_with('/') => shown.push_str("/…"),
            _ if is_hole(c) => shown.push('…'),
            _ => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_ends_stop_at_holes() {
        let text = format!("é/{STAR}x{NUMBER}.rs");
        assert!(!is_known(&text) && is_known("é日本😀"));
        assert_eq!((known_prefix(&text), known_suffix(&text)), ("é/", ".rs"));
        assert_eq!(display(&text), "é/*x….rs");
    }

    #[test]
    fn constant_text_has_the_holes_that_it_names() {
        let named = String::from_iter([STAR, NUMBER, WORD, REF, NAME, DEEP, ANY, HASH, BREAK, '/']);
        assert_eq!(holes!(STAR, NUMBER, WORD, REF, NAME, DEEP, ANY, HASH, BREAK, "/"), named);
    }

    #[test]
    fn tree_holes_keep_their_index() {
        assert_eq!(tree_hole(7).and_then(tree_index), Some(7));
        assert_eq!((tree_hole(1 << 20), tree_index(ANY)), (None, None));
    }
}
