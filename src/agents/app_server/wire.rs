//! The parts of the server's messages that are read.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Request;

/// The bodies stay unparsed, since most lines are output that is of no interest here.
#[derive(Deserialize)]
pub struct Message<'a> {
    pub id: Option<Value>,
    #[serde(borrow)]
    pub method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice {
    pub thread_id: Option<String>,
    pub request_id: Option<Value>,
    pub item_id: Option<String>,
    pub changes: Option<Box<RawValue>>,
    pub item: Option<Subject>,
    pub thread: Option<Subject>,
}

/// An item or a thread.
#[derive(Deserialize)]
pub struct Subject {
    pub id: String,
    pub cwd: Option<PathBuf>,
    pub changes: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
pub struct Elicitation {
    #[serde(rename = "_meta")]
    pub meta: Option<ElicitationMeta>,
}

#[derive(Deserialize)]
pub struct ElicitationMeta {
    pub codex_approval_kind: Option<String>,
}

/// Those of any kind of question.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub thread_id: String,
    pub item_id: Option<String>,
    pub reason: Option<String>,
    pub kind: Option<String>,
    pub command: Option<String>,
    pub cwd: Option<PathBuf>,
    pub network_approval_context: Option<Network>,
    pub additional_permissions: Option<Value>,
    pub grant_root: Option<PathBuf>,
    pub server_name: Option<String>,
    #[serde(default, rename = "_meta")]
    pub meta: Value,
    #[serde(default)]
    pub permissions: Value,
}

#[derive(Deserialize)]
pub struct Network {
    pub host: String,
}

/// One file of a `fileChange` item.
#[derive(Debug, Deserialize)]
pub struct Change {
    pub path: PathBuf,
    kind: ChangeKind,
    /// For a file that is added or deleted, its whole content.
    pub diff: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum ChangeKind {
    Add,
    Delete,
    Update {
        #[serde(alias = "movePath")]
        move_path: Option<PathBuf>,
    },
}

impl Change {
    pub fn request(&self) -> Request {
        let path = self.path.clone();
        match &self.kind {
            ChangeKind::Add => Request::Create(path),
            ChangeKind::Delete => Request::Delete(path),
            ChangeKind::Update { move_path: None } => Request::Edit(path),
            ChangeKind::Update { move_path: Some(to) } => Request::rename(path, to),
        }
    }
}

pub fn parse<T: DeserializeOwned>(raw: Option<&RawValue>) -> Result<T, String> {
    serde_json::from_str(raw.map_or("null", RawValue::get)).map_err(|cause| cause.to_string())
}

pub fn changes(raw: Option<&RawValue>) -> Option<Vec<Change>> {
    parse(raw).ok()
}
