//! Finding what destroys data.

use super::condition;
use super::tables::Tables;
use super::token::{self, Place, Token};
use crate::scanners::finding::Finding;

const DROPS: &str = "drops it with all that it holds";
const DROPS_PART: &str = "loses the data in that column or partition";
const CASCADES: &str = "also drops the columns that depend on it; leave out CASCADE";
const TRUNCATES: &str = "loses every row of the table";
const DELETES: &str = "loses every row of the table; add a WHERE that picks some";
const UPDATES: &str = "overwrites every row of the table; add a WHERE that picks some";
const DISCARDS: &str = "discards data that the database holds";

/// After these, a verb names an event or a right, as in `ON DELETE CASCADE` and `BEFORE TRUNCATE`.
const BEFORE_EVENT: [&str; 6] = ["on", "before", "after", "of", "or", "key"];
/// Before these, it does so too, or is a column's name.
const AFTER_EVENT: [&str; 9] = ["on", "or", "to", "as", "from", "when", "using", "with", "set"];
/// These begin another statement, where a dialect needs no semicolon.
const VERBS: [&str; 5] = ["select", "insert", "update", "delete", "go"];

pub(super) fn find(statement: &[Token], tables: Tables<'_>, findings: &mut Vec<Finding>) {
    let phrases = tables.entries("SQL_DESTROYING_PHRASES");
    for level in token::levels(statement) {
        let cascades = level.iter().any(|token| token.is("cascade"));
        let mut altered = None;
        for place in Place::all(level) {
            let loss = match place.token.word() {
                _ if place.before.last() == Some(&Token::Symbol('.')) => None,
                Some("alter") => {
                    altered = altered.or(place.after.first());
                    None
                }
                Some("go") => {
                    altered = None;
                    None
                }
                Some("drop") if has_object(place) => match altered {
                    Some(kind) => dropped_part(place, kind, tables),
                    None => dropped(place, cascades, tables),
                },
                Some("truncate") if has_object(place) && !place.follows(&BEFORE_EVENT) => Some(TRUNCATES),
                Some("delete") if is_delete(place) => takes_every_row(place).then_some(DELETES),
                Some("update") if is_update(place, altered) => takes_every_row(place).then_some(UPDATES),
                Some("merge") => merges_every_row(place).then_some(UPDATES),
                Some(_) => phrases.iter().any(|phrase| place.begins(phrase)).then_some(DISCARDS),
                None => None,
            };
            if let Some(loss) = loss {
                findings.extend([Finding::Destroy(loss), Finding::Exec]);
            }
        }
    }
}

/// Whether a name follows, or something that stands for one.
fn has_object(place: Place<'_>) -> bool {
    let is_object = |next: &Token| {
        matches!(
            next,
            Token::Word(_)
                | Token::Quoted(_)
                | Token::Text(_)
                | Token::Symbol('?' | '[' | '`' | '$' | '&' | '%' | '{')
        )
    };
    place.after.first().is_some_and(is_object) && !place.precedes(&AFTER_EVENT)
}

fn dropped(place: Place<'_>, cascades: bool, tables: Tables<'_>) -> Option<&'static str> {
    let kind = place.after.first()?;
    if tables.has_word("SQL_OBJECTS_WITHOUT_DATA", kind) {
        None
    } else if tables.has_word("SQL_OBJECTS_THAT_COLUMNS_NEED", kind) {
        cascades.then_some(CASCADES)
    } else {
        Some(DROPS)
    }
}

/// A `DROP` within an `ALTER` of this kind of thing. The word `COLUMN` may be left out.
fn dropped_part(place: Place<'_>, kind: &Token, tables: Tables<'_>) -> Option<&'static str> {
    let alters_column = matches!(place.before, [.., keyword, name] if keyword.is_any(&["alter", "column"]) && !name.is("table"));
    let is_harmless = match place.after {
        _ if alters_column || place.precedes(&["default", "not"]) => true,
        // With nothing after it, such a word is a column's name.
        [part, next, ..] if next.name().is_some() && !next.is_any(&["cascade", "restrict"]) => {
            tables.has_word("SQL_PARTS_WITHOUT_DATA", part)
        }
        _ => false,
    };
    (!is_harmless && !tables.has_word("SQL_OBJECTS_WITH_MEMBERS", kind)).then_some(DROPS_PART)
}

fn is_delete(place: Place<'_>) -> bool {
    place.precedes(&["from"])
        || (has_object(place)
            && !place.follows(&BEFORE_EVENT)
            && !place.follows(&["commit", "for"])
            && !place.precedes(&["returning"]))
}

/// ClickHouse writes `ALTER TABLE t UPDATE a = 1 WHERE …`, without `SET`.
fn is_update(place: Place<'_>, altered: Option<&Token>) -> bool {
    let has_assignments = match place.after {
        [_, Token::Symbol('='), ..] => altered.is_some(),
        _ => token::until(place.after, &VERBS).iter().any(|token| token.is("set")),
    };
    has_assignments && !place.precedes(&["set"]) && !place.follows(&BEFORE_EVENT)
}

fn takes_every_row(place: Place<'_>) -> bool {
    token::after(token::until(place.after, &VERBS), "where")
        .is_none_or(|rest| condition::is_always_true(token::until(rest, &["returning", "order", "limit"])))
}

fn merges_every_row(place: Place<'_>) -> bool {
    let Some(rest) = token::after(token::until(place.after, &["merge"]), "on") else { return false };
    let overwrites = |place: Place<'_>| {
        !place.follows(&["not"])
            && (place.begins("matched then delete") || place.begins("matched then update"))
    };
    Place::all(rest).any(overwrites) && condition::is_always_true(token::until(rest, &["when"]))
}
