//! Proving that a statement only reads.

use super::calls::Calls;
use super::tables::Tables;
use super::token::{self, Token};

const QUERIES: [&str; 4] = ["select", "with", "values", "table"];
const CHANGES: [&str; 4] = ["insert", "update", "delete", "replace"];
const EXPLAINS: [&str; 3] = ["explain", "describe", "desc"];

pub(super) fn is_read(statement: &[Token], calls: Calls<'_>) -> bool {
    let Some((first, rest)) = statement.split_first() else { return true };
    let tables = calls.tables;
    match first.word().unwrap_or_default() {
        "show" => only_reads(rest, calls),
        "use" => matches!(rest, [name] if name.name().is_some()),
        "pragma" => is_reading_pragma(rest, tables),
        "set" => is_session_setting(rest, calls),
        "copy" => is_export(rest, calls),
        "begin" | "start" | "commit" | "end" | "rollback" => {
            let is_known = |token: &Token| {
                *token == Token::Symbol(',') || tables.has_word("SQL_TRANSACTION_WORDS", token)
            };
            rest.iter().all(is_known)
        }
        _ if first.is_any(&EXPLAINS) => match explained(rest) {
            // A planner may work out a part of the statement, but writes no rows.
            Some(inner) if is_only_planned(statement) => is_inert(inner, calls),
            Some(inner) => is_query(inner, calls),
            None => is_name(rest),
        },
        _ => is_query(statement, calls),
    }
}

/// Whether the statement is an `EXPLAIN` that certainly does not run what it explains.
pub(super) fn is_only_planned(statement: &[Token]) -> bool {
    let Some((first, rest)) = statement.split_first() else { return false };
    let Some(inner) = explained(rest).filter(|_| first.is_any(&EXPLAINS)) else { return false };
    let options = rest.get(..rest.len() - inner.len()).unwrap_or_default();
    token::places(options).all(|place| match place.token {
        Token::Word(word) => word.is_ascii() && !word.starts_with("analy"),
        Token::Quoted(_) => false,
        _ => true,
    })
}

/// The statement after the options of an `EXPLAIN`.
fn explained(rest: &[Token]) -> Option<&[Token]> {
    const OPTIONS: [&str; 11] = [
        "analyze",
        "analyse",
        "verbose",
        "query",
        "plan",
        "extended",
        "partitions",
        "format",
        "json",
        "tree",
        "traditional",
    ];
    let is_option = |token: &Token| match token {
        Token::Group(inner) => !begins_query(inner),
        _ => token.is_any(&OPTIONS) || *token == Token::Symbol('='),
    };
    let inner = rest.get(rest.iter().position(|token| !is_option(token))?..)?;
    (begins_query(inner) || inner.first()?.is_any(&CHANGES)).then_some(inner)
}

fn begins_query(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|first| first.is_any(&QUERIES) || first.group().is_some_and(begins_query))
}

fn is_query(tokens: &[Token], calls: Calls<'_>) -> bool {
    begins_query(tokens) && only_reads(tokens, calls)
}

/// Whether nothing in these clauses writes, locks or runs unknown code.
fn only_reads(tokens: &[Token], calls: Calls<'_>) -> bool {
    !has_phrase(tokens, calls.tables.entries("SQL_WRITING_PHRASES")) && is_inert(tokens, calls)
}

/// Whether working out these clauses' expressions does nothing.
fn is_inert(tokens: &[Token], calls: Calls<'_>) -> bool {
    !has_phrase(tokens, calls.tables.entries("SQL_ACTING_PHRASES"))
        && !names_any(tokens, calls.tables)
        && calls.are_harmless(tokens)
}

fn has_phrase(tokens: &[Token], phrases: &[String]) -> bool {
    token::places(tokens).any(|place| phrases.iter().any(|phrase| place.begins(phrase)))
}

/// Whether something is named that acts without parentheses. SQLite takes even a string for a table's name.
fn names_any(tokens: &[Token], tables: Tables<'_>) -> bool {
    let mut names = token::places(tokens).filter_map(|place| place.token.word().or(place.token.quoted()));
    names.any(|name| tables.has("SQL_ACTING_NAMES", &name.to_ascii_lowercase()))
}

/// A name, perhaps after its schema's.
fn is_name(tokens: &[Token]) -> bool {
    tokens
        .split(|token| *token == Token::Symbol('.'))
        .all(|part| matches!(part, [name] if name.name().is_some()))
}

fn is_reading_pragma(rest: &[Token], tables: Tables<'_>) -> bool {
    let rest = if let [_, Token::Symbol('.'), rest @ ..] = rest { rest } else { rest };
    let Some((name, argument)) = rest.split_first() else { return false };
    tables.has_word("SQLITE_HARMLESS_PRAGMAS", name)
        || (argument.is_empty() && tables.has_word("SQLITE_SETTING_PRAGMAS", name))
}

/// Whether a `SET` changes one thing, which lasts for the session and does not change how SQL is read.
fn is_session_setting(rest: &[Token], calls: Calls<'_>) -> bool {
    let rest = match rest {
        [scope, rest @ ..] if scope.is_any(&["session", "local"]) => rest,
        _ => rest,
    };
    let value = match rest {
        [Token::Symbol('@'), Token::Word(_), value @ ..] => value,
        [name, value @ ..] if calls.tables.has_word("SQL_HARMLESS_SETTINGS", name) => value,
        _ => return false,
    };
    // After a comma, MySQL takes another setting, which is more than one token.
    let mut later = value.split(|token| *token == Token::Symbol(',')).skip(1);
    later.all(|item| item.len() == 1) && only_reads(value, calls)
}

/// `COPY … TO STDOUT`.
fn is_export(rest: &[Token], calls: Calls<'_>) -> bool {
    let is_printed =
        token::after(rest, "to").and_then(<[_]>::first).is_some_and(|target| target.is("stdout"));
    is_printed
        && match token::until(rest, &["to"]) {
            [Token::Group(query)] => is_query(query, calls),
            [table @ .., Token::Group(_)] | table => is_name(table),
        }
}
