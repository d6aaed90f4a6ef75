//! A policy's path with its anchor filled in.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::encoding::LITERAL_STAR;
use crate::model::printable;
use crate::paths::{Case, PathPattern, normal_form};

/// A policy's path with its anchor filled in. It covers what it matches and all beneath that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pattern {
    /// Where it starts. Nothing in it is a wildcard.
    pub folder: PathBuf,
    /// The names from there. `*` is any text in a name, `**` is any folders, and `\*` is a star.
    pub names: Vec<String>,
}

const ESCAPED_STAR: &str = r"\*";

impl Pattern {
    /// `components` are a compiled pattern's.
    pub(super) fn new(folder: impl Into<PathBuf>, components: &[String]) -> Self {
        let names = components.iter().map(|name| name.replace(LITERAL_STAR, ESCAPED_STAR)).collect();
        Self { folder: folder.into(), names }
    }

    /// Whether it was written with `**/` at its start.
    pub fn is_anywhere(&self) -> bool {
        self.folder == Path::new("/") && self.names.first().is_some_and(|name| name == "**")
    }

    /// The names as a compiled pattern has them.
    pub(super) fn components(&self) -> impl Iterator<Item = String> {
        self.names.iter().map(|name| name.replace(ESCAPED_STAR, LITERAL_STAR.encode_utf8(&mut [0; 4])))
    }

    /// Whether it covers the path, with exact case.
    pub(super) fn covers(&self, path: &Path) -> bool {
        self.compare(path, |pattern, rest| pattern.covers(rest, Case::Exact).is_certain())
    }

    /// Whether it may cover something in the folder, with exact case.
    pub(super) fn may_reach_beneath(&self, folder: &Path) -> bool {
        self.folder.starts_with(folder)
            || self.compare(folder, |pattern, rest| pattern.may_reach_beneath(rest, Case::Exact))
    }

    fn compare(&self, path: &Path, compare: impl Fn(&PathPattern, &str) -> bool) -> bool {
        path.strip_prefix(&self.folder).is_ok_and(|rest| {
            let pattern = PathPattern::beneath("/", &Vec::from_iter(self.components()));
            compare(&pattern, &normal_form(&rest.to_string_lossy(), Case::Exact))
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = if self.is_anywhere() { PathBuf::new() } else { self.folder.clone() };
        let path = self.names.iter().fold(start, |path, name| path.join(name));
        f.write_str(&printable(&path.to_string_lossy()))
    }
}
