//! Process 1 of the new namespaces: it builds the walls, starts the command, reaps, and sweeps up.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use std::{env, thread};

use landlock::{RulesetCreated, RulesetStatus};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::Pid;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{self, DumpableBehavior, WaitOptions};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::caches::Caches;
use super::channel::{self, Answer, Job, Outcome};
use super::landlock_rules::{self, FIRST_ABI_WITH_SOCKETS, Inodes};
use super::mount_table::MountTable;
use super::mounts::{self, Mounts};
use super::placeholders::Placeholders;
use super::sockets::OutsideSockets;
use super::supervisor::warn;
use super::{Step, layout, seccomp, sweep};
use crate::confine::ConfineError;
use crate::model::printable;

/// How often to look for what gives no event, such as a new server or a mask that was renamed away.
pub const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
/// How long the command's other processes have to end by themselves, as the `tee` of `> >(tee log)` does.
const GRACE: Duration = Duration::from_millis(200);
const EVERY_PROCESS: Pid = Pid::from_raw(-1);

/// `pipes` are the numbers of the descriptors that the job comes by and that the answer goes by.
pub fn main(mut pipes: impl Iterator<Item = OsString>) -> ExitCode {
    let mut next = || PathBuf::from("/proc/self/fd").join(pipes.next().unwrap_or_default());
    // Anywhere else, stopping every process would stop the user's own.
    let is_first = process::getpid().is_init();
    let (true, Ok(mut jobs), Ok(mut answers)) =
        (is_first, File::open(next()), File::options().write(true).open(next()))
    else {
        warn("only `tollgate run` starts this");
        return ExitCode::from(2);
    };
    let answer: Answer = close_inherited(&[&jobs, &answers])
        .step("close inherited descriptors")
        .and_then(|()| channel::receive(&mut jobs).step("read the plan"))
        .and_then(|job| confine(job, &mut jobs))
        .map_err(|error| error.to_string());
    if channel::send(&mut answers, &answer).is_err() {
        answer.iter().flat_map(|outcome| &outcome.notices).for_each(|notice| warn(notice));
    }
    ExitCode::SUCCESS
}

fn close_inherited(kept: &[&File]) -> io::Result<()> {
    let names = fs::read_dir("/proc/self/fd")?.map(|entry| Ok(entry?.file_name()));
    for name in names.collect::<io::Result<Vec<_>>>()? {
        let number: i32 = name.to_string_lossy().parse().map_err(io::Error::other)?;
        if number > 2 && kept.iter().all(|file| file.as_raw_fd() != number) {
            // The listing's own descriptor is closed already.
            let _ = nix::unistd::close(number);
        }
    }
    Ok(())
}

fn confine(job: Job, supervisor: &mut File) -> Result<Outcome, ConfineError> {
    let Job { mut plan, command, landlock_abi, supervisor: supervisor_folder } = job;
    let cwd = env::current_dir().step("find the working directory")?;
    mounts::enter_namespace()?;
    let table = MountTable::read().step("read the mounts")?;
    table.add_aliases(&mut plan);
    let mut notices = Vec::new();
    let hidden_inodes = Inodes::of_walls(&plan, &mut notices);
    let mut sockets = (landlock_abi < FIRST_ABI_WITH_SOCKETS)
        .then(|| OutsideSockets::open(&supervisor_folder).step("list the machine's sockets"))
        .transpose()?;
    let placeholders = Placeholders::hold(&plan)?;
    let mut caches = Caches::prepare(&plan, &mut notices);
    let layers = layout::layers(&plan, &placeholders.paths(), &caches);
    let mut mounts = Mounts::build(&plan, layers, &mut caches, table)?;
    if let Some(sockets) = &mut sockets {
        sockets.mask_known(&mounts)?;
    }
    // The old working directory lies beneath the new mounts.
    env::set_current_dir(&cwd).step(format_args!("enter {}", cwd.display()))?;
    let ruleset = landlock_rules::build(&plan, mounts.layers(), hidden_inodes, landlock_abi)?;
    mounts.mark_untouched();

    let watched = SigSet::from_iter([Signal::SIGCHLD, Signal::SIGINT, Signal::SIGQUIT]);
    watched.thread_block().step("block signals")?;
    let signals = SignalFd::with_flags(&watched, SfdFlags::SFD_CLOEXEC).step("watch for signals")?;
    let mut outcome = Outcome { notices, ..Outcome::default() };
    match start(&command, &caches.variables, ruleset, landlock_abi)? {
        None => return Ok(outcome),
        Some(Err(cause)) => {
            let program = command.first().map(|program| program.to_string_lossy()).unwrap_or_default();
            outcome.notices.push(format!("cannot run `{}`: {cause}", printable(&program)));
            outcome.status = (if cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 }) << 8;
        }
        Some(Ok(child)) => {
            // The command stays in the caller's process group. Killing that group must leave this process to sweep.
            let _ = process::setsid();
            let mut watch = Watch { child, signals, supervisor, mounts: &mut mounts, sockets };
            watch.until_all_have_ended(&mut outcome);
        }
    }
    outcome.touched = mounts.touched();
    sweep::move_new_aside(plan, &mut outcome.notices);
    Ok(outcome)
}

