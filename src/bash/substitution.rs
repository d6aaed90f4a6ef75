//! What starts with `$`, and the substitutions of commands and processes.

use bumpalo::collections::String;

use super::class::{NAME, starts_name};
use super::error::Parsed;
use super::parser::{Parser, Scope};
use super::parts::{Parts, Quoting};
use super::{List, Operation, Parameter, Part};

impl<'a> Parser<'a> {
    /// Reads the `$` at the cursor and what it expands. `$'…'` and `$"…"` are the caller's.
    pub fn dollar(&mut self, parts: &mut Parts<'a>, quoting: Quoting) -> Parsed<()> {
        let start = self.source.at;
        self.bump();
        let name = match self.peek() {
            b'(' if self.peek_second() == b'(' => return self.arithmetic_or_substitution(parts, quoting),
            b'(' => {
                let list = self.parenthesized_commands()?;
                return self.push(parts, Part::Substitution { list, quoted: quoting.is_quoted() });
            }
            b'{' => return self.braced_parameter(parts, quoting, start),
            b'[' => {
                self.differs_in_posix = true;
                return self.bracketed_arithmetic(parts);
            }
            b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!' => self.raw_character(),
            byte if starts_name(byte) => self.name(),
            _ => {
                self.check_lone_dollar(start, quoting);
                let problem = self.problem_after_lone_dollar(parts, quoting);
                return self.push(parts, problem.map_or(quoting.text("$"), Part::Unreadable));
            }
        };
        let (operation, span) = (Operation::Value, self.span_from(start));
        let continues_in_zsh = self.name_continues_in_zsh(name, start);
        let parameter = self.arena.alloc(Parameter {
            name,
            subscript: None,
            indirect: false,
            operation,
            continues_in_zsh,
            span,
        });
        self.push(parts, Part::Parameter { parameter, quoted: quoting.is_quoted() })?;
        match self.problem_after_name(name, quoting) {
            Some(problem) => self.push(parts, Part::Unreadable(problem)),
            None => Ok(()),
        }
    }

    fn problem_after_lone_dollar(&mut self, before: &[Part<'a>], quoting: Quoting) -> Option<&'static str> {
        let flags_a_name = |byte| starts_name(byte) || matches!(byte, b'=' | b'~' | b'^' | b'@' | b'*');
        // Only the last few parts are searched, to stay linear; more are taken to hold a brace.
        let after_brace = || {
            before.len() > 16 || before.iter().any(|part| matches!(part, Part::Bare(t) if t.contains('{')))
        };
        match (self.peek(), quoting) {
            (_, Quoting::Heredoc) => None,
            (b'~', Quoting::None) => Some("`$~` is zsh syntax"),
            (b'=' | b'~' | b'^', _)
                if flags_a_name(self.peek_second()) || self.peek_second().is_ascii_digit() =>
            {
                Some("`$=`, `$~` and `$^` are zsh syntax")
            }
            (b'"' | b'\\', Quoting::Fallback) => Some("removing quotes may join this `$` to what follows"),
            (b',' | b'}', Quoting::None) if after_brace() => Some("braces may join this `$` to what follows"),
            _ => None,
        }
    }

    fn problem_after_name(&self, name: &str, quoting: Quoting) -> Option<&'static str> {
        let (next, at) = self.byte_from(self.source.at);
        match (next, quoting) {
            (_, Quoting::Heredoc) => None,
            (b'(' | b'{', _) if name == "$" => Some("bash reads the bracket after `$$` in two ways"),
            (b'[', Quoting::None) => Some("`$name[…]` is a subscript in zsh"),
            (b'"' | b'\\', Quoting::Fallback) => {
                let following = self.byte_from(at + 1).0;
                (NAME.has(following) || matches!(following, b'"' | b'\\'))
                    .then_some("removing quotes may join this name to what follows")
            }
            _ => None,
        }
    }

    pub fn process_substitution(&mut self) -> Parsed<Part<'a>> {
        let output = self.peek() == b'>';
        self.bump();
        self.peek();
        if self.peek_second() == b'(' {
            return Ok(match self.doubly_parenthesized_commands()? {
                Ok(list) => Part::Process { list, output },
                Err(message) => Part::Unreadable(message),
            });
        }
        Ok(Part::Process { list: self.parenthesized_commands()?, output })
    }

    /// The `(…)` of a command or process substitution.
    pub fn parenthesized_commands(&mut self) -> Parsed<List<'a>> {
        let start = self.source.at;
        self.enter()?;
        self.bump();
        let outer = self.scope;
        self.scope =
            Scope { first_pending: self.pending.len(), ends_at_parenthesis: true, expanded_only: false };
        let list = self.list()?;
        self.closing_parenthesis(start)?;
        if self.has_pending_heredocs() {
            return Err(self.error_from(start, "a substitution ends before the body of its heredoc"));
        }
        self.scope = outer;
        self.leave();
        Ok(list)
    }

    pub fn backquoted(&mut self, parts: &mut Parts<'a>, quoting: Quoting) -> Parsed<()> {
        let opening = self.source.at;
        self.bump();
        let mut has_escapes = false;
        loop {
            let Some(length) = memchr::memchr2(b'\\', b'`', self.raw_rest()) else {
                return Err(self.error_from(opening, "a backquote is never closed"));
            };
            self.source.at += length;
            if self.raw_at(self.source.at) == b'`' {
                break;
            }
            has_escapes = true;
            self.escaped();
        }
        let (start, end) = (opening + 1, self.source.at);
        self.bump();
        let raw = self.slice(start, end);
        let source = if has_escapes {
            self.copy_of(start, end, self.without_backquote_escapes(raw, quoting))
        } else {
            self.stretch(start, end)
        };
        self.enter()?;
        let part = match self.deferred(source, Self::whole_list)? {
            Ok(list) => Part::Substitution { list, quoted: quoting.is_quoted() },
            Err(message) => Part::Unreadable(message),
        };
        self.leave();
        if has_escapes && matches!(quoting, Quoting::Fallback | Quoting::Arithmetic) {
            self.push(parts, Part::Unreadable("bash may remove these backslashes once or twice"))?;
        }
        self.push(parts, part)
    }

    fn without_backquote_escapes(&self, raw: &str, quoting: Quoting) -> &'a str {
        let mut text = String::with_capacity_in(raw.len(), self.arena);
        let mut characters = raw.chars();
        while let Some(character) = characters.next() {
            if character != '\\' {
                text.push(character);
                continue;
            }
            match characters.next() {
                Some('\n') => {}
                Some(escaped @ ('$' | '`' | '\\')) => text.push(escaped),
                Some('"') if quoting == Quoting::Double => text.push('"'),
                other => text.extend(Some('\\').into_iter().chain(other)),
            }
        }
        text.into_bump_str()
    }
}
