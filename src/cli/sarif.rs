//! Findings as a SARIF 2.1.0 log, the form that code-scanning services take.

use std::env;
use std::path::{Path, PathBuf};

use miette::Diagnostic;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::setup::enclosing_workspace;
use super::{Failure, output};
use crate::authoring::{Notice, Place};
use crate::gate::private_file::resolved;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// What a URI's path has escaped. A colon is, since it would make a scheme of a first name.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

const DOES_NOT_COMPILE: Kind =
    Kind { id: "compile-error", level: "error", summary: "The policy does not compile" };

/// A kind of finding, which SARIF calls a rule.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub id: &'static str,
    /// `error`, `warning` or `note`.
    pub level: &'static str,
    pub summary: &'static str,
}

pub struct Sarif {
    subcommand: &'static str,
    /// The repository, from which paths are given.
    root: PathBuf,
    kinds: Vec<Kind>,
    results: Vec<Value>,
}

impl Sarif {
    pub fn new(subcommand: &'static str) -> Result<Self, Failure> {
        let cwd = env::current_dir().map_err(Failure::no_working_directory)?;
        Ok(Self {
            subcommand,
            root: enclosing_workspace(&cwd).to_owned(),
            kinds: Vec::new(),
            results: Vec::new(),
        })
    }

    /// Prints a log that says why the subcommand failed, so that CI has one to upload in any case.
    pub fn print_failure(mut self, failure: &Failure) -> Result<(), Failure> {
        if let Failure::Policy(error) = failure {
            for fault in error.related().into_iter().flatten() {
                if let Some(place) = place_of(fault) {
                    self.add(DOES_NOT_COMPILE, &with_help(fault), &place);
                }
            }
        }
        let notification = json!({"level": "error", "message": message(&failure.to_string())});
        self.write(json!({"executionSuccessful": false, "toolExecutionNotifications": [notification]}))
    }

    pub fn add_notice(&mut self, kind: Kind, notice: &Notice) {
        self.add(kind, &with_help(notice), &notice.place());
    }

    pub fn add(&mut self, kind: Kind, text: &str, place: &Place) {
        let index = self.kinds.iter().position(|known| *known == kind).unwrap_or(self.kinds.len());
        if index == self.kinds.len() {
            self.kinds.push(kind);
        }
        let region = match &place.columns {
            Some(columns) => {
                json!({"startLine": place.line, "startColumn": columns.start, "endColumn": columns.end})
            }
            None => json!({"startLine": place.line}),
        };
        let location =
            json!({"artifactLocation": {"uri": self.uri(Path::new(&place.file))}, "region": region});
        self.results.push(json!({
            "ruleId": kind.id, "ruleIndex": index, "level": kind.level, "message": message(text),
            "locations": [{"physicalLocation": location}],
        }));
    }

    pub fn print(&self) -> Result<(), Failure> {
        self.write(json!({"executionSuccessful": true}))
    }

    fn write(&self, invocation: Value) -> Result<(), Failure> {
        let rule = |Kind { id, level, summary }: &Kind| {
            let text = json!({"text": summary});
            json!({
                "id": id, "shortDescription": text, "fullDescription": text, "help": text,
                "defaultConfiguration": {"level": level},
            })
        };
        let rules: Vec<_> = self.kinds.iter().map(rule).collect();
        let run = json!({
            "tool": {"driver": {"name": "tollgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            // Without a category of its own, one subcommand's upload would replace another's.
            "automationDetails": {"id": format!("tollgate/{}/", self.subcommand)},
            "columnKind": "unicodeCodePoints",
            "invocations": [invocation],
            "results": self.results,
        });
        output::print_json(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
    }

    /// Relative for a file in the repository.
    fn uri(&self, file: &Path) -> String {
        let file = resolved(&std::path::absolute(file).unwrap_or_else(|_| file.to_owned()));
        let (scheme, path) = file.strip_prefix(&self.root).map_or(("file://", &*file), |inside| ("", inside));
        format!("{scheme}{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED))
    }
}

fn place_of(fault: &dyn Diagnostic) -> Option<Place> {
    let marked = fault.source_code()?.read_span(fault.labels()?.next()?.inner(), 0, 0).ok()?;
    Some(Place { file: marked.name()?.to_owned(), line: marked.line() + 1, columns: None })
}

fn with_help(diagnostic: &dyn Diagnostic) -> String {
    diagnostic.help().map_or_else(|| diagnostic.to_string(), |help| format!("{diagnostic} ({help})"))
}

/// SARIF reads `{0}` as a placeholder, and `[text](target)` as a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    }
    json!({"text": text})
}
