//! Adding tollgate's hook to the text of Codex's `requirements.toml`, and taking it out. Comments, order and
//! line ends are kept.

use std::path::Path;

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use crate::agents::file::{BYTE_ORDER_MARK, without_mark};
use crate::agents::handler::Invocation;

/// Follows each setting that was added for the hook, and that therefore goes with it.
const MARK: &str = " # added by `tollgate install --system`";

/// Leaves exactly one handler of tollgate's for each event. `switches` are keys of the form `table.key`.
pub fn register(
    text: &str,
    switches: &[(&str, bool)],
    events: &[&str],
    handler: &serde_json::Value,
) -> Result<String, String> {
    let mut document = parse(text)?;
    for (dotted, wanted) in switches {
        let (table, key) = dotted.split_once('.').unwrap_or_default();
        if add_missing(&mut document, table, key, (*wanted).into())?.as_bool() != Some(*wanted) {
            return Err(format!("`{dotted}` must be {wanted}, or no hook runs"));
        }
    }
    let command = handler.get("command").and_then(serde_json::Value::as_str).unwrap_or_default();
    let program = Invocation::parse(command, "codex").map(|hook| hook.program).unwrap_or_default();
    let folder = Path::new(&program).parent().and_then(Path::to_str).unwrap_or("/");
    add_missing(&mut document, "hooks", "managed_dir", folder.into())?;

    let fields = handler.as_object().into_iter().flatten();
    let handler = InlineTable::from_iter(fields.filter_map(|(key, value)| Some((key, scalar(value)?))));
    let group = [("matcher", Value::from("*")), ("hooks", Array::from_iter([handler]).into())];
    let hooks = table_in(&mut document, "hooks")?;
    for event in events {
        hooks.get_mut(event).map(remove_handlers);
        match hooks.get_mut(event) {
            Some(Item::ArrayOfTables(groups)) => groups.push(Table::from_iter(group.clone())),
            Some(Item::Value(Value::Array(groups))) => groups.push(InlineTable::from_iter(group.clone())),
            Some(_) => return Err(format!("`hooks.{event}` is not a list")),
            None => {
                _ = hooks.insert(event, ArrayOfTables::from_iter([Table::from_iter(group.clone())]).into())
            }
        }
    }
    Ok(saved_like(text, &document))
}

/// Takes tollgate's handlers and marked settings out, with the lists and tables that held nothing else.
pub fn unregister(text: &str) -> Result<String, String> {
    let mut document = parse(text)?;
    let mut has_changed = false;
    for name in ["features", "hooks"] {
        let Some(item) = document.get_mut(name) else { continue };
        let Some(table) = item.as_table_like_mut() else { continue };
        let mut gone = Vec::new();
        for (key, value) in table.iter_mut() {
            let had_handler = remove_handlers(value);
            has_changed |= had_handler;
            if is_marked(value) || (had_handler && is_empty_list(value)) {
                gone.push(key.get().to_owned());
            }
        }
        gone.iter().for_each(|key| _ = table.remove(key));
        has_changed |= !gone.is_empty();
        if let Some(table) = item.as_table_mut().filter(|table| !gone.is_empty() && !has_comment(table)) {
            // Its header is then written only if it has values.
            table.set_implicit(true);
        }
    }
    let rest = if has_changed { saved_like(text, &document) } else { text.to_owned() };
    Ok(if has_changed && without_mark(&rest).trim().is_empty() { String::new() } else { rest })
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    without_mark(text).parse().map_err(|cause: toml_edit::TomlError| {
        let before = cause.span().and_then(|span| without_mark(text).get(..span.start)).unwrap_or_default();
        format!("line {}: {}", before.matches('\n').count() + 1, cause.message())
    })
}

/// The document's text, with the byte order mark and line ends of the `original`.
fn saved_like(original: &str, document: &DocumentMut) -> String {
    let mark = if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let text = format!("{mark}{document}");
    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}

fn table_in<'d>(document: &'d mut DocumentMut, name: &str) -> Result<&'d mut dyn TableLike, String> {
    let item = document.entry(name).or_insert_with(toml_edit::table);
    item.as_table_like_mut().ok_or_else(|| format!("`{name}` is not a table"))
}

/// Sets the key unless it has a value, and returns the value that it then has.
fn add_missing<'d>(
    document: &'d mut DocumentMut,
    table: &str,
    key: &str,
    mut value: Value,
) -> Result<&'d Item, String> {
    // An inline table can hold no comment, so there the setting outlasts the hook.
    if !document.get(table).is_some_and(Item::is_inline_table) {
        value.decor_mut().set_suffix(MARK);
    }
    Ok(table_in(document, table)?.entry(key).or_insert(value.into()))
}

fn is_marked(item: &Item) -> bool {
    item.as_value().and_then(|value| value.decor().suffix()?.as_str()) == Some(MARK)
}

fn has_comment(table: &Table) -> bool {
    let around = [table.decor().prefix(), table.decor().suffix()];
    around.into_iter().flatten().filter_map(|text| text.as_str()).any(|text| text.contains('#'))
}

