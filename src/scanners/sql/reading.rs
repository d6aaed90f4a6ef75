//! The ways in which one text may be cut into tokens.

/// A server's language, with the commands of its own client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// PostgreSQL and `psql`.
    Postgres,
    /// MySQL or MariaDB, and `mysql`.
    Mysql,
    /// SQLite and `sqlite3`.
    Sqlite,
}

/// How the text arrives, which decides where a client looks for its own commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// As one of the client's arguments.
    Argument,
    /// On the client's standard input.
    Input,
    /// At the server, past any client.
    Server,
}

/// A dialect, with a choice for each server setting that changes its tokens.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub dialect: Dialect,
    /// The quotes within which a backslash escapes.
    pub escaping_quotes: &'static [u8],
    /// The server is recent enough to run what is in `/*!50000 … */`.
    pub runs_comments: bool,
    /// The `mysql` client takes comments out, and misses the end of one in which another seems to open.
    pub strips_comments: bool,
}

impl Reading {
    /// The readings that may differ on `text`.
    pub fn all(dialect: Option<Dialect>, text: &str) -> impl Iterator<Item = Self> {
        let mut readings = Vec::new();
        for one in [Dialect::Postgres, Dialect::Mysql, Dialect::Sqlite] {
            let choices: &[&[u8]] = match one {
                _ if dialect.is_some_and(|wanted| wanted != one) => &[],
                _ if !text.contains('\\') => &[b""],
                // With and without `standard_conforming_strings`.
                Dialect::Postgres => &[b"", b"'"],
                // The default, `ANSI_QUOTES` and `NO_BACKSLASH_ESCAPES`.
                Dialect::Mysql => &[b"'\"", b"'", b""],
                Dialect::Sqlite => &[b""],
            };
            let has_versions = one == Dialect::Mysql && (text.contains("/*!") || text.contains("/*M!"));
            let has_odd_comment = one == Dialect::Mysql
                && text
                    .split("*/")
                    .any(|piece| piece.split_once("/*").is_some_and(|(_, body)| hides_its_end(body)));
            for &escaping_quotes in choices {
                for &runs_comments in settings(has_versions) {
                    for &strips_comments in settings(has_odd_comment) {
                        readings.push(Self { dialect: one, escaping_quotes, runs_comments, strips_comments });
                    }
                }
            }
        }
        readings.into_iter()
    }
}

fn settings(matters: bool) -> &'static [bool] {
    if matters { &[false, true] } else { &[false] }
}

/// Whether the `mysql` client reads past the `*/` that follows this body of a comment.
pub(super) fn hides_its_end(body: &str) -> bool {
    body.contains("/*!") || body.contains("/*M!") || body.ends_with('/')
}
