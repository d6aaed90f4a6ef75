//! The prompt on the controlling terminal, which works whatever the standard streams are used for.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::Duration;

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, OutputModes, QueueSelector, Termios};

use super::details::Shown;
use super::{Answer, Card};

/// A process has one controlling terminal, and it shows one card at a time.
pub(super) static TURN: LazyLock<Arc<Mutex<()>>> = LazyLock::new(Arc::default);

const MOST_TRIES: usize = 3;
const LOOK_EVERY: Duration = Duration::from_millis(25);

/// The terminal, set to read whole lines until this is dropped.
struct Terminal {
    output: File,
    /// It never blocks, so that a prompt can be withdrawn. macOS cannot `poll` this device.
    input: File,
    before: Termios,
}

impl Terminal {
    fn open() -> io::Result<Self> {
        let open = || OpenOptions::new().read(true).write(true).open("/dev/tty");
        let output = open().map_err(|cause| io::Error::other(format!("there is no terminal: {cause}")))?;
        let terminal = Self { before: termios::tcgetattr(&output)?, input: open()?, output };
        fcntl_setfl(&terminal.input, OFlags::NONBLOCK)?;
        let mut lines = terminal.before.clone();
        lines.local_modes |= LocalModes::ICANON | LocalModes::ECHO;
        lines.input_modes |= InputModes::ICRNL;
        lines.output_modes |= OutputModes::OPOST | OutputModes::ONLCR;
        termios::tcsetattr(&terminal.output, OptionalActions::Now, &lines)?;
        // What was typed before the card was shown is no answer to it.
        termios::tcflush(&terminal.input, QueueSelector::IFlush)?;
        Ok(terminal)
    }

    fn read_line(&mut self, is_wanted: impl Fn() -> bool) -> io::Result<String> {
        let (mut line, mut byte) = (Vec::new(), [0]);
        while is_wanted() {
            match self.input.read(&mut byte) {
                Ok(0) => return Err(io::Error::other("the terminal's input ended")),
                Ok(_) if byte == *b"\n" => return Ok(String::from_utf8_lossy(&line).into_owned()),
                Ok(_) => line.extend(byte),
                Err(cause)
                    if matches!(cause.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) =>
                {
                    thread::sleep(LOOK_EVERY);
                }
                Err(cause) => return Err(cause),
            }
        }
        writeln!(self.output, "\n(withdrawn)")?;
        Err(io::Error::other("the question was withdrawn"))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // It fails only if the terminal has gone.
        let _ = termios::tcsetattr(&self.output, OptionalActions::Now, &self.before);
    }
}

pub(super) fn ask(card: &Card) -> io::Result<Answer> {
    let mut terminal = Terminal::open()?;
    let can_remember = !card.grants().is_empty();
    let lasting = if can_remember { " [s] this session, [a] always," } else { "" };
    let is_cut = Shown::new(card.details(), false).is_cut();
    let more = if is_cut { " [d] show all details," } else { "" };
    terminal.output.write_all(format!("\n{card}\n").as_bytes())?;
    let mut tries = 0;
    while tries < MOST_TRIES {
        write!(terminal.output, "Allow? [y] once,{lasting}{more} [n] no, or n and a message: ")?;
        let line = terminal.read_line(|| card.is_waiting())?;
        if let Some(answer) = parse(&line, can_remember) {
            return Ok(answer);
        }
        if is_cut && line.trim().eq_ignore_ascii_case("d") {
            terminal.output.write_all(format!("\n{card:#}\n").as_bytes())?;
        } else {
            tries += 1;
        }
    }
    Err(io::Error::other("the answers were not understood"))
}

/// Shows `question`, which is safe to print, and says whether the owner answered yes.
#[cfg(feature = "cli")]
pub(crate) fn confirm(question: &str) -> io::Result<bool> {
    let mut terminal = Terminal::open()?;
    terminal.output.write_all(question.as_bytes())?;
    Ok(parse(&terminal.read_line(|| true)?, false) == Some(Answer::Once))
}

/// A yes stands alone: "a different way, please" is not "always".
fn parse(line: &str, can_remember: bool) -> Option<Answer> {
    let (word, message) = line.trim().split_once([' ', ',', ':']).unwrap_or((line.trim(), ""));
    match (word.to_lowercase().as_str(), message.trim()) {
        ("y" | "yes" | "once", "") => Some(Answer::Once),
        ("s" | "session", "") if can_remember => Some(Answer::Session),
        ("a" | "always", "") if can_remember => Some(Answer::Always),
        ("" | "n" | "no", message) => Some(Answer::no(message)),
        _ => None,
    }
}
