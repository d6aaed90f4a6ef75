//! The calls in one log, whose format is told from its lines.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::Path;

use super::RecordedCall;
use super::database::{self, Rows};
use super::history::History;
use super::records::Records;
use crate::authoring::lines::{LONGEST_LINE, Lines};

/// A line's number, and the call that starts there or why it cannot be read.
pub type Found = (u64, Result<RecordedCall, String>);

enum Format {
    Records(Box<Records>),
    /// One JSON value over many lines, as far as it has been read.
    Document(Vec<u8>),
    History(History),
}

pub struct Log {
    lines: Lines,
    format: Format,
    found: VecDeque<Found>,
    has_ended: bool,
}

impl Log {
    pub fn new(name: &Path, input: impl Read + 'static) -> io::Result<Self> {
        let mut lines = Lines::new(input)?;
        let is_database = lines.start().starts_with(database::MAGIC);
        if is_database {
            if !name.is_file() {
                return Err(io::Error::other("a database cannot be read from a pipe; name its file"));
            }
            lines = Lines::new(Rows::new(name)?)?;
        }
        let is_named_json =
            name.extension().is_some_and(|it| it == "jsonl" || it == "json" || it == "ndjson");
        let format = match lines.start().trim_ascii_start() {
            [b'{', b'\n' | b'\r', ..] => Format::Document(Vec::new()),
            start if is_database || is_named_json || looks_like_json(start) => {
                Format::Records(Box::default())
            }
            _ => Format::History(History::default()),
        };
        Ok(Self { lines, format, found: VecDeque::new(), has_ended: false })
    }

    fn read_line(&mut self) {
        let line = self.lines.read();
        self.has_ended = line.is_none();
        match (line, &mut self.format) {
            (None, Format::Records(records)) => records.end(&mut self.found),
            (None, Format::History(history)) => history.end(&mut self.found),
            (None, Format::Document(text)) => Records::default().read(1, text, &mut self.found),
            (Some((number, Ok(line))), Format::Document(text)) => {
                text.extend(line.trim_ascii());
                if text.len() > LONGEST_LINE {
                    let why = format!("the document is longer than the limit of {} MiB", LONGEST_LINE >> 20);
                    self.found.push_back((number, Err(why)));
                    self.has_ended = true;
                }
            }
            (Some((number, Err(why))), _) => self.found.push_back((number, Err(why))),
            (Some((number, Ok(line))), Format::Records(records)) => {
                records.read(number, line, &mut self.found)
            }
            (Some((number, Ok(line))), Format::History(history)) => {
                history.read(number, line, &mut self.found)
            }
        }
    }
}

fn looks_like_json(start: &[u8]) -> bool {
    let lines = || start.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let opens_object =
        |line: &&[u8]| line.strip_prefix(b"{").is_some_and(|it| it.trim_ascii().starts_with(b"\""));
    lines().next().as_ref().is_some_and(|first| opens_object(first) || matches!(*first, b"{" | b"["))
        || lines().filter(opens_object).count() * 4 > lines().count()
}

impl Iterator for Log {
    type Item = Found;

    fn next(&mut self) -> Option<Found> {
        while self.found.is_empty() && !self.has_ended {
            self.read_line();
        }
        self.found.pop_front()
    }
}
