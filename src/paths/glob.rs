//! Matching names against globs, which are text with holes.

use std::borrow::Cow;

use crate::model::encoding::{self, CLASS, CLASS_END, ONE, STAR, STEM, holes};
use crate::model::{Partial, Truth};

/// Turns the `*`, `?` and `[…]` of a glob's text into holes. A backslash quotes what follows it.
pub fn parse(text: &str) -> Cow<'_, str> {
    if !text.contains(['*', '?', '[', '\\']) {
        return Cow::Borrowed(text);
    }
    let (mut glob, mut rest) = (String::with_capacity(text.len() + 8), text);
    let mut may_close = true;
    while let Some(c) = rest.chars().next() {
        rest = rest.get(c.len_utf8()..).unwrap_or_default();
        match c {
            '*' => glob.push(STAR),
            '?' => glob.push(ONE),
            '\\' if !rest.is_empty() => {
                let mut chars = rest.chars();
                glob.extend(chars.next());
                rest = chars.as_str();
            }
            '[' if may_close => match class_length(rest).and_then(|length| rest.split_at_checked(length)) {
                Some((members, after)) => {
                    glob.extend([CLASS].into_iter().chain(members.chars()).chain([CLASS_END]));
                    rest = after.get(1..).unwrap_or_default();
                }
                None => {
                    // Searching again from every later bracket would take quadratic time.
                    may_close = rest.contains('/');
                    glob.push(c);
                }
            },
            '/' => {
                may_close = true;
                glob.push(c);
            }
            _ => glob.push(c),
        }
    }
    Cow::Owned(glob)
}

/// The length of the members that follow a `[`, if the class is closed within the name.
fn class_length(text: &str) -> Option<usize> {
    const LONGEST_CLASS: usize = 256;
    let bytes = text.as_bytes();
    let mut at = usize::from(matches!(bytes.first(), Some(b'!' | b'^')));
    at += usize::from(bytes.get(at) == Some(&b']'));
    while at < LONGEST_CLASS {
        at += match bytes.get(at..)? {
            [b']', ..] => return Some(at),
            [] | [b'/', ..] => return None,
            [b'\\', ..] => 2,
            [b'[', mark @ (b':' | b'=' | b'.'), rest @ ..] => rest
                .windows(2)
                .take(LONGEST_CLASS)
                .position(|end| end == [*mark, b']'])
                .map_or(1, |end| end + 4),
            _ => 1,
        };
    }
    text.rfind(']')
}

/// Whether the class holds `c`. What depends on the locale or the program is a maybe.
fn class_holds(members: &str, c: char) -> Truth {
    if members.contains(['[', '\\'])
        || members.starts_with('^')
        || !c.is_ascii()
        || !Partial::new(members).is_known()
    {
        return Truth::Maybe;
    }
    let (negated, members) = members.strip_prefix('!').map_or((false, members), |rest| (true, rest));
    let (mut rest, mut holds) = (members.as_bytes(), Truth::No);
    while let [first, after @ ..] = rest {
        let (last, after) = if let [b'-', last, after @ ..] = after { (last, after) } else { (first, after) };
        let within = |c: char| (*first..=*last).contains(&(c as u8));
        if within(c) {
            holds = Truth::Yes;
        } else if first != last && (within(c.to_ascii_lowercase()) || within(c.to_ascii_uppercase())) {
            holds = holds.or(Truth::Maybe);
        }
        rest = after;
    }
    if negated { !holds } else { holds }
}

/// Whether the glob matches the whole text. With `slashes`, wildcards match `/` too.
pub fn compare(glob: &str, text: &str, slashes: bool) -> Truth {
    if Partial::new(glob).is_known() {
        return (glob == text).into();
    }
    let (start, end) = (Partial::new(glob).known_prefix(), Partial::new(glob).known_suffix());
    let Some(middle) = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else {
        return Truth::No;
    };
    if glob.get(start.len()..glob.len() - end.len()) == Some(holes!(STAR)) {
        return (slashes || !middle.contains('/')).into();
    }
    let text: Vec<char> = text.chars().collect();
    // `reached[i]`: the glob so far matches the first `i` characters.
    let mut reached = vec![Truth::No; text.len() + 1];
    reached.iter_mut().take(1).for_each(|start| *start = Truth::Yes);
    let mut holes = glob.chars();
    while let Some(g) = holes.next() {
        let members: String =
            if g == CLASS { holes.by_ref().take_while(|c| *c != CLASS_END).collect() } else { String::new() };
        let stretches = encoding::is_hole(g) && g != ONE && g != CLASS;
        let mut carry = Truth::No;
        for (slot, c) in reached.iter_mut().zip(text.iter().copied().map(Some).chain([None])) {
            let here = *slot;
            *slot = if stretches { here.or(carry) } else { carry };
            let admits = |c| encoding::hole_admits(g, c) || (slashes && c == '/');
            carry = match c {
                Some(c) if stretches => carry
                    .and(admits(c).into())
                    .or(here.and((admits(c) && (c == '/' || encoding::hole_may_start_with(g, c))).into())),
                Some(c) if g == CLASS => here.and(admits(c).into()).and(class_holds(&members, c)),
                Some(c) => here.and((g == c || (g == ONE && admits(c))).into()),
                None => Truth::No,
            };
        }
        if reached.iter().all(|slot| *slot == Truth::No) {
            break;
        }
    }
    reached.last().copied().unwrap_or(Truth::No)
}

/// Whether bash could expand the glob to this file name: a leading dot must be spelled out.
pub fn may_match_name(glob: &str, name: &str) -> bool {
    let skips_dot = glob.starts_with([STAR, ONE, CLASS])
        || glob.strip_prefix(STEM).is_some_and(|rest| !rest.starts_with('.'));
    // Without a UTF-8 locale, `?` is one byte.
    let by_bytes = !name.is_ascii() && glob.contains([ONE, CLASS]);
    !(skips_dot && name.starts_with('.')) && (by_bytes || compare(glob, name, false).is_possible())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_and_classes() {
        for (glob, text, expected) in [
            ("*.rs", "main.rs", Truth::Yes),
            ("*.rs", "src/main.rs", Truth::No),
            ("a*a", "a", Truth::No),
            ("a?c", "abc", Truth::Yes),
            ("*.[ch]", "a.h", Truth::Yes),
            ("*.[!ch]", "a.h", Truth::No),
            ("[a-c]*", "secrets", Truth::No),
            ("[a-z]*", "Secrets", Truth::Maybe),
            ("[[:alpha:]]x", "ax", Truth::Maybe),
            ("[]]", "]", Truth::Yes),
            ("a[", "a[", Truth::Yes),
            (r"a\*", "ab", Truth::No),
        ] {
            assert_eq!(compare(&parse(glob), text, false), expected, "{glob} {text}");
        }
        assert_eq!(compare(&parse("*/b/*"), "./a/b/c/d", true), Truth::Yes);
    }

    #[test]
    fn a_leading_dot_must_be_spelled() {
        assert!(!may_match_name(&parse("*"), ".env") && may_match_name(&parse(".e*"), ".env"));
    }
}
