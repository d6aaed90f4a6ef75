//! `$'…'` strings.

use bumpalo::collections::Vec;

use super::Part;
use super::error::Parsed;
use super::parser::Parser;
use super::parts::Parts;

impl<'a> Parser<'a> {
    pub fn ansi_c_quoted(&mut self) -> Parsed<Part<'a>> {
        let opening = self.source.at;
        self.differs_in_posix = true;
        self.eat_pair(b'$', b'\'');
        let start = self.source.at;
        loop {
            let Some(length) = memchr::memchr2(b'\\', b'\'', self.raw_rest()) else {
                return Err(self.error_from(opening, "a single quote is never closed"));
            };
            self.source.at += length;
            if self.raw_at(self.source.at) == b'\'' {
                break;
            }
            self.escaped();
        }
        let raw = self.slice(start, self.source.at);
        self.bump();
        let mut bytes = Vec::with_capacity_in(raw.len(), self.arena);
        decode(raw.as_bytes(), &mut bytes);
        self.check_escapes(raw, &bytes, opening);
        bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(bytes.len()));
        Ok(str::from_utf8(bytes.into_bump_slice()).map_or(Part::Bytes, Part::Quoted))
    }

    /// Inside `${…}` and arithmetic, bash may put the decoded text back without quotes and expand
    /// it, and in a heredoc it may not decode it at all.
    pub fn nested_ansi_c_quoted(&mut self, parts: &mut Parts<'a>) -> Parsed<()> {
        let part = match self.ansi_c_quoted()? {
            Part::Quoted(text)
                if !self.scope.expanded_only
                    && !text.contains(['$', '`', '\\', '"', '\'', '}', '(', ')', '[', ']', '<', '>']) =>
            {
                Part::Quoted(text)
            }
            _ => Part::Unreadable("bash may expand the text of this `$'…'` string"),
        };
        self.push(parts, part)
    }
}

fn decode(mut rest: &[u8], out: &mut Vec<'_, u8>) {
    while let Some(byte) = take(&mut rest) {
        if byte == b'\\' { decode_escape(&mut rest, out) } else { out.push(byte) }
    }
}

fn decode_escape(rest: &mut &[u8], out: &mut Vec<'_, u8>) {
    if let Some(value) = number(rest, 8, 3) {
        return out.push(low_byte(value));
    }
    let Some(letter) = take(rest) else { return out.push(b'\\') };
    let byte = match letter {
        b'a' => Some(0x07),
        b'b' => Some(0x08),
        b'e' | b'E' => Some(0x1b),
        b'f' => Some(0x0c),
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'v' => Some(0x0b),
        b'\\' | b'\'' | b'"' | b'?' => Some(letter),
        b'x' if skip(rest, b'{') => {
            let value = number(rest, 16, usize::MAX).unwrap_or(0);
            skip(rest, b'}');
            Some(low_byte(value))
        }
        b'x' => number(rest, 16, 2).map(low_byte),
        b'u' | b'U' => match number(rest, 16, if letter == b'u' { 4 } else { 8 }) {
            Some(value) => return push_code_point(value, out),
            None => None,
        },
        b'c' => take(rest).map(|key| {
            if key == b'\\' {
                skip(rest, b'\\');
            }
            if key == b'?' { 0x7f } else { key & 0x1f }
        }),
        _ => None,
    };
    match byte {
        Some(byte) => out.push(byte),
        None => out.extend_from_slice(&[b'\\', letter]),
    }
}

fn push_code_point(value: u32, out: &mut Vec<'_, u8>) {
    const NEVER_IN_UTF8: u8 = 0xff;
    match char::from_u32(value) {
        Some(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        // Bash writes nothing for a value that even six bytes cannot encode.
        None if value >= 1 << 31 => {}
        None => out.push(NEVER_IN_UTF8),
    }
}

fn number(rest: &mut &[u8], radix: u32, most_digits: usize) -> Option<u32> {
    let mut value = None;
    for _ in 0..most_digits {
        let Some(digit) = rest.first().and_then(|&byte| char::from(byte).to_digit(radix)) else { break };
        value = Some(value.unwrap_or(0_u32).wrapping_mul(radix).wrapping_add(digit));
        take(rest);
    }
    value
}

fn low_byte(value: u32) -> u8 {
    let [low, ..] = value.to_le_bytes();
    low
}

fn take(rest: &mut &[u8]) -> Option<u8> {
    rest.split_off_first().copied()
}

fn skip(rest: &mut &[u8], byte: u8) -> bool {
    rest.first() == Some(&byte) && take(rest).is_some()
}
