//! Codex's tools, as requests.

use std::path::Path;

use serde_json::Value;

use super::patch;
use crate::Request;
use crate::agents::ToolRequests;
use crate::agents::input::{ACTING_TOOLS, Envelope, optional, readings, required};

/// Tools that only steer the conversation. A subagent's own calls come to the hook one by one.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "close_agent", "create_goal", "followup_task", "get_goal", "interrupt_agent", "list_agent_models",
    "list_agents", "list_mcp_resource_templates", "list_mcp_resources", "request_user_input", "resume_agent",
    "send_input", "send_message", "spawn_agent", "tool_search", "update_goal", "update_plan", "wait",
    "wait_agent",
];

/// A hook is given a tool's namespace and name as one word.
const BOOKKEEPING_NAMESPACES: [&str; 2] = ["collaboration", "multi_agent_v1"];
const CLOCK_TOOLS: [&str; 2] = ["clockcurr_time", "clocksleep"];

/// What the call asks for. It is an error if it has the names of another agent's tools or fields.
pub fn map(envelope: &Envelope<'_>) -> Result<ToolRequests, String> {
    refuse_other_agents(envelope)?;
    let Envelope { tool, input, cwd } = *envelope;
    Ok(ToolRequests { requests: requests(tool, input, cwd)?, cwd: cwd.to_owned() })
}

/// What a tool call made in `cwd` asks for; nothing, if the tool is bookkeeping.
pub fn requests(tool: &str, input: &Value, cwd: &Path) -> Result<Vec<Request>, String> {
    Ok(match tool {
        "Bash" => vec![Request::command(required(input, "command")?)],
        "apply_patch" => patch::requests(required(input, "command")?, cwd)?,
        "view_image" => readings(cwd, required(input, "path")?).into_iter().map(Request::Read).collect(),
        // The terminal may hold a shell or anything else, so the text must pass as both.
        "write_stdin" => {
            let typed = optional(input, "chars")?.map(Request::command);
            typed.into_iter().chain([Request::tool(tool, input.clone())]).collect()
        }
        _ if is_bookkeeping(tool) => Vec::new(),
        _ => vec![Request::tool(tool, input.clone())],
    })
}

fn is_bookkeeping(tool: &str) -> bool {
    let name = BOOKKEEPING_NAMESPACES.iter().find_map(|namespace| tool.strip_prefix(namespace));
    BOOKKEEPING.contains(&name.unwrap_or(tool)) || CLOCK_TOOLS.contains(&tool)
}

fn refuse_other_agents(envelope: &Envelope<'_>) -> Result<(), String> {
    match envelope.tool {
        "Bash" | "apply_patch" => envelope.refuse_unread_fields(&["command"]),
        "view_image" => envelope.refuse_unread_fields(&["path"]),
        "run_shell_command" => envelope.refuse_tools(ACTING_TOOLS),
        _ => envelope.refuse_capitalised_tools(),
    }
}
