//! Codex's hooks. `PreToolUse` sees every call but can only object; `PermissionRequest` comes before
//! a prompt, and can answer it. Both have Claude Code's shapes.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::claude::{self, PERMISSION_REQUEST, PRE_TOOL_USE};
use super::hook::{Agent, Answer, Call, cannot_ask};
use super::input::{Envelope, optional, path_variable, readings, required};
use super::patch;
use super::settings::{Registered, Registration};
use crate::Request;
use crate::paths::own;

/// Tools that only steer the conversation. A subagent's own calls come to the hook one by one.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "close_agent", "create_goal", "followup_task", "get_goal", "interrupt_agent", "list_agent_models",
    "list_agents", "list_mcp_resource_templates", "list_mcp_resources", "request_user_input", "resume_agent",
    "send_input", "send_message", "spawn_agent", "tool_search", "update_goal", "update_plan", "wait",
    "wait_agent",
];

/// The seconds that Codex gives a hook without a `timeout`.
const DEFAULT_TIMEOUT: u64 = 600;

pub struct Codex;

/// What a tool call made in `cwd` asks for; nothing, if the tool is bookkeeping.
pub fn requests(tool: &str, input: &Value, cwd: &Path) -> Result<Vec<Request>, String> {
    Ok(match tool {
        "Bash" => vec![Request::command(required(input, "command")?)],
        "apply_patch" => patch::requests(required(input, "command")?, cwd)?,
        "view_image" => readings(cwd, required(input, "path")?).into_iter().map(Request::Read).collect(),
        // The terminal may hold a shell or anything else, so the text must pass as both.
        "write_stdin" => {
            let typed = optional(input, "chars")?.map(Request::command);
            typed.into_iter().chain([Request::tool(tool, input.clone())]).collect()
        }
        _ if BOOKKEEPING.contains(&tool) => Vec::new(),
        _ => vec![Request::tool(tool, input.clone())],
    })
}

/// The session's folder. The model chooses `cwd`, but Codex starts the hook in the session's.
fn session_folder(message: &Value, cwd: &Path) -> Result<PathBuf, String> {
    if let Some(folder) = optional(message, "workspace_cwd")? {
        return Ok(folder.into());
    }
    let here = env::current_dir().map_err(|cause| format!("there is no working directory: {cause}"))?;
    // A recorded message that is piped in from an unrelated folder belongs to no live session.
    let is_live = || match message.get("transcript_path") {
        Some(Value::String(transcript)) => Path::new(transcript).exists(),
        other => other.is_some(),
    };
    let is_session = cwd.starts_with(&here) || is_live() || here.join(own::PROJECT_FOLDER).exists();
    Ok(if is_session { here } else { cwd.to_owned() })
}

fn moved_folder() -> Option<PathBuf> {
    path_variable("CODEX_HOME")
}

pub fn folder() -> Option<PathBuf> {
    moved_folder().or_else(|| Some(own::home()?.join(".codex")))
}

fn read_config(file: &Path) -> Result<Value, String> {
    let text = match fs::read_to_string(file) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => String::new(),
        read => read.map_err(|cause| format!("{}: {cause}", file.display()))?,
    };
    toml::from_str(&text).map_err(|cause| format!("{}: {}", file.display(), cause.message()))
}

/// The key under `hooks.state` for a hook, and the hash that Codex records there when it is trusted.
fn trust_record(hook: &Registered) -> (String, String) {
    let event = if hook.event == PRE_TOOL_USE { "pre_tool_use" } else { "permission_request" };
    let mut handler =
        Map::from_iter([("async".into(), json!(false)), ("timeout".into(), json!(DEFAULT_TIMEOUT))]);
    handler.extend(hook.handler.as_object().cloned().unwrap_or_default());
    let mut identity =
        Map::from_iter([("event_name".into(), json!(event)), ("hooks".into(), json!([handler]))]);
    identity.extend(hook.matcher.iter().map(|matcher| ("matcher".to_owned(), json!(matcher))));
    let mut identity = Value::Object(identity);
    identity.sort_all_objects();
    let key = format!("{}:{event}:{}:{}", hook.file.display(), hook.group, hook.place);
    (key, format!("sha256:{:x}", Sha256::digest(identity.to_string())))
}

