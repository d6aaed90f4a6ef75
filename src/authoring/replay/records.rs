//! JSON Lines: agents' transcripts, Codex's session logs, the audit log and the batch form.

use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::Value;

use super::codex::Session;
use super::log::Found;
use super::transcript::Transcript;
use super::{Origin, RecordedCall};
use crate::Caller;
use crate::authoring::audit::{Repeats, check_version};
use crate::authoring::report::Time;
use crate::model::{RequestLine, replace_lone_surrogates};

/// Why a line is unreadable that is sound JSON.
pub const UNKNOWN_FORM: &str = "it holds a tool call in a form that replay does not know";
/// The keys and the types under which models' interfaces and agents keep tool calls.
const CALL_KEYS: [&str; 6] =
    ["functionCall", "function_call", "toolCall", "toolCalls", "toolRequests", "tool_calls"];
const CALL_TYPES: [&str; 6] = ["function_call", "tool", "tool-call", "toolCall", "tool_call", "tool_use"];

#[derive(Default)]
pub struct Records {
    codex: Session,
    transcript: Transcript,
    repeats: Repeats,
}

pub fn text<'v>(object: &'v Value, key: &str) -> Option<&'v str> {
    object.get(key)?.as_str()
}

/// A time in the form of RFC 3339, or in milliseconds.
pub fn time(object: &Value, key: &str) -> Option<Time> {
    text(object, key).and_then(Time::parse).or_else(|| object.get(key)?.as_u64().map(Time::from_millis))
}

impl Records {
    pub fn read(&mut self, number: u64, line: &[u8], found: &mut VecDeque<Found>) {
        if line.trim_ascii().is_empty() {
            return;
        }
        let mut line = line.to_vec();
        replace_lone_surrogates(&mut line);
        let record: Value = serde_json::from_slice(&line).unwrap_or_default();
        let has_type = text(&record, "type").is_some();
        if has_type && record.get("payload").is_some() {
            return self.codex.read(number, &record, line.len(), found);
        }
        if let Some(calls) = self.transcript.read(&record) {
            return found.extend(calls.into_iter().map(|call| (number, call)));
        }
        if !has_type && record.get("request").is_some_and(Value::is_object) {
            return found.extend(self.audited(&record).transpose().map(|call| (number, call)));
        }
        let call = match RequestLine::parse(&line) {
            Ok(RequestLine { request, mode, cwd }) => {
                Ok(RecordedCall { cwd, mode, ..RecordedCall::of(request) })
            }
            Err(_) if holds_call(&record) => Err(UNKNOWN_FORM.to_owned()),
            // Transcripts have many other types of line.
            Err(_) if has_type => return,
            Err(why) => Err(why),
        };
        found.push_back((number, call));
    }

    pub fn end(&mut self, found: &mut VecDeque<Found>) {
        self.codex.end(found);
    }

    /// A line of the audit log, or another whose `request` is in the batch form. `None` if an earlier line has
    /// the same call.
    fn audited(&mut self, record: &Value) -> Result<Option<RecordedCall>, String> {
        record["version"].as_u64().map_or(Ok(()), check_version)?;
        let (written, owned) = (&record["request"], |key| text(record, key).map(str::to_owned));
        let caller = Caller { agent: owned("agent"), session: owned("session"), call: owned("call") };
        let identity = (text(record, "host"), &caller.session, written.to_string(), text(record, "cwd"));
        if (record["refused"].is_array() && record["decision"].is_null())
            || (caller.session.is_some() && self.repeats.is_repeat(identity, caller.call.is_some()))
        {
            return Ok(None);
        }
        let request = RequestLine::from_json(written.clone()).map_err(|error| error.to_string())?.request;
        let path = |key| text(record, key).map(PathBuf::from);
        Ok(Some(RecordedCall {
            cwd: path("cwd"),
            workspace: path("workspace"),
            session_folder: path("cwd"),
            mode: owned("mode"),
            origin: Origin { time: time(record, "time"), user: owned("user"), host: owned("host"), caller },
            ..RecordedCall::of(request)
        }))
    }
}

/// Whether there seems to be a tool call anywhere in it. The parser has bounded its depth.
fn holds_call(value: &Value) -> bool {
    let is_filled = |value: &Value| value.is_object() || value.as_array().is_some_and(|it| !it.is_empty());
    match value {
        Value::Array(items) => items.iter().any(holds_call),
        Value::Object(fields) => {
            text(value, "type").is_some_and(|kind| CALL_TYPES.contains(&kind))
                || CALL_KEYS.iter().filter_map(|key| fields.get(*key)).any(is_filled)
                || fields.values().any(holds_call)
        }
        _ => false,
    }
}
