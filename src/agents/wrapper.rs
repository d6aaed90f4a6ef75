//! The wrapper through which an agent runs its commands, and what the hook leaves for it.
//!
//! The wrapper is a short script in tollgate's state folder, which calls the hook's own command line with
//! `--shell`. It cannot ask anyone, and does not know the agent's mode. So for each line the hook leaves a
//! [`Pass`] in that folder, where no confined command can write. A line without one runs confined.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::hook::Agent;
use crate::atomic_file;
use crate::gate::private_file;

const FILE_NAME: &str = "tollgate-shell";
const PASSES_FOLDER: &str = "passes";
/// The passes of a session that has judged no line for this long are deleted.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// OpenCode starts its shell for the owner's terminals too.
const SHELL_SCRIPT: &str = r#"[ $# = 2 ] && [ "$1" = -c ] && exec HOOK --shell "$2"
[ $# = 0 ] && [ -t 0 ] && exec "${SHELL:-/bin/sh}"
echo "tollgate: this shell only takes -c COMMAND" >&2
exit 2
"#;

pub struct Wrapper {
    state_folder: PathBuf,
    /// It stands in for a shell, and so is given `-c` before the script.
    is_shell: bool,
}

/// Where and how the hook judged a line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pass {
    pub version: u32,
    pub project: PathBuf,
    pub cwd: PathBuf,
    pub mode: String,
    /// The agent's id for the call.
    pub call: Option<String>,
    /// The line gets to the wrapper only if the owner or a rule lets it run outside.
    pub is_outside: bool,
}

impl Pass {
    pub const VERSION: u32 = 1;
}

impl Wrapper {
    pub fn in_folder(state_folder: PathBuf) -> Self {
        Self { state_folder, is_shell: false }
    }

    /// The wrapper that an agent's plugin makes its shell.
    pub fn shell(state_folder: &Path, agent: &str) -> Self {
        Self { state_folder: state_folder.join(agent), is_shell: true }
    }

    pub fn for_agent(state_folder: PathBuf, agent: &dyn Agent) -> Self {
        if agent.has_plugin() {
            Self::shell(&state_folder, agent.name())
        } else {
            Self::in_folder(state_folder)
        }
    }

    /// The wrapper of tollgate's that a setting with this value names.
    pub fn named_by(value: &str) -> Option<Self> {
        let path = Some(Path::new(value)).filter(|path| path.is_absolute() && path.ends_with(FILE_NAME))?;
        Some(Self::in_folder(path.parent()?.to_owned()))
    }

    pub fn path(&self) -> PathBuf {
        self.state_folder.join(FILE_NAME)
    }

    /// The script that goes with a hook of these words.
    fn script(&self, hook: &[String]) -> Option<String> {
        let line = shlex::try_join(hook.iter().map(String::as_str)).ok()?;
        let run = if self.is_shell { SHELL_SCRIPT } else { "exec HOOK --shell \"$1\"\n" };
        Some(format!("#!/bin/sh\n{}", run.replace("HOOK", &line)))
    }

    /// Whether the file is that script, and can be run.
    pub fn is_installed_for(&self, hook: &[String]) -> bool {
        let can_run = fs::metadata(self.path()).is_ok_and(|file| file.permissions().mode() & 0o100 != 0);
        can_run && private_file::read_text(&self.path()).is_ok_and(|text| Some(text) == self.script(hook))
    }

    pub fn install(&self, hook: &[String]) -> io::Result<()> {
        let script = self.script(hook).ok_or_else(|| io::Error::other("an option holds a NUL"))?;
        DirBuilder::new().recursive(true).mode(0o700).create(&self.state_folder)?;
        atomic_file::write(&self.path(), script.as_bytes(), 0o700)?;
        fs::set_permissions(self.path(), fs::Permissions::from_mode(0o700))
    }

    pub fn uninstall(&self) -> io::Result<()> {
        let passes = self.state_folder.join(PASSES_FOLDER);
        if passes.exists() {
            fs::remove_dir_all(passes)?;
        }
        fs::remove_file(self.path())
    }

    /// Files are named by hashes, since a command may hold credentials.
    fn pass_file(&self, session: &str, command: &str) -> PathBuf {
        let name = |text: &str| blake3::hash(text.as_bytes()).to_hex().to_string();
        self.state_folder.join(PASSES_FOLDER).join(name(session)).join(name(command))
    }

    /// Replaces any earlier pass for the line.
    pub fn leave(&self, session: &str, command: &str, pass: &Pass) -> io::Result<()> {
        let file = self.pass_file(session, command);
        let folder = atomic_file::folder_of(&file)?;
        if !folder.exists() {
            self.delete_old_sessions();
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        atomic_file::write(&file, &serde_json::to_vec(pass)?, atomic_file::PRIVATE)
    }

    /// The pass for the line. It lets the line outside once, and only in the folder that it was judged for.
    pub fn take(&self, session: &str, command: &str, cwd: &Path) -> io::Result<Option<Pass>> {
        let text = match private_file::read_text(&self.pass_file(session, command)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text?,
        };
        let mut pass: Pass = serde_json::from_str(&text)?;
        if pass.version != Pass::VERSION {
            return Err(io::Error::other("it was left by another version of tollgate"));
        }
        if pass.is_outside {
            self.leave(session, command, &Pass { is_outside: false, ..pass.clone() })?;
            pass.is_outside = pass.cwd.canonicalize()? == cwd.canonicalize()?;
        }
        Ok(Some(pass))
    }

    fn delete_old_sessions(&self) {
        for session in fs::read_dir(self.state_folder.join(PASSES_FOLDER)).into_iter().flatten().flatten() {
            let age =
                session.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                // What cannot be deleted now is tried again with the next session.
                let _ = fs::remove_dir_all(session.path());
            }
        }
    }
}
