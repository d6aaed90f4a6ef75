//! One question from the server, as requests to judge and a card to show.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::wire::{Change, Network, Params};
use crate::{Call, Caller, Context, Policy, Request};

/// Whether the built-in rules take the programs in `folder` for the system's own.
fn is_system_folder(folder: &str) -> bool {
    static BUILT_IN: LazyLock<Option<Policy>> = LazyLock::new(|| Policy::builder().build().ok());
    let table = BUILT_IN.as_ref().and_then(|policy| policy.names().built_in_table("SYSTEM_FOLDERS"));
    table.is_some_and(|folders| folders.iter().any(|known| known == folder))
}

/// The kinds of question, which differ in the shape of their answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Command,
    FileChange,
    McpTool,
    Permissions,
}

impl Kind {
    /// The line that refuses, or that grants `granted` once.
    pub fn reply(self, id: &Value, granted: Option<&Value>) -> String {
        let word = if granted.is_some() { "accept" } else { "decline" };
        let result = match self {
            Self::Command | Self::FileChange => json!({"decision": word}),
            Self::McpTool => json!({"action": word, "content": granted.map(|_| json!({}))}),
            Self::Permissions => json!({"permissions": granted.unwrap_or(&json!({}))}),
        };
        format!("{}\n", json!({"id": id, "result": result}))
    }
}

/// Codex asks whether it may run a command, change files, call an MCP tool or widen its sandbox.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Approval {
    pub(super) id: Value,
    pub(super) kind: Kind,
    pub(super) thread: String,
    item: Option<String>,
    thread_folder: Option<PathBuf>,
    pub(super) permissions: Value,
    tool: String,
    requests: Vec<Request>,
    /// Each changed file's diff, under the name that a card shows.
    diffs: BTreeMap<String, String>,
    cwd: Option<PathBuf>,
    reason: Option<String>,
    needs_owner: bool,
}

/// The script, if the system's bash or zsh is given nothing else; otherwise the words as they are.
pub fn command_request(words: Vec<String>) -> Request {
    let is_shell = |program: &str| match program.rsplit_once('/') {
        Some((folder, name)) => matches!(name, "bash" | "zsh") && is_system_folder(folder),
        None => matches!(program, "bash" | "zsh"),
    };
    match words.as_slice() {
        [program, flag, script]
            if is_shell(program)
                && matches!(flag.as_str(), "-c" | "-lc")
                && !script.starts_with(['-', '+']) =>
        {
            Request::command(script)
        }
        _ => Request::Argv(words),
    }
}

impl Approval {
    /// `changes` are those of the item that `params` names, if it was announced.
    pub(super) fn new(
        id: Value,
        kind: Kind,
        params: Params,
        thread_folder: Option<PathBuf>,
        changes: Option<&[Change]>,
    ) -> Result<Self, String> {
        let mut approval = Self {
            id,
            kind,
            thread: params.thread_id.clone(),
            item: params.item_id.clone(),
            thread_folder,
            permissions: params.permissions.clone(),
            tool: String::new(),
            requests: Vec::new(),
            diffs: BTreeMap::new(),
            cwd: params.cwd.clone(),
            reason: params.reason.clone(),
            needs_owner: false,
        };
        match kind {
            Kind::Command => approval.read_command(params)?,
            Kind::FileChange => {
                let changes = changes.filter(|changes| !changes.is_empty());
                for change in changes.ok_or("the files of this change were not announced")? {
                    approval.requests.push(change.request());
                    if let Some(diff) = &change.diff {
                        let name = format!("diff of {}", change.path.display());
                        approval.diffs.entry(name).or_default().push_str(diff);
                    }
                }
                let only_adds = approval.requests.iter().all(|change| matches!(change, Request::Create(_)));
                approval.tool = if only_adds { "Write" } else { "Edit" }.to_owned();
                approval.needs_owner = params.grant_root.is_some();
                approval.requests.extend(params.grant_root.map(Request::Edit));
            }
            Kind::McpTool => {
                let tool = params.meta.get("tool_name").and_then(Value::as_str);
                let (server, tool) = params.server_name.zip(tool).ok_or("the MCP tool is not named")?;
                approval.tool = format!("mcp__{server}__{tool}");
                let input = params.meta.get("tool_params").cloned().unwrap_or_default();
                approval.requests.push(Request::tool(&approval.tool, input));
            }
            Kind::Permissions => {
                approval.tool = "request_permissions".to_owned();
                approval.requests.push(Request::tool(&approval.tool, params.permissions));
                approval.needs_owner = true;
            }
        }
        Ok(approval)
    }

