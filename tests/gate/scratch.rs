//! A throw-away home and workspace, with gates and servers in them.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tollgate::{Answer, Approver, Context, Decision, Gate, GateBuilder, Outcome, Policy, Request};

pub const MEMORY: &str = "home/.local/state/tollgate/approvals.ron";

pub struct Scratch {
    root: PathBuf,
    notices: Arc<Mutex<Vec<String>>>,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["home/.local/state/tollgate", "project/.git", "project/src", "other"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        Self { root, notices: Arc::default(), _folder: folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn context(&self) -> Context {
        Context::new(self.path("project")).with_home(self.path("home"))
    }

    /// A gate whose cards wait for an answer by id.
    pub fn builder(&self, policy: &str) -> GateBuilder {
        let policy = Policy::builder().starter().text("test", policy).build().unwrap();
        self.listening(Gate::builder(policy, self.context())).approver(Approver::deferred(|_| Ok(())))
    }

    pub fn listening(&self, builder: GateBuilder) -> GateBuilder {
        let notices = self.notices.clone();
        builder.notices(move |notice| notices.lock().unwrap().push(notice.to_owned()))
    }

    pub fn notices(&self) -> Vec<String> {
        self.notices.lock().unwrap().clone()
    }

    /// The same with the memory that the command line uses.
    pub fn gate(&self, policy: &str) -> Gate {
        self.builder(policy).memory(self.path(MEMORY)).build().unwrap()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.path("home")).env("PATH", std::env::var_os("PATH").unwrap());
        command.current_dir(self.path("project"));
        command
    }

    /// The exit status, and all that was printed.
    pub fn tollgate(&self, arguments: &[&str]) -> (i32, String) {
        let output = self.program(env!("CARGO_BIN_EXE_tollgate")).args(arguments).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    pub fn serve(&self, arguments: &[&str]) -> Server {
        let mut command = self.program(env!("CARGO_BIN_EXE_tollgate"));
        command.arg("serve").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut server = Server { output: BufReader::new(child.stdout.take().unwrap()), child };
        assert_eq!(server.receive()["version"], 1);
        server
    }

    pub fn log(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[track_caller]
pub fn answer(gate: &Gate, request: Request, answer: Answer) -> Outcome {
    let pending = gate.request_async(request);
    gate.answer(pending.card().expect("a card").id(), answer).unwrap();
    pending.wait()
}

pub fn run(command: &str) -> Request {
    Request::command(command)
}

pub fn decide(gate: &Gate, command: &str) -> Decision {
    gate.check(&run(command)).decision()
}

pub struct Server {
    pub child: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    pub fn send(&mut self, line: impl std::fmt::Display) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn call(&mut self, line: impl std::fmt::Display) -> Value {
        self.send(line);
        self.receive()
    }

    /// Makes a request that is asked, and gives its card's id.
    pub fn ask(&mut self, id: &str, command: &str) -> Value {
        let reply = self.call(json!({"id": id, "type": "decide", "request": {"command": command}}));
        assert_eq!((&reply["id"], &reply["type"]), (&json!(id), &json!("card")), "{reply}");
        reply["card"]["id"].clone()
    }

    /// The outcome that comes before or after an `ok`.
    pub fn outcome(&mut self) -> Value {
        let mut replies = [self.receive(), self.receive()];
        replies.sort_by_key(|reply| reply["type"].to_string());
        assert_eq!((&replies[0]["type"], &replies[1]["type"]), (&json!("ok"), &json!("outcome")));
        replies[1].clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}
