//! What the owner is shown.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value};

use super::details::Shown;
use super::question::Question;
use crate::gate::approvals::{Grant, describe};
use crate::model::printable;
use crate::{Caller, Context, Decision, EffectKind, Operation, Request, Verdict};

/// One request on a card.
#[derive(Clone, Debug)]
pub struct CardItem {
    pub(in crate::gate) request: Request,
    pub(in crate::gate) verdict: Verdict,
}

impl CardItem {
    /// The kind of request.
    pub fn operation(&self) -> Operation {
        Operation::of(&self.request)
    }

    /// The request as the agent made it.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// The command, path, URL or tool call in full, on one line that is safe to print.
    pub fn details(&self) -> String {
        printable(&describe(&self.request)).into_owned()
    }

    /// Its effects, and why it is asked.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }
}

/// A question for the owner. It displays as the text of the terminal prompt, with long details cut unless the
/// format is `{:#}`. It serialises as the card that `tollgate serve` sends.
#[derive(Clone, Debug)]
pub struct Card(pub(super) Arc<Content>);

#[derive(Debug)]
pub(super) struct Content {
    pub id: u64,
    pub items: Vec<CardItem>,
    pub details: Map<String, Value>,
    pub context: Context,
    /// It was made in the gate's own mode, so a change of that mode applies to it.
    pub follows_gate: bool,
    pub grants: Vec<Grant>,
    pub question: Question,
}

impl Card {
    /// Its number among its gate's cards, counted from 1. It is 0 in a [preview](super::Preview).
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// The requests that one answer decides: at least one.
    pub fn items(&self) -> &[CardItem] {
        &self.0.items
    }

    /// The [host's details](crate::Call::with_detail) as they were given, and so not safe to print.
    pub fn details(&self) -> &Map<String, Value> {
        &self.0.details
    }

    /// The agent, its session and its id for the call, as far as the host gave them.
    pub fn caller(&self) -> &Caller {
        self.0.context.caller()
    }

    /// The working directory.
    pub fn cwd(&self) -> &Path {
        self.0.context.cwd()
    }

    /// One line that says why the owner is asked.
    pub fn reason(&self) -> String {
        let asked = self.items().iter().find(|item| item.verdict.decision() == Decision::Ask);
        asked.map(|item| item.verdict.reason()).unwrap_or_default()
    }

    /// The rules that [`Always`](super::Answer::Always) would save and
    /// [`Session`](super::Answer::Session) would keep, safe to print. If there are none, nothing can
    /// answer this question ahead of time, and both mean once.
    pub fn always(&self) -> Vec<String> {
        self.0.grants.iter().map(Grant::to_string).collect()
    }

    /// False once the card is answered or has ended in another way, when an approver can stop asking.
    pub fn is_waiting(&self) -> bool {
        self.0.question.is_open()
    }

    pub(super) fn context(&self) -> &Context {
        &self.0.context
    }

    pub(super) fn grants(&self) -> &[Grant] {
        &self.0.grants
    }

    pub(super) fn question(&self) -> &Question {
        &self.0.question
    }
}

/// More would push the request itself off the screen.
const MOST_EFFECTS_SHOWN: usize = 12;

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The agent wrote the details. They come first, where they cannot push the request off the screen.
        write!(f, "{}", Shown::new(self.details(), f.alternate()))?;
        for item in self.items() {
            writeln!(f, "{}: {}", item.operation(), item.details())?;
            let mut rulings: Vec<_> = item.verdict.rulings().collect();
            rulings.sort_by_key(|ruling| std::cmp::Reverse(ruling.decision()));
            for ruling in rulings.iter().take(MOST_EFFECTS_SHOWN) {
                let effect = ruling.effect().map_or("run", EffectKind::as_str);
                let target = ruling.target().unwrap_or(ruling.word().into());
                writeln!(f, "  {:<7} {effect} {}", ruling.decision(), printable(&target))?;
            }
            if rulings.len() > MOST_EFFECTS_SHOWN {
                writeln!(f, "  and {} more effects", rulings.len() - MOST_EFFECTS_SHOWN)?;
            }
        }
        if let Some(call) = &self.caller().call {
            writeln!(f, "  call:   {:.80}", printable(call))?;
        }
        writeln!(f, "  in:     {}", printable(&self.cwd().to_string_lossy()))?;
        write!(f, "  why:    {}", self.reason())?;
        self.grants().iter().try_for_each(|grant| write!(f, "\n  always: {grant}"))
    }
}

impl Serialize for Card {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &self.id())?;
        map.serialize_entry("items", self.items())?;
        map.serialize_entry("details", self.details())?;
        map.serialize_entry("call", &self.caller().call)?;
        map.serialize_entry("session", &self.caller().session)?;
        map.serialize_entry("agent", &self.caller().agent)?;
        map.serialize_entry("cwd", &self.cwd().to_string_lossy())?;
        map.serialize_entry("reason", &self.reason())?;
        map.serialize_entry("always", &self.always())?;
        map.serialize_entry("text", &self.to_string())?;
        map.end()
    }
}

impl Serialize for CardItem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("operation", self.operation().as_str())?;
        map.serialize_entry("details", &self.details())?;
        map.serialize_entry("arguments", &Operation::arguments(&self.request))?;
        // A path that is not UTF-8 has no JSON form; `details` still shows it.
        map.serialize_entry("request", &serde_json::to_value(&self.request).ok())?;
        map.serialize_entry("verdict", &self.verdict)?;
        map.end()
    }
}
