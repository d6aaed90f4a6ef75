//! Where Cursor's hooks lie, and what keeps one from running.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::hook::EVENTS;
use crate::agents::file;
use crate::agents::handler::Layout;
use crate::agents::inspection::Inspection;
use crate::paths::own;

pub const SYSTEM_FOLDERS: [&str; 2] = ["/etc/cursor", "/Library/Application Support/Cursor"];
pub const UNTESTED: &str = "This hook has not been run against Cursor: ask the agent to read a fenced file, and see that it is refused";

pub fn folder() -> Option<PathBuf> {
    Some(own::home()?.join(".cursor"))
}

pub fn user_file() -> Option<PathBuf> {
    Some(folder()?.join("hooks.json"))
}

pub fn project_file(project: &Path) -> PathBuf {
    project.join(".cursor/hooks.json")
}

pub fn rejection(text: &str) -> Option<String> {
    let why = match serde_json::from_str::<Value>(text) {
        Ok(hooks) if hooks.get("version").and_then(Value::as_u64).is_some_and(|it| it > 0) => return None,
        Ok(_) => "`version` is not a positive whole number".to_owned(),
        Err(cause) => format!("it is not plain JSON, without comments or a byte order mark ({cause})"),
    };
    Some(format!("Cursor may load nothing from this file, since {why}"))
}

pub fn inspect(project: &Path) -> Inspection {
    let mut found = Inspection::default();
    let system = SYSTEM_FOLDERS.iter().map(|folder| Path::new(folder).join("hooks.json"));
    found.read_as(Layout::Flat, user_file().into_iter().chain([project_file(project)]).chain(system), EVENTS);
    for handler in found.own_handlers("cursor") {
        let why = if handler.file.is_symlink() {
            Some("Cursor is reported to ignore this file if it is a symbolic link".to_owned())
        } else {
            file::read(&handler.file).ok().and_then(|text| rejection(&text))
        };
        found.obstacles.extend(why.map(|why| format!("{}: {why}", handler.file.display())));
    }
    found.notes.push(UNTESTED.to_owned());
    found
}
