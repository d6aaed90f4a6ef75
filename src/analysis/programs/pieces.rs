//! The steps `split` and `matching`, which take a clause's values apart.

use super::values::ClauseValue;
use crate::analysis::{Analyzer, List};
use crate::automaton::Arg;
use crate::model::{Partial, Truth, search, wildcard};

impl<'a> Analyzer<'a> {
    pub(super) fn split_values(
        &mut self,
        values: &[ClauseValue<'a>],
        separator: &'a str,
    ) -> List<'a, ClauseValue<'a>> {
        let mark = separator.chars().next().filter(is_separator);
        let mut pieces = self.list([]);
        for value in values {
            let known = value.arg.text.split(separator).filter(|piece| !piece.is_empty());
            pieces.extend(known.map(|piece| value.with(piece, Truth::Yes)));
            if value.arg.text.has_any() || mark.is_some_and(|mark| self.may_hide_mark(value.arg, mark, false))
            {
                pieces.push(value.with(Partial::UNKNOWN, Truth::Maybe));
            }
        }
        pieces
    }

    pub(super) fn matching_values(
        &mut self,
        values: &[ClauseValue<'a>],
        patterns: &[String],
    ) -> List<'a, ClauseValue<'a>> {
        let mut picked = self.list([]);
        for value in values {
            for pattern in patterns {
                match pick(pattern, value.arg.text) {
                    (Truth::No, _) if self.name_may_match(pattern, value.arg) => {
                        picked.push(value.with(Partial::UNKNOWN, Truth::Maybe));
                    }
                    (Truth::No, _) => {}
                    (holds, text) => {
                        picked.push(value.with(text, holds));
                        if holds.is_certain() {
                            break;
                        }
                    }
                }
            }
        }
        picked
    }

    /// Whether the marks before a pattern's `{}` may be part of a name that is not known.
    fn name_may_match(&mut self, pattern: &str, word: Arg<'a>) -> bool {
        if word.text.is_known() {
            return false;
        }
        let Some((before, _)) = search::split_around(pattern, "{}") else { return false };
        let mut marks = before.chars().rev();
        let Some(last) = marks.next().filter(is_separator) else { return false };
        let (start, prefix) = (before.split('*').next().unwrap_or_default(), word.text.known_prefix());
        (start.starts_with(prefix) || prefix.starts_with(start))
            && marks
                .filter(is_separator)
                .all(|mark| word.text.surely_contains(mark) || self.may_hide_mark(word, mark, false))
            && self.may_hide_mark(word, last, before.len() == 1)
    }
}

/// Whether programs take words apart at this character, though a file's name may hold it.
fn is_separator(c: &char) -> bool {
    c.is_ascii_punctuation() && !matches!(c, '*' | '/' | '.')
}

/// Whether `text` matches, and the part under the pattern's `{}`.
fn pick<'t>(pattern: &str, text: Partial<'t>) -> (Truth, Partial<'t>) {
    let Some((before, after)) = search::split_around(pattern, "{}") else {
        return (wildcard::compare(pattern, text), text);
    };
    if let (Some(known), Some(mark)) = (text.known(), before.bytes().next_back())
        && mark != b'*'
        && !search::has_byte(known, mark)
    {
        return (Truth::No, text);
    }
    match find_part(before, after, text.encoded()).map(|(start, part)| (start, Partial::new(part))) {
        // The separator could also lie inside what is not known.
        Some((start, part)) if text.has_any() && !part.has_any() && text.known_prefix().len() < start => {
            (Truth::Yes, Partial::UNKNOWN)
        }
        Some((_, part)) => (Truth::Yes, part),
        // Hashes and numbers hold no separator, and names are looked up by the caller.
        None if text.has_any() && wildcard::compare(&format!("{before}*{after}"), text).is_possible() => {
            (Truth::Maybe, Partial::UNKNOWN)
        }
        None => (Truth::No, text),
    }
}

/// The first part of `text` that lies between matches of the two patterns, and where it starts.
fn find_part<'t>(before: &str, after: &str, text: &'t str) -> Option<(usize, &'t str)> {
    let mut pieces = before.split(['*']);
    let start = text.strip_prefix(pieces.next().unwrap_or_default())?;
    let rest =
        pieces.try_fold(start, |rest, piece| search::split_around(rest, piece).map(|(_, rest)| rest))?;
    let part = match after.split_once('*') {
        None => rest.strip_suffix(after),
        Some((closer, _)) => rest
            .match_indices(closer)
            .take(64)
            .find_map(|(at, _)| wildcard::matches(after, rest.get(at..)?).then(|| rest.get(..at))?),
    };
    Some((text.len() - rest.len(), part?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_picks_its_part() {
        for (pattern, text, part) in [
            ("@{}", "@f", "f"),
            ("*=@{}", "a=@b=@c", "b=@c"),
            ("{}:*", "h:a:b", "h"),
            ("*:{}", "HEAD:a:b", "a:b"),
            ("*:*", "a:b", "a:b"),
        ] {
            assert_eq!(pick(pattern, text.into()), (Truth::Yes, part.into()), "{pattern} {text}");
        }
        assert_eq!(pick("@{}", "f".into()).0, Truth::No);
        assert_eq!(pick("@{}", Partial::UNKNOWN), (Truth::Maybe, Partial::UNKNOWN));
    }
}
