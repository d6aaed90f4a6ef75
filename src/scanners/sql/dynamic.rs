//! Strings that are run as SQL: the body of a `DO` or a function, and what `EXECUTE` is given.

use super::reading::Dialect;
use super::tables::Tables;
use super::token::{self, Place, Token};
use crate::model::encoding::{UNKNOWN, holes};

const GAP: &str = holes!(" ", ANY, " ");

/// Whether the statement runs a string, which any statement near it may have put in a variable.
pub(super) fn runs_strings(statement: &[Token], tables: Tables<'_>) -> bool {
    // A trigger and a grant use the word too, and so does a prepared statement with its values.
    let is_other_use = |place: Place<'_>| {
        place.precedes(&["function", "procedure", "on"])
            || (place.before.is_empty()
                && matches!(place.after, [Token::Word(name), Token::Group(_)] if name != "immediate"))
    };
    token::places(statement)
        .any(|place| tables.has_word("SQL_STRING_RUNNERS", place.token) && !is_other_use(place))
}

/// Whether the statement is a `DO`, or defines a routine whose body is a string.
pub(super) fn has_body(statement: &[Token]) -> bool {
    let Some(first) = statement.first() else { return false };
    let is_body = |place: Place<'_>| place.follows(&["as"]) && matches!(place.token, Token::Text(_));
    first.is("do") || (first.is("create") && Place::all(statement).any(is_body))
}

/// The statement's strings as one text, with a hole for whatever stands between them.
pub(super) fn strings(statement: &[Token], dialect: Dialect) -> String {
    let mut text = String::new();
    append(statement, dialect, &mut text);
    ["%I", "%L", "%s"].iter().fold(text, |text, placeholder| text.replace(placeholder, UNKNOWN))
}

fn append(tokens: &[Token], dialect: Dialect, text: &mut String) {
    for token in tokens {
        match token {
            Token::Text(piece) => text.push_str(piece),
            Token::Quoted(piece) if dialect == Dialect::Mysql => text.push_str(piece),
            Token::Group(inner) => append(inner, dialect, text),
            Token::Symbol('|') => {}
            _ if text.is_empty() || text.ends_with(GAP) => {}
            _ => text.push_str(GAP),
        }
    }
}
