//! One file as it was written, for the tools that format and lint it.

use super::limits::{Budget, WordLimits};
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
        if syntax::most_words(source.text.len(), 1) > WordLimits::POLICY.written {
            report.attempt(|_| syntax::count_words(&source.text, 0, &Budget::written(WordLimits::POLICY)));
        }
        let file = syntax::parse(&source.text, 0, &mut report);
        let lines = if report.is_clean() { report.keep(syntax::lines(&source.text)) } else { None };
        match lines {
            Some(lines) => Ok(Self { file, lines }),
            None => Err(CompileError::new(report.into_problems(), std::slice::from_ref(source))),
        }
    }
}
