//! Reading the fields, paths and globs of a tool call.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Request;
use crate::paths::{lexical, own};

/// A field that may be absent or null, but is otherwise text.
pub fn optional<'v>(object: &'v Value, key: &str) -> Result<Option<&'v str>, String> {
    match object.get(key) {
        Some(Value::String(text)) => Ok(Some(text)),
        None | Some(Value::Null) if object.is_object() => Ok(None),
        None => Err(format!("expected an object with `{key}`")),
        Some(_) => Err(format!("`{key}` is not a string")),
    }
}

pub fn required<'v>(object: &'v Value, key: &str) -> Result<&'v str, String> {
    optional(object, key)?.ok_or_else(|| format!("`{key}` is missing"))
}

/// How the names of fields end that say what a call touches or runs, without a plural's `s`.
const TELLING_ENDINGS: &[&str] =
    &["cmd", "command", "cwd", "dir", "directorie", "directory", "file", "folder", "path", "script", "url"];

/// What agents call the tools that run commands, touch files and fetch.
#[rustfmt::skip]
pub const ACTING_TOOLS: &[&str] = &[
    "Bash", "Delete", "Edit", "Glob", "Grep", "LS", "Monitor", "MultiEdit", "NotebookEdit", "PowerShell", "Read",
    "Shell", "WebFetch", "Write", "apply_patch", "bash", "create", "edit", "exec_command", "find", "glob", "grep",
    "grep_search", "list_directory", "ls", "monitor", "notebook_edit", "powershell", "read", "read_file",
    "read_many_files", "replace", "rg", "run_shell_command", "search_file_content", "shell", "view",
    "view_image", "web_fetch", "webfetch", "write", "write_file", "write_stdin",
];

/// The fields that every agent's message has.
pub struct Envelope<'v> {
    pub tool: &'v str,
    pub input: &'v Value,
    pub cwd: &'v Path,
}

impl<'v> Envelope<'v> {
    pub fn new(tool: &'v str, input: &'v Value, cwd: &'v Path) -> Result<Self, String> {
        if tool.is_empty() {
            return Err("`tool_name` is empty".to_owned());
        }
        if !cwd.is_absolute() {
            return Err("`cwd` is not an absolute path".to_owned());
        }
        Ok(Self { tool, input, cwd })
    }

    #[cfg(feature = "cli")]
    pub fn read(message: &'v Value, events: &[&str]) -> Result<Self, String> {
        if let Some(event) = optional(message, "hook_event_name")?.filter(|event| !events.contains(event)) {
            return Err(format!("the event is `{event}`, but this hook is for {}", events.join(" and ")));
        }
        let (tool, cwd) = (required(message, "tool_name")?, Path::new(required(message, "cwd")?));
        Self::new(tool, message.get("tool_input").ok_or("`tool_input` is missing")?, cwd)
    }

    /// Refuses a call that says what it touches in a field other than those that are `read` for its tool.
    /// Other agents load these hooks too, and have their own names for such fields.
    pub fn refuse_unread_fields(&self, read: &[&str]) -> Result<(), String> {
        let is_unread = |(key, value): &(&String, &Value)| {
            let name = key.to_ascii_lowercase();
            !read.contains(&key.as_str())
                && TELLING_ENDINGS.iter().any(|ending| name.trim_end_matches('s').ends_with(ending))
                && (value.is_string() || value.is_array() || value.is_object())
                && value.as_str().is_none_or(|text| Path::new(text) != self.cwd)
        };
        match self.input.as_object().into_iter().flatten().find(is_unread) {
            Some((key, _)) => Err(format!("`{key}` is no field of this agent's `{}`", self.tool)),
            None => Ok(()),
        }
    }

    /// Refuses one of these tools of other agents. As an unknown tool it would get past every rule about
    /// what it does.
    pub fn refuse_tools(&self, foreign: &[&str]) -> Result<(), String> {
        if foreign.contains(&self.tool) {
            Err(format!("`{}` is another agent's tool", self.tool))
        } else {
            Ok(())
        }
    }

