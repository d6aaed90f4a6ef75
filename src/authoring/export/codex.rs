//! A permission profile in Codex's `config.toml`.

use std::collections::BTreeMap;

use super::{Exported, Lists};
use crate::confine::Plan;
use crate::model::is_unprintable;

const PROFILE: &str = "permissions.tollgate";

/// Every key is dotted and none opens a table, so the text can go before any existing settings.
pub fn to_codex(plan: &Plan) -> Exported {
    let mut lists = Lists::new(plan);
    lists.note("no command can change the repository's data unless you approve it".to_owned());
    lists.note("Codex ignores the profile wherever `sandbox_mode` or `--sandbox` is given".to_owned());
    let mut lines = vec![
        r#"default_permissions = "tollgate""#.to_owned(),
        format!(r#"{PROFILE}.extends = ":workspace""#),
    ];
    let paths = [
        (&lists.writable, "write"),
        (&lists.shown, "read"),
        (&lists.read_only, "read"),
        (&lists.hidden, "deny"),
    ];
    lines.extend(entries("filesystem", paths));
    if !lists.allowed_hosts.is_empty() {
        lines.push(format!("{PROFILE}.network.enabled = true"));
        lines.extend(entries(
            "network.domains",
            [(&lists.allowed_hosts, "allow"), (&lists.refused_hosts, "deny")],
        ));
        lines.push("features.network_proxy = true".to_owned());
        let note = "without `features.network_proxy` every host is open; if you have a `[features]` table, move it there";
        lists.notes.push(note.to_owned());
    }
    Exported { settings: lines.join("\n") + "\n", notes: lists.notes }
}

/// A line for each key. Of two lists that have one, the later counts.
fn entries<'l, Keys: IntoIterator<Item = &'l String>>(
    table: &str,
    lists: impl IntoIterator<Item = (Keys, &'static str)>,
) -> Vec<String> {
    let pairs = lists.into_iter().flat_map(|(keys, value)| keys.into_iter().map(move |key| (key, value)));
    let line = |(key, value): (&String, &str)| format!(r#"{PROFILE}.{table}.{} = "{value}""#, quoted(key));
    pairs.collect::<BTreeMap<_, _>>().into_iter().map(line).collect()
}

/// A JSON string is one of TOML's too, once DEL is escaped. So is all else that a terminal would act on.
fn quoted(text: &str) -> String {
    let escape = |c: char| if is_unprintable(c) { format!("\\U{:08x}", u32::from(c)) } else { c.into() };
    serde_json::Value::from(text).to_string().chars().map(escape).collect()
}
