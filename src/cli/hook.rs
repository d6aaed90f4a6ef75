//! `hook`: one tool call on the standard input, and at most one JSON object on the output.
//!
//! Agents let a call through when their hook fails in most ways. So every failure here ends as status 2 with a
//! message on the error stream, or as a denial where the agent would not honour or show that.

use std::env;
use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::Value;

use super::setup::{PolicyArgs, Setup, enclosing_workspace};
use super::system::audit_folder;
use super::{Exit, Failure, approve};
use crate::agents::AGENTS;
use crate::agents::answer::{self, Answer, ModeSource, Prompt};
use crate::agents::hook::{Agent, ToolCall};
use crate::agents::respelling::restricted_reading;
use crate::agents::wrapper::Wrapper;
use crate::gate::account;
use crate::gate::once::{JudgedCall, Sighting, Standing, Tickets};
use crate::model::replace_lone_surrogates;
use crate::paths::own;
use crate::{Context, Request};

/// Far more than a model writes in one call.
const LONGEST_MESSAGE: usize = 4 << 20;

/// Judge the tool call that an agent gives its hook on the standard input
#[derive(clap::Parser)]
#[command(name = "tollgate hook", bin_name = "tollgate hook")]
#[command(mut_arg("mode", |mode| mode.help("The mode to judge in [default: the agent's own]")))]
pub struct Hook {
    /// The agent that calls
    #[arg(value_parser = agent_parser())]
    pub agent: &'static dyn Agent,
    #[command(flatten)]
    pub policy: PolicyArgs,
    /// The folder of your policies, whatever the agent's environment says [default: $XDG_CONFIG_HOME/tollgate]
    #[arg(long, value_name = "DIR", value_parser = absolute)]
    config_dir: Option<PathBuf>,
    /// The same for trust and approvals [default: $XDG_STATE_HOME/tollgate]
    #[arg(long, value_name = "DIR", value_parser = absolute)]
    state_dir: Option<PathBuf>,
    /// Serve every user: find their home and folders by their account, and take --audit as a folder of logs
    #[arg(long, conflicts_with_all = ["config_dir", "state_dir"])]
    pub system: bool,
    /// Judge in the mode `confined` while the agent runs its commands through the wrapper that `install` wrote
    #[arg(long, requires = "state_dir")]
    confine: bool,
    /// Only judge and log: have no opinion on any call, not even after a failure
    #[arg(long, requires = "audit", conflicts_with_all = ["confine", "shell"])]
    shadow: bool,
    /// Be that wrapper, for the script that the agent gives it
    #[arg(long, value_name = "SCRIPT", allow_hyphen_values = true, requires = "confine")]
    shell: Option<String>,
}

pub fn agent_parser() -> impl TypedValueParser<Value = &'static dyn Agent> {
    PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.name()))
        .try_map(|name| AGENTS.iter().copied().find(|agent| agent.name() == name).ok_or("no such agent"))
}

impl Hook {
    pub fn run(mut self) -> Exit {
        if let Some(script) = &self.shell {
            return self.run_script(script);
        }
        if self.shadow {
            self.run_as_shadow();
            return Ok(ExitCode::SUCCESS);
        }
        let message = without_panic(read_message)?;
        self.agent = self.agent.other_sender(&message).unwrap_or(self.agent);
        let reply = match without_panic(|| self.reply(&message)) {
            Ok(reply) => reply,
            Err(failure) => {
                Some(self.agent.encode_failure(&message, &format!("tollgate: {failure}")).ok_or(failure)?)
            }
        };
        reply.map_or(Ok(ExitCode::SUCCESS), send)
    }

