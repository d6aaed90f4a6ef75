use std::io::{self, Write};
use std::path::PathBuf;

use super::setup::PolicyArgs;
use super::{Outcome, batch, exit_code};
use crate::Request;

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
    #[arg(required_unless_present = "batch")]
    command: Option<String>,
}

impl Check {
    pub fn run(self) -> Outcome {
        let setup = self.policy.load(self.cwd.as_deref())?;
        let Some(command) = self.command else { return batch::run(&setup) };
        let verdict = setup.gate.check(&Request::Command(command));
        let line = if self.json {
            serde_json::to_string(&verdict)?
        } else {
            format!("{}: {}", verdict.decision(), verdict.reason())
        };
        writeln!(io::stdout(), "{line}")?;
        Ok(exit_code(verdict.decision()))
    }
}
