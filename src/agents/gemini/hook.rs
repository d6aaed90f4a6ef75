//! Gemini CLI's `BeforeTool` hook. It names no mode, and no answer of its can skip or force a prompt
//! dependably, so what must be asked is denied.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{plan, settings, tools};
use crate::agents::answer::{Answer, Prompt};
use crate::agents::handler::Layout;
use crate::agents::hook::{Agent, ToolCall};
use crate::agents::input::{Envelope, path_variable, required};
use crate::agents::inspection::Inspection;
use crate::agents::managed::{Managed, system_folder};
use crate::agents::registration::{Form, HandlerTemplate, Registration, Start, emptied_variables};
use crate::{Request, Verdict};

const BEFORE_TOOL: &str = "BeforeTool";
pub const EVENTS: &[&str] = &[BEFORE_TOOL];

pub struct Gemini;

/// The call of one of Gemini CLI's own tools.
fn built_in_call(
    envelope: &Envelope<'_>,
    project: &Path,
    chosen_mode: Option<&str>,
) -> Result<ToolCall, String> {
    if matches!(envelope.tool, "write_file" | "replace") {
        tools::refuse_other_agents(envelope)?;
        return plan::decode(envelope, project, chosen_mode);
    }
    tools::map(envelope).map(ToolCall::from)
}

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn folder(&self) -> Option<PathBuf> {
        settings::folder()
    }

    fn decode(&self, message: &Value, chosen_mode: Option<&str>) -> Result<ToolCall, String> {
        let envelope = Envelope::read(message, EVENTS)?;
        let project = path_variable("GEMINI_PROJECT_DIR").unwrap_or_else(|| envelope.cwd.to_owned());
        let call = match message.get("mcp_context").filter(|mcp| !mcp.is_null()) {
            Some(mcp) => {
                // Spelled as the other agents spell it, so that one rule serves all.
                let name = format!("mcp__{}__{}", required(mcp, "server_name")?, required(mcp, "tool_name")?);
                ToolCall::new(vec![Request::tool(name, envelope.input.clone())], envelope.cwd)
            }
            None => built_in_call(&envelope, &project, chosen_mode)?,
        };
        Ok(ToolCall { project, ..call })
    }

    fn prompt(&self, _message: &Value, _verdicts: &[Verdict]) -> Prompt {
        Prompt::never("Gemini CLI")
    }

    fn command_variable(&self) -> &'static str {
        "GEMINI_CLI"
    }

    fn encode(&self, _message: &Value, answer: &Answer) -> Option<Value> {
        match answer {
            Answer::NoOpinion => None,
            Answer::Rewrite(input) => {
                Some(json!({"hookSpecificOutput": {"hookEventName": BEFORE_TOOL, "tool_input": input}}))
            }
            Answer::Allow(reason) => Some(json!({"decision": "allow", "reason": reason})),
            Answer::Ask(reason) | Answer::Deny(reason) => Some(json!({"decision": "deny", "reason": reason})),
        }
    }

    /// There is no fail-closed flag. The shell turns a crash into the status that blocks, and the
    /// timeout, in milliseconds, is long because it lets the call through.
    fn registration(&self) -> Registration {
        Registration {
            file: settings::user_file(),
            events: EVENTS,
            form: Form::Shared(HandlerTemplate {
                layout: Layout::Grouped,
                flags: json!({"timeout": 600_000, "env": emptied_variables()}),
                start: Start::Shell { suffix: " || exit 2" },
            }),
            next_step: None,
        }
    }

    fn own_files(&self, handler: &Value) -> Vec<(PathBuf, Value)> {
        settings::extension_files(handler)
    }

    fn managed(&self) -> Option<Managed> {
        Some(Managed {
            folder: system_folder(settings::SYSTEM_SETTINGS_FOLDERS),
            file: "settings.json",
            switches: &[("hooksConfig.enabled", true)],
            loader: None,
            gap: Some(
                "Gemini CLI skips a managed hook in a folder that it does not trust, and where a user or a \
                 trusted project lists it in `hooksConfig.disabled` or moves the system's settings",
            ),
        })
    }

    fn rejection(&self, text: &str) -> Option<String> {
        settings::rejection(text)
    }

    fn project_settings(&self, project: &Path) -> Vec<PathBuf> {
        [settings::dotenv_files(project), vec![project.join(".gemini/settings.json")]].concat()
    }

    fn inspect(&self, project: &Path) -> Inspection {
        settings::inspect(project)
    }
}
