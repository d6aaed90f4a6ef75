//! `${…}`.

use super::arithmetic::Enclosure;
use super::class::{END, starts_name};
use super::error::Parsed;
use super::parser::Parser;
use super::parts::{Parts, Quoting};
use super::{Operation, Parameter, Part, Subscript, Word};

/// What the word after an operator is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    Fallback,
    QuotedFallback,
    /// A pattern or a replacement.
    Pattern,
    PatternBeforeSlash,
}

impl<'a> Parser<'a> {
    /// Reads from the `{` at the cursor; `start` is the offset of its `$`.
    pub fn braced_parameter(&mut self, parts: &mut Parts<'a>, quoting: Quoting, start: usize) -> Parsed<()> {
        self.enter()?;
        self.bump();
        let quoted = quoting.is_quoted();
        let first = self.peek();
        match self.parameter(quoted)? {
            Some(parameter) if self.eat(b'}') => {
                let continues_in_zsh = self.operation_differs_in_zsh(&parameter, quoted, start);
                let parameter = self.arena.alloc(Parameter {
                    continues_in_zsh,
                    span: self.span_from(start),
                    ..parameter
                });
                self.push(parts, Part::Parameter { parameter, quoted })?;
            }
            _ => self.bad_parameter(parts, quoted, first)?,
        }
        self.leave();
        Ok(())
    }

    fn bad_parameter(&mut self, parts: &mut Parts<'a>, quoted: bool, first: u8) -> Parsed<()> {
        let problem = match first {
            b'(' | b'=' | b'~' | b'^' | b'+' => "this `${…}` is zsh syntax",
            b' ' | b'\t' | b'\n' | b'|' => "`${ …; }` runs commands from bash 5.3 on",
            _ => "this `${…}` is not valid in bash",
        };
        self.push(parts, Part::Unreadable(problem))?;
        let rest = self.operand(if quoted { Operand::QuotedFallback } else { Operand::Pattern })?;
        parts.extend(rest.parts.iter().filter(|part| !matches!(part, Part::Bare(_) | Part::Quoted(_))));
        self.bump();
        Ok(())
    }