    /// The same for an agent that can be given tools of the user's own, with plain names such as `read_file`.
    pub fn refuse_capitalised_tools(&self) -> Result<(), String> {
        if self.tool.starts_with(char::is_lowercase) { Ok(()) } else { self.refuse_tools(ACTING_TOOLS) }
    }
}

/// A file or folder named by a variable, from the working directory if it is relative.
#[cfg(feature = "cli")]
pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(name)?).ok()
}

/// The file that a request creates or edits, if it is Markdown and no link.
#[cfg(feature = "cli")]
pub fn written_markdown(requests: &[Request]) -> Option<&Path> {
    let [Request::Create(file) | Request::Edit(file), others @ ..] = requests else { return None };
    // A path with `..` has a second reading, which must lead to the same place.
    let is_same = |other: &Request| match other {
        Request::Create(other) | Request::Edit(other) => real_path(other) == real_path(file),
        _ => false,
    };
    let is_markdown = file.extension().is_some_and(|extension| extension == "md");
    (is_markdown && !file.is_symlink() && others.iter().all(is_same)).then_some(file)
}

/// Whether the requests write one Markdown file beneath `folder`, and do nothing else.
#[cfg(feature = "cli")]
pub fn writes_markdown_in(requests: &[Request], folder: &Path) -> bool {
    written_markdown(requests).is_some_and(|file| real_path(file).starts_with(real_path(folder)))
}

/// Where `path` leads, as far as it exists.
#[cfg(feature = "cli")]
pub fn real_path(path: &Path) -> PathBuf {
    let resolve = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}

/// The path with the home folder for a leading `~`.
pub fn expand_home(path: &str) -> String {
    match own::home().as_deref().and_then(Path::to_str) {
        Some(home) => lexical::expand_home(path, home).into_owned(),
        None => path.to_owned(),
    }
}

/// The call of a tool that gives its `command` to PowerShell.
pub fn powershell(input: &Value) -> Result<Request, String> {
    Ok(Request::Argv(["pwsh", "-c", required(input, "command")?].map(String::from).into()))
}

/// The call of a tool that shows a file, or lists a folder.
pub fn read_or_list(path: PathBuf) -> Request {
    if path.is_dir() { Request::List(path) } else { Request::Read(path) }
}

/// The files that `path` may mean. Agents drop `..` from the text before the kernel follows any link.
pub fn readings(cwd: &Path, path: &str) -> Vec<PathBuf> {
    let joined = if path.is_empty() { cwd.to_owned() } else { cwd.join(path) };
    let climbing = joined.to_str().filter(|text| lexical::climbs(text));
    let shortened = climbing.map(|text| PathBuf::from(&*lexical::normalize(text)));
    shortened.into_iter().chain([joined]).collect()
}

/// A glob's leading folders that hold no wildcard, and the rest of it.
pub fn split_glob(pattern: &str) -> (&str, &str) {
    let Some(wild) = pattern.find(['*', '?', '[', '{', '(', '\\']) else { return (pattern, "") };
    let end = pattern.get(..wild).and_then(|fixed| fixed.rfind('/')).map_or(0, |slash| slash + 1);
    let (folder, rest) = pattern.split_at_checked(end).unwrap_or(("", pattern));
    let may_leave =
        rest.contains("..") || (folder.is_empty() && (rest.contains("{/") || rest.contains(",/")));
    (if may_leave { "/" } else { folder }, rest)
}

/// The listings that matching `pattern` in `folder` takes.
pub fn glob_requests(folder: &Path, pattern: &str) -> impl Iterator<Item = Request> + use<> {
    readings(folder, split_glob(pattern).0).into_iter().map(Request::List)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_is_split_before_its_first_wildcard() {
        assert_eq!(split_glob("**/*.rs"), ("", "**/*.rs"));
        assert_eq!(split_glob("/etc/ss*/x"), ("/etc/", "ss*/x"));
        assert_eq!(split_glob("src/lib.rs"), ("src/lib.rs", ""));
    }

    #[test]
    fn a_glob_that_can_leave_its_folder_starts_from_the_root() {
        assert_eq!(split_glob("src/*/../../x").0, "/");
        assert_eq!(split_glob("{a,/etc}/*").0, "/");
    }
}
