//! Reading the fields, paths and globs of a tool call.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Request;
use crate::paths::lexical;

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

/// The fields that every agent's message has.
pub struct Envelope<'v> {
    pub tool: &'v str,
    pub input: &'v Value,
    pub cwd: &'v Path,
}

impl<'v> Envelope<'v> {
    pub fn read(message: &'v Value, events: &[&str]) -> Result<Self, String> {
        if let Some(event) = optional(message, "hook_event_name")?.filter(|event| !events.contains(event)) {
            return Err(format!("the event is `{event}`, but this hook is for {}", events.join(" and ")));
        }
        let (tool, cwd) = (required(message, "tool_name")?, Path::new(required(message, "cwd")?));
        let input = message.get("tool_input").ok_or("`tool_input` is missing")?;
        if tool.is_empty() {
            return Err("`tool_name` is empty".to_owned());
        }
        if !cwd.is_absolute() {
            return Err("`cwd` is not an absolute path".to_owned());
        }
        Ok(Self { tool, input, cwd })
    }
}

/// A file or folder named by a variable, from the working directory if it is relative.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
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