fn scalar(value: &serde_json::Value) -> Option<Value> {
    value.as_str().map(Value::from).or_else(|| value.as_i64().map(Value::from))
}

/// Takes tollgate's handlers out of an event's groups. Returns whether there was one.
fn remove_handlers(groups: &mut Item) -> bool {
    let mut had_any = false;
    retain(groups, |group| {
        let Some(handlers) = group.get_mut("hooks") else { return true };
        let mut had_one = false;
        retain(handlers, |handler| {
            let command = handler.get("command").and_then(Item::as_str).unwrap_or_default();
            let is_own = Invocation::parse(command, "codex").is_some();
            had_one |= is_own;
            !is_own
        });
        had_any |= had_one;
        !(had_one && is_empty_list(handlers))
    });
    had_any
}

/// Filters a list of tables, in either of the two ways that TOML writes one.
fn retain(list: &mut Item, mut keep: impl FnMut(&mut dyn TableLike) -> bool) {
    match list {
        Item::ArrayOfTables(tables) => {
            let mut kept = Vec::from_iter(tables.iter_mut().map(|table| keep(table))).into_iter();
            tables.retain(|_| kept.next().unwrap_or(true));
        }
        Item::Value(Value::Array(values)) => {
            let is_kept = |value: &mut Value| value.as_inline_table_mut().is_none_or(|table| keep(table));
            let mut kept = Vec::from_iter(values.iter_mut().map(is_kept)).into_iter();
            values.retain(|_| kept.next().unwrap_or(true));
        }
        _ => {}
    }
}

fn is_empty_list(item: &Item) -> bool {
    item.as_array().is_some_and(Array::is_empty)
        || item.as_array_of_tables().is_some_and(ArrayOfTables::is_empty)
}

#[cfg(test)]
#[allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]
mod tests {
    use serde_json::json;

    use super::*;

    const COMMAND: &str = "'/opt/a \"b\"/tollgate' hook codex --system";

    fn registered(text: &str) -> Result<String, String> {
        let handler = json!({"type": "command", "command": COMMAND, "timeout": 30});
        register(text, &[("features.hooks", true)], &["PreToolUse", "PermissionRequest"], &handler)
    }

    #[test]
    fn every_way_to_write_the_file_gets_one_hook_and_comes_back_as_it_was() {
        for text in [
            "",
            "# Only a comment.\n",
            "# Ours.\nallowed_sandbox_modes = [\"read-only\"] # why\n\n[mcp_servers.a]\nb = 1\n",
            "\u{feff}# Ours.\r\n[features]\r\napps = false # why\r\n",
            "# Needed by our own hooks.\n[features]\nhooks = true\n",
            "features.apps = false\nhooks.managed_dir = \"/ours\"\n",
            "[hooks]\nPreToolUse = [{ hooks = [{ command = \"ours\" }] }] # why\n",
            "# Ours.\n[[hooks.PreToolUse]]\nmatcher = \"Bash\"\n[[hooks.PreToolUse.hooks]]\ncommand = \"ours\"\n",
        ] {
            let with = registered(text).unwrap();
            let value: serde_json::Value = toml::from_str(without_mark(&with)).unwrap();
            assert_eq!(value["features"]["hooks"], true, "{with}");
            assert!(["/ours", "/opt/a \"b\""].contains(&value["hooks"]["managed_dir"].as_str().unwrap()));
            for event in ["PreToolUse", "PermissionRequest"] {
                let groups = value["hooks"][event].as_array().unwrap().iter();
                assert_eq!(
                    groups.filter(|group| group["hooks"][0]["command"] == COMMAND).count(),
                    1,
                    "{with}"
                );
            }
            assert_eq!(registered(&with).unwrap(), with);
            assert_eq!(unregister(&with).unwrap(), text);
            assert_eq!(unregister(text).unwrap(), text);
        }
    }

    #[test]
    fn inline_tables_stay_valid_and_a_handler_beside_tollgates_stays() {
        let text = "features = { apps = false }\n\
                    hooks = { PreToolUse = [{ hooks = [{ command = \"tollgate hook codex\" }, { command = \"ours\" }] }] }";
        let with = registered(text).unwrap();
        let value: serde_json::Value = toml::from_str(&with).unwrap();
        assert_eq!(value["hooks"]["PreToolUse"][0]["hooks"], json!([{"command": "ours"}]));
        assert_eq!(value["hooks"]["PermissionRequest"][0]["hooks"][0]["command"], COMMAND);
        let without = unregister(&with).unwrap();
        assert!(without.contains("ours") && !without.contains("tollgate"), "{without}");
    }

    #[test]
    fn what_stands_in_the_way_is_named() {
        for (text, why) in [
            ("features.hooks = false", "`features.hooks` must be true"),
            ("hooks = 3", "`hooks` is not a table"),
            ("hooks.PreToolUse = 3", "`hooks.PreToolUse` is not a list"),
            ("a = 1\nb = ", "line 2"),
        ] {
            assert!(registered(text).unwrap_err().contains(why), "{text}");
        }
    }
}
