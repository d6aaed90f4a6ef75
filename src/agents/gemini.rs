//! Gemini CLI's `BeforeTool` hook. It names no mode, and no answer of its can skip or force a prompt
//! dependably, so what must be asked is denied.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::hook::{Agent, Answer, Call, cannot_ask};
use super::input::{Envelope, glob_requests, optional, path_variable, readings, required, split_glob};
use super::settings::{self, Registered, Registration};
use crate::Request;
use crate::paths::own;

const BEFORE_TOOL: &str = "BeforeTool";

/// Tools that only steer the conversation.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "activate_skill", "ask_user", "complete_task", "enter_plan_mode", "exit_plan_mode", "get_internal_docs",
    "invoke_agent", "list_background_processes", "list_mcp_resources", "read_background_output",
    "tracker_add_dependency", "tracker_create_task", "tracker_get_task", "tracker_list_tasks",
    "tracker_update_task", "tracker_visualize", "update_topic", "write_todos",
];

const SYSTEM_SETTINGS: [&str; 2] =
    ["/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"];
const MOST_FOLDERS_SEARCHED: usize = 2000;
const MOST_DECODINGS: usize = 8;

pub struct Gemini;

fn requests(tool: &str, input: &Value, cwd: &Path) -> Result<Vec<Request>, String> {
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
fn paths(cwd: &Path, path: &str) -> Result<Vec<PathBuf>, String> {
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
    let (mut found, mut folders) = (Vec::new(), VecDeque::from([cwd.to_owned()]));
    for _ in 0..MOST_FOLDERS_SEARCHED {
        let Some(folder) = folders.pop_front() else { return Ok(found) };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(entry.path());
            } else if names.contains(&&*entry.file_name()) {
                found.push(entry.path());
            }
        }
    }
    Err(format!("there is no `{path}` in the project's root: give the file's absolute path"))
}

fn moved_folder() -> Option<PathBuf> {
    Some(path_variable("GEMINI_CLI_HOME")?.join(".gemini"))
}

fn user_settings() -> Option<PathBuf> {
    Some(moved_folder().or_else(|| Some(own::home()?.join(".gemini")))?.join("settings.json"))
}

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn decode(&self, message: &Value) -> Result<Call, String> {
        let Envelope { tool, input, cwd } = Envelope::read(message, &[BEFORE_TOOL])?;
        let mut call = Call::new(Vec::new(), cwd);
        call.project = path_variable("GEMINI_PROJECT_DIR").unwrap_or(call.project);
        if let Some(mcp) = message.get("mcp_context").filter(|mcp| !mcp.is_null()) {
            // Spelled as the other agents spell it, so that one rule serves all.
            let name = format!("mcp__{}__{}", required(mcp, "server_name")?, required(mcp, "tool_name")?);
            call.requests.push(Request::tool(name, input.clone()));
            return Ok(call);
        }
        call.requests = requests(tool, input, cwd)?;
        if tool == "run_shell_command"
            && let Some(folder) = optional(input, "dir_path")?
        {
            let folders = paths(cwd, folder)?;
            call.cwd = folders.first().cloned().unwrap_or(call.cwd);
            call.requests.extend(folders.into_iter().map(Request::List));
        }
        Ok(call)
    }

    fn encode(&self, _message: &Value, answer: &Answer) -> Option<Value> {
        match answer {
            Answer::NoOpinion => None,
            Answer::Allow(reason) => Some(json!({"decision": "allow", "reason": reason})),
            Answer::Ask(reason) => {
                Some(json!({"decision": "deny", "reason": cannot_ask("Gemini CLI", reason)}))
            }
            Answer::Deny(reason) => Some(json!({"decision": "deny", "reason": reason})),
        }
    }

    /// There is no fail-closed flag. The shell turns a crash into the status that blocks, and the
    /// timeout, in milliseconds, is long because it lets the call through.
    fn registration(&self) -> Registration {
        Registration {
            file: user_settings(),
            project_files: &[".gemini/settings.json"],
            project_switches: &[],
            events: &[BEFORE_TOOL],
            flags: json!({"timeout": 600_000}),
            command_suffix: " || exit 2",
            next_step: None,
        }
    }

    fn moved_settings(&self) -> Vec<PathBuf> {
        let in_folder = ["settings.json", "policies", "trustedFolders.json"];
        let single = [
            "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
            "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
            "GEMINI_CLI_TRUSTED_FOLDERS_PATH",
        ];
        let moved = moved_folder().into_iter().flat_map(|folder| in_folder.map(|file| folder.join(file)));
        moved.chain(single.into_iter().filter_map(path_variable)).collect()
    }

    fn obstacles(&self, hooks: &[Registered], project: &Path) -> Vec<String> {
        let system = path_variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
            .map_or_else(|| SYSTEM_SETTINGS.map(PathBuf::from).into(), |file| vec![file]);
        let files: Vec<_> = user_settings()
            .into_iter()
            .chain([project.join(".gemini/settings.json")])
            .chain(system)
            .collect();
        let off = |key, file: &Path| format!("switched off by `hooksConfig.{key}` in {}", file.display());
        let is_ours = |name: &Value| {
            hooks.iter().any(|hook| ["name", "command"].iter().any(|key| hook.handler.get(key) == Some(name)))
        };
        let all = settings::strongest(&files, "/hooksConfig/enabled").filter(|(_, enabled)| enabled == false);
        // The lists of all the files are joined.
        let listing = files.chunks(1).filter_map(|file| settings::strongest(file, "/hooksConfig/disabled"));
        let listing =
            listing.filter(|(_, names)| names.as_array().is_some_and(|names| names.iter().any(is_ours)));
        all.map(|(file, _)| off("enabled", file))
            .into_iter()
            .chain(listing.map(|(file, _)| off("disabled", file)))
            .collect()
    }
}
