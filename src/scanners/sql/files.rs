//! Finding the files and shell commands that a statement names. The server is taken to be on this machine.

use super::tables::Tables;
use super::token::{self, Place, Token};
use crate::scanners::finding::Finding;

pub(super) fn find(statement: &[Token], tables: Tables<'_>, findings: &mut Vec<Finding>) {
    for place in token::places(statement) {
        let Some(name) = place.token.name() else { continue };
        let next = || place.after.first().and_then(Token::quoted).map(str::to_owned);
        match name {
            "outfile" | "dumpfile" if place.follows(&["into"]) => findings.push(Finding::Write(next())),
            "infile" if next().is_some() => findings.push(Finding::Read(next())),
            "into" if place.before.first().is_some_and(|first| first.is("vacuum")) => {
                findings.push(Finding::Write(literal(place.after)));
            }
            "attach" if place.before.is_empty() => attach(place.after, findings),
            "copy" if place.before.is_empty() || place.follows(&["begin", "then"]) => {
                copy(place.after, findings)
            }
            _ => findings.extend(call(name, place, tables)),
        }
    }
}

fn call(name: &str, place: Place<'_>, tables: Tables<'_>) -> Option<Finding> {
    let mut arguments = place.arguments()?.split(|token| *token == Token::Symbol(','));
    let name = name.to_ascii_lowercase();
    if tables.has("SQL_FILE_READERS", &name) {
        Some(Finding::Read(arguments.next().and_then(literal)))
    } else if tables.has("SQL_FILE_WRITERS", &name) {
        Some(Finding::Write(arguments.next().and_then(literal)))
    } else if name == "lo_export" {
        Some(Finding::Write(arguments.nth(1).and_then(literal)))
    } else {
        None
    }
}

/// The value of an expression that is one string.
fn literal(expression: &[Token]) -> Option<String> {
    if let [only] = expression { only.quoted().map(str::to_owned) } else { None }
}

/// SQLite makes the file if it is missing, and later statements may change it.
fn attach(rest: &[Token], findings: &mut Vec<Finding>) {
    let rest = token::after(rest, "database").unwrap_or(rest);
    let Some(Token::Text(_) | Token::Quoted(_) | Token::Group(_)) = rest.first() else { return };
    let file = literal(token::until(rest, &["as"])).map(|name| match name.strip_prefix("file:") {
        Some(uri) => uri.split('?').next().unwrap_or(uri).to_owned(),
        None => name,
    });
    if !matches!(file.as_deref(), Some(":memory:" | "")) {
        findings.extend([Finding::Read(file.clone()), Finding::Write(file)]);
    }
}

fn copy(rest: &[Token], findings: &mut Vec<Finding>) {
    let rest = token::until(rest, &["begin", "then"]);
    let Some(direction) = Place::all(rest).find(|place| place.token.is_any(&["from", "to"])) else { return };
    match direction.after {
        [program, Token::Text(command), ..] if program.is("program") => {
            findings.push(Finding::Shell(Some(command.clone())));
        }
        [Token::Text(file), ..] if direction.token.is("to") => {
            findings.push(Finding::Write(Some(file.clone())))
        }
        [Token::Text(file), ..] => findings.push(Finding::Read(Some(file.clone()))),
        _ => {}
    }
}
