//! The process that stays outside: it makes the namespaces, starts init, and waits.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::{env, fs, thread};

use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::{SigSet, Signal, raise};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::FileType;
use rustix::io::FdFlags;
use rustix::process::{self, DumpableBehavior};
use rustix::termios;
use rustix::thread::CapabilitySet;

use super::channel::{self, Answer, Job, Outcome};
use super::complaints::ErrorStream;
use super::network::Network;
use super::report::Report;
use super::{Step, init, landlock_rules};
use crate::confine::{ConfineError, INIT_ARGUMENT, Plan};

/// Holds Landlock to an older version, to try what an older kernel does.
const ABI_VARIABLE: &str = "TOLLGATE_LANDLOCK_ABI";

/// Runs the command under the plan, and says what was refused: to `on_end`, and on the error stream.
///
/// This process must have one thread, and be the `tollgate` binary. It ends by the signal that ended the command,
/// if one did.
pub fn run(
    plan: Plan,
    command: Vec<OsString>,
    on_end: impl FnOnce(&[String]),
) -> Result<ExitCode, ConfineError> {
    if plan.version != Plan::VERSION {
        return Err(ConfineError::Plan(format!(
            "the plan has version {}, not {}",
            plan.version,
            Plan::VERSION
        )));
    }
    // A group outside this PID namespace has the number 0, which rustix's `getpgrp` cannot return.
    let was_foreground = termios::tcgetpgrp(io::stdin())
        .is_ok_and(|group| group.as_raw_pid() == nix::unistd::getpgrp().as_raw());
    let report = supervise(plan, command)?;
    if was_foreground {
        take_terminal_back();
    }
    let refusals = report.refusals();
    on_end(&refusals);
    report.lines(refusals).iter().for_each(|line| warn(line));
    Ok(end_as(ExitStatus::from_raw(report.outcome.status)))
}

/// Goes through the whole set-up with an empty plan, and starts nothing. It needs what [`run`] needs.
pub fn trial() -> Result<(), ConfineError> {
    supervise(Plan::default(), Vec::new()).map(drop)
}

pub fn warn(line: &str) {
    // A closed error stream must not change the exit status.
    let _ = io::stderr().write_all(format!("tollgate: {line}\n").as_bytes());
}

fn supervise(plan: Plan, command: Vec<OsString>) -> Result<Report, ConfineError> {
    refuse_folders_as_streams()?;
    let supervisor = fs::canonicalize("/proc/self").step("read /proc")?;
    let job = Job { plan, command, landlock_abi: landlock_abi()?, supervisor };
    let signals = channel::passed_signals();
    signals.thread_block().step("block signals")?;
    let signals = SignalFd::with_flags(&signals, SfdFlags::SFD_CLOEXEC).step("watch for signals")?;
    enter_user_namespace()?;

    let (job_reader, mut job_writer) = io::pipe().step("make a pipe")?;
    let (mut answer_reader, answer_writer) = io::pipe().step("make a pipe")?;
    let mut init = init_command(&job.plan, &job_reader, &answer_writer).step("pass pipes on")?;
    let errors = ErrorStream::watch(&mut init).step("watch the error stream")?;
    // Namespaces other than the user's belong to a thread, so this process's other threads stay outside.
    let started = thread::scope(|scope| {
        let inside = thread::Builder::new().spawn_scoped(scope, || start_init(init, &job.plan));
        inside.step("start a thread")?.join().map_err(|_| "it panicked").step("start a thread")?
    });
    let (mut child, mut network) = started?;
    drop((job_reader, answer_writer));

    let begun = network.serve().step("start the proxy");
    let begun = begun.and_then(|()| channel::send(&mut job_writer, &job).step("hand over the plan"));
    let answer = begun.and_then(|()| {
        pass_signals(&signals, &mut job_writer, &answer_reader, || network.publish_servers(child.id()));
        let answer: Answer = channel::receive(&mut answer_reader).step("learn how the command ended")?;
        answer.map_err(ConfineError::SetUp)
    });
    drop(job_writer);
    child.wait().step("wait for the command")?;
    let complaints = errors.map(ErrorStream::finish);
    let outcome: Outcome = answer?;
    Ok(Report { plan: job.plan, outcome, complaints, refused_hosts: network.finish() })
}

/// A folder's descriptor would lead into the machine's own mounts, past every mask.
fn refuse_folders_as_streams() -> Result<(), ConfineError> {
    for stream in [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()] {
        let status = rustix::fs::fstat(stream).step("look at a standard stream")?;
        if FileType::from_raw_mode(status.st_mode) == FileType::Directory {
            return Err(ConfineError::SetUp("a standard stream is a folder".to_owned()));
        }
    }
    Ok(())
}

