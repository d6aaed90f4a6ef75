//! The text of one bare or quoted piece of a word.

use std::str::CharIndices;

use super::scan::reserved_character;
use crate::compiler::problem::{Fallible, Problem, Site, quote};
use crate::model::{Span, is_unprintable, partial};

fn part(at: Site, start: usize, end: usize) -> Site {
    Site { file: at.file, span: Span::new(at.span.start() + start, at.span.start() + end) }
}

/// Refuses what a word processor puts in place of quotes, spaces and dashes.
pub fn bare(text: &str, at: Site) -> Fallible<String> {
    if text == "//" {
        return Err(Problem::new(at, "`//` does not start a comment").help("use `#`, or quote the word"));
    }
    for (offset, c) in text.char_indices().filter(|(_, c)| !c.is_ascii()) {
        let (what, help) = match c {
            '\u{2018}'..='\u{201F}' | '«' | '»' => ("a curly quote", "use a straight quote, \" or '"),
            '\u{A0}' | '\u{2007}' | '\u{202F}' => ("a non-breaking space", "use an ordinary space"),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a typographic dash", "use `-` or `--`"),
            _ if c.is_whitespace() => ("an unusual space", "use an ordinary space"),
            _ if is_unprintable(c) => ("an invisible character", "remove it"),
            _ => continue,
        };
        let message = format!("{what} (U+{:04X}) stands outside quotes", u32::from(c));
        return Err(Problem::new(part(at, offset, offset + c.len_utf8()), message).help(help));
    }
    Ok(text.to_owned())
}

fn unclosed(text: &str, at: Site, mark: char) -> Problem {
    let problem = Problem::new(at, "this quote is not closed");
    if text.contains(|c| matches!(c, '\u{2018}'..='\u{201F}')) {
        problem.help(format!("a curly quote does not close it; use {mark}"))
    } else {
        problem.help(format!("end it with {mark} on the same line"))
    }
}

pub fn raw(text: &str, at: Site) -> Fallible<String> {
    let inner = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    inner.map(str::to_owned).ok_or_else(|| unclosed(text, at, '\''))
}

pub fn quoted(text: &str, at: Site) -> Fallible<String> {
    let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    if let Some(plain) = inner.filter(|inner| !inner.contains('\\')) {
        return Ok(plain.to_owned());
    }
    let mut word = String::with_capacity(text.len());
    let mut chars = text.char_indices();
    chars.next();
    while let Some((start, c)) = chars.next() {
        match c {
            '"' => return Ok(word),
            '\\' => {
                let meant = escape(&mut chars);
                let at = part(at, start, chars.offset());
                let c = meant.ok_or_else(|| {
                    let written = quote(text.get(start..chars.offset()).unwrap_or_default());
                    Problem::new(at, format!("unknown escape {written}"))
                        .help(r#"the escapes are \\ \" \n \t \r \* and \u{…}; text in '…' has none"#)
                })?;
                if partial::is_hole(c) && text.get(start..chars.offset()) != Some("\\*") {
                    return Err(reserved_character(at));
                }
                word.push(c);
            }
            _ => word.push(c),
        }
    }
    Err(unclosed(text, at, '"'))
}

fn escape(chars: &mut CharIndices) -> Option<char> {
    match chars.next()?.1 {
        c @ ('\\' | '"') => Some(c),
        'n' => Some('\n'),
        't' => Some('\t'),
        'r' => Some('\r'),
        '*' => Some(partial::LITERAL_STAR),
        'u' => {
            let (digits, _) = chars.as_str().strip_prefix('{')?.split_once('}')?;
            let is_number = digits.len() <= 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
            let number = u32::from_str_radix(digits, 16).ok().filter(|_| is_number)?;
            chars.nth(digits.len() + 1);
            char::from_u32(number)
        }
        _ => None,
    }
}

/// The text of a word that is no pattern, where `\*` and `*` are the same.
pub fn plain(text: &str) -> String {
    if partial::is_known(text) { text.to_owned() } else { text.replace(partial::LITERAL_STAR, "*") }
}

impl super::Word {
    pub fn plain(&self) -> String {
        plain(&self.text)
    }
}
