//! Claude Code's tools, as requests.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Request;
use crate::agents::ToolRequests;
use crate::agents::input::{
    ACTING_TOOLS, Envelope, expand_home, glob_requests, optional, powershell, readings, required,
};

/// Tools that only steer the conversation. A subagent's own calls come to the hook one by one.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "Agent", "AskUserQuestion", "BashOutput", "CronDelete", "CronList", "EnterPlanMode", "ExitPlanMode",
    "KillBash", "KillShell", "ListAgents", "ListMcpResourcesTool", "ProposeGoal", "ReadNotifications",
    "RefreshMcpTools", "ReportFindings", "ScheduleWakeup", "SendMessage", "Skill", "StructuredOutput", "Task",
    "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoRead", "TodoWrite",
    "ToolSearch",
];

/// What the call asks for. It is an error if it has the names of another agent's tools or fields.
pub fn map(envelope: &Envelope<'_>) -> Result<ToolRequests, String> {
    match fields_read(envelope.tool) {
        Some(fields) => envelope.refuse_unread_fields(fields)?,
        None => envelope.refuse_tools(ACTING_TOOLS)?,
    }
    let Envelope { tool, input, cwd } = *envelope;
    Ok(ToolRequests { requests: requests(tool, input, cwd)?, cwd: cwd.to_owned() })
}

/// What a tool call made in `cwd` asks for; nothing, if the tool is bookkeeping.
pub fn requests(tool: &str, input: &Value, cwd: &Path) -> Result<Vec<Request>, String> {
    let files = |key, request: fn(PathBuf) -> Request| {
        Ok::<_, String>(paths(cwd, required(input, key)?).into_iter().map(request).collect())
    };
    let folders = || Ok::<_, String>(paths(cwd, optional(input, "path")?.unwrap_or_default()).into_iter());
    Ok(match tool {
        "Bash" => vec![Request::command(required(input, "command")?)],
        "PowerShell" => vec![powershell(input)?],
        "Monitor" => match input.get("ws").filter(|socket| !socket.is_null()) {
            Some(socket) => {
                let command = optional(input, "command")?.map(Request::command);
                command.into_iter().chain([Request::Fetch(required(socket, "url")?.to_owned())]).collect()
            }
            None => vec![Request::command(required(input, "command")?)],
        },
        "Read" => files("file_path", Request::Read)?,
        "NotebookRead" => files("notebook_path", Request::Read)?,
        "LSP" => files("filePath", Request::Read)?,
        "Write" => files("file_path", Request::Create)?,
        "Edit" | "MultiEdit" => files("file_path", Request::Edit)?,
        "NotebookEdit" => files("notebook_path", Request::Edit)?,
        "LS" => folders()?.map(Request::List).collect(),
        "Glob" => {
            let pattern = expand_home(required(input, "pattern")?);
            folders()?.flat_map(|folder| glob_requests(&folder, &pattern)).collect()
        }
        "Grep" => {
            let glob = optional(input, "glob")?;
            folders()?.map(|folder| Request::grep(folder, glob)).collect()
        }
        "WebFetch" => vec![Request::Fetch(required(input, "url")?.to_owned())],
        _ if BOOKKEEPING.contains(&tool) => Vec::new(),
        _ => vec![Request::tool(tool, input.clone())],
    })
}

/// The fields from which [`requests`] learns what a tool touches; `None` if it reads none.
fn fields_read(tool: &str) -> Option<&'static [&'static str]> {
    Some(match tool {
        "Bash" | "PowerShell" | "Monitor" => &["command"],
        "Read" | "Write" | "Edit" | "MultiEdit" => &["file_path"],
        "NotebookRead" | "NotebookEdit" => &["notebook_path"],
        "LSP" => &["filePath"],
        "LS" | "Glob" | "Grep" => &["path"],
        "WebFetch" => &["url"],
        _ => return None,
    })
}

/// Claude Code trims a path and expands its `~`.
fn paths(cwd: &Path, path: &str) -> Vec<PathBuf> {
    let mut paths = readings(cwd, &expand_home(path.trim()));
    if path.trim() != path {
        paths.extend(readings(cwd, path));
    }
    paths
}
