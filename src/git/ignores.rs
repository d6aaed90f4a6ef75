//! Which untracked files git leaves alone.

use std::collections::HashMap;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Repository;
use crate::paths::{Disk, LineMatcher, lexical};

/// A work tree's `.gitignore` files and its `info/exclude`, each read when it is first needed.
///
/// The user's own file of patterns is left out: it can only ignore more.
pub struct Ignores<'d> {
    root: String,
    exclude_file: Option<String>,
    disk: &'d Disk<'d>,
    /// By file. `None` stands for one that is not understood, and so may take back any pattern.
    read: HashMap<String, Option<Gitignore>>,
}

impl<'d> Ignores<'d> {
    pub fn new(root: &str, repository: Option<&Repository>, disk: &'d Disk<'d>) -> Self {
        let exclude_file = repository.map(|found| lexical::join(&found.common_folder, "info/exclude"));
        Self { root: root.to_owned(), exclude_file, disk, read: HashMap::new() }
    }

    /// Whether git certainly ignores `path`, or a folder that it lies in.
    pub fn covers(&mut self, path: &str, is_folder: bool) -> bool {
        let length = self.root.len();
        let mut beneath_root = lexical::ancestors(path).take_while(|above| above.len() > length);
        beneath_root.any(|above| self.matches(above, is_folder || above != path))
    }

    /// Whether a pattern certainly ignores `path` itself. The nearest file that speaks of it decides.
    pub fn matches(&mut self, path: &str, is_folder: bool) -> bool {
        let root = self.root.clone();
        let folders = lexical::ancestors(path).skip(1).take_while(|folder| folder.len() >= root.len());
        let files = folders.map(|folder| (folder, lexical::join(folder, ".gitignore")));
        for (folder, file) in files.chain(self.exclude_file.clone().map(|file| (root.as_str(), file))) {
            let disk = self.disk;
            let patterns = self.read.entry(file).or_insert_with_key(|file| patterns_in(file, disk));
            let (Some(patterns), Some(rest)) = (patterns, lexical::within(path, folder)) else {
                return false;
            };
            let found = patterns.matched(rest, is_folder);
            if !found.is_none() {
                return found.is_ignore();
            }
        }
        false
    }
}

/// Compiles lines as ripgrep and fd do, which pass over a faulty one.
pub fn compile_lines(lines: &[&str]) -> LineMatcher {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines {
        builder.add_line(None, line).ok();
    }
    let patterns = builder.build().unwrap_or_else(|_| Gitignore::empty());
    Box::new(move |path, is_folder| patterns.matched(path, is_folder).is_ignore())
}

fn patterns_in(file: &str, disk: &Disk<'_>) -> Option<Gitignore> {
    // git does not follow a `.gitignore` that is a link.
    if disk.kind(file).ok()? != Some(crate::paths::FileKind::File) {
        return Some(Gitignore::empty());
    }
    let text = disk.read_text(file).ok()?.unwrap_or_default();
    let mut builder = GitignoreBuilder::new(".");
    for line in text.trim_start_matches('\u{feff}').lines() {
        // The library takes braces for alternatives and drops a final tab, which git does not.
        let is_read_alike = !line.contains('{') && !line.trim_end_matches(' ').ends_with(char::is_whitespace);
        let is_added = is_read_alike && builder.add_line(None, line).is_ok();
        if !is_added && line.starts_with('!') {
            return None;
        }
    }
    builder.build().ok()
}
