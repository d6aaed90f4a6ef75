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

/// How many patterns one glob's lists and classes may stand for.
const MOST_ALTERNATIVES: usize = 64;

/// `start` is the statement up to its paths.
pub fn translate(start: &str, decision: Decision, glob: &str, scope: Scope) -> Result<Carried, String> {
    let globs = if decision == Decision::Allow { Some(vec![glob.to_owned()]) } else { alternatives(glob) };
    let mut all = Carried::default();
    for glob in globs.ok_or("its lists and classes are too long, or not closed")? {
        let carried = translate_one(start, decision, &glob, scope)?;
        all.statements.extend(carried.statements);
        all.is_wider |= carried.is_wider;
    }
    Ok(all)
}

/// The glob once for each choice from its `{a,b}` and `[ab]`. A class with a range or negation becomes `?`.
fn alternatives(glob: &str) -> Option<Vec<String>> {
    let (mut open, mut ended) = (vec![glob.to_owned()], Vec::new());
    while let Some(glob) = open.pop() {
        // The last list to open holds no other.
        let Some(at) = glob.rfind(['{', '[']) else {
            ended.push(glob);
            continue;
        };
        let (before, rest) = glob.split_at_checked(at)?;
        let (choices, after): (Vec<_>, _) = match rest.split_at_checked(1)? {
            ("{", list) => list.split_once('}').map(|(list, after)| (list.split(',').collect(), after))?,
            (_, class) => match class.split_once(']')? {
                (class, after) if class.contains(['-', '!', '^', '*']) => (vec!["?"], after),
                (class, after) => (class.split_inclusive(|_| true).collect(), after),
            },
        };
        open.extend(choices.iter().rev().map(|choice| format!("{before}{choice}{after}")));
        if choices.is_empty() || open.len() + ended.len() > MOST_ALTERNATIVES || glob.len() > 1024 {
            return None;
        }
    }
    Some(ended)
}

fn translate_one(start: &str, decision: Decision, glob: &str, scope: Scope) -> Result<Carried, String> {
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
    if rest.contains('\\') {
        return Err("a backslash may be an escape or a path's separator".to_owned());
    }
    if let Some(last) = names.iter().rposition(|name| name == "..") {
        names.drain(..=last);
        anchors = vec!["**"];
    }
    for name in names.iter_mut().filter(|name| *name != "**") {
        *name = name.replace('?', "*");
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
