//! One file as it was written, for the tools that format and lint it.

use super::limits::{Budget, Room};
use super::problem::Report;
use super::syntax::{self, File, Line};
use super::{CompileError, Source};

/// A file that parses. Its names are not looked up.
pub struct Written {
    pub file: File,
    /// The same statements as plain tokens.
    pub lines: Vec<Line>,
}

impl Written {
    pub fn parse(source: &Source) -> Result<Self, CompileError> {
        let mut report = Report::default();
        let file = syntax::parse(&source.text, 0, &Budget::written(Room::POLICY), &mut report);
        if !report.is_clean() {
            return Err(CompileError::new(report.into_problems(), std::slice::from_ref(source)));
        }
        Ok(Self { file, lines: syntax::lines(&source.text, 0, &mut Vec::new(), &mut report) })
    }
}
