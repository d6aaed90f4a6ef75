//! What a confined command may touch, as plain data.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Hosts, Pattern};
use crate::model::{printable, wildcard};

/// What a confined command may touch. Whatever it does not name can be read and not changed.
///
/// Paths are absolute. All but those in a [`Pattern`] have their links resolved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// [`Plan::VERSION`] when it was made. A plan of another version is not enforced.
    pub version: u32,
    /// The folder that `./` stands for.
    pub workspace: PathBuf,
    /// What cannot be read, listed, changed, linked or moved.
    pub hidden: Vec<Wall>,
    /// What cannot be changed, even in a writable folder.
    pub read_only: Vec<Wall>,
    /// Where the command can write.
    pub writable: Vec<Folder>,
    /// Folders that are not writable for lying in one that is, such as a home folder in `/tmp`.
    pub unwritable: Vec<Folder>,
    /// Guarded folders for which an empty one stands in while they are absent.
    pub placeholders: Vec<PathBuf>,
    /// The devices that can be opened.
    pub devices: Vec<PathBuf>,
    /// The caches, whose writes go to `cache_store`.
    pub caches: Vec<Cache>,
    /// Where this workspace's writes to caches are kept.
    pub cache_store: PathBuf,
    /// The hosts and ports that can be reached.
    pub hosts: Hosts,
    /// The variables that the command does not get, in upper case and with `*` for any text.
    pub removed_variables: Vec<String>,
    /// Whether the repository's data can be changed. Its settings and hooks never can.
    pub repository_is_writable: bool,
    /// Where patterns that start with `**/` were sought.
    pub search: SearchScope,
}

/// The paths that one rule restricts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wall {
    /// The rule.
    pub origin: Origin,
    /// What it names.
    pub patterns: Vec<Pattern>,
    /// What it leaves out.
    pub except: Vec<Pattern>,
    /// The files and folders that the patterns match on this disk.
    pub found: Vec<PathBuf>,
    /// What the exceptions match beneath those.
    pub exempt: Vec<PathBuf>,
    /// Links and folders that cannot be replaced, though what they lead to or hold may be free.
    pub pinned: Vec<PathBuf>,
    /// Whether a match that the command creates is moved aside afterwards.
    pub moves_new_aside: bool,
}

/// A folder or file, and why the plan names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Folder {
    /// It covers all beneath it.
    pub path: PathBuf,
    /// The rule.
    pub origin: Origin,
}

/// A folder in which builds keep what they fetched or made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cache {
    /// The command sees this folder through a layer that takes its writes.
    Layered(PathBuf),
    /// There is no such cache yet, so this variable is set to a folder in the store.
    Redirected(String),
}

/// The rule that caused a part of a plan. It displays as one line that is safe to print.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The statement without its `because`, or a description where no statement is the cause.
    pub text: String,
    /// The reason that its author gave.
    pub because: Option<String>,
    /// The policy file and the line in it.
    pub place: Option<(String, u32)>,
}

/// Where patterns that start with `**/` are sought.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchScope {
    /// The folders that are searched for all of them.
    pub folders: Vec<PathBuf>,
    /// Those that are searched only for what is hidden.
    pub folders_for_hidden: Vec<PathBuf>,
    /// The names of the folders that `**` does not enter.
    pub skipped_names: Vec<String>,
    /// More folders that it does not enter.
    pub skipped_paths: Vec<PathBuf>,
}

/// The most that a confined command can do with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    /// It is hidden.
    None,
    /// It can be read.
    Read,
    /// It can be changed and deleted too.
    Write,
}

impl Plan {
    /// The version of the format.
    pub const VERSION: u32 = 1;

    /// What the command can do with a path that has no links in it. Writes to a cache do not count, as they
    /// do not reach the real one.
    pub fn permission(&self, path: &Path) -> Permission {
        if self.hidden.iter().any(|wall| wall.holds(path)) {
            Permission::None
        } else if self.opens(path) && !self.read_only.iter().any(|wall| wall.holds(path)) {
            Permission::Write
        } else {
            Permission::Read
        }
    }

    /// The wall around a path that has no links in it.
    pub fn wall_around(&self, path: &Path) -> Option<&Wall> {
        self.hidden.iter().chain(&self.read_only).find(|wall| wall.holds(path))
    }

    /// Makes a folder read-only that exists, and has no links in its path.
    pub fn keep_read_only(&mut self, folder: PathBuf, origin: Origin) {
        let patterns = vec![Pattern::new(&folder, &[])];
        self.read_only.push(Wall { origin, patterns, found: vec![folder], ..Wall::default() });
    }

    /// Whether the command is denied a variable: by its name, or because it holds a URL with a password.
    pub fn removes_variable(&self, name: &str, value: &str) -> bool {
        let name = name.to_ascii_uppercase();
        let has_password = |after_scheme: &str| {
            let authority = after_scheme.split(['/', ' ']).next().unwrap_or_default();
            authority.rsplit_once('@').is_some_and(|(user, _)| user.contains(':'))
        };
        self.removed_variables.iter().any(|pattern| wildcard::matches(pattern, &name))
            || value.split("://").skip(1).any(has_password)
    }

    /// Whether the path would be writable if there were no walls. The innermost folder decides.
    pub(crate) fn opens(&self, path: &Path) -> bool {
        let innermost = |folders: &[Folder]| {
            let around = folders.iter().filter(|folder| is_within(path, &folder.path));
            around.map(|folder| folder.path.as_os_str().len()).max()
        };
        innermost(&self.writable).is_some_and(|depth| Some(depth) >= innermost(&self.unwritable))
    }
}

impl Wall {
    /// Whether the path lies in what was found, and is not exempt.
    pub fn holds(&self, path: &Path) -> bool {
        self.found.iter().any(|found| is_within(path, found))
            && !self.exempt.iter().any(|exempt| is_within(path, exempt))
    }
}

impl Origin {
    /// A cause that is no statement of the policy.
    pub fn described(text: &str) -> Self {
        Self { text: text.to_owned(), because: None, place: None }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 60;
        let Some((file, line)) = &self.place else { return f.write_str(&printable(&self.text)) };
        let start: String = self.text.chars().take(LONGEST).collect();
        let rest = if start.len() < self.text.len() { "…" } else { "" };
        write!(f, "`{}{rest}` ({}:{line})", printable(&start), printable(file))?;
        self.because.iter().try_for_each(|because| write!(f, ": {}", printable(because)))
    }
}

/// `Path::starts_with` for normalised paths, without parsing either.
pub(super) fn is_within(path: &Path, folder: &Path) -> bool {
    let folder = folder.as_os_str().as_encoded_bytes();
    let rest = path.as_os_str().as_encoded_bytes().strip_prefix(folder);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/") || folder == b"/")
}
