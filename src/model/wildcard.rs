//! Matching a policy's words, in which `*` is any text, against partly known text.

use smallvec::SmallVec;

use super::encoding::{self, CLASS, CLASS_END, LITERAL_STAR, ONE, STAR};
use super::search::{has_any_of, split_around};
use super::{Partial, Truth};

/// Longer partly known text is not compared, and may match.
const LONGEST_COMPARED: usize = 4096;

/// The longest pattern whose positions fit in one [`u128`]; a longer one may match.
const LONGEST_PATTERN: usize = 127;

#[inline]
pub fn is_literal(pattern: &str) -> bool {
    !has_any_of(pattern, [b'*', encoding::LEAD_BYTE])
}

/// Whether the first or last bytes alone tell the two apart. Most comparisons end here.
#[inline]
fn differs_at_once(pattern: &str, text: &str) -> bool {
    let differ =
        |both: Option<(&u8, &u8)>| both.is_some_and(|(p, t)| p != t && *p != b'*' && (p | t).is_ascii());
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    differ(pattern.first().zip(text.first())) || differ(pattern.last().zip(text.last()))
}

/// Whether the pattern's plain start and end agree with the text's.
fn ends_agree(pattern: &str, text: &str) -> bool {
    let agree = |(p, t): (u8, u8)| {
        if p == b'*' || !p.is_ascii() || !t.is_ascii() { Some(true) } else { (p != t).then_some(false) }
    };
    pattern.bytes().zip(text.bytes()).find_map(agree).unwrap_or(true)
        && pattern.bytes().rev().zip(text.bytes().rev()).find_map(agree).unwrap_or(true)
}

/// Whether the pattern matches for every filling of the text's holes.
#[inline]
pub fn matches<'t>(pattern: &str, text: impl Into<Partial<'t>>) -> bool {
    let text = text.into().encoded();
    !differs_at_once(pattern, text) && matches_whole(pattern, text)
}

/// Whether the patterns in `phrase`, which has a space between them, match the first words one by one.
pub fn matches_first_words<'t>(phrase: &str, mut words: impl Iterator<Item = &'t str>) -> bool {
    phrase.split(' ').all(|pattern| words.next().is_some_and(|word| matches(pattern, word)))
}

fn matches_whole(pattern: &str, text: &str) -> bool {
    if is_literal(pattern) {
        pattern == text
    } else if Partial::new(pattern).is_known() {
        pieces_match(pattern.split(['*']), text)
    } else {
        let pieces: Vec<String> = pattern.split('*').map(|piece| piece.replace(LITERAL_STAR, "*")).collect();
        pieces_match(pieces.iter().map(String::as_str), text)
    }
}

fn pieces_match<'p>(mut pieces: impl DoubleEndedIterator<Item = &'p str>, text: &str) -> bool {
    let Some(rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    let Some(middle) = rest.strip_suffix(last) else { return false };
    pieces.try_fold(middle, |rest, piece| split_around(rest, piece).map(|(_, after)| after)).is_some()
}

#[inline]
pub fn compare<'t>(pattern: &str, text: impl Into<Partial<'t>>) -> Truth {
    let text = text.into().encoded();
    if differs_at_once(pattern, text) { Truth::No } else { compare_whole(pattern, text) }
}

fn compare_whole(pattern: &str, text: &str) -> Truth {
    if !ends_agree(pattern, text) {
        Truth::No
    } else if Partial::new(text).is_known() {
        matches_whole(pattern, text).into()
    } else if !may_match(pattern, text) {
        Truth::No
    } else {
        Truth::yes_or_maybe(matches_whole(pattern, text) && !text.chars().any(|c| c == CLASS))
    }
}

pub fn compare_any<'t>(patterns: &[String], text: impl Into<Partial<'t>>) -> Truth {
    let text = text.into();
    Truth::any(patterns.iter().map(|pattern| compare(pattern, text)))
}

