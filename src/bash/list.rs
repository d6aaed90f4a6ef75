//! Lists, chains and pipelines.

use bumpalo::collections::Vec;

use super::class::END;
use super::cursor::Reserved;
use super::error::{ParseError, Parsed};
use super::parser::Parser;
use super::{Chain, Command, Descriptor, List, Part, Pipeline, Redirect, RedirectKind, Runs, Word};

/// The reserved word at the cursor and its end, looked up once for each command.
pub(super) type Lookahead = Option<(Reserved, usize)>;

impl<'a> Parser<'a> {
    /// A list that takes up the rest of the text.
    pub fn whole_list(&mut self) -> Parsed<List<'a>> {
        let list = self.list()?;
        if self.next_token() == END { Ok(list) } else { Err(self.unexpected()) }
    }

    pub fn nonempty_list(&mut self) -> Parsed<List<'a>> {
        let list = self.list()?;
        if list.is_empty() { Err(self.error("a command is missing")) } else { Ok(list) }
    }

    /// Reads commands up to the first token that cannot go on with them.
    pub fn list(&mut self) -> Parsed<List<'a>> {
        let mut chains = Vec::with_capacity_in(2, self.arena);
        while !matches!(self.skip_lines()?, END | b')' | b';') {
            let ahead = self.reserved();
            if ahead.is_some_and(|(word, _)| word.ends_list()) {
                break;
            }
            let pipelines = self.pipelines(ahead)?;
            let separator = self.next_token();
            chains.push(Chain { pipelines, background: separator == b'&' });
            match separator {
                b'\n' => {}
                b'&' if matches!(self.peek_second(), b'!' | b'|') => {
                    return Err(self.error("`&!` and `&|` are zsh syntax"));
                }
                b';' if matches!(self.peek_second(), b';' | b'&') => break,
                b'&' | b';' => self.bump(),
                _ => break,
            }
        }
        Ok(chains.into_bump_slice())
    }

    fn pipelines(&mut self, mut ahead: Lookahead) -> Parsed<&'a [Pipeline<'a>]> {
        let mut pipelines = Vec::with_capacity_in(2, self.arena);
        let mut runs = Runs::First;
        loop {
            pipelines.push(self.pipeline(runs, ahead)?);
            runs = match self.next_token() {
                b'&' if self.eat_pair(b'&', b'&') => Runs::OnSuccess,
                b'|' if self.eat_pair(b'|', b'|') => Runs::OnFailure,
                _ => return Ok(pipelines.into_bump_slice()),
            };
            self.skip_lines()?;
            ahead = self.reserved();
        }
    }

    fn pipeline(&mut self, runs: Runs, mut ahead: Lookahead) -> Parsed<Pipeline<'a>> {
        let (mut negated, mut timed) = (false, false);
        while let Some((prefix @ (Reserved::Bang | Reserved::Time), end)) = ahead {
            self.source.at = end;
            if prefix == Reserved::Bang {
                negated = !negated;
            } else {
                timed = true;
                self.eat_word("-p");
                self.eat_word("--");
            }
            if matches!(self.next_token(), END | b'\n' | b';') {
                self.count(1)?;
                return Ok(Pipeline { runs, negated, timed, commands: &[] });
            }
            ahead = self.reserved();
        }
        let mut commands = Vec::with_capacity_in(1, self.arena);
        loop {
            let mut command = self.command(ahead)?;
            let is_piped = self.next_token() == b'|' && self.peek_second() != b'|';
            if is_piped {
                self.pipe(&mut command)?;
            }
            commands.push(command);
            if !is_piped {
                return Ok(Pipeline { runs, negated, timed, commands: commands.into_bump_slice() });
            }
            ahead = self.reserved();
        }
    }

    /// Reads the `|` or `|&` after `command`.
    fn pipe(&mut self, command: &mut Command<'a>) -> Parsed<()> {
        let start = self.source.at;
        self.bump();
        if self.eat(b'&') {
            let span = self.span_from(start);
            let kind = RedirectKind::DuplicateOutput(Word { parts: &[Part::Bare("1")], span });
            let errors = Redirect { descriptor: Descriptor::Number(2), kind, span };
            let redirects = command.redirects.iter().copied().chain([errors]);
            command.redirects = Vec::from_iter_in(redirects, self.arena).into_bump_slice();
            command.span = command.span.to(span);
        }
        self.skip_lines().map(drop)
    }

    pub fn closing_parenthesis(&mut self, opening: usize) -> Parsed<()> {
        match self.next_token() {
            b')' => self.bump(),
            END => return Err(self.error_from(opening, "a parenthesis is never closed")),
            _ => return Err(self.unexpected()),
        }
        Ok(())
    }

    /// An error about the token at the cursor.
    #[cold]
    pub fn unexpected(&mut self) -> ParseError {
        let message = match self.next_token() {
            END | b'\n' => "a command is missing",
            b'(' => "a `(` is out of place",
            b')' => "a `)` is out of place",
            b';' => "a `;` is out of place",
            b'&' => "a `&` is out of place",
            b'|' => "a `|` is out of place",
            _ => match self.reserved() {
                Some((_, end)) => {
                    let span = self.span(self.source.at, end);
                    return ParseError { message: "a reserved word is out of place", span };
                }
                None => "a word is out of place",
            },
        };
        self.error(message)
    }
}
