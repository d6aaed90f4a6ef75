//! `install`: registering the hook in an agent's user settings.

use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::process::ExitCode;

use super::setup::{PolicyArgs, Setup, own_program};
use super::target::{Target, TargetArgs, no_home, say};
use super::{Exit, Failure, output, shadow, system, wrapped};
use crate::agents::handler::command_line;
use crate::agents::hook::Agent;
use crate::agents::registration::{Form, HandlerTemplate, SHADOW};
use crate::agents::settings::{Settings, replace_file};
use crate::agents::wrapper::Wrapper;
use crate::agents::{file, plugin};
use crate::paths::own;
use crate::{Policy, confine};

const REGISTERED_ALREADY: &str = "the hook is registered already";

#[derive(clap::Args)]
#[command(mut_arg("system", |system| system.conflicts_with_all(["confine", "workspace"])))]
#[command(mut_arg("mode", |mode| mode.help("The mode for the hook to judge in [default: the agent's own]")))]
pub struct Install {
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Have the agent run its commands confined, so that builds, tests and scripts pass unasked (Claude Code, OpenCode and pi, on Linux)
    #[arg(long)]
    confine: bool,
    /// Have the hook only judge and log, and stop nothing. It never replaces a hook that enforces
    #[arg(long, requires = "audit", conflicts_with = "confine")]
    shadow: bool,
}

impl Install {
    pub fn run(self) -> Exit {
        if self.targets.system {
            return system::install(&self.targets, &self.policy, self.shadow, |agent| {
                self.hook_words(agent, false)
            });
        }
        let setup = self.policy.rehearse(None)?;
        self.targets.for_each(|target| self.install(target, &setup))
    }

