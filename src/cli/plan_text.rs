//! A plan for people to read.

use std::path::Path;

use crate::confine::{Cache, HostRule, Plan, Wall};
use crate::model::printable;

/// What the plan comes to on this disk. Walls that match nothing now are left to its JSON.
pub fn describe(plan: &Plan) -> String {
    let folders = |folders: &[crate::confine::Folder]| {
        folders.iter().map(|folder| format!("{}: {}", shown(&folder.path), folder.origin)).collect()
    };
    let cache = |cache: &Cache| match cache {
        Cache::Layered(path) => shown(path),
        Cache::Redirected(variable) => format!("${variable}, which starts empty"),
    };
    let repository =
        if plan.repository_is_writable { "writable, but for its settings and hooks" } else { "read-only" };
    let absent = plan.placeholders.iter().filter(|path| !path.exists());
    let sections: [(String, Vec<String>); 10] = [
        ("Writable".into(), folders(&plan.writable)),
        ("Not writable".into(), folders(&plan.unwritable)),
        ("Hidden".into(), walls(&plan.hidden)),
        ("Read-only".into(), walls(&plan.read_only)),
        ("Kept from being created".into(), absent.map(|path| shown(path)).collect()),
        ("The repository's data".into(), vec![repository.to_owned()]),
        (
            format!("Caches, whose writes go to {}", shown(&plan.cache_store)),
            plan.caches.iter().map(cache).collect(),
        ),
        ("Allowed hosts".into(), plan.hosts.allowed.iter().map(hosts).collect()),
        ("Refused hosts".into(), plan.hosts.refused.iter().map(hosts).collect()),
        ("Removed variables".into(), removed_variables(plan)),
    ];
    let mut text = String::new();
    for (heading, lines) in sections {
        let lines = if lines.is_empty() { vec!["none".to_owned()] } else { lines };
        text.extend([heading, "\n  ".to_owned(), lines.join("\n  "), "\n".to_owned()]);
    }
    text
}

fn walls(walls: &[Wall]) -> Vec<String> {
    let mut lines = Vec::new();
    for wall in walls {
        lines.extend(wall.found.iter().map(|path| format!("{}: {}", shown(path), wall.origin)));
        lines.extend(wall.exempt.iter().map(|path| format!("  but for {}", shown(path))));
    }
    lines.dedup();
    lines
}

fn hosts(rule: &HostRule) -> String {
    let hosts = if rule.hosts.is_empty() { "every host".to_owned() } else { rule.hosts.join(", ") };
    let except =
        if rule.except.is_empty() { String::new() } else { format!(" but {}", rule.except.join(", ")) };
    format!("{}: {}", printable(&(hosts + &except)), rule.origin)
}

fn removed_variables(plan: &Plan) -> Vec<String> {
    let removed = std::env::vars_os()
        .filter(|(name, value)| plan.removes_variable(&name.to_string_lossy(), &value.to_string_lossy()));
    removed.map(|(name, _)| printable(&name.to_string_lossy()).to_string()).collect()
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).to_string()
}
