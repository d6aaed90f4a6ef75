//! The paths that text given to unseen code names.

use crate::model::{Partial, encoding, search};

const LONGEST_PATH: usize = 4096;

#[inline]
fn ends_token(c: char) -> bool {
    let is_bracket = matches!(c, '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>');
    is_bracket || matches!(c, '"' | '\'' | '`' | ',' | ';' | ':' | '|' | '&' | '=' | '@') || c.is_whitespace()
}

/// The tokens that hold a slash of either kind. Few do, so each is found from its first slash outwards.
fn slashed_tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (before, after) = rest.split_at_checked(memchr::memchr2(b'/', b'\\', rest.as_bytes())?)?;
        let start = before.trim_end_matches(|c| !ends_token(c)).len();
        let end = before.len() + after.find(ends_token).unwrap_or(after.len());
        let token = rest.get(start..end);
        rest = rest.get(end..)?;
        token
    })
}

/// Gives `visit` each piece of `text` that could be a path, until it returns false: the whole text, an
/// `=` value, a quoted string, or a token with a slash.
pub fn named_paths<'t>(text: &'t str, mut visit: impl FnMut(&'t str) -> bool) {
    let mut offer = |piece: &'t str| {
        if !search::has_any_of(piece, [0, b'\n', encoding::LEAD_BYTE]) {
            return piece.is_empty() || piece.len() > LONGEST_PATH || visit(piece);
        }
        // The system takes a path to end at a NUL.
        let piece = piece.split_once('\0').map_or(piece, |(start, _)| start);
        // What comes before an unknown part still names its folder.
        let piece = if Partial::new(piece).is_known() {
            piece
        } else {
            Partial::new(piece).known_prefix().rsplit_once('/').map_or("", |(folder, _)| folder)
        };
        piece.is_empty() || piece.len() > LONGEST_PATH || piece.contains('\n') || visit(piece)
    };
    let is_short_option = text.starts_with('-') && !text.starts_with("--");
    let values = [
        search::split_at_first(text, b'=').map(|(_, value)| value.trim_start_matches('@')),
        text.strip_prefix('@'),
        text.get(2..).filter(|_| is_short_option),
    ];
    let whole = Some(text.trim_end_matches('\n')).filter(|_| !text.starts_with('-'));
    if !values.into_iter().chain([whole]).flatten().all(&mut offer) {
        return;
    }
    // An apostrophe can put the pairs out of step, so whatever lies between two marks counts.
    for mark in [b'"', b'\''].into_iter().filter(|mark| search::has_byte(text, *mark)) {
        let mut places = memchr::memchr_iter(mark, text.as_bytes());
        let mut last = places.next().unwrap_or_default();
        let between = places.filter_map(|at| text.get(std::mem::replace(&mut last, at) + 1..at));
        let is_path_like = |piece: &&str| !piece.starts_with([' ', ')', ']', ',', ':', ';', '}']);
        if !between.map(|piece| piece.trim_end_matches('\\')).filter(is_path_like).all(&mut offer) {
            return;
        }
    }
    slashed_tokens(text)
        .filter(|token| token.len() < text.len())
        .all(|token| offer(token.trim_end_matches('\\')));
}

#[cfg(test)]
mod tests {
    fn pieces(text: &str) -> Vec<String> {
        let mut pieces = Vec::new();
        super::named_paths(text, |piece| {
            pieces.push(piece.to_owned());
            true
        });
        pieces
    }

    #[test]
    fn values_strings_and_tokens_with_a_slash_are_named() {
        for (text, path) in [
            (".env", ".env"),
            ("--key=.env", ".env"),
            ("-f.env", ".env"),
            ("it's open('.env')", ".env"),
            ("load a/b now", "a/b"),
            ("a/b:/mnt", "a/b"),
        ] {
            assert!(pieces(text).contains(&path.to_owned()), "{text}");
        }
    }

    #[test]
    fn a_bare_word_in_code_is_not() {
        assert!(!pieces("import secrets").contains(&"secrets".to_owned()));
    }
}
