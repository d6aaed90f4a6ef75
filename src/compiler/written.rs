//! One file as it was written, for the tools that format and lint it.

use super::problem::Report;
use super::sameness::parse_alone;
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
        let file = parse_alone(&source.text, &mut report);
        let lines = if report.is_clean() { report.keep(syntax::lines(&source.text)) } else { None };
        match lines {
            Some(lines) => Ok(Self { file, lines }),
            None => Err(CompileError::new(report.into_problems(), std::slice::from_ref(source))),
        }
    }
}
