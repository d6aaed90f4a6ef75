//! A log's lines, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Longer lines are not read. A transcript's line may hold a whole file.
pub const LONGEST_LINE: usize = 16 << 20;
/// How much of a log is kept for telling its format.
const START: u64 = 64 << 10;
/// How gzip, zstd, xz and zip files start.
const COMPRESSED: [&[u8]; 4] = [b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"PK\x03\x04"];

pub struct Lines {
    input: Box<dyn BufRead>,
    start: Vec<u8>,
    line: Vec<u8>,
    number: u64,
    has_failed: bool,
}

impl Lines {
    pub fn new(input: impl Read + 'static) -> io::Result<Self> {
        let mut input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let mut start = Vec::new();
        input.by_ref().take(START).read_to_end(&mut start)?;
        if COMPRESSED.iter().any(|magic| start.starts_with(magic)) {
            return Err(io::Error::other(
                "it is compressed; unpack it into the standard input, and name `-`",
            ));
        }
        let input = Box::new(BufReader::with_capacity(64 << 10, io::Cursor::new(start.clone()).chain(input)));
        Ok(Self { input, start, line: Vec::new(), number: 0, has_failed: false })
    }

    /// The log's first bytes.
    pub fn start(&self) -> &[u8] {
        &self.start
    }

    /// The next line's number, and its text without the line ending or why that cannot be read.
    pub fn read(&mut self) -> Option<(u64, Result<&[u8], String>)> {
        if self.has_failed {
            return None;
        }
        self.number += 1;
        let line = match self.fill() {
            Ok(true) if self.line.is_empty() => return None,
            Ok(true) => {
                // Files that are joined keep their byte order marks.
                let line = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line);
                let line = line.strip_suffix(b"\n").unwrap_or(line);
                Ok(line.strip_suffix(b"\r").unwrap_or(line))
            }
            Ok(false) => Err(format!("the line is longer than the limit of {} MiB", LONGEST_LINE >> 20)),
            Err(cause) => {
                self.has_failed = true;
                Err(format!("the rest cannot be read: {cause}"))
            }
        };
        Some((self.number, line))
    }

    /// Takes in a line, and returns whether it is within the limit.
    fn fill(&mut self) -> io::Result<bool> {
        self.line.clear();
        self.input.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut self.line)?;
        let fits = self.line.len() < LONGEST_LINE || self.line.ends_with(b"\n");
        if !fits {
            self.input.skip_until(b'\n')?;
        }
        Ok(fits)
    }
}
