//! Assignments and arrays.

use bumpalo::collections::Vec;

use super::class::{BREAK, END, NAME, after_name, starts_name};
use super::error::Parsed;
use super::parser::{Checkpoint, Parser};
use super::parts::Parts;
use super::{ArrayItem, Assignment, Part, Word};

const UNCLEAR_SUBSCRIPT: &str = "bash may or may not take this `[` for a subscript";

/// What stands before or at a command's name.
pub(super) enum Leading<'a> {
    Assignment(Assignment<'a>),
    Word(Word<'a>),
}

impl<'a> Parser<'a> {
    /// The byte after the variable name at the cursor, and its offset.
    fn byte_after_name(&self) -> Option<(u8, usize)> {
        let mut next = self.byte_from(self.source.at);
        if !starts_name(next.0) {
            return None;
        }
        while NAME.has(next.0) {
            next = self.byte_from(next.1 + 1);
        }
        Some(next)
    }

    /// Whether the text starts with `name=`, `name+=` or `name[`.
    pub fn at_assignment(&self) -> bool {
        match self.byte_after_name() {
            Some((b'+', at)) => self.byte_from(at + 1).0 == b'=',
            next => matches!(next, Some((b'=' | b'[', _))),
        }
    }

    /// Fails at `name[`, for the odd places in which bash may let blanks follow it within a word.
    pub fn refuse_subscript(&self) -> Parsed<()> {
        match self.byte_after_name() {
            Some((b'[', _)) => Err(self.error(UNCLEAR_SUBSCRIPT)),
            _ => Ok(()),
        }
    }

    /// Reads the word for which `at_assignment` holds.
    #[cold]
    pub fn assignment_or_word(&mut self, after_redirect: bool) -> Parsed<Leading<'a>> {
        let start = self.source.at;
        let name = self.name();
        let mut subscript = None;
        if self.peek() == b'[' {
            let bracket = self.checkpoint();
            subscript = Some(&*self.arena.alloc(self.subscript()?));
            if after_redirect && self.slice(bracket.at, self.source.at).bytes().any(|byte| BREAK.has(byte)) {
                return Err(self.error_from(start, UNCLEAR_SUBSCRIPT));
            }
            if !self.at_assignment_operator() {
                let parts = Vec::from_iter_in([Part::Bare(name)], self.arena);
                return self.reread_as_word(parts, start, bracket).map(Leading::Word);
            }
        }
        let append = self.eat(b'+');
        self.differs_in_posix |= append;
        self.eat(b'=');
        let (mut parts, value_start) = (self.parts(), self.source.at);
        if self.byte_from(value_start).0 == b'(' {
            self.array(&mut parts, after_redirect)?;
        }
        let value = self.rest_of_word(parts, value_start)?;
        Ok(Leading::Assignment(Assignment { name, subscript, append, value, span: self.span_from(start) }))
    }

    fn at_assignment_operator(&mut self) -> bool {
        self.peek() == b'=' || (self.peek() == b'+' && self.peek_second() == b'=')
    }

    /// Reads again, as a glob, brackets that turned out to be no subscript.
    fn reread_as_word(
        &mut self,
        mut parts: Parts<'a>,
        start: usize,
        bracket: Checkpoint,
    ) -> Parsed<Word<'a>> {
        self.rewind(bracket)?;
        self.bracketed(&mut parts, b'[', b']')?;
        self.rest_of_word(parts, start)
    }

    /// Adds the array at the cursor to an argument such as `name=`.
    #[cold]
    pub fn array_argument(&mut self, word: Word<'a>, start: usize) -> Parsed<Word<'a>> {
        let is_target = match word.parts {
            [Part::Bare(text)] if matches!(after_name(text), Some("=" | "+=")) => true,
            [Part::Bare(first), ..] if after_name(first).is_some_and(|rest| rest.starts_with('[')) => {
                matches!(word.parts.last(), Some(Part::Bare(last)) if last.ends_with("]=") || last.ends_with("]+="))
            }
            _ => false,
        };
        if !is_target {
            return Ok(word);
        }
        let mut parts = Vec::from_iter_in(word.parts.iter().copied(), self.arena);
        self.array(&mut parts, false)?;
        self.rest_of_word(parts, start)
    }

    fn array(&mut self, parts: &mut Parts<'a>, after_redirect: bool) -> Parsed<()> {
        let start = self.source.at;
        self.enter()?;
        self.eat(b'(');
        let mut items = Vec::new_in(self.arena);
        loop {
            match self.next_token() {
                b')' => break,
                END => return Err(self.error_from(start, "a parenthesis is never closed")),
                b'\n' if self.has_pending_heredocs() => {
                    return Err(self.error("a heredoc starts inside an array"));
                }
                b'\n' => self.bump(),
                b'[' => items.push(self.bracketed_item()?),
                _ if self.at_word() => {
                    if after_redirect {
                        self.refuse_subscript()?;
                    }
                    items.push(ArrayItem { subscript: None, value: self.word()? });
                }
                _ => return Err(self.unexpected()),
            }
        }
        self.bump();
        self.leave();
        self.push(parts, Part::Array(items.into_bump_slice()))?;
        if self.at_word() {
            self.push(parts, Part::Unreadable("text after an array turns it into a string"))?;
        }
        Ok(())
    }

    fn bracketed_item(&mut self) -> Parsed<ArrayItem<'a>> {
        let bracket = self.checkpoint();
        let mut subscript = self.subscript()?;
        let has_escape = self.slice(bracket.at, self.source.at).contains('\\');
        let has_dollar = |part: &Part<'_>| matches!(part, Part::Quoted(text) if text.contains('$'));
        if has_escape || subscript.parts.iter().any(has_dollar) {
            subscript = self.extended(subscript, Part::Unreadable("bash expands an item's subscript twice"));
        }
        let mut parts = self.parts();
        if !self.at_assignment_operator() {
            return Ok(ArrayItem {
                subscript: None,
                value: self.reread_as_word(parts, bracket.at, bracket)?,
            });
        }
        if self.eat(b'+') {
            self.push(&mut parts, Part::Unreadable("an item of an array is added to with `+=`"))?;
        }
        self.eat(b'=');
        Ok(ArrayItem { subscript: Some(subscript), value: self.rest_of_word(parts, self.source.at)? })
    }
}
