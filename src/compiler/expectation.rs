//! A policy's own tests.

use super::modes::Modes;
use super::problem::{Fallible, Problem};
use super::syntax::{Expect, Expected, Word};
use crate::automaton::Origin;
use crate::model::{Decision, EffectKind};

/// One `expect` line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    pub origin: Origin,
    pub subject: ExpectedRequest,
    /// The command, path, URL or tool.
    pub text: String,
    /// A tool's arguments; null if none are stated.
    pub input: serde_json::Value,
    /// A name, never an alias.
    pub mode: Option<String>,
    pub outcome: Outcome,
    /// It is judged as if the rules on trial were in force.
    pub with_trials: bool,
    /// What the surroundings hold, by the name of a variable or setting.
    pub given: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpectedRequest {
    Command,
    Read,
    Write,
    Delete,
    Fetch,
    Tool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Decision(Decision),
    Does { kind: EffectKind, target: Option<String> },
}

impl Expectation {
    /// `None` if it is about a mode that was left out.
    pub(super) fn new(expect: &Expect, origin: Origin, modes: &Modes) -> Fallible<Option<Self>> {
        let mode = match &expect.mode {
            Some(mode) if modes.was_left_out(&mode.text) => return Ok(None),
            Some(mode) => Some(modes.resolve(mode)?.to_owned()),
            None => None,
        };
        let outcome = match &expect.outcome {
            Expected::Decision(decision) => Outcome::Decision(*decision),
            Expected::Does { kind, target } => {
                Outcome::Does { kind: *kind, target: target.as_ref().map(Word::plain) }
            }
        };
        let input = expect.input.as_ref().map(|input| tool_input(input, expect.request)).transpose()?;
        let (text, input) = (expect.text.plain(), input.unwrap_or_default());
        let given = expect.given.iter().map(fact).collect::<Fallible<_>>()?;
        let with_trials = expect.with_trials;
        Ok(Some(Self { origin, subject: expect.request, text, input, mode, outcome, with_trials, given }))
    }
}

fn fact(word: &Word) -> Fallible<(String, String)> {
    match word.plain().split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err(Problem::new(word.at, "expected `NAME=value`")
            .help("write `given AWS_PROFILE=dev, git-branch=topic`")),
    }
}

fn tool_input(written: &Word, request: ExpectedRequest) -> Fallible<serde_json::Value> {
    if request != ExpectedRequest::Tool {
        return Err(
            Problem::new(written.at, "only a tool takes an input").help("write `tool \"NAME\" with '{…}'`")
        );
    }
    serde_json::from_str(&written.plain()).map(serde_json::Value::Object).map_err(|cause| {
        Problem::new(written.at, format!("the input is not a JSON object: {cause}"))
            .help(r#"put it in single quotes, as in '{"path": "a"}'"#)
    })
}
