//! Simple commands: assignments, words and redirections.

use bumpalo::collections::Vec;

use super::assignment::Leading;
use super::error::Parsed;
use super::parser::Parser;
use super::parts::bare_text;
use super::{Assignment, Command, CommandKind, Descriptor, Redirect, RedirectKind, Word};

struct Elements<'a> {
    assignments: Vec<'a, Assignment<'a>>,
    words: Vec<'a, Word<'a>>,
    redirects: Vec<'a, Redirect<'a>>,
}

impl<'a> Parser<'a> {
    /// Also reads `name() body`, which starts in the same way.
    pub fn simple_command(&mut self) -> Parsed<Command<'a>> {
        let start = self.source.at;
        let mut end = start;
        let mut elements = Elements {
            assignments: Vec::new_in(self.arena),
            words: Vec::with_capacity_in(6, self.arena),
            redirects: Vec::new_in(self.arena),
        };
        while self.element(&mut elements)? {
            end = self.source.at;
            self.next_token();
            while !elements.words.is_empty()
                && let Some(word) = self.plain_word()?
            {
                elements.words.push(word);
                end = self.source.at;
                self.next_token();
            }
        }
        let Elements { assignments, words, redirects } = elements;
        if end == start {
            return Err(self.unexpected());
        }
        if let ([name], [], []) = (words.as_slice(), assignments.as_slice(), redirects.as_slice())
            && self.eat_empty_parentheses()
        {
            return self.function_body(bare_text(name).unwrap_or_else(|| self.slice(start, end)), start);
        }
        self.differs_in_posix |= redirects.iter().any(|redirect| differs_in_posix(redirect, &words));
        self.check_simple_command(&words, &redirects, start);
        let kind = CommandKind::Simple {
            assignments: assignments.into_bump_slice(),
            words: words.into_bump_slice(),
        };
        Ok(Command { kind, redirects: redirects.into_bump_slice(), span: self.span(start, end) })
    }

    /// Reads one more element, if the command has one.
    #[inline]
    fn element(&mut self, elements: &mut Elements<'a>) -> Parsed<bool> {
        let (start, is_leading) = (self.source.at, elements.words.is_empty());
        if !self.at_word() {
            let found = self.at_redirect();
            if found {
                elements.redirects.push(self.redirect(None, start, is_leading)?);
            }
            return Ok(found);
        }
        let mut word = if is_leading && self.at_assignment() {
            match self.assignment_or_word(!elements.redirects.is_empty())? {
                Leading::Word(word) => word,
                Leading::Assignment(assignment) => {
                    elements.assignments.push(assignment);
                    return Ok(true);
                }
            }
        } else {
            self.word()?
        };
        match self.byte_from(self.source.at).0 {
            b'<' | b'>' => {
                if let Some(descriptor) = self.descriptor(&mut word) {
                    elements.redirects.push(self.redirect(Some(descriptor), start, is_leading)?);
                    return Ok(true);
                }
            }
            b'(' if elements.words.first().is_some_and(takes_arrays) => {
                word = self.array_argument(word, start)?
            }
            _ => {}
        }
        elements.words.push(word);
        Ok(true)
    }
}

/// To dash, `&>` ends a command, so that later words are another; and a descriptor is one digit, or a word.
fn differs_in_posix(redirect: &Redirect<'_>, words: &[Word<'_>]) -> bool {
    let is_followed = || words.last().is_some_and(|last| last.span.end() >= redirect.span.end());
    matches!(redirect.descriptor, Descriptor::Number(10..) | Descriptor::Variable(_))
        || (matches!(redirect.kind, RedirectKind::WriteBoth(_)) && is_followed())
}

/// Whether bash's grammar lets `name=(…)` follow this command name.
fn takes_arrays(command: &Word<'_>) -> bool {
    matches!(
        bare_text(command),
        Some("alias" | "declare" | "eval" | "export" | "let" | "local" | "readonly" | "typeset")
    )
}
