//! Scans SQL for PostgreSQL, MySQL and SQLite, with the commands of their clients.
//!
//! `lexer` cuts the text into statements of nested tokens, once for each way in which a server may read it, and
//! hands the clients' own commands to `psql`, `mysql` and `sqlite3`. Each statement is then asked three things:
//!
//! - `reads`: is it proven only to read? It must begin as a query does and call only listed functions.
//!   Anything else is [`Finding::Exec`], since a function, trigger or default may do anything.
//! - `losses`: does it destroy data? Such words count wherever they stand, so that they are found in procedures,
//!   in other dialects and in text that is only partly known.
//! - `files`: which files and shell commands does it name?
//!
//! The names that all this goes by are tables in `rules/`; see [`Tables`].

mod calls;
mod condition;
mod dynamic;
mod files;
mod lexer;
mod losses;
mod mysql;
mod psql;
mod quotes;
mod reading;
mod reads;
mod sqlite3;
mod tables;
#[cfg(test)]
mod tests;
mod token;

use super::finding::{Finding, distinct};
use crate::model::encoding;
use lexer::{Lexer, Script};
use reading::Reading;
pub use reading::{Dialect, Origin};
pub use tables::Tables;
use token::Token;

/// How many levels of strings that are run as SQL are looked into.
const DYNAMIC_DEPTH: usize = 4;

/// What `text` may do. It may have holes. Without a dialect, it goes straight to a server of any of them.
pub fn sql(text: &str, dialect: Option<Dialect>, origin: Origin, tables: Tables<'_>) -> Vec<Finding> {
    let origin = if dialect.is_some() { origin } else { Origin::Server };
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut scan = Scan { dialect, tables, findings: vec![Finding::Query] };
    if !encoding::is_known(text) || text.contains('\0') {
        scan.findings.push(Finding::Exec);
    }
    let readings = Reading::all(dialect, text);
    let scripts: Vec<_> = readings.map(|reading| Lexer::new(text, reading, origin, tables).run()).collect();
    let has_closed_reading = scripts.iter().any(|script| !script.ends_in_quotes);
    for mut script in scripts {
        // A server that finds a quote left open rejects the statement, so the other reading is the one that runs.
        if script.ends_in_quotes && has_closed_reading {
            script.statements.pop();
        }
        scan.script(script, 0);
    }
    distinct(scan.findings)
}

struct Scan<'t> {
    dialect: Option<Dialect>,
    tables: Tables<'t>,
    findings: Vec<Finding>,
}

impl Scan<'_> {
    fn script(&mut self, mut script: Script, depth: usize) {
        self.findings.append(&mut script.findings);
        let runs_strings = script.runs_strings
            || script.statements.iter().any(|statement| dynamic::runs_strings(statement, self.tables));
        for statement in &script.statements {
            self.statement(statement);
            if depth < DYNAMIC_DEPTH && (runs_strings || dynamic::has_body(statement)) {
                self.string(&dynamic::strings(statement, script.reading.dialect), script.reading, depth);
            }
        }
        for value in script.variables.iter().filter(|_| script.uses_variables) {
            self.string(value, script.reading, depth);
        }
    }

    fn string(&mut self, text: &str, reading: Reading, depth: usize) {
        self.script(Lexer::new(text, reading, Origin::Server, self.tables).run(), depth + 1);
    }

    fn statement(&mut self, statement: &[Token]) {
        let tables = self.tables;
        if !reads::is_read(statement, calls::Calls::new(self.dialect, tables)) {
            self.findings.push(Finding::Exec);
            if statement.first().is_some_and(|first| tables.has_word("SQL_CHANGING_STATEMENTS", first)) {
                self.findings.push(Finding::Mutation);
            }
        }
        if !reads::is_only_planned(statement) {
            losses::find(statement, tables, &mut self.findings);
        }
        files::find(statement, tables, &mut self.findings);
        let names_credentials =
            |token: &Token| token.name().is_some_and(|name| tables.has("SQL_CREDENTIAL_NAMES", name));
        if token::levels(statement).into_iter().flatten().any(names_credentials) {
            self.findings.push(Finding::Reveal);
        }
    }
}
