//! What `doctor` prints.

use std::fmt;

use super::json::Problem;
use crate::model::printable;

#[derive(Default)]
pub struct Report {
    lines: Vec<String>,
    /// Where the lines under the last heading start.
    section: usize,
    heading: String,
    problems: Vec<Problem>,
}

impl Report {
    pub fn heading(&mut self, text: &str) {
        self.lines.push(printable(text).into_owned());
        self.section = self.lines.len();
        self.heading = text.to_owned();
    }

    /// Adds a line, unless it stands under this heading already.
    pub fn note(&mut self, text: &str) {
        let line = format!("  {}", printable(text));
        if !self.lines.iter().skip(self.section).any(|known| *known == line) {
            self.lines.push(line);
        }
    }

    /// Adds a line with a list beneath it.
    pub fn list(&mut self, title: &str, items: impl IntoIterator<Item = String>) {
        self.lines.push(format!("  {}", printable(title)));
        self.lines.extend(items.into_iter().map(|item| format!("    {}", printable(&item))));
    }

    pub fn problem(&mut self, text: &str) {
        let problem = Problem { subject: self.heading.clone(), message: text.to_owned() };
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
        self.note(&format!("problem: {text}"));
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
