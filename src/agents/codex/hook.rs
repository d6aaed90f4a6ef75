//! Codex's hooks. `PreToolUse` sees every call but can only object; `PermissionRequest` comes before
//! a prompt, and can answer it. Both have Claude Code's shapes.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{folder, hooks_file, patch, rules, settings, tools};
use crate::agents::answer::{Answer, Prompt};
use crate::agents::claude::{self, EVENTS};
use crate::agents::handler::Layout;
use crate::agents::hook::{Agent, ToolCall};
use crate::agents::input::{Envelope, optional, required};
use crate::agents::inspection::Inspection;
use crate::agents::managed::Managed;
use crate::agents::registration::{Form, HandlerTemplate, Registration, Start};
use crate::paths::own;
use crate::{Request, Verdict};

pub struct Codex;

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

    fn folder(&self) -> Option<PathBuf> {
        folder()
    }

    fn sessions(&self) -> Option<PathBuf> {
        Some(self.folder()?.join("sessions"))
    }

    /// Codex reports `bypassPermissions` whenever it never asks, even in a read-only plan, so that is
    /// taken as `default`.
    fn decode(&self, message: &Value, _chosen_mode: Option<&str>) -> Result<ToolCall, String> {
        let envelope = Envelope::read(message, EVENTS)?;
        let Envelope { tool, input, cwd } = envelope;
        let mut call = ToolCall::from(tools::map(&envelope)?);
        call.project = session_folder(message, cwd)?;
        call.is_respelled = tool.starts_with("mcp__");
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

    fn prompt(&self, message: &Value, _verdicts: &[Verdict]) -> Prompt {
        if claude::is_permission_request(message) { Prompt::Due } else { Prompt::never("Codex") }
    }

    /// Only the first event has the patch's last line break.
    fn content(&self, message: &Value) -> Option<Value> {
        Some(message.pointer("/tool_input/command")?.as_str()?.trim().into())
    }

    fn command_variable(&self) -> &'static str {
        "CODEX_THREAD_ID"
    }

    fn has_export(&self) -> bool {
        true
    }

    fn encode(&self, message: &Value, answer: &Answer) -> Option<Value> {
        match answer {
            _ if claude::is_permission_request(message) => claude::permission_request_reply(answer),
            Answer::NoOpinion | Answer::Rewrite(_) | Answer::Allow(_) => None,
            Answer::Ask(reason) | Answer::Deny(reason) => Some(claude::pre_tool_use_reply("deny", reason)),
        }
    }

    /// Only the second event comes before a prompt.
    fn encode_notice(&self, message: &Value, notice: &str) -> Option<Value> {
        claude::is_permission_request(message).then(|| json!({"systemMessage": notice}))
    }

    fn registration(&self) -> Registration {
        Registration {
            file: folder().map(|folder| folder.join("hooks.json")),
            events: EVENTS,
            form: Form::Shared(HandlerTemplate {
                layout: Layout::Grouped,
                flags: json!({"timeout": 30, "onFailure": "block"}),
                start: Start::Shell { suffix: "" },
            }),
            next_step: Some("Codex skips a hook until you trust it: start Codex and review it with /hooks"),
        }
    }

    fn managed(&self) -> Option<Managed> {
        Some(Managed {
            folder: Path::new(settings::SYSTEM_FOLDER),
            file: settings::REQUIREMENTS,
            switches: &[("features.hooks", true)],
            loader: None,
            gap: None,
        })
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
