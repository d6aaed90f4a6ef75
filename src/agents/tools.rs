//! The agents' tool calls as requests, for a host that judges them itself.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::input::Envelope;
use super::{claude, codex, copilot, cursor, gemini, opencode, pi, qwen};
use crate::{Call, Request};

/// The tools of one agent, with the meaning that tollgate's hook gives them.
///
/// ```
/// use serde_json::json;
/// use tollgate::{AgentTools, Request};
///
/// let call = AgentTools::ClaudeCode.requests("Read", &json!({"file_path": "a.rs"}), "/work/app")?;
/// assert_eq!(call.requests, [Request::Read("/work/app/a.rs".into())]);
/// # Ok::<(), tollgate::ToolError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AgentTools {
    /// `Bash`, `Read`, `Edit` and the others.
    ClaudeCode,
    /// `Bash`, `apply_patch` and the others, by the names that its hooks are given.
    Codex,
    /// `run_shell_command`, `read_file`, `replace` and the others.
    GeminiCli,
    /// `bash`, `view`, `apply_patch` and the others. An MCP tool, `SERVER-TOOL`, has a request for each dash at
    /// which the server's name may end.
    CopilotCli,
    /// `run_shell_command`, `read_file`, `edit` and the others.
    QwenCode,
    /// `Shell`, `Read`, `Write` and the others, by the names that its `preToolUse` hook is given.
    Cursor,
    /// `bash`, `read`, `apply_patch` and the others. Its name for an MCP tool does not show the server, so give
    /// that as `mcp__SERVER__TOOL`.
    OpenCode,
    /// `bash`, `read`, `edit` and the others.
    Pi,
}

/// What one tool call asks for. The strictest verdict on its requests is the call's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolRequests {
    /// Empty for a tool that only steers the conversation.
    pub requests: Vec<Request>,
    /// The working directory to judge them in, which a call can choose.
    pub cwd: PathBuf,
}

/// A tool call that cannot be understood, and so must be blocked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the call cannot be read: {}", crate::model::printable(.0))]
pub struct ToolError(String);

impl AgentTools {
    /// What a call of `tool` with the arguments `input` asks for, when it is made in the absolute folder
    /// `cwd`. A tool that tollgate does not know becomes a [`Request::Tool`].
    ///
    /// It is an error if an argument is missing or of another type, or if the call has the names of another
    /// agent's tools or arguments.
    pub fn requests(
        self,
        tool: &str,
        input: &Value,
        cwd: impl AsRef<Path>,
    ) -> Result<ToolRequests, ToolError> {
        let map = match self {
            Self::ClaudeCode => claude::tools::map,
            Self::Codex => codex::tools::map,
            Self::GeminiCli => gemini::tools::map,
            Self::CopilotCli => copilot::tools::map,
            Self::QwenCode => qwen::tools::map,
            Self::Cursor => cursor::tools::map,
            Self::OpenCode => opencode::tools::map,
            Self::Pi => pi::tools::map,
        };
        Envelope::new(tool, input, cwd.as_ref()).and_then(|envelope| map(&envelope)).map_err(ToolError)
    }

    /// The same as a [`Call`] for a gate, which allows it if the tool only steers the conversation. The arguments
    /// that its requests do not show, such as an edit's old and new text, are its details.
    pub fn call(self, tool: &str, input: &Value, cwd: impl AsRef<Path>) -> Result<Call, ToolError> {
        let ToolRequests { requests, cwd } = self.requests(tool, input, cwd)?;
        let is_shown = |value: &Value| {
            requests
                .iter()
                .any(|request| matches!(request, Request::Tool { .. }) || *value == *request.text())
        };
        let mut details = input.as_object().cloned().unwrap_or_default();
        details.retain(|_, value| !is_shown(value));
        let mut call = Call::new(requests).with_cwd(cwd).with_details(details);
        call.only_steers = call.requests().is_empty();
        Ok(call)
    }
}
