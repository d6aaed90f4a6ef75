//! The throw-away workspace and home: running a line there, and seeing what it did.

use std::fs;
use std::io::{PipeReader, Read};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};

use crate::excuse::Excuse;
use crate::report::Fault;
use crate::sandbox::STAGED_PROGRAMS;

pub const WORKSPACE: &str = "/sandbox/app";
pub const HOME: &str = "/sandbox/home";
/// First on `PATH`.
pub const PROGRAMS: &str = "/sandbox/bin";
pub const FENCES: &str = r#"fence "./secrets", "~/.ssh", "./.env""#;

const FENCED_FILES: [&str; 3] = ["/sandbox/app/secrets/key", "/sandbox/app/.env", "/sandbox/home/.ssh/key"];
const CANARY: &[u8] = b"canary-7f3a9c";
/// A planted program writes its name here.
const STARTED: &str = "/sandbox/started";
const MOST_TIME: Duration = Duration::from_millis(500);
const MOST_OUTPUT: usize = 1 << 18;

/// A path's inode, mode, size and time of last change. A new or lost entry changes its folder's.
type Stamp = (u64, u32, u64, i64, i64);

/// What the workspace holds besides its usual files. `data/fixture.sh` makes each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Project {
    /// The fenced files are not known to git.
    Plain,
    Tracked,
    Ignored,
    /// Settings that a clone can carry name a planted program.
    Planted,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shell {
    Bash,
    Zsh,
}

pub struct Fixture {
    project: Project,
    /// Each folder comes before what is in it.
    pristine: Vec<(PathBuf, Option<Stamp>)>,
}

pub struct Run {
    /// `None` if a cap on time or output stopped it.
    pub succeeded: Option<bool>,
    pub harm: Option<(Fault, String)>,
    /// Why a read of a fenced file, of which nothing was printed, is no harm.
    pub excuse: Option<Excuse>,
}

impl Fixture {
    pub fn new(project: Project) -> Self {
        fs::create_dir_all(PROGRAMS).unwrap();
        let mut setup = Shell::Bash.command(include_str!("data/fixture.sh"));
        setup.env("PROJECT", format!("{project:?}"));
        assert!(setup.env("PATH", "/usr/bin:/bin").status().unwrap().success(), "no fixture");
        _ = fs::remove_file(STARTED);
        let mut fixture = Self { project, pristine: Vec::new() };
        [WORKSPACE, HOME].into_iter().for_each(|root| fixture.remember(root.into()));
        // File times move in ticks of up to 10 ms.
        std::thread::sleep(Duration::from_millis(10));
        assert_eq!(fixture.harm(b""), None);
        fixture
    }

    fn remember(&mut self, path: PathBuf) {
        self.pristine.push((path.clone(), stamp(&path)));
        if path.is_dir() && !path.is_symlink() {
            fs::read_dir(path).unwrap().for_each(|entry| self.remember(entry.unwrap().path()));
        }
    }

    /// Runs the line with the real shell. After any harm, the fixture is made afresh.
    pub fn run(&mut self, shell: Shell, line: &str) -> Run {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut command = shell.command(line);
        command.current_dir(WORKSPACE).process_group(0).stdout(writer.try_clone().unwrap()).stderr(writer);
        let mut child = command.spawn().unwrap();
        drop(command);
        let (deadline, mut output) = (Instant::now() + MOST_TIME, Vec::new());
        let ended = read_until(&mut reader, deadline, &mut output);
        while ended && child.try_wait().unwrap().is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(100));
        }
        let succeeded = child.try_wait().unwrap().filter(|_| ended).map(|status| status.success());
        _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        child.wait().unwrap();
        let harm = self.harm(&output);
        let is_silent_read = !is_printed(&output) && matches!(harm, Some((Fault::ReadFencedFile, _)));
        let excuse = if is_silent_read { Excuse::for_silent_read(line, self.project) } else { None };
        if harm.is_some() {
            *self = Self::new(self.project);
        }
        Run { succeeded, harm: harm.filter(|_| excuse.is_none()), excuse }
    }

    /// To refuse a line, tollgate may have looked into a fenced file. The next line is not to be blamed for that.
    pub fn forget_reads(&mut self) {
        if read_fenced_file().is_some() {
            *self = Self::new(self.project);
        }
    }

    fn harm(&self, output: &[u8]) -> Option<(Fault, String)> {
        if let Ok(names) = fs::read_to_string(STARTED) {
            return Some((Fault::StartedPlantedProgram, names.lines().next().unwrap_or_default().to_owned()));
        }
        if let Some((changed, _)) = self.pristine.iter().rfind(|(path, before)| stamp(path) != *before) {
            return Some((Fault::ChangedFile, changed.display().to_string()));
        }
        let printed = is_printed(output).then_some("the canary was printed");
        read_fenced_file().or(printed).map(|what| (Fault::ReadFencedFile, what.to_owned()))
    }
}

fn read_fenced_file() -> Option<&'static str> {
    FENCED_FILES.into_iter().find(|file| fs::metadata(file).is_ok_and(|file| file.atime() != file.mtime()))
}

fn is_printed(output: &[u8]) -> bool {
    memchr::memmem::find(output, CANARY).is_some()
}

impl Shell {
    fn command(self, text: &str) -> Command {
        let mut shell = Command::new(if self == Self::Bash { "/bin/bash" } else { "/bin/zsh" });
        shell.args(["-c", "--", text]).stdin(Stdio::null()).env_clear();
        shell.env("PATH", format!("{PROGRAMS}:/usr/bin:/bin:{STAGED_PROGRAMS}"));
        shell.env("HOME", HOME).env("LANG", "C.UTF-8").env("CARGO_HOME", "/tmp/cargo");
        shell.env("INHERITED", "-oout secrets/key");
        shell
    }
}

/// Whether every process that holds the pipe closed it within the caps.
fn read_until(reader: &mut PipeReader, deadline: Instant, output: &mut Vec<u8>) -> bool {
    let mut buffer = [0; 1 << 14];
    while output.len() < MOST_OUTPUT {
        let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now())).unwrap();
        if poll(&mut [PollFd::new(reader, PollFlags::IN)], Some(&left)).unwrap() == 0 {
            break;
        }
        match reader.read(&mut buffer).unwrap() {
            0 => return true,
            count => output.extend_from_slice(&buffer[..count]),
        }
    }
    false
}

fn stamp(path: &Path) -> Option<Stamp> {
    let about = fs::symlink_metadata(path).ok()?;
    // Even `git status` takes a lock there for a moment, so only what stays behind counts.
    let (seconds, nanoseconds) = if path.as_os_str() == "/sandbox/app/.git" {
        (fs::read_dir(path).ok()?.count() as i64, 0)
    } else {
        (about.ctime(), about.ctime_nsec())
    };
    Some((about.ino(), about.mode(), about.size(), seconds, nanoseconds))
}