    pub(super) fn reply(&self, message: &Value) -> Result<Option<Value>, Failure> {
        let chosen_mode = self.policy.mode.as_deref();
        let mut call = self.agent.decode(message, chosen_mode).map_err(unreadable)?;
        if call.requests.is_empty() {
            return Ok(self.agent.encode(message, &Answer::NoOpinion));
        }
        let wrapper = self.wrapper_in_force(&call);
        // Only a line of bash goes through the wrapper, and PowerShell's does not.
        let skips_wrapper = call.requests.iter().any(|request| matches!(request, Request::Argv(_)));
        let setup = self.load(&call.project, &call.cwd, wrapper.is_some() && !skips_wrapper)?;
        let mut context = answer::deferring(setup.context, chosen_mode, &setup.policy);
        if wrapper.is_some() {
            call.mode = self.wrapped_mode(&setup.policy, &call)?;
            context = context.placing_every_line();
        }
        let context =
            context.with_mode(chosen_mode.unwrap_or(call.mode)).with_caller(self.agent.caller(message));
        if let Some(request) = call.requests.first().filter(|_| call.is_respelled) {
            call.requests.extend(restricted_reading(request, &setup.policy, &context));
        }
        if self.shadow {
            setup.gate.shadow(&call.requests, &context)?;
            return Ok(None);
        }
        let source = ModeSource::new(chosen_mode, &setup.policy, &call);
        let mut judged = JudgedCall::new(&setup.gate, &call.requests, &context);
        let (mut answer, standing) = match Answer::new(&call, judged.verdicts(), source) {
            Answer::Ask(reason) => self.settle_ask(message, &call, &judged, &reason),
            answer => (answer, None),
        };
        if !judged.log(standing.as_ref()) {
            answer = Answer::new(&call, judged.verdicts(), source);
        }
        if let Some(wrapper) = &wrapper {
            self.leave_passes(wrapper, &call, context.caller(), judged.verdicts(), &answer)?;
        }
        // The process is about to end, and freeing the policy would only make the agent wait.
        std::mem::forget(setup.policy);
        // A prompt that is the agent's own has no reason of ours in it.
        let lapse = judged.verdicts().iter().find_map(|verdict| verdict.lapse.as_ref());
        let lapse = lapse.filter(|_| answer == Answer::NoOpinion);
        let notice = lapse.and_then(|lapse| self.agent.encode_notice(message, &format!("tollgate: {lapse}")));
        Ok(notice.or_else(|| self.agent.encode(message, &answer)))
    }

    /// The policy for an agent that was started in `project`.
    pub(super) fn load(&self, project: &Path, cwd: &Path, confines: bool) -> Result<Setup, Failure> {
        // Agents read the error stream as part of the answer.
        let mut arguments = PolicyArgs { quiet: true, uses_cache: true, ..self.policy.clone() };
        arguments.workspace.get_or_insert_with(|| enclosing_workspace(project).to_owned());
        arguments.guarded = self.agent.project_settings(project);
        let load = if confines { PolicyArgs::load_confining } else { PolicyArgs::load };
        let real_home = self.system.then(account_home).transpose()?;
        arguments.audit = self.audit_log()?;
        let setup = own::with_folders(self.folders(), || load(&arguments, Some(cwd)))?;
        Ok(Setup { context: real_home.into_iter().fold(setup.context, Context::with_real_home), ..setup })
    }

    pub(super) fn audit_log(&self) -> Result<Option<PathBuf>, Failure> {
        match &self.policy.audit {
            Some(folder) if self.system => audit_folder::claim_log(folder)
                .map(Some)
                .map_err(|cause| Failure::at(folder, format_args!("cannot write the audit log: {cause}"))),
            given => Ok(given.clone()),
        }
    }

    /// The wrapper that `--confine` is about, whether or not it is in force.
    pub fn wrapper(&self) -> Option<Wrapper> {
        self.state_dir.clone().filter(|_| self.confine).map(|folder| Wrapper::for_agent(folder, self.agent))
    }

