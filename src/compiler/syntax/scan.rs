//! Passes over raw text that need to know only where its strings and comments are.

use crate::compiler::limits::{Budget, NESTING, TABLE_WORDS, WORDS_OF_LINE, too_many_words};
use crate::compiler::problem::{Fallible, Problem, Site};
use crate::model::{Span, partial};

/// Where a byte stands. It must agree with the grammar, or the depth of blocks would be miscounted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Code,
    Quoted,
    Escape,
    Raw,
    Comment,
}

impl Within {
    fn after(self, byte: u8) -> Self {
        match (self, byte) {
            (_, b'\n') | (Self::Quoted, b'"') | (Self::Raw, b'\'') => Self::Code,
            (Self::Code, b'"') | (Self::Escape, _) => Self::Quoted,
            (Self::Code, b'\'') => Self::Raw,
            (Self::Code, b'#') => Self::Comment,
            (Self::Quoted, b'\\') => Self::Escape,
            _ => self,
        }
    }
}

/// Refuses what the parser must not meet: deep blocks, too many words and forbidden characters.
pub fn check(text: &str, file: u32, budget: &Budget) -> Fallible<()> {
    let (mut within, mut depth, mut in_word) = (Within::Code, 0_usize, false);
    let mut line_cost = WORDS_OF_LINE;
    // A list is counted here, since parsing a long one would take longer than a limit may.
    let (mut commas, mut after_comma) = (0, false);
    for (offset, &byte) in text.as_bytes().iter().enumerate() {
        let at = |length| Site { file, span: Span::new(offset, offset + length) };
        match byte {
            b'\r' if text.as_bytes().get(offset + 1) != Some(&b'\n') => {
                return Err(Problem::new(at(1), "a carriage return without a line feed")
                    .help("save the file with LF or CRLF line endings"));
            }
            b'\n' => (line_cost, commas) = (WORDS_OF_LINE, if after_comma { commas } else { 0 }),
            b'\t' | b'\r' => {}
            ..b' ' | 0x7F => {
                return Err(Problem::new(
                    at(1),
                    format!("the control character U+{byte:04X} cannot be in a policy"),
                )
                .help(format!("remove it, or write \\u{{{byte:x}}} in double quotes")));
            }
            0xF4 => return Err(reserved_character(at(partial::STAR.len_utf8()))),
            _ => {}
        }
        if within == Within::Code {
            let continues_word =
                byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/' | 0x80..);
            // The comma after a word is free, so that a list counts as its words.
            let is_free = byte.is_ascii_whitespace() || (in_word && (continues_word || byte == b','));
            if !is_free {
                budget.spend(1 + std::mem::take(&mut line_cost), at(0))?;
            }
            if !byte.is_ascii_whitespace() && byte != b'#' {
                after_comma = byte == b',';
                commas = if byte == b']' { 0 } else { commas + usize::from(after_comma) };
            }
            if commas > TABLE_WORDS {
                return Err(too_many_words(at(1)));
            }
            in_word = continues_word || matches!(byte, b'"' | b'\'');
            depth = (depth + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
            if depth > NESTING {
                return Err(Problem::limit(at(1), format!("blocks may be nested at most {NESTING} deep")));
            }
        }
        within = within.after(byte);
    }
    Ok(())
}

pub fn reserved_character(at: Site) -> Problem {
    Problem::new(at, "characters from U+100000 up cannot be in a policy").help("match it with `*`")
}

/// A statement's text without comments, and with single spaces between its words.
pub fn one_line(text: &str) -> String {
    let (mut line, mut within, mut spaced) = (String::with_capacity(text.len()), Within::Code, false);
    for c in text.chars() {
        let before = within;
        within = within.after(u8::try_from(c).unwrap_or(u8::MAX));
        if within == Within::Comment || (within == Within::Code && c.is_ascii_whitespace()) {
            spaced = true;
            continue;
        }
        let hugs = before == Within::Code && (line.ends_with('[') || matches!(c, ']' | ','));
        if std::mem::take(&mut spaced) && !hugs {
            line.push(' ');
        }
        line.push(c);
    }
    line
}
