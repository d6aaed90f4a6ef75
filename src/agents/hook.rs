//! What all pre-tool hooks have in common: a call comes in, and an answer goes out.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::settings::{Registered, Registration};
use crate::{Decision, Ground, Request, Verdict};

/// One agent's hook protocol and settings.
pub trait Agent: Sync {
    /// Its name on the command line.
    fn name(&self) -> &'static str;

    /// Reads the message that the agent gives its hook.
    fn decode(&self, message: &Value) -> Result<Call, String>;

    /// The reply to `message`. `None` prints nothing, which leaves the call to the agent.
    fn encode(&self, message: &Value, answer: &Answer) -> Option<Value>;

    /// The reply that blocks a call after a failure, where exit status 2 would not.
    fn encode_failure(&self, _message: &Value, _why: &str) -> Option<Value> {
        None
    }

    /// Where and how the hook is registered for the user.
    fn registration(&self) -> Registration;

    /// The settings that could switch the hook off, where the environment has moved them from the
    /// places that the built-in rules guard.
    fn moved_settings(&self) -> Vec<PathBuf>;

    /// What keeps these registered hooks from running in `project`.
    fn obstacles(&self, hooks: &[Registered], project: &Path) -> Vec<String>;
}

/// A tool call, in tollgate's terms.
#[derive(Debug)]
pub struct Call {
    /// Empty for the agent's own bookkeeping.
    pub requests: Vec<Request>,
    pub cwd: PathBuf,
    /// Where the agent was started, which stays put when it changes folder.
    pub project: PathBuf,
    /// The built-in mode that stands for the agent's own.
    pub mode: &'static str,
    /// The agent saves its plan: no mode forbids that, though a fence or rule can.
    pub is_plan: bool,
    /// Why the agent's own prompt cannot be relied on for this call.
    pub unsafe_to_leave: Option<&'static str>,
}

impl Call {
    /// A call in the mode `default`, made in the folder where the agent was started.
    pub fn new(requests: Vec<Request>, cwd: &Path) -> Self {
        let (cwd, project) = (cwd.to_owned(), cwd.to_owned());
        Self { requests, cwd, project, mode: "default", is_plan: false, unsafe_to_leave: None }
    }
}

/// What the hook has to say about a call, and why.
#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    /// The agent's own prompt, rules and sandbox apply.
    NoOpinion,
    Allow(String),
    /// The call must not run unasked.
    Ask(String),
    Deny(String),
}

impl Answer {
    /// The strictest of the verdicts on a call's requests.
    pub fn of(call: &Call, verdicts: &[Verdict], is_agents_mode: bool) -> Self {
        let is_otherwise =
            |verdict: &Verdict| verdict.deciding().is_some_and(|ruling| ruling.ground() == Ground::Otherwise);
        let strictest = verdicts.iter().max_by_key(|verdict| (verdict.decision(), !is_otherwise(verdict)));
        let Some(verdict) = strictest else { return Self::NoOpinion };
        let reason = || format!("tollgate: {}", verdict.reason());
        match verdict.decision() {
            Decision::Allow if call.is_plan => Self::NoOpinion,
            Decision::Allow => Self::Allow(reason()),
            Decision::Ask if is_agents_mode && is_otherwise(verdict) => {
                call.unsafe_to_leave.map_or(Self::NoOpinion, |why| Self::Deny(format!("{}. {why}", reason())))
            }
            Decision::Ask => Self::Ask(reason()),
            Decision::Deny => Self::Deny(reason()),
        }
    }
}

/// The reason for denying what should be asked, where a hook cannot make the agent prompt.
pub fn cannot_ask(agent: &str, reason: &str) -> String {
    format!("{reason}. This needs the owner's approval, and a hook cannot make {agent} ask for it")
}
