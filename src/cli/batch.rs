//! `check --batch`: one JSON request a line in, one verdict a line out, in constant memory.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::process::ExitCode;

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::setup::{Setup, request_context};
use super::{Exit, output};
use crate::Verdict;
use crate::model::RequestLine;

/// Room for the longest command that is judged, with its escapes.
const LONGEST_LINE: usize = 4 << 20;
const BUFFER: usize = 64 << 10;

pub fn run(setup: &Setup) -> Exit {
    let mut input = BufReader::with_capacity(BUFFER, as_utf8(io::stdin().lock())?);
    let mut answers = BufWriter::with_capacity(BUFFER, io::stdout().lock());
    let mut line = Vec::new();
    loop {
        // Whoever feeds the batch may wait for the answers so far before sending more.
        if memchr::memchr(b'\n', input.buffer()).is_none() {
            answers.flush()?;
        }
        line.clear();
        if input.by_ref().take(LONGEST_LINE as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(ExitCode::SUCCESS);
        }
        let text = line.strip_suffix(b"\n").unwrap_or(&line);
        let parsed = if text.len() > LONGEST_LINE {
            input.skip_until(b'\n')?;
            Err(format!("the line is longer than the limit of {} MiB", LONGEST_LINE >> 20))
        } else {
            RequestLine::parse(text)
        };
        output::write_json(&mut answers, &answer(setup, parsed))?;
    }
}

fn answer(setup: &Setup, parsed: Result<RequestLine, String>) -> Verdict {
    match parsed {
        Ok(RequestLine { request, mode, cwd }) => {
            setup.gate.check_in(&request, &request_context(&setup.gate, cwd, mode))
        }
        Err(why) => setup.policy.refuse(&why, &setup.context),
    }
}

/// Decodes input that starts as UTF-16, which is what Windows PowerShell writes.
fn as_utf8(mut input: impl BufRead + 'static) -> io::Result<Box<dyn Read>> {
    let encoding = match input.fill_buf()? {
        [0xff, 0xfe, ..] | [b'{', 0, ..] => UTF_16LE,
        [0xfe, 0xff, ..] | [0, b'{', ..] => UTF_16BE,
        _ => return Ok(Box::new(input)),
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(input)))
}
