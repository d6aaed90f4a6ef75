//! Heredocs: the delimiter where the operator stands, and the body after the line's end.

use bumpalo::collections::String;

use super::class::END;
use super::error::Parsed;
use super::parser::Parser;
use super::parts::Quoting;
use super::{Part, Word};

const ENDS_LATER: &str = "zsh ends a heredoc only at a line that holds its delimiter alone";

#[derive(Clone, Copy)]
pub(super) struct PendingHeredoc<'a> {
    index: usize,
    delimiter: &'a str,
    /// The delimiter has quotes, so the body is not expanded.
    is_literal: bool,
    strips_tabs: bool,
}

impl<'a> Parser<'a> {
    pub fn has_pending_heredocs(&self) -> bool {
        self.pending.len() > self.scope.first_pending
    }

    /// Reads what follows `<<`, and gives the index that the body will have.
    pub fn heredoc(&mut self, is_leading: bool) -> Parsed<usize> {
        let strips_tabs = self.eat(b'-');
        self.next_token();
        if !self.at_word() {
            return Err(self.error("a heredoc has no delimiter"));
        } else if is_leading {
            self.refuse_subscript()?;
        }
        let (delimiter, is_literal) = self.delimiter()?;
        let index = self.heredocs.len();
        self.heredocs.push(Word { parts: &[], span: self.span_from(self.source.at) });
        self.pending.push(PendingHeredoc { index, delimiter, is_literal, strips_tabs });
        self.free_texts += 1;
        Ok(index)
    }

    /// The delimiter without its quotes, and whether it had any.
    fn delimiter(&mut self) -> Parsed<(&'a str, bool)> {
        const UNCLEAR: &str = "a heredoc's delimiter is too unusual to be sure of";
        let start = self.source.at;
        let word = self.word()?;
        let mut text = String::new_in(self.arena);
        let mut is_literal = false;
        for part in word.parts {
            match *part {
                Part::Bare(piece) => text.push_str(piece),
                Part::Quoted(piece) => {
                    text.push_str(piece);
                    is_literal = true;
                }
                Part::Parameter { parameter, quoted } if !self.slice(start, self.source.at).contains('{') => {
                    text.extend(["$", parameter.name]);
                    is_literal |= quoted;
                }
                _ => return Err(self.error_from(start, UNCLEAR)),
            }
        }
        // Bash marks quoted text with the two control characters, and how it decodes `$'…'` into
        // other than ASCII depends on the locale.
        let is_decoded = !text.is_ascii() && self.slice(start, self.source.at).contains('$');
        if is_decoded || text.contains(['\x01', '\x7f', '\n']) {
            return Err(self.error_from(start, UNCLEAR));
        }
        Ok((text.into_bump_str(), is_literal))
    }

    /// Reads the bodies that start at the cursor, just after a newline.
    pub fn heredoc_bodies(&mut self) -> Parsed<()> {
        let (first, count) = (self.scope.first_pending, self.pending.len());
        for position in first..count {
            let Some(&heredoc) = self.pending.get(position) else { break };
            let start = self.source.at;
            let end = self.skip_body(heredoc, position + 1 == count)?;
            self.charge_rereading(start)?;
            let body = self.body(heredoc, start, end)?;
            if let Some(slot) = self.heredocs.get_mut(heredoc.index) {
                *slot = body;
            }
        }
        self.pending.truncate(first);
        Ok(())
    }

    /// Moves past the delimiter's line, and gives the offset at which the body ends.
    fn skip_body(&mut self, heredoc: PendingHeredoc<'a>, is_last: bool) -> Parsed<usize> {
        while self.raw_at(self.source.at) != END {
            let start = self.source.at;
            let (whole, is_joined) = self.body_line(heredoc);
            let line = if heredoc.strips_tabs { whole.trim_start_matches('\t') } else { whole };
            if line == heredoc.delimiter || whole == heredoc.delimiter {
                if is_joined {
                    self.differs_in_zsh(start, ENDS_LATER);
                }
                return Ok(start);
            }
            // In a substitution, bash also stops at a line that only starts with the delimiter, if
            // it has a `)` anywhere, and takes the rest of that line for commands.
            if self.scope.ends_at_parenthesis
                && let Some(rest) = line.strip_prefix(heredoc.delimiter).filter(|rest| rest.contains(')'))
            {
                if is_joined || !is_last {
                    return Err(self.error_from(start, "it is unclear where a heredoc ends"));
                }
                self.differs_in_zsh(start, ENDS_LATER);
                self.source.at = start + whole.len() - rest.len();
                return Ok(start);
            }
        }
        Ok(self.source.at)
    }

    /// Takes one line without its newline, and says whether it was joined from several.
    fn body_line(&mut self, heredoc: PendingHeredoc<'a>) -> (&'a str, bool) {
        let mut joined = String::new_in(self.arena);
        let mut is_joined = false;
        loop {
            let (start, rest) = (self.source.at, self.raw_rest());
            let newline = memchr::memchr(b'\n', rest);
            let line = self.slice(start, start + newline.unwrap_or(rest.len()));
            self.source.at += line.len() + usize::from(newline.is_some());
            let backslashes = || line.bytes().rev().take_while(|&byte| byte == b'\\').count();
            match line.strip_suffix('\\') {
                Some(head) if !heredoc.is_literal && newline.is_some() && backslashes() % 2 == 1 => {
                    joined.push_str(head);
                    is_joined = true;
                }
                _ if is_joined => {
                    joined.push_str(line);
                    return (joined.into_bump_str(), true);
                }
                _ => return (line, false),
            }
        }
    }

    fn body(&mut self, heredoc: PendingHeredoc<'a>, start: usize, end: usize) -> Parsed<Word<'a>> {
        let raw = self.slice(start, end);
        let is_altered =
            (heredoc.strips_tabs && raw.contains('\t')) || (!heredoc.is_literal && raw.contains("\\\n"));
        let text = if is_altered { self.body_as_bash_keeps_it(heredoc, start, end) } else { raw };
        let mut parts = self.parts();
        if heredoc.is_literal {
            self.push(&mut parts, Part::Quoted(text))?;
        } else {
            let source = if is_altered { self.copy_of(start, end, text) } else { self.stretch(start, end) };
            let result =
                self.deferred(source, |parser| parser.expanded_text(&mut parts, Quoting::Heredoc))?;
            if let Err(message) = result {
                self.push(&mut parts, Part::Unreadable(message))?;
            }
        }
        Ok(Word { span: self.span(start, end), ..self.finish(parts, start)? })
    }

    /// The body with continued lines joined and, for `<<-`, leading tabs removed.
    fn body_as_bash_keeps_it(&mut self, heredoc: PendingHeredoc<'a>, start: usize, end: usize) -> &'a str {
        let mut text = String::with_capacity_in(end - start + 1, self.arena);
        let resume = std::mem::replace(&mut self.source.at, start);
        while self.source.at < end {
            let (line, _) = self.body_line(heredoc);
            text.push_str(if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line });
            text.push('\n');
        }
        self.source.at = resume;
        text.into_bump_str()
    }
}
