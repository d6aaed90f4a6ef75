//! The files in which `install` and `uninstall` register one agent's hook.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use super::hook::agent_parser;
use super::{Exit, Failure, output};
use crate::agents::hook::Agent;
use crate::agents::registration::{Registration, is_replaceable};
use crate::agents::settings::{Settings, replace_file};
use crate::agents::wrapper::Wrapper;
use crate::agents::{AGENTS, file};
use crate::model::printable;

#[derive(clap::Args)]
pub struct TargetArgs {
    /// The agent whose settings to edit [default: each that is present]
    #[arg(value_parser = agent_parser())]
    pub agent: Option<&'static dyn Agent>,
    /// Print the settings as they would become, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Edit the machine's settings, which hold for every user and project; without an agent, those of all
    #[arg(long)]
    pub system: bool,
}

impl TargetArgs {
    /// Does `work` for each agent, even after a failure with one. The status is the worst of theirs.
    pub fn for_each(&self, work: impl Fn(&Target) -> Exit) -> Exit {
        let target = |agent: &'static dyn Agent| Target {
            agent,
            registration: agent.registration(),
            dry_run: self.dry_run,
        };
        let work = |target: &Target| {
            let status = work(target)?;
            target.mention_managed_hook()?;
            Ok(status)
        };
        if let Some(agent) = self.agent {
            return work(&target(agent));
        }
        let present = AGENTS.iter().copied().filter(|agent| agent.is_present());
        let statuses: Vec<_> =
            present.map(|agent| work(&target(agent)).unwrap_or_else(Failure::report)).collect();
        let worst = [2, 1, 0].map(ExitCode::from).into_iter().find(|status| statuses.contains(status));
        worst.ok_or_else(|| {
            let names = Vec::from_iter(AGENTS.iter().map(|agent| agent.name())).join(", ");
            Failure::new(format!("no agent is on the PATH or has a folder of settings; name one of {names}"))
        })
    }
}

pub struct Target {
    pub agent: &'static dyn Agent,
    pub registration: Registration,
    pub dry_run: bool,
}

impl Target {
    pub fn file(&self) -> Result<&Path, Failure> {
        self.registration.file.as_deref().ok_or_else(no_home)
    }

    /// The user's own hook neither replaces nor removes the organisation's, and they may think that it did.
    fn mention_managed_hook(&self) -> io::Result<()> {
        let Some(managed) = self.agent.managed().filter(|_| !self.dry_run) else { return Ok(()) };
        if managed.has_hook(self.agent) {
            say(&managed.path(), "the organisation's hook is registered here, and stays in force")?;
        }
        Ok(())
    }

    /// Applies `change` to the shared settings, and returns their text. It says `done` if that changed
    /// anything, else `needless`.
    pub fn edit(
        &self,
        change: impl FnOnce(&Settings) -> Result<(), String>,
        done: &str,
        needless: &str,
    ) -> Result<String, Failure> {
        let settings = Settings::read(self.file()?).map_err(untouched)?;
        change(&settings).map_err(untouched)?;
        if settings.has_changed() {
            self.replace(&settings.text(), done)?;
        } else {
            say(self.file()?, needless)?;
        }
        Ok(settings.text())
    }

    /// Gives the registration's file this text, and says that it was `done`.
    pub fn replace(&self, text: &str, done: &str) -> Result<(), Failure> {
        let file = self.file()?;
        if self.dry_run {
            return Ok(would_become(file, text)?);
        }
        replace_file(file, text).map_err(untouched)?;
        Ok(say(file, done)?)
    }

    /// The text of a registration that is a whole file. It is an error if the file is someone else's.
    pub fn read_own_file(&self) -> Result<String, Failure> {
        let text = file::read(self.file()?).map_err(untouched)?;
        if !is_replaceable(&text, self.agent.name()) {
            let file = self.file()?.display();
            return Err(untouched(format!("{file}: tollgate did not write this, so move it out of the way")));
        }
        Ok(text)
    }

    /// Has the settings name this wrapper, or none of tollgate's. Returns another that they named before.
    pub fn name_wrapper(
        &self,
        settings: &Settings,
        wrapper: Option<&Wrapper>,
    ) -> Result<Option<Wrapper>, String> {
        let Some(name) = self.agent.wrapper_variable() else { return Ok(None) };
        let before = settings.variable(name).filter(|value| !value.is_empty());
        let own = before.as_deref().and_then(Wrapper::named_by);
        match wrapper {
            Some(_) if before.is_some() && own.is_none() => {
                return Err(format!("`{name}` names another wrapper"));
            }
            Some(wrapper) => settings.set_variable(name, &wrapper.path().to_string_lossy())?,
            None if own.is_some() => settings.remove_variable(name)?,
            None => {}
        }
        Ok(own.filter(|own| wrapper.is_none_or(|wrapper| wrapper.path() != own.path())))
    }

    pub fn remove_wrapper(&self, wrapper: Option<Wrapper>) -> Result<(), Failure> {
        let Some(wrapper) = wrapper.filter(|wrapper| wrapper.path().exists()) else { return Ok(()) };
        let remove = || wrapper.uninstall().map_err(|cause| format!("{}: {cause}", wrapper.path().display()));
        self.change_own_file(
            &wrapper.path(),
            remove,
            "removed; restart any session that ran its commands through it",
        )
    }

    /// Removes a file that is tollgate's alone, and as many `folders` above it if they held nothing else.
    pub fn remove_own_file(&self, file: &Path, folders: usize) -> Result<(), Failure> {
        let remove = || {
            fs::remove_file(file).map_err(|cause| format!("{}: {cause}", file.display()))?;
            for folder in file.ancestors().skip(1).take(folders) {
                // One that holds more stays.
                let _ = fs::remove_dir(folder);
            }
            Ok(())
        };
        self.change_own_file(file, remove, "removed")
    }

    /// Makes `change` to a file that is tollgate's alone, and says that it was `done`.
    pub fn change_own_file(
        &self,
        file: &Path,
        change: impl FnOnce() -> Result<(), String>,
        done: &str,
    ) -> Result<(), Failure> {
        if self.dry_run {
            would_be(file, done);
            return Ok(());
        }
        change().map_err(Failure::new)?;
        Ok(say(file, done)?)
    }
}

pub fn say(file: &Path, text: &str) -> io::Result<()> {
    writeln!(output::stdout(), "{}", printable(&format!("{}: {text}", file.display())))
}

/// What a dry run says of a file that it does not show.
pub fn would_be(file: &Path, done: &str) {
    output::remark(&format!("{} would be {done}", file.display()));
}

/// A dry run's text for a file. Only the text goes to the standard output.
pub fn would_become(file: &Path, text: &str) -> io::Result<()> {
    output::remark(&format!("{} would become:", file.display()));
    // A file or a pipe gets the exact text.
    let text = if io::stdout().is_terminal() { &output::printable_lines(text) } else { text };
    writeln!(output::stdout(), "{}", text.trim_end())
}

pub fn no_home() -> Failure {
    Failure::new("HOME is not set to an absolute path")
}

fn untouched(why: String) -> Failure {
    Failure::new(format!("{why}; the file is unchanged"))
}