    fn parameter(&mut self, quoted: bool) -> Parsed<Option<Parameter<'a>>> {
        let prefix = self.parameter_prefix();
        let Some(name) = self.parameter_name() else { return Ok(None) };
        let is_variable = name.bytes().next().is_some_and(starts_name);
        let mut subscript = None;
        if is_variable && self.eat(b'[') {
            subscript = Some(self.parameter_subscript()?);
            if !self.eat(b']') {
                return Ok(None);
            }
        }
        let lists_names = prefix == Some(b'!')
            && is_variable
            && match subscript {
                None => matches!(self.peek(), b'*' | b'@') && self.peek_second() == b'}',
                Some(Subscript::Each | Subscript::Joined) => self.peek() == b'}',
                Some(Subscript::Index(_)) => false,
            };
        let operation = if lists_names {
            self.source.at += usize::from(subscript.is_none());
            Some(Operation::Names)
        } else if prefix == Some(b'#') {
            Some(Operation::Length)
        } else {
            self.operation(quoted)?
        };
        let (indirect, span) = (prefix == Some(b'!') && !lists_names, self.span_from(self.source.at));
        Ok(operation.map(|operation| Parameter {
            name,
            subscript,
            indirect,
            operation,
            continues_in_zsh: false,
            span,
        }))
    }

    /// Takes a `#` or `!` that applies to the name after it and is not the name itself.
    fn parameter_prefix(&mut self) -> Option<u8> {
        let prefix = self.peek();
        if !matches!(prefix, b'#' | b'!') {
            return None;
        }
        let (next, at) = self.byte_from(self.source.at + 1);
        let applies = match next {
            b'#' | b'?' | b'@' | b'*' if prefix == b'!' => true,
            b'#' | b'?' | b'@' | b'*' | b'-' | b'$' | b'!' => {
                prefix == b'#' && self.byte_from(at + 1).0 == b'}'
            }
            _ => starts_name(next) || next.is_ascii_digit(),
        };
        (applies && self.eat(prefix)).then_some(prefix)
    }

    fn parameter_name(&mut self) -> Option<&'a str> {
        match self.peek() {
            b'$' if matches!(self.peek_second(), b'(' | b'{' | b'[' | b'\'' | b'"' | b'$') => None,
            b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!' => Some(self.raw_character()),
            b'0'..=b'9' => Some(self.name()).filter(|name| name.bytes().all(|byte| byte.is_ascii_digit())),
            byte => starts_name(byte).then(|| self.name()),
        }
    }

    fn parameter_subscript(&mut self) -> Parsed<Subscript<'a>> {
        let all = match self.peek() {
            b'@' if self.peek_second() == b']' => Subscript::Each,
            b'*' if self.peek_second() == b']' => Subscript::Joined,
            _ => return self.arithmetic(Enclosure::Subscript).map(Subscript::Index),
        };
        self.bump();
        Ok(all)
    }

    fn operation(&mut self, quoted: bool) -> Parsed<Option<Operation<'a>>> {
        let colon = self.eat(b':');
        let operator = self.peek();
        Ok(Some(match operator {
            b'-' | b'=' | b'?' | b'+' => {
                self.bump();
                let word = self.operand(if quoted { Operand::QuotedFallback } else { Operand::Fallback })?;
                Operation::Fallback { operator, colon, word }
            }
            b'}' if colon => return Ok(None),
            _ if colon => self.slice_operation()?,
            b'}' => Operation::Value,
            b'#' | b'%' | b'^' | b',' | b'~' => {
                self.bump();
                let longest = self.eat(operator);
                let pattern = self.operand(Operand::Pattern)?;
                match operator {
                    b'#' | b'%' => Operation::Trim { suffix: operator == b'%', longest, pattern },
                    _ => Operation::ChangeCase { pattern },
                }
            }
            b'/' => self.replace_operation()?,
            b'@' if b"QEPAKakUuL".contains(&self.peek_second()) => {
                self.bump();
                let letter = self.peek();
                self.bump();
                Operation::Transform(letter)
            }
            _ => return Ok(None),
        }))
    }

    fn slice_operation(&mut self) -> Parsed<Operation<'a>> {
        let offset = self.arithmetic(Enclosure::SliceOffset)?;
        let length = if self.eat(b':') { Some(self.arithmetic(Enclosure::SliceLength)?) } else { None };
        Ok(Operation::Slice { offset, length })
    }

    fn replace_operation(&mut self) -> Parsed<Operation<'a>> {
        self.bump();
        let anchor = [b'/', b'#', b'%'].into_iter().find(|&anchor| self.eat(anchor));
        let (mut parts, start) = (self.parts(), self.source.at);
        if anchor == Some(b'/') && self.peek() == b'/' {
            self.push_byte(&mut parts, Quoting::None)?;
        }
        let pattern = self.rest_of_operand(parts, start, Operand::PatternBeforeSlash)?;
        self.eat(b'/');
        Ok(Operation::Replace { anchor, pattern, replacement: self.operand(Operand::Pattern)? })
    }

    fn operand(&mut self, operand: Operand) -> Parsed<Word<'a>> {
        self.rest_of_operand(self.parts(), self.source.at, operand)
    }

    fn rest_of_operand(&mut self, mut parts: Parts<'a>, start: usize, operand: Operand) -> Parsed<Word<'a>> {
        let quoted = operand == Operand::QuotedFallback;
        loop {
            match self.peek() {
                END => return Err(self.error_from(start, "a `${` is never closed")),
                b'}' => break,
                b'/' if operand == Operand::PatternBeforeSlash => break,
                b'$' if self.peek_second() == b'\'' => self.nested_ansi_c_quoted(&mut parts)?,
                b'$' if self.peek_second() == b'[' => {
                    let start = self.source.at;
                    self.dollar(&mut parts, if quoted { Quoting::Fallback } else { Quoting::None })?;
                    if self.slice(start, self.source.at).contains(['}', '/']) {
                        self.push(&mut parts, Part::Unreadable("bash may end this word inside `$[…]`"))?;
                    }
                }
                b'<' | b'>' if quoted && self.peek_second() == b'(' => {
                    self.process_substitution()?;
                    self.push(&mut parts, Part::Unreadable("bash may take this for a process substitution"))?;
                }
                b'(' if operand == Operand::Fallback => {
                    self.bump();
                    self.push(&mut parts, Part::Unreadable("zsh may take this for a glob qualifier"))?;
                }
                _ if quoted => self.half_quoted_piece(&mut parts, Quoting::Fallback)?,
                _ => self.unquoted_piece(&mut parts)?,
            }
        }
        self.finish(parts, start)
    }
}