    /// Where the agent may be unable to ask, the owner answers with `tollgate approve`.
    fn settle_ask(
        &self,
        message: &Value,
        call: &ToolCall,
        judged: &JudgedCall<'_>,
        reason: &str,
    ) -> (Answer, Option<Standing>) {
        let prompt = self.agent.prompt(message, judged.verdicts());
        if prompt == Prompt::Shown || call.needs_owner {
            return (prompt.answer(reason, None), None);
        }
        let text = |key| message.get(key).and_then(Value::as_str).unwrap_or_default();
        let sighting = Sighting {
            session: self.agent.caller(message).session.unwrap_or_default(),
            occasion: format!("{} {:?}", text("hook_event_name"), Vec::from_iter(env::args_os())),
            is_follow_up: prompt == Prompt::Due,
        };
        let writes =
            call.requests.iter().any(|request| matches!(request, Request::Create(_) | Request::Edit(_)));
        let content = if writes { self.agent.content(message) } else { None };
        let tickets = Tickets::new(self.folders().state);
        let standing = tickets.and_then(|tickets| judged.consult(&tickets, content.as_ref(), &sighting));
        let answer = match &standing {
            Ok(Some(Standing::Approved(id))) => match &call.pinned_input {
                Some(input) => Answer::Rewrite(input.clone()),
                None => Answer::Allow(format!("tollgate: the owner approved this once, as {id}")),
            },
            Ok(Some(Standing::Waiting(id))) => {
                prompt.answer(reason, Some(&approve::way_out(id, self.folders().state.as_deref())))
            }
            Ok(None) => prompt.answer(reason, None),
            Err(error) => {
                prompt.answer(reason, Some(&format!("It cannot be approved from a terminal: {error}")))
            }
        };
        (answer, standing.ok().flatten())
    }

    pub fn folders(&self) -> own::Folders {
        match self.system.then(account_home) {
            Some(Ok(home)) => own::Folders { tries_candidate: self.shadow, ..own::Folders::in_home(home) },
            _ => own::Folders {
                config: self.config_dir.clone(),
                state: self.state_dir.clone(),
                tries_candidate: false,
            },
        }
    }
}

/// Answers an agent that has started tollgate as a hook with no arguments, since a complaint would block each call.
pub fn run_without_arguments() -> Option<Exit> {
    AGENTS.iter().find_map(|agent| agent.reply_without_arguments()).map(send)
}

pub(super) fn send(reply: Value) -> Exit {
    // Even a closed pipe needs a message, or the call goes ahead.
    io::stdout().write_all(format!("{reply}\n").as_bytes()).map_err(Failure::new)?;
    Ok(ExitCode::SUCCESS)
}

/// The home folder that no project can change.
pub fn account_home() -> Result<&'static Path, Failure> {
    account::HOME.as_deref().ok_or_else(|| {
        let user = &*account::USER;
        Failure::new(format!(
            "no call can be judged, because the system knows no home folder for the user {user}"
        ))
    })
}

pub(super) fn read_message() -> Result<Value, Failure> {
    let mut bytes = Vec::with_capacity(4 << 10);
    io::stdin().lock().take(LONGEST_MESSAGE as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > LONGEST_MESSAGE {
        return Err(unreadable(format_args!("it is longer than {} MiB", LONGEST_MESSAGE >> 20)));
    }
    replace_lone_surrogates(&mut bytes);
    serde_json::from_slice(&bytes).map_err(unreadable)
}

pub fn absolute(folder: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(folder)).filter(|folder| folder.is_absolute()).ok_or("it is not an absolute path")
}

fn unreadable(cause: impl std::fmt::Display) -> Failure {
    Failure::new(format!("the call is blocked, because it cannot be read: {cause}"))
}

pub(super) fn without_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Failure::new("the call is blocked, because judging it panicked")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[allow(clippy::panic, reason = "the panic is the input")]
    fn a_panic_ends_in_the_status_that_blocks() {
        let failure = without_panic::<()>(|| panic!("a fault")).unwrap_err();
        assert!(failure.to_string().contains("blocked"));
        assert_eq!(failure.report(), ExitCode::from(2));
    }
}
