//! The commands that are measured. `peers/` shares this file.

use std::path::Path;
use std::{fs, io};

use serde_json::Value;

const OWN: &str = include_str!("../data/commands.jsonl");
/// What a corpus writes for the home folder.
const HOME: &str = "/home/dev";

pub struct Case {
    pub command: String,
    /// From `"expect": {"plan": "allow"}` or `"deny"`, where the line has that.
    pub is_read_only: Option<bool>,
}

/// The lines with a `command` in a JSON Lines file, or in our own corpus, as issued under `home`.
pub fn read(file: Option<&Path>, home: &Path) -> io::Result<Vec<Case>> {
    let name = file.unwrap_or(Path::new("the corpus")).display();
    let fail = |cause: String| io::Error::other(format!("{name}: {cause}"));
    let text =
        file.map_or(Ok(OWN.to_owned()), fs::read_to_string).map_err(|cause| fail(cause.to_string()))?;
    let mut cases = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let line: Value =
            serde_json::from_str(line).map_err(|cause| fail(format!("line {number}: {cause}")))?;
        cases.extend(line.get("command").and_then(Value::as_str).map(|command| Case {
            command: command.replace(HOME, &home.to_string_lossy()),
            is_read_only: match line.pointer("/expect/plan").and_then(Value::as_str) {
                Some("allow") => Some(true),
                Some("deny") => Some(false),
                _ => None,
            },
        }));
    }
    if cases.is_empty() { Err(fail("no line has a `command`".to_owned())) } else { Ok(cases) }
}
