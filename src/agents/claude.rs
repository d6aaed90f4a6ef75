//! Claude Code's `PreToolUse` and `PermissionRequest` hooks.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::hook::{Agent, Answer, Call};
use super::input::{Envelope, glob_requests, optional, path_variable, readings, required};
use super::settings::{self, Registered, Registration};
use crate::Request;
use crate::paths::own;

pub const PRE_TOOL_USE: &str = "PreToolUse";
pub const PERMISSION_REQUEST: &str = "PermissionRequest";

/// Tools that only steer the conversation. A subagent's own calls come to the hook one by one.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "Agent", "AskUserQuestion", "BashOutput", "CronDelete", "CronList", "EnterPlanMode", "ExitPlanMode",
    "KillBash", "KillShell", "ListMcpResourcesTool", "ProposeGoal", "ReadNotifications", "RefreshMcpTools",
    "ReportFindings", "ScheduleWakeup", "SendMessage", "Skill", "StructuredOutput", "Task", "TaskCreate",
    "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoRead", "TodoWrite", "ToolSearch",
];

const MANAGED_SETTINGS: [&str; 2] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
];

pub struct Claude;

/// What a tool call made in `cwd` asks for; nothing, if the tool is bookkeeping.
pub fn requests(tool: &str, input: &Value, cwd: &Path) -> Result<Vec<Request>, String> {
    let files = |key, request: fn(PathBuf) -> Request| {
        Ok::<_, String>(paths(cwd, required(input, key)?).into_iter().map(request).collect())
    };
    let folders = || Ok::<_, String>(paths(cwd, optional(input, "path")?.unwrap_or_default()).into_iter());
    Ok(match tool {
        "Bash" => vec![Request::command(required(input, "command")?)],
        "PowerShell" => {
            vec![Request::Argv(["pwsh", "-c", required(input, "command")?].map(String::from).into())]
        }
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
            folders()?.map(|folder| Request::search(folder, glob)).collect()
        }
        "WebFetch" => vec![Request::Fetch(required(input, "url")?.to_owned())],
        _ if BOOKKEEPING.contains(&tool) => Vec::new(),
        _ => vec![Request::tool(tool, input.clone())],
    })
}

/// The built-in mode for a `permission_mode`. Under `auto` and any new one, Claude Code decides the rest.
pub fn mode(permission_mode: &str) -> &'static str {
    match permission_mode {
        "plan" => "plan",
        "acceptEdits" => "accept_edits",
        "dontAsk" => "dont_ask",
        "bypassPermissions" => "bypass",
        _ => "default",
    }
}

/// Claude Code trims a path and expands its `~`.
fn paths(cwd: &Path, path: &str) -> Vec<PathBuf> {
    let mut paths = readings(cwd, &expand_home(path.trim()));
    if path.trim() != path {
        paths.extend(readings(cwd, path));
    }
    paths
}

fn expand_home(path: &str) -> String {
    let rest = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    rest.and_then(|rest| Some(format!("{}{rest}", own::home()?.to_str()?))).unwrap_or_else(|| path.to_owned())
}

fn moved_folder() -> Option<PathBuf> {
    path_variable("CLAUDE_CONFIG_DIR")
}

pub fn folder() -> Option<PathBuf> {
    moved_folder().or_else(|| Some(own::home()?.join(".claude")))
}

/// From the weakest to the strongest.
fn settings_files(project: &Path) -> Vec<PathBuf> {
    let user = folder().map(|folder| folder.join("settings.json"));
    let local = [".claude/settings.json", ".claude/settings.local.json"].map(|file| project.join(file));
    user.into_iter().chain(local).chain(MANAGED_SETTINGS.map(PathBuf::from)).collect()
}

/// Whether the call writes a Markdown file straight into the folder for plans.
pub fn saves_plan(call: &Call) -> bool {
    let [Request::Create(file) | Request::Edit(file)] = call.requests.as_slice() else { return false };
    let is_in = |folder: PathBuf| file.parent() == Some(&folder);
    let chosen_folder = || {
        let (_, chosen) = settings::strongest(&settings_files(&call.project), "/plansDirectory")?;
        Some(call.project.join(chosen.as_str()?))
    };
    file.extension().is_some_and(|extension| extension == "md")
        && (folder().is_some_and(|folder| is_in(folder.join("plans")))
            || (call.mode == "plan" && chosen_folder().is_some_and(is_in)))
        && !file.is_symlink()
}

pub fn is_permission_request(message: &Value) -> bool {
    message.get("hook_event_name").is_some_and(|event| event == PERMISSION_REQUEST)
}

pub fn pre_tool_use_reply(decision: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": PRE_TOOL_USE, "permissionDecision": decision, "permissionDecisionReason": reason,
    }})
}

/// A prompt is due already, so silence asks.
pub fn permission_request_reply(answer: &Answer) -> Option<Value> {
    let decision = match answer {
        Answer::NoOpinion | Answer::Ask(_) => return None,
        Answer::Allow(_) => json!({"behavior": "allow"}),
        Answer::Deny(reason) => json!({"behavior": "deny", "message": reason}),
    };
    Some(json!({"hookSpecificOutput": {"hookEventName": PERMISSION_REQUEST, "decision": decision}}))
}

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn decode(&self, message: &Value) -> Result<Call, String> {
        let Envelope { tool, input, cwd } = Envelope::read(message, &[PRE_TOOL_USE, PERMISSION_REQUEST])?;
        let mut call = Call::new(requests(tool, input, cwd)?, cwd);
        call.mode = mode(optional(message, "permission_mode")?.unwrap_or_default());
        call.project = path_variable("CLAUDE_PROJECT_DIR").unwrap_or(call.project);
        call.is_plan = saves_plan(&call);
        Ok(call)
    }

    fn encode(&self, message: &Value, answer: &Answer) -> Option<Value> {
        match answer {
            _ if is_permission_request(message) => permission_request_reply(answer),
            Answer::NoOpinion => None,
            Answer::Allow(reason) => Some(pre_tool_use_reply("allow", reason)),
            Answer::Ask(reason) => Some(pre_tool_use_reply("ask", reason)),
            Answer::Deny(reason) => Some(pre_tool_use_reply("deny", reason)),
        }
    }

    fn encode_failure(&self, message: &Value, why: &str) -> Option<Value> {
        permission_request_reply(&Answer::Deny(why.to_owned())).filter(|_| is_permission_request(message))
    }

    fn registration(&self) -> Registration {
        Registration {
            file: folder().map(|folder| folder.join("settings.json")),
            project_files: &[".claude/settings.json", ".claude/settings.local.json"],
            project_switches: &[],
            events: &[PRE_TOOL_USE],
            flags: json!({"timeout": 30, "onFailure": "block"}),
            command_suffix: "",
            next_step: None,
        }
    }

    fn moved_settings(&self) -> Vec<PathBuf> {
        let files = ["settings.json", "settings.local.json", ".claude.json"];
        moved_folder().iter().flat_map(|folder| files.map(|file| folder.join(file))).collect()
    }

    fn obstacles(&self, _hooks: &[Registered], project: &Path) -> Vec<String> {
        let switches = [
            (settings_files(project), "disableAllHooks"),
            (MANAGED_SETTINGS.map(PathBuf::from).into(), "allowManagedHooksOnly"),
        ];
        let thrown = switches.iter().filter_map(|(files, key)| {
            let (file, value) = settings::strongest(files, &format!("/{key}"))?;
            (value == true).then(|| format!("switched off by `{key}` in {}", file.display()))
        });
        thrown.collect()
    }
}
