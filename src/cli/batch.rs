//! `check --batch`: one JSON request a line in, one verdict a line out.

use std::io::{self, BufRead, Write};
use std::process::ExitCode;

use super::Outcome;
use super::setup::Setup;
use crate::{Context, Request};

#[derive(serde::Deserialize)]
struct Line {
    command: Option<String>,
    read: Option<String>,
    write: Option<String>,
    delete: Option<String>,
    fetch: Option<String>,
    tool: Option<String>,
    #[serde(default)]
    input: serde_json::Value,
    mode: Option<String>,
    cwd: Option<String>,
}

fn parse(line: &[u8], context: &Context) -> Result<(Request, Context), String> {
    let line: Line =
        serde_json::from_slice(line).map_err(|cause| format!("the line is no request: {cause}"))?;
    let requests = [
        line.command.map(Request::Command),
        line.read.map(|path| Request::Read(path.into())),
        line.write.map(|path| Request::Edit(path.into())),
        line.delete.map(|path| Request::Delete(path.into())),
        line.fetch.map(Request::Fetch),
        line.tool.map(|name| Request::tool(name, line.input)),
    ];
    let mut requests = requests.into_iter().flatten();
    let (Some(request), None) = (requests.next(), requests.next()) else {
        return Err("a request has exactly one of command, read, write, delete, fetch and tool".to_owned());
    };
    let context = line.mode.iter().fold(context.clone(), |context, mode| context.with_mode(mode));
    Ok((request, line.cwd.iter().fold(context, Context::with_cwd)))
}

pub fn run(setup: &Setup) -> Outcome {
    let mut output = io::stdout().lock();
    for line in io::stdin().lock().split(b'\n') {
        let answer = match parse(&line?, &setup.context) {
            Ok((request, context)) => serde_json::to_string(&setup.gate.check_in(&request, &context))?,
            Err(reason) => serde_json::json!({"decision": "deny", "reason": reason}).to_string(),
        };
        writeln!(output, "{answer}")?;
    }
    Ok(ExitCode::SUCCESS)
}
