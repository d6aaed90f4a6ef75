//! A plan as the settings of an agent's own sandbox, and what those cannot say.
//!
//! [`Lists`] is what both agents can take: plain paths and hosts. `claude` and `codex` spell it.

mod claude;
mod codex;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use claude::to_claude;
pub use codex::to_codex;

use crate::confine::{HostRule, Pattern, Plan, Wall};
use crate::model::endpoint::Endpoint;

pub struct Exported {
    pub settings: String,
    /// What the policy says and the settings do not.
    pub notes: Vec<String>,
}

#[derive(Default)]
struct Lists {
    hidden: BTreeSet<String>,
    /// What can be read in a hidden folder.
    shown: BTreeSet<String>,
    read_only: BTreeSet<String>,
    writable: BTreeSet<String>,
    allowed_hosts: BTreeSet<String>,
    refused_hosts: BTreeSet<String>,
    notes: Vec<String>,
}

/// Both agents take these for wildcards.
const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

impl Lists {
    fn new(plan: &Plan) -> Self {
        let mut lists = Self::default();
        plan.hidden.iter().for_each(|wall| lists.add_hidden(plan, wall));
        plan.read_only.iter().for_each(|wall| lists.add_read_only(plan, wall));
        // An exception of one fence opens nothing that another hides.
        lists.shown.retain(|path| !plan.hidden.iter().any(|wall| wall.holds(Path::new(path))));
        // The workspace and the temporary folders are writable in both sandboxes already.
        for folder in plan.writable.iter().filter(|folder| folder.origin.place.is_some()) {
            let path = lists.text_of(&folder.path).filter(|_| plan.wall_around(&folder.path).is_none());
            lists.writable.extend(path);
        }
        if !plan.opens(&plan.workspace) {
            let workspace = lists.text_of(&plan.workspace);
            lists.read_only.extend(workspace);
        }
        lists.read_only.retain(|path| !plan.hidden.iter().any(|wall| wall.holds(Path::new(path))));
        plan.hosts.allowed.iter().for_each(|rule| lists.add_allowed_hosts(rule));
        plan.hosts.refused.iter().for_each(|rule| lists.add_refused_hosts(rule));
        lists.note("variables that hold credentials are not removed by these settings".to_owned());
        lists.note("`run` rules, secrets, `destroy` and `publish` hold only through the hook".to_owned());
        lists
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn text_of(&mut self, path: &Path) -> Option<String> {
        let text = path.to_str().filter(|text| !text.contains(WILDCARDS));
        if text.is_none() {
            self.note(format!("{} is left out, since its name cannot be written there", path.display()));
        }
        text.map(str::to_owned)
    }

    /// A plain path is listed before it exists, unless it could be written: a sandbox would leave a stub there.
    fn add_hidden(&mut self, plan: &Plan, wall: &Wall) {
        let is_listed = |pattern: &&Pattern| !has_wildcard(pattern) && !plan.opens(&spelled(pattern));
        let (listed, others): (Vec<_>, Vec<_>) = wall.patterns.iter().partition(is_listed);
        let absent = listed.into_iter().map(spelled).filter(|path| path.symlink_metadata().is_err());
        for path in &wall.found.iter().cloned().chain(absent).collect::<Vec<_>>() {
            let path = self.text_of(path);
            self.hidden.extend(path);
        }
        for path in &wall.exempt {
            let path = self.text_of(path);
            self.shown.extend(path);
        }
        if others.into_iter().any(|pattern| may_gain_matches(pattern, wall)) {
            self.note(format!("only what exists now is hidden for {}", wall.origin));
        }
    }

    /// Both sandboxes make a path read-only by mounting over it, which leaves a stub where there was none.
    fn add_read_only(&mut self, plan: &Plan, wall: &Wall) {
        for path in wall.found.iter().filter(|path| plan.opens(path)) {
            let path = self.text_of(path);
            self.read_only.extend(path);
        }
        let may_be_made = |pattern: &&Pattern| pattern.is_anywhere() || plan.opens(&pattern.folder);
        if wall.patterns.iter().filter(may_be_made).any(|pattern| may_gain_matches(pattern, wall)) {
            self.note(format!("only what exists now is read-only for {}", wall.origin));
        }
        if !wall.exempt.is_empty() {
            self.note(format!("the exceptions are left out of {}", wall.origin));
        }
    }

    /// A grant that could only be said more widely is left out.
    fn add_allowed_hosts(&mut self, rule: &HostRule) {
        if rule.hosts.is_empty() || !rule.except.is_empty() {
            return self.note(format!("only named hosts can be allowed, which leaves out {}", rule.origin));
        }
        for host in &rule.hosts {
            if Endpoint::parse(host).port.is_none() && is_plain_host(host) {
                self.allowed_hosts.insert(host.clone());
            } else {
                self.note(format!("{host} has a port or an inner `*`, and is left out of {}", rule.origin));
            }
        }
    }

    /// A restriction that cannot be said exactly is said more widely, or takes the grants that it may touch.
    fn add_refused_hosts(&mut self, rule: &HostRule) {
        let hosts: Vec<_> = rule.hosts.iter().map(|host| Endpoint::parse(host)).collect();
        if hosts.is_empty() || !rule.except.is_empty() || !hosts.iter().all(|it| is_plain_host(it.host)) {
            let before = self.allowed_hosts.len();
            let is_spared = |host: &String| {
                rule.except.contains(host)
                    || (!host.contains('*') && !rule.covers(Endpoint::parse(host)).is_possible())
            };
            self.allowed_hosts.retain(is_spared);
            if self.allowed_hosts.len() < before {
                self.note(format!("some allowed hosts are left out, since they may match {}", rule.origin));
            }
            return;
        }
        self.refused_hosts.extend(hosts.iter().map(|it| it.host.to_owned()));
        if hosts.iter().any(|it| it.port.is_some()) {
            self.note(format!("every port is refused for {}", rule.origin));
        }
    }
}

fn spelled(pattern: &Pattern) -> PathBuf {
    pattern.names.iter().fold(pattern.folder.clone(), |path, name| path.join(name))
}

fn has_wildcard(pattern: &Pattern) -> bool {
    pattern.names.iter().any(|name| name.contains('*'))
}

fn may_gain_matches(pattern: &Pattern, wall: &Wall) -> bool {
    has_wildcard(pattern) || !wall.holds(&spelled(pattern))
}

fn is_plain_host(host: &str) -> bool {
    host.strip_prefix("*.").unwrap_or(host).chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}