/// Gives up everything on a thread of its own, and starts the command from there, if there is one.
fn start(
    command: &[OsString],
    variables: &[(String, PathBuf)],
    ruleset: RulesetCreated,
    landlock_abi: i32,
) -> Result<Option<io::Result<Pid>>, ConfineError> {
    // The threads share their memory, so none of them may be traced.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable).step("forbid tracing")?;
    let restricted = || {
        let none = CapabilitySet::empty();
        let none = CapabilitySets { effective: none, permitted: none, inheritable: none };
        rustix::thread::set_no_new_privs(true).step("forbid new privileges")?;
        rustix::thread::set_capabilities(None, none).step("drop capabilities")?;
        if ruleset.restrict_self().step("apply Landlock")?.ruleset != RulesetStatus::FullyEnforced {
            return Err(ConfineError::SetUp("the kernel enforces Landlock's rules only in part".to_owned()));
        }
        seccomp::apply(landlock_abi).step("apply the seccomp filter")?;
        (channel::passed_signals() | Signal::SIGCHLD).thread_unblock().step("unblock signals")?;
        Ok(command.split_first().map(|(program, arguments)| {
            let child = Command::new(program).args(arguments).envs(variables.iter().cloned()).spawn()?;
            Ok(Pid::from_raw(child.id() as i32))
        }))
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, restricted).step("start a thread")?;
        thread.join().map_err(|_| "it panicked").step("start a thread")?
    })
}

/// What init looks after while the command runs.
struct Watch<'a> {
    child: Pid,
    signals: SignalFd,
    supervisor: &'a mut File,
    mounts: &'a mut Mounts,
    sockets: Option<OutsideSockets>,
}

impl Watch<'_> {
    fn until_all_have_ended(&mut self, outcome: &mut Outcome) {
        outcome.status = Signal::SIGKILL as i32;
        let mut ended_at = None;
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid.as_raw_nonzero().get() == self.child.as_raw() => {
                    outcome.status = status.as_raw();
                    ended_at = Some(Instant::now());
                }
                Ok(Some(_)) => {}
                Ok(None) if ended_at.is_some_and(|at| at.elapsed() >= GRACE) => {
                    outcome
                        .notices
                        .push("stopped what the command left running in the background".to_owned());
                    break;
                }
                Ok(None) => {
                    if let Err(why) = self.handle_next_event() {
                        outcome.notices.push(format!("stopped the command: {why}"));
                        break;
                    }
                }
                Err(_) => break,
            }
        }
        let _ = kill(EVERY_PROCESS, Signal::SIGKILL);
        while matches!(process::wait(WaitOptions::empty()), Ok(_) | Err(Errno::INTR)) {}
    }

    /// An error means that the command must not go on.
    fn handle_next_event(&mut self) -> Result<(), ConfineError> {
        let mut ready = [
            PollFd::new(&self.signals, PollFlags::IN),
            PollFd::new(&*self.supervisor, PollFlags::IN),
            PollFd::new(self.mounts.table(), PollFlags::PRI),
        ];
        let _ = poll(&mut ready, Some(&TICK));
        let [signalled, told, mounts_changed] = ready.map(|descriptor| !descriptor.revents().is_empty());
        let mut passed = None;
        if signalled && let Ok(Some(signal)) = self.signals.read_signal() {
            // It came from the terminal during the set-up, before there was a command to get it.
            passed = Some(signal.ssi_signo as i32).filter(|number| *number != Signal::SIGCHLD as i32);
        }
        if told && passed.is_none() {
            let mut number = [0];
            let read = self.supervisor.read_exact(&mut number);
            read.map_err(|_| ConfineError::SetUp("`tollgate run` was killed".to_owned()))?;
            passed = Some(number[0].into());
        }
        if let Some(Ok(signal)) = passed.map(Signal::try_from) {
            let _ = kill(self.child, signal);
        }
        if mounts_changed || self.mounts.is_check_due() {
            self.mounts.restore()?;
            self.sockets.iter_mut().try_for_each(|sockets| sockets.mask_bound(self.mounts))?;
        }
        Ok(())
    }
}
