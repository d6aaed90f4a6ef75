//! A small agent with create, edit, delete and run tools, in a temporary folder. It walks through normal
//! mode, yolo, an allowlist and delete protection.
//!
//! `cargo run --example small_agent` plays a scripted owner; add `-- --ask` to answer on the terminal.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use tollgate::{Answer, Approver, Context, Gate, Operation, PermissionOptions, Request};

enum Tool {
    Create(&'static str, &'static str),
    Edit(&'static str, &'static str),
    Delete(&'static str),
    Run(&'static str),
}

impl Tool {
    fn request(&self) -> Request {
        match *self {
            Self::Create(path, _) => Request::Create(path.into()),
            Self::Edit(path, _) => Request::Edit(path.into()),
            Self::Delete(path) => Request::Delete(path.into()),
            Self::Run(command) => Request::command(command),
        }
    }

    fn perform(&self, folder: &Path) -> io::Result<()> {
        match *self {
            Self::Create(path, text) => fs::write(folder.join(path), text),
            Self::Edit(path, text) => {
                fs::File::options().append(true).open(folder.join(path))?.write_all(text.as_bytes())
            }
            Self::Delete(path) => fs::remove_file(folder.join(path)),
            Self::Run(command) => {
                Command::new("sh").args(["-c", command]).current_dir(folder).output().map(drop)
            }
        }
    }
}

/// Every tool call goes through the gate, and a refusal goes back to the agent as text.
fn call(gate: &Gate, tool: &Tool, out: &mut impl Write) -> io::Result<()> {
    let outcome = gate.request(tool.request());
    if outcome.is_allowed() {
        tool.perform(gate.context().workspace())?;
    }
    let asked = if outcome.answer().is_some() { "asked" } else { "unasked" };
    writeln!(out, "  {} {asked} `{}`: {}", outcome.decision(), tool.request().text(), outcome.reason())
}

/// An owner who lets files be created and edited, and nothing else.
pub fn scripted_owner() -> Approver {
    Approver::blocking(|card| {
        let writes = |operation| matches!(operation, Operation::CreateFile | Operation::EditFile);
        let agrees = card.items().iter().all(|item| writes(item.operation()));
        Ok(if agrees { Answer::Once } else { Answer::no("leave that to me") })
    })
}

/// Works in `folder`, and says what became of each call.
pub fn run(folder: &Path, owner: Approver, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    use Tool::{Create, Delete, Edit, Run};

    let normal = PermissionOptions::new().permission_callback(owner).command_denylist(["rm -rf"]);
    let yolo = normal.clone().yolo_mode(true);
    let stages = [
        (
            "normal mode",
            normal,
            vec![Run("ls"), Create("notes", "one\n"), Edit("notes", "two\n"), Run("touch early")],
        ),
        (
            "yolo",
            yolo.clone(),
            vec![Create("draft", "x\n"), Run("cp notes copy"), Run("ls && rm -f -r copy")],
        ),
        (
            "an allowlist",
            yolo.clone().command_allowlist(["mkdir"]),
            vec![Run("mkdir out"), Run("mkdir a; touch b")],
        ),
        ("delete protection", yolo.clone(), vec![Delete("notes"), Run("rm notes")]),
        ("no delete protection", yolo.delete_file_protection(false), vec![Delete("draft")]),
    ];
    for (name, options, tools) in stages {
        writeln!(out, "{name}")?;
        let gate = options.gate(Context::new(folder))?.build()?;
        tools.iter().try_for_each(|tool| call(&gate, tool, out))?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let owner = if env::args().any(|word| word == "--ask") { Approver::terminal() } else { scripted_owner() };
    run(tempfile::tempdir()?.path(), owner, &mut io::stdout())
}
