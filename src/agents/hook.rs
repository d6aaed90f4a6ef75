//! What all pre-tool hooks have in common: a call comes in, and an answer goes out.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::ToolRequests;
use super::answer::{Answer, Prompt};
use super::inspection::Inspection;
use super::managed::Managed;
use super::registration::Registration;
use crate::{Caller, Request, Verdict};

/// How agents spell the ids of a session and of a call in their messages.
const SESSION_KEYS: [&str; 3] = ["session_id", "sessionId", "conversation_id"];
const CALL_KEYS: [&str; 3] = ["tool_use_id", "tool_call_id", "toolCallId"];

/// One agent's hook protocol and settings.
pub trait Agent: Sync {
    /// Its name on the command line.
    fn name(&self) -> &'static str;

    /// The folder of the user's settings for it; `None` without a home folder.
    fn folder(&self) -> Option<PathBuf>;

    /// The folder or file in which it keeps the user's sessions, if `replay` can read them.
    fn sessions(&self) -> Option<PathBuf> {
        None
    }

    /// Whether the user has it: it has made its folder, or its name is a program on the `PATH`.
    fn is_present(&self) -> bool {
        self.folder().is_some_and(|folder| folder.is_dir()) || is_on_path(self.name())
    }

    /// Another agent that has loaded this one's hook and sent `message`, and whose hook is to answer it.
    fn other_sender(&self, _message: &Value) -> Option<&'static dyn Agent> {
        None
    }

    /// The reply that leaves a call to it, if it has started another agent's hook and dropped the arguments.
    fn reply_without_arguments(&self) -> Option<Value> {
        None
    }

    /// Reads the message that the agent gives its hook. `chosen_mode` is the hook's `--mode`.
    fn decode(&self, message: &Value, chosen_mode: Option<&str>) -> Result<ToolCall, String>;

    /// Who sends `message`, for the audit log.
    fn caller(&self, message: &Value) -> Caller {
        let id = |keys: &[&str]| keys.iter().find_map(|key| Some(message.get(key)?.as_str()?.to_owned()));
        Caller { agent: Some(self.name().to_owned()), session: id(&SESSION_KEYS), call: id(&CALL_KEYS) }
    }

    /// Whether an ask in reply to `message` would reach the owner.
    fn prompt(&self, message: &Value, verdicts: &[Verdict]) -> Prompt;

    /// What a call that creates or edits files puts in them, the same in each of its events.
    fn content(&self, message: &Value) -> Option<Value> {
        message.get("tool_input").cloned()
    }

    /// A variable that it sets for the commands that it runs, and that the owner's terminals lack.
    fn command_variable(&self) -> &'static str;

    /// The variable in its settings' `env` that has it run each command through a wrapper, if it has one.
    fn wrapper_variable(&self) -> Option<&'static str> {
        None
    }

    /// Whether its hook is a [plugin](super::plugin), which can make a wrapper its shell.
    fn has_plugin(&self) -> bool {
        false
    }

    /// Whether `tollgate export` writes settings for its own sandbox.
    fn has_export(&self) -> bool {
        false
    }

    /// The reply to `message`. `None` prints nothing, which leaves the call to the agent.
    fn encode(&self, message: &Value, answer: &Answer) -> Option<Value>;

    /// A reply with no opinion that shows the owner `notice` beside the agent's own prompt, if it has one.
    fn encode_notice(&self, _message: &Value, _notice: &str) -> Option<Value> {
        None
    }

    /// The reply that blocks a call after a failure, where exit status 2 would not.
    fn encode_failure(&self, _message: &Value, _why: &str) -> Option<Value> {
        None
    }

    /// Where and how the hook is registered for the user.
    fn registration(&self) -> Registration;

    /// Where an organisation registers it for all users, if the agent has such a place.
    fn managed(&self) -> Option<Managed> {
        None
    }

    /// Further files that register the `handler` of shared settings, with their content. They are tollgate's
    /// alone, so `install` replaces them and `uninstall` deletes them.
    fn own_files(&self, _handler: &Value) -> Vec<(PathBuf, Value)> {
        Vec::new()
    }

    /// Why the agent would load no hook from the file of its registration, if that held `text`.
    fn rejection(&self, _text: &str) -> Option<String> {
        None
    }

    /// The files that steer its hooks, in and around the folder that it was started in. They are guarded.
    fn project_settings(&self, project: &Path) -> Vec<PathBuf>;

    /// What its settings mean for the hook, when it is started in `project`.
    fn inspect(&self, project: &Path) -> Inspection;
}

pub fn is_on_path(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

/// A tool call, in tollgate's terms.
#[derive(Debug)]
pub struct ToolCall {
    /// Empty for the agent's own bookkeeping.
    pub requests: Vec<Request>,
    pub cwd: PathBuf,
    /// Where the agent was started, which stays put when it changes folder.
    pub project: PathBuf,
    /// The built-in mode that stands for the agent's own.
    pub mode: &'static str,
    /// The agent saves its plan or its memory: no mode forbids that, though a fence or rule can.
    pub is_own_note: bool,
    /// The arguments that make the agent save its note where it was judged.
    pub pinned_input: Option<Value>,
    /// The owner told the agent to prompt for this, so no allow may answer for them.
    pub needs_owner: bool,
    /// Why the agent's own prompt cannot be relied on for this call.
    pub unsafe_to_leave: Option<&'static str>,
    /// A way forward, to follow the reason for a refusal.
    pub advice: Option<String>,
    /// Whether the agent may prompt for what the hook leaves to it.
    pub has_own_prompts: bool,
    /// The shell that the agent's plugin has given it.
    pub shell: Option<PathBuf>,
    /// Its tool is an MCP server's, and the agent has [respelled](super::respelling) the name.
    pub is_respelled: bool,
}

impl ToolCall {
    /// A call in the mode `default`, made in the folder where the agent was started.
    pub fn new(requests: Vec<Request>, cwd: &Path) -> Self {
        Self {
            requests,
            cwd: cwd.to_owned(),
            project: cwd.to_owned(),
            mode: "default",
            is_own_note: false,
            pinned_input: None,
            needs_owner: false,
            unsafe_to_leave: None,
            advice: None,
            has_own_prompts: true,
            shell: None,
            is_respelled: false,
        }
    }
}

impl From<ToolRequests> for ToolCall {
    fn from(call: ToolRequests) -> Self {
        Self::new(call.requests, &call.cwd)
    }
}
