//! Saying what was refused, by which rule, and how to go on.

use std::env;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::channel::Outcome;
use super::complaints::{Complaint, Error};
use crate::confine::resolve::resolve;
use crate::confine::{Permission, Plan};
use crate::model::encoding::LITERAL_STAR;
use crate::model::policy_word::quoted;
use crate::model::printable;
use crate::policy::RealFileSystem;

/// The last line of a report of refusals.
const WAY_OUTSIDE: &str = "the command ran confined; to ask the owner to run it outside, write `tollgate outside -- PROGRAM ARG...`";
const MOST_LINES: usize = 8;

/// All that is known of one run.
pub struct Report {
    pub plan: Plan,
    pub outcome: Outcome,
    /// `None` if the error stream is a terminal, which is not read.
    pub complaints: Option<Vec<Complaint>>,
    /// A line for each host that the proxy or the resolver refused.
    pub refused_hosts: Vec<String>,
}

impl Report {
    /// A line for each thing that was refused, safe to print.
    pub fn refusals(&self) -> Vec<String> {
        let mut refusals = Vec::new();
        for line in self.refused_hosts.iter().cloned().chain(self.refused_paths()) {
            if !refusals.contains(&line) {
                refusals.push(line);
            }
        }
        refusals
    }

    /// The lines for the error stream, with those refusals. There are none after a run that met no wall.
    pub fn lines(&self, mut refusals: Vec<String>) -> Vec<String> {
        if refusals.len() > MOST_LINES {
            let more = refusals.split_off(MOST_LINES).len();
            refusals.push(format!("and {more} more"));
        }
        if !refusals.is_empty() {
            refusals.push(WAY_OUTSIDE.to_owned());
        }
        self.outcome.notices.iter().cloned().chain(refusals).collect()
    }

    fn refused_paths(&self) -> Vec<String> {
        let has_failed = ExitStatus::from_raw(self.outcome.status).code().is_some_and(|code| code != 0);
        let mut lines = Vec::new();
        let mut unexplained = Vec::new();
        for complaint in self.complaints.iter().flatten() {
            match self.explain(complaint) {
                Some(line) => lines.push(line),
                None => unexplained.push(complaint.error),
            }
        }
        // The kernel does not say what a command wanted at a wall, so a touch counts only beside a sign of trouble.
        let is_silent_failure = has_failed && lines.is_empty();
        // Tools look for their files of credentials on every run, so those explain no failure.
        let may_have_read = |path: &Path| {
            unexplained.contains(&Error::Denied)
                || (is_silent_failure && (path.is_dir() || path.starts_with(&self.plan.workspace)))
        };
        let may_have_written =
            unexplained.contains(&Error::ReadOnly) || (has_failed && self.complaints.is_none());
        for path in &self.outcome.touched {
            let may_be_cause = match self.plan.permission(path) {
                Permission::None => may_have_read(path),
                _ => may_have_written,
            };
            if may_be_cause {
                lines.extend(self.wall_line(path));
            }
        }
        if may_have_written {
            let writable: Vec<_> = self.plan.writable.iter().map(|folder| shown(&folder.path)).collect();
            lines.push(format!(
                "only {} can be written; `allow write \"PATH\"` adds to them",
                writable.join(", ")
            ));
        }
        if has_failed && self.refused_hosts.is_empty() && unexplained.contains(&Error::Unreachable) {
            let rule = "`allow network \"HOST:PORT\"`";
            lines.push(format!("a server that the command did not start, on this machine too, needs {rule}"));
        }
        lines
    }

    /// The refusal of the first path in the complaint that the plan refuses in that way.
    fn explain(&self, complaint: &Complaint) -> Option<String> {
        let cwd = env::current_dir().ok()?;
        complaint.paths().into_iter().find_map(|piece| {
            let path: PathBuf = resolve(&RealFileSystem, &cwd.join(piece), &cwd).path;
            let kind = path.metadata().map(|status| status.file_type());
            match (complaint.error, self.plan.permission(&path)) {
                (Error::Unreachable, _) => None,
                (_, Permission::None) => self.wall_line(&path),
                (Error::Denied, _) if kind.as_ref().is_ok_and(FileTypeExt::is_socket) => Some(format!(
                    "{} is a socket of a program outside, and none can be reached",
                    shown(&path)
                )),
                (Error::Denied, Permission::Read) if path.starts_with("/dev") => {
                    Some(self.unwritable_line(&path))
                }
                (Error::Denied, _) => None,
                (Error::ReadOnly, Permission::Read) => {
                    Some(self.wall_line(&path).unwrap_or_else(|| self.unwritable_line(&path)))
                }
                (Error::ReadOnly, Permission::Write) => self.pin_line(&path),
            }
        })
    }

    fn wall_line(&self, path: &Path) -> Option<String> {
        let state = if self.plan.permission(path) == Permission::None { "hidden" } else { "read-only" };
        Some(format!("{} is {state}: {}", shown(path), self.plan.wall_around(path)?.origin))
    }

    /// For a path that would be writable, but for a wall in it or a placeholder around it.
    fn pin_line(&self, path: &Path) -> Option<String> {
        if let Some(placeholder) =
            self.plan.placeholders.iter().find(|it| path.starts_with(it) && !it.exists())
        {
            let name = placeholder.file_name()?.to_str()?;
            let names_it = |wall: &&crate::confine::Wall| {
                wall.patterns.iter().any(|it| it.names.iter().any(|it| it == name))
            };
            return Some(format!(
                "{} is read-only: {}",
                shown(path),
                self.plan.read_only.iter().find(names_it)?.origin
            ));
        }
        let mut walls = self.plan.hidden.iter().chain(&self.plan.read_only);
        let wall = walls.find(|wall| wall.found.iter().chain(&wall.pinned).any(|it| it.starts_with(path)))?;
        Some(format!("{} cannot be moved or deleted: {}", shown(path), wall.origin))
    }

    fn unwritable_line(&self, path: &Path) -> String {
        if path.starts_with(&self.plan.workspace)
            && let Some(closed) =
                self.plan.unwritable.iter().find(|folder| folder.path == self.plan.workspace)
        {
            return format!("{} is not writable: {}", shown(path), closed.origin);
        }
        // A rule opens only what exists.
        let existing = path.ancestors().find(|path| path.exists()).unwrap_or(path);
        let word = existing.to_string_lossy().replace('*', &LITERAL_STAR.to_string());
        format!(
            "{} is not writable, as no rule allows it; `allow write {}` would",
            shown(path),
            quoted(&word)
        )
    }
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).to_string()
}
