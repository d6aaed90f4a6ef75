//! Saying why a subcommand could not do its work.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fmt};

use miette::Diagnostic;

use super::output::{has_colour, printable_lines, render};
use crate::model::{is_unprintable, printable};
use crate::{GateError, PolicyError};

/// Why a subcommand could not do its work. The exit status is 2.
#[derive(Debug)]
pub enum Failure {
    Policy(PolicyError),
    Gate(GateError),
    Message(String),
    /// Whoever read the output has gone, so there is nothing more to say.
    ClosedPipe,
}

/// Prints clap's help or complaint, and returns the exit status.
pub fn report_usage(error: clap::Error, command: clap::Command) -> ExitCode {
    // A misspelt option is taken for the command to judge, and the word after it gets the blame.
    let strictly =
        |subcommand: clap::Command| subcommand.mut_args(|argument| argument.allow_hyphen_values(false));
    let is_unexpected = |error: &clap::Error| error.kind() == clap::error::ErrorKind::UnknownArgument;
    let again = is_unexpected(&error).then(|| command.mut_subcommands(strictly).try_get_matches().err());
    let error = again.flatten().filter(is_unexpected).unwrap_or(error);
    let is_unsafe = env::args_os().any(|word| word.to_string_lossy().contains(is_unprintable));
    let _ = match error.use_stderr() && is_unsafe {
        true => io::stderr().write_all(printable_lines(&error.to_string()).as_bytes()),
        false => error.print(),
    };
    ExitCode::from(if error.use_stderr() { 2 } else { 0 })
}

impl Failure {
    pub fn new(message: impl fmt::Display) -> Self {
        Self::Message(message.to_string())
    }

    /// What went wrong with a file.
    pub fn at(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format_args!("{}: {cause}", path.display()))
    }

    pub fn no_working_directory(cause: io::Error) -> Self {
        Self::new(format_args!("there is no working directory: {cause}"))
    }

    pub fn report(self) -> ExitCode {
        let mut stderr = io::stderr();
        let text = match &self {
            Self::ClosedPipe => String::new(),
            Self::Policy(error) if error.related().is_some() => error
                .related()
                .into_iter()
                .flatten()
                .map(|problem| render(problem, has_colour(&stderr)))
                .collect(),
            _ => format!("tollgate: {self}\n"),
        };
        // With the error stream closed too, the exit status is all that is left.
        let _ = stderr.write_all(text.as_bytes());
        ExitCode::from(2)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Policy(error) => error.fmt(f),
            Self::Gate(error) => error.fmt(f),
            Self::Message(message) => f.write_str(&printable(message)),
            Self::ClosedPipe => f.write_str("the output was closed"),
        }
    }
}

impl From<PolicyError> for Failure {
    fn from(error: PolicyError) -> Self {
        Self::Policy(error)
    }
}

impl From<GateError> for Failure {
    fn from(error: GateError) -> Self {
        Self::Gate(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::ClosedPipe } else { Self::new(error) }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        io::Error::from(error).into()
    }
}
