//! `approvals`: what the owner has told the gate always to allow.

use std::io::{self, Write};
use std::path::{self, PathBuf};
use std::process::ExitCode;

use serde_json::json;

use super::output::{self, write_json};
use super::{Exit, Failure};
use crate::gate::{Memory, WorkspaceGrant};
use crate::model::printable;

#[derive(clap::Args)]
pub struct Approvals {
    #[command(subcommand)]
    action: Option<Action>,
    /// Only the approvals of this workspace
    #[arg(long, value_name = "DIR", global = true)]
    workspace: Option<PathBuf>,
    /// The file that holds them [default: tollgate/approvals.ron in the XDG state folder]
    #[arg(long, value_name = "FILE", global = true)]
    memory: Option<PathBuf>,
    /// Print one line of JSON for each
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the approvals, with their ids (the default)
    List,
    /// Remove approvals, and print them
    Revoke {
        /// Ids from the list
        #[arg(required_unless_present = "all")]
        ids: Vec<String>,
        /// Every approval that would be listed
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
}

impl Approvals {
    pub fn run(self) -> Exit {
        let memory = match &self.memory {
            Some(path) => Memory::new(path::absolute(path)?),
            None => Memory::in_state_folder()?,
        };
        let workspace = self.workspace.as_deref().map(path::absolute).transpose()?;
        let workspace = workspace.as_deref().map(WorkspaceGrant::workspace_key);
        let mut chosen = memory.read()?.to_vec();
        chosen.retain(|approval| workspace.as_ref().is_none_or(|workspace| approval.workspace == *workspace));
        if let Some(Action::Revoke { ids, all }) = &self.action {
            if let Some(id) = ids.iter().find(|id| chosen.iter().all(|approval| approval.id() != **id)) {
                return Err(Failure::new(format!("no approval has the id `{id}`, so none was revoked")));
            }
            chosen.retain(|approval| *all || ids.contains(&approval.id()));
            if !chosen.is_empty() {
                memory.update(|approvals| approvals.retain(|approval| !chosen.contains(approval)))?;
            }
        }
        chosen.sort_by(|one, other| one.workspace.cmp(&other.workspace));
        self.print(&chosen)?;
        Ok(ExitCode::SUCCESS)
    }

    fn print(&self, approvals: &[WorkspaceGrant]) -> io::Result<()> {
        let (mut output, mut heading) = (output::stdout(), None);
        let verb = if matches!(self.action, Some(Action::Revoke { .. })) { "revoked " } else { "" };
        if approvals.is_empty() && !self.json {
            writeln!(output, "no approvals")?;
        }
        for approval in approvals {
            let (id, rule) = (approval.id(), approval.grant.to_string());
            let workspace = approval.workspace.to_string_lossy();
            if self.json {
                write_json(&mut output, &json!({"id": id, "workspace": workspace, "rule": rule}))?;
                continue;
            }
            if heading.replace(&approval.workspace) != Some(&approval.workspace) {
                writeln!(output, "{}", printable(&workspace))?;
            }
            writeln!(output, "  {verb}{id}  {rule}")?;
        }
        Ok(())
    }
}
