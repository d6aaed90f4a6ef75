//! The names that the `!` lines of ignore files bring back into a search.

use std::collections::HashMap;

use super::{Disk, glob, lexical};
use crate::model::Partial;
use crate::model::encoding::holes;

pub(super) struct Listed<'l> {
    file_names: &'l [Partial<'l>],
    disk: &'l Disk<'l>,
    /// The globs of each folder that has been looked in.
    globs: HashMap<String, Vec<String>>,
}

impl<'l> Listed<'l> {
    pub fn new(file_names: &'l [Partial<'l>], disk: &'l Disk<'l>) -> Self {
        Self { file_names, disk, globs: HashMap::new() }
    }

    /// Whether a file in `folder` or above it may bring back the entry `name` there.
    pub fn brings_back(&mut self, folder: &str, name: &str) -> bool {
        let Self { file_names, disk, globs } = self;
        !file_names.is_empty()
            && lexical::ancestors(folder).any(|above| {
                let read = || file_names.iter().flat_map(|file| globs_in(above, *file, disk)).collect();
                let globs = globs.entry(above.to_owned()).or_insert_with(read);
                globs.iter().any(|pattern| glob::compare(pattern, &name.to_lowercase(), false).is_possible())
            })
    }
}

/// The last component of each `!` line, in lower case. What is not understood matches every name.
fn globs_in(folder: &str, file: Partial<'_>, disk: &Disk<'_>) -> Vec<String> {
    let text = file.known().map(|file| disk.read_text(&lexical::join(folder, file)));
    let Some(Ok(text)) = text else { return vec![holes!(STAR).to_owned()] };
    let glob = |line: &str| {
        let last = lexical::basename(line.trim_end()).to_lowercase();
        if line.contains(['{', '[']) { holes!(STAR).to_owned() } else { glob::parse(&last).into_owned() }
    };
    let text = text.unwrap_or_default();
    text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.strip_prefix('!')).map(glob).collect()
}
