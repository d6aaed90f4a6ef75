//! A throw-away home folder with a project in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

pub const TOLLGATE: &str = env!("CARGO_BIN_EXE_tollgate");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Scratch {
    _folder: TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let project = home.join("project");
        fs::create_dir(&project).unwrap();
        Self { _folder: folder, home, project }
    }

    /// With this text in `p.policy`.
    pub fn with(policy: &str) -> Self {
        let scratch = Self::new();
        scratch.write("p.policy", policy);
        scratch
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.project.join(name)).unwrap()
    }

    /// A command that sees none of this machine's settings, and finds the built binary on its path.
    pub fn command(&self, program: &str) -> Command {
        let inherited = env::var_os("PATH").unwrap();
        let folders = [Path::new(TOLLGATE).parent().unwrap().to_owned()]
            .into_iter()
            .chain(env::split_paths(&inherited));
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.home).env("PATH", env::join_paths(folders).unwrap());
        command.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.project);
        command
    }

    /// Runs tollgate with these words.
    pub fn run(&self, words: &str) -> Ran {
        Ran::of(self.command(TOLLGATE).args(words.split(' ')))
    }
}
