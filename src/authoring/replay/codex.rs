//! Codex's session logs, which hold most calls twice: as the model made them, then as completed items.

use std::collections::VecDeque;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Value, json};

use super::log::Found;
use super::records::{UNKNOWN_FORM, text, time};
use super::{Origin, RecordedCall};
use crate::agents::{app_server, codex};
use crate::authoring::report::Time;
use crate::{Caller, Request};

/// Past either limit, the oldest call that waits for its item is taken to have none.
const MOST_WAITING: usize = 1024;
const MOST_WAITING_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Session {
    id: Option<String>,
    cwd: Option<PathBuf>,
    /// That of the line being read.
    time: Option<Time>,
    /// The line of the first script that calls tools, and whether any item shows such calls.
    script: Option<u64>,
    has_items: bool,
    /// The model's calls, each with its id and size. They count only if no item follows.
    waiting: VecDeque<(Value, usize, Found)>,
}

impl Session {
    pub fn read(&mut self, number: u64, record: &Value, size: usize, found: &mut VecDeque<Found>) {
        let payload = record.get("payload").unwrap_or(&Value::Null);
        self.time = time(record, "timestamp");
        if record["type"] == "session_meta" {
            self.id = text(payload, "id").map(str::to_owned);
        }
        match (text(record, "type"), payload.get("item")) {
            (Some("session_meta" | "turn_context"), _) => {
                self.cwd = text(payload, "cwd").map(folder).or(self.cwd.take());
            }
            (Some("event_msg"), Some(item)) if text(payload, "type") == Some("item_completed") => {
                let Some(requests) = item_requests(item) else { return };
                self.has_items = true;
                self.waiting.retain(|(id, ..)| Some(id) != item.get("id"));
                found.push_back((
                    number,
                    requests.map(|requests| self.call(requests, text(item, "cwd"), text(item, "id"))),
                ));
            }
            (Some("response_item"), _) if payload["name"] == "exec" => {
                let calls_tools = text(payload, "input").is_some_and(|script| script.contains("tools."));
                self.script = self.script.or(calls_tools.then_some(number));
            }
            (Some("response_item"), _) => {
                let Some(call) = self.raw_call(payload) else { return };
                self.waiting.push_back((
                    payload.get("call_id").cloned().unwrap_or_default(),
                    size,
                    (number, call),
                ));
                while self.waiting.len() > MOST_WAITING
                    || self.waiting.iter().map(|(_, size, _)| size).sum::<usize>() > MOST_WAITING_BYTES
                {
                    found.extend(self.waiting.pop_front().map(|(.., call)| call));
                }
            }
            _ => {}
        }
    }

    pub fn end(&mut self, found: &mut VecDeque<Found>) {
        found.extend(self.waiting.drain(..).map(|(.., call)| call));
        found
            .extend(self.script.filter(|_| !self.has_items).map(|line| (line, Err(UNKNOWN_FORM.to_owned()))));
    }

    fn call(&self, requests: Vec<Request>, cwd: Option<&str>, id: Option<&str>) -> RecordedCall {
        let caller =
            Caller { agent: Some("codex".to_owned()), session: self.id.clone(), call: id.map(str::to_owned) };
        let cwd = cwd.map(|cwd| self.cwd.clone().unwrap_or_default().join(folder(cwd))).or(self.cwd.clone());
        RecordedCall {
            requests,
            session_folder: self.cwd.clone().or(cwd.clone()),
            cwd,
            origin: Origin { time: self.time, caller, ..Origin::default() },
            ..RecordedCall::default()
        }
    }

    /// `None` for what is no command, patch or MCP call.
    fn raw_call(&self, payload: &Value) -> Option<Result<RecordedCall, String>> {
        let arguments: Value =
            text(payload, "arguments").and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
        let id = text(payload, "call_id");
        if payload["type"] == "local_shell_call" {
            let action = &payload["action"];
            return Some(
                command(action.get("command")).map(|it| self.call(it, text(action, "working_directory"), id)),
            );
        }
        let requests = match (text(payload, "namespace"), text(payload, "name")?) {
            (Some(server), name) if server.starts_with("mcp__") => Ok(vec![Request::tool(
                format!("{}__{name}", server.trim_end_matches("__")),
                arguments.clone(),
            )]),
            (_, name) if name.starts_with("mcp__") => Ok(vec![Request::tool(name, arguments.clone())]),
            (_, "exec_command" | "shell" | "shell_command") => {
                command(arguments.get("cmd").or(arguments.get("command")))
            }
            (_, "apply_patch") => {
                let input = json!({"command": payload.get("input").or(arguments.get("input"))});
                codex::tools::requests("apply_patch", &input, self.cwd.as_deref().unwrap_or(".".as_ref()))
            }
            _ => return None,
        };
        Some(requests.map(|requests| self.call(requests, text(&arguments, "workdir"), id)))
    }
}

/// A path, or a `file://` URL.
fn folder(text: &str) -> PathBuf {
    text.strip_prefix("file://")
        .map_or(text.into(), |path| percent_decode_str(path).decode_utf8_lossy().into_owned().into())
}

fn command(given: Option<&Value>) -> Result<Vec<Request>, String> {
    let request = match given {
        Some(Value::String(line)) => Some(Request::command(line)),
        words => words.and_then(|words| Vec::deserialize(words).ok()).map(app_server::command_request),
    };
    request
        .map(|request| vec![request])
        .ok_or_else(|| "a command is neither text nor a list of words".to_owned())
}

/// `None` for an item that is no call.
fn item_requests(item: &Value) -> Option<Result<Vec<Request>, String>> {
    Some(match text(item, "type")? {
        "CommandExecution" => command(item.get("command")),
        "FileChange" => {
            let change =
                |(path, change): (&String, &Value)| match (text(change, "type"), text(change, "move_path")) {
                    (Some("add"), _) => Request::Create(path.into()),
                    (Some("delete"), _) => Request::Delete(path.into()),
                    (_, Some(to)) => Request::rename(path, to),
                    _ => Request::Edit(path.into()),
                };
            let changes = item.get("changes").and_then(Value::as_object);
            changes
                .map(|it| it.iter().map(change).collect())
                .ok_or_else(|| "a file change has no changes".to_owned())
        }
        "McpToolCall" => {
            let input = item.get("arguments").cloned().unwrap_or_default();
            let name = text(item, "server")
                .zip(text(item, "tool"))
                .map(|(server, tool)| format!("mcp__{server}__{tool}"));
            name.map(|name| vec![Request::tool(name, input)])
                .ok_or_else(|| "an MCP call has no name".to_owned())
        }
        _ => return None,
    })
}
