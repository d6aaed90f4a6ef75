//! Judging past work, in constant memory.
//!
//! `files` finds the logs and `log` reads calls from one, through `records` for JSON and `history` for shells.
//! `codex` and `transcript` know the agents' own records, and `database` gets OpenCode's.
//!
//! A [`Replay`] judges them, and adds them to a report. The `prompts` that a rule could remove wait in a
//! temporary file, so that `savings` can judge them again with each rule that it suggests.

pub mod cause;
mod codex;
mod database;
pub mod files;
mod history;
mod judge;
pub mod log;
mod prompts;
mod records;
mod savings;
mod transcript;

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::judge::Defaults;
use self::judge::Judge;
use self::prompts::PromptStudy;
pub use self::prompts::{LoggedPrompt, study};
pub use self::records::UNKNOWN_FORM;
use super::report::{self, Collector, Finding, Report, Rule, Source, Standing, Time};
use crate::{Caller, Context, Decision, Policy, Request, Verdict, gate};

/// How many causes and suggested rules a report has at most.
const LISTED: usize = 10;

/// One tool call or command, which is one prompt however many requests it makes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RecordedCall {
    pub(super) requests: Vec<Request>,
    pub(super) cwd: Option<PathBuf>,
    pub(super) workspace: Option<PathBuf>,
    /// Where the agent's session started, which shows the workspace if the log does not name it.
    pub(super) session_folder: Option<PathBuf>,
    pub(super) mode: Option<String>,
    #[serde(skip)]
    pub(super) origin: Origin,
}

/// When and by whom a call was made, as far as its log says.
#[derive(Debug, Default)]
pub struct Origin {
    time: Option<Time>,
    user: Option<String>,
    host: Option<String>,
    caller: Caller,
}

impl RecordedCall {
    fn of(request: Request) -> Self {
        Self { requests: vec![request], ..Self::default() }
    }
}

pub struct Replay<'d> {
    judge: Judge<'d>,
    pub collector: Collector,
    prompts: PromptStudy,
}

impl<'d> Replay<'d> {
    /// No list of the report will be longer than `limit`.
    pub fn new(policy: Policy, defaults: &'d Defaults, limit: usize) -> Self {
        let (judge, collector) = (Judge::new(policy, defaults), Collector::new(limit));
        Self { judge, collector, prompts: PromptStudy::default() }
    }

    /// Counts what was read at `line` of the log called `name`.
    pub fn add(&mut self, name: &str, line: u64, read: Result<RecordedCall, String>) -> io::Result<()> {
        match read.and_then(|call| Ok((self.judge.judge(&call)?, call))) {
            Ok(((verdicts, context), call)) => self.add_judged(name, line, &call, &verdicts, &context),
            Err(why) => {
                self.collector.add_unreadable(name, line, &why);
                Ok(())
            }
        }
    }

    fn add_judged(
        &mut self,
        log: &str,
        line: u64,
        call: &RecordedCall,
        verdicts: &[Verdict],
        context: &Context,
    ) -> io::Result<()> {
        let judged = || call.requests.iter().zip(verdicts);
        let Some((request, strictest)) = judged().max_by_key(|(_, verdict)| verdict.decision()) else {
            return Ok(());
        };
        let tried = judged().filter_map(|(request, verdict)| Some((request, verdict.trial()?)));
        let tried = tried.filter(|(_, trial)| trial.decision() >= strictest.decision());
        let tried = tried
            .max_by_key(|(_, trial)| trial.decision())
            .filter(|_| strictest.decision() != Decision::Deny);
        let mut findings = vec![finding(Standing::Enforced, strictest)];
        findings.extend(tried.map(|(_, trial)| finding(Standing::Trial, trial)));

        let Origin { time, user, host, caller } = &call.origin;
        let source = Source {
            log,
            line,
            time: *time,
            user: user.as_deref(),
            host: host.as_deref(),
            agent: caller.agent.as_deref(),
            session: caller.session.as_deref(),
            call: caller.call.as_deref(),
            project: context.workspace().to_str(),
            mode: Some(strictest.mode()),
        };
        let policy = self.judge.policy();
        let denied = tried.map_or(request, |(request, _)| request);
        self.collector.add(&source, &findings, || masked_text(policy, denied, context));
        self.collector.totals().confined += u64::from(strictest.is_confined());
        if strictest.decision() == Decision::Ask {
            self.prompts.add(policy, call, verdicts, strictest, context)?;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<Report> {
        Ok(self.collector.finish(self.prompts.finish(&self.judge)?))
    }
}

fn finding(standing: Standing, verdict: &Verdict) -> Finding<'_> {
    let rule = verdict.deciding().and_then(|ruling| ruling.rule());
    let ground = verdict.deciding().and_then(|ruling| serde_json::to_value(ruling.ground()).ok());
    Finding {
        standing,
        decision: verdict.decision(),
        ground: ground.and_then(|name| Some(name.as_str()?.to_owned().into())),
        because: rule.as_ref().and_then(|rule| rule.because()),
        rule: rule.map(Rule::from),
    }
}

/// A transcript holds secrets as they were typed, and a report is passed around.
fn masked_text(policy: &Policy, request: &Request, context: &Context) -> String {
    let masked = gate::masked(policy, request, context);
    Request::deserialize(&masked).map_or_else(|_| masked.to_string(), |request| report::describe(&request))
}
