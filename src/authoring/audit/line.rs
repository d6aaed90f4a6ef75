//! A line of the audit log, as it is read.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::authoring::report::{self, Finding, Rule, Source, Standing, Time};
use crate::{Decision, Request};

/// The latest version of the audit log that is known.
pub const VERSION: u64 = 2;
/// A longer request is not parsed, since a tool's input can take many times its length in memory.
const LONGEST_PARSED: usize = 64 << 10;

/// Text that is copied only if it holds an escape.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// What version 1 lacks is absent, and fields that are not known are passed over.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "an object")]
pub struct Line<'a> {
    version: u64,
    #[serde(deserialize_with = "time")]
    pub time: Time,
    user: Option<Text<'a>>,
    host: Option<Text<'a>>,
    agent: Option<Text<'a>>,
    session: Option<Text<'a>>,
    call: Option<Text<'a>>,
    request: &'a RawValue,
    cwd: Option<Text<'a>>,
    workspace: Option<Text<'a>>,
    mode: Option<Text<'a>>,
    decision: Option<Decision>,
    ground: Option<Text<'a>>,
    rule: Option<LoggedRule<'a>>,
    message: Option<Text<'a>>,
    pub outcome: Option<Decision>,
    pub confined: Option<bool>,
    pub refused: Option<Vec<String>>,
    shadow: Option<bool>,
    trial: Option<Trial<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a rule")]
struct LoggedRule<'a> {
    file: Text<'a>,
    line: u64,
    text: Text<'a>,
    because: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a decision and its rule")]
struct Trial<'a> {
    decision: Decision,
    rule: Option<LoggedRule<'a>>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

fn time<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
    let text = Text::deserialize(deserializer)?;
    Time::parse(&text.0).ok_or_else(|| serde::de::Error::custom("the time is not in the form of RFC 3339"))
}

fn text<'t>(field: &'t Option<Text<'_>>) -> Option<&'t str> {
    field.as_ref().map(|text| &*text.0)
}

/// Fails for a version whose lines may mean something else.
pub fn check_version(version: u64) -> Result<(), String> {
    if version > VERSION {
        return Err(format!("the line is of version {version}, which a later tollgate wrote"));
    }
    Ok(())
}

impl<'a> Line<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        let json = str::from_utf8(bytes).map_err(|_| "the line is not valid UTF-8")?;
        let line: Self = serde_json::from_str(json).or_else(|cause| {
            serde_json::from_str(json).map_or(Ok(()), |Versioned { version }| check_version(version))?;
            Err(if cause.is_eof() {
                "the line is cut short".to_owned()
            } else {
                format!(
                    "it is no audit line: {}",
                    cause.to_string().replace(" at line 1 column ", " at byte ")
                )
            })
        })?;
        check_version(line.version)?;
        if line.decision.is_none() && line.refused.is_none() {
            return Err("it is no audit line: it has no decision".to_owned());
        }
        Ok(line)
    }

    pub fn source<'s>(&'s self, log: &'s str, line: u64) -> Source<'s> {
        Source {
            log,
            line,
            time: Some(self.time),
            user: text(&self.user),
            host: text(&self.host),
            agent: text(&self.agent),
            session: text(&self.session),
            call: text(&self.call),
            project: text(&self.workspace),
            mode: text(&self.mode),
        }
    }

    /// Its own decision, unless it only says what confinement refused, and then that of the rules on trial.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        let standing = if self.shadow == Some(true) { Standing::Shadow } else { Standing::Enforced };
        let own = self.decision.map(|decision| {
            let (found, ground) = (finding(standing, decision, self.rule.as_ref()), text(&self.ground));
            // A shadow that fails says why in the message.
            let because = if ground == Some("error") { text(&self.message) } else { found.because };
            Finding { ground: ground.map(Cow::from), because, ..found }
        });
        let trial = self.trial.as_ref().map(|it| finding(Standing::Trial, it.decision, it.rule.as_ref()));
        own.into_iter().chain(trial)
    }

    pub fn cwd(&self) -> Option<&str> {
        text(&self.cwd)
    }

    /// The request's JSON, as it stands in the line.
    pub fn raw_request(&self) -> &str {
        self.request.get()
    }

    /// `None` if it is too long, or of a kind that is not known.
    pub fn request(&self) -> Option<Request> {
        serde_json::from_str(Some(self.raw_request()).filter(|json| json.len() <= LONGEST_PARSED)?).ok()
    }

    /// The request for people.
    pub fn text(&self) -> Cow<'_, str> {
        self.request().map_or(self.raw_request().into(), |request| report::describe(&request).into())
    }

    /// What two sightings of one request have in common.
    pub fn identity(&self) -> impl std::hash::Hash {
        let who = (text(&self.host), text(&self.session));
        (who, self.raw_request(), self.cwd(), self.decision, self.shadow, self.outcome)
    }
}

fn finding<'f>(standing: Standing, decision: Decision, rule: Option<&'f LoggedRule<'_>>) -> Finding<'f> {
    Finding {
        standing,
        decision,
        ground: None,
        rule: rule.map(|rule| Rule::new(&rule.file.0, rule.line, &rule.text.0)),
        because: rule.and_then(|rule| text(&rule.because)),
    }
}
