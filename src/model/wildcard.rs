//! Matching a policy's words, in which `*` is any text, against partly known text.

use super::Truth;
use super::partial::{self, CLASS, CLASS_END, LITERAL_STAR, ONE};

/// Longer partly known text is not compared, and may match.
const LONGEST_COMPARED: usize = 4096;

pub fn is_literal(pattern: &str) -> bool {
    !pattern.contains('*') && partial::is_known(pattern)
}

/// Whether the pattern matches for every filling of the text's holes.
pub fn matches(pattern: &str, text: &str) -> bool {
    if !partial::is_known(pattern) {
        let pieces: Vec<String> = pattern.split('*').map(|piece| piece.replace(LITERAL_STAR, "*")).collect();
        return pieces_match(pieces.iter().map(String::as_str), text);
    }
    if !pattern.as_bytes().contains(&b'*') {
        return pattern == text;
    }
    pieces_match(pattern.split('*'), text)
}

fn pieces_match<'p>(mut pieces: impl DoubleEndedIterator<Item = &'p str>, text: &str) -> bool {
    let Some(rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    let Some(middle) = rest.strip_suffix(last) else { return false };
    pieces.try_fold(middle, |rest, piece| rest.split_once(piece).map(|(_, after)| after)).is_some()
}

pub fn compare(pattern: &str, text: &str) -> Truth {
    if partial::is_known(text) {
        matches(pattern, text).into()
    } else if !text.contains(CLASS) && matches(pattern, text) {
        Truth::Yes
    } else if may_match(pattern, text) {
        Truth::Maybe
    } else {
        Truth::No
    }
}

pub fn compare_any(patterns: &[String], text: &str) -> Truth {
    Truth::any(patterns.iter().map(|pattern| compare(pattern, text)))
}

/// Whether some filling of the holes matches. `reached[i]` says that the text so far can take the
/// pattern up to its character `i`.
fn may_match(pattern: &str, text: &str) -> bool {
    if text.len() > LONGEST_COMPARED {
        return true;
    }
    let pattern: Vec<char> = pattern.chars().collect();
    let literal = |p: char| if p == LITERAL_STAR { '*' } else { p };
    let mut reached = vec![false; pattern.len() + 1];
    let mut next = reached.clone();
    let mut carry = true;
    for (slot, p) in reached.iter_mut().zip(pattern.iter().map(Some).chain([None])) {
        *slot = carry;
        carry &= p == Some(&'*');
    }
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        if c == CLASS {
            chars.by_ref().take_while(|member| *member != CLASS_END).for_each(drop);
        }
        let stretches = partial::is_hole(c) && c != ONE && c != CLASS;
        let (mut carry, mut previous) = (false, ' ');
        for (index, slot) in next.iter_mut().enumerate() {
            let (here, p) = (reached.get(index) == Some(&true), pattern.get(index).copied());
            *slot = carry || (here && (stretches || p == Some('*')));
            carry = match p.map(|p| (p, literal(p))) {
                Some(('*', _)) => *slot,
                Some((_, p)) if stretches => {
                    (carry
                        && partial::hole_admits(c, p)
                        && !(c == partial::REF && p == '.' && "/.".contains(previous)))
                        || (here && partial::hole_may_start_with(c, p))
                }
                Some((_, p)) => here && (p == c || (partial::is_hole(c) && p != '/')),
                None => false,
            };
            previous = p.unwrap_or(previous);
        }
        std::mem::swap(&mut reached, &mut next);
    }
    reached.last() == Some(&true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::partial::{ANY, NUMBER, STAR, WORD};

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
            assert_eq!(compare(pattern, &text), expected, "{pattern} {}", partial::display(&text));
        }
    }
}
