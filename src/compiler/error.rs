//! The compiler's error, for terminals and for logs.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};
use std::sync::Arc;

use miette::{Diagnostic, LabeledSpan, NamedSource, SourceCode};

use super::Source;
use super::problem::Problem;
use crate::model::{Span, is_unprintable, printable};

/// Why a policy does not compile: every fault that one run found.
///
/// It displays as one `file:line:column: message (help)` line for each fault. As a
/// [`miette::Diagnostic`], its `related` diagnostics are the faults, each with its marked text.
#[derive(Clone)]
pub struct CompileError {
    pub(crate) faults: Vec<Fault>,
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub file: String,
    pub message: String,
    pub help: Option<String>,
    pub mark: Option<Mark>,
}

#[derive(Clone, Debug)]
pub(crate) struct Mark {
    text: Arc<NamedSource<String>>,
    pub span: Span,
    pub line: usize,
    pub column: usize,
}

impl CompileError {
    pub(super) fn new(problems: Vec<Problem>, sources: &[Source]) -> Self {
        let mut texts = BTreeMap::new();
        let fault = |problem: Problem| {
            let source = sources.get(problem.at.file as usize);
            let file = source.map_or_else(String::new, |source| printable(&source.name).into_owned());
            let mark = source.map(|source| {
                let shown = || Arc::new(NamedSource::new(&file, masked(&source.text)));
                let text = Arc::clone(texts.entry(problem.at.file).or_insert_with(shown));
                let before = source.text.get(..problem.at.span.start()).unwrap_or_default();
                let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
                let start_of_line = before.rsplit('\n').next().unwrap_or_default();
                let column = start_of_line.trim_start_matches('\u{FEFF}').chars().count() + 1;
                Mark { text, span: problem.at.span, line, column }
            });
            Fault {
                file,
                message: printable(&problem.message).into_owned(),
                help: problem.help.map(|help| printable(&help).into_owned()),
                mark,
            }
        };
        Self { faults: problems.into_iter().map(fault).collect() }
    }

    /// A fault of a file as a whole.
    pub(crate) fn in_file(name: &str, message: impl Display) -> Self {
        let message = printable(&message.to_string()).into_owned();
        Self { faults: vec![Fault { file: printable(name).into_owned(), message, help: None, mark: None }] }
    }
}

/// The text made safe to print, with every byte still at its offset.
pub fn masked(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '\n' | '\t' => shown.push(c),
            // It is harmless, and two question marks would not look like the line in an editor.
            '\u{A0}' => shown.push(c),
            '\r' if text.as_bytes().get(at + 1) == Some(&b'\n') => shown.push(c),
            '\u{FEFF}' if at == 0 => shown.push(c),
            _ if is_unprintable(c) => shown.extend(std::iter::repeat_n('?', c.len_utf8())),
            _ => shown.push(c),
        }
    }
    shown
}

impl Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Fault { file, message, help, mark }) in self.faults.iter().enumerate() {
            if index > 0 {
                f.write_char('\n')?;
            }
            match mark {
                Some(Mark { line, column, .. }) => write!(f, "{file}:{line}:{column}: {message}")?,
                None => write!(f, "{file}: {message}")?,
            }
            if let Some(help) = help {
                write!(f, " ({help})")?;
            }
        }
        Ok(())
    }
}

/// The same as `Display`, so that `unwrap` and a `main` that returns the error stay readable.
impl fmt::Debug for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for CompileError {}

impl Diagnostic for CompileError {
    fn related<'a>(&'a self) -> Option<Box<dyn Iterator<Item = &'a dyn Diagnostic> + 'a>> {
        Some(Box::new(self.faults.iter().map(|fault| fault as &dyn Diagnostic)))
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mark {
            Some(_) => f.write_str(&self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

impl std::error::Error for Fault {}

impl Diagnostic for Fault {
    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.mark.as_ref()?.text.as_ref())
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(LabeledSpan::underline(self.mark.as_ref()?.span.range()))))
    }
}
