//! A small agent with create, edit, delete and run tools, in a temporary folder. It walks through normal
//! mode, yolo, an allowlist, delete protection and confinement.
//!
//! `cargo run --example small_agent` plays a scripted owner; add `-- --ask` to answer on the terminal. It confines
//! commands with the binary that `cargo build` makes. Without that, they are asked.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use tollgate::{
    Answer, Approver, Call, Context, Gate, Operation, Outcome, PermissionOptions, Policy, Request,
};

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

    /// The request, with what it would write for the owner to see.
    fn call(&self) -> Call {
        let call = Call::from(self.request());
        match *self {
            Self::Create(_, text) => call.with_detail("content", text),
            Self::Edit(_, text) => {
                call.with_detail("diff", text.lines().map(|line| format!("+{line}\n")).collect::<String>())
            }
            Self::Delete(_) | Self::Run(_) => call,
        }
    }

    fn perform(&self, gate: &Gate, outcome: &Outcome) -> io::Result<()> {
        let folder = gate.context().workspace().to_owned();
        match *self {
            Self::Create(path, text) => fs::write(folder.join(path), text),
            Self::Edit(path, text) => {
                fs::File::options().append(true).open(folder.join(path))?.write_all(text.as_bytes())
            }
            Self::Delete(path) => fs::remove_file(folder.join(path)),
            // The gate gives the command, which runs confined if its verdict says so.
            Self::Run(_) => {
                gate.command(&self.request(), outcome).map_err(io::Error::other)?.output().map(drop)
            }
        }
    }
}

/// Every tool call goes through the gate, and a refusal goes back to the agent as text.
fn call(gate: &Gate, tool: &Tool, out: &mut impl Write) -> io::Result<()> {
    let outcome = gate.submit(tool.call(), &gate.context()).wait();
    if outcome.is_allowed() {
        tool.perform(gate, &outcome)?;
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

/// Lets a script that nobody has read run unasked. The `tollgate` binary has the kernel hold it to the policy.
pub fn run_confined(
    folder: &Path,
    tollgate: &Path,
    owner: Approver,
    out: &mut impl Write,
) -> Result<(), Box<dyn Error>> {
    fs::write(folder.join("key"), "private\n")?;
    let policy = Policy::builder().starter().text("example", "fence \"./key\"").build()?;
    let context = Context::new(folder).with_mode("confined");
    let gate = Gate::builder(policy, context).approver(owner).confining(tollgate).build()?;
    writeln!(out, "confinement")?;
    let script = Tool::Create("build.sh", "echo built > result\ncat key >> result\n");
    for tool in [script, Tool::Run("sh build.sh"), Tool::Run("sh build.sh; git push")] {
        call(&gate, &tool, out)?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let owner = if env::args().any(|word| word == "--ask") { Approver::terminal() } else { scripted_owner() };
    run(tempfile::tempdir()?.path(), owner.clone(), &mut io::stdout())?;
    let tollgate = env::current_exe()?.with_file_name("../tollgate");
    run_confined(tempfile::tempdir()?.path(), &tollgate, owner, &mut io::stdout())
}
