//! The calls in one log, whose format is told from its lines.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::RecordedCall;
use super::history::History;
use super::records::Records;

/// Longer lines are not read. A transcript's line may hold a whole file.
pub const LONGEST_LINE: usize = 16 << 20;
/// How much of a log is looked at to tell JSON Lines from a shell's history.
const SAMPLE: u64 = 64 << 10;

/// A line's number, and the call that starts there or why it cannot be read.
pub type Found = (u64, Result<RecordedCall, String>);

enum Format {
    Records(Records),
    History(History),
}

pub struct Log {
    input: Box<dyn BufRead>,
    format: Format,
    line: Vec<u8>,
    number: u64,
    found: VecDeque<Found>,
    has_ended: bool,
}

impl Log {
    pub fn new(name: &Path, input: impl Read + 'static) -> io::Result<Self> {
        let mut input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let mut sample = Vec::new();
        input.by_ref().take(SAMPLE).read_to_end(&mut sample)?;
        let lines =
            || sample.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
        let opens_object =
            |line: &&[u8]| line.strip_prefix(b"{").is_some_and(|it| it.trim_ascii().starts_with(b"\""));
        let is_json = name.extension().is_some_and(|it| it == "jsonl" || it == "json" || it == "ndjson")
            || lines()
                .next()
                .as_ref()
                .is_some_and(|first| opens_object(first) || matches!(*first, b"{" | b"["))
            || lines().filter(opens_object).count() * 4 > lines().count();
        let format =
            if is_json { Format::Records(Records::default()) } else { Format::History(History::default()) };
        let input = Box::new(BufReader::new(io::Cursor::new(sample).chain(input)));
        Ok(Self { input, format, line: Vec::new(), number: 0, found: VecDeque::new(), has_ended: false })
    }

    fn read_line(&mut self) -> io::Result<()> {
        self.line.clear();
        self.number += 1;
        self.has_ended =
            self.input.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut self.line)? == 0;
        if self.line.len() == LONGEST_LINE && !self.line.ends_with(b"\n") {
            self.input.skip_until(b'\n')?;
            let why = format!("the line is longer than the limit of {} MiB", LONGEST_LINE >> 20);
            self.found.push_back((self.number, Err(why)));
            return Ok(());
        }
        let line = self.line.strip_suffix(b"\n").unwrap_or(&self.line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        match &mut self.format {
            Format::Records(records) if self.has_ended => records.end(&mut self.found),
            Format::Records(records) => records.read(self.number, line, &mut self.found),
            Format::History(history) if self.has_ended => history.end(&mut self.found),
            Format::History(history) => history.read(self.number, line, &mut self.found),
        }
        Ok(())
    }
}

impl Iterator for Log {
    type Item = Found;

    fn next(&mut self) -> Option<Found> {
        while self.found.is_empty() && !self.has_ended {
            if let Err(cause) = self.read_line() {
                self.has_ended = true;
                return Some((self.number, Err(format!("the rest cannot be read: {cause}"))));
            }
        }
        self.found.pop_front()
    }
}
