//! Qwen Code's hooks, which have Claude Code's shapes in the other order. `PermissionRequest` comes before a
//! prompt and can answer it. `PreToolUse` comes after that and sees every call, but can only object.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{settings, tools};
use crate::agents::answer::{Answer, Prompt};
use crate::agents::claude::{self, Claude, EVENTS};
use crate::agents::handler::Layout;
use crate::agents::hook::{Agent, ToolCall};
use crate::agents::input::{Envelope, optional, path_variable, writes_markdown_in};
use crate::agents::inspection::Inspection;
use crate::agents::managed::{Managed, system_folder};
use crate::agents::registration::{Form, HandlerTemplate, Registration, Start, emptied_variables};
use crate::discovery::{enclosing_workspace, other_worktrees};
use crate::{Request, Verdict};

pub struct Qwen;

/// A subagent may work in any worktree of the repository, and its messages name the session's folder all the
/// same. So its call must pass in each.
fn add_readings_in_worktrees(call: &mut ToolCall, envelope: &Envelope<'_>) -> Result<(), String> {
    for worktree in other_worktrees(enclosing_workspace(envelope.cwd)) {
        let there = tools::map(&Envelope { cwd: &worktree, ..*envelope })?;
        let folder = there.cwd.to_string_lossy();
        for request in there.requests {
            let request = match request {
                Request::Command(line) if there.cwd != call.cwd => {
                    let folder = shlex::try_quote(&folder).map_err(|cause| cause.to_string())?;
                    Request::Command(format!("cd {folder} || exit\n{line}"))
                }
                request => request,
            };
            if !call.requests.contains(&request) {
                call.requests.push(request);
            }
        }
    }
    Ok(())
}

impl Agent for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn folder(&self) -> Option<PathBuf> {
        settings::folder()
    }

    fn sessions(&self) -> Option<PathBuf> {
        Some(path_variable("QWEN_RUNTIME_DIR").or_else(|| self.folder())?.join("projects"))
    }

    /// `auto-edit` is not `accept_edits`, which would also answer the prompts for commands that write.
    fn decode(&self, message: &Value, _chosen_mode: Option<&str>) -> Result<ToolCall, String> {
        let envelope = Envelope::read(message, EVENTS)?;
        let is_before_prompt = claude::is_permission_request(message);
        let mut call = ToolCall::from(tools::map(&envelope)?);
        envelope.cwd.clone_into(&mut call.project);
        if optional(message, "agent_id")?.is_some() {
            add_readings_in_worktrees(&mut call, &envelope)?;
        }
        call.mode = match optional(message, "permission_mode")? {
            Some("plan") => "plan",
            // What Qwen Code asks even there is not for a built-in mode to answer.
            Some("yolo") if !is_before_prompt => "bypass",
            _ => "default",
        };
        call.needs_owner = is_before_prompt && settings::may_ask(&call.requests, &call.project);
        let memory = settings::memory_folders(&call.project);
        call.is_own_note = memory.iter().any(|folder| writes_markdown_in(&call.requests, folder));
        Ok(call)
    }

    /// Nothing tells `PreToolUse` whether the session is headless.
    fn prompt(&self, message: &Value, _verdicts: &[Verdict]) -> Prompt {
        if claude::is_permission_request(message) { Prompt::Shown } else { Prompt::Uncertain }
    }

    fn command_variable(&self) -> &'static str {
        "QWEN_CODE"
    }

    fn encode(&self, message: &Value, answer: &Answer) -> Option<Value> {
        Claude.encode(message, answer)
    }

    fn encode_failure(&self, message: &Value, why: &str) -> Option<Value> {
        Claude.encode_failure(message, why)
    }

    /// There is no fail-closed flag, and only status 2 with a message blocks. The timeout, in milliseconds, is
    /// long because it lets the call through.
    fn registration(&self) -> Registration {
        Registration {
            file: settings::user_file(),
            events: EVENTS,
            form: Form::Shared(HandlerTemplate {
                layout: Layout::Grouped,
                flags: json!({"timeout": 600_000, "env": emptied_variables()}),
                start: Start::Shell { suffix: " || { echo 'tollgate: the call is blocked' >&2; exit 2; }" },
            }),
            next_step: None,
        }
    }

    fn managed(&self) -> Option<Managed> {
        Some(Managed {
            folder: system_folder(settings::SYSTEM_FOLDERS),
            file: "settings.json",
            switches: &[("disableAllHooks", false)],
            loader: None,
            gap: Some(
                "Qwen Code skips a managed hook under --bare and --safe-mode, which a project's .env can switch \
                 on, and where a user moves the system's settings",
            ),
        })
    }

    fn project_settings(&self, project: &Path) -> Vec<PathBuf> {
        [settings::dotenv_files(project), vec![settings::project_file(project)]].concat()
    }

    fn inspect(&self, project: &Path) -> Inspection {
        settings::inspect(project)
    }
}
