//! The places that variables move, as `rules/moved.policy` lists them.

use std::collections::HashMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::Arc;

use crate::automaton::Layer;
use crate::paths::{Anchor, lexical};

const TABLE: &str = "TOLLGATE_MOVED_PLACES";

/// The environment in which the agent runs its commands.
#[derive(Clone)]
pub enum Variables {
    /// The same as this process's.
    Inherited,
    Given(Arc<HashMap<OsString, OsString>>),
}

/// One place that a variable has moved.
pub struct Move<'a> {
    /// The home folder or the root.
    pub anchor: Anchor,
    /// The usual place, from the anchor.
    pub usual: &'a str,
    /// Where it is now. The path is absolute, and may hold `..` and links.
    pub moved: String,
}

/// An entry of the table: `$VARIABLE/beneath = usual`.
struct Entry<'a> {
    variable: &'a str,
    is_list: bool,
    beneath: &'a str,
    anchor: Anchor,
    usual: &'a str,
}

impl<'a> Entry<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (moved, usual) = text.strip_prefix('$')?.split_once(" = ")?;
        let (variable, beneath) = moved.split_once('/').unwrap_or((moved, ""));
        let (anchor, usual) = match usual.strip_prefix("~/") {
            Some(usual) => (Anchor::Home, usual),
            None => (Anchor::Root, usual.strip_prefix('/')?),
        };
        let list = variable.strip_suffix("...");
        Some(Self { variable: list.unwrap_or(variable), is_list: list.is_some(), beneath, anchor, usual })
    }
}

impl Variables {
    /// The places that these variables move, by the built-in layer's table.
    pub fn moves<'a>(&self, built_in: &'a Layer, home: &str, workspace: &str) -> Vec<Move<'a>> {
        let entries = built_in.table(TABLE).into_iter().flat_map(|table| &table.words);
        let mut moves = Vec::new();
        for entry in entries.filter_map(|text| Entry::parse(text)) {
            let Some(value) = self.get(entry.variable) else { continue };
            let value = value.to_string_lossy();
            let paths = value.split(|c| c == ':' && entry.is_list).filter(|path| !path.is_empty());
            // `/dev/null` is how a file is switched off, and every command may use it.
            for path in paths.filter(|path| *path != "/dev/null") {
                moves.extend(self.readings(path, home, workspace).iter().map(|path| Move {
                    anchor: entry.anchor,
                    usual: entry.usual,
                    moved: lexical::join(path, entry.beneath),
                }));
            }
        }
        moves
    }

    pub fn get(&self, name: &str) -> Option<OsString> {
        match self {
            Self::Inherited => env::var_os(name),
            Self::Given(variables) => variables.get(OsStr::new(name)).cloned(),
        }
    }

    /// What a value may mean. Many programs expand `~` themselves, and each takes a relative path from
    /// where it runs.
    fn readings(&self, path: &str, home: &str, workspace: &str) -> Vec<String> {
        let path = &*lexical::expand_home(path, home);
        if path.starts_with('/') {
            return vec![path.to_owned()];
        }
        let mut folders = vec![PathBuf::from(workspace)];
        if matches!(self, Self::Inherited) {
            folders.extend(env::current_dir());
        }
        folders.iter().map(|folder| lexical::join(&folder.to_string_lossy(), path)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_of_the_table_can_be_read() {
        let policy = crate::Policy::builder().build().unwrap();
        for text in &policy.layers()[0].table(TABLE).unwrap().words {
            let entry = Entry::parse(text).unwrap();
            assert!(
                entry.variable.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'),
                "{text}"
            );
            assert_eq!(lexical::normalize_relative(entry.usual), entry.usual);
        }
    }
}
