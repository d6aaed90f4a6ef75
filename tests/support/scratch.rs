//! A throw-away home and project to run programs in. Each suite adds its own methods in its `scratch.rs`.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

pub const TOLLGATE: &str = env!("CARGO_BIN_EXE_tollgate");

pub struct Scratch {
    pub home: PathBuf,
    pub project: PathBuf,
    /// The whole environment of the programs that are run.
    pub variables: Vec<(&'static str, PathBuf)>,
    _folder: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    /// Makes the two folders at these places in a new temporary one.
    pub fn laid_out(home: &str, project: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("tollgate-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let [home, project] = [home, project].map(|name| root.join(name));
        fs::create_dir_all(&home).unwrap();
        fs::create_dir_all(&project).unwrap();
        Self { variables: vec![("HOME", home.clone())], home, project, _folder: folder }
    }

    /// A path in the project or, after `~/`, in the home.
    pub fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("~/").map_or_else(|| self.project.join(name), |rest| self.home.join(rest))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// A command that starts in the project, and sees none of this machine's settings.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables.clone()).current_dir(&self.project);
        command
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}
