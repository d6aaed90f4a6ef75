//! Words, and the quotes and escapes in them.

use super::class::{BRACKETED_SPECIAL, BREAK, END, QUOTED_SPECIAL, WORD_SPECIAL};
use super::error::Parsed;
use super::parser::Parser;
use super::parts::{Parts, Quoting};
use super::{Part, Word};

impl<'a> Parser<'a> {
    /// The next token, which must be a word.
    pub fn required_word(&mut self, missing: &'static str) -> Parsed<Word<'a>> {
        self.next_token();
        if self.at_word() { self.word() } else { Err(self.error(missing)) }
    }

    /// The word that starts at the cursor.
    #[inline]
    pub fn word(&mut self) -> Parsed<Word<'a>> {
        let start = self.source.at;
        if WORD_SPECIAL.has(self.raw_at(start)) {
            return self.rest_of_word(self.parts(), start);
        }
        let text = Part::Bare(self.raw_run(&WORD_SPECIAL));
        if !self.at_word() {
            self.count(2)?;
            return Ok(Word { parts: self.arena.alloc([text]), span: self.span_from(start) });
        }
        let mut parts = Parts::with_capacity_in(2, self.arena);
        self.push(&mut parts, text)?;
        self.rest_of_word(parts, start)
    }

    /// Takes a word that is plain text and that no redirection, array or quote touches, as most arguments are.
    #[inline]
    pub fn plain_word(&mut self) -> Parsed<Option<Word<'a>>> {
        let (start, rest) = (self.source.at, self.raw_rest());
        let length = rest.iter().position(|byte| WORD_SPECIAL.has(*byte)).unwrap_or(rest.len());
        if length == 0 || !matches!(rest.get(length), None | Some(b' ' | b'\n' | b';' | b'|')) {
            return Ok(None);
        }
        self.source.at += length;
        self.count(2)?;
        let text = Part::Bare(self.slice(start, self.source.at));
        Ok(Some(Word { parts: self.arena.alloc([text]), span: self.span_from(start) }))
    }

    pub fn rest_of_word(&mut self, mut parts: Parts<'a>, start: usize) -> Parsed<Word<'a>> {
        self.word_parts(&mut parts)?;
        self.finish(parts, start)
    }

    /// Reads up to the next unquoted blank or operator.
    pub fn word_parts(&mut self, parts: &mut Parts<'a>) -> Parsed<()> {
        while self.at_word() {
            if WORD_SPECIAL.has(self.peek()) {
                self.unquoted_piece(parts)?;
            } else {
                let text = self.raw_run(&WORD_SPECIAL);
                self.push(parts, Part::Bare(text))?;
            }
        }
        Ok(())
    }

    /// Reads one quotation, escape, expansion or run of text outside quotes.
    pub fn unquoted_piece(&mut self, parts: &mut Parts<'a>) -> Parsed<()> {
        let part = match self.peek() {
            b'\'' => Part::Quoted(self.single_quoted()?),
            b'"' => return self.double_quoted(parts, Quoting::Double),
            b'`' => return self.backquoted(parts, Quoting::None),
            b'\\' => match self.escaped() {
                "" => Part::Unreadable("bash keeps or drops a final backslash, depending on how it is run"),
                character => Part::Quoted(character),
            },
            b'$' => match self.peek_second() {
                b'\'' => self.ansi_c_quoted()?,
                b'"' => {
                    self.differs_in_posix = true;
                    let start = self.source.at;
                    self.bump();
                    self.differs_in_zsh(start, "zsh keeps the `$` of `$\"…\"`");
                    return self.double_quoted(parts, Quoting::Double);
                }
                _ => return self.dollar(parts, Quoting::None),
            },
            b'<' | b'>' if self.peek_second() == b'(' => self.process_substitution()?,
            _ => Part::Bare(self.raw_run(&BRACKETED_SPECIAL)),
        };
        self.push(parts, part)
    }

    /// Reads from `open` to its `close` as unquoted text in which blanks and operators end nothing.
    pub fn bracketed(&mut self, parts: &mut Parts<'a>, open: u8, close: u8) -> Parsed<()> {
        let start = self.checkpoint();
        let mut depth = 0_usize;
        loop {
            let byte = self.peek();
            if byte == END {
                return Err(self.error_from(start.at, "a bracket is never closed"));
            } else if byte != open && byte != close {
                self.unquoted_piece(parts)?;
                continue;
            }
            self.push_byte(parts, Quoting::None)?;
            depth = if byte == open { depth + 1 } else { depth.saturating_sub(1) };
            if depth == 0 {
                break;
            }
        }
        let has_operator = || self.slice(start.at, self.source.at).bytes().any(|byte| BREAK.has(byte));
        if open == b'[' && has_operator() {
            return self.push(parts, Part::Unreadable("shells differ on where a word with `[` ends"));
        }
        self.check_brackets(parts, start, open, close)
    }

    /// The character after a backslash, or nothing at the end of the text.
    pub fn escaped(&mut self) -> &'a str {
        self.bump();
        self.raw_character()
    }

    pub fn single_quoted(&mut self) -> Parsed<&'a str> {
        let start = self.source.at + 1;
        let length = memchr::memchr(b'\'', self.raw_rest().get(1..).unwrap_or_default());
        let end = start + length.ok_or_else(|| self.error("a single quote is never closed"))?;
        self.source.at = end + 1;
        Ok(self.slice(start, end))
    }

    fn double_quoted(&mut self, parts: &mut Parts<'a>, quoting: Quoting) -> Parsed<()> {
        self.peek();
        let (start, before) = (self.source.at, parts.len());
        self.bump();
        loop {
            match self.peek() {
                END => return Err(self.error_from(start, "a double quote is never closed")),
                b'"' => break,
                b'\\' if quoting == Quoting::Fallback => {
                    let text = self.escaped();
                    self.push(parts, Part::Quoted(text))?;
                }
                b'\\' | b'$' | b'`' => self.quoted_expansion(parts, quoting)?,
                _ => {
                    let text = self.raw_run(&QUOTED_SPECIAL);
                    self.push(parts, Part::Quoted(text))?;
                }
            }
        }
        self.bump();
        if parts.len() == before { self.push(parts, Part::Quoted("")) } else { Ok(()) }
    }

    /// Reads to the end of the text, in which quotes are ordinary characters.
    pub fn expanded_text(&mut self, parts: &mut Parts<'a>, quoting: Quoting) -> Parsed<()> {
        self.scope.expanded_only = true;
        while self.peek() != END {
            let (start, rest) = (self.source.at, self.raw_rest());
            match memchr::memchr3(b'\\', b'$', b'`', rest).unwrap_or(rest.len()) {
                0 => self.quoted_expansion(parts, quoting)?,
                length => {
                    self.source.at += length;
                    self.push(parts, Part::Quoted(self.slice(start, start + length)))?;
                }
            }
        }
        Ok(())
    }

    /// Reads what starts with the backslash, `$` or backquote at the cursor, inside quotes.
    fn quoted_expansion(&mut self, parts: &mut Parts<'a>, quoting: Quoting) -> Parsed<()> {
        match self.peek() {
            b'$' => self.dollar(parts, quoting),
            b'`' => self.backquoted(parts, quoting),
            _ => {
                let start = self.source.at;
                let text = match (self.escaped(), quoting) {
                    (character @ ("$" | "`" | "\\"), _) | (character @ "}", Quoting::Fallback) => character,
                    ("\"", _) if quoting != Quoting::Heredoc => "\"",
                    _ => self.slice(start, self.source.at),
                };
                self.push(parts, Part::Quoted(text))
            }
        }
    }

    /// Reads one piece of arithmetic or of a quoted fallback. There, single quotes decide where
    /// the construct ends, yet stay in the text and stop no expansion.
    pub fn half_quoted_piece(&mut self, parts: &mut Parts<'a>, quoting: Quoting) -> Parsed<()> {
        match self.peek() {
            b'"' => self.double_quoted(parts, quoting),
            b'\'' => self.powerless_single_quotes(parts, quoting),
            b'$' if self.peek_second() == b'\'' => self.nested_ansi_c_quoted(parts),
            b'\\' | b'$' | b'`' => self.quoted_expansion(parts, quoting),
            _ => {
                let text = self.raw_run(&BRACKETED_SPECIAL);
                self.push(parts, Part::Quoted(text))
            }
        }
    }

    fn powerless_single_quotes(&mut self, parts: &mut Parts<'a>, quoting: Quoting) -> Parsed<()> {
        let start = self.source.at;
        let inside = self.single_quoted()?;
        let source = self.stretch(start, self.source.at);
        if let Err(message) = self.deferred(source, |parser| parser.expanded_text(parts, quoting))? {
            self.push(parts, Part::Unreadable(message))
        } else if inside.contains('"') || (quoting == Quoting::Fallback && inside.contains('}')) {
            self.push(parts, Part::Unreadable("shells differ on what these single quotes enclose"))
        } else {
            Ok(())
        }
    }
}
