//! Gemini CLI's tools, as requests.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;
use walkdir::WalkDir;

use crate::Request;
use crate::agents::ToolRequests;
use crate::agents::input::{ACTING_TOOLS, Envelope, glob_requests, optional, readings, required, split_glob};

/// Tools that only steer the conversation.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "activate_skill", "ask_user", "complete_task", "enter_plan_mode", "exit_plan_mode", "get_internal_docs",
    "invoke_agent", "list_background_processes", "list_mcp_resources", "read_background_output",
    "tracker_add_dependency", "tracker_create_task", "tracker_get_task", "tracker_list_tasks",
    "tracker_update_task", "tracker_visualize", "update_topic", "write_todos",
];

const MOST_FOLDERS_SEARCHED: usize = 2000;
const MOST_DECODINGS: usize = 8;

/// What the call asks for. It is an error if it has the names of another agent's tools or fields.
pub fn map(envelope: &Envelope<'_>) -> Result<ToolRequests, String> {
    refuse_other_agents(envelope)?;
    let Envelope { tool, input, cwd } = *envelope;
    let mut call = ToolRequests { requests: requests(tool, input, cwd)?, cwd: cwd.to_owned() };
    if tool == "run_shell_command"
        && let Some(folder) = optional(input, "dir_path")?
    {
        let folders = paths(cwd, folder)?;
        call.cwd = folders.first().cloned().unwrap_or(call.cwd);
        call.requests.extend(folders.into_iter().map(Request::List));
    }
    Ok(call)
}

pub fn refuse_other_agents(envelope: &Envelope<'_>) -> Result<(), String> {
    match fields_read(envelope.tool) {
        Some(fields) => envelope.refuse_unread_fields(fields),
        None => envelope.refuse_tools(ACTING_TOOLS),
    }
}

pub fn requests(tool: &str, input: &Value, cwd: &Path) -> Result<Vec<Request>, String> {
    let files = || paths(cwd, required(input, "file_path")?).map(Vec::into_iter);
    let folders = || {
        let folder = optional(input, "dir_path")?.or(optional(input, "path")?);
        paths(cwd, folder.unwrap_or_default()).map(Vec::into_iter)
    };
    Ok(match tool {
        "run_shell_command" => vec![Request::command(required(input, "command")?)],
        "read_file" => files()?.map(Request::Read).collect(),
        "write_file" => files()?.map(Request::Create).collect(),
        "replace" => {
            files()?.chain(namesakes(cwd, required(input, "file_path")?)?).map(Request::Edit).collect()
        }
        "list_directory" => folders()?.map(Request::List).collect(),
        "glob" => {
            let pattern = required(input, "pattern")?;
            folders()?.flat_map(|folder| glob_requests(&folder, pattern)).collect()
        }
        "grep_search" | "search_file_content" => {
            let glob = optional(input, "include_pattern")?;
            folders()?.map(|folder| Request::search(folder, glob)).collect()
        }
        "read_many_files" => read_many(input, cwd)?,
        "web_fetch" => {
            let (prompt, url) = (optional(input, "prompt")?, optional(input, "url")?);
            let in_prompt = prompt.unwrap_or_default().split(|c: char| c.is_whitespace() || c == '\u{feff}');
            let urls = in_prompt.filter(|word| word.contains("://")).chain(url);
            let fetches: Vec<_> = urls.map(|url| Request::Fetch(url.to_owned())).collect();
            if fetches.is_empty() { vec![Request::tool(tool, input.clone())] } else { fetches }
        }
        _ if BOOKKEEPING.contains(&tool) => Vec::new(),
        _ => vec![Request::tool(tool, input.clone())],
    })
}

/// The fields from which the hook learns what a tool touches; `None` if it reads none.
fn fields_read(tool: &str) -> Option<&'static [&'static str]> {
    Some(match tool {
        "run_shell_command" => &["command", "dir_path"],
        "read_file" | "write_file" | "replace" => &["file_path"],
        "list_directory" | "glob" | "grep_search" | "search_file_content" => &["dir_path", "path"],
        "read_many_files" => &["include"],
        "web_fetch" => &["prompt", "url"],
        _ => return None,
    })
}

fn read_many(input: &Value, cwd: &Path) -> Result<Vec<Request>, String> {
    let patterns = input.get("include").and_then(Value::as_array).ok_or("`include` is not a list")?;
    let mut requests = Vec::new();
    for pattern in patterns {
        let pattern = pattern.as_str().ok_or("`include` is not a list of strings")?.replace('\\', "/");
        let (folder, rest) = split_glob(&pattern);
        // Other characters may be a name's own, or an extended glob's.
        let glob = Some(rest).filter(|rest| !rest.is_empty() && !rest.contains(['(', '[']));
        requests.extend(paths(cwd, folder)?.into_iter().map(|folder| Request::search(folder, glob)));
    }
    Ok(requests)
}

/// The path as it is written, and as Gemini CLI may tidy it: without a leading `@` or `file://`.
fn spellings(path: &str) -> impl Iterator<Item = &str> {
    let mention = path.strip_prefix('@').map(|rest| rest.trim_start_matches(['/', '\\']));
    let url = path.strip_prefix("file://").and_then(|rest| rest.get(rest.find('/')?..));
    [Some(path), mention, url].into_iter().flatten()
}

/// The files that a path may mean. Gemini CLI decodes its `%` escapes each time that it resolves it.
pub fn paths(cwd: &Path, path: &str) -> Result<Vec<PathBuf>, String> {
    let (mut paths, mut text) = (Vec::new(), path.to_owned());
    for _ in 0..MOST_DECODINGS {
        paths.extend(spellings(&text).flat_map(|spelling| readings(cwd, spelling)));
        match percent_decode_str(&text).decode_utf8() {
            Ok(decoded) if decoded != text => text = decoded.into_owned(),
            _ => return Ok(paths),
        }
    }
    Err(format!("the path `{path}` is escaped too many times"))
}

/// When a relative path names nothing, `replace` edits a file in the project whose path ends with it.
fn namesakes(cwd: &Path, path: &str) -> Result<Vec<PathBuf>, String> {
    if Path::new(path).is_absolute() || cwd.join(path).exists() {
        return Ok(Vec::new());
    }
    let names: Vec<_> = spellings(path).filter_map(|path| Path::new(path).file_name()).collect();
    let (mut found, mut folders) = (Vec::new(), 0);
    for entry in WalkDir::new(cwd).into_iter().flatten() {
        if entry.file_type().is_dir() {
            folders += 1;
        } else if names.contains(&entry.file_name()) {
            found.push(entry.into_path());
        }
        if folders >= MOST_FOLDERS_SEARCHED {
            return Err(format!("there is no `{path}` in the project's root: give the file's absolute path"));
        }
    }
    Ok(found)
}
