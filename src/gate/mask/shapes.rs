//! Masking what looks like a token, by its shape or by the name that it is given to.

use serde_json::Value;

use super::{MASK, keys};
use crate::Policy;
use crate::model::wildcard;

const TOKEN_PREFIXES: [&str; 26] = [
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "npm_",
    "pypi-",
    "hf_",
    "dop_v1_",
    "hvs.",
    "eyJ",
    "SG.",
];
/// The headers, parameters and options that hold secrets, besides those named as secret variables are.
const OTHER_SECRET_NAMES: [&str; 8] =
    ["AUTHORIZATION", "PROXY_AUTHORIZATION", "COOKIE", "SIG", "SIGNATURE", "SSHPASS", "STOREPASS", "KEYPASS"];
const AUTHORIZATION_SCHEMES: [&str; 3] = ["bearer", "basic", "token"];

pub(super) struct Shapes<'p> {
    /// Patterns for the names of secrets, in upper case.
    secret_names: &'p [String],
}

/// What the words so far say about the next one.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Plain,
    Secret,
    /// `user:password`.
    Login,
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '+')
}

fn ends_value(c: char) -> bool {
    c.is_whitespace() || "'\"`;&|<>()\\".contains(c)
}

fn looks_like_token(word: &str) -> bool {
    let has = |text: &str, test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
    let is_random = |text: &str| has(text, u8::is_ascii_digit) || has(text, u8::is_ascii_uppercase);
    let is_mixed = |text: &str| {
        [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase].iter().all(|t| has(text, *t))
    };
    let mut rests = TOKEN_PREFIXES.iter().filter_map(|prefix| word.strip_prefix(prefix));
    rests.any(|rest| rest.len() >= 20 || (rest.len() >= 12 && is_random(rest)))
        || word.split(['-', '_', '.']).any(|piece| piece.len() >= 32 && is_mixed(piece))
}

impl<'p> Shapes<'p> {
    pub fn of(policy: &'p Policy) -> Self {
        Self { secret_names: policy.names().built_in_table("SECRET_VARIABLES").unwrap_or_default() }
    }

    pub fn is_secret_name(&self, name: &str) -> bool {
        let name = name.trim_start_matches('-').replace(['-', '.'], "_").to_uppercase();
        OTHER_SECRET_NAMES.contains(&name.as_str())
            || self.secret_names.iter().any(|pattern| wildcard::matches(pattern, &name))
    }

    pub fn json(&self, value: &mut Value) {
        let mut pending = vec![(value, false)];
        while let Some((value, is_secret)) = pending.pop() {
            match value {
                Value::String(_) | Value::Number(_) if is_secret => *value = MASK.into(),
                Value::String(text) => *text = self.text(text),
                Value::Array(items) => {
                    let mut follows_option = false;
                    for item in items {
                        let option =
                            item.as_str().filter(|word| word.starts_with('-') && !word.contains('='));
                        let is_secret = is_secret || (follows_option && option.is_none());
                        follows_option = option.is_some_and(|option| self.is_secret_name(option));
                        pending.push((item, is_secret));
                    }
                }
                Value::Object(fields) => pending.extend(
                    fields.iter_mut().map(|(name, field)| (field, is_secret || self.is_secret_name(name))),
                ),
                _ => {}
            }
        }
    }

    pub fn text(&self, text: &str) -> String {
        let text = keys::mask(text);
        let (mut masked, mut rest, mut next) =
            (String::with_capacity(text.len()), text.as_str(), Next::Plain);
        while !rest.is_empty() {
            let (gap, start) = match next {
                Next::Plain => split(rest, is_word),
                _ => split(rest, |c| !matches!(c, ' ' | '\t' | '=' | ':' | '"' | '\'' | '\\')),
            };
            masked.push_str(gap);
            let (word, after) = split(start, |c| !is_word(c));
            if next == Next::Secret
                && AUTHORIZATION_SCHEMES.contains(&&*word.to_lowercase())
                && after.starts_with(' ')
            {
                masked.push_str(word);
                rest = after;
            } else if let Some((kept, after)) = secret_at(gap, start, next) {
                masked.extend([kept, MASK]);
                (rest, next) = (after, Next::Plain);
            } else {
                masked.push_str(if looks_like_token(word) { MASK } else { word });
                (rest, next) = (after, self.next_after(word, after));
            }
        }
        masked
    }

    fn next_after(&self, word: &str, after: &str) -> Next {
        let follows = after.trim_start_matches(['"', '\'', '\\']);
        let is_named = follows.starts_with(['=', ':']) || (word.starts_with('-') && after.starts_with(' '));
        match word {
            "-u" | "--user" => Next::Login,
            "Bearer" if after.starts_with(' ') => Next::Secret,
            _ if is_named && self.is_secret_name(word) => Next::Secret,
            _ => Next::Plain,
        }
    }
}

fn split(text: &str, at: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at_checked(text.find(at).unwrap_or(text.len())).unwrap_or((text, ""))
}

/// If `text` starts with a secret: the part before it to keep, and what follows it.
fn secret_at<'t>(gap: &str, text: &'t str, next: Next) -> Option<(&'t str, &'t str)> {
    let around =
        |start: usize, end: usize| Some((text.get(..start)?, text.get(end..)?)).filter(|_| start < end);
    if gap.ends_with("://") {
        let authority = split(text, |c| c == '/' || ends_value(c)).0;
        return around(authority.find(':')? + 1, authority.rfind('@')?);
    }
    let value = || match gap.chars().last() {
        // What follows the end of a quoted string is not in it.
        Some(quote @ ('"' | '\'')) if !text.starts_with(ends_value) => {
            split(text, |c| c == quote || "`;&|<>(\\\n".contains(c)).0
        }
        _ => split(text, ends_value).0,
    };
    // A variable, a substitution or another option is no secret, and says what the command did.
    let is_option = text.starts_with('-') && gap.trim().is_empty();
    let value = || Some(value().trim_end_matches('$')).filter(|_| !text.starts_with('$') && !is_option);
    match next {
        Next::Plain => None,
        // After `TOKEN= ` or `TOKEN='' ` comes a command.
        _ if gap.contains('=') && !gap.starts_with(' ') && gap.ends_with([' ', '\t']) => None,
        Next::Secret => around(0, value()?.len()),
        Next::Login => around(value()?.find(':')? + 1, value()?.len()),
    }
}
