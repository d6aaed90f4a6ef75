//! The audit log: one line of JSON for each request.

use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::Serialize;
use serde_json::Value;

use super::answer::Ending;
use super::mask::Masker;
use super::{Answer, GateError, private_file};
use crate::{Context, Decision, Ground, Policy, Request, RuleSource, Verdict};

const VERSION: u32 = 1;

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
    rule: Option<RuleSource<'a>>,
    policy: &'a str,
    answer: Option<&'static str>,
    message: Option<String>,
    outcome: Option<Decision>,
}

impl Audit {
    pub fn new(path: PathBuf) -> Self {
        Self { path, policy_hash: OnceLock::new() }
    }

    pub fn record(
        &self,
        policy: &Policy,
        request: &Request,
        context: &Context,
        verdict: &Verdict,
        settled: Option<Settled<'_>>,
    ) -> Result<(), GateError> {
        let (masker, ending) = (Masker::of(policy), settled.and_then(|settled| settled.ending));
        // A path that is not UTF-8 has no JSON form.
        let mut request = serde_json::to_value(request).unwrap_or_else(|_| request.text().into());
        masker.json(&mut request);
        let line = Line {
            version: VERSION,
            time: humantime::format_rfc3339_millis(SystemTime::now().max(UNIX_EPOCH)).to_string(),
            request,
            cwd: &context.cwd().to_string_lossy(),
            workspace: &context.workspace().to_string_lossy(),
            mode: verdict.mode(),
            decision: verdict.decision(),
            ground: verdict.deciding().map(|ruling| ruling.ground()),
            rule: verdict.deciding().and_then(|ruling| ruling.rule()),
            policy: self.policy_hash.get_or_init(|| policy.hash()),
            answer: ending.map(Ending::as_str),
            message: match ending {
                Some(Ending::Answered(Answer::No(text)) | Ending::Failed(text)) => Some(masker.text(text)),
                _ => None,
            },
            outcome: settled.map(|settled| if settled.is_allowed { Decision::Allow } else { Decision::Deny }),
        };
        let written =
            serde_json::to_vec(&line).map_err(io::Error::from).and_then(|it| append(&self.path, it));
        written.map_err(|cause| GateError::file("cannot write the audit log", &self.path, cause))
    }
}

/// Opens the file for each line, so that the log can be rotated.
fn append(path: &Path, mut line: Vec<u8>) -> io::Result<()> {
    let mut file = private_file::open_locked(path)?;
    let (length, mut last) = (file.metadata()?.len(), [b'\n']);
    if let Some(end) = length.checked_sub(1) {
        file.read_exact_at(&mut last, end)?;
    }
    // A writer that was killed may have left half a line.
    if last != [b'\n'] {
        line.insert(0, b'\n');
    }
    line.push(b'\n');
    file.write_all(&line).inspect_err(|_| drop(file.set_len(length)))
}
