//! Which branches a push updates when it names none.

use super::Repository;
use super::config::{paths_set, settings_files};
use crate::paths::{Disk, lexical};

pub struct PushTargets {
    /// It is one of these.
    pub branches: Vec<String>,
    /// The files that say so.
    pub files: Vec<String>,
}

impl PushTargets {
    /// `None` if no branch is checked out, or the settings may make git push others too.
    pub fn find(repository: &Repository, home: &str, disk: &Disk<'_>) -> Option<Self> {
        let head_file = lexical::join(&repository.own_folder, "HEAD");
        let head = disk.read_text(&head_file).ok()??;
        let branch = head.strip_prefix("ref: refs/heads/")?.trim_end();
        // The reftable format keeps the real HEAD elsewhere, and an escape or hole could be any name.
        if branch == ".invalid" || !branch.is_ascii() {
            return None;
        }
        let mut files = settings_files(Some(repository), home, disk).ok()?;
        let texts = files.iter().map(|file| disk.read_text(file).map(Option::unwrap_or_default));
        let settings = texts.collect::<Result<Vec<_>, _>>().ok()?.join("\n");
        let values = |section: &str, key| paths_set(&settings, section, key);
        let is_mirror = settings.lines().any(|line| line.to_ascii_lowercase().contains("mirror"));
        if is_mirror || !values("remote", "push").is_empty() {
            return None;
        }
        let mut branches = vec![branch.to_owned()];
        for default in values("push", "default") {
            match default.as_str() {
                "simple" | "current" | "nothing" => {}
                "upstream" | "tracking" => {
                    let merged = values(&format!("branch \"{}\"", branch.to_ascii_lowercase()), "merge");
                    let names = merged.iter().map(|name| name.strip_prefix("refs/heads/").map(str::to_owned));
                    let names: Vec<_> = names.collect::<Option<_>>()?;
                    if names.is_empty() || names.iter().any(|name| name.contains('\\')) {
                        return None;
                    }
                    branches.extend(names);
                }
                _ => return None,
            }
        }
        files.push(head_file);
        Some(Self { branches, files })
    }
}
