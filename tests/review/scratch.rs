//! A throw-away home and workspace to run the binary in.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use tollgate::{Context, Decision, Policy, Request};

pub struct Scratch(TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(TempDir::new().unwrap());
        fs::create_dir_all(scratch.workspace().join(".git")).unwrap();
        scratch
    }

    pub fn home(&self) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("home")
    }

    pub fn workspace(&self) -> PathBuf {
        self.home().join("app")
    }

    /// Writes a file; a relative path starts from the workspace.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.workspace().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tollgate"));
        command.args(args).env_clear().env("HOME", self.home()).current_dir(self.workspace());
        command.stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The decision on a request in the batch form, given as its key and text.
    pub fn decide(&self, policy: &Policy, mode: &str, (key, text): (&str, &str)) -> Decision {
        let request = match key {
            "command" => Request::command(text),
            "read" => Request::Read(text.into()),
            "write" => Request::Edit(text.into()),
            "delete" => Request::Delete(text.into()),
            "fetch" => Request::Fetch(text.into()),
            "tool" => Request::tool(text, Value::Null),
            _ => panic!("`{key}` is no key of the batch form"),
        };
        policy
            .decide(&request, &Context::new(self.workspace()).with_home(self.home()).with_mode(mode))
            .decision()
    }
}
