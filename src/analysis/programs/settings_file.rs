//! Taking one value from a program's settings.

#[derive(Debug, PartialEq)]
pub enum Lookup {
    Absent,
    Value(String),
    Unclear,
}

/// The key's value in YAML, JSON, TOML or INI. It is taken only from a line of its own, written plainly and once.
pub fn look_up(text: &str, key: &str) -> Lookup {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    // An escape or another encoding could spell the key.
    let mut lines =
        lines.filter(|line| !line.starts_with('#') && (line.contains(key) || line.contains(['\\', '\0'])));
    let line = match (lines.next(), lines.next()) {
        (None, _) => return Lookup::Absent,
        (Some(line), None) => line,
        _ => return Lookup::Unclear,
    };
    let quotes = ['"', '\''];
    let rest = line.trim_start_matches(quotes).strip_prefix(key).map(|rest| rest.trim_start_matches(quotes));
    let Some(value) = rest.and_then(|rest| rest.trim_start().strip_prefix([':', '='])) else {
        return Lookup::Unclear;
    };
    let written = value.split(" #").next().unwrap_or(value).trim().trim_end_matches(',');
    let value = written.trim_matches(quotes);
    let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@".contains(c));
    match value {
        // In YAML the value may follow on the next line.
        _ if written.is_empty() || !is_plain => Lookup::Unclear,
        "" | "null" => Lookup::Absent,
        _ => Lookup::Value(value.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_taken_only_where_it_is_plain() {
        let prod = || Lookup::Value("prod".to_owned());
        for (text, expected) in [
            ("\u{feff}context: prod\r\nkind: Config\r\n", prod()),
            ("{\n\t\"context\": \"prod\",\n}", prod()),
            ("# context = dev\ncontext = 'prod' # live\n", prod()),
            ("kind: Config\n", Lookup::Absent),
            ("context: \"\"\n", Lookup::Absent),
            ("context:\n  prod\n", Lookup::Unclear),
            ("context: *alias\n", Lookup::Unclear),
            ("{\"a\": 1, \"context\": \"prod\"}", Lookup::Unclear),
            ("context: dev\ncontext: prod\n", Lookup::Unclear),
            ("c\0o\0n\0", Lookup::Unclear),
        ] {
            assert_eq!(look_up(text, "context"), expected, "{text}");
        }
    }
}
