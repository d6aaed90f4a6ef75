//! Work on a text as a whole: the checks that precede parsing, and a statement on one line.

use pest::Parser;

use super::node::{Document, Grammar, Kind};
use crate::compiler::limits::{Budget, TABLE_WORDS, WORDS_OF_LINE, too_many_words};
use crate::compiler::problem::{Fallible, Problem, Site};
use crate::model::{Span, encoding};

/// Refuses the characters that may stand nowhere, not even in quotes or comments.
pub fn check_characters(document: &Document) -> Fallible<()> {
    let bytes = document.text.as_bytes();
    for (offset, &byte) in bytes.iter().enumerate() {
        let at = |length| document.site(offset, offset + length);
        return Err(match byte {
            b'\r' if bytes.get(offset + 1) != Some(&b'\n') => {
                Problem::new(at(1), "a carriage return without a line feed")
                    .help("save the file with LF or CRLF line endings")
            }
            b'\t' | b'\n' | b'\r' => continue,
            ..b' ' | 0x7F => {
                Problem::new(at(1), format!("the control character U+{byte:04X} cannot be in a policy"))
                    .help(format!("remove it, or write \\u{{{byte:x}}} in double quotes"))
            }
            encoding::LEAD_BYTE => reserved_character(at(encoding::STAR.len_utf8())),
            _ => continue,
        });
    }
    Ok(())
}

pub fn reserved_character(at: Site) -> Problem {
    Problem::new(at, "characters from U+100000 up cannot be in a policy").help("match it with `*`")
}

/// The text in pairs: what comes before a quoted piece or comment, and that piece or comment.
fn stretches(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (code, rest) = text.split_at_checked(text.find(['"', '\'', '#']).unwrap_or(text.len()))?;
        let verbatim = Grammar::parse(Kind::verbatim, rest).map_or(rest, |pairs| pairs.as_str());
        let is_done = text.is_empty();
        text = rest.get(verbatim.len()..)?;
        (!is_done).then_some((code, verbatim))
    })
}

/// The most that [`count_words`] can spend on these files, which is when each line has one mark.
pub fn most_words(bytes: usize, files: usize) -> usize {
    (bytes + files).div_ceil(2) * (1 + WORDS_OF_LINE)
}

/// Spends the file's words, marks and lines, so that a text past the limits is refused unparsed.
pub fn count_words(text: &str, file: u32, budget: &Budget) -> Fallible<()> {
    let (mut start, mut in_word, mut line_cost) = (0, false, WORDS_OF_LINE);
    let (mut commas, mut after_comma) = (0, false);
    for (code, verbatim) in stretches(text) {
        // A quoted piece or comment counts as the mark that opens it.
        for (offset, byte) in (start..).zip(code.bytes().chain(verbatim.bytes().take(1))) {
            let at = |length| Site { file, span: Span::new(offset, offset + length) };
            let is_letter =
                byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/' | 0x80..);
            // The comma after a word is free, so that a list counts as its words.
            let is_free = byte.is_ascii_whitespace() || (in_word && (is_letter || byte == b','));
            if !is_free {
                budget.spend(1 + std::mem::take(&mut line_cost), at(0))?;
            }
            match byte {
                b'\n' => (line_cost, commas) = (WORDS_OF_LINE, if after_comma { commas } else { 0 }),
                b' ' | b'\t' | b'\r' | b'#' => {}
                b',' => (commas, after_comma) = (commas + 1, true),
                b']' => (commas, after_comma) = (0, false),
                _ => after_comma = false,
            }
            if commas > TABLE_WORDS {
                return Err(too_many_words(at(1)));
            }
            in_word = is_letter || matches!(byte, b'"' | b'\'');
        }
        start += code.len() + verbatim.len();
    }
    Ok(())
}

/// A statement's text without comments, and with single spaces between its words.
pub fn one_line(text: &str) -> String {
    let is_untidy =
        |pair: &[u8]| matches!(pair, [b'\n' | b'\t', _] | [b' ' | b'[', b' '] | [b' ', b']' | b',']);
    if !text.as_bytes().windows(2).any(is_untidy) {
        return text.to_owned();
    }
    let (mut line, mut spaced) = (String::with_capacity(text.len()), false);
    for (code, verbatim) in stretches(text) {
        let kept = if verbatim.starts_with('#') { " " } else { verbatim };
        for piece in code.split_inclusive(|_| true).chain([kept]) {
            if piece.trim_ascii().is_empty() {
                spaced = true;
                continue;
            }
            if std::mem::take(&mut spaced) && !line.ends_with('[') && !matches!(piece, "]" | ",") {
                line.push(' ');
            }
            line.push_str(piece);
        }
    }
    line
}
