//! Finding places in shell text that need not parse.

use std::ops::Range;

pub const QUOTING: [char; 3] = ['\'', '"', '\\'];
const LONGEST_COMMAND: usize = 16 << 10;

/// Each stretch that could be the name of a program, option or variable, with its start.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let placed = pieces.scan(0, |next, word| {
        let start = std::mem::replace(next, *next + word.len() + 1);
        Some((start, word))
    });
    placed.filter(|(_, word)| !word.is_empty())
}

/// The simple command that starts at `start`. It ends at an operator, or with the string that it stands in.
pub fn simple_command(text: &str, start: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    let enclosing = bytes.get(..start).and_then(<[u8]>::last).filter(|byte| matches!(byte, b'\'' | b'"'));
    let (mut at, mut depth) = (start, 0_usize);
    while let Some(rest @ [byte, after @ ..]) = bytes.get(at..).filter(|_| at - start < LONGEST_COMMAND) {
        match rest {
            [b'\\', _, ..] | [b'<' | b'>', b'&', ..] => at += 1,
            [b'\'' | b'"', ..] => match after.iter().take(LONGEST_COMMAND).position(|other| other == byte) {
                Some(length) if enclosing != Some(byte) => at += length + 1,
                _ => break,
            },
            [b'(', ..] => depth += 1,
            [b')', ..] if depth > 0 => depth -= 1,
            [b'<', b'<', ..] | [b')' | b';' | b'&' | b'|' | b'`' | b'\n', ..] if depth == 0 => break,
            _ => {}
        }
        at += 1;
    }
    start..(at..text.len()).find(|end| text.is_char_boundary(*end)).unwrap_or(text.len())
}

/// The places that spell `value`, but for quotes and backslashes.
pub fn spellings(text: &str, value: &str) -> Vec<Range<usize>> {
    let is_kept = |byte: &u8| !QUOTING.contains(&char::from(*byte));
    let (offsets, bare): (Vec<usize>, Vec<u8>) =
        text.bytes().enumerate().filter(|(_, byte)| is_kept(byte)).unzip();
    let value: Vec<u8> = value.bytes().filter(is_kept).collect();
    let finder = memchr::memmem::Finder::new(&value);
    // They may overlap, as in `-ppp`.
    let next_from = |from: usize| Some(from + finder.find(bare.get(from..)?)?);
    let starts = std::iter::successors(next_from(0), |start| next_from(start + 1));
    let range_from =
        |start: usize| Some(*offsets.get(start)?..offsets.get((start + value.len()).checked_sub(1)?)? + 1);
    starts.take(1024).filter_map(range_from).collect()
}

/// The quoted values of secret names that hold a shell operator, and so look like more than a value.
pub fn quoted_values(text: &str, is_secret_name: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let value_after = |(start, name): (usize, &str)| {
        let rest = text.get(start + name.len()..)?.strip_prefix(['=', ' '])?;
        let quote = rest.chars().next().filter(|c| matches!(c, '\'' | '"'))?;
        let (value, _) = rest.get(1..)?.split_once(quote)?;
        let is_literal = quote == '\'' || !value.contains(['$', '`']);
        let is_one_word = !value.contains(char::is_whitespace);
        let start = text.len() - rest.len() + 1;
        (is_literal && is_one_word && value.contains(|c| "`;&|<>(\\$".contains(c)) && is_secret_name(name))
            .then_some(start..start + value.len())
    };
    words(text).filter_map(value_after).take(256).collect()
}
