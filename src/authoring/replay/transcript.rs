//! The transcripts of Claude Code, Copilot CLI, OpenCode, pi and Qwen Code, which keep tool calls as the model
//! made them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::records::{text, time};
use super::{Origin, RecordedCall};
use crate::{AgentTools, Caller, Request};

/// An agent, and the keys under which it keeps a call's parts.
struct Form {
    agent: &'static str,
    tools: AgentTools,
    id: &'static str,
    name: &'static str,
    /// A JSON pointer.
    input: &'static str,
}

const CLAUDE: Form =
    Form { agent: "claude", tools: AgentTools::ClaudeCode, id: "id", name: "name", input: "/input" };
const COPILOT: Form = Form {
    agent: "copilot",
    tools: AgentTools::CopilotCli,
    id: "toolCallId",
    name: "name",
    input: "/arguments",
};
const OPENCODE: Form = Form {
    agent: "opencode",
    tools: AgentTools::OpenCode,
    id: "callID",
    name: "tool",
    input: "/state/input",
};
const PI: Form = Form { agent: "pi", tools: AgentTools::Pi, id: "id", name: "name", input: "/arguments" };
const QWEN: Form =
    Form { agent: "qwen", tools: AgentTools::QwenCode, id: "id", name: "name", input: "/args" };

/// The session that the lines so far belong to.
#[derive(Default)]
pub struct Transcript {
    session: Option<String>,
    /// The folder that it started in.
    start: Option<PathBuf>,
    cwd: Option<PathBuf>,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn of_type<'v>(list: &'v Value, kind: &'static str) -> impl Iterator<Item = &'v Value> {
    items(list).filter(move |item| item["type"] == kind)
}

impl Transcript {
    /// The calls in a record. `None` if it has none in a form that is known, and could have one in another.
    pub fn read(&mut self, record: &Value) -> Option<Vec<Result<RecordedCall, String>>> {
        let (kind, message, data) =
            (text(record, "type").unwrap_or_default(), &record["message"], &record["data"]);
        let (form, calls): (_, Vec<_>) = match kind {
            // A session as `opencode export` prints it.
            "" if record["messages"].is_array() && record["info"].is_object() => {
                self.follow(text(&record["info"], "id"), text(&record["info"], "directory"));
                let calls = items(&record["messages"]).flat_map(|message| of_type(&message["parts"], "tool"));
                // Until a call starts, its input may be incomplete.
                let calls = calls.filter(|call| call["state"]["status"] != "pending");
                return Some(calls.map(|call| self.call(&OPENCODE, call, record)).collect());
            }
            "" => return None,
            "session" => {
                self.follow(text(record, "id"), text(record, "cwd"));
                return None;
            }
            "message" if message["role"] != "assistant" && message.get("role").is_some() => {
                return Some(Vec::new());
            }
            "message" => (&PI, of_type(&message["content"], "toolCall").collect()),
            "assistant.message" => (&COPILOT, items(&data["toolRequests"]).collect()),
            // Copilot CLI's other events repeat those calls.
            _ if kind.contains('.') && data.is_object() => {
                if kind.starts_with("session.") {
                    self.follow(text(data, "sessionId"), text(&data["context"], "cwd").or(text(data, "cwd")));
                }
                return Some(Vec::new());
            }
            _ if record.get("sessionId").is_some() || message.is_object() => {
                self.follow(text(record, "sessionId"), text(record, "cwd"));
                match message.get("parts") {
                    _ if kind != "assistant" => return Some(Vec::new()),
                    Some(parts) => {
                        (&QWEN, items(parts).filter_map(|part| part.get("functionCall")).collect())
                    }
                    None => (&CLAUDE, of_type(&message["content"], "tool_use").collect()),
                }
            }
            _ => return None,
        };
        (!calls.is_empty()).then(|| calls.into_iter().map(|call| self.call(form, call, record)).collect())
    }

    /// Takes note of the session and working directory, where a record names them.
    fn follow(&mut self, session: Option<&str>, cwd: Option<&str>) {
        let Some(cwd) = cwd else { return };
        if self.start.is_none() || session.is_some_and(|session| self.session.as_deref() != Some(session)) {
            (self.session, self.start) = (session.map(str::to_owned), Some(cwd.into()));
        }
        self.cwd = Some(cwd.into());
    }

    fn call(&self, form: &Form, call: &Value, record: &Value) -> Result<RecordedCall, String> {
        let name = text(call, form.name).ok_or("a tool call has no name")?;
        let input = call.pointer(form.input).unwrap_or(&Value::Null);
        let cwd = std::path::absolute(self.cwd.as_deref().unwrap_or(Path::new(".")));
        let cwd = cwd.map_err(|cause| format!("the call's folder is not known: {cause}"))?;
        // Copilot CLI's name for an MCP tool does not show where the server's ends, but its log does.
        let (requests, cwd) = match text(call, "mcpServerName").zip(text(call, "mcpToolName")) {
            Some((server, tool)) => {
                (vec![Request::tool(format!("mcp__{server}__{tool}"), input.clone())], cwd)
            }
            None => {
                let mapped = form.tools.requests(name, input, cwd).map_err(|error| error.to_string())?;
                (mapped.requests, mapped.cwd)
            }
        };
        let (agent, id) = (Some(form.agent.to_owned()), text(call, form.id).map(str::to_owned));
        let caller = Caller { agent, session: self.session.clone(), call: id };
        let time = time(record, "timestamp").or_else(|| time(&call["state"]["time"], "start"));
        Ok(RecordedCall {
            requests,
            cwd: Some(cwd),
            session_folder: self.start.clone(),
            origin: Origin { time, caller, ..Origin::default() },
            ..RecordedCall::default()
        })
    }
}
