//! Cursor's tools, by the names that its `preToolUse` hook is given, as requests.

use std::path::Path;

use serde_json::Value;

use crate::Request;
use crate::agents::ToolRequests;
use crate::agents::input::{
    ACTING_TOOLS, Envelope, expand_home, glob_requests, optional, readings, required,
};

/// Tools that only steer the conversation.
const BOOKKEEPING: &[&str] = &["AskQuestion", "ReadLints", "SwitchMode", "Task", "TodoWrite"];
pub const MCP_PREFIX: &str = "MCP:";

/// The documentation gives the arguments of `Shell` alone, so each name that is reported for them counts.
const PATH_FIELDS: &[&str] = &["file_path", "path", "target_directory"];
const SHELL_FIELDS: &[&str] = &["command", "working_directory", "cwd"];

/// What the call asks for. It is an error if it names a path, command or URL that is not read here.
pub fn map(envelope: &Envelope<'_>) -> Result<ToolRequests, String> {
    let Envelope { tool, input, cwd } = *envelope;
    match tool {
        "Shell" => envelope.refuse_unread_fields(SHELL_FIELDS)?,
        "Read" | "Write" | "Edit" | "StrReplace" | "Delete" | "Grep" | "Glob" | "List" => {
            envelope.refuse_unread_fields(PATH_FIELDS)?;
        }
        "Fetch" | "WebFetch" => envelope.refuse_unread_fields(&["url"])?,
        _ if BOOKKEEPING.contains(&tool) || tool.starts_with(MCP_PREFIX) => {}
        _ => envelope.refuse_tools(ACTING_TOOLS).and_then(|()| envelope.refuse_unread_fields(&[]))?,
    }
    let mut call = ToolRequests { requests: requests(tool, input, cwd)?, cwd: cwd.to_owned() };
    if tool == "Shell" {
        let named = [optional(input, "working_directory")?, optional(input, "cwd")?];
        call.cwd.extend(named.into_iter().flatten().find(|folder| !folder.is_empty()));
    }
    Ok(call)
}

fn requests(tool: &str, input: &Value, cwd: &Path) -> Result<Vec<Request>, String> {
    let named = || {
        let paths = PATH_FIELDS.iter().map(|key| optional(input, key)).collect::<Result<Vec<_>, _>>()?;
        let files = paths.into_iter().flatten().flat_map(|path| readings(cwd, &expand_home(path)));
        Ok::<_, String>(files.collect::<Vec<_>>())
    };
    let files = || match named()? {
        files if files.is_empty() => Err("`file_path` is missing".to_owned()),
        files => Ok(files.into_iter()),
    };
    let folders = || named().map(|named| if named.is_empty() { vec![cwd.to_owned()] } else { named });
    Ok(match tool {
        "Shell" => vec![Request::command(required(input, "command")?)],
        "Read" => files()?.map(Request::Read).collect(),
        "Write" => files()?.map(Request::Create).collect(),
        "Edit" | "StrReplace" => files()?.map(Request::Edit).collect(),
        "Delete" => files()?.map(Request::Delete).collect(),
        "Grep" => {
            let glob = optional(input, "glob")?.filter(|glob| !glob.is_empty());
            folders()?.into_iter().map(|folder| Request::search(folder, glob)).collect()
        }
        "Glob" | "List" => {
            let pattern = optional(input, "glob_pattern")?.or(optional(input, "pattern")?);
            folders()?.iter().flat_map(|folder| glob_requests(folder, pattern.unwrap_or_default())).collect()
        }
        "Fetch" | "WebFetch" => vec![Request::Fetch(required(input, "url")?.to_owned())],
        _ if BOOKKEEPING.contains(&tool) => Vec::new(),
        _ => vec![Request::tool(tool, input.clone())],
    })
}
