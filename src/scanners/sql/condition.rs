//! Telling a `WHERE` that picks rows from one that is there only for show.

use std::cmp::Ordering;

use super::token::{self, Token};
use crate::model::{Truth, encoding};

/// Words that name no column.
const CONSTANT_WORDS: [&str; 16] = [
    "true", "false", "null", "not", "is", "in", "like", "between", "and", "or", "select", "case", "when",
    "then", "else", "end",
];
/// Columns that by custom hold a positive number in every row.
const KEYS: [&str; 4] = ["id", "rowid", "oid", "ctid"];

pub(super) fn is_always_true(condition: &[Token]) -> bool {
    truth(condition) == Truth::Yes
}

/// [`Truth::Maybe`] if it depends on the row.
fn truth(condition: &[Token]) -> Truth {
    let alternatives: Vec<_> = condition.split(|token| token.is("or")).collect();
    if let [first, second] = alternatives.as_slice()
        && (is_negation(first, second) || is_negation(second, first))
    {
        return Truth::Yes;
    }
    let all = |part: &[Token]| Truth::all(part.split(|token| token.is("and")).map(negated));
    Truth::any(alternatives.into_iter().map(all))
}

/// Whether the second is the first with a `NOT`, as in `a IS NULL OR a IS NOT NULL`.
fn is_negation(first: &[Token], second: &[Token]) -> bool {
    second.len() == first.len() + 1
        && is_known(first)
        && second.iter().filter(|token| !token.is("not")).eq(first)
}

fn negated(test: &[Token]) -> Truth {
    let count = test.iter().take_while(|token| token.is("not")).count();
    let inner = simple(test.get(count..).unwrap_or_default());
    if count % 2 == 0 { inner } else { !inner }
}

fn simple(test: &[Token]) -> Truth {
    match test {
        [] => Truth::Maybe,
        [Token::Group(inner)] if !inner.first().is_some_and(|first| first.is("select")) => truth(inner),
        _ if !is_known(test) => Truth::Maybe,
        [only] if only.is_any(&["false", "null"]) => Truth::No,
        [Token::Number(_)] => Truth::from(number(test) != Some(0.0)),
        [Token::Text(text)] => Truth::from(["1", "t", "true", "y", "yes", "on"].contains(&text.as_str())),
        [_, like, Token::Text(pattern)] if like.is_any(&["like", "ilike"]) && is_wildcard(pattern) => {
            Truth::Yes
        }
        [key, is, not, null] if key.is_any(&KEYS) && is.is("is") && not.is("not") && null.is("null") => {
            Truth::Yes
        }
        // A constant that is not worked out here may well be true.
        _ => comparison(test).unwrap_or(if is_constant(test) { Truth::Yes } else { Truth::Maybe }),
    }
}

fn comparison(test: &[Token]) -> Option<Truth> {
    let is_operator = |token: &Token| matches!(token, Token::Symbol('=' | '<' | '>' | '!')) || token.is("is");
    let (left, rest) = test.split_at_checked(test.iter().position(is_operator)?)?;
    let (operator, right) = rest.split_at_checked(rest.iter().position(|token| !is_operator(token))?)?;
    let has = |symbol: char| operator.contains(&Token::Symbol(symbol));
    let order = match (left, right) {
        _ if left == right && !left.contains(&Token::Symbol('?')) => Ordering::Equal,
        ([Token::Text(left)], [Token::Text(right)]) => left.to_lowercase().cmp(&right.to_lowercase()),
        ([key], _) if key.is_any(&KEYS) && number(right)? <= 0.0 => {
            // `id = 0` picks a row all the same, if there is one.
            return Some(if has('>') || has('!') { Truth::Yes } else { Truth::Maybe });
        }
        _ => number(left)?.partial_cmp(&number(right)?)?,
    };
    let holds = match order {
        Ordering::Equal => (has('=') || operator.iter().any(|token| token.is("is"))) && !has('!'),
        Ordering::Less => has('!') || (has('<') && operator.len() < 3),
        Ordering::Greater => has('!') || (has('>') && operator.len() < 3),
    };
    Some(Truth::from(holds))
}

fn number(tokens: &[Token]) -> Option<f64> {
    match tokens {
        [Token::Number(digits)] => digits.parse().ok(),
        [Token::Symbol('-'), Token::Number(digits)] => digits.parse().ok().map(|number: f64| -number),
        _ => None,
    }
}

fn is_wildcard(pattern: &str) -> bool {
    !pattern.is_empty() && pattern.chars().all(|c| c == '%')
}

fn is_constant(test: &[Token]) -> bool {
    token::places(test).all(|place| match place.token {
        Token::Word(_) => {
            let is_type = place.before.ends_with(&[Token::Symbol(':'), Token::Symbol(':')]);
            is_type || place.arguments().is_some() || place.token.is_any(&CONSTANT_WORDS)
        }
        Token::Quoted(_) | Token::Symbol('?' | '$' | '@') => false,
        _ => true,
    })
}

fn is_known(test: &[Token]) -> bool {
    token::places(test)
        .filter_map(|place| place.token.word().or(place.token.quoted()))
        .all(encoding::is_known)
}
