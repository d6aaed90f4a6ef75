//! What the owner is shown.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::approval::{Grant, describe};
use super::question::Question;
use crate::model::printable;
use crate::{Context, Decision, EffectKind, Request, Verdict};

/// The kind of thing that a request is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// A line of bash, or a program with its arguments.
    RunTerminalCommand,
    /// Reading, listing or searching.
    ReadFile,
    /// Creating or replacing a file.
    CreateFile,
    /// Editing a file.
    EditFile,
    /// Renaming a file or folder.
    MoveFile,
    /// Deleting a file or folder.
    DeleteFile,
    /// Fetching a URL.
    Fetch,
    /// Calling a named tool.
    Tool,
}

impl Operation {
    pub(super) fn of(request: &Request) -> Self {
        match request {
            Request::Command(_) | Request::Argv(_) => Self::RunTerminalCommand,
            Request::Read(_) | Request::List(_) | Request::Search { .. } | Request::Grep { .. } => {
                Self::ReadFile
            }
            Request::Create(_) => Self::CreateFile,
            Request::Edit(_) => Self::EditFile,
            Request::Move { .. } => Self::MoveFile,
            Request::Delete(_) => Self::DeleteFile,
            Request::Fetch(_) => Self::Fetch,
            Request::Tool { .. } => Self::Tool,
        }
    }

    /// Its name in snake case, such as `run_terminal_command`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::RunTerminalCommand => "run_terminal_command",
            Self::ReadFile => "read_file",
            Self::CreateFile => "create_file",
            Self::EditFile => "edit_file",
            Self::MoveFile => "move_file",
            Self::DeleteFile => "delete_file",
            Self::Fetch => "fetch",
            Self::Tool => "tool",
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// One request on a card.
#[derive(Clone, Debug)]
pub struct CardItem {
    pub(super) request: Request,
    pub(super) verdict: Verdict,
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

/// A question for the owner. It displays as the text of the terminal prompt, and serialises as the card
/// that `tollgate serve` sends.
#[derive(Clone, Debug)]
pub struct Card(Arc<Content>);

#[derive(Debug)]
struct Content {
    id: u64,
    items: Vec<CardItem>,
    context: Context,
    grants: Vec<Grant>,
    question: Question,
}

impl Card {
    pub(super) fn new(
        id: u64,
        items: Vec<CardItem>,
        context: Context,
        grants: Vec<Grant>,
        question: Question,
    ) -> Self {
        Self(Arc::new(Content { id, items, context, grants, question }))
    }

    /// Its number among its gate's cards, counted from 1.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// The requests that one answer decides: at least one.
    pub fn items(&self) -> &[CardItem] {
        &self.0.items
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

    /// False once the card is answered, cancelled or timed out, when an approver can stop asking.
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
        // A path that is not UTF-8 has no JSON form; `details` still shows it.
        map.serialize_entry("request", &serde_json::to_value(&self.request).ok())?;
        map.serialize_entry("verdict", &self.verdict)?;
        map.end()
    }
}
