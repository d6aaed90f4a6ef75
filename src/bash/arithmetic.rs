//! Arithmetic in all its places, and telling it from commands that start with two parentheses.

use super::class::END;
use super::error::Parsed;
use super::parser::{Checkpoint, Parser};
use super::parts::{Parts, Quoting};
use super::{CommandKind, List, Part, Word};

const UNCLEAR_END: &str = "bash may find another end for these brackets";

/// Where an arithmetic expression stands, which decides what ends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Enclosure {
    /// Before `)`.
    Parentheses,
    /// Before `;` or `)` in the header of a counting loop.
    LoopHeader,
    /// Before `]`.
    Brackets,
    /// Before `]` inside `${…}`.
    Subscript,
    /// Before `:` or `}`.
    SliceOffset,
    /// Before `}`.
    SliceLength,
}

impl<'a> Parser<'a> {
    /// Reads an expression and stops before the byte that ends it.
    pub fn arithmetic(&mut self, enclosure: Enclosure) -> Parsed<Word<'a>> {
        let start = self.checkpoint();
        let in_braces =
            matches!(enclosure, Enclosure::Subscript | Enclosure::SliceOffset | Enclosure::SliceLength);
        let is_slice = in_braces && enclosure != Enclosure::Subscript;
        let (open, close) = if matches!(enclosure, Enclosure::Brackets | Enclosure::Subscript) {
            (b'[', b']')
        } else {
            (b'(', b')')
        };
        let mut parts = self.parts();
        let (mut depth, mut open_questions) = (0_usize, 0_usize);
        loop {
            match self.peek() {
                END => return Err(self.error_from(start.at, "a bracket is never closed")),
                b'}' if in_braces => break,
                b';' if enclosure == Enclosure::LoopHeader => break,
                b':' if enclosure == Enclosure::SliceOffset && depth == 0 && open_questions == 0 => break,
                byte if byte == close && depth == 0 && !is_slice => break,
                byte if byte == close => depth = depth.saturating_sub(1),
                byte if byte == open => depth += 1,
                b'?' => open_questions += 1,
                b':' => open_questions = open_questions.saturating_sub(1),
                b'#' if matches!(self.raw_at(self.source.at.wrapping_sub(1)), b' ' | b'\t' | b'\n') => {
                    self.free_texts += 1;
                }
                b'<' | b'>' if (in_braces || open == b'[') && self.peek_second() == b'(' => {
                    self.push(&mut parts, Part::Unreadable("bash may take this for a process substitution"))?;
                }
                _ => {}
            }
            self.half_quoted_piece(&mut parts, Quoting::Arithmetic)?;
        }
        self.check_brackets(&mut parts, start, open, close)?;
        self.finish(parts, start.at)
    }

    /// `((…))` as a command, or nothing if it is a subshell within a subshell.
    pub fn arithmetic_command(&mut self) -> Parsed<Option<CommandKind<'a>>> {
        let start = self.checkpoint();
        if let Some(expression) = self.doubly_parenthesized_arithmetic()? {
            return Ok(Some(CommandKind::Arithmetic(expression)));
        }
        // Bash feeds the text back to itself without line continuations, and heredocs miss it.
        let text = self.slice(start.at, self.source.at);
        let has_heredoc = self.has_pending_heredocs() || text.contains("<<");
        let has_newline = text.contains('\n') || self.peek() == b'\n';
        let is_altered = text.contains("\\\n") || (has_heredoc && has_newline);
        if is_altered || self.free_texts != start.free_texts || !pairs_up(text.get(1..), b'(', b')') {
            return Err(self.error_from(start.at, "`((` is unclear here; write `( (` for two subshells"));
        }
        self.rewind(start)?;
        Ok(None)
    }

    /// What follows `$` when it starts with `((`.
    pub fn arithmetic_or_substitution(&mut self, parts: &mut Parts<'a>, quoting: Quoting) -> Parsed<()> {
        let start = self.checkpoint();
        if let Some(expression) = self.doubly_parenthesized_arithmetic()? {
            return self.push(parts, Part::Arithmetic(self.arena.alloc(expression)));
        }
        self.rewind(start)?;
        let part = match self.doubly_parenthesized_commands()? {
            Ok(list) => Part::Substitution { list, quoted: quoting.is_quoted() },
            Err(message) => Part::Unreadable(message),
        };
        self.push(parts, part)
    }

    /// Reads `((…))`, or stops after the first parenthesis to close if another does not follow.
    fn doubly_parenthesized_arithmetic(&mut self) -> Parsed<Option<Word<'a>>> {
        self.enter()?;
        self.eat_pair(b'(', b'(');
        let expression = self.arithmetic(Enclosure::Parentheses)?;
        self.bump();
        self.leave();
        Ok(self.eat(b')').then_some(expression))
    }

    /// A substitution that starts with `((`. Bash finds its end by counting parentheses, and
    /// parses it only when it runs it.
    pub fn doubly_parenthesized_commands(&mut self) -> Parsed<Result<List<'a>, &'static str>> {
        let start = self.checkpoint();
        self.enter()?;
        self.bump();
        self.arithmetic(Enclosure::Parentheses)?;
        self.bump();
        self.leave();
        let end = self.source.at;
        let text = self.slice(start.at, end);
        if text.contains("\\\n") || self.free_texts != start.free_texts || !pairs_up(Some(text), b'(', b')') {
            return Ok(Err(UNCLEAR_END));
        }
        self.rewind(start)?;
        self.source.at = end;
        self.deferred(self.stretch(start.at, end), |parser| {
            let list = parser.parenthesized_commands()?;
            let is_clear = parser.peek() == END && parser.free_texts == start.free_texts;
            if is_clear { Ok(list) } else { Err(parser.error(UNCLEAR_END)) }
        })
    }

    /// What follows `$` when it starts with `[`.
    pub fn bracketed_arithmetic(&mut self, parts: &mut Parts<'a>) -> Parsed<()> {
        let expression = self.subscript()?;
        self.push(parts, Part::Arithmetic(self.arena.alloc(expression)))
    }

    /// `[…]` outside `${…}`.
    pub fn subscript(&mut self) -> Parsed<Word<'a>> {
        self.enter()?;
        self.eat(b'[');
        let expression = self.arithmetic(Enclosure::Brackets)?;
        self.bump();
        self.leave();
        Ok(expression)
    }

    /// Marks the text since `start` if bash, which in places only counts brackets without parsing
    /// what is between them, could come to another end than the parser did.
    pub fn check_brackets(
        &mut self,
        parts: &mut Parts<'a>,
        start: Checkpoint,
        open: u8,
        close: u8,
    ) -> Parsed<()> {
        let text = self.source.text.get(start.at..self.source.at);
        if self.free_texts == start.free_texts && pairs_up(text, open, close) {
            return Ok(());
        }
        self.push(parts, Part::Unreadable(UNCLEAR_END))
    }
}

/// Whether the brackets outside quotes pair up, and it is plain where the quotes end.
fn pairs_up(text: Option<&str>, open: u8, close: u8) -> bool {
    let Some(text) = text else { return false };
    let mut bytes = text.bytes().enumerate();
    let mut depth = 0_usize;
    while let Some((start, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'\'' if !bytes.any(|(_, byte)| byte == b'\'') => return false,
            b'"' => {
                let end = loop {
                    match bytes.next() {
                        None => return false,
                        Some((end, b'"')) => break end,
                        Some((_, b'\\')) => drop(bytes.next()),
                        Some(_) => {}
                    }
                };
                if !text.get(start + 1..end).is_some_and(closes_its_expansions) {
                    return false;
                }
            }
            _ if byte == open => depth += 1,
            _ if byte == close && depth == 0 => return false,
            _ if byte == close => depth -= 1,
            _ => {}
        }
    }
    depth == 0
}

/// `text` has no unescaped double quote, so the calls go no deeper than this.
fn closes_its_expansions(text: &str) -> bool {
    text.matches('`').count().is_multiple_of(2)
        && (!text.contains("$(") || pairs_up(Some(text), b'(', b')'))
        && (!text.contains("${") || pairs_up(Some(text), b'{', b'}'))
}
