//! `[[ … ]]`.

use bumpalo::collections::Vec;

use super::cursor::Reserved;
use super::error::Parsed;
use super::parser::Parser;
use super::parts::{Quoting, bare_text};
use super::{CommandKind, Part, Test, Word};

const NO_OPERAND: &str = "an operand is missing in `[[ … ]]`";

impl<'a> Parser<'a> {
    /// Reads what follows `[[`.
    pub fn conditional(&mut self) -> Parsed<CommandKind<'a>> {
        let mut tests = Vec::new_in(self.arena);
        self.tests(&mut tests)?;
        if !self.eat_reserved(Reserved::CloseTest) {
            return Err(self.error("a `]]` is missing"));
        }
        Ok(CommandKind::Test(tests.into_bump_slice()))
    }

    fn tests(&mut self, tests: &mut Vec<'a, Test<'a>>) -> Parsed<()> {
        loop {
            self.skip_lines()?;
            let start = self.source.at;
            if self.eat_reserved(Reserved::Bang) {
                continue;
            } else if self.eat(b'(') {
                self.enter()?;
                self.tests(tests)?;
                self.closing_parenthesis(start)?;
                self.leave();
            } else {
                tests.push(self.test()?);
            }
            self.skip_lines()?;
            if !self.eat_pair(b'&', b'&') && !self.eat_pair(b'|', b'|') {
                return Ok(());
            }
        }
    }

    fn test(&mut self) -> Parsed<Test<'a>> {
        let left = self.test_operand("")?;
        if let Some(operator) = bare_text(&left).filter(|text| is_unary(text)) {
            return Ok(Test::Unary { operator, operand: self.test_operand(operator)? });
        }
        if matches!(self.next_token(), b'&' | b'|' | b')') || self.at_end_of_tests() {
            return Ok(Test::Unary { operator: "-n", operand: left });
        }
        let start = self.source.at;
        let operator = if self.at_word() {
            bare_text(&self.word()?).filter(|text| is_binary(text))
        } else {
            matches!(self.peek(), b'<' | b'>').then(|| self.raw_character())
        };
        let operator =
            operator.ok_or_else(|| self.error_from(start, "an operator is missing in `[[ … ]]`"))?;
        Ok(Test::Binary { left, operator, right: self.test_operand(operator)? })
    }

    fn at_end_of_tests(&self) -> bool {
        matches!(self.reserved(), Some((Reserved::CloseTest, _)))
    }

    /// A word, which after some operators goes on through the groups of a pattern.
    fn test_operand(&mut self, operator: &str) -> Parsed<Word<'a>> {
        self.next_token();
        if self.at_end_of_tests() {
            return Err(self.error(NO_OPERAND));
        }
        let (is_regex, is_pattern) = (operator == "=~", matches!(operator, "=" | "==" | "!="));
        let (mut parts, start) = (self.parts(), self.source.at);
        loop {
            self.word_parts(&mut parts)?;
            let opens_extglob =
                matches!(parts.last(), Some(Part::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']));
            match self.peek() {
                b'(' if is_regex || (is_pattern && opens_extglob) => {
                    self.bracketed(&mut parts, b'(', b')')?
                }
                b'|' if is_regex => self.push_byte(&mut parts, Quoting::None)?,
                _ if parts.is_empty() => return Err(self.error(NO_OPERAND)),
                _ => return self.finish(parts, start),
            }
        }
    }
}

fn is_unary(operator: &str) -> bool {
    matches!(operator.as_bytes(), [b'-', letter] if b"abcdefghknoprstuvwxzGLNORS".contains(letter))
}

fn is_binary(operator: &str) -> bool {
    matches!(
        operator,
        "=" | "==" | "!=" | "=~" | "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge" | "-nt" | "-ot" | "-ef"
    )
}
