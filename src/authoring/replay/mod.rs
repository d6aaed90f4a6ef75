//! Judging past work, in constant memory.
//!
//! `files` finds the logs and `log` reads calls from one, through `records` and `codex` for JSON and
//! `history` for shells. A [`Replay`] judges and counts them. The prompts that a rule could remove
//! wait in a temporary file, so that `savings` can judge them again with each rule that it suggests.

mod cause;
mod codex;
pub mod files;
mod history;
mod judge;
pub mod log;
mod records;
mod savings;
mod tally;

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::judge::Defaults;
use self::judge::Judge;
use self::savings::Savings;
use self::tally::Tally;
use crate::{Decision, Policy, Request};

/// The version of the summary's JSON.
const VERSION: u32 = 1;
/// How many causes and rules a summary has at most.
const LISTED: usize = 10;

/// One tool call or command, which is one prompt however many requests it makes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RecordedCall {
    requests: Vec<Request>,
    cwd: Option<PathBuf>,
    workspace: Option<PathBuf>,
    /// Where the agent's session started, which shows the workspace if the log does not name it.
    session_folder: Option<PathBuf>,
    mode: Option<String>,
}

impl RecordedCall {
    fn of(request: Request) -> Self {
        Self { requests: vec![request], ..Self::default() }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    version: u32,
    pub files: u64,
    pub total: u64,
    pub allow: u64,
    pub ask: u64,
    pub deny: u64,
    pub unreadable: u64,
    pub first_unreadable: Option<String>,
    pub causes: Vec<Cause>,
    pub suggestions: Vec<Suggestion>,
    pub saved_together: u64,
}

#[derive(Debug, Serialize)]
pub struct Cause {
    pub cause: String,
    pub count: u64,
}

#[derive(Debug, Serialize)]
pub struct Suggestion {
    pub rule: String,
    /// The prompts that this rule alone removes.
    pub saves: u64,
}

pub struct Replay<'d> {
    judge: Judge<'d>,
    summary: Summary,
    causes: Tally,
    savings: Savings,
}

impl<'d> Replay<'d> {
    pub fn new(policy: Policy, defaults: &'d Defaults) -> Self {
        let summary = Summary { version: VERSION, ..Summary::default() };
        Self {
            judge: Judge::new(policy, defaults),
            summary,
            causes: Tally::default(),
            savings: Savings::default(),
        }
    }

    pub fn begin_file(&mut self) {
        self.summary.files += 1;
    }

    /// How many calls have been judged.
    pub fn total(&self) -> u64 {
        self.summary.total
    }

    /// Counts what was read at `line` of the log called `name`.
    pub fn add(&mut self, name: &str, line: u64, read: Result<RecordedCall, String>) -> io::Result<()> {
        match read.and_then(|call| Ok((self.judge.judge(&call)?, call))) {
            Ok(((verdicts, context), call)) => {
                let Some(strictest) = verdicts.iter().max_by_key(|verdict| verdict.decision()) else {
                    return Ok(());
                };
                self.summary.total += 1;
                match strictest.decision() {
                    Decision::Allow => self.summary.allow += 1,
                    Decision::Deny => self.summary.deny += 1,
                    Decision::Ask => {
                        self.summary.ask += 1;
                        self.causes.add(cause::of(strictest, &context));
                        self.savings.note(self.judge.policy(), &call, &verdicts, &context)?;
                    }
                }
            }
            Err(why) => {
                self.summary.unreadable += 1;
                self.summary.first_unreadable.get_or_insert_with(|| format!("{name}:{line}: {why:.200}"));
            }
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<Summary> {
        let causes = self.causes.commonest(LISTED).map(|(cause, count)| Cause { cause, count }).collect();
        let (suggestions, saved_together) = self.savings.measure(&self.judge)?;
        Ok(Summary { causes, suggestions, saved_together, ..self.summary })
    }
}
