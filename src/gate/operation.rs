//! The kinds of request, by the names that cards and `request_permission` use.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde_json::{Map, Value};

use crate::model::Fields;
use crate::{Request, RequestError};

/// The kind of thing that a request is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// A line of bash, or a program with its arguments.
    RunTerminalCommand,
    /// Reading, listing or searching.
    ReadFile,
    /// Creating or replacing a file.
    CreateFile,
    /// Editing a file.
    EditFile,
    /// Renaming a file or folder.
    MoveFile,
    /// Deleting a file or folder.
    DeleteFile,
    /// Fetching a URL.
    Fetch,
    /// Calling a named tool.
    Tool,
}

/// What hosts call a file tool's path.
const PATH_KEYS: [&str; 3] = ["target_file", "file_path", "path"];

impl Operation {
    const ALL: [Self; 8] = [
        Self::RunTerminalCommand,
        Self::ReadFile,
        Self::CreateFile,
        Self::EditFile,
        Self::MoveFile,
        Self::DeleteFile,
        Self::Fetch,
        Self::Tool,
    ];

    pub(super) fn of(request: &Request) -> Self {
        match request {
            Request::Command(_) | Request::Argv(_) => Self::RunTerminalCommand,
            Request::Read(_) | Request::List(_) | Request::Search { .. } | Request::Grep { .. } => {
                Self::ReadFile
            }
            Request::Create(_) => Self::CreateFile,
            Request::Edit(_) => Self::EditFile,
            Request::Move { .. } => Self::MoveFile,
            Request::Delete(_) => Self::DeleteFile,
            Request::Fetch(_) => Self::Fetch,
            Request::Tool { .. } => Self::Tool,
        }
    }

    /// Its name in snake case, such as `run_terminal_command`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::RunTerminalCommand => "run_terminal_command",
            Self::ReadFile => "read_file",
            Self::CreateFile => "create_file",
            Self::EditFile => "edit_file",
            Self::MoveFile => "move_file",
            Self::DeleteFile => "delete_file",
            Self::Fetch => "fetch",
            Self::Tool => "tool",
        }
    }

    /// A request under the keys that [`Call::from_operation`](super::Call::from_operation) reads: `command`,
    /// `target_file`, `from` and `to`, `url`, or `name` and `input`.
    pub fn arguments(request: &Request) -> Map<String, Value> {
        let arguments: Vec<(&str, Value)> = match request {
            Request::Command(line) => vec![("command", line.as_str().into())],
            Request::Argv(words) => vec![("command", words.as_slice().into())],
            Request::Move { from, to } => {
                vec![("from", from.to_string_lossy().into()), ("to", to.to_string_lossy().into())]
            }
            Request::Fetch(url) => vec![("url", url.as_str().into())],
            Request::Tool { name, input } => vec![("name", name.as_str().into()), ("input", input.clone())],
            _ => vec![("target_file", request.text().into())],
        };
        arguments.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// Takes its arguments out of `fields`.
    pub(super) fn request(self, fields: &mut Fields) -> Result<Request, RequestError> {
        Ok(match self {
            Self::RunTerminalCommand if fields.has_list("command") => Request::Argv(fields.words("command")?),
            Self::RunTerminalCommand => Request::Command(fields.text("command")?),
            Self::ReadFile => Request::Read(path(fields)?),
            Self::CreateFile => Request::Create(path(fields)?),
            Self::EditFile => Request::Edit(path(fields)?),
            Self::DeleteFile => Request::Delete(path(fields)?),
            Self::MoveFile => Request::rename(fields.text("from")?, fields.text("to")?),
            Self::Fetch => Request::Fetch(fields.text("url")?),
            Self::Tool => Request::tool(fields.text("name")?, fields.take("input").unwrap_or_default()),
        })
    }
}

/// With two paths, the one that is judged might not be the one that the host uses.
fn path(fields: &mut Fields) -> Result<PathBuf, RequestError> {
    let mut paths = Vec::new();
    for key in PATH_KEYS {
        paths.extend(fields.optional_text(key)?);
    }
    paths.dedup();
    match paths.as_slice() {
        [path] => Ok(path.into()),
        _ => Err(RequestError(format!("the details must give one path, as {}", PATH_KEYS.join(" or ")))),
    }
}

impl FromStr for Operation {
    type Err = RequestError;

    fn from_str(name: &str) -> Result<Self, RequestError> {
        Self::ALL.into_iter().find(|operation| operation.as_str() == name).ok_or_else(|| {
            let known = Self::ALL.map(Self::as_str).join(", ");
            RequestError(format!("there is no operation `{name:.80}`; the operations are {known}"))
        })
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
