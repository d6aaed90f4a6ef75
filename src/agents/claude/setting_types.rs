//! The values for which Claude Code drops a whole file of settings, hooks included.

use serde_json::Value;

const TABLE: &str = include_str!("setting_types.txt");

/// What is wrong with the first such value in `settings`.
pub fn first_fault(settings: &Value) -> Option<String> {
    let mut rows =
        TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '));
    rows.find_map(|(path, allowed)| {
        let is_allowed = |value: &&Value| allowed.split_whitespace().any(|form| has_form(value, form));
        let forms: Vec<_> = allowed.split_whitespace().collect();
        let is_right = values_at(settings, path).iter().all(is_allowed);
        (!is_right).then(|| format!("`{path}` must be {}", forms.join(" or ")))
    })
}

fn values_at<'v>(settings: &'v Value, path: &str) -> Vec<&'v Value> {
    let step = |value: &'v Value, key: &str| match (key, value) {
        ("*", Value::Array(items)) => items.iter().collect(),
        ("*", Value::Object(fields)) => fields.values().collect(),
        _ => Vec::from_iter(value.get(key)),
    };
    path.split('.')
        .fold(vec![settings], |values, key| values.into_iter().flat_map(|it| step(it, key)).collect())
}

fn has_form(value: &Value, form: &str) -> bool {
    let integer = value.as_f64().filter(|number| number.fract() == 0.0);
    match form {
        "array" => value.is_array(),
        "boolean" => value.is_boolean(),
        "integer" => integer.is_some(),
        "integer>0" => integer.is_some_and(|number| number > 0.0),
        "null" => value.is_null(),
        "number" => value.is_number(),
        "number>0" => value.as_f64().is_some_and(|number| number > 0.0),
        "object" => value.is_object(),
        "string" => value.is_string(),
        quoted => value.as_str() == Some(quoted.trim_matches('"')),
    }
}
