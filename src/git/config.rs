//! The files from which git takes its settings.

use super::Repository;
use crate::paths::{Disk, Doubt, lexical};

/// More than anyone includes. It ends a cycle.
const MOST_FILES: usize = 32;

/// The system's, the user's and the repository's files, and all that they may include.
pub fn settings_files(
    repository: Option<&Repository>,
    home: &str,
    disk: &Disk<'_>,
) -> Result<Vec<String>, Doubt> {
    let mut files = vec![
        "/etc/gitconfig".to_owned(),
        lexical::join(home, ".config/git/config"),
        lexical::join(home, ".gitconfig"),
    ];
    if let Some(repository) = repository {
        files.push(lexical::join(&repository.common_folder, "config"));
        files.push(lexical::join(&repository.own_folder, "config.worktree"));
    }
    let mut next = 0;
    while let Some(file) = files.get(next).cloned() {
        next += 1;
        for path in included(&disk.read_text(&file)?.unwrap_or_default()) {
            let path = lexical::absolute(lexical::dirname(&file), &lexical::expand_home(&path, home));
            if !files.contains(&path) {
                files.push(path);
            }
        }
        if files.len() > MOST_FILES {
            return Err(Doubt::Unreadable);
        }
    }
    Ok(files)
}

/// The `path` of each `include` and `includeIf` section, whatever its condition.
fn included(text: &str) -> Vec<String> {
    paths_set(text, "include", "path")
}

/// Each value of `core.hooksPath` in one file's text.
pub fn hook_folders(text: &str) -> Vec<String> {
    paths_set(text, "core", "hookspath")
}

/// The values of a key in the sections whose names start with `wanted_section`.
pub(super) fn paths_set(text: &str, wanted_section: &str, wanted_key: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut in_section = false;
    for line in text.trim_start_matches('\u{feff}').lines() {
        let mut line = line.trim();
        if let Some((section, rest)) = line.strip_prefix('[').and_then(|header| header.rsplit_once(']')) {
            in_section = section.to_ascii_lowercase().starts_with(wanted_section);
            line = rest;
        }
        if let Some((key, value)) = line.split_once('=')
            && in_section
            && key.trim().eq_ignore_ascii_case(wanted_key)
        {
            let value = value.trim();
            let path = match value.strip_prefix('"') {
                Some(quoted) => quoted.split('"').next(),
                None => value.split(['#', ';']).next().map(str::trim_end),
            };
            paths.extend(path.map(str::to_owned));
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_paths_of_include_sections_count() {
        let text = "\u{feff}[Include]\r\n\tpath = a.inc ; mine\r\n[submodule \"x\"]\npath = x\n\
                    [includeIf \"gitdir:~/w/\"] path=\"~/b #.inc\"\n";
        assert_eq!(included(text), ["a.inc", "~/b #.inc"]);
    }
}
