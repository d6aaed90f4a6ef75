//! pi's tools, as requests.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::Request;
use crate::agents::ToolRequests;
use crate::agents::input::{Envelope, expand_home, glob_requests, optional, powershell, readings, required};

/// Tools that only steer the conversation. The calls of a `codemode` script come to the hook one by one.
const BOOKKEEPING: &[&str] =
    &["codemode", "list_mcp_resource_templates", "list_mcp_resources", "tool_search"];

/// What the call asks for. It is an error if it has the names of another agent's tools or fields.
pub fn map(envelope: &Envelope<'_>) -> Result<ToolRequests, String> {
    match envelope.tool {
        "bash" | "powershell" => envelope.refuse_unread_fields(&["command"])?,
        "read" | "write" | "edit" | "ls" | "find" | "grep" => envelope.refuse_unread_fields(&["path"])?,
        _ => envelope.refuse_capitalised_tools()?,
    }
    let Envelope { tool, input, cwd } = *envelope;
    let files = || existing_paths(cwd, required(input, "path")?).map(Vec::into_iter);
    let folders = || existing_paths(cwd, optional(input, "path")?.unwrap_or_default()).map(Vec::into_iter);
    let requests = match tool {
        "bash" => vec![Request::command(required(input, "command")?)],
        "powershell" => vec![powershell(input)?],
        "read" => files()?.map(Request::Read).collect(),
        "write" => paths(cwd, required(input, "path")?)?.into_iter().map(Request::Create).collect(),
        "edit" => files()?.map(Request::Edit).collect(),
        "ls" => folders()?.map(Request::List).collect(),
        "find" => {
            let pattern = required(input, "pattern")?;
            folders()?.flat_map(|folder| glob_requests(&folder, pattern)).collect()
        }
        "grep" => {
            let glob = optional(input, "glob")?.map(|glob| glob.trim_start_matches("./"));
            folders()?.map(|folder| Request::grep(folder, glob)).collect()
        }
        _ if BOOKKEEPING.contains(&tool) => Vec::new(),
        _ => vec![Request::tool(tool, input.clone())],
    };
    Ok(ToolRequests { requests, cwd: cwd.to_owned() })
}

/// pi expands a leading `~`. It also reads a `file:` URL, by rules of which a small difference would hide a file.
fn paths(cwd: &Path, path: &str) -> Result<Vec<PathBuf>, String> {
    if path.starts_with("file://") {
        return Err(format!("`{path}` is a URL: give the file's path"));
    }
    Ok(readings(cwd, &expand_home(path)))
}

/// The path, and those of its look-alikes that exist. pi takes one of them for a file that it does not find.
fn existing_paths(cwd: &Path, path: &str) -> Result<Vec<PathBuf>, String> {
    let mut found = paths(cwd, path)?;
    let is_wide_space =
        |c| matches!(c, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}');
    let spellings = [path.to_owned(), path.replace(is_wide_space, " ")].map(|path| look_alikes(&path));
    for spelling in spellings.into_iter().flatten().filter(|spelling| spelling != path) {
        for other in paths(cwd, &spelling)? {
            if other.symlink_metadata().is_ok() && !found.contains(&other) {
                found.push(other);
            }
        }
    }
    Ok(found)
}

/// The ways in which macOS may have named the file.
fn look_alikes(path: &str) -> [String; 5] {
    let decomposed: String = path.nfd().collect();
    let curl = |text: &str| text.replace('\'', "\u{2019}");
    [path.to_owned(), with_narrow_spaces(path), curl(path), curl(&decomposed), decomposed]
}

/// A screenshot's name has a narrow space before `AM.` or `PM.`.
fn with_narrow_spaces(path: &str) -> String {
    let is_before_time_of_day = |at: usize| {
        let next = path.get(at + 1..at + 4).unwrap_or_default();
        next.eq_ignore_ascii_case("am.") || next.eq_ignore_ascii_case("pm.")
    };
    path.char_indices()
        .map(|(at, c)| if c == ' ' && is_before_time_of_day(at) { '\u{202f}' } else { c })
        .collect()
}
