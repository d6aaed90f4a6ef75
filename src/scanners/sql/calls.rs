//! Finding every function that a query calls.

use super::reading::Dialect;
use super::tables::Tables;
use super::token::{self, Place, Token};

/// PostgreSQL cuts a name to this many bytes, so two that are longer may be the same.
const LONGEST_NAME: usize = 63;
/// A query with more functions in its `FROM` clauses is not followed.
const MOST_SOURCES: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Calls<'t> {
    dialect: Option<Dialect>,
    pub tables: Tables<'t>,
}

/// The name that a function in a `FROM` clause goes by, and the columns that it is given.
struct Source<'a> {
    name: &'a str,
    columns: &'a [Token],
}

impl<'t> Calls<'t> {
    pub fn new(dialect: Option<Dialect>, tables: Tables<'t>) -> Self {
        Self { dialect, tables }
    }

    pub fn are_harmless(self, query: &[Token]) -> bool {
        token::levels(query).into_iter().all(|level| self.level_is_harmless(level))
            && (!self.may_be(Dialect::Postgres) || self.fields_are_harmless(query))
    }

    fn may_be(self, dialect: Dialect) -> bool {
        self.dialect.is_none_or(|own| own == dialect)
    }

    fn level_is_harmless(self, level: &[Token]) -> bool {
        // Up to its main query, a `WITH` only names tables and their columns.
        let has_definitions = level.first().is_some_and(|first| first.is("with"));
        let main = ["select", "values", "table", "insert", "update", "delete"];
        let definitions = if has_definitions { token::until(level, &main).len() } else { 0 };
        Place::all(level).filter(|place| place.arguments().is_some()).all(|place| {
            let is_definition =
                place.before.len() < definitions && place.after.get(1).is_some_and(|next| next.is("as"));
            match place.token {
                Token::Symbol(_) | Token::Group(_) | Token::Number(_) => true,
                _ if is_definition || is_alias_or_type(place) => true,
                Token::Word(name) => self.is_harmless_call(name, place.before),
                Token::Quoted(_) | Token::Text(_) => false,
            }
        })
    }

    fn is_harmless_call(self, name: &str, before: &[Token]) -> bool {
        match before {
            [.., schema, Token::Symbol('.')] => {
                schema.is("pg_catalog")
                    && self.may_be(Dialect::Postgres)
                    && self.tables.has("POSTGRES_FUNCTIONS", name)
            }
            // MySQL reads `db1.f` as a name, but `1.f` may be a number and a name too.
            [.., Token::Number(number)] if number.ends_with('.') => false,
            _ => self.tables.has("SQL_SYNTAX_WORDS", name) || self.is_harmless_function(name),
        }
    }

    fn is_harmless_function(self, name: &str) -> bool {
        [
            (Dialect::Postgres, "POSTGRES_FUNCTIONS"),
            (Dialect::Mysql, "MYSQL_FUNCTIONS"),
            (Dialect::Sqlite, "SQLITE_FUNCTIONS"),
        ]
        .iter()
        .any(|(dialect, table)| self.may_be(*dialect) && self.tables.has(table, name))
    }

    /// PostgreSQL calls `f(x)` for `(x).f`, and for `x.f` where `x` is a function's result in a `FROM` clause.
    fn fields_are_harmless(self, query: &[Token]) -> bool {
        let mut sources = Vec::new();
        find_sources(query, false, &mut sources);
        if sources.len() > MOST_SOURCES || sources.iter().any(|source| source.name.len() >= LONGEST_NAME) {
            return false;
        }
        token::places(query).all(|place| {
            let ([.., owner, Token::Symbol('.')], Some(field)) = (place.before, place.token.name()) else {
                return true;
            };
            let is_column = |source: &Source<'_>| match source.columns {
                [] => place.token == owner,
                columns => columns
                    .split(|token| *token == Token::Symbol(','))
                    .take(MOST_SOURCES)
                    .any(|column| column.first() == Some(place.token)),
            };
            let is_plain = owner
                .name()
                .is_some_and(|owner| sources.iter().filter(|source| source.name == owner).all(is_column));
            is_plain
                || self.tables.has("POSTGRES_FIELDS", field)
                || self.tables.has("POSTGRES_FUNCTIONS", field)
        })
    }
}

/// Whether a name before a parenthesis is a table's alias with its columns, or a type with its size.
fn is_alias_or_type(place: Place<'_>) -> bool {
    match place.before {
        [.., keyword, Token::Group(_)] if keyword.is_any(&["on", "operator"]) => false,
        [.., Token::Group(_)] | [.., Token::Symbol(':'), Token::Symbol(':')] => {
            // Nothing but names and numbers stands in either.
            let is_plain = |token: &Token| {
                matches!(token, Token::Word(_) | Token::Quoted(_) | Token::Number(_) | Token::Symbol(','))
            };
            place.arguments().is_some_and(|inner| !inner.is_empty() && inner.iter().all(is_plain))
        }
        _ => place.follows(&["as"]),
    }
}

fn find_sources<'a>(level: &'a [Token], mut in_from: bool, sources: &mut Vec<Source<'a>>) {
    for place in Place::all(level) {
        match place.token {
            Token::Group(inner) => find_sources(inner, in_from, sources),
            Token::Word(word) if word == "select" => in_from = false,
            Token::Word(word)
                if ["from", "join", "lateral"].contains(&word.as_str()) && !place.follows(&["rows"]) =>
            {
                in_from = true;
            }
            _ if is_alias_or_type(place) => {}
            Token::Word(word) if in_from && (place.arguments().is_some() || is_bare_function(word)) => {
                let rest = place.after.get(usize::from(place.arguments().is_some())..).unwrap_or_default();
                let alias =
                    rest.iter().take(4).position(|token| !token.is_any(&["with", "ordinality", "as"]));
                sources.push(Source { name: word, columns: &[] });
                if let Some([alias, rest @ ..]) = alias.and_then(|start| rest.get(start..))
                    && let Some(name) = alias.name()
                {
                    sources.push(Source {
                        name,
                        columns: rest.first().and_then(Token::group).unwrap_or_default(),
                    });
                }
                // That keyword is not reserved, so it may be the alias itself.
                if rest.iter().take(4).any(|token| token.is("ordinality")) {
                    sources.push(Source { name: "ordinality", columns: &[] });
                }
            }
            _ => {}
        }
    }
}

/// The functions that are written without parentheses.
fn is_bare_function(word: &str) -> bool {
    word.starts_with("current_")
        || word.starts_with("localtime")
        || ["user", "session_user", "system_user"].contains(&word)
}
