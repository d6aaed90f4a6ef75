//! Transcripts in which an agent keeps its tool calls as the model made them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::records::{text, time};
use super::{Origin, RecordedCall};
use crate::{AgentTools, Caller};

/// The session that the lines so far belong to.
#[derive(Default)]
pub struct Transcript {
    session: Option<String>,
    /// The folder that it started in.
    start: Option<PathBuf>,
    cwd: Option<PathBuf>,
}

/// A tool call in a line.
struct ToolUse<'v> {
    id: Option<&'v str>,
    name: Option<&'v str>,
    input: &'v Value,
}

impl<'v> ToolUse<'v> {
    /// The one that has its id, name and input under these keys.
    fn with_keys(call: &'v Value, [id, name, input]: [&str; 3]) -> Self {
        Self { id: text(call, id), name: text(call, name), input: &call[input] }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Transcript {
    /// The calls in a line, or `None` if it is in no form that is known.
    pub fn read(&mut self, record: &Value) -> Option<Vec<Result<RecordedCall, String>>> {
        let (kind, message) = (text(record, "type")?, &record["message"]);
        let (agent, tools, uses): (_, _, Vec<_>) = match kind {
            _ if record.get("sessionId").is_some() || message.get("content").is_some() => {
                self.follow(text(record, "sessionId"), text(record, "cwd"));
                if kind != "assistant" {
                    return Some(Vec::new());
                }
                let parts = items(&message["content"]).filter(|part| part["type"] == "tool_use");
                let uses = parts.map(|part| ToolUse::with_keys(part, ["id", "name", "input"]));
                ("claude", AgentTools::ClaudeCode, uses.collect())
            }
            _ => return None,
        };
        // A model's message without a call that is known may hold one in another form.
        (!uses.is_empty()).then(|| uses.iter().map(|it| self.call(agent, tools, it, record)).collect())
    }

    /// Takes note of the session and working directory, where a line names them.
    fn follow(&mut self, session: Option<&str>, cwd: Option<&str>) {
        let Some(cwd) = cwd else { return };
        if self.start.is_none() || session.is_some_and(|session| self.session.as_deref() != Some(session)) {
            (self.session, self.start) = (session.map(str::to_owned), Some(cwd.into()));
        }
        self.cwd = Some(cwd.into());
    }

    fn call(
        &self,
        agent: &str,
        tools: AgentTools,
        tool_use: &ToolUse<'_>,
        record: &Value,
    ) -> Result<RecordedCall, String> {
        let name = tool_use.name.ok_or("a tool call has no name")?;
        let cwd = std::path::absolute(self.cwd.as_deref().unwrap_or(Path::new(".")));
        let cwd = cwd.map_err(|cause| format!("the call's folder is not known: {cause}"))?;
        let mapped = tools.requests(name, tool_use.input, cwd).map_err(|error| error.to_string())?;
        let (agent, call) = (Some(agent.to_owned()), tool_use.id.map(str::to_owned));
        let caller = Caller { agent, session: self.session.clone(), call };
        Ok(RecordedCall {
            requests: mapped.requests,
            cwd: Some(mapped.cwd),
            session_folder: self.start.clone(),
            origin: Origin { time: time(record, "timestamp"), caller, ..Origin::default() },
            ..RecordedCall::default()
        })
    }
}
