//! Text that bash reads as one thing and zsh as another.
//!
//! The tree is always bash's. Where only the value of a word differs, the parameter in it is marked
//! with [`Parameter::continues_in_zsh`](super::Parameter::continues_in_zsh). Where zsh may evaluate or
//! run something else, the script gets a [`Script::zsh_difference`](super::Script::zsh_difference).

use super::class::{NAME, starts_name};
use super::error::ParseError;
use super::parser::Parser;
use super::parts::{Quoting, bare_text};
use super::{Descriptor, Operation, Parameter, Part, Redirect, Word};

/// Modifiers that take no argument, as in `$name:h`.
const PLAIN_MODIFIERS: &[u8] = b"aAcehlPqQrtu";
/// These take text or arithmetic, up to any delimiter.
const DELIMITED_MODIFIERS: &[u8] = b"sS&FW";
/// These say how the next modifier is repeated.
const MODIFIER_PREFIXES: &[u8] = b"fgw";

impl<'a> Parser<'a> {
    /// Notes that zsh reads the text from `start` to the cursor in another way.
    #[cold]
    pub fn differs_in_zsh(&mut self, start: usize, message: &'static str) {
        let span = self.span_from(start);
        self.zsh_difference.get_or_insert(ParseError { message, span });
    }

    /// The bytes from the cursor on, without line continuations.
    fn bytes_ahead(&self) -> impl Iterator<Item = u8> + use<'a> {
        let mut rest = self.raw_rest();
        std::iter::from_fn(move || {
            while let Some(after) = rest.strip_prefix(b"\\\n") {
                rest = after;
            }
            rest.split_off_first().copied()
        })
    }

    fn is_at_foreign_letter(&mut self) -> bool {
        !self.peek().is_ascii()
            && self
                .source
                .text
                .get(self.source.at..)
                .is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
    }

    /// Whether zsh takes what follows the `$name` at `start` as part of it.
    #[inline]
    pub fn name_continues_in_zsh(&mut self, name: &str, start: usize) -> bool {
        match self.byte_from(self.source.at).0 {
            b':' => self.has_modifiers(start),
            b'[' => {
                let is_inert = |byte: &u8| byte.is_ascii_digit() || b"-,@*".contains(byte);
                if self.bytes_ahead().skip(1).find(|byte| !is_inert(byte)) != Some(b']') {
                    self.differs_in_zsh(start, "zsh evaluates `$name[…]` as a subscript; write `${name}[…]`");
                }
                true
            }
            next if name == "#" && (NAME.has(next) || b"@*#?$!-{".contains(&next) || !next.is_ascii()) => {
                self.differs_in_zsh(start, "zsh takes `$#name` for a length; write `${#}`");
                true
            }
            b'0'..=b'9' => {
                if self
                    .bytes_ahead()
                    .find(|byte| !byte.is_ascii_digit())
                    .is_some_and(|next| b"[:".contains(&next))
                {
                    self.differs_in_zsh(start, "zsh takes all the digits after `$` for one parameter");
                }
                name.starts_with(|c: char| c.is_ascii_digit())
            }
            0x80.. => {
                let is_longer = self.is_at_foreign_letter();
                let is_name = |byte: &u8| NAME.has(*byte) || !byte.is_ascii();
                if is_longer
                    && self
                        .bytes_ahead()
                        .find(|byte| !is_name(byte))
                        .is_some_and(|next| b"[:".contains(&next))
                {
                    self.differs_in_zsh(start, "zsh allows any letter in a name; write `${name}`");
                }
                is_longer
            }
            _ => false,
        }
    }

    fn has_modifiers(&mut self, start: usize) -> bool {
        let (mut bytes, mut found) = (self.bytes_ahead(), false);
        while bytes.next() == Some(b':') {
            match bytes.find(|byte| !MODIFIER_PREFIXES.contains(byte)) {
                Some(letter) if PLAIN_MODIFIERS.contains(&letter) => found = true,
                Some(letter) if DELIMITED_MODIFIERS.contains(&letter) => {
                    self.differs_in_zsh(
                        start,
                        "zsh takes what follows `$name:` for a modifier; write `${name}:`",
                    );
                    return true;
                }
                _ => break,
            }
        }
        found
    }

    /// Looks at what follows the `$` at `start`, which to bash is plain text.
    pub fn check_lone_dollar(&mut self, start: usize, quoting: Quoting) {
        let is_flag = |byte: &u8| b"=~^+".contains(byte);
        let next = self.bytes_ahead().find(|byte| !is_flag(byte)).unwrap_or(b' ');
        let has_name = starts_name(next) || next.is_ascii_digit() || !next.is_ascii();
        let differs = match self.peek() {
            b'+' => has_name,
            // Without a name these expand to nothing, which in a heredoc changes only its text.
            b'=' | b'~' | b'^' => quoting != Quoting::Heredoc || has_name || b"@*#?$!-{".contains(&next),
            _ => self.is_at_foreign_letter(),
        };
        if differs {
            self.differs_in_zsh(start, "zsh expands this `$`; write `\\$`");
        }
    }

    /// Whether zsh reads the operation of the `${…}` at `start` as another.
    pub fn operation_differs_in_zsh(
        &mut self,
        parameter: &Parameter<'a>,
        quoted: bool,
        start: usize,
    ) -> bool {
        // zsh starts no process inside `${…}`, and takes the text for a pattern.
        let has_process =
            |word: &Word<'_>| word.parts.iter().any(|part| matches!(part, Part::Process { .. }));
        let is_other_pattern = |word: &Word<'_>| {
            has_process(word)
                || word.parts.iter().any(|part| matches!(part, Part::Bare(bare) if bare.contains('<')))
        };
        match &parameter.operation {
            Operation::Slice { offset, length } => {
                let first = |word: &Word<'_>| match word.parts.first() {
                    Some(Part::Bare(text) | Part::Quoted(text)) => text.bytes().next(),
                    _ => None,
                };
                if offset.parts.is_empty() && length.as_ref().and_then(first) == Some(b'=') {
                    self.differs_in_zsh(start, "`${name::=word}` assigns in zsh");
                }
                let is_modifier = |byte: u8| !byte.is_ascii_digit() && !b" (-".contains(&byte);
                // `path` is always an array there.
                parameter.name == "path"
                    || [offset].into_iter().chain(length).filter_map(first).any(is_modifier)
            }
            Operation::Fallback { operator, word, .. } => {
                self.check_operand(word, start);
                // Between double quotes, zsh takes a `$'…'` here for plain text.
                let raw = self.slice(start, self.source.at);
                let keeps_quotes = quoted && (raw.contains("$'") || raw.contains("$\\\n"));
                if keeps_quotes && *operator == b'=' {
                    self.differs_in_zsh(start, "zsh assigns this `$'…'` as it is written");
                }
                keeps_quotes || is_other_pattern(word)
            }
            Operation::Trim { pattern, .. } => {
                self.check_operand(pattern, start);
                is_other_pattern(pattern)
            }
            Operation::Replace { pattern, replacement, .. } => {
                self.check_operand(pattern, start);
                self.check_operand(replacement, start);
                // Between double quotes, zsh keeps the quotes and backslashes of a replacement.
                is_other_pattern(pattern)
                    || has_process(replacement)
                    || replacement.parts.iter().any(|part| matches!(part, Part::Quoted(_)))
            }
            _ => false,
        }
    }

    fn check_operand(&mut self, word: &Word<'a>, start: usize) {
        for part in word.parts {
            match part {
                Part::Bare(text) if text.contains("=(") => self.differs_in_zsh(start, "zsh runs `=(…)`"),
                Part::Bare(text) if text.contains('{') => {
                    self.differs_in_zsh(start, "zsh ends this `${…}` at a later `}`")
                }
                _ => {}
            }
        }
    }

    /// Looks at the inside of the `$'…'` at `start`.
    pub fn check_escapes(&mut self, raw: &str, decoded: &[u8], start: usize) {
        let mut bytes = raw.bytes().peekable();
        let mut differs = false;
        while bytes.any(|byte| byte == b'\\') {
            differs |= match bytes.next() {
                Some(b'x' | b'u' | b'U') => !bytes.peek().is_some_and(u8::is_ascii_hexdigit),
                letter => !letter.is_some_and(|letter| b"abeEfnrtv\\'\"?01234567".contains(&letter)),
            };
        }
        // Bash ends the string at a NUL, and zsh the word. As the delimiter of `read`, both mean a NUL.
        let is_delimiter = raw == "\\0" && self.slice(0, start).trim_end_matches(' ').ends_with(" -d");
        if differs || (decoded.contains(&0) && !(is_delimiter && matches!(self.peek(), b' ' | b';'))) {
            self.differs_in_zsh(start, "zsh decodes this `$'…'` in another way");
        }
    }

    /// Looks at the redirection whose operator is at the cursor.
    pub fn check_number_glob(&mut self, start: usize) {
        let mut marks = self.bytes_ahead().filter(|byte| !byte.is_ascii_digit());
        if b"<->".iter().all(|mark| marks.next() == Some(*mark)) {
            self.differs_in_zsh(start, "zsh takes `<1-9>` for a glob");
        }
    }

    /// Looks at the simple command at `start`.
    #[inline]
    pub fn check_simple_command(&mut self, words: &[Word<'a>], redirects: &[Redirect<'a>], start: usize) {
        let Some(name) = words.first() else { return };
        if words.iter().any(closes_group)
            || matches!(name.parts, [Part::Bare(text), ..] if text.starts_with('{'))
        {
            self.differs_in_zsh(start, "zsh needs no blank between a group's brace and a word");
        }
        for redirect in redirects {
            if matches!(redirect.descriptor, Descriptor::Number(10..)) && bare_text(name) != Some("exec") {
                self.differs_in_zsh(start, "zsh takes a descriptor of two digits for an argument");
            }
            let is_descriptor = |word: &Word<'_>| {
                word.span.end() == redirect.span.start()
                    && bare_text(word).is_some_and(|text| matches!(text.as_bytes(), [b'0'..=b'9']))
            };
            let before = words.partition_point(|word| word.span.end() <= redirect.span.start());
            let Some(word) = words.get(..before).and_then(<[_]>::last) else { continue };
            if matches!(redirect.kind, super::RedirectKind::WriteBoth(_)) && is_descriptor(word) {
                self.differs_in_zsh(start, "zsh takes a digit before `&>` for a descriptor");
            } else if is_braced_name(word) {
                self.differs_in_zsh(
                    start,
                    "zsh takes `{name}` before a redirection for a descriptor; quote it",
                );
            }
        }
    }
}

fn is_braced_name(word: &Word<'_>) -> bool {
    let name = bare_text(word).and_then(|text| text.strip_prefix('{')?.strip_suffix('}'));
    name.is_some_and(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

/// Whether the word ends in a `}` that it did not open.
fn closes_group(word: &Word<'_>) -> bool {
    let count = |brace: char| -> usize {
        word.parts
            .iter()
            .map(|part| if let Part::Bare(text) = part { text.matches(brace).count() } else { 0 })
            .sum()
    };
    matches!(word.parts.last(), Some(Part::Bare(text)) if text.ends_with('}')) && count('}') > count('{')
}