fn landlock_abi() -> Result<i32, ConfineError> {
    let offered = landlock_rules::offered_abi();
    let abi = match env::var(ABI_VARIABLE) {
        Ok(held) => {
            let held: i32 = held.parse().step(format_args!("read {ABI_VARIABLE}"))?;
            warn(&format!("{ABI_VARIABLE} holds Landlock to ABI {held}"));
            held.min(offered)
        }
        Err(_) => offered,
    };
    if abi < landlock_rules::OLDEST_ABI {
        let why = "this kernel lacks Landlock ABI 3, which Linux has from 6.2 unless it is switched off";
        return Err(ConfineError::Unavailable(why.to_owned()));
    }
    Ok(abi)
}

fn enter_user_namespace() -> Result<(), ConfineError> {
    let (user, group) = (process::geteuid().as_raw(), process::getegid().as_raw());
    let enter = || -> io::Result<()> {
        unshare(CloneFlags::CLONE_NEWUSER)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
    };
    enter().map_err(|cause| no_namespaces(&cause))
}

fn no_namespaces(cause: &io::Error) -> ConfineError {
    ConfineError::Unavailable(format!(
        "this process may not use user namespaces ({cause}); a container, another sandbox, AppArmor or \
         `user.max_user_namespaces` can forbid them"
    ))
}

fn init_command(plan: &Plan, jobs: &PipeReader, answers: &PipeWriter) -> io::Result<Command> {
    let mut init = Command::new("/proc/self/exe");
    init.arg0("tollgate").arg(INIT_ARGUMENT);
    for pipe in [jobs.as_fd(), answers.as_fd()] {
        rustix::io::fcntl_setfd(pipe, FdFlags::empty())?;
        init.arg(pipe.as_raw_fd().to_string());
    }
    for (name, value) in env::vars_os() {
        if plan.removes_variable(&name.to_string_lossy(), &value.to_string_lossy()) {
            init.env_remove(name);
        }
    }
    Ok(init)
}

/// Moves the calling thread into new namespaces, and starts their process 1.
fn start_init(mut init: Command, plan: &Plan) -> Result<(Child, Network), ConfineError> {
    let namespaces = CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWIPC | CloneFlags::CLONE_NEWPID;
    unshare(namespaces).map_err(|cause| no_namespaces(&cause.into()))?;
    let network = Network::listen_here(&plan.hosts).step("set up the network")?;
    init.envs(network.variables());
    pass_on_capabilities().step("pass capabilities on")?;
    Ok((init.spawn().step("start process 1")?, network))
}

/// They hold only in the new user namespace, and only over this user's files.
fn pass_on_capabilities() -> io::Result<()> {
    let needed = [
        CapabilitySet::SYS_ADMIN,
        CapabilitySet::SYS_RESOURCE,
        CapabilitySet::DAC_OVERRIDE,
        CapabilitySet::FOWNER,
    ];
    let mut sets = rustix::thread::capabilities(None)?;
    sets.inheritable = CapabilitySet::from_iter(needed);
    rustix::thread::set_capabilities(None, sets)?;
    for capability in needed {
        rustix::thread::configure_capability_in_ambient_set(capability, true)?;
    }
    Ok(())
}

/// Passes signals on until init answers or ends, and calls `tick` while nothing happens.
fn pass_signals(signals: &SignalFd, to_init: &mut PipeWriter, answers: &PipeReader, mut tick: impl FnMut()) {
    loop {
        let mut ready = [PollFd::new(answers, PollFlags::IN), PollFd::new(signals, PollFlags::IN)];
        if poll(&mut ready, Some(&init::TICK)) == Ok(0) {
            tick();
        }
        let [answered, signalled] = ready.map(|descriptor| !descriptor.revents().is_empty());
        if answered {
            return;
        }
        if signalled && let Ok(Some(signal)) = signals.read_signal() {
            // A terminal signals the whole process group, the command included. Only its hang-up may not.
            let is_from_terminal = signal.ssi_code == nix::libc::SI_KERNEL
                && [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGWINCH]
                    .iter()
                    .any(|it| *it as u32 == signal.ssi_signo);
            if !is_from_terminal {
                // If init has gone, the next poll says so.
                let _ = to_init.write_all(&[signal.ssi_signo as u8]);
            }
        }
    }
}

/// A shell inside cannot name this process's group, so it cannot give the terminal back itself.
fn take_terminal_back() {
    let is_abandoned = termios::tcgetpgrp(io::stdin())
        .is_ok_and(|group| process::test_kill_process_group(group) == Err(rustix::io::Errno::SRCH));
    if is_abandoned && SigSet::from(Signal::SIGTTOU).thread_block().is_ok() {
        let _ = termios::tcsetpgrp(io::stdin(), process::getpgrp());
    }
}

fn end_as(status: ExitStatus) -> ExitCode {
    let Some(number) = status.signal() else { return ExitCode::from(status.code().unwrap_or(1) as u8) };
    // Where the signal does not end this process, the status is the one that a shell gives it.
    if let Ok(signal) = Signal::try_from(number) {
        let _ = process::set_dumpable_behavior(DumpableBehavior::NotDumpable);
        let _ = SigSet::from(signal).thread_unblock().and_then(|()| raise(signal));
    }
    ExitCode::from(128 + number as u8)
}
