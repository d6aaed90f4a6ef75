//! Builds words, lists and tables.

use std::str::CharIndices;

use super::node::{Kind, Node};
use super::text::reserved_character;
use super::{Form, Set, Word};
use crate::compiler::problem::{Fallible, Problem, Site, quote};
use crate::model::{Partial, encoding, is_unprintable};

/// The word, table or list that plays a role such as `path`.
pub fn set(role: &Node) -> Fallible<Set> {
    if !role.text().starts_with('[') {
        return word(role).map(Set::One);
    }
    role.child()?.located(words).map(Set::List)
}

pub fn sets(parent: &Node) -> Fallible<Vec<Set>> {
    parent.children().map(|role| set(&role)).collect()
}

pub fn words(parent: &Node) -> Fallible<Vec<Word>> {
    parent.children().map(|role| word(&role)).collect()
}

/// Joins the pieces of a word.
pub fn word(role: &Node) -> Fallible<Word> {
    let mut pieces = role.children();
    let mut word = piece(&pieces.required()?)?;
    for next in pieces {
        let next = piece(&next)?;
        word.at = word.at.to(next.at);
        if word.form == Form::Table || next.form == Form::Table {
            return Err(touching(word.at));
        }
        word.text.push_str(&next.text);
        word.form = Form::Quoted;
    }
    Ok(word)
}

pub fn touching(at: Site) -> Problem {
    Problem::new(at, "a list or table cannot be part of a word")
        .help("put a space between them, or quote the word; the home folder is `~/`")
}

fn piece(node: &Node) -> Fallible<Word> {
    let written = node.text();
    let (text, form) = match node.kind() {
        Kind::bare => (bare(node, written)?, Form::Bare),
        Kind::quoted => (unescape(node, written)?, Form::Quoted),
        Kind::raw => (written.trim_matches('\'').to_owned(), Form::Quoted),
        Kind::table_use => (written.trim_start_matches('$').to_owned(), Form::Table),
        Kind::open_quote => return Err(unclosed(node)),
        _ => return Err(node.unhandled()),
    };
    Ok(Word { text, form, at: node.slice(0, written.len()) })
}

/// Refuses what looks like a comment, and what a word processor puts in place of quotes, spaces and dashes.
fn bare(node: &Node, text: &str) -> Fallible<String> {
    if text == "//" {
        return Err(
            Problem::new(node.at(), "`//` does not start a comment").help("use `#`, or quote the word")
        );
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
        return Err(Problem::new(node.slice(offset, offset + c.len_utf8()), message).help(help));
    }
    if node.is_followed_by(b'#') {
        return Err(Problem::new(node.at(), "a `#` touches this word")
            .help("quote the word, or put a space before the comment"));
    }
    Ok(text.to_owned())
}

fn unclosed(node: &Node) -> Problem {
    let mark = node.text().get(..1).unwrap_or_default();
    let problem = Problem::new(node.at(), "this quote is not closed");
    if node.text().contains(|c| matches!(c, '\u{2018}'..='\u{201F}')) {
        problem.help(format!("a curly quote does not close it; use {mark}"))
    } else {
        problem.help(format!("end it with {mark} on the same line"))
    }
}

fn unescape(node: &Node, quoted: &str) -> Fallible<String> {
    let text = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    if !text.contains('\\') {
        return Ok(text.to_owned());
    }
    let mut word = String::with_capacity(text.len());
    let mut chars = text.char_indices();
    while let Some((start, c)) = chars.next() {
        let meant = if c == '\\' { escape(&mut chars) } else { Some(c) };
        let written = text.get(start..chars.offset()).unwrap_or_default();
        let at = || node.slice(1 + start, 1 + start + written.len());
        match meant {
            Some(c) if encoding::is_hole(c) && written != "\\*" => return Err(reserved_character(at())),
            Some(c) => word.push(c),
            None => {
                return Err(Problem::new(at(), format!("unknown escape {}", quote(written)))
                    .help(r#"the escapes are \\ \" \n \t \r \* and \u{…}; text in '…' has none"#));
            }
        }
    }
    Ok(word)
}

fn escape(chars: &mut CharIndices) -> Option<char> {
    match chars.next()?.1 {
        c @ ('\\' | '"') => Some(c),
        'n' => Some('\n'),
        't' => Some('\t'),
        'r' => Some('\r'),
        '*' => Some(encoding::LITERAL_STAR),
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

impl Word {
    /// The text of a word that is no pattern, where `\*` and `*` are the same.
    pub fn plain(&self) -> String {
        let text = &self.text;
        if Partial::new(text).is_known() { text.clone() } else { text.replace(encoding::LITERAL_STAR, "*") }
    }
}
