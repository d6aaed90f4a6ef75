//! The audit log: one line of JSON for each request, and one more if confinement refused it something.

use std::borrow::Cow;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde::Serialize;
use serde_json::Value;

use super::asking::Ending;
use super::mask::Masker;
use super::{Answer, GateError, account, private_file};
use crate::{Context, Decision, Ground, Policy, Request, Verdict};

const VERSION: u32 = 2;
/// Ids come from the agent, and are cut to this many characters.
const LONGEST_ID: usize = 256;
/// A hook that hangs is killed by its agent, which may then go ahead. So a stuck lock is soon an error.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub(super) struct Audit {
    path: PathBuf,
    policy_hash: OnceLock<String>,
}

/// What became of a request that was not merely checked.
#[derive(Clone, Copy)]
pub(super) struct Settled<'a> {
    pub is_allowed: bool,
    pub ending: Option<&'a Ending>,
}

/// What the lines of one call say beside their verdicts.
#[derive(Clone, Copy, Default)]
pub(super) struct Notes<'a> {
    pub settled: Option<Settled<'a>>,
    /// The id by which `tollgate approve` knows the call.
    pub ticket: Option<&'a str>,
    /// Whether the command runs confined, where its verdict alone does not settle that.
    pub is_confined: Option<bool>,
    /// The verdict was only logged, and the agent was not told of it.
    pub is_shadow: bool,
    /// Why the call could not be judged.
    pub failure: Option<&'a str>,
}

/// It has no reason, which quotes pieces of the request too short to be known for tokens.
#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    time: String,
    user: &'a str,
    host: &'a str,
    agent: Option<String>,
    session: Option<String>,
    call: Option<String>,
    request: Value,
    cwd: Cow<'a, str>,
    workspace: Cow<'a, str>,
    mode: &'a str,
    decision: Option<Decision>,
    ground: Option<Ground>,
    rule: Option<LoggedRule<'a>>,
    policy: &'a str,
    answer: Option<&'static str>,
    message: Option<String>,
    outcome: Option<Decision>,
    confined: bool,
    refused: Option<Vec<String>>,
    shadow: bool,
    trial: Option<LoggedTrial<'a>>,
}

/// What the rules on trial would have decided.
#[derive(Serialize)]
struct LoggedTrial<'a> {
    decision: Decision,
    rule: Option<LoggedRule<'a>>,
}

/// A rule may name the very credential that it matches.
#[derive(Serialize)]
struct LoggedRule<'a> {
    file: &'a str,
    line: usize,
    text: String,
    because: Option<String>,
}

impl Audit {
    pub fn new(path: PathBuf) -> Self {
        Self { path, policy_hash: OnceLock::new() }
    }

    /// Logs the requests of one call, and waits for the lock only once.
    pub fn record<'r>(
        &self,
        policy: &Policy,
        judged: impl Iterator<Item = (&'r Request, &'r Verdict)>,
        context: &Context,
        notes: Notes<'_>,
    ) -> Result<(), GateError> {
        let time = SystemTime::now();
        self.write(judged.map(|(request, verdict)| {
            let mut masker = Masker::new(policy, context);
            let line = self.line(policy, masker.request(request), context, time);
            line.with_verdict(verdict, notes, &mut masker)
        }))
    }

    /// Logs what confinement refused a command. The line has no decision, since an earlier one has it.
    #[cfg(feature = "cli")]
    pub fn record_refusals(
        &self,
        policy: &Policy,
        request: &Request,
        context: &Context,
        refusals: &[String],
    ) -> Result<(), GateError> {
        let mut masker = Masker::new(policy, context);
        let line = self.line(policy, masker.request(request), context, SystemTime::now());
        let refused = Some(refusals.iter().map(|refusal| masker.text(refusal)).collect());
        self.write([Line { confined: true, refused, ..line }].into_iter())
    }

    /// A line that says who made the request and where, and nothing of what became of it.
    fn line<'a>(
        &'a self,
        policy: &Policy,
        request: Value,
        context: &'a Context,
        time: SystemTime,
    ) -> Line<'a> {
        let cut = |id: &Option<String>| id.as_ref().map(|id| format!("{id:.LONGEST_ID$}"));
        let caller = context.caller();
        Line {
            version: VERSION,
            time: humantime::format_rfc3339_millis(time.max(UNIX_EPOCH)).to_string(),
            user: &account::USER,
            host: &account::HOST,
            agent: cut(&caller.agent),
            session: cut(&caller.session),
            call: cut(&caller.call),
            request,
            cwd: context.cwd().to_string_lossy(),
            workspace: context.workspace().to_string_lossy(),
            mode: context.mode(),
            decision: None,
            ground: None,
            rule: None,
            policy: self.policy_hash.get_or_init(|| policy.hash()),
            answer: None,
            message: None,
            outcome: None,
            confined: false,
            refused: None,
            shadow: false,
            trial: None,
        }
    }

    fn write<'a>(&self, lines: impl Iterator<Item = Line<'a>>) -> Result<(), GateError> {
        let write = || {
            let mut bytes = Vec::new();
            for line in lines {
                serde_json::to_writer(&mut bytes, &line)?;
                bytes.push(b'\n');
            }
            if bytes.is_empty() { Ok(()) } else { append(&self.path, bytes) }
        };
        write().map_err(|cause| GateError::file("cannot write the audit log", &self.path, cause))
    }
}

impl<'a> Line<'a> {
    fn with_verdict(self, verdict: &'a Verdict, notes: Notes<'_>, masker: &mut Masker<'_>) -> Self {
        let ending = notes.settled.and_then(|settled| settled.ending);
        let rule = LoggedRule::deciding(verdict, masker);
        let trial = verdict.trial().map(|trial| LoggedTrial {
            decision: trial.decision(),
            rule: LoggedRule::deciding(trial, masker),
        });
        Self {
            mode: verdict.mode(),
            decision: Some(verdict.decision()),
            ground: verdict.deciding().map(|ruling| ruling.ground()),
            rule,
            answer: ending.map(Ending::as_str),
            message: match ending {
                Some(Ending::Answered(Answer::No(text)) | Ending::Failed(text)) => Some(masker.text(text)),
                _ if notes.failure.is_some() => notes.failure.map(|why| masker.text(why)),
                _ => notes.ticket.map(|id| format!("tollgate approve {id}")),
            },
            outcome: notes.settled.map(|it| if it.is_allowed { Decision::Allow } else { Decision::Deny }),
            confined: notes.is_confined.unwrap_or_else(|| verdict.is_confined()),
            shadow: notes.is_shadow,
            trial,
            ..self
        }
    }
}

impl<'a> LoggedRule<'a> {
    fn deciding(verdict: &'a Verdict, masker: &mut Masker<'_>) -> Option<Self> {
        let rule = verdict.deciding()?.rule()?;
        Some(Self {
            file: rule.file(),
            line: rule.line(),
            text: masker.rule(rule.text()),
            because: rule.because().map(|because| masker.rule(because)),
        })
    }
}

/// Opens the file each time, so that the log can be rotated.
fn append(path: &Path, mut lines: Vec<u8>) -> io::Result<()> {
    let start = Instant::now();
    let mut file = private_file::open_locked(path, |_| start.elapsed() > LONGEST_WAIT)?;
    let (length, mut last) = (file.metadata()?.len(), [b'\n']);
    if let Some(end) = length.checked_sub(1) {
        file.read_exact_at(&mut last, end)?;
    }
    // A writer that was killed may have left half a line.
    if last != [b'\n'] {
        lines.insert(0, b'\n');
    }
    file.write_all(&lines).inspect_err(|_| drop(file.set_len(length)))
}
