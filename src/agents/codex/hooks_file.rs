//! The shape of Codex's `hooks.json`. One wrong value anywhere, and Codex loads none of the file.

#![allow(dead_code, reason = "the fields are only checked")]

use serde::Deserialize;
use serde_json::{Map, Value};

/// Codex does not look at the hooks of other events.
#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "Interrupt", "PermissionRequest", "PostCompact", "PostToolUse", "PreCompact", "PreToolUse", "SessionEnd",
    "SessionStart", "Stop", "SubagentStart", "SubagentStop", "UserPromptSubmit",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    description: Option<String>,
    #[serde(default)]
    hooks: Map<String, Value>,
}

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    #[serde(default)]
    hooks: Vec<Handler>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Handler {
    Command {
        command: String,
        timeout: Option<u64>,
        #[serde(default)]
        r#async: bool,
        status_message: Option<String>,
        on_failure: Option<OnFailure>,
    },
    McpTool {
        server: String,
        tool: String,
    },
    Prompt {},
    Agent {},
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OnFailure {
    Continue,
    Block,
}

pub fn rejection(text: &str) -> Option<String> {
    let why = match serde_json::from_str::<File>(text) {
        Ok(file) => EVENTS.iter().find_map(|event| {
            let cause = Vec::<Group>::deserialize(file.hooks.get(*event)?).err()?;
            Some(format!("`hooks.{event}` is wrong: {cause}"))
        })?,
        Err(cause) if cause.is_data() => format!("it does not expect this: {cause}"),
        Err(cause) => format!("it reads plain JSON, without comments or a byte order mark ({cause})"),
    };
    Some(format!("Codex loads nothing from this file, since {why}"))
}
