//! Qwen Code's tools, as requests.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Request;
use crate::agents::ToolRequests;
use crate::agents::input::{
    ACTING_TOOLS, Envelope, expand_home, glob_requests, optional, readings, required,
};

/// Tools that only steer the conversation. A subagent's own calls come to the hook one by one.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "agent", "ask_user_question", "cron_delete", "cron_list", "enter_plan_mode", "exit_plan_mode", "get_goal",
    "list_agents", "loop_wakeup", "propose_goal", "report_findings", "request_shutdown", "send_message", "skill",
    "structured_output", "task_create", "task_list", "task_stop", "task_update", "team_plan_approval",
    "todo_write", "tool_search", "update_goal",
];

/// Qwen Code drops a backslash before one of these in a path.
const ESCAPED: &str = " \t()[]{};|*?$`'\"#&<>!~,";

/// What the call asks for. It is an error if it has the names of another agent's tools or fields.
pub fn map(envelope: &Envelope<'_>) -> Result<ToolRequests, String> {
    let Envelope { tool, input, cwd } = *envelope;
    if tool == "tool_call" {
        let arguments = input.get("arguments").ok_or("`arguments` is missing")?;
        return map(&Envelope::new(required(input, "name")?, arguments, cwd)?);
    }
    match fields_read(tool) {
        Some(fields) => envelope.refuse_unread_fields(fields)?,
        None => envelope.refuse_tools(ACTING_TOOLS)?,
    }
    let mut call = ToolRequests { requests: requests(tool, input, cwd)?, cwd: cwd.to_owned() };
    if matches!(tool, "run_shell_command" | "monitor")
        && let Some(folder) = optional(input, "directory")?.filter(|folder| !folder.is_empty())
    {
        // The folder goes to the kernel as it is written.
        call.cwd = cwd.join(folder);
        call.requests.extend(readings(cwd, folder).into_iter().map(Request::List));
    }
    Ok(call)
}

fn requests(tool: &str, input: &Value, cwd: &Path) -> Result<Vec<Request>, String> {
    let named = |key| optional(input, key).map(|path| path.into_iter().flat_map(|path| paths(cwd, path)));
    let files = |key| required(input, key).map(|path| paths(cwd, path).into_iter());
    let folders = || optional(input, "path").map(|path| paths(cwd, path.unwrap_or_default()).into_iter());
    let itself = || [Request::tool(tool, input.clone())];
    Ok(match tool {
        "run_shell_command" | "monitor" => vec![Request::command(required(input, "command")?)],
        "read_file" | "zoom_image" | "display_image" => files("file_path")?.map(Request::Read).collect(),
        "write_file" => files("file_path")?.map(Request::Create).collect(),
        "edit" => files("file_path")?.map(Request::Edit).collect(),
        "notebook_edit" => files("notebook_path")?.map(Request::Edit).collect(),
        "list_directory" => folders()?.map(Request::List).collect(),
        "glob" => {
            let pattern = required(input, "pattern")?;
            folders()?.flat_map(|folder| glob_requests(&folder, pattern)).collect()
        }
        "grep_search" => {
            let glob = certain_glob(optional(input, "glob")?.unwrap_or_default())?;
            folders()?.map(|folder| Request::search(folder, glob)).collect()
        }
        "web_fetch" => vec![Request::Fetch(required(input, "url")?.to_owned())],
        "lsp" if optional(input, "filePath")?.is_some_and(|path| path.contains("://")) => {
            return Err("`filePath` is a URI: give the file's path".to_owned());
        }
        "lsp" if optional(input, "filePath")?.is_some() => named("filePath")?.map(Request::Read).collect(),
        "artifact" => files("file_path")?.map(Request::Read).chain(itself()).collect(),
        _ if tool.starts_with("omni_") => {
            let written = named("outputDir")?.map(Request::Create);
            named("inputPath")?.map(Request::Read).chain(written).chain(itself()).collect()
        }
        _ if BOOKKEEPING.contains(&tool) => Vec::new(),
        _ => itself().into(),
    })
}

/// The fields from which [`map`] learns what a tool touches; `None` if it reads none.
fn fields_read(tool: &str) -> Option<&'static [&'static str]> {
    Some(match tool {
        "run_shell_command" | "monitor" => &["command", "directory"],
        "read_file" | "zoom_image" | "display_image" | "write_file" | "edit" | "artifact" => &["file_path"],
        "notebook_edit" => &["notebook_path"],
        "lsp" => &["filePath"],
        "list_directory" | "glob" | "grep_search" => &["path"],
        "web_fetch" => &["url"],
        _ => return None,
    })
}

/// The part of a search's glob that surely limits it. Settings decide whether ripgrep, `git grep` or `grep`
/// searches, and they agree only on a name's ending. Nor do they all obey ignore files.
fn certain_glob(glob: &str) -> Result<Option<&str>, String> {
    if glob.starts_with([':', '/']) || glob.contains("..") {
        return Err("`glob` may leave the folder: name the folder in `path`".to_owned());
    }
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-{,}".contains(c);
    let name = glob.rsplit('/').next().filter(|_| !glob.starts_with('!'));
    Ok(name.filter(|name| name.strip_prefix("*.").is_some_and(|ending| ending.chars().all(is_plain))))
}

/// The files that a path may mean. One of the hook's events has it as the model wrote it, and the other
/// trimmed and unescaped.
fn paths(cwd: &Path, path: &str) -> Vec<PathBuf> {
    let mut tidied = String::new();
    for c in path.trim().chars() {
        if ESCAPED.contains(c) && tidied.ends_with('\\') {
            tidied.pop();
        }
        tidied.push(c);
    }
    let mut paths = Vec::new();
    for spelling in [path, &tidied] {
        let at_home = spelling.strip_prefix("~\\").map(|rest| format!("~/{}", rest.replace('\\', "/")));
        let readings = readings(cwd, &expand_home(at_home.as_deref().unwrap_or(spelling)));
        if !paths.ends_with(&readings) {
            paths.extend(readings);
        }
    }
    paths
}
