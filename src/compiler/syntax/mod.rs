//! Policy text to a syntax tree. It knows the forms of the language, and no names.
//!
//! `grammar/policy.pest` defines the forms. `statement`, `declaration`, `tool`, `clause` and `word` build the
//! typed `tree` from the `node`s that pest matched. A line that fits no form is left out of the tree,
//! and `fault` says what is wrong with it from its `outline`, in the words of `vocabulary`. `text` has
//! the checks that precede parsing.

mod clause;
mod declaration;
mod fault;
mod node;
mod outline;
mod statement;
mod text;
mod tool;
mod tree;
mod vocabulary;
mod word;

#[cfg(feature = "cli")]
pub use outline::{Line, Token, lines};
pub use text::{count_words, most_words, one_line};
pub use tree::*;

use self::node::{Document, Kind};
use super::limits::NESTING;
use super::problem::{Fallible, Problem, Report};

/// Parses the layer's file numbered `file`. Time and memory grow with its words, so [`count_words`] first.
pub fn parse(text: &str, file: u32, report: &mut Report) -> File {
    report.attempt(|report| build(&Document::new(text, file), report)).unwrap_or_default()
}

fn build(document: &Document, report: &mut Report) -> Fallible<File> {
    text::check_characters(document)?;
    let mut file = File::default();
    let lines = document.parse(Kind::file)?;
    for node in lines.descendants(&[Kind::comment, Kind::too_deep]) {
        if node.kind() == Kind::too_deep {
            return Err(Problem::limit(
                node.first_byte(),
                format!("blocks may be nested at most {NESTING} deep"),
            ));
        }
        file.comments.push(node.untrimmed().span);
    }
    for line in lines {
        match fault::line(&line, Kind::statement, report, statement::statement) {
            Some(statement) => file.statements.push(statement),
            None => file.faulty_names.extend(second_word(line.text()).map(str::to_owned)),
        }
    }
    Ok(file)
}

fn second_word(line: &str) -> Option<&str> {
    line.split([' ', '\t', '\r', '\n', ',', '[', '{']).filter(|word| !word.is_empty()).nth(1)
}
