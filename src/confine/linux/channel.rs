//! What the supervisor and init say to each other, over two pipes.
//!
//! The supervisor sends a [`Job`], and then one byte for each signal. Init answers once, at its end.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use nix::sys::signal::{SigSet, Signal};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::confine::Plan;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub plan: Plan,
    /// Empty for a trial of the set-up alone.
    pub command: Vec<OsString>,
    /// The newest version of Landlock to use.
    pub landlock_abi: i32,
    /// The supervisor's folder in the machine's `/proc`.
    pub supervisor: PathBuf,
}

/// The outcome, or why the command was not started.
pub type Answer = Result<Outcome, String>;

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// As `wait` gives it.
    pub status: i32,
    /// The walls that the command came to, if only to look.
    pub touched: Vec<PathBuf>,
    /// What the owner must be told, safe to print.
    pub notices: Vec<String>,
}

/// The signals that are passed on to the command.
pub fn passed_signals() -> SigSet {
    use Signal::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
    SigSet::from_iter([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH])
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    // Text is the only part of a message that can fail to be encoded.
    let bytes =
        postcard::to_stdvec(message).map_err(|_| io::Error::other("a restricted path is not UTF-8"))?;
    pipe.write_all(&[&bytes.len().to_ne_bytes()[..], &bytes].concat())
}

pub fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    pipe.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    pipe.take(usize::from_ne_bytes(length) as u64).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
