//! Gemini CLI's plan file.
//!
//! In its plan mode, a relative path starts from the folder for plans, and in its other modes from the
//! project. The hook is not told the mode. So where it takes a call for the plan, it also makes the path
//! absolute, and the call then means the same in every mode.

use std::path::Path;

use serde_json::Value;

use super::tools;
use crate::Request;
use crate::agents::hook::ToolCall;
use crate::agents::input::{Envelope, path_variable, required, writes_markdown_in, written_markdown};

/// The call of `write_file` or `replace`.
pub fn decode(
    envelope: &Envelope<'_>,
    project: &Path,
    chosen_mode: Option<&str>,
) -> Result<ToolCall, String> {
    let Envelope { tool, input, cwd } = *envelope;
    let in_project = || Ok::<_, String>(ToolCall::new(tools::requests(tool, input, cwd)?, cwd));
    let Some(folder) = path_variable("GEMINI_PLANS_DIR") else { return in_project() };
    let is_plan = |requests: &[Request]| writes_markdown_in(requests, &folder);
    let path = required(input, "file_path")?;
    let write = if tool == "replace" { Request::Edit } else { Request::Create };
    let as_named: Vec<_> = tools::paths(cwd, path)?.into_iter().map(write).collect();
    let in_plans: Vec<_> = tools::paths(&folder, path)?.into_iter().map(write).collect();
    let is_named_plan = is_plan(&as_named);
    let as_plan = if is_named_plan { as_named } else { in_plans };
    let Some(plan) = written_markdown(&as_plan).filter(|_| is_plan(&as_plan)).map(Path::to_owned) else {
        return in_project();
    };
    let is_known_plan = plan.exists() && !cwd.join(path).exists();
    if is_named_plan || is_known_plan || chosen_mode == Some("plan") {
        let mut call = ToolCall::new(as_plan, cwd);
        call.is_own_note = true;
        call.pinned_input = Path::new(path).is_relative().then(|| with_path(input, &plan));
        return Ok(call);
    }
    let mut call = in_project()?;
    // A project can keep its plans among its own files.
    if folder.starts_with(project) {
        call.requests.extend(as_plan);
    }
    call.advice = Some(format!("If this is the plan, give its whole path: {}", plan.display()));
    Ok(call)
}

fn with_path(input: &Value, file: &Path) -> Value {
    let mut fields = input.as_object().cloned().unwrap_or_default();
    fields.insert("file_path".to_owned(), file.to_string_lossy().into());
    fields.into()
}