/// Whether some filling of the holes matches. Bit `i` of `reached` says that the text so far can take
/// the pattern up to its character `i`.
fn may_match(pattern: &str, text: &str) -> bool {
    if text.len() > LONGEST_COMPARED || pattern.len() > LONGEST_PATTERN {
        return true;
    }
    // One hole that takes anything, or any name, needs no search.
    if text == encoding::UNKNOWN || (text.strip_prefix(STAR) == Some("") && !has_any_of(pattern, [b'/'])) {
        return true;
    }
    let pattern: SmallVec<[char; 32]> = pattern.chars().collect();
    let stars = pattern.iter().rev().fold(0u128, |stars, p| stars << 1 | u128::from(*p == '*'));
    // Adding carries a bit through a run of stars, to the position after it.
    let past_stars = |reached: u128| reached | (stars.wrapping_add(reached & stars) ^ stars);
    let (mut reached, mut chars) = (past_stars(1), text.chars());
    while let Some(c) = chars.next().filter(|_| reached != 0) {
        if c == CLASS {
            chars.by_ref().take_while(|member| *member != CLASS_END).for_each(drop);
        }
        let stretches = encoding::is_hole(c) && c != ONE && c != CLASS;
        let (mut next, mut open, mut inside) =
            (if stretches { reached } else { reached & stars }, reached & !stars, 0);
        if stretches {
            inside = (reached & stars) << 1;
            open |= inside;
        }
        while open != 0 {
            let at = open.trailing_zeros() as usize;
            open &= open - 1;
            let Some(&p) = pattern.get(at) else { continue };
            let literal = if p == LITERAL_STAR { '*' } else { p };
            let steps = match inside & 1 << at != 0 {
                _ if !stretches => literal == c || (encoding::is_hole(c) && p != '/'),
                _ if p == '*' => true,
                // No part of a branch's name starts with a dot, or has two.
                true => {
                    encoding::hole_admits(c, literal)
                        && !(c == encoding::REF
                            && p == '.'
                            && matches!(pattern.get(at.wrapping_sub(1)), Some('/' | '.')))
                }
                false => encoding::hole_may_start_with(c, literal),
            };
            let after = u128::from(steps) << (at + 1);
            next |= after;
            if stretches {
                (open, inside) = (open | after, inside | after);
            }
        }
        reached = past_stars(next);
    }
    reached >> pattern.len() & 1 != 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::encoding::{ANY, NUMBER, WORD};

    #[test]
    fn known_text_matches_or_does_not() {
        for (pattern, text, expected) in [
            ("release/*", "release/1.2", true),
            ("a*b*c", "abc", true),
            ("a*a", "a", false),
            ("*", "", true),
            ("main", "maintenance", false),
        ] {
            assert_eq!(compare(pattern, text), expected.into(), "{pattern} {text}");
        }
    }

    #[test]
    fn an_escaped_star_is_only_a_star() {
        let pattern = format!("a{LITERAL_STAR}");
        assert!(matches(&pattern, "a*") && !matches(&pattern, "ab"));
    }

    #[test]
    fn holes_make_a_maybe_only_where_they_fit() {
        for (pattern, text, expected) in [
            ("prod*", format!("prod-{ANY}"), Truth::Yes),
            ("prod*", format!("{ANY}-eu"), Truth::Maybe),
            ("prod*", format!("dev-{ANY}"), Truth::No),
            ("main", format!("{NUMBER}"), Truth::No),
            ("v12", format!("v{NUMBER}"), Truth::Maybe),
            (".env", format!("{WORD}"), Truth::No),
            ("a/b", format!("{STAR}"), Truth::No),
            ("*.pem", format!("{STAR}.rs"), Truth::No),
            ("ab", format!("{CLASS}xy{CLASS_END}{ONE}"), Truth::Maybe),
            ("abc", format!("{ONE}{ONE}"), Truth::No),
        ] {
            assert_eq!(compare(pattern, &text), expected, "{pattern} {}", Partial::new(&text).display());
        }
    }
}
