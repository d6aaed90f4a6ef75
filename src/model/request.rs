use std::borrow::Cow;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Something that an agent wants to do.
///
/// Paths may be relative to the working directory, or start with `~/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Request {
    /// A line of bash.
    Command(String),
    /// A program and its arguments, run without a shell.
    Argv(Vec<String>),
    /// A file tool reads a file.
    Read(PathBuf),
    /// A file tool lists the names in or beneath a folder.
    List(PathBuf),
    /// A file tool reads every file beneath a folder.
    #[non_exhaustive]
    Search {
        /// The folder, or a single file.
        path: PathBuf,
        /// Limits the search to the files that match.
        glob: Option<String>,
    },
    /// A file tool creates or replaces a file.
    Create(PathBuf),
    /// A file tool edits a file.
    Edit(PathBuf),
    /// A file tool renames a file or folder.
    #[non_exhaustive]
    Move {
        /// The old path.
        from: PathBuf,
        /// The new path.
        to: PathBuf,
    },
    /// A file tool deletes a file or folder.
    Delete(PathBuf),
    /// A tool fetches a URL.
    Fetch(String),
    /// An MCP or other named tool is called.
    #[non_exhaustive]
    Tool {
        /// Such as `mcp__docs__search`.
        name: String,
        /// The call's arguments.
        #[serde(default)]
        input: serde_json::Value,
    },
    /// A file tool searches a folder as `rg --hidden` does, and so skips what ignore files list.
    #[non_exhaustive]
    Grep {
        /// The folder, or a single file.
        path: PathBuf,
        /// Limits the search to the files that match, ignored or not.
        glob: Option<String>,
    },
}

impl Request {
    /// A line of bash.
    pub fn command(text: impl Into<String>) -> Self {
        Self::Command(text.into())
    }

    /// A search of the files beneath `path`, or only of those that match `glob`.
    pub fn search(path: impl Into<PathBuf>, glob: Option<&str>) -> Self {
        Self::Search { path: path.into(), glob: glob.map(str::to_owned) }
    }

    /// The same by a tool that skips what ignore files list.
    pub fn grep(path: impl Into<PathBuf>, glob: Option<&str>) -> Self {
        Self::Grep { path: path.into(), glob: glob.map(str::to_owned) }
    }

    /// A move by a file tool.
    pub fn rename(from: impl Into<PathBuf>, to: impl Into<PathBuf>) -> Self {
        Self::Move { from: from.into(), to: to.into() }
    }

    /// A call of a named tool.
    pub fn tool(name: impl Into<String>, input: serde_json::Value) -> Self {
        Self::Tool { name: name.into(), input }
    }

    /// The command, path, URL or tool name: the text that a verdict's spans lie in. An argument vector
    /// is joined by spaces, which is for reading only.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Command(text) | Self::Fetch(text) | Self::Tool { name: text, .. } => Cow::Borrowed(text),
            Self::Argv(words) => Cow::Owned(words.join(" ")),
            Self::Move { from, to } => Cow::Owned(format!("{} -> {}", from.display(), to.display())),
            Self::Search { path, .. } | Self::Grep { path, .. } => path.to_string_lossy(),
            Self::Read(path) | Self::List(path) => path.to_string_lossy(),
            Self::Create(path) | Self::Edit(path) | Self::Delete(path) => path.to_string_lossy(),
        }
    }
}
