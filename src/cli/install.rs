//! `install`: registering the hook in an agent's user settings.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, path};

use serde_json::Value;

use super::hook::agent_parser;
use super::setup::PolicyArgs;
use super::{Exit, Failure, wrapped};
use crate::agents::file;
use crate::agents::handler::command_line;
use crate::agents::hook::{Agent, Registration, Start};
use crate::agents::settings::{Settings, replace_file};
use crate::agents::wrapper::Wrapper;
use crate::model::printable;
use crate::paths::own;
use crate::{Policy, confine};

#[derive(clap::Args)]
#[command(mut_arg("mode", |mode| mode.help("The mode for the hook to judge in [default: the agent's own]")))]
pub struct Install {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Have the agent run its commands confined, so that builds, tests and scripts pass unasked (Claude Code on Linux)
    #[arg(long)]
    confine: bool,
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
    /// Applies `change` to the agent's settings, and returns their text. It says `done` if that changed
    /// anything, else `needless`.
    pub fn edit(
        &self,
        change: impl FnOnce(&Settings) -> Result<(), String>,
        done: &str,
        needless: &str,
    ) -> Result<String, Failure> {
        let file = self.agent.registration().file.ok_or_else(no_home)?;
        let untouched = |why| Failure::new(format!("{why}; the file is unchanged"));
        let settings = Settings::read(&file).map_err(untouched)?;
        change(&settings).map_err(untouched)?;
        if !settings.has_changed() {
            say(&file, needless)?;
        } else if self.dry_run {
            writeln!(io::stderr(), "{} would become:", printable(&file.to_string_lossy()))?;
            writeln!(io::stdout(), "{}", settings.text().trim_end())?;
        } else {
            settings.save().map_err(untouched)?;
            say(&file, done)?;
        }
        Ok(settings.text())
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

    /// Makes `change` to a file that is tollgate's alone, and says that it was `done`.
    pub fn change_own_file(
        &self,
        file: &Path,
        change: impl FnOnce() -> Result<(), String>,
        done: &str,
    ) -> Result<(), Failure> {
        if self.dry_run {
            return Ok(writeln!(io::stderr(), "{} would be {done}", printable(&file.to_string_lossy()))?);
        }
        change().map_err(Failure::new)?;
        Ok(say(file, done)?)
    }
}

fn say(file: &Path, text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{}", printable(&format!("{}: {text}", file.display())))
}

fn no_home() -> Failure {
    Failure::new("HOME is not set to an absolute path")
}

impl Install {
    pub fn run(self) -> Exit {
        let (agent, registration) = (self.target.agent, self.target.agent.registration());
        let setup = self.policy.rehearse(None)?;
        let wrapper = self.confine.then(|| self.wrapper(&setup.policy)).transpose()?;
        let handler = self.handler(&registration)?;
        let mut replaced = None;
        let register = |settings: &Settings| {
            settings.register(agent.name(), registration.events, &handler)?;
            replaced = self.target.name_wrapper(settings, wrapper.as_ref())?;
            Ok(())
        };
        let done = format!("registered `{}`", command_line(&handler));
        let text = self.target.edit(register, &done, "the hook is registered already")?;
        self.target.remove_wrapper(replaced)?;
        let words = [vec![text_of(own_path()?.into())?], self.arguments()?].concat();
        if let Some(wrapper) = wrapper.filter(|wrapper| !wrapper.is_installed_for(&words)) {
            let path = wrapper.path();
            let write = || wrapper.install(&words).map_err(|cause| format!("{}: {cause}", path.display()));
            self.target.change_own_file(&path, write, "written")?;
        }
        for (own, content) in agent.own_files(&handler) {
            let text = format!("{content:#}\n");
            if file::read(&own).ok().as_ref() != Some(&text) {
                self.target.change_own_file(&own, || replace_file(&own, &text), "written")?;
            }
        }
        if let Some(why) = agent.rejection(&text) {
            writeln!(
                io::stderr(),
                "tollgate: the hook will not run until this is mended: {}",
                printable(&why)
            )?;
            return Ok(ExitCode::FAILURE);
        }
        if let Some(step) = registration.next_step.filter(|_| !self.target.dry_run) {
            writeln!(io::stdout(), "{step}")?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The wrapper that `--confine` installs, or why that would not work.
    fn wrapper(&self, policy: &Policy) -> Result<Wrapper, Failure> {
        let name = self.target.agent.name();
        let instead =
            if name == "gemini" { String::new() } else { format!("; see `tollgate export {name}`") };
        if self.target.agent.wrapper_variable().is_none() {
            return Err(Failure::new(format!("{name} cannot run its commands through a wrapper{instead}")));
        }
        wrapped::require_confining(policy, self.policy.mode.as_deref().unwrap_or(wrapped::DEFAULT_MODE))?;
        confine::probe(&own_path()?)
            .map_err(|why| Failure::new(format!("cannot confine commands: {why}{instead}")))?;
        let wrapper = Wrapper::in_folder(own::state_folder().ok_or_else(no_home)?);
        if text_of(wrapper.path().into())?.contains(" -") {
            return Err(Failure::at(
                &wrapper.path(),
                "the agent would take the ` -` in this path for an option",
            ));
        }
        Ok(wrapper)
    }

    fn handler(&self, registration: &Registration) -> Result<Value, Failure> {
        let mut fields = registration.flags.as_object().cloned().unwrap_or_default();
        fields.insert("type".to_owned(), "command".into());
        let (program, arguments) = (text_of(own_path()?.into())?, self.arguments()?);
        match registration.start {
            Start::Direct => {
                fields.insert("command".to_owned(), program.into());
                fields.insert("args".to_owned(), arguments.into());
            }
            Start::Shell { suffix } => {
                let words = [&program].into_iter().chain(&arguments).map(String::as_str);
                let command = shlex::try_join(words).map_err(Failure::new)? + suffix;
                fields.insert("command".to_owned(), command.into());
            }
        }
        Ok(fields.into())
    }

    /// The hook's arguments, which mean the same in any folder and under any variables.
    fn arguments(&self) -> Result<Vec<String>, Failure> {
        let PolicyArgs { policy, mode, workspace, audit, .. } = &self.policy;
        let mut words: Vec<OsString> = vec!["hook".into(), self.target.agent.name().into()];
        let policies = policy.iter().map(|file| ("--policy", file));
        let workspace = workspace.iter().map(|folder| ("--workspace", folder));
        for (option, file) in policies.chain(workspace).chain(audit.iter().map(|file| ("--audit", file))) {
            words.extend([option.into(), path::absolute(file)?.into()]);
        }
        words.extend(self.policy.no_starter.then(|| "--no-starter".into()));
        words.extend(self.confine.then(|| "--confine".into()));
        words.extend(mode.iter().flat_map(|mode| ["--mode".into(), mode.into()]));
        for (option, folder) in [("--config-dir", own::config_folder()), ("--state-dir", own::state_folder())]
        {
            words.extend([option.into(), folder.ok_or_else(no_home)?.into()]);
        }
        words.into_iter().map(text_of).collect()
    }
}

fn text_of(word: OsString) -> Result<String, Failure> {
    word.into_string()
        .map_err(|word| Failure::new(format!("{} is not UTF-8, which settings need", word.display())))
}

/// The running binary. A link to it could be replaced without touching a guarded file.
fn own_path() -> Result<PathBuf, Failure> {
    env::current_exe()
        .and_then(|own| Path::canonicalize(&own))
        .map_err(|cause| Failure::new(format!("cannot find tollgate's own binary: {cause}")))
}
