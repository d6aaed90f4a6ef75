//! Bash text to a syntax tree. Knows no policy.
//!
//! One recursive descent over bytes, without a separate lexer, since what a byte means depends on
//! where it stands. `parser` holds the state and the limits, `cursor` reads bytes and reserved words,
//! and each other file adds the methods for one part of the grammar.
//!
//! Bash reads a word twice: once to find its end and once to expand it. Where the two readings can
//! disagree, the result is an error or a [`Part::Unreadable`], never a literal. So is syntax that
//! only zsh has, and `zsh` notes the text that both shells accept and read differently.

mod ansi_c;
mod arithmetic;
mod assignment;
mod class;
mod compound;
mod conditional;
mod cursor;
mod error;
mod heredoc;
mod list;
mod parameter;
mod parser;
mod parts;
mod redirect;
mod simple;
mod substitution;
#[cfg(test)]
mod tests;
mod tree;
mod word;
mod zsh;

use bumpalo::Bump;

pub use error::ParseError;
pub use tree::*;

use crate::model::Span;

/// How deep constructs may lie inside one another.
pub const MAX_NESTING: usize = 64;
const MAX_BYTES: usize = 1 << 20;
const MAX_WORDS_AND_PARTS: usize = 200_000;

/// Parses `text` as bash 5.2 would with its default options.
///
/// `depth` is the nesting already used, when `text` is the argument of `eval` or `sh -c`.
pub fn parse<'a>(text: &'a str, arena: &'a Bump, depth: usize) -> Result<Script<'a>, ParseError> {
    let whole = Span::new(0, text.len());
    if text.len() > MAX_BYTES {
        return Err(ParseError { message: error::TOO_LONG, span: whole });
    }
    if depth > MAX_NESTING {
        return Err(ParseError { message: error::TOO_DEEP, span: whole });
    }
    if let Some(at) = memchr::memchr(0, text.as_bytes()) {
        return Err(ParseError { message: "the command holds a NUL byte", span: Span::new(at, at + 1) });
    }
    let mut parser = parser::Parser::new(text, arena, depth);
    let list = parser.whole_list()?;
    Ok(Script {
        list,
        heredocs: parser.heredocs.into_bump_slice(),
        differs_in_posix: parser.differs_in_posix,
        zsh_difference: parser.zsh_difference,
    })
}