fn distrust(hook: &Registered, config: &Value) -> Option<String> {
    let (key, hash) = trust_record(hook);
    let state = |field| config.pointer("/hooks/state")?.get(&key)?.get(field);
    let fault = match state("trusted_hash") {
        _ if state("enabled").is_some_and(|enabled| enabled == false) => "is switched off",
        Some(trusted) if *trusted == *hash => return None,
        Some(_) => "has changed and is not trusted",
        None => "is not trusted",
    };
    Some(format!("the {} hook {fault}, so Codex skips it: review it with /hooks in Codex", hook.event))
}

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    /// Codex reports `bypassPermissions` whenever it never asks, even in a read-only plan, so that is
    /// taken as `default`.
    fn decode(&self, message: &Value) -> Result<Call, String> {
        let Envelope { tool, input, cwd } = Envelope::read(message, &[PRE_TOOL_USE, PERMISSION_REQUEST])?;
        let mut call = Call::new(requests(tool, input, cwd)?, cwd);
        call.project = session_folder(message, cwd)?;
        call.mode = match claude::mode(optional(message, "permission_mode")?.unwrap_or_default()) {
            "bypass" => "default",
            mode => mode,
        };
        let has_moved = call.project != cwd;
        if has_moved && tool == "Bash" {
            call.requests.push(Request::List(cwd.to_owned()));
        }
        // After `cd x && apply_patch`, the `PermissionRequest` has the session's folder as its `cwd`,
        // and would be answered for other files.
        if has_moved && tool == "apply_patch" && patch::has_relative_path(required(input, "command")?) {
            call.unsafe_to_leave =
                Some("Send the patch again with absolute paths, or without changing folder");
        }
        Ok(call)
    }

    fn encode(&self, message: &Value, answer: &Answer) -> Option<Value> {
        match answer {
            _ if claude::is_permission_request(message) => claude::permission_request_reply(answer),
            Answer::NoOpinion | Answer::Allow(_) => None,
            Answer::Ask(reason) => Some(claude::pre_tool_use_reply("deny", &cannot_ask("Codex", reason))),
            Answer::Deny(reason) => Some(claude::pre_tool_use_reply("deny", reason)),
        }
    }

    fn registration(&self) -> Registration {
        Registration {
            file: folder().map(|folder| folder.join("hooks.json")),
            project_files: &[".codex/hooks.json"],
            project_switches: &[".codex/config.toml"],
            events: &[PRE_TOOL_USE, PERMISSION_REQUEST],
            flags: json!({"timeout": 30, "onFailure": "block"}),
            command_suffix: "",
            next_step: Some("Codex skips a hook until you trust it: start Codex and review it with /hooks"),
        }
    }

    fn moved_settings(&self) -> Vec<PathBuf> {
        let files = ["config.toml", "hooks.json", "rules"];
        moved_folder().iter().flat_map(|folder| files.map(|file| folder.join(file))).collect()
    }

    fn obstacles(&self, hooks: &[Registered], project: &Path) -> Vec<String> {
        let user = folder().map(|folder| folder.join("config.toml"));
        let mut obstacles = Vec::new();
        for file in user.iter().chain([&project.join(".codex/config.toml")]) {
            match read_config(file) {
                Ok(config) => {
                    let is_off = |key: &&str| {
                        config.get("features").and_then(|all| all.get(key)) == Some(&json!(false))
                    };
                    let switch = ["hooks", "codex_hooks"].into_iter().find(is_off);
                    obstacles.extend(
                        switch.map(|key| format!("switched off by `features.{key}` in {}", file.display())),
                    );
                    if Some(file) == user.as_ref() {
                        obstacles.extend(hooks.iter().filter_map(|hook| distrust(hook, &config)));
                    }
                }
                Err(why) => obstacles.push(why),
            }
        }
        obstacles
    }
}
