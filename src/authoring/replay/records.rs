//! JSON Lines: Claude Code's transcripts, Codex's session logs, the audit log and the batch form.

use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::Value;

use super::RecordedCall;
use super::codex::Session;
use super::log::Found;
use crate::agents::claude;
use crate::model::{RequestLine, replace_lone_surrogates};

/// The latest version of the audit log that is known.
const AUDIT_VERSION: u64 = 2;

#[derive(Default)]
pub struct Records {
    codex: Session,
    /// A Claude Code session's id, and the folder that it started in.
    claude: Option<(Value, PathBuf)>,
}

pub fn text<'v>(object: &'v Value, key: &str) -> Option<&'v str> {
    object.get(key)?.as_str()
}

impl Records {
    pub fn read(&mut self, number: u64, line: &[u8], found: &mut VecDeque<Found>) {
        if line.trim_ascii().is_empty() {
            return;
        }
        let mut line = line.to_vec();
        replace_lone_surrogates(&mut line);
        let line = line.as_slice();
        let in_batch_form = || {
            let RequestLine { request, mode, cwd } = RequestLine::parse(line)?;
            Ok(RecordedCall { cwd, mode, ..RecordedCall::of(request) })
        };
        let record: Value = serde_json::from_slice(line).unwrap_or_default();
        let has = |key| record.get(key).is_some();
        match text(&record, "type") {
            Some(_) if has("payload") => self.codex.read(number, &record, line.len(), found),
            Some(_) if has("sessionId") || has("message") => self.read_claude(number, &record, found),
            // Transcripts have many other types of line, none of which holds a call.
            Some(_) => found.extend(in_batch_form().ok().map(|call| (number, Ok(call)))),
            // What confinement refused follows the line that has the call.
            None if record.get("refused").is_some_and(Value::is_array) => {}
            None if record.get("request").is_some_and(Value::is_object) => {
                found.push_back((number, audited(&record)))
            }
            None => found.push_back((number, in_batch_form())),
        }
    }

    pub fn end(&mut self, found: &mut VecDeque<Found>) {
        self.codex.end(found);
    }

    fn read_claude(&mut self, number: u64, record: &Value, found: &mut VecDeque<Found>) {
        let cwd = text(record, "cwd").map(PathBuf::from);
        let session = record.get("sessionId").cloned().unwrap_or_default();
        if let Some(cwd) = cwd.as_ref().filter(|_| self.claude.as_ref().is_none_or(|(id, _)| *id != session))
        {
            self.claude = Some((session, cwd.clone()));
        }
        let content =
            record.pointer("/message/content").filter(|_| text(record, "type") == Some("assistant"));
        let uses = content.and_then(Value::as_array).into_iter().flatten();
        for tool_use in uses.filter(|part| text(part, "type") == Some("tool_use")) {
            let requests =
                text(tool_use, "name").ok_or_else(|| "a tool call has no name".to_owned()).and_then(|name| {
                    let input = tool_use.get("input").unwrap_or(&Value::Null);
                    claude::tools::requests(name, input, cwd.as_deref().unwrap_or(".".as_ref()))
                });
            let session_folder = self.claude.as_ref().map(|(_, folder)| folder.clone());
            let call = |requests| RecordedCall {
                requests,
                cwd: cwd.clone(),
                session_folder,
                ..RecordedCall::default()
            };
            found.push_back((number, requests.map(call)));
        }
    }
}

/// A line of the audit log, or another whose `request` is in the batch form.
fn audited(record: &Value) -> Result<RecordedCall, String> {
    if let Some(version) = record.get("version").and_then(Value::as_u64).filter(|it| *it > AUDIT_VERSION) {
        return Err(format!("the line is of version {version}, which a later tollgate wrote"));
    }
    let written = record.get("request").cloned().unwrap_or_default();
    let request = RequestLine::from_json(written).map_err(|error| error.to_string())?.request;
    let path = |key| text(record, key).map(PathBuf::from);
    let mode = text(record, "mode").map(str::to_owned);
    Ok(RecordedCall {
        cwd: path("cwd"),
        workspace: path("workspace"),
        session_folder: path("cwd"),
        mode,
        ..RecordedCall::of(request)
    })
}
