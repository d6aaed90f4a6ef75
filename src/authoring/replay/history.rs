//! The history files of bash, zsh and fish.

use std::collections::VecDeque;

use super::log::Found;
use super::{Origin, RecordedCall};
use crate::Request;
use crate::authoring::lines::LONGEST_LINE;
use crate::authoring::report::Time;

/// zsh writes some bytes as this one, then the byte with its sixth bit flipped.
const ZSH_META: u8 = 0x83;

#[derive(Default)]
pub struct History {
    /// The command that may still go on, and its first line.
    open: Option<(u64, Vec<u8>)>,
    kind: Kind,
    /// When that command ran, if the history says.
    time: Option<Time>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    /// A line is a command, unless it ends in a backslash.
    #[default]
    Lines,
    /// bash with time stamps: a command runs up to the next.
    Stamped,
    Zsh,
    Fish,
}

impl History {
    pub fn read(&mut self, number: u64, line: &[u8], found: &mut VecDeque<Found>) {
        let is_stamp = line.strip_prefix(b"#").is_some_and(|time| time.len() >= 9 && is_number(time));
        let (kind, text) = if is_stamp {
            (Kind::Stamped, Vec::new())
        } else if let Some(command) = after_zsh_times(line) {
            (Kind::Zsh, command.to_vec())
        } else if let Some(command) = line.strip_prefix(b"- cmd: ") {
            (Kind::Fish, unescape_fish(command))
        } else if self.kind == Kind::Fish {
            self.time = line.strip_prefix(b"  when: ").and_then(time_at).or(self.time);
            let is_detail = line.is_empty() || line.starts_with(b" ");
            return found.extend(
                (!is_detail).then(|| (number, Err("the line is no entry of fish's history".to_owned()))),
            );
        } else if self.goes_on(line) {
            return;
        } else {
            (self.kind, line.to_vec())
        };
        self.end(found);
        self.time = match kind {
            Kind::Stamped | Kind::Zsh => {
                line.strip_prefix(b"#").or(line.strip_prefix(b": ")).and_then(time_at)
            }
            Kind::Lines | Kind::Fish => None,
        };
        (self.kind, self.open) = (kind, Some((number, text)));
    }

    /// Adds the line to the open command, if it belongs there.
    fn goes_on(&mut self, line: &[u8]) -> bool {
        let Some((_, text)) = self.open.as_mut().filter(|(_, text)| text.len() < LONGEST_LINE) else {
            return false;
        };
        if self.kind != Kind::Stamped && text.pop_if(|last| *last == b'\\').is_none() {
            return false;
        }
        text.extend((!text.is_empty()).then_some(b'\n'));
        text.extend(line);
        true
    }

    pub fn end(&mut self, found: &mut VecDeque<Found>) {
        let Some((number, text)) = self.open.take().filter(|(_, text)| !text.trim_ascii().is_empty()) else {
            return;
        };
        let text = String::from_utf8(text).or_else(|error| String::from_utf8(without_meta(error.as_bytes())));
        found.push_back((
            number,
            match text {
                Ok(text) if text.contains('\0') => Err("the line holds a NUL, so it is not text".to_owned()),
                Ok(text) if text.lines().all(|line| line.trim_start().starts_with('#')) => return,
                Ok(text) => Ok(RecordedCall {
                    origin: Origin { time: self.time, ..Origin::default() },
                    ..RecordedCall::of(Request::Command(text))
                }),
                Err(_) => Err("the line is not valid UTF-8".to_owned()),
            },
        ));
    }
}

fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// The time whose seconds the text starts with.
fn time_at(text: &[u8]) -> Option<Time> {
    let seconds: u64 = str::from_utf8(text.split(|byte| *byte == b':').next()?).ok()?.parse().ok()?;
    Some(Time::from_millis(seconds.checked_mul(1000)?))
}

/// The command in `: START:SECONDS;COMMAND`.
fn after_zsh_times(line: &[u8]) -> Option<&[u8]> {
    let mut parts = line.strip_prefix(b": ")?.splitn(2, |byte| *byte == b';');
    let times: Vec<_> = parts.next()?.split(|byte| *byte == b':').take(3).collect();
    parts.next().filter(|_| times.len() == 2 && times.into_iter().all(is_number))
}

fn without_meta(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.iter().copied();
    std::iter::from_fn(|| {
        bytes.next().and_then(|it| if it == ZSH_META { Some(bytes.next()? ^ 0x20) } else { Some(it) })
    })
    .collect()
}

fn unescape_fish(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.iter().copied().peekable();
    let next = || match bytes.next()? {
        b'\\' if bytes.next_if_eq(&b'n').is_some() => Some(b'\n'),
        b'\\' => bytes.next_if_eq(&b'\\').or(Some(b'\\')),
        byte => Some(byte),
    };
    std::iter::from_fn(next).collect()
}
