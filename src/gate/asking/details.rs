//! The host's details as text for a terminal.

use std::borrow::Cow;
use std::fmt;

use serde_json::{Map, Value};

use crate::model::printable;

/// More would be scrolled past unread. The details share these lines.
const MOST_LINES: usize = 60;
const MOST_DETAILS: usize = 20;
const MOST_CHARACTERS: usize = 200;

/// Each line starts with a bar, so that none passes for one of tollgate's own.
pub(super) struct Shown {
    lines: Vec<String>,
    is_whole: bool,
    is_cut: bool,
}

impl Shown {
    /// Unless it `is_whole`, long details are cut, and each cut is marked.
    pub fn new(details: &Map<String, Value>, is_whole: bool) -> Self {
        let mut shown = Self { lines: Vec::new(), is_whole, is_cut: false };
        let count = details.len().min(shown.limit(MOST_DETAILS));
        for (name, value) in details.iter().take(count) {
            let text = value.as_str().map_or_else(|| Cow::Owned(value.to_string()), Cow::Borrowed);
            shown.add(name, &text, shown.limit(MOST_LINES / count));
        }
        shown.mark_cut(details.len() - count, "details");
        shown
    }

    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    fn limit(&self, most: usize) -> usize {
        if self.is_whole { usize::MAX } else { most }
    }

    fn add(&mut self, name: &str, text: &str, most_lines: usize) {
        if !text.contains('\n') {
            return self.add_line(&format!("{name}: {text}"));
        }
        self.add_line(&format!("{name}:"));
        let mut lines = text.split_terminator('\n');
        for line in lines.by_ref().take(most_lines) {
            self.add_line(&format!("  {line}"));
        }
        self.mark_cut(lines.count(), "lines");
    }

    fn add_line(&mut self, line: &str) {
        let end = line.char_indices().nth(self.limit(MOST_CHARACTERS)).map_or(line.len(), |(at, _)| at);
        let (kept, rest) = line.split_at(end);
        self.lines.push(format!("| {}", printable(&kept.replace('\t', "    "))));
        self.mark_cut(rest.chars().count(), "characters");
    }

    fn mark_cut(&mut self, count: usize, what: &str) {
        if count > 0 {
            self.is_cut = true;
            self.lines.push(format!("… more {what}, not shown: {count}"));
        }
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
