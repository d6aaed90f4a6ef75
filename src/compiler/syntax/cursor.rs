//! Steps through the tokens of one line.

use std::vec::IntoIter;

use super::tokens::{Line, Token};
use super::{Located, Set, Slot, Word};
use crate::automaton::Origin;
use crate::compiler::problem::{Fallible, Problem, Report, Site, quote};
use crate::model::{EffectKind, Span};

pub struct Cursor<'r> {
    tokens: IntoIter<Token>,
    origin: Origin,
    /// The token that was taken last.
    pub last: Site,
    report: &'r mut Report,
}

/// Reads the whole line as one `form`, or reports why not.
pub fn read<T>(line: Line, report: &mut Report, form: fn(&mut Cursor) -> Fallible<T>) -> Option<Located<T>> {
    let Line { tokens, origin, fault } = line;
    report.attempt(|report| {
        fault.map_or(Ok(()), Err)?;
        let mut cursor = Cursor { tokens: tokens.into_iter(), origin, last: origin.into(), report };
        let node = form(&mut cursor)?;
        if cursor.is_done() {
            Ok(Located { node, origin })
        } else {
            Err(cursor.expected("the end of the line"))
        }
    })
}

impl Cursor<'_> {
    fn peek(&self) -> Option<&Token> {
        self.tokens.as_slice().first()
    }

    fn take_if(&mut self, wanted: impl FnOnce(&Token) -> bool) -> Option<Token> {
        self.last = self.peek().filter(|token| wanted(token))?.at();
        self.tokens.next()
    }

    pub fn is_done(&self) -> bool {
        self.peek().is_none()
    }

    /// The next token, or the last one at the end of the line.
    pub fn here(&self) -> Site {
        self.peek().map_or(self.last, Token::at)
    }

    /// The node, placed from `start` to the token that was taken last.
    pub fn since<T>(&self, start: Site, node: T) -> Located<T> {
        let span = Span::new(start.span.start(), self.last.span.end());
        Located { node, origin: Origin { span, ..self.origin } }
    }

    pub fn set_ahead(&self, skipped: usize) -> Option<&Set> {
        match self.tokens.as_slice().get(skipped) {
            Some(Token::Set(set)) => Some(set),
            _ => None,
        }
    }

    /// The next token, if it is a bare word.
    pub fn keyword(&self) -> Option<&str> {
        self.set_ahead(0)?.bare()
    }

    pub fn sees(&self, keywords: &[&str]) -> bool {
        self.keyword().is_some_and(|word| keywords.contains(&word))
    }

    pub fn eat(&mut self, keyword: &str) -> bool {
        self.keyword() == Some(keyword) && self.take_if(|_| true).is_some()
    }

    pub fn eat_comma(&mut self) -> bool {
        self.take_if(|token| matches!(token, Token::Comma(_))).is_some()
    }

    pub fn require(&mut self, keyword: &str) -> Fallible<()> {
        self.choose(&format!("`{keyword}`"), &[(keyword, ())])
    }

    /// Takes one of the keywords, if it is next, and gives what it stands for.
    pub fn pick<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let word = self.keyword()?;
        let (_, meaning) = choices.iter().find(|(keyword, _)| *keyword == word)?;
        self.take_if(|_| true).map(|_| *meaning)
    }

    pub fn choose<T: Copy>(&mut self, what: &str, choices: &[(&str, T)]) -> Fallible<T> {
        self.pick(choices).ok_or_else(|| self.none_of(what, choices.iter().map(|(keyword, _)| *keyword)))
    }

    pub fn pick_effect(&mut self) -> Option<EffectKind> {
        self.pick(&EffectKind::ALL.map(|kind| (kind.as_str(), kind)))
    }

    pub fn effect(&mut self) -> Fallible<EffectKind> {
        self.choose("an effect", &EffectKind::ALL.map(|kind| (kind.as_str(), kind)))
    }

    /// The complaint that none of the keywords is next.
    pub fn none_of<'k>(&self, what: &str, keywords: impl IntoIterator<Item = &'k str>) -> Problem {
        let keywords: Vec<_> = keywords.into_iter().collect();
        let problem = self.miscased(&keywords).unwrap_or_else(|| match self.keyword() {
            Some(word) => self.expected(what).suggest(word, keywords.iter().copied()),
            None => self.expected(what),
        });
        if keywords.len() > 1 {
            problem.help(format!("use one of: {}", keywords.join(", ")))
        } else {
            problem
        }
    }

    /// The complaint, if the next word is one of the keywords but for its capitals.
    pub fn miscased(&self, keywords: &[&str]) -> Option<Problem> {
        let word = self.keyword()?;
        let keyword =
            keywords.iter().find(|keyword| **keyword != word && keyword.eq_ignore_ascii_case(word))?;
        let message = format!("keywords are in lower case, and {} is not", quote(word));
        Some(Problem::new(self.here(), message).help(format!("write `{keyword}`")))
    }

    pub fn expected(&self, what: &str) -> Problem {
        let found = match self.peek() {
            None => return Problem::new(self.last, format!("expected {what} after this")),
            Some(Token::Set(set)) => {
                set.single().map_or("a list or table".to_owned(), |word| quote(&word.text))
            }
            Some(Token::Comma(_)) => "`,`".to_owned(),
            Some(Token::Slot(_)) => "a slot".to_owned(),
            Some(Token::Block(..)) => "a block".to_owned(),
        };
        Problem::new(self.here(), format!("expected {what}, found {found}"))
    }

    /// The next word, table or list, unless it is one of the keywords in `stops`.
    pub fn set_before(&mut self, stops: &[&str]) -> Option<Set> {
        if self.sees(stops) {
            return None;
        }
        match self.take_if(|token| matches!(token, Token::Set(_)))? {
            Token::Set(set) => Some(set),
            _ => None,
        }
    }

    pub fn set(&mut self, what: &str, stops: &[&str]) -> Fallible<Set> {
        self.set_before(stops).ok_or_else(|| self.expected(what))
    }

    /// One or more sets with commas between them.
    pub fn sets(&mut self, what: &str, stops: &[&str]) -> Fallible<Vec<Set>> {
        let mut sets = vec![self.set(what, stops)?];
        while self.eat_comma() {
            sets.push(self.set(what, stops)?);
        }
        Ok(sets)
    }

    pub fn word_before(&mut self, stops: &[&str]) -> Option<Word> {
        self.peek()?.word()?;
        match self.set_before(stops)? {
            Set::One(word) => Some(word),
            Set::List(_) => None,
        }
    }

    pub fn word(&mut self, what: &str) -> Fallible<Word> {
        self.word_before(&[]).ok_or_else(|| self.expected(what))
    }

    pub fn slot(&mut self) -> Option<Slot> {
        match self.take_if(|token| matches!(token, Token::Slot(_)))? {
            Token::Slot(slot) => Some(slot),
            _ => None,
        }
    }

    /// The lines of the block that is next, each read as `form`.
    pub fn block<T>(&mut self, form: fn(&mut Cursor) -> Fallible<T>) -> Option<Vec<Located<T>>> {
        match self.take_if(|token| matches!(token, Token::Block(..)))? {
            Token::Block(lines, _) => {
                Some(lines.into_iter().filter_map(|line| read(line, self.report, form)).collect())
            }
            _ => None,
        }
    }
}
