//! A remark about a stretch of policy text, as a diagnostic or as JSON.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use miette::{
    Diagnostic, LabeledSpan, MietteError, MietteSpanContents, Severity, SourceCode, SourceSpan, SpanContents,
};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::compiler::{Source, masked};
use crate::model::{Span, printable};

/// No more of one line is shown than this many bytes before and after the start of a mark.
const SHOWN_AROUND: usize = 400;

/// A file's text, safe to print, with its lines found once.
#[derive(Debug, Default)]
pub struct Page {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Page {
    pub fn new(source: &Source) -> Self {
        let line_starts =
            [0].into_iter().chain(source.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { name: source.name.clone(), text: masked(&source.text), line_starts }
    }

    /// The line around `offset`, counted from 1, and where it starts.
    fn line_at(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        (line, self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or(0))
    }
}

/// Gives only the line on which a mark starts, so that a notice is short whatever the file's size.
impl SourceCode for Page {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (line, line_start) = self.line_at(span.offset());
        let before = self.text.get(line_start..span.offset()).ok_or(MietteError::OutOfBounds)?;
        let start =
            span.offset() - before.chars().rev().take(SHOWN_AROUND).map(char::len_utf8).sum::<usize>();
        let end = span.offset() + shown_length(self.text.get(span.offset()..).unwrap_or_default());
        let shown = self.text.as_bytes().get(start..end).ok_or(MietteError::OutOfBounds)?;
        let (name, column) = (printable(&self.name).into_owned(), before.chars().count());
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            shown,
            (start..end).into(),
            line.saturating_sub(1),
            column,
            1,
        )))
    }
}

fn shown_length(rest: &str) -> usize {
    rest.chars().take(SHOWN_AROUND).take_while(|c| !matches!(c, '\r' | '\n')).map(char::len_utf8).sum()
}

/// A line of a file, or a stretch of one. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub columns: Option<Range<usize>>,
}

#[derive(Debug)]
pub struct Notice {
    severity: Severity,
    page: Arc<Page>,
    span: Span,
    /// The name of the lint that gave it.
    code: Option<&'static str>,
    message: String,
    help: Option<String>,
}

impl Notice {
    pub(super) fn new(severity: Severity, page: Arc<Page>, span: Span, message: &str) -> Self {
        Self { severity, page, span, code: None, message: printable(message).into_owned(), help: None }
    }

    pub(super) fn with_code(self, code: &'static str) -> Self {
        Self { code: Some(code), ..self }
    }

    pub(super) fn with_help(self, help: &str) -> Self {
        Self { help: Some(printable(help).into_owned()), ..self }
    }

    /// The name of the lint that gave it.
    pub fn lint(&self) -> Option<&'static str> {
        self.code
    }

    /// What it marks of its first line.
    pub fn place(&self) -> Place {
        let (line, line_start) = self.page.line_at(self.span.start());
        let before = self.page.text.get(line_start..self.span.start()).unwrap_or_default();
        let marked =
            self.page.text.get(self.span.range()).and_then(|text| text.lines().next()).unwrap_or_default();
        let start = before.chars().count() + 1;
        Place { file: self.page.name.clone(), line, columns: Some(start..start + marked.chars().count()) }
    }

    /// `file:line`, safe to print.
    pub fn whereabouts(&self) -> String {
        format!("{}:{}", printable(&self.page.name), self.page.line_at(self.span.start()).0)
    }
}

impl Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Notice {}

impl Diagnostic for Notice {
    fn code<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(self.code?))
    }

    fn severity(&self) -> Option<Severity> {
        Some(self.severity)
    }

    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&*self.page)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let length = shown_length(self.page.text.get(self.span.range())?);
        Some(Box::new(std::iter::once(LabeledSpan::underline((self.span.start(), length)))))
    }
}

impl Serialize for Notice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Place { file, line, columns } = self.place();
        let mut map = serializer.serialize_map(None)?;
        if let Some(code) = self.code {
            map.serialize_entry("lint", code)?;
        }
        map.serialize_entry("file", &file)?;
        map.serialize_entry("line", &line)?;
        map.serialize_entry("column", &columns.map(|columns| columns.start))?;
        map.serialize_entry("span", &self.span)?;
        map.serialize_entry("message", &self.message)?;
        if let Some(help) = &self.help {
            map.serialize_entry("help", help)?;
        }
        map.end()
    }
}
