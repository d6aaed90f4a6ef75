//! What `log` and `replay` say about many requests, gathered in constant memory.
//!
//! A [`Collector`] is given each request's [`Source`] and [`Finding`]s. It keeps `counts` in all, along a
//! `timeline` and in a `tally` for each rule, user and so on, and the `latest` denials. A [`Report`] is the
//! result, and serialises as the JSON of both subcommands.

mod collector;
mod counts;
mod latest;
mod tally;
pub mod time;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub use self::collector::{Collector, Finding, Source};
pub use self::counts::{Counts, Decisions, Standing};
pub use self::tally::Tally;
pub use self::time::Time;
pub use self::timeline::Period;
use crate::{Request, RuleSource};

/// The version of the JSON.
const VERSION: u32 = 1;
/// Names and rules are cut to this many bytes.
const LONGEST_NAME: usize = 300;
/// A request is cut to this many.
const LONGEST_REQUEST: usize = 2000;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    version: u32,
    pub files: u64,
    pub total: u64,
    #[serde(flatten)]
    pub counts: Counts,
    /// The asks that the owner is known to have answered with yes, and those that ended otherwise.
    pub approved: u64,
    pub declined: u64,
    pub confined: u64,
    /// The lines that are not counted, because a hook saw their request a second time.
    pub repeats: u64,
    pub unreadable: u64,
    pub first_unreadable: Option<String>,
    pub unreadable_lines: Vec<String>,
    pub first: Option<Time>,
    pub last: Option<Time>,
    pub timeline: Vec<Period>,
    pub rules: Vec<RuleCounts>,
    pub users: Vec<Group>,
    pub hosts: Vec<Group>,
    pub agents: Vec<Group>,
    pub projects: Vec<Group>,
    #[serde(flatten)]
    pub prompts: Prompts,
    pub denials: Vec<Denial>,
    pub refusals: Vec<Refusal>,
    /// How many entries each list that was cut lacks, by its name.
    pub omitted: BTreeMap<&'static str, u64>,
    /// The lists that had too many different entries to count them all.
    pub approximate: BTreeSet<&'static str>,
}

/// Why requests were asked, and the rules that would spare that.
#[derive(Debug, Default, Serialize)]
pub struct Prompts {
    /// How many prompts these figures are about.
    pub prompts_examined: u64,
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Rule {
    pub file: String,
    pub line: u64,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct RuleCounts {
    #[serde(flatten)]
    pub rule: Rule,
    #[serde(flatten)]
    pub counts: Counts,
}

/// The requests of one user, host, agent or project.
#[derive(Debug, Serialize)]
pub struct Group {
    /// `None` for those whose log does not say.
    pub name: Option<String>,
    #[serde(flatten)]
    pub counts: Counts,
}

/// A request that is listed, and where it comes from.
#[derive(Debug, Serialize)]
pub struct Listed {
    pub time: Option<Time>,
    pub user: Option<String>,
    pub host: Option<String>,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub call: Option<String>,
    pub project: Option<String>,
    /// The log, and the line in it.
    pub place: String,
    pub request: String,
}

#[derive(Debug, Serialize)]
pub struct Denial {
    #[serde(flatten)]
    pub listed: Listed,
    pub standing: Standing,
    pub ground: Option<String>,
    pub mode: Option<String>,
    pub rule: Option<Rule>,
    pub because: Option<String>,
}

/// What confinement refused a command while it ran.
#[derive(Debug, Serialize)]
pub struct Refusal {
    #[serde(flatten)]
    pub listed: Listed,
    pub refused: Vec<String>,
}

impl Report {
    /// How many entries the list of this name lacks.
    pub fn omitted_from(&self, list: &str) -> u64 {
        self.omitted.get(list).copied().unwrap_or(0)
    }
}

impl Rule {
    pub fn new(file: &str, line: u64, text: &str) -> Self {
        Self { file: name(file), line, text: name(text) }
    }
}

impl From<RuleSource<'_>> for Rule {
    fn from(rule: RuleSource<'_>) -> Self {
        Self::new(rule.file(), rule.line() as u64, rule.text())
    }
}

/// A command as it is, and any other request after a word for its kind.
pub fn describe(request: &Request) -> String {
    match request {
        Request::Command(line) => line.clone(),
        Request::Argv(words) => {
            shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
        }
        Request::Tool { name, input } if !input.is_null() => format!("[tool] {name} {input}"),
        _ => format!("[{}] {}", request.batch_key(), request.text()),
    }
}

/// The text, short enough to be kept as a name.
pub fn name(text: &str) -> String {
    cut(text, LONGEST_NAME)
}

/// The text, or its first bytes and how many are left out.
fn cut(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let start = (0..=most).rev().find_map(|end| text.get(..end)).unwrap_or_default();
    format!("{start}… ({} more bytes)", text.len() - start.len())
}
