//! pi's extension. pi has no rules and no prompts, so the extension asks in a dialog of its own.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{settings, tools};
use crate::agents::answer::{Answer, Prompt};
use crate::agents::hook::{Agent, ToolCall};
use crate::agents::input::{Envelope, path_variable, required};
use crate::agents::inspection::Inspection;
use crate::agents::plugin;
use crate::agents::registration::{Form, Registration};
use crate::model::printable;
use crate::{Caller, Request, Verdict};

pub const EVENT: &str = "tool_call";
/// Of the arguments of any tool but a shell, whose command is always shown whole.
const MOST_CHARACTERS_SHOWN: usize = 2000;

pub struct Pi;

/// The server and the rest of the name of an MCP tool. pi has respelled that rest.
fn mcp_parts<'m>(tool: &'m str, namespace: &'m Value) -> Option<(&'m str, &'m str)> {
    let rest = tool.strip_prefix(namespace["name"].as_str()?)?.strip_prefix("__")?;
    tool.starts_with("mcp__").then_some((namespace["aliases"][0].as_str()?, rest))
}

/// The call, for the dialog.
fn shown(event: &Value) -> String {
    let (tool, input) = (event["toolName"].as_str().unwrap_or_default(), &event["input"]);
    if let ("bash" | "powershell", Some(command)) = (tool, input["command"].as_str()) {
        return Vec::from_iter(command.split('\n').map(printable)).join("\n");
    }
    let whole = format!("{tool} {input}");
    let start: String = whole.chars().take(MOST_CHARACTERS_SHOWN).collect();
    match whole.len() - start.len() {
        0 => printable(&start).into_owned(),
        more => format!("{} and {more} more bytes", printable(&start)),
    }
}

impl Agent for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn folder(&self) -> Option<PathBuf> {
        settings::folder()
    }

    fn sessions(&self) -> Option<PathBuf> {
        path_variable("PI_CODING_AGENT_SESSION_DIR").or_else(|| Some(self.folder()?.join("sessions")))
    }

    /// Other programs are called `pi` too.
    fn is_present(&self) -> bool {
        self.folder().is_some_and(|folder| folder.is_dir())
    }

    fn decode(&self, message: &Value, _chosen_mode: Option<&str>) -> Result<ToolCall, String> {
        let (tool, cwd) = (required(&message["event"], "toolName")?, required(message, "cwd")?);
        let input = message.pointer("/event/input").ok_or("`event.input` is missing")?;
        let mut call = ToolCall::from(tools::map(&Envelope::new(tool, input, Path::new(cwd))?)?);
        if let Some((server, name)) = mcp_parts(tool, &message["namespace"]) {
            call.requests = vec![Request::tool(format!("mcp__{server}__{name}"), input.clone())];
            call.is_respelled = true;
        }
        Ok(ToolCall { shell: plugin::shell(message)?, has_own_prompts: false, ..call })
    }

    fn caller(&self, message: &Value) -> Caller {
        let id = |pointer| message.pointer(pointer)?.as_str().map(str::to_owned);
        Caller {
            agent: Some(self.name().to_owned()),
            session: id("/session_id"),
            call: id("/event/toolCallId"),
        }
    }

    /// A program that drives pi gets the dialog, and need not show it.
    fn prompt(&self, message: &Value, _verdicts: &[Verdict]) -> Prompt {
        if message["hasUI"] != true {
            Prompt::Impossible("This needs the owner's approval, and pi has no one to ask".to_owned())
        } else if message["mode"] == "tui" {
            Prompt::Shown
        } else {
            Prompt::Uncertain
        }
    }

    fn content(&self, message: &Value) -> Option<Value> {
        message.pointer("/event/input").cloned()
    }

    fn command_variable(&self) -> &'static str {
        "PI_CODING_AGENT"
    }

    fn has_plugin(&self) -> bool {
        true
    }

    fn encode(&self, message: &Value, answer: &Answer) -> Option<Value> {
        let mut reply = plugin::reply(answer);
        if matches!(answer, Answer::Ask(_)) {
            reply["call"] = shown(&message["event"]).into();
        }
        Some(reply)
    }

    fn registration(&self) -> Registration {
        Registration {
            file: self.folder().map(|folder| folder.join(settings::EXTENSION)),
            events: &[EVENT],
            form: Form::OwnFile(|words| plugin::text(include_str!("extension.mjs"), words)),
            next_step: Some("pi loads the extension when it next starts, or on `/reload`."),
        }
    }

    fn rejection(&self, _text: &str) -> Option<String> {
        settings::obstacle(&self.folder()?)
    }

    fn project_settings(&self, _project: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn inspect(&self, project: &Path) -> Inspection {
        self.folder().map(|folder| settings::inspect(&folder, project)).unwrap_or_default()
    }
}
