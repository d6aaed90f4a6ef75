//! OpenCode's tools, as requests. It takes a path as it is written, but for the mentions in a task's prompt.

use std::path::{Path, PathBuf};

use crate::Request;
use crate::agents::ToolRequests;
use crate::agents::codex::patch;
use crate::agents::input::{
    Envelope, expand_home, glob_requests, optional, read_or_list, readings, required,
};

/// Tools that only steer the conversation.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "invalid", "list_mcp_resource_templates", "list_mcp_resources", "plan_enter", "plan_exit", "question", "skill",
    "todoread", "todowrite",
];

/// What the call asks for, outside any repository. It is an error if it has the names of another agent's tools or
/// fields.
pub fn map(envelope: &Envelope<'_>) -> Result<ToolRequests, String> {
    map_in(envelope, envelope.cwd)
}

/// The same where OpenCode takes `worktree` for the root of the project.
pub fn map_in(envelope: &Envelope<'_>, worktree: &Path) -> Result<ToolRequests, String> {
    match fields_read(envelope.tool) {
        Some(fields) => envelope.refuse_unread_fields(fields)?,
        None => envelope.refuse_capitalised_tools()?,
    }
    let Envelope { tool, input, cwd } = *envelope;
    let files = || required(input, "filePath").map(|path| readings(cwd, path).into_iter());
    let folders = || optional(input, "path").map(|path| readings(cwd, path.unwrap_or_default()).into_iter());
    let requests = match tool {
        "bash" => return Ok(command(required(input, "command")?, optional(input, "workdir")?, cwd)),
        "read" => files()?.map(read_or_list).collect(),
        "lsp" => files()?.map(Request::Read).collect(),
        "write" => files()?.map(Request::Create).collect(),
        "edit" => files()?.map(Request::Edit).collect(),
        "apply_patch" => patch::requests_for(patch_headers(required(input, "patchText")?), cwd)?,
        "glob" => {
            let pattern = required(input, "pattern")?;
            folders()?.flat_map(|folder| glob_requests(&folder, pattern)).collect()
        }
        "grep" => {
            let glob = optional(input, "include")?;
            folders()?.map(|path| Request::grep(searched_folder(path), glob)).collect()
        }
        "webfetch" => vec![Request::Fetch(required(input, "url")?.to_owned())],
        "task" => attachments(required(input, "prompt")?, worktree).map(read_or_list).collect(),
        _ if BOOKKEEPING.contains(&tool) => Vec::new(),
        _ => vec![Request::tool(tool, input.clone())],
    };
    Ok(ToolRequests { requests, cwd: cwd.to_owned() })
}

/// The fields from which the hook learns what a tool touches; `None` if it reads none.
fn fields_read(tool: &str) -> Option<&'static [&'static str]> {
    Some(match tool {
        "bash" => &["command", "workdir"],
        "read" | "write" | "edit" | "lsp" => &["filePath"],
        "apply_patch" => &["patchText"],
        "glob" | "grep" => &["path"],
        "webfetch" => &["url"],
        _ => return None,
    })
}

fn command(line: &str, folder: Option<&str>, cwd: &Path) -> ToolRequests {
    let folder = folder.and_then(|folder| readings(cwd, folder).into_iter().next());
    let requests = [Request::command(line)].into_iter().chain(folder.clone().map(Request::List)).collect();
    ToolRequests { requests, cwd: folder.unwrap_or_else(|| cwd.to_owned()) }
}

/// Given anything but a folder, `grep` follows its links and searches all of the folder around it.
fn searched_folder(path: PathBuf) -> PathBuf {
    if path.is_dir() {
        return path;
    }
    let file = if path.is_symlink() { path.canonicalize().unwrap_or(path) } else { path };
    file.parent().unwrap_or(&file).to_owned()
}

/// What JavaScript takes for white space.
fn is_space(c: char) -> bool {
    (c.is_whitespace() && c != '\u{85}') || c == '\u{feff}'
}

/// OpenCode knows a header only at the start of a line, and trims its path.
fn patch_headers(patch: &str) -> impl Iterator<Item = (&str, &str)> {
    let headers = patch.split('\n').filter_map(|line| line.strip_prefix("*** ")?.split_once(':'));
    let known = headers.filter(|(header, _)| patch::HEADERS.contains(header));
    known.map(|(header, path)| (header, path.trim_matches(is_space)))
}

/// The files that a prompt mentions as `@PATH`. A subagent is given their content without any call.
fn attachments(prompt: &str, worktree: &Path) -> impl Iterator<Item = PathBuf> {
    let words = prompt.split(|c| is_space(c) || c == ',');
    let mentions = words.flat_map(mentions_in).filter(|name| !name.is_empty());
    let paths = mentions.filter_map(|name| readings(worktree, &expand_home(name)).into_iter().next());
    paths.filter(|path| path.exists())
}

/// A mention starts at an `@` that follows no word character or backquote. It ends before a backquote, and
/// before any but a leading dot that is last or has another after it.
fn mentions_in(word: &str) -> Vec<&str> {
    let (mut mentions, mut rest) = (Vec::new(), word);
    while let Some((before, after)) = rest.split_once('@') {
        rest = after;
        if before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '`') {
            continue;
        }
        let ends_here = |at: &usize| match after.as_bytes().get(*at..) {
            Some([b'`', ..]) => true,
            Some([b'.'] | [b'.', b'.' | b'`', ..]) => *at > 0,
            _ => false,
        };
        let end = (0..after.len()).find(ends_here).unwrap_or(after.len());
        let (mention, following) = after.split_at(end);
        mentions.push(mention);
        rest = following;
    }
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_ends_where_opencode_ends_it() {
        assert_eq!(mentions_in("(@src/a.rs."), ["src/a.rs"]);
        assert_eq!(mentions_in("@../.env"), ["../.env"]);
        assert_eq!(mentions_in("@a..@b@c"), ["a", "b@c"]);
        assert_eq!(mentions_in("me@site.test/@x"), ["x"]);
        assert_eq!(mentions_in("`@a/@b.`c"), ["b"]);
    }
}
