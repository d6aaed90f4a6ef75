//! Claude Code's `PreToolUse` and `PermissionRequest` hooks.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{lost_ask, notes, settings, tools};
use crate::Verdict;
use crate::agents::answer::{Answer, Prompt};
use crate::agents::cursor::Cursor;
use crate::agents::handler::Layout;
use crate::agents::hook::{Agent, ToolCall};
use crate::agents::input::{Envelope, optional, path_variable};
use crate::agents::inspection::Inspection;
use crate::agents::managed::{Managed, system_folder};
use crate::agents::registration::{Form, HandlerTemplate, Registration, Start};

pub const PRE_TOOL_USE: &str = "PreToolUse";
pub const PERMISSION_REQUEST: &str = "PermissionRequest";
pub const EVENTS: &[&str] = &[PRE_TOOL_USE, PERMISSION_REQUEST];

pub struct Claude;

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
        Answer::NoOpinion | Answer::Rewrite(_) | Answer::Ask(_) => return None,
        Answer::Allow(_) => json!({"behavior": "allow"}),
        Answer::Deny(reason) => json!({"behavior": "deny", "message": reason}),
    };
    Some(json!({"hookSpecificOutput": {"hookEventName": PERMISSION_REQUEST, "decision": decision}}))
}

/// Copilot CLI runs the hooks in a project's Claude Code settings, with its own names for fields and for
/// MCP tools.
fn refuse_other_agents(message: &Value) -> Result<(), String> {
    if message.get("timestamp").is_some() && message.get("permission_mode").is_none() {
        return Err("this hook is for Claude Code, and the message is another agent's".to_owned());
    }
    Ok(())
}

/// Whether it was started as anything but its own interactive interface, such as by `claude -p` or an SDK.
fn may_be_headless() -> bool {
    std::env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry != "cli")
}

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn folder(&self) -> Option<PathBuf> {
        settings::folder()
    }

    fn sessions(&self) -> Option<PathBuf> {
        Some(self.folder()?.join("projects"))
    }

    fn other_sender(&self, message: &Value) -> Option<&'static dyn Agent> {
        if Cursor::is_sender_of(message) { Some(&Cursor) } else { None }
    }

    fn decode(&self, message: &Value, _chosen_mode: Option<&str>) -> Result<ToolCall, String> {
        let envelope = Envelope::read(message, EVENTS)?;
        refuse_other_agents(message)?;
        let mut call = ToolCall::from(tools::map(&envelope)?);
        call.mode = mode(optional(message, "permission_mode")?.unwrap_or_default());
        call.project = path_variable("CLAUDE_PROJECT_DIR").unwrap_or(call.project);
        call.is_own_note = notes::is_saved_by(&call);
        Ok(call)
    }

    /// A `PermissionRequest` is not [`Prompt::Due`]: it also follows a call that was asked, and not let through.
    fn prompt(&self, message: &Value, verdicts: &[Verdict]) -> Prompt {
        if is_permission_request(message) {
            Prompt::Shown
        } else if lost_ask::is_possible(message, verdicts) {
            Prompt::Impossible(lost_ask::ADVICE.to_owned())
        } else if may_be_headless() {
            Prompt::Uncertain
        } else {
            Prompt::Shown
        }
    }

    fn command_variable(&self) -> &'static str {
        "CLAUDE_CODE_CHILD_SESSION"
    }

    fn wrapper_variable(&self) -> Option<&'static str> {
        Some(settings::SHELL_PREFIX)
    }

    fn has_export(&self) -> bool {
        true
    }

    fn encode(&self, message: &Value, answer: &Answer) -> Option<Value> {
        match answer {
            _ if is_permission_request(message) => permission_request_reply(answer),
            Answer::NoOpinion | Answer::Rewrite(_) => None,
            Answer::Allow(reason) => Some(pre_tool_use_reply("allow", reason)),
            Answer::Ask(reason) => Some(pre_tool_use_reply("ask", reason)),
            Answer::Deny(reason) => Some(pre_tool_use_reply("deny", reason)),
        }
    }

    fn encode_notice(&self, _message: &Value, notice: &str) -> Option<Value> {
        Some(json!({"systemMessage": notice}))
    }

    fn encode_failure(&self, message: &Value, why: &str) -> Option<Value> {
        permission_request_reply(&Answer::Deny(why.to_owned())).filter(|_| is_permission_request(message))
    }

    /// A project can set `CLAUDE_CODE_SHELL_PREFIX`, which takes the place of every hook that a shell starts.
    fn registration(&self) -> Registration {
        Registration {
            file: settings::user_file(),
            events: &[PRE_TOOL_USE],
            form: Form::Shared(HandlerTemplate {
                layout: Layout::Grouped,
                flags: json!({"timeout": 30, "onFailure": "block"}),
                start: Start::Direct,
            }),
            next_step: None,
        }
    }

    fn managed(&self) -> Option<Managed> {
        Some(Managed {
            folder: system_folder(settings::MANAGED_FOLDERS),
            file: "managed-settings.d/50-tollgate.json",
            switches: &[],
            loader: None,
            gap: None,
        })
    }

    fn rejection(&self, text: &str) -> Option<String> {
        settings::rejection(text)
    }

    fn project_settings(&self, project: &Path) -> Vec<PathBuf> {
        settings::project_files(project)
    }

    fn inspect(&self, project: &Path) -> Inspection {
        settings::inspect(project)
    }
}
