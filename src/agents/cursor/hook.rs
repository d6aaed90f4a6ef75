//! Cursor's hooks, as its documentation describes them. `preToolUse` ignores an ask and no other event is known
//! to honour one in every mode, so what must be asked is denied.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{settings, tools};
use crate::agents::answer::{Answer, Prompt};
use crate::agents::handler::Layout;
use crate::agents::hook::{Agent, ToolCall, is_on_path};
use crate::agents::input::{Envelope, optional, required};
use crate::agents::inspection::Inspection;
use crate::agents::managed::{Managed, system_folder};
use crate::agents::registration::{Form, HandlerTemplate, Registration, Start};
use crate::{Request, Verdict};

const PRE_TOOL_USE: &str = "preToolUse";
const BEFORE_SHELL: &str = "beforeShellExecution";
const BEFORE_MCP: &str = "beforeMCPExecution";
const BEFORE_READ: &str = "beforeReadFile";
pub const EVENTS: &[&str] = &[PRE_TOOL_USE, BEFORE_SHELL, BEFORE_MCP, BEFORE_READ];

pub struct Cursor;

impl Cursor {
    pub fn is_sender_of(message: &Value) -> bool {
        message.get("hook_event_name").is_some_and(|event| event == PRE_TOOL_USE)
            && message.get("workspace_roots").is_some()
    }
}

fn workspace_roots(message: &Value) -> Result<Vec<&Path>, String> {
    let Some(roots) = message.get("workspace_roots") else { return Ok(Vec::new()) };
    let absolute = |root| Value::as_str(root).map(Path::new).filter(|root| root.is_absolute());
    let roots = roots.as_array().and_then(|roots| roots.iter().map(absolute).collect());
    roots.ok_or_else(|| "`workspace_roots` is not a list of absolute paths".to_owned())
}

/// Spelled as the other agents spell it, so that one rule serves all.
fn mcp_request(message: &Value) -> Result<Request, String> {
    let name = format!("mcp__{}__{}", required(message, "mcp_server_name")?, required(message, "tool_name")?);
    let input = match message.get("tool_input").ok_or("`tool_input` is missing")? {
        Value::String(text) => {
            serde_json::from_str(text).map_err(|cause| format!("`tool_input` is not JSON: {cause}"))?
        }
        input => input.clone(),
    };
    Ok(Request::tool(name, input))
}

fn read_call(message: &Value, cwd: &Path) -> Result<ToolCall, String> {
    let call = |tool, input: &Value| tools::map(&Envelope::new(tool, input, cwd)?).map(ToolCall::from);
    match required(message, "hook_event_name")? {
        BEFORE_SHELL => call("Shell", &json!({"command": required(message, "command")?})),
        BEFORE_READ => call("Read", &json!({"file_path": required(message, "file_path")?})),
        BEFORE_MCP => Ok(ToolCall::new(vec![mcp_request(message)?], cwd)),
        PRE_TOOL_USE => match required(message, "tool_name")? {
            // Only its own event names the server.
            tool if tool.starts_with(tools::MCP_PREFIX) => Ok(ToolCall::new(Vec::new(), cwd)),
            tool => call(tool, message.get("tool_input").ok_or("`tool_input` is missing")?),
        },
        event => Err(format!("the event is `{event}`, but this hook is for {}", EVENTS.join(", "))),
    }
}

impl Agent for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn folder(&self) -> Option<PathBuf> {
        settings::folder()
    }

    fn is_present(&self) -> bool {
        self.folder().is_some_and(|folder| folder.is_dir())
            || ["cursor", "cursor-agent"].into_iter().any(is_on_path)
    }

    fn decode(&self, message: &Value, _chosen_mode: Option<&str>) -> Result<ToolCall, String> {
        let roots = workspace_roots(message)?;
        let given = optional(message, "cwd")?.filter(|cwd| !cwd.is_empty()).map(Path::new);
        let cwd = given.or(roots.first().copied()).filter(|cwd| cwd.is_absolute());
        let cwd = cwd.ok_or("it names no absolute `cwd` and no workspace")?;
        let call = read_call(message, cwd)?;
        // Each root may be a project with a policy of its own.
        let place = match call.requests.first() {
            Some(Request::Command(_) | Request::Tool { .. } | Request::Fetch(_)) | None => call.cwd.clone(),
            Some(on_file) => PathBuf::from(&*on_file.text()),
        };
        let around = roots.iter().filter(|root| place.starts_with(root)).max();
        let project = around.or(roots.first()).map_or(cwd, |root| root).to_owned();
        Ok(ToolCall { project, ..call })
    }

    fn prompt(&self, _message: &Value, _verdicts: &[Verdict]) -> Prompt {
        Prompt::never("Cursor")
    }

    fn command_variable(&self) -> &'static str {
        "CURSOR_AGENT"
    }

    /// Silence would count as a failure, and an allow skips none of Cursor's prompts. Its command line shows the
    /// model only the user's message.
    fn encode(&self, _message: &Value, answer: &Answer) -> Option<Value> {
        Some(match answer {
            Answer::NoOpinion | Answer::Rewrite(_) | Answer::Allow(_) => json!({"permission": "allow"}),
            Answer::Ask(reason) | Answer::Deny(reason) => {
                json!({"permission": "deny", "user_message": reason, "agent_message": reason})
            }
        })
    }

    /// Cursor loads Claude Code's hook and knows no `args`. It sets this variable for its hooks alone.
    fn reply_without_arguments(&self) -> Option<Value> {
        env::var_os("CURSOR_PROJECT_DIR")?;
        self.encode(&Value::Null, &Answer::NoOpinion)
    }

    fn registration(&self) -> Registration {
        Registration {
            file: settings::user_file(),
            events: EVENTS,
            form: Form::Shared(HandlerTemplate {
                layout: Layout::Flat,
                flags: json!({"timeout": 30, "failClosed": true}),
                start: Start::Shell { suffix: "" },
            }),
            next_step: Some(settings::UNTESTED),
        }
    }

    fn rejection(&self, text: &str) -> Option<String> {
        settings::rejection(text)
    }

    fn managed(&self) -> Option<Managed> {
        Some(Managed {
            folder: system_folder(settings::SYSTEM_FOLDERS),
            file: "hooks.json",
            switches: &[],
            loader: None,
            gap: Some(settings::UNTESTED),
        })
    }

    fn project_settings(&self, project: &Path) -> Vec<PathBuf> {
        vec![settings::project_file(project)]
    }

    fn inspect(&self, project: &Path) -> Inspection {
        settings::inspect(project)
    }
}