    fn read_command(&mut self, params: Params) -> Result<(), String> {
        self.tool = "Bash".to_owned();
        let split = |command: String| {
            shlex::split(&command)
                .filter(|words| !words.is_empty())
                .ok_or("the command is not a list of quoted words")
        };
        match (params.command.map(split).transpose()?, params.kind.as_deref()) {
            (None, _) if params.network_approval_context.is_some() => {}
            (None, _) => return Err("the command is missing".to_owned()),
            // The terminal may hold a shell or anything else, so the text must pass as both.
            (Some(words), Some("writeStdin")) => {
                let typed = words.last().cloned().unwrap_or_default();
                self.requests.push(Request::command(&typed));
                self.requests.push(Request::tool("write_stdin", json!({"chars": typed})));
            }
            (Some(words), kind) => {
                // Codex says so in its reason when one of the owner's `prompt` rules is the cause.
                let is_by_rule = self.reason.as_ref().is_some_and(|why| why.contains("` requires approval"));
                self.needs_owner = is_by_rule || kind.is_some_and(|kind| kind != "command");
                self.requests.push(command_request(words));
            }
        }
        if let Some(Network { host }) = params.network_approval_context {
            let is_bare_address = host.contains(':') && host.parse::<std::net::Ipv6Addr>().is_ok();
            // Codex does not say which port, and a scheme would claim one.
            self.requests.push(Request::Fetch(if is_bare_address { format!("[{host}]") } else { host }));
        }
        self.requests
            .extend(params.additional_permissions.map(|rights| Request::tool("request_permissions", rights)));
        // Going into a folder reads its name, as `cd` does.
        let moved_to = params.cwd.filter(|cwd| Some(cwd) != self.thread_folder.as_ref());
        self.requests.extend(moved_to.map(Request::List));
        Ok(())
    }

    /// The JSON-RPC id of the server's request.
    pub fn id(&self) -> &Value {
        &self.id
    }

    /// The thread that waits.
    pub fn thread_id(&self) -> &str {
        &self.thread
    }

    /// The card's title: `Bash`, `Write` if files are only added, `Edit` for other changes, an MCP
    /// tool's `mcp__SERVER__TOOL`, or `request_permissions`.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// All that must be allowed. There is at least one, and the first is the main one.
    pub fn requests(&self) -> &[Request] {
        &self.requests
    }

    /// The requests for a gate, with each file's diff and the model's reason as their details. Submit it in
    /// [`context`](Self::context).
    pub fn call(&self) -> Call {
        let diffs = self.diffs.iter().map(|(name, diff)| (name.clone(), diff.as_str().into()));
        let reason = self.reason().map(|reason| ("reason".to_owned(), reason.into()));
        Call::new(self.requests.clone()).with_details(diffs.chain(reason))
    }

    /// The command, without the `bash -lc` around it.
    pub fn command(&self) -> Option<String> {
        match self.requests.first()? {
            Request::Command(script) => Some(script.clone()),
            Request::Argv(words) => shlex::try_join(words.iter().map(String::as_str)).ok(),
            _ => None,
        }
    }

    /// The command's folder, else the thread's.
    pub fn cwd(&self) -> Option<&Path> {
        self.cwd.as_deref().or(self.thread_folder())
    }

    /// The folder that the thread was started in, if the decoder saw that.
    pub fn thread_folder(&self) -> Option<&Path> {
        self.thread_folder.as_deref()
    }

    /// Every path of a file change, deleted ones and the targets of renames included.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let both = self.requests.iter().flat_map(|request| match request {
            Request::Create(path) | Request::Edit(path) | Request::Delete(path) => [Some(path), None],
            Request::Move { from, to } => [Some(from), Some(to)],
            _ => [None, None],
        });
        both.flatten().map(PathBuf::as_path)
    }

    /// The model's own words on why it asks.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// Whether only a person may accept it, since it grants more than its requests or Codex says so.
    /// A policy can still decline it.
    pub fn needs_owner(&self) -> bool {
        self.needs_owner
    }

    /// `base`, moved to the folder in which the requests are made, with Codex's thread and item as its caller.
    pub fn context(&self, base: &Context) -> Context {
        let agent = base.caller().agent.clone().or_else(|| Some("codex".to_owned()));
        let caller = Caller { agent, session: Some(self.thread.clone()), call: self.item.clone() };
        self.cwd().iter().fold(base.clone().with_caller(caller), Context::with_cwd)
    }
}
