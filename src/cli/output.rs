//! Printing what a subcommand has to say.

use std::fmt;
use std::io::{self, Write};

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::Failure;
use crate::model::{is_unprintable, printable};

/// The standard output, for a subcommand whose work and exit status do not depend on anyone reading it.
pub fn stdout() -> impl Write {
    MaybeUnread(io::stdout().lock())
}

pub fn print(text: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = stdout();
    stdout.write_all(text.as_ref())?;
    Ok(stdout.flush()?)
}

pub fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    let mut line = Vec::new();
    write_json(&mut line, value)?;
    print(line)
}

/// Writes one line of JSON that is safe to show on a terminal.
pub fn write_json(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *output, Printable))?;
    output.write_all(b"\n")
}

/// The same for one line of a text that is sound JSON already.
pub fn copy_json(output: &mut impl Write, line: &str) -> io::Result<()> {
    // These two stand only between tokens, where an escape would be an error.
    Printable.write_string_fragment(output, &line.replace(['\t', '\r'], " "))?;
    output.write_all(b"\n")
}

/// The text with its lines and tabs kept, and all else that a terminal would act on escaped.
pub fn printable_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t") + "\n";
    text.lines().map(line).collect()
}

/// Whether colour is wanted on `stream`, by what it is and by variables such as `NO_COLOR`.
pub fn has_colour(stream: &impl RawStream) -> bool {
    AutoStream::choice(stream) != ColorChoice::Never
}

/// A diagnostic with its marked text.
pub fn render(diagnostic: &dyn Diagnostic, colour: bool) -> String {
    let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let mut text = String::new();
    match GraphicalReportHandler::new_themed(theme).with_width(110).render_report(&mut text, diagnostic) {
        Ok(()) => text,
        Err(fmt::Error) => format!("{diagnostic}\n"),
    }
}

/// Tells the user something beside the answer, on one line that is safe to show.
pub fn remark(line: &str) {
    // A closed error stream must not cost the answer.
    let _ = io::stderr().write_all(format!("{}\n", printable(line)).as_bytes());
}

/// The same under the program's name.
pub fn warn(line: &str) {
    remark(&format!("tollgate: {line}"));
}

/// Such as `1 file` or `2 files`.
pub fn counted(count: impl fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Drops what is written once the reader has gone.
struct MaybeUnread<W>(W);

impl<W: Write> Write for MaybeUnread<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self.0.flush() {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            flushed => flushed,
        }
    }
}

/// JSON itself escapes only the ASCII control characters.
struct Printable;

impl Formatter for Printable {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.bytes().all(|byte| byte < 0x7f) {
            return writer.write_all(fragment.as_bytes());
        }
        fragment.chars().try_for_each(|c| {
            if is_unprintable(c) {
                c.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(writer, "\\u{unit:04x}"))
            } else {
                writer.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())
            }
        })
    }
}
