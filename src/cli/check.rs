//! `check`: the verdict on a command, as a line and an exit status.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::setup::{PolicyArgs, Setup};
use super::{Exit, batch, exit_code, output};
use crate::{Request, Verdict};

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    policy: PolicyArgs,
    /// The command's working directory
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Print the verdict, with each effect, as JSON
    #[arg(long)]
    json: bool,
    /// Judge one JSON request for each line of the standard input
    #[arg(long, conflicts_with = "command")]
    batch: bool,
    /// A line of bash, as one argument
    // Read as options, `-h; rm x` would print the help and exit as an allow does.
    #[arg(required_unless_present = "batch", allow_hyphen_values = true)]
    command: Option<OsString>,
}

impl Check {
    pub fn run(self) -> Exit {
        let setup = self.policy.load_confining(self.cwd.as_deref())?;
        let Some(command) = self.command else { return batch::run(&setup) };
        let verdict = judge(&setup, &command);
        if self.json {
            output::print_json(&verdict)?;
        } else {
            output::print(format!("{}: {}\n{}", verdict.decision(), verdict.reason(), trial_line(&verdict)))?;
        }
        Ok(exit_code(verdict.decision()))
    }
}

/// What the rules on trial would have decided, or nothing.
pub fn trial_line(verdict: &Verdict) -> String {
    let line = |trial: &Verdict| format!("on trial, would {}: {}\n", trial.decision(), trial.reason());
    verdict.trial().map(line).unwrap_or_default()
}

/// The verdict on a command that was given as an argument.
pub fn judge(setup: &Setup, command: &OsStr) -> Verdict {
    match str::from_utf8(command.as_encoded_bytes()) {
        Ok(command) => setup.gate.check(&Request::command(command)),
        Err(cause) => {
            let why = format!("the command is not valid UTF-8 at byte {}", cause.valid_up_to() + 1);
            setup.policy.refuse(&why, &setup.context)
        }
    }
}
