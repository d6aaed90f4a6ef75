//! `proxy codex`: stands between a client and `codex app-server`, and answers the approval
//! requests that the policy decides.
//!
//! One thread reads each side, and a third writes to the server, so that neither side's silence or
//! slowness holds up the other. The main thread waits for the server to end.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::setup::{PolicyArgs, enclosing_workspace};
use super::{Exit, Failure, output};
use crate::agents::answer::deferring;
use crate::codex::{Approval, Decoder, Event};
use crate::{Decision, Verdict};

/// How long a server that has lost its input may take to end.
const GRACE: Duration = Duration::from_secs(3);
/// How long the output of a server that has ended may stay open and silent.
const LINGER: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub struct Proxy {
    /// The protocol that the server speaks
    #[arg(value_parser = ["codex"])]
    agent: String,
    #[command(flatten)]
    policy: PolicyArgs,
    /// The server's command line, such as `codex app-server`
    #[arg(last = true, required = true, value_name = "SERVER")]
    server: Vec<OsString>,
}

struct Link {
    decoder: Decoder,
    /// Dropping it closes the server's input.
    to_server: Option<Sender<Vec<u8>>>,
    /// Whether the reader of the server's output has passed on all that it has read.
    is_drained: bool,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Link>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Link> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Link {
    fn send(&self, line: impl Into<Vec<u8>>) {
        // A server that no longer reads is ending, which the main thread sees.
        let _ = self.to_server.as_ref().map(|server| server.send(line.into()));
    }

    fn hang_up(&mut self) {
        let declines = self.decoder.decline_all();
        self.send(declines);
        self.to_server = None;
    }
}

impl Proxy {
    pub fn run(self) -> Exit {
        self.policy.load(None)?;
        let (program, arguments) =
            self.server.split_first().ok_or_else(|| Failure::new("no server is given"))?;
        let started =
            Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server =
            started.map_err(|cause| Failure::new(format!("cannot start {}: {cause}", program.display())))?;
        let pipes = server.stdin.take().zip(server.stdout.take());
        let (input, output) = pipes.ok_or_else(|| Failure::new("the server has no pipes"))?;

        let (to_server, lines) = mpsc::channel();
        let link = Link { decoder: Decoder::new(), to_server: Some(to_server), is_drained: true };
        let link = Shared(Arc::new(Mutex::new(link)));
        let (client_side, server_side) = (link.clone(), link.clone());
        thread::spawn(move || write_server(input, &lines));
        thread::spawn(move || read_client(&client_side));
        let reader = thread::spawn(move || read_server(BufReader::new(output), &server_side, &self.policy));

        let status = wait(&mut server, &link, || reader.is_finished())?;
        // The last lines must reach the client, but a child of the server may hold the pipe open.
        let mut last_busy = Instant::now();
        while !reader.is_finished() && last_busy.elapsed() < LINGER {
            thread::sleep(POLL / 10);
            if !link.lock().is_drained {
                last_busy = Instant::now();
            }
        }
        Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
    }
}

/// Waits for the server, and kills one that outstays the end of either stream.
fn wait(server: &mut Child, link: &Shared, has_output_ended: impl Fn() -> bool) -> io::Result<ExitStatus> {
    let mut hung_up = None;
    loop {
        if let Some(status) = server.try_wait()? {
            return Ok(status);
        }
        if has_output_ended() {
            link.lock().hang_up();
        }
        if link.lock().to_server.is_none() && hung_up.get_or_insert_with(Instant::now).elapsed() > GRACE {
            server.kill()?;
        }
        thread::sleep(POLL);
    }
}

fn lines(mut stream: impl BufRead) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        stream.read_until(b'\n', &mut line).is_ok_and(|length| length > 0).then_some(line)
    })
}

fn write_server(mut input: ChildStdin, lines: &Receiver<Vec<u8>>) -> io::Result<()> {
    lines.iter().try_for_each(|line| input.write_all(&line))
}

fn read_client(link: &Shared) {
    for line in lines(io::stdin().lock()) {
        let mut link = link.lock();
        link.decoder.read_client(&line);
        // What a dying client left unfinished must not run into the lines that decline.
        let must_end = !line.ends_with(b"\n") && !link.decoder.waiting().is_empty();
        link.send(line);
        if must_end {
            link.send("\n");
        }
    }
    link.lock().hang_up();
}

fn read_server(output: impl BufRead, link: &Shared, policy: &PolicyArgs) -> io::Result<()> {
    for line in lines(output) {
        link.lock().is_drained = false;
        if !answer(&line, link, policy) {
            let mut client = io::stdout().lock();
            client.write_all(&line).and_then(|()| client.flush())?;
        }
        link.lock().is_drained = true;
    }
    Ok(())
}

/// Whether the line was a question, and has been answered here.
fn answer(line: &[u8], link: &Shared, policy: &PolicyArgs) -> bool {
    let event = link.lock().decoder.read_server(line);
    let (reply, why) = match event {
        Event::Approval(approval) => match judge(&approval, policy) {
            (Decision::Ask, _) => return false,
            (Decision::Allow, _) => (link.lock().decoder.accept(&approval), None),
            (Decision::Deny, why) => (link.lock().decoder.decline(&approval), Some(why)),
        },
        Event::Unreadable { reply, why } => (Some(reply), Some(why)),
        Event::Withdrawn(_) | Event::Other => return false,
    };
    link.lock().send(reply.unwrap_or_default());
    if let Some(why) = why {
        // The protocol has no place for a reason.
        output::warn(&format!("declined: {why}"));
    }
    true
}

/// The policy is loaded for each question, since each thread has its own project.
fn judge(approval: &Approval, policy: &PolicyArgs) -> (Decision, String) {
    let mut policy = policy.clone();
    policy.workspace =
        policy.workspace.or_else(|| Some(enclosing_workspace(approval.thread_folder()?).to_owned()));
    let setup = match policy.load(None) {
        Ok(setup) => setup,
        Err(failure) => return (Decision::Deny, failure.to_string()),
    };
    let context = deferring(approval.context(&setup.context), policy.mode.as_deref(), &setup.policy);
    let verdicts = setup.gate.check_all(approval.requests(), &context);
    let needs_owner = approval.needs_owner()
        || verdicts.iter().flat_map(Verdict::rulings).any(|ruling| ruling.is_allowed_by_default());
    match verdicts.iter().max_by_key(|verdict| verdict.decision()) {
        Some(verdict) if verdict.decision() == Decision::Deny || !needs_owner => {
            (verdict.decision(), verdict.reason())
        }
        _ => (Decision::Ask, String::new()),
    }
}
