//! `install`: registering the hook in an agent's user settings.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, path};

use super::hook::agent_parser;
use super::setup::PolicyArgs;
use super::{Exit, Failure};
use crate::agents::hook::Agent;
use crate::agents::settings::Settings;
use crate::model::printable;

#[derive(clap::Args)]
#[command(mut_arg("mode", |mode| mode.help("The mode for the hook to judge in [default: the agent's own]")))]
pub struct Install {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    policy: PolicyArgs,
}

/// The settings to edit.
#[derive(clap::Args)]
pub struct Target {
    /// The agent whose settings to edit
    #[arg(value_parser = agent_parser())]
    pub agent: &'static dyn Agent,
    /// Print the settings as they would become, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Target {
    /// Applies `change`, and says `done` if that changed anything, else `needless`.
    pub fn edit(
        &self,
        change: impl FnOnce(&Settings) -> Result<(), String>,
        done: &str,
        needless: &str,
    ) -> Result<(), Failure> {
        let file = self
            .agent
            .registration()
            .file
            .ok_or_else(|| Failure::new("HOME is not set to an absolute path"))?;
        let untouched = |why| Failure::new(format!("{why}; the file is unchanged"));
        let settings = Settings::read(&file).map_err(untouched)?;
        change(&settings).map_err(untouched)?;
        let name = file.to_string_lossy();
        let name = printable(&name);
        if !settings.has_changed() {
            writeln!(io::stdout(), "{name}: {needless}")?;
        } else if self.dry_run {
            writeln!(io::stderr(), "{name} would become:")?;
            writeln!(io::stdout(), "{}", settings.text().trim_end())?;
        } else {
            settings.save().map_err(untouched)?;
            writeln!(io::stdout(), "{name}: {}", printable(done))?;
        }
        Ok(())
    }
}

impl Install {
    pub fn run(self) -> Exit {
        let (agent, registration) = (self.target.agent, self.target.agent.registration());
        self.policy.rehearse(None)?;
        let command = self.command()? + registration.command_suffix;
        let mut handler = registration.flags;
        if let Some(fields) = handler.as_object_mut() {
            fields.extend([
                ("type".to_owned(), "command".into()),
                ("command".to_owned(), command.as_str().into()),
            ]);
        }
        self.target.edit(
            |settings| settings.register(agent.name(), registration.events, &handler),
            &format!("registered `{command}`"),
            "the hook is registered already",
        )?;
        if let Some(step) = registration.next_step.filter(|_| !self.target.dry_run) {
            writeln!(io::stdout(), "{step}")?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The hook's command line, which means the same in any folder.
    fn command(&self) -> Result<String, Failure> {
        let PolicyArgs { policy, mode, workspace, audit, .. } = &self.policy;
        let mut words: Vec<OsString> =
            vec![own_path()?.into(), "hook".into(), self.target.agent.name().into()];
        let policies = policy.iter().map(|file| ("--policy", file));
        let workspace = workspace.iter().map(|folder| ("--workspace", folder));
        for (option, file) in policies.chain(workspace).chain(audit.iter().map(|file| ("--audit", file))) {
            words.extend([option.into(), path::absolute(file)?.into()]);
        }
        words.extend(self.policy.no_starter.then(|| "--no-starter".into()));
        words.extend(mode.iter().flat_map(|mode| ["--mode".into(), mode.into()]));
        let words = words.iter().map(|word| {
            word.to_str()
                .ok_or_else(|| Failure::new(format!("{} is not UTF-8, which settings need", word.display())))
        });
        shlex::try_join(words.collect::<Result<Vec<_>, _>>()?).map_err(Failure::new)
    }
}

/// The running binary. A link to it could be replaced without touching a guarded file.
fn own_path() -> Result<PathBuf, Failure> {
    env::current_exe()
        .and_then(|own| Path::canonicalize(&own))
        .map_err(|cause| Failure::new(format!("cannot find tollgate's own binary: {cause}")))
}
