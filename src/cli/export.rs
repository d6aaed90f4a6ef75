//! `export`: the policy as the settings of an agent's own sandbox.

use std::process::ExitCode;

use super::setup::{PolicyArgs, Setup};
use super::{Exit, Failure, output};
use crate::authoring::export::{self, Exported};
use crate::confine::Plan;

#[derive(clap::Args)]
#[command(mut_arg("audit", |audit| audit.hide(true)))]
pub struct Export {
    /// Whose sandbox it is
    agent: Agent,
    #[command(flatten)]
    policy: PolicyArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Agent {
    Claude,
    Codex,
}

impl Export {
    pub fn run(self) -> Exit {
        if self.policy.audit.is_some() {
            return Err(Failure::new("export judges no request, so --audit has nothing to log"));
        }
        let Setup { policy, context, .. } = self.policy.load(None)?;
        let plan = Plan::new(&policy, &context).map_err(Failure::new)?;
        let notes = match self.agent {
            Agent::Claude => {
                let Exported { settings, notes } = export::to_claude(&plan);
                settings.lines().try_for_each(|line| output::copy_json(&mut output::stdout(), line))?;
                notes
            }
            Agent::Codex => {
                let Exported { settings, notes } = export::to_codex(&plan);
                output::print(settings)?;
                notes
            }
        };
        notes.iter().for_each(|note| output::warn(note));
        Ok(ExitCode::SUCCESS)
    }
}
