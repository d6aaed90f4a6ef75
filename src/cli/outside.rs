//! `outside`: the spelling that asks for a line to run outside confinement.
//!
//! All of its meaning is in the verdict on the line that holds it. By itself it only starts the program, so code
//! that calls it while confined stays confined.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::{Exit, Failure};

#[derive(clap::Args)]
pub struct Outside {
    /// The program and its arguments
    #[arg(last = true, required = true)]
    program: Vec<OsString>,
}

impl Outside {
    pub fn run(self) -> Exit {
        become_program(&self.program)
    }
}

/// Replaces this process with the program, and returns only if that fails.
pub fn become_program(words: &[OsString]) -> Exit {
    let (program, arguments) =
        words.split_first().ok_or_else(|| Failure::new("there is no program to run"))?;
    Err(Failure::at(Path::new(program), Command::new(program).args(arguments).exec()))
}
