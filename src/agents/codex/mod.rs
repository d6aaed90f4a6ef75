//! Codex's hooks. `PreToolUse` sees every call but can only object; `PermissionRequest` comes before
//! a prompt, and can answer it. Both have Claude Code's shapes.

mod hooks_file;
mod patch;
pub mod rules;
mod settings;
pub mod starlark;

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub use self::settings::folder;
use super::answer::{Answer, cannot_ask};
use super::claude::{self, EVENTS};
use super::hook::{Agent, Registration, Start, ToolCall};
use super::input::{ACTING_TOOLS, Envelope, optional, readings, required};
use super::inspection::Inspection;
use crate::paths::own;
use crate::{Request, Verdict};

/// Tools that only steer the conversation. A subagent's own calls come to the hook one by one.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "close_agent", "create_goal", "followup_task", "get_goal", "interrupt_agent", "list_agent_models",
    "list_agents", "list_mcp_resource_templates", "list_mcp_resources", "request_user_input", "resume_agent",
    "send_input", "send_message", "spawn_agent", "tool_search", "update_goal", "update_plan", "wait",
    "wait_agent",
];

/// A hook is given a tool's namespace and name as one word.
const BOOKKEEPING_NAMESPACES: [&str; 2] = ["collaboration", "multi_agent_v1"];
const CLOCK_TOOLS: [&str; 2] = ["clockcurr_time", "clocksleep"];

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
        _ if is_bookkeeping(tool) => Vec::new(),
        _ => vec![Request::tool(tool, input.clone())],
    })
}

fn is_bookkeeping(tool: &str) -> bool {
    let name = BOOKKEEPING_NAMESPACES.iter().find_map(|namespace| tool.strip_prefix(namespace));
    BOOKKEEPING.contains(&name.unwrap_or(tool)) || CLOCK_TOOLS.contains(&tool)
}

fn refuse_other_agents(envelope: &Envelope<'_>) -> Result<(), String> {
    match envelope.tool {
        "Bash" | "apply_patch" => envelope.refuse_unread_fields(&["command"]),
        "view_image" => envelope.refuse_unread_fields(&["path"]),
        "run_shell_command" => envelope.refuse_tools(ACTING_TOOLS),
        // A host may give Codex tools of its own, with plain names such as `read_file`.
        tool if tool.starts_with(char::is_lowercase) => Ok(()),
        _ => envelope.refuse_tools(ACTING_TOOLS),
    }
}

/// The URL that a prompt is about, when a running command reaches for a host. The prompt looks like one
/// for the command, but for its description.
fn prompted_url(input: &Value) -> Result<Option<String>, String> {
    let description = optional(input, "description")?.unwrap_or_default();
    let Some(target) = description.strip_prefix("network-access ") else { return Ok(None) };
    let (scheme, address) = target.split_once("://").unwrap_or(("", target));
    let scheme = if scheme == "http" { scheme } else { "https" };
    Ok(Some(match address.rsplit_once(':') {
        Some((host, port)) if host.parse::<std::net::Ipv6Addr>().is_ok() => {
            format!("{scheme}://[{host}]:{port}/")
        }
        _ => format!("{scheme}://{address}/"),
    }))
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

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    /// Codex reports `bypassPermissions` whenever it never asks, even in a read-only plan, so that is
    /// taken as `default`.
    fn decode(&self, message: &Value, _chosen_mode: Option<&str>) -> Result<ToolCall, String> {
        let envelope = Envelope::read(message, EVENTS)?;
        refuse_other_agents(&envelope)?;
        let Envelope { tool, input, cwd } = envelope;
        let mut call = ToolCall::new(requests(tool, input, cwd)?, cwd);
        call.project = session_folder(message, cwd)?;
        call.mode = match claude::mode(optional(message, "permission_mode")?.unwrap_or_default()) {
            "bypass" => "default",
            mode => mode,
        };
        if tool == "Bash" && claude::is_permission_request(message) {
            call.requests.extend(prompted_url(input)?.map(Request::Fetch));
            call.needs_owner = rules::may_prompt(required(input, "command")?, &call.project);
        }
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

    fn encode(&self, message: &Value, answer: &Answer, _verdicts: &[Verdict]) -> Option<Value> {
        match answer {
            _ if claude::is_permission_request(message) => claude::permission_request_reply(answer),
            Answer::NoOpinion | Answer::Rewrite(_) | Answer::Allow(_) => None,
            Answer::Ask(reason) => Some(claude::pre_tool_use_reply("deny", &cannot_ask("Codex", reason))),
            Answer::Deny(reason) => Some(claude::pre_tool_use_reply("deny", reason)),
        }
    }

    fn registration(&self) -> Registration {
        Registration {
            file: folder().map(|folder| folder.join("hooks.json")),
            events: EVENTS,
            flags: json!({"timeout": 30, "onFailure": "block"}),
            start: Start::Shell { suffix: "" },
            next_step: Some("Codex skips a hook until you trust it: start Codex and review it with /hooks"),
        }
    }

    fn rejection(&self, text: &str) -> Option<String> {
        hooks_file::rejection(text)
    }

    fn project_settings(&self, project: &Path) -> Vec<PathBuf> {
        vec![project.join(".codex/config.toml"), project.join(".codex/hooks.json")]
    }

    fn inspect(&self, project: &Path) -> Inspection {
        settings::inspect(project)
    }
}
