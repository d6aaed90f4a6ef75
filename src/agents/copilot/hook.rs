//! Copilot CLI's `preToolUse` hook. Its allow would override the user's `--deny-tool`, so the hook only
//! ever objects.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{settings, tools};
use crate::Verdict;
use crate::agents::answer::{Answer, Prompt};
use crate::agents::hook::{Agent, ToolCall};
use crate::agents::input::{Envelope, optional, path_variable, required, writes_markdown_in};
use crate::agents::inspection::Inspection;
use crate::agents::managed::Managed;
use crate::agents::registration::{Form, Registration, is_shadow};

pub const PRE_TOOL_USE: &str = "preToolUse";

pub struct Copilot;

/// The call's arguments. An object may come as JSON text; any other text is a patch.
fn arguments(message: &Value) -> Option<Value> {
    let given = message.get("toolArgs")?;
    let parsed = given.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
    Some(parsed.unwrap_or_else(|| given.clone()))
}

/// The timeout is long because it lets the call through. Any other failure blocks, so a shadow needs a shell to
/// swallow that, and has its words beside the line for `install` to know it by.
fn hooks_file(words: &[String]) -> String {
    let handler = match shlex::try_join(words.iter().map(String::as_str)) {
        Ok(line) if is_shadow(words) => json!({"type": "command", "bash": line + " || true", "words": words}),
        _ => json!({"type": "command", "exec": words.first(), "args": words.get(1..), "timeoutSec": 600}),
    };
    format!("{:#}\n", json!({"version": 1, "hooks": {PRE_TOOL_USE: [handler]}}))
}

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn folder(&self) -> Option<PathBuf> {
        settings::folder()
    }

    fn sessions(&self) -> Option<PathBuf> {
        Some(self.folder()?.join("session-state"))
    }

    fn decode(&self, message: &Value, _chosen_mode: Option<&str>) -> Result<ToolCall, String> {
        let (tool, cwd) = (required(message, "toolName")?, Path::new(required(message, "cwd")?));
        let input = arguments(message).ok_or("`toolArgs` is missing")?;
        let envelope = Envelope::new(tool, &input, cwd)?;
        let mut call = ToolCall::from(tools::map(&envelope)?);
        call.project = path_variable("COPILOT_PROJECT_DIR").unwrap_or(call.project);
        let notes = optional(message, "sessionId")?.and_then(settings::session_folder);
        call.is_own_note = notes.is_some_and(|folder| writes_markdown_in(&call.requests, &folder));
        Ok(call)
    }

    /// Nothing tells the hook whether the session is headless or in autopilot.
    fn prompt(&self, _message: &Value, _verdicts: &[Verdict]) -> Prompt {
        Prompt::Uncertain
    }

    fn content(&self, message: &Value) -> Option<Value> {
        arguments(message)
    }

    fn command_variable(&self) -> &'static str {
        "COPILOT_AGENT_SESSION_ID"
    }

    fn encode(&self, _message: &Value, answer: &Answer) -> Option<Value> {
        let (decision, reason) = match answer {
            Answer::NoOpinion | Answer::Rewrite(_) | Answer::Allow(_) => return None,
            Answer::Ask(reason) => ("ask", reason),
            Answer::Deny(reason) => ("deny", reason),
        };
        Some(json!({"permissionDecision": decision, "permissionDecisionReason": reason}))
    }

    /// Status 2 blocks too, but Copilot CLI drops the error stream.
    fn encode_failure(&self, message: &Value, why: &str) -> Option<Value> {
        // Another agent would not understand this reply.
        message.get("toolName")?;
        self.encode(message, &Answer::Deny(why.to_owned()))
    }

    fn registration(&self) -> Registration {
        Registration {
            file: settings::folder().map(|folder| folder.join("hooks/tollgate.json")),
            events: &[PRE_TOOL_USE],
            form: Form::OwnFile(hooks_file),
            next_step: None,
        }
    }

    fn managed(&self) -> Option<Managed> {
        Some(Managed {
            folder: Path::new(settings::SYSTEM_FOLDER),
            file: "policy.d/50-tollgate.json",
            switches: &[],
            loader: None,
            gap: None,
        })
    }

    fn project_settings(&self, project: &Path) -> Vec<PathBuf> {
        settings::project_files(project)
    }

    fn inspect(&self, project: &Path) -> Inspection {
        settings::inspect(project)
    }
}
