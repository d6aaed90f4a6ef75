//! Policy text to a syntax tree. It knows the forms of the language, and no names.
//!
//! `scan` bounds the text, `tokens` has pest cut it into lines, and `statement`, `declaration` and
//! `clause` read each line with a `cursor`. A faulty line is reported and left out of the tree.

mod clause;
mod cursor;
mod declaration;
mod scan;
mod statement;
mod tokens;
mod tree;
mod word;

pub use scan::one_line;
#[cfg(feature = "cli")]
pub use tokens::{Line, Token, lines};
pub use tree::*;

use super::limits::Budget;
use super::problem::Report;

/// Parses the layer's file numbered `file`, counting its words against `budget`.
pub fn parse(text: &str, file: u32, budget: &Budget, report: &mut Report) -> File {
    let mut parsed = File::default();
    if report.attempt(|_| scan::check(text, file, budget)).is_none() {
        return parsed;
    }
    let mut comments = Vec::new();
    for line in tokens::lines(text, file, &mut comments, report) {
        let second = line.tokens.get(1).and_then(tokens::Token::word).map(|name| name.at.span.range());
        match cursor::read(line, report, statement::statement) {
            Some(statement) => parsed.statements.push(statement),
            None => parsed.faulty_names.extend(second.and_then(|name| text.get(name)).map(str::to_owned)),
        }
    }
    parsed.comments = comments;
    parsed
}
