//! `hook --confine`: the hook's part while the wrapper is in force, and the wrapper's own, `hook --shell`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};

use super::hook::Hook;
use super::outside::become_program;
use super::run::{not_started, run_confined};
use super::{Exit, Failure, output};
use crate::agents::answer::Answer;
use crate::agents::claude::shell_script::{self, CommandScript};
use crate::agents::hook::ToolCall;
use crate::agents::plugin;
use crate::agents::wrapper::{Pass, Wrapper};
use crate::confine::Origin;
use crate::judge::Placement;
use crate::{Caller, Decision, Policy, Request, Verdict};

pub const DEFAULT_MODE: &str = "confined";
/// In these the agent's own mode is stricter than `confined`.
const KEPT_MODES: [&str; 2] = ["plan", "dont_ask"];
const PLUGIN_SHELL: &str = "/bin/bash";
/// Above the descriptors that scripts choose for themselves.
const FOLDER_DESCRIPTOR: i32 = 200;

/// In a mode that does not confine, unseen code would get outside beside any call that needs that.
pub fn require_confining(policy: &Policy, mode: &str) -> Result<(), Failure> {
    if policy.command_mode(mode).is_some_and(|mode| mode.confinement.is_some()) {
        return Ok(());
    }
    Err(Failure::new(format!("--confine needs a mode with `allow confined`, and `{mode}` has none")))
}

impl Hook {
    /// The wrapper, if the agent will run its next command through it, with this very binary and policy.
    pub(super) fn wrapper_in_force(&self, call: &ToolCall) -> Option<Wrapper> {
        let wrapper = self.wrapper()?;
        let words: Vec<_> = env::args_os().map(|word| word.into_string().ok()).collect::<Option<_>>()?;
        let named = match self.agent.wrapper_variable() {
            Some(variable) => env::var_os(variable)?.into(),
            None => call.shell.clone()?,
        };
        (named == wrapper.path() && wrapper.is_installed_for(&words)).then_some(wrapper)
    }

