//! `approve`: the owner's yes to a call that its agent could not ask about.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{Exit, Failure, hook, output};
use crate::agents::AGENTS;
use crate::gate::confirm;
use crate::gate::once::{APPROVED_FOR, Ticket, Tickets};
use crate::model::printable;
use crate::paths::own;

#[derive(clap::Args)]
pub struct Approve {
    /// The id from the hook's refusal [default: list the calls that wait]
    id: Option<String>,
    /// The folder in which the hook keeps its state [default: $XDG_STATE_HOME/tollgate]
    #[arg(long, value_name = "DIR", value_parser = hook::absolute)]
    state_dir: Option<PathBuf>,
}

impl Approve {
    pub fn run(self) -> Exit {
        let tickets = Tickets::new(self.state_dir)?;
        let open = tickets.open()?;
        let Some(id) = self.id else {
            output::print(list(&open))?;
            return Ok(ExitCode::SUCCESS);
        };
        refuse_agents()?;
        let lapsed =
            || Failure::new(format!("no call waits as `{id}`; `tollgate approve` lists those that do"));
        let ticket =
            open.iter().find(|ticket| ticket.id().eq_ignore_ascii_case(id.trim())).ok_or_else(lapsed)?;
        let question = format!("{}Allow this once? [y/N] ", ticket.summary());
        if !confirm(&question).map_err(|cause| Failure::new(format!("nothing was approved: {cause}")))? {
            tickets.withdraw(ticket)?;
            output::print("Not approved.\n")?;
            return Ok(ExitCode::FAILURE);
        }
        if !tickets.approve(ticket)? {
            return Err(lapsed());
        }
        let minutes = APPROVED_FOR.as_secs() / 60;
        output::print(format!(
            "Approved. Tell the agent to send the same call again within {minutes} minutes.\n"
        ))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// What a refusal tells the agent. The owner's shell may have other variables than the hook goes by.
pub fn way_out(id: &str, state_dir: Option<&Path>) -> String {
    let usual = own::home().map(|home| home.join(".local/state/tollgate"));
    let is_found =
        |folder: &PathBuf| [&usual, &own::state_folder()].iter().all(|it| it.as_ref() == Some(folder));
    let moved = state_dir.map(Path::to_owned).or_else(own::state_folder).filter(|it| !is_found(it));
    let quoted = moved.and_then(|folder| Some(shlex::try_quote(folder.to_str()?).ok()?.into_owned()));
    let option = quoted.map(|folder| format!(" --state-dir {}", printable(&folder))).unwrap_or_default();
    format!(
        "The owner can allow it once by running `tollgate approve {id}{option}` in a terminal of their own. \
         Ask them to, and then send exactly the same call again"
    )
}

/// Agents can give their commands a terminal, so having one does not show that the owner is at it.
fn refuse_agents() -> Result<(), Failure> {
    match AGENTS.iter().map(|agent| agent.command_variable()).find(|name| env::var_os(name).is_some()) {
        Some(name) => Err(Failure::new(format!(
            "nothing was approved: {name} is set, so an agent started this. Only the owner approves, in a \
             terminal of their own"
        ))),
        None => Ok(()),
    }
}

fn list(tickets: &[Ticket]) -> String {
    let line = |ticket: &Ticket| {
        let state = if ticket.is_approved() { "approved" } else { "waiting" };
        format!("{}  {state:<8}  {}\n", printable(ticket.id()), ticket.summary().headline())
    };
    if tickets.is_empty() { "no call waits\n".to_owned() } else { tickets.iter().map(line).collect() }
}
