//! Overlaps and instances of words in which `*` is any text.

use crate::authoring::extent::word_includes;
use crate::model::encoding::LITERAL_STAR;

/// What stands for a `*`, an operand or a file's name in a made-up request.
pub const FILLER: &str = "example";

pub fn instance(pattern: &str, filler: &str) -> String {
    pattern.replace('*', filler).replace(LITERAL_STAR, "*")
}

/// A pattern whose words both match, or `None` if no word does.
pub fn overlap(one: &str, other: &str) -> Option<String> {
    if word_includes(one, other) {
        return Some(other.to_owned());
    }
    if word_includes(other, one) {
        return Some(one.to_owned());
    }
    let ((start, middle, end), (other_start, other_middle, other_end)) = (parts(one)?, parts(other)?);
    let (start, other_start) = longer_first(start, other_start);
    let (end, other_end) = longer_first(end, other_end);
    (start.starts_with(other_start) && end.ends_with(other_end))
        .then(|| [start, middle, other_middle, "*", end].concat())
}

/// What stands before the first `*`, between that and the last, and after it.
fn parts(pattern: &str) -> Option<(&str, &str, &str)> {
    let (start, rest) = pattern.split_once('*')?;
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    Some((start, middle, end))
}

fn longer_first<'w>(one: &'w str, other: &'w str) -> (&'w str, &'w str) {
    if one.len() >= other.len() { (one, other) } else { (other, one) }
}

/// The word as bash must be given it, with a leading `~/` left to expand.
pub fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=+@%,".contains(c);
    match word.strip_prefix("~/") {
        _ if word == "~" || (!word.is_empty() && word.chars().all(is_plain)) => word.to_owned(),
        Some(rest) => format!("~/{}", quoted(rest)),
        None => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::authoring::extent::words_are_apart;
    use crate::model::wildcard;

    proptest! {
        #[test]
        fn inclusion_and_overlap_agree_with_matching(one in "[ab*]{0,4}", other in "[ab*]{0,4}", word in "[ab]{0,5}") {
            let matches = |pattern: &str, word: &str| wildcard::matches(pattern, word);
            prop_assert!(!word_includes(&one, &other) || !matches(&other, &word) || matches(&one, &word));
            prop_assert_eq!(words_are_apart(&one, &other), overlap(&one, &other).is_none());
            match overlap(&one, &other).map(|shared| instance(&shared, "x")) {
                Some(shared) => prop_assert!(matches(&one, &shared) && matches(&other, &shared)),
                None => prop_assert!(!(matches(&one, &word) && matches(&other, &word))),
            }
        }
    }
}
