//! Writes a word so that the policy language reads it back as itself.
//!
//! As in a compiled word, `*` is any text and [`LITERAL_STAR`] is a star.

use std::borrow::Cow;

use super::encoding::LITERAL_STAR;
use super::printable;

/// The grammar's `rule_keyword`s, which a rule refuses as bare words in any case.
const RULE_KEYWORDS: [&str; 4] = ["except", "because", "when", "unless"];

pub fn quoted(word: &str) -> String {
    let escaped = word.replace('\\', r"\\").replace('"', "\\\"").replace(LITERAL_STAR, r"\*");
    format!("\"{}\"", printable(&escaped))
}

/// The word for a rule, in quotes unless it is plain.
pub fn bare_or_quoted(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=+@".contains(c);
    let is_keyword = RULE_KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word));
    if is_keyword || matches!(word, "" | "//") || !word.chars().all(is_plain) {
        quoted(word).into()
    } else {
        word.into()
    }
}