    /// The mode for a call whose commands go through the wrapper.
    pub(super) fn wrapped_mode(&self, policy: &Policy, call: &ToolCall) -> Result<&'static str, Failure> {
        require_confining(policy, self.policy.mode.as_deref().unwrap_or(DEFAULT_MODE))?;
        Ok(if KEPT_MODES.contains(&call.mode) { call.mode } else { DEFAULT_MODE })
    }

    /// The agent's session, as the wrapper is told it.
    fn session(&self) -> Option<String> {
        env::var(if self.agent.has_plugin() {
            plugin::SESSION_VARIABLE
        } else {
            shell_script::SESSION_VARIABLE
        })
        .ok()
    }

    /// Runs what the agent gives the wrapper.
    pub(super) fn run_script(&self, script: &str) -> Exit {
        if self.agent.has_plugin() { self.run_line(script) } else { self.run_claude_script(script) }
    }

    /// The prelude may load files that confined code can change, so it never runs outside.
    fn run_line(&self, line: &str) -> Exit {
        let pass = self.take_pass(line)?;
        if pass.as_ref().is_some_and(|pass| pass.is_outside) {
            return run_outside(&by_shell(PLUGIN_SHELL, line));
        }
        let prelude = env::var(plugin::PRELUDE_VARIABLE).ok().filter(|prelude| !prelude.is_empty());
        let script = prelude.map_or_else(|| line.to_owned(), |prelude| format!("{prelude}\n{line}"));
        self.run_inside(line, pass, by_shell(PLUGIN_SHELL, &script))
    }

    fn run_claude_script(&self, script: &str) -> Exit {
        if shell_script::starts_own_tool(script) {
            return become_program(&by_shell("/bin/sh", script));
        }
        let shell = shell_script::shell_for(script);
        let parsed = CommandScript::parse(script);
        let line = parsed.as_ref().map_or(script, |parsed| &parsed.command);
        let pass = self.take_pass(line)?;
        if let Some(parsed) = &parsed
            && pass.as_ref().is_some_and(|pass| pass.is_outside)
        {
            let file =
                create_anew(&parsed.folder_file).map_err(|cause| Failure::at(&parsed.folder_file, cause))?;
            return run_outside(&by_shell(shell, &parsed.saving_folder_to(file.as_raw_fd())));
        }
        self.run_inside(line, pass, by_shell(shell, script))
    }

    fn take_pass(&self, line: &str) -> Result<Option<Pass>, Failure> {
        let wrapper =
            self.wrapper().ok_or_else(|| Failure::new("--shell needs --confine and --state-dir"))?;
        let cwd = env::current_dir().map_err(Failure::no_working_directory)?;
        let pass = wrapper.take(&self.session().unwrap_or_default(), line, &cwd);
        pass.map_err(|cause| Failure::new(format_args!("cannot read the hook's verdict: {cause}")))
    }

    /// Runs `argv`, confined as `line` must be.
    fn run_inside(&self, line: &str, pass: Option<Pass>, argv: Vec<OsString>) -> Exit {
        let cwd = env::current_dir().map_err(Failure::no_working_directory)?;
        let setup = self.load(pass.as_ref().map_or(&cwd, |pass| &pass.project), &cwd, false)?;
        let mode = pass.as_ref().map(|pass| pass.mode.as_str()).or(self.policy.mode.as_deref());
        let context = setup.context.with_mode(mode.unwrap_or(DEFAULT_MODE)).with_confinement();
        let context = context.with_caller(Caller {
            agent: Some(self.agent.name().to_owned()),
            session: self.session(),
            call: pass.as_ref().and_then(|pass| pass.call.clone()),
        });
        let request = Request::command(line);
        let verdict = setup.policy.decide(&request, &context);
        let mut plan = setup.gate.plan(&request, &verdict, &context).map_err(not_started)?;
        if let Some(folder) = output_folder().filter(|folder| !context.workspace().starts_with(folder)) {
            plan.keep_read_only(folder, Origin::described("the agent reads its commands' output there"));
        }
        run_confined(&setup.gate, &request, &context, plan, argv)
    }

    /// Tells the wrapper where each of the call's commands runs, should the agent go on to run it.
    pub(super) fn leave_passes(
        &self,
        wrapper: &Wrapper,
        call: &ToolCall,
        caller: &Caller,
        verdicts: &[Verdict],
        answer: &Answer,
    ) -> Result<(), Failure> {
        // A plugin's variable is set only for commands.
        let session =
            if self.agent.has_plugin() { caller.session.clone() } else { self.session() }.unwrap_or_default();
        for (request, verdict) in call.requests.iter().zip(verdicts) {
            let Request::Command(line) = request else { continue };
            let is_let_through = match answer {
                Answer::Allow(_) | Answer::Ask(_) => true,
                // Under `dontAsk` the agent runs only what the owner's own rules there allow.
                Answer::NoOpinion | Answer::Rewrite(_) => {
                    verdict.decision() == Decision::Allow || call.mode == "dont_ask"
                }
                Answer::Deny(_) => false,
            };
            let pass = Pass {
                version: Pass::VERSION,
                project: call.project.clone(),
                cwd: call.cwd.clone(),
                mode: verdict.mode().to_owned(),
                call: caller.call.clone(),
                is_outside: is_let_through
                    && matches!(verdict.placement, Placement::Outside(_) | Placement::Unconfinable(_)),
            };
            let left = wrapper.leave(&session, line, &pass);
            left.map_err(|cause| {
                Failure::new(format_args!("cannot leave the verdict for the wrapper: {cause}"))
            })?;
        }
        Ok(())
    }
}

fn by_shell(shell: impl Into<OsString>, script: &str) -> Vec<OsString> {
    vec![shell.into(), "-c".into(), script.into()]
}

fn run_outside(argv: &[OsString]) -> Exit {
    output::warn("this line runs outside confinement");
    become_program(argv)
}

/// Creates a file in a folder where confined code may have left a link of its name, for the shell to inherit.
fn create_anew(path: &Path) -> io::Result<OwnedFd> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
        _ => {}
    }
    let file = fcntl_dupfd_cloexec(File::create_new(path)?, FOLDER_DESCRIPTOR)?;
    fcntl_setfd(&file, FdFlags::empty())?;
    Ok(file)
}

/// The agent later reads a command's output by its path, so a link there could show it a fenced file.
fn output_folder() -> Option<PathBuf> {
    let output = fs::read_link("/proc/self/fd/1").ok().filter(|output| output.is_file())?;
    output.parent().map(Path::to_owned)
}
