//! Copilot CLI's tools, as requests.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Request;
use crate::agents::ToolRequests;
use crate::agents::codex::patch;
use crate::agents::input::{
    ACTING_TOOLS, Envelope, glob_requests, optional, powershell, read_or_list, readings, required,
};

/// Tools that only steer the conversation. A subagent's own calls come to the hook one by one, and `sql`
/// reaches only the session's own database.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "ask_user", "exit_plan_mode", "fetch_copilot_cli_documentation", "get_context_remaining", "list_agents",
    "list_bash", "read_agent", "read_bash", "report_intent", "session_store_sql", "skill", "sql", "stop_bash",
    "task", "task_complete", "update_todo", "write_agent",
];

/// Models take names of at most 64 characters.
const LONGEST_NAME: usize = 128;

/// What the call asks for. It is an error if it has the names of another agent's tools or fields.
pub fn map(envelope: &Envelope<'_>) -> Result<ToolRequests, String> {
    match fields_read(envelope.tool) {
        Some(fields) => envelope.refuse_unread_fields(fields)?,
        None => envelope.refuse_tools(ACTING_TOOLS)?,
    }
    let Envelope { tool, input, cwd } = *envelope;
    let requests = if tool.contains('-') {
        mcp_names(tool)?.into_iter().map(|name| Request::tool(name, input.clone())).collect()
    } else {
        requests(tool, input, cwd)?
    };
    Ok(ToolRequests { requests, cwd: cwd.to_owned() })
}

fn requests(tool: &str, input: &Value, cwd: &Path) -> Result<Vec<Request>, String> {
    let files = || required(input, "path").map(|path| readings(cwd, path).into_iter());
    Ok(match tool {
        "bash" => vec![Request::command(required(input, "command")?)],
        // The terminal may hold a shell or anything else, so the text must pass as both.
        "write_bash" => vec![Request::command(required(input, "input")?), Request::tool(tool, input.clone())],
        "powershell" => vec![powershell(input)?],
        "view" => files()?.map(read_or_list).collect(),
        "create" => files()?.map(Request::Create).collect(),
        "edit" => files()?.map(Request::Edit).collect(),
        "str_replace_editor" => match required(input, "command")? {
            action @ ("view" | "create") => requests(action, input, cwd)?,
            _ => requests("edit", input, cwd)?,
        },
        "apply_patch" => patch_requests(input.as_str().map_or_else(|| required(input, "input"), Ok)?, cwd)?,
        "glob" => {
            let pattern = required(input, "pattern")?;
            folders(input, cwd)?.iter().flat_map(|folder| glob_requests(folder, pattern)).collect()
        }
        "grep" | "rg" => {
            let glob = optional(input, "glob")?;
            folders(input, cwd)?.into_iter().map(|folder| Request::grep(folder, glob)).collect()
        }
        "web_fetch" => vec![Request::Fetch(required(input, "url")?.to_owned())],
        "local_shell" => return Err("`local_shell` runs a command in a form that is not known".to_owned()),
        _ if BOOKKEEPING.contains(&tool) => Vec::new(),
        _ => vec![Request::tool(tool, input.clone())],
    })
}

/// The fields from which [`requests`] learns what a tool touches; `None` if it reads none.
fn fields_read(tool: &str) -> Option<&'static [&'static str]> {
    Some(match tool {
        "bash" | "powershell" => &["command"],
        "apply_patch" | "write_bash" => &["input"],
        "view" | "create" | "edit" => &["path"],
        "str_replace_editor" => &["command", "path"],
        "glob" | "grep" | "rg" => &["paths", "path"],
        "web_fetch" => &["url"],
        _ => return None,
    })
}

/// Where a search may start. Copilot CLI also takes `path`, which it does not advertise, and it splits a
/// name that does not exist at its spaces.
fn folders(input: &Value, cwd: &Path) -> Result<Vec<PathBuf>, String> {
    let mut folders = Vec::new();
    for key in ["paths", "path"] {
        let names: Vec<_> = match input.get(key) {
            Some(Value::Array(names)) if names.is_empty() => vec![""],
            Some(Value::Array(names)) => {
                let names = names.iter().map(Value::as_str).collect::<Option<_>>();
                names.ok_or_else(|| format!("`{key}` is not a list of strings"))?
            }
            _ => optional(input, key)?.into_iter().collect(),
        };
        for name in names {
            folders.extend(readings(cwd, name));
            if name.contains(' ') && !cwd.join(name).exists() {
                folders.extend(name.split_whitespace().flat_map(|word| readings(cwd, word)));
            }
        }
    }
    Ok(if folders.is_empty() { vec![cwd.to_owned()] } else { folders })
}

/// The format is Codex's, but the parser is another. So a path counts both with and without the white space
/// before it.
fn patch_requests(text: &str, cwd: &Path) -> Result<Vec<Request>, String> {
    let tidy = |line: &str| match line.split_once(':') {
        Some((header, path)) => format!("{header}: {}\n", path.trim()),
        None => format!("{line}\n"),
    };
    let mut requests = patch::requests(text, cwd)?;
    let tidied = patch::requests(&text.lines().map(tidy).collect::<String>(), cwd)?;
    if tidied != requests {
        requests.extend(tidied);
    }
    Ok(requests)
}

/// What `SERVER-TOOL` may be called by the other agents, so that one rule serves all. Both parts can hold
/// dashes, and a project can add a server of any name, so every split counts.
fn mcp_names(tool: &str) -> Result<Vec<String>, String> {
    if tool.len() > LONGEST_NAME {
        return Err(format!("the tool's name is longer than {LONGEST_NAME} bytes"));
    }
    let name = |(dash, _)| Some(format!("mcp__{}__{}", tool.get(..dash)?, tool.get(dash + 1..)?));
    Ok(tool.match_indices('-').filter_map(name).collect())
}
