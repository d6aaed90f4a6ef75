//! The audit log: one line of JSON for each request.

use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde::Serialize;
use serde_json::Value;

use super::answer::Ending;
use super::mask::Masker;
use super::{Answer, GateError, private_file};
use crate::{Context, Decision, Ground, Policy, Request, Verdict};

const VERSION: u32 = 1;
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

/// It has no reason, which quotes pieces of the request too short to be known for tokens.
#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    time: String,
    request: Value,
    cwd: &'a str,
    workspace: &'a str,
    mode: &'a str,
    decision: Decision,
    ground: Option<Ground>,
    rule: Option<LoggedRule<'a>>,
    policy: &'a str,
    answer: Option<&'static str>,
    message: Option<String>,
    outcome: Option<Decision>,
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

    /// Logs the requests of one call, and waits for the lock only once. `ticket` is the id by which
    /// `tollgate approve` knows the call.
    pub fn record<'r>(
        &self,
        policy: &Policy,
        judged: impl Iterator<Item = (&'r Request, &'r Verdict)>,
        context: &Context,
        settled: Option<Settled<'_>>,
        ticket: Option<&str>,
    ) -> Result<(), GateError> {
        let write = || {
            let mut lines = Vec::new();
            for (request, verdict) in judged {
                lines.extend(self.line(policy, request, context, verdict, settled, ticket)?);
                lines.push(b'\n');
            }
            if lines.is_empty() { Ok(()) } else { append(&self.path, lines) }
        };
        write().map_err(|cause| GateError::file("cannot write the audit log", &self.path, cause))
    }

    fn line(
        &self,
        policy: &Policy,
        request: &Request,
        context: &Context,
        verdict: &Verdict,
        settled: Option<Settled<'_>>,
        ticket: Option<&str>,
    ) -> serde_json::Result<Vec<u8>> {
        let (mut masker, ending) = (Masker::new(policy, context), settled.and_then(|settled| settled.ending));
        let request = masker.request(request);
        let rule = verdict.deciding().and_then(|ruling| ruling.rule()).map(|rule| LoggedRule {
            file: rule.file(),
            line: rule.line(),
            text: masker.rule(rule.text()),
            because: rule.because().map(|because| masker.rule(because)),
        });
        let line = Line {
            version: VERSION,
            time: humantime::format_rfc3339_millis(SystemTime::now().max(UNIX_EPOCH)).to_string(),
            request,
            cwd: &context.cwd().to_string_lossy(),
            workspace: &context.workspace().to_string_lossy(),
            mode: verdict.mode(),
            decision: verdict.decision(),
            ground: verdict.deciding().map(|ruling| ruling.ground()),
            rule,
            policy: self.policy_hash.get_or_init(|| policy.hash()),
            answer: ending.map(Ending::as_str),
            message: match ending {
                Some(Ending::Answered(Answer::No(text)) | Ending::Failed(text)) => Some(masker.text(text)),
                _ => ticket.map(|id| format!("tollgate approve {id}")),
            },
            outcome: settled.map(|settled| if settled.is_allowed { Decision::Allow } else { Decision::Deny }),
        };
        serde_json::to_vec(&line)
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
