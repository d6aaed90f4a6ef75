//! A tool's arguments, and the tests that rules and specs make of them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Partial, Truth, wildcard};

/// What stands for an argument that the input lacks.
static MISSING: Value = Value::Null;

/// The values of the argument at `path`, whose keys are joined by dots. A list is each of its values, at any level.
/// There is always one: whatever is missing, an empty list too, is null.
pub fn argument_values<'v>(input: &'v Value, path: &str) -> Vec<&'v Value> {
    let mut values = vec![input];
    for key in path.split('.') {
        let mut pending: Vec<_> =
            values.iter().rev().map(|value| value.get(key).unwrap_or(&MISSING)).collect();
        values.clear();
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(items) if items.is_empty() => values.push(&MISSING),
                Value::Array(items) => pending.extend(items.iter().rev()),
                value => values.push(value),
            }
        }
    }
    values
}

/// Whether the argument is given, as a guard that only names it asks. Servers differ on `0` and `""`.
pub fn is_argument_given(input: &Value, path: &str) -> Truth {
    Truth::any(argument_values(input, path).into_iter().map(|value| match value {
        Value::Null | Value::Bool(false) => Truth::No,
        Value::Number(number) => Truth::yes_or_maybe(number.as_f64() != Some(0.0)),
        Value::String(text) => Truth::yes_or_maybe(!text.is_empty() && text != "false"),
        _ => Truth::Yes,
    }))
}

/// `ARGUMENT is [not] PATTERNS`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ArgumentTest {
    pub path: String,
    pub negated: bool,
    /// Any of these. With `ignore_case`, they are in lower case.
    pub patterns: Vec<String>,
    pub ignore_case: bool,
}

/// What a test takes its argument to be, going by its patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentType {
    Boolean,
    Integer,
    Text,
}

impl ArgumentType {
    fn of(text: &str) -> Self {
        if matches!(text, "true" | "false") {
            Self::Boolean
        } else if text.parse::<i128>().is_ok_and(|number| number.to_string() == text) {
            Self::Integer
        } else {
            Self::Text
        }
    }
}

impl ArgumentTest {
    pub fn expected_type(&self) -> ArgumentType {
        let types = self.patterns.iter().map(|pattern| ArgumentType::of(pattern));
        types
            .reduce(|one, other| if one == other { one } else { ArgumentType::Text })
            .unwrap_or(ArgumentType::Text)
    }

    /// Whether one of the argument's values passes, which is enough to hold a call back.
    pub fn some(&self, input: &Value) -> Truth {
        Truth::any(self.outcomes(input))
    }

    /// Whether all of them pass, as they must to let a call through.
    pub fn every(&self, input: &Value) -> Truth {
        Truth::all(self.outcomes(input))
    }

    fn outcomes(&self, input: &Value) -> impl Iterator<Item = Truth> {
        let expected = self.expected_type();
        argument_values(input, &self.path).into_iter().map(move |value| {
            let matches = match value {
                Value::String(text) => self.compare(text, expected),
                Value::Bool(_) | Value::Number(_) if expected != ArgumentType::Text => {
                    self.compare(&value.to_string(), expected)
                }
                _ => Truth::Maybe,
            };
            if self.negated { !matches } else { matches }
        })
    }

    fn compare(&self, text: &str, expected: ArgumentType) -> Truth {
        // A server may take `"yes"` for true, `5.0` for 5, and cut a text at its NUL.
        let is_other_type = expected != ArgumentType::Text && ArgumentType::of(text) != expected;
        if is_other_type
            || !Partial::new(text).is_known()
            || text.contains(['\0', char::REPLACEMENT_CHARACTER])
        {
            return Truth::Maybe;
        }
        let lower = text.to_ascii_lowercase();
        if wildcard::compare_any(&self.patterns, if self.ignore_case { &lower } else { text }).is_certain() {
            return Truth::Yes;
        }
        // Many servers ignore the case of a name, and the blanks around it.
        let is_alike = |pattern: &String| wildcard::matches(&pattern.to_ascii_lowercase(), lower.trim());
        Truth::Maybe.and(self.patterns.iter().any(is_alike).into())
    }
}
