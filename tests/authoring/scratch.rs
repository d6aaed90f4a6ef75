//! A throw-away home folder with a project in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub use crate::support::{Run, Scratch, TOLLGATE};

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

impl Run {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self::laid_out("home", "home/project")
    }

    /// With this text in `p.policy`.
    pub fn with(policy: &str) -> Self {
        let scratch = Self::new();
        scratch.write("p.policy", policy);
        scratch
    }

    /// Writes the file, and gives its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        self.write(name, content).path(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A command that finds the built binary on its path.
    pub fn command(&self, program: &str) -> Command {
        let inherited = env::var_os("PATH").unwrap();
        let folders = [Path::new(TOLLGATE).parent().unwrap().to_owned()]
            .into_iter()
            .chain(env::split_paths(&inherited));
        let mut command = self.program(program);
        command.env("PATH", env::join_paths(folders).unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    /// Runs tollgate with these words.
    pub fn run(&self, words: &str) -> Run {
        Run::of(self.command(TOLLGATE).args(words.split(' ')))
    }
}
