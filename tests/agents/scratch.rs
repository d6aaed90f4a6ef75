//! A throw-away home with a project in it, and what a hook says there.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::TOLLGATE;
pub use crate::support::{Run, Scratch};

pub const RECORDED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/recorded");

impl Scratch {
    pub fn new(policy: &str) -> Self {
        let scratch = Self::laid_out("home", "home/project");
        scratch.write("sub/readme.txt", "").set_policy(policy);
        scratch
    }

    pub fn set_policy(&self, policy: &str) {
        self.write("~/.config/tollgate/mine.policy", policy);
    }

    pub fn with_variable(mut self, name: &'static str, path: &str) -> Self {
        self.variables.push((name, self.path(path)));
        self
    }

    /// Makes the project a repository with a linked worktree, as git lays them out.
    pub fn add_worktree(&self, folder: &str) {
        let (record, link) = (self.path(".git/worktrees/tree"), format!("{folder}/.git"));
        self.write(".git/HEAD", "ref: refs/heads/main\n").write(".git/worktrees/tree/commondir", "../..\n");
        self.write(".git/worktrees/tree/gitdir", format!("{}\n", self.path(&link).display()));
        self.write(&link, format!("gitdir: {}\n", record.display()));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A recorded file, as if it had been recorded in this home.
    pub fn recorded(&self, name: &str) -> String {
        fs::read_to_string(format!("{RECORDED}/{name}"))
            .unwrap()
            .replace("/home/dev", self.home.to_str().unwrap())
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(TOLLGATE);
        command.args(arguments.split(' ')).env("PATH", std::env::var_os("PATH").unwrap());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        Run::fed(&mut self.command(arguments), input.as_ref())
    }

    /// Gives `hook AGENT…` a recorded message of that agent's with these fields replaced.
    pub fn hook(&self, arguments: &str, fields: Value) -> Run {
        let name = match arguments.split(' ').next() {
            Some("claude") => "claude-pretooluse-bash.json",
            Some("codex") => "codex-pretooluse-bash.json",
            Some("copilot") => "copilot-pretooluse-bash.json",
            Some("qwen") => "qwen-permissionrequest-run-shell-command.json",
            _ => "gemini-beforetool-run-shell-command.json",
        };
        let mut message: Value = serde_json::from_str(&self.recorded(name)).unwrap();
        if name.starts_with("qwen") {
            message["hook_event_name"] = "PreToolUse".into();
        }
        for (key, value) in fields.as_object().unwrap() {
            let key = match key.as_str() {
                "tool_name" if name.starts_with("copilot") => "toolName",
                "tool_input" if name.starts_with("copilot") => "toolArgs",
                key => key,
            };
            message[key] = value.clone();
        }
        self.pipe(&format!("hook {arguments}"), message.to_string())
    }

    pub fn call(&self, arguments: &str, tool: &str, input: Value) -> String {
        self.hook(arguments, json!({"tool_name": tool, "tool_input": input})).decision()
    }

    pub fn shell(&self, arguments: &str, command: &str) -> Run {
        self.hook(arguments, json!({"tool_input": {"command": command}}))
    }
}

impl Run {
    pub fn fed(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        // Bad usage ends the program before it reads.
        let _ = child.stdin.take().unwrap().write_all(input);
        child.wait_with_output().unwrap().into()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"))
    }

    /// The decision in any agent's shape, `silent`, or `blocked` for the failure that all honour.
    pub fn decision(&self) -> String {
        if self.code == 2 && self.stdout.is_empty() && !self.stderr.is_empty() {
            return "blocked".to_owned();
        }
        assert_eq!(self.code, 0, "{self:#?}");
        if self.stdout.is_empty() {
            return "silent".to_owned();
        }
        let places = [
            "/hookSpecificOutput/permissionDecision",
            "/hookSpecificOutput/decision/behavior",
            "/decision",
            "/permissionDecision",
            "/permission",
        ];
        places.iter().find_map(|place| self.json().pointer(place)?.as_str().map(str::to_owned)).unwrap()
    }

    #[track_caller]
    pub fn says(&self, code: i32, text: &str) -> &Self {
        assert!(
            self.code == code && (self.stdout.contains(text) || self.stderr.contains(text)),
            "no {text:?} in {self:#?}"
        );
        self
    }
}
