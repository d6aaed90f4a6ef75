//! Reading the command's error stream for the errors that a wall causes.
//!
//! The kernel tells only the refused program, so its complaint is the one record of which path it wanted.

use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::process::Command;
use std::thread::{self, JoinHandle};

use memchr::memmem;
use rustix::event::{PollFd, PollFlags, poll};

const LONGEST_LINE: usize = 4096;
const MOST_KEPT: usize = 32;

/// Each error as the C library words it, but for its first letter, which Go and Node write in lower case.
const ERRORS: [(&str, Error); 9] = [
    ("ead-only file system", Error::ReadOnly),
    ("esource busy", Error::ReadOnly),
    ("nvalid cross-device link", Error::Denied),
    ("ermission denied", Error::Denied),
    ("EACCES", Error::Denied),
    ("etwork is unreachable", Error::Unreachable),
    ("onnection refused", Error::Unreachable),
    ("ECONNREFUSED", Error::Unreachable),
    ("Failed to connect", Error::Unreachable),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    ReadOnly,
    Denied,
    Unreachable,
}

/// A line of the error stream that names such an error.
#[derive(PartialEq)]
pub struct Complaint {
    pub error: Error,
    pub line: String,
}

pub struct ErrorStream(JoinHandle<Vec<Complaint>>);

impl ErrorStream {
    /// Has the command's errors pass through this process, unless they go to a terminal.
    pub fn watch(command: &mut Command) -> io::Result<Option<Self>> {
        if io::stderr().is_terminal() {
            return Ok(None);
        }
        let (reader, writer) = io::pipe()?;
        let identity = |stream| rustix::fs::fstat(stream).map(|status| (status.st_dev, status.st_ino));
        // Two streams that go to one place keep their order only in one pipe.
        if identity(io::stdout().as_fd())? == identity(io::stderr().as_fd())? {
            command.stdout(writer.try_clone()?);
        }
        command.stderr(writer);
        let errors = File::from(io::stderr().as_fd().try_clone_to_owned()?);
        Ok(Some(Self(thread::Builder::new().spawn(move || pass_on(reader, errors))?)))
    }

    /// Waits until all is passed on.
    pub fn finish(self) -> Vec<Complaint> {
        self.0.join().unwrap_or_default()
    }
}

/// If the reader has gone, the pipe is closed, so that the command finds out as it would have.
fn pass_on(mut from: PipeReader, mut to: File) -> Vec<Complaint> {
    let mut complaints = Vec::new();
    let mut buffer = vec![0; 64 << 10];
    let mut unscanned = Vec::new();
    loop {
        let bytes = match from.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => break,
            Ok(length) => &buffer[..length],
        };
        if write_waiting(&mut to, bytes).is_err() {
            break;
        }
        unscanned.extend_from_slice(bytes);
        let whole_lines = memchr::memrchr(b'\n', &unscanned).map_or(0, |end| end + 1);
        scan(&unscanned[..whole_lines], &mut complaints);
        unscanned.drain(..whole_lines.max(unscanned.len().saturating_sub(LONGEST_LINE)));
    }
    scan(&unscanned, &mut complaints);
    complaints
}

/// The caller's stream may be one that does not block.
fn write_waiting(to: &mut File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match to.write(bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                let _ = poll(&mut [PollFd::new(&*to, PollFlags::OUT)], None);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn scan(text: &[u8], complaints: &mut Vec<Complaint>) {
    for (words, error) in ERRORS {
        for at in memmem::find_iter(text, words).take(MOST_KEPT.saturating_sub(complaints.len())) {
            let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |before| before + 1);
            let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
            let line = &text[start.max(at.saturating_sub(LONGEST_LINE))..end.min(at + LONGEST_LINE)];
            let complaint = Complaint { error, line: String::from_utf8_lossy(line).into_owned() };
            if !complaints.contains(&complaint) {
                complaints.push(complaint);
            }
        }
    }
}

impl Complaint {
    /// The pieces of the line that may be the path, the likeliest first.
    pub fn paths(&self) -> Vec<&str> {
        let quoted = self.line.split(['\'', '"', '`', '‘', '’']).skip(1).step_by(2);
        // The first part is usually the program's name.
        let parts = self.line.split(": ").skip(usize::from(self.line.matches(": ").count() > 1));
        let parts: Vec<_> =
            parts.filter(|part| !ERRORS.iter().any(|(words, _)| part.contains(words))).collect();
        let last_words = parts.iter().rev().filter_map(|part| part.rsplit(' ').next());
        let with_slash = self.line.split(' ').skip(1).filter(|word| word.contains('/'));
        let unquoted = last_words.chain(parts.iter().rev().copied()).chain(with_slash);
        let unquoted = unquoted.map(|piece| piece.trim_end_matches([':', ',']));
        quoted.chain(unquoted).filter(|piece| !piece.is_empty()).collect()
    }
}
