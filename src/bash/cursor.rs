//! Reading bytes, blanks and reserved words.
//!
//! Bash drops a backslash and newline nearly everywhere before it looks at the text, even inside an
//! operator. So does every method here, unless its name says `raw`.

use bumpalo::collections::String;

use super::class::{BREAK, Class, END, NAME};
use super::error::Parsed;
use super::parser::Parser;

/// A word that is syntax where a command could start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reserved {
    Bang,
    Case,
    CloseBrace,
    CloseTest,
    Coproc,
    Do,
    Done,
    Elif,
    Else,
    Esac,
    Fi,
    For,
    Function,
    If,
    In,
    OpenBrace,
    OpenTest,
    Select,
    Then,
    Time,
    Until,
    While,
}

impl Reserved {
    fn of(word: &[u8]) -> Option<Self> {
        Some(match word {
            b"!" => Self::Bang,
            b"case" => Self::Case,
            b"}" => Self::CloseBrace,
            b"]]" => Self::CloseTest,
            b"coproc" => Self::Coproc,
            b"do" => Self::Do,
            b"done" => Self::Done,
            b"elif" => Self::Elif,
            b"else" => Self::Else,
            b"esac" => Self::Esac,
            b"fi" => Self::Fi,
            b"for" => Self::For,
            b"function" => Self::Function,
            b"if" => Self::If,
            b"in" => Self::In,
            b"{" => Self::OpenBrace,
            b"[[" => Self::OpenTest,
            b"select" => Self::Select,
            b"then" => Self::Then,
            b"time" => Self::Time,
            b"until" => Self::Until,
            b"while" => Self::While,
            _ => return None,
        })
    }

    pub fn ends_list(self) -> bool {
        use Reserved::{CloseBrace, Do, Done, Elif, Else, Esac, Fi, Then};
        matches!(self, CloseBrace | Do | Done | Elif | Else | Esac | Fi | Then)
    }
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn raw_at(&self, at: usize) -> u8 {
        self.source.text.as_bytes().get(at).copied().unwrap_or(END)
    }

    #[inline]
    pub fn raw_rest(&self) -> &'a [u8] {
        self.source.text.as_bytes().get(self.source.at..).unwrap_or_default()
    }

    #[inline]
    pub fn slice(&self, start: usize, end: usize) -> &'a str {
        let text = self.source.text.get(start..end);
        debug_assert!(text.is_some(), "{start}..{end} is not a range of characters");
        text.unwrap_or_default()
    }

    pub fn character_length(&self) -> usize {
        let rest = self.source.text.get(self.source.at..).unwrap_or_default();
        rest.chars().next().map_or(0, char::len_utf8)
    }

    pub fn raw_character(&mut self) -> &'a str {
        let start = self.source.at;
        self.source.at += self.character_length();
        self.slice(start, self.source.at)
    }

    /// Takes the byte at the cursor and all after it up to the next in `stop`.
    #[inline]
    pub fn raw_run(&mut self, stop: &Class) -> &'a str {
        let start = self.source.at;
        let rest = self.raw_rest().get(1..).unwrap_or_default();
        self.source.at += 1 + rest.iter().position(|&byte| stop.has(byte)).unwrap_or(rest.len());
        self.slice(start, self.source.at)
    }

    /// The first byte from `at` on that is no line continuation, and its offset.
    #[inline]
    pub fn byte_from(&self, mut at: usize) -> (u8, usize) {
        loop {
            let byte = self.raw_at(at);
            if byte != b'\\' || self.raw_at(at + 1) != b'\n' {
                return (byte, at);
            }
            at += 2;
        }
    }

    #[inline]
    pub fn peek(&mut self) -> u8 {
        let (byte, at) = self.byte_from(self.source.at);
        self.source.at = at;
        byte
    }

    /// The byte after the one that `peek` just gave.
    #[inline]
    pub fn peek_second(&self) -> u8 {
        self.byte_from(self.source.at + 1).0
    }

    /// Steps over the ASCII byte that `peek` just gave.
    #[inline]
    pub fn bump(&mut self) {
        self.source.at += 1;
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        // Not `at += usize::from(found)`: rustc 1.95 drops a comparison that is both cast and branched on.
        if self.peek() != byte {
            return false;
        }
        self.bump();
        true
    }

    pub fn eat_pair(&mut self, first: u8, second: u8) -> bool {
        self.peek() == first && self.peek_second() == second && self.eat(first) && self.eat(second)
    }

    /// Skips blanks and a comment, and gives the first byte of the next token.
    #[inline]
    pub fn next_token(&mut self) -> u8 {
        loop {
            match self.peek() {
                b' ' | b'\t' => self.bump(),
                b'#' => {
                    let rest = self.raw_rest();
                    self.source.at += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
                    self.free_texts += 1;
                }
                byte => return byte,
            }
        }
    }

    /// Like `next_token`, and also skips newlines and the heredocs that start after them.
    #[inline]
    pub fn skip_lines(&mut self) -> Parsed<u8> {
        loop {
            let byte = self.next_token();
            if byte != b'\n' {
                return Ok(byte);
            }
            self.bump();
            if self.has_pending_heredocs() {
                self.heredoc_bodies()?;
            }
        }
    }

    /// Whether a word stops before offset `at`. It goes on through `<(` and `>(`.
    #[inline]
    fn breaks_at(&self, at: usize) -> bool {
        match self.byte_from(at) {
            (b'<' | b'>', at) => self.byte_from(at + 1).0 != b'(',
            (byte, _) => BREAK.has(byte),
        }
    }

    #[inline]
    pub fn at_word(&self) -> bool {
        !self.breaks_at(self.source.at)
    }

    /// The reserved word at the cursor, and its end.
    pub fn reserved(&self) -> Option<(Reserved, usize)> {
        let mut word = [0; "function".len() + 1];
        let mut end = self.source.at;
        for length in 0..word.len() {
            let (byte, at) = self.byte_from(end);
            if BREAK.has(byte) {
                let reserved = Reserved::of(word.get(..length)?)?;
                return self.breaks_at(at).then_some((reserved, end));
            }
            *word.get_mut(length)? = byte;
            end = at + 1;
        }
        None
    }

    pub fn eat_reserved(&mut self, wanted: Reserved) -> bool {
        self.next_token();
        let Some((_, end)) = self.reserved().filter(|&(found, _)| found == wanted) else { return false };
        self.source.at = end;
        true
    }

    /// Takes the next word if it is exactly the unquoted `wanted`.
    pub fn eat_word(&mut self, wanted: &str) -> bool {
        self.next_token();
        let start = self.source.at;
        let found = wanted.bytes().all(|byte| self.eat(byte)) && !self.at_word();
        if !found {
            self.source.at = start;
        }
        found
    }

    /// Takes letters, digits and underscores.
    pub fn name(&mut self) -> &'a str {
        let start = self.source.at;
        let mut continued = false;
        loop {
            self.source.at += self.raw_rest().iter().take_while(|&&byte| NAME.has(byte)).count();
            let (next, at) = self.byte_from(self.source.at);
            if !NAME.has(next) {
                break;
            }
            (self.source.at, continued) = (at, true);
        }
        let text = self.slice(start, self.source.at);
        if !continued {
            return text;
        }
        String::from_iter_in(text.chars().filter(|c| !matches!(c, '\\' | '\n')), self.arena).into_bump_str()
    }
}
