//! Redirections.

use bumpalo::collections::Vec;

use super::class::after_name;
use super::error::Parsed;
use super::parser::Parser;
use super::parts::{Quoting, bare_text};
use super::{Descriptor, Part, Redirect, RedirectKind, Word};

const NO_TARGET: &str = "a redirection has no target";

impl<'a> Parser<'a> {
    /// Whether the operator at the cursor redirects.
    #[inline]
    pub fn at_redirect(&mut self) -> bool {
        match self.peek() {
            b'<' | b'>' => true,
            b'&' => self.peek_second() == b'>',
            _ => false,
        }
    }

    /// The redirections after a compound command.
    pub fn trailing_redirects(&mut self) -> Parsed<&'a [Redirect<'a>]> {
        let mut redirects = Vec::new_in(self.arena);
        loop {
            let first = self.next_token();
            let start = self.source.at;
            let mut descriptor = None;
            if self.at_word() {
                if redirects.is_empty() && (self.reserved().is_some() || !matches!(first, b'0'..=b'9' | b'{'))
                {
                    break;
                }
                let mut word = self.word()?;
                descriptor = self.descriptor(&mut word);
                if descriptor.is_none() {
                    return Err(self.error_from(start, "a word is out of place"));
                }
            } else if !self.at_redirect() {
                break;
            }
            redirects.push(self.redirect(descriptor, start, false)?);
        }
        Ok(redirects.into_bump_slice())
    }

    /// The descriptor that `word`, just read, names for a `<` or `>` at the cursor.
    /// One with quotes or expansions in its subscript stays a word, and is marked.
    pub fn descriptor(&self, word: &mut Word<'a>) -> Option<Descriptor<'a>> {
        if !matches!(self.byte_from(self.source.at).0, b'<' | b'>') {
            return None;
        }
        if let [Part::Bare(first), .., Part::Bare(last)] = word.parts
            && first.strip_prefix('{').and_then(after_name).is_some_and(|rest| rest.starts_with('['))
            && last.ends_with("]}")
        {
            *word = self.extended(*word, Part::Unreadable("a descriptor's subscript is evaluated"));
        }
        let text = bare_text(word)?;
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            return text.parse::<i32>().ok().map(|number| Descriptor::Number(number.unsigned_abs()));
        }
        let variable = text.strip_prefix('{')?.strip_suffix('}')?;
        let rest = after_name(variable)?;
        (rest.is_empty() || is_subscript(rest)).then_some(Descriptor::Variable(variable))
    }

    /// Reads from the operator on. `is_leading` says that the command has no name yet.
    pub fn redirect(
        &mut self,
        descriptor: Option<Descriptor<'a>>,
        start: usize,
        is_leading: bool,
    ) -> Parsed<Redirect<'a>> {
        self.check_number_glob(start);
        let kind = if self.eat_pair(b'<', b'<') {
            if self.eat(b'<') {
                RedirectKind::HereString(self.target(is_leading)?)
            } else {
                RedirectKind::Heredoc(self.heredoc(is_leading)?)
            }
        } else if self.eat_pair(b'<', b'&') {
            RedirectKind::DuplicateInput(self.duplicated(is_leading)?)
        } else if self.eat_pair(b'>', b'&') {
            let mut word = self.duplicated(is_leading)?;
            if word.parts.iter().any(may_expand_again) {
                word = self.extended(word, Part::Unreadable("bash expands a file name after `>&` twice"));
            }
            RedirectKind::DuplicateOutput(word)
        } else {
            self.file_operator()(self.target(is_leading)?)
        };
        Ok(Redirect {
            descriptor: descriptor.unwrap_or(Descriptor::Default),
            kind,
            span: self.span_from(start),
        })
    }

    fn file_operator(&mut self) -> fn(Word<'a>) -> RedirectKind<'a> {
        if self.eat(b'<') {
            return if self.eat(b'>') { RedirectKind::ReadWrite } else { RedirectKind::Read };
        }
        let both = self.eat(b'&');
        self.eat(b'>');
        if !self.eat(b'>') && !both {
            self.eat(b'|');
        }
        if both { RedirectKind::WriteBoth } else { RedirectKind::Write }
    }

    fn target(&mut self, is_leading: bool) -> Parsed<Word<'a>> {
        let mut word = self.target_word(is_leading)?;
        if self.descriptor(&mut word).is_some() { Err(self.error(NO_TARGET)) } else { Ok(word) }
    }

    /// The word after `<&` or `>&`, where a `-` is a whole word whatever follows it.
    fn duplicated(&mut self, is_leading: bool) -> Parsed<Word<'a>> {
        let operator_end = self.source.at;
        if self.next_token() != b'-' {
            self.source.at = operator_end;
            return self.target_word(is_leading);
        }
        let (mut parts, start) = (self.parts(), self.source.at);
        self.push_byte(&mut parts, Quoting::None)?;
        self.finish(parts, start)
    }

    fn target_word(&mut self, is_leading: bool) -> Parsed<Word<'a>> {
        let forces_in_zsh = self.peek() == b'!';
        self.next_token();
        if is_leading {
            self.refuse_subscript()?;
        }
        let word = self.required_word(NO_TARGET)?;
        Ok(if forces_in_zsh { self.extended(word, Part::Unreadable("`>!` is zsh syntax")) } else { word })
    }
}

/// Whether what `part` expands to could itself hold quotes or expansions.
fn may_expand_again(part: &Part<'_>) -> bool {
    match part {
        Part::Bare(text) => text.contains(['$', '*', '?', '[', '{']),
        Part::Quoted(text) => text.contains(['$', '*', '?', '[', '{', '~', '`', '(', '\\', '\'', '"']),
        Part::Process { .. } | Part::Arithmetic(_) => false,
        _ => true,
    }
}

/// Whether `text` is one pair of brackets with something between them.
fn is_subscript(text: &str) -> bool {
    let mut depth = 0_isize;
    let first_close = text.bytes().position(|byte| {
        depth += isize::from(byte == b'[') - isize::from(byte == b']');
        depth <= 0
    });
    text.len() > "[]".len() && first_close == Some(text.len() - 1)
}
