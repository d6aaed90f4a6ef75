//! A throw-away home with a repository in it, and what a run of the binary gave.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Scratch {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn sample(name: &str) -> String {
    format!("{}/tests/cli/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let scratch = Self { root: folder.path().canonicalize().unwrap(), _folder: folder };
        fs::create_dir_all(scratch.path(".git")).unwrap();
        fs::create_dir_all(scratch.path("~/")).unwrap();
        scratch
    }

    /// A path in the repository or, after `~/`, in the home.
    pub fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("~/") {
            Some(rest) => self.root.join("home").join(rest),
            None => self.root.join("project").join(name),
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_tollgate")));
        command.args(arguments).env_clear().env("HOME", self.path("~/")).current_dir(self.path(""));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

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