    fn install(&self, target: &Target, setup: &Setup) -> Exit {
        let Target { agent, registration, dry_run } = target;
        if self.shadow {
            shadow::refuse_to_replace_enforcing(target)?;
        }
        let wrapper = self.wrapper(*agent, &setup.policy)?;
        let words = self.hook_words(*agent, wrapper.is_some())?;
        let text = match &registration.form {
            Form::Shared(template) => add_handlers(target, template, &words, wrapper.as_ref())?,
            Form::OwnFile(text_for) => write_own_file(target, text_for(&words), &words, wrapper.as_ref())?,
        };
        if let Some(wrapper) = wrapper.filter(|wrapper| !wrapper.is_installed_for(&words)) {
            let path = wrapper.path();
            let write = || wrapper.install(&words).map_err(|cause| format!("{}: {cause}", path.display()));
            target.change_own_file(&path, write, "written")?;
        }
        if let Some(why) = agent.rejection(&text) {
            output::warn(&format!("the hook will not run until this is mended: {why}"));
            return Ok(ExitCode::FAILURE);
        }
        if *dry_run {
            return Ok(ExitCode::SUCCESS);
        }
        if let Some(step) = registration.next_step {
            output::print(format!("{step}\n"))?;
        }
        // The registration is sound, and these may be meant or hold only in this folder, so it is no failure.
        for obstacle in agent.inspect(setup.context.workspace()).obstacles {
            output::warn(&format!("{}: {obstacle}", agent.name()));
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The wrapper that `--confine` installs, or why that would not work.
    fn wrapper(&self, agent: &dyn Agent, policy: &Policy) -> Result<Option<Wrapper>, Failure> {
        if !self.confine {
            return Ok(None);
        }
        let name = agent.name();
        let instead =
            if agent.has_export() { format!("; see `tollgate export {name}`") } else { String::new() };
        if agent.wrapper_variable().is_none() && !agent.has_plugin() {
            let why = format!("{name} cannot run its commands through a wrapper");
            if self.targets.agent.is_some() {
                return Err(Failure::new(why + &instead));
            }
            output::warn(&format!("{why}, so its hook is registered without --confine{instead}"));
            return Ok(None);
        }
        wrapped::require_confining(policy, self.policy.mode.as_deref().unwrap_or(wrapped::DEFAULT_MODE))?;
        confine::probe(&own_path()?)
            .map_err(|why| Failure::new(format!("cannot confine commands: {why}{instead}")))?;
        let wrapper = Wrapper::for_agent(own::state_folder().ok_or_else(no_home)?, agent);
        if !agent.has_plugin() && text_of(wrapper.path().into())?.contains(" -") {
            return Err(Failure::at(
                &wrapper.path(),
                "the agent would take the ` -` in this path for an option",
            ));
        }
        Ok(Some(wrapper))
    }

    /// The hook's command line, which means the same in any folder and under any variables.
    fn hook_words(&self, agent: &dyn Agent, confines: bool) -> Result<Vec<String>, Failure> {
        let PolicyArgs { policy, mode, workspace, audit, .. } = &self.policy;
        let mut words: Vec<OsString> = vec![own_path()?.into(), "hook".into(), agent.name().into()];
        // A managed install puts these files in the organisation's folder.
        let policies = policy.iter().filter(|_| !self.targets.system).map(|file| ("--policy", file));
        let workspace = workspace.iter().map(|folder| ("--workspace", folder));
        for (option, file) in policies.chain(workspace).chain(audit.iter().map(|file| ("--audit", file))) {
            words.extend([option.into(), path::absolute(file)?.into()]);
        }
        words.extend(self.policy.no_starter.then(|| "--no-starter".into()));
        words.extend(confines.then(|| "--confine".into()));
        words.extend(self.shadow.then(|| SHADOW.into()));
        words.extend(mode.iter().flat_map(|mode| ["--mode".into(), mode.into()]));
        if self.targets.system {
            words.push("--system".into());
        } else {
            for (option, folder) in
                [("--config-dir", own::config_folder()), ("--state-dir", own::state_folder())]
            {
                words.extend([option.into(), folder.ok_or_else(no_home)?.into()]);
            }
        }
        words.into_iter().map(text_of).collect()
    }
}

/// Returns the new text of the settings.
fn add_handlers(
    target: &Target,
    template: &HandlerTemplate,
    words: &[String],
    wrapper: Option<&Wrapper>,
) -> Result<String, Failure> {
    let handler = template.handler(words).map_err(Failure::new)?;
    let mut replaced = None;
    let register = |settings: &Settings| {
        settings.register(target.agent.name(), template.layout, target.registration.events, &handler)?;
        replaced = target.name_wrapper(settings, wrapper)?;
        Ok(())
    };
    let text =
        target.edit(register, &format!("registered `{}`", command_line(&handler)), REGISTERED_ALREADY)?;
    target.remove_wrapper(replaced)?;
    for (own, content) in target.agent.own_files(&handler) {
        let text = format!("{content:#}\n");
        if file::read(&own).ok().as_ref() != Some(&text) {
            target.change_own_file(&own, || replace_file(&own, &text), "written")?;
        }
    }
    Ok(text)
}

/// Returns `text`.
fn write_own_file(
    target: &Target,
    text: String,
    words: &[String],
    wrapper: Option<&Wrapper>,
) -> Result<String, Failure> {
    let before = target.read_own_file()?;
    if before == text {
        say(target.file()?, REGISTERED_ALREADY)?;
    } else {
        let line = shlex::try_join(words.iter().map(String::as_str)).map_err(Failure::new)?;
        target.replace(&text, &format!("registered `{line}`"))?;
    }
    let is_replaced = |old: &Wrapper| wrapper.is_none_or(|wrapper| wrapper.path() != old.path());
    target.remove_wrapper(plugin::wrapper_in(&before).filter(is_replaced))?;
    Ok(text)
}

fn text_of(word: OsString) -> Result<String, Failure> {
    word.into_string()
        .map_err(|word| Failure::new(format!("{} is not UTF-8, which settings need", word.display())))
}

/// The running binary. A link to it could be replaced without touching a guarded file.
fn own_path() -> Result<PathBuf, Failure> {
    let program = own_program()?;
    program.canonicalize().map_err(|cause| Failure::at(&program, cause))
}
