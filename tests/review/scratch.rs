//! A throw-away home and workspace to run the binary in.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;
use tollgate::{Context, Decision, Policy, Request};

use crate::support::TOLLGATE;
pub use crate::support::{Run, Scratch};

impl Run {
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self::laid_out("home", "home/app");
        fs::create_dir(scratch.path(".git")).unwrap();
        scratch
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(TOLLGATE);
        command.args(args).stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// The decision on a request in the batch form, given as its key and text. A tool's input follows its name.
    pub fn decide(&self, policy: &Policy, mode: &str, (key, text): (&str, &str)) -> Decision {
        let request = match key {
            "command" => Request::command(text),
            "read" => Request::Read(text.into()),
            "write" => Request::Edit(text.into()),
            "delete" => Request::Delete(text.into()),
            "fetch" => Request::Fetch(text.into()),
            "tool" => {
                let (name, input) = text.split_once(' ').unwrap_or((text, "null"));
                Request::tool(name, input.parse().unwrap())
            }
            _ => panic!("`{key}` is no key of the batch form"),
        };
        policy
            .decide(
                &request,
                &Context::new(&self.project).with_home(&self.home).with_mode(mode).with_confinement(),
            )
            .decision()
    }
}
