//! Claude Code's path globs, which follow gitignore, as path patterns.

use super::Carried;
use crate::Decision;
use crate::model::policy_word::quoted;

/// Whose settings a file holds, which decides where `/a` starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    User,
    Project,
    Unknown,
}

/// What a glob may hold and a pattern cannot.
const SPECIAL: [char; 4] = ['?', '[', '{', '\\'];

/// `start` is the statement up to its paths.
pub fn translate(start: &str, decision: Decision, glob: &str, scope: Scope) -> Result<Carried, String> {
    let allows = decision == Decision::Allow;
    if glob.starts_with('!') {
        return Err("a pattern cannot be negated".to_owned());
    }
    let (mut anchors, rest) = anchors(glob, scope, allows);
    let mut names: Vec<_> =
        rest.split('/').filter(|name| !matches!(*name, "" | ".")).map(str::to_owned).collect();
    let is_wider = rest.contains(SPECIAL) || names.iter().any(|name| name == "..");
    if is_wider && allows {
        return Err("a pattern has no `..`, `?`, `[`, `{` or `\\`".to_owned());
    }
    if let Some(last) = names.iter().rposition(|name| name == "..") {
        names.drain(..=last);
        anchors = vec!["**"];
    }
    // A list in braces may go on past a slash, and a backslash may be one.
    if let Some(first) = names.iter().position(|name| name.contains(['{', '\\'])) {
        names.truncate(first + 1);
    }
    for name in names.iter_mut().filter(|name| *name != "**") {
        if let Some((before, _)) = name.split_once(SPECIAL) {
            *name = format!("{before}*");
        }
        // Within a name, gitignore's `**` does not cross folders.
        while name.contains("**") {
            *name = name.replace("**", "*");
        }
    }
    let path = |anchor: &str| format!("{}/{}", anchor, names.join("/")).replace("**/**/", "**/");
    let paths: Vec<_> = anchors.iter().map(|anchor| quoted(&path(anchor))).collect();
    let mut statement = format!("{start} {}", paths.join(", "));
    // Only a denial of `a/*` is known to reach deeper files.
    if let Some(anchor) = anchors
        .first()
        .filter(|_| allows && names.last().is_some_and(|last| last == "*") && !rest.contains("**"))
    {
        statement += &format!(" except {}", quoted(&format!("{}/*", path(anchor.trim_end_matches("/**")))));
    }
    Ok(Carried { is_wider, ..Carried::exactly(statement) })
}

/// Where the glob starts, and the rest of it.
fn anchors(glob: &str, scope: Scope, allows: bool) -> (Vec<&'static str>, &str) {
    if let Some(rest) = glob.strip_prefix("//") {
        return (vec![""], rest);
    }
    if let Some(rest) = glob.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        return (vec!["~"], rest);
    }
    let anchors = match scope {
        Scope::User => vec!["~/.claude"],
        Scope::Unknown if !allows => vec![".", "~/.claude"],
        _ => vec!["."],
    };
    if let Some(rest) = glob.strip_prefix('/') {
        return (anchors, rest);
    }
    let rest = glob.strip_prefix("./").unwrap_or(glob);
    let is_at_any_depth = !allows || !rest.contains('/');
    (vec![if is_at_any_depth && !matches!(rest, "" | "." | "**") { "./**" } else { "." }], rest)
}
