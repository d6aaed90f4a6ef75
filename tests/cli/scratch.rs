//! A throw-away home with a repository in it, and what a run of the binary gave.

use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use crate::support::TOLLGATE;
pub use crate::support::{Run, Scratch};

pub fn sample(name: &str) -> String {
    format!("{}/tests/cli/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self::laid_out("home", "project");
        fs::create_dir(scratch.path(".git")).unwrap();
        scratch
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.program(TOLLGATE);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Run {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "no {text:?} in\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn warns(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "no {text:?} in {self:#?}");
        self
    }

    /// It gave no answer, and said why.
    #[track_caller]
    pub fn fails(&self, cause: &str) -> &Self {
        assert_eq!(self.stdout, "");
        self.exits(2).warns(cause)
    }
}

pub const ALLOW: i32 = 0;
pub const DENY: i32 = 1;
pub const ASK: i32 = 3;

/// The text as other editors and systems would write it.
pub fn ways_to_save(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        text.trim_end().into(),
        text.replace(' ', "\t").into(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ]
}
