//! The ways in which a question ends.

use crate::gate::{Cause, GateError, GateErrorKind};

/// What the owner says to a [`Card`](super::Card).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// Yes, this time.
    Once,
    /// Yes, and the card's [rules](super::Card::always) hold for as long as the gate lives.
    Session,
    /// Yes, and the card's [rules](super::Card::always) are saved for this workspace.
    Always,
    /// No, with a message for the agent, which may be empty.
    No(String),
}

impl Answer {
    /// No, with a message for the agent.
    pub fn no(message: impl Into<String>) -> Self {
        Self::No(message.into())
    }

    /// The answer with this [name](Self::as_str). The message counts only for `no`.
    pub fn named(name: &str, message: Option<&str>) -> Result<Self, GateError> {
        let answers = [Self::Once, Self::Session, Self::Always, Self::no(message.unwrap_or_default())];
        answers.into_iter().find(|answer| answer.as_str() == name).ok_or_else(|| {
            let why = format!("there is no answer `{name:.80}`; the answers are once, session, always, no");
            GateError::of_kind(GateErrorKind::InvalidInput, why)
        })
    }

    /// `once`, `session`, `always` or `no`.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Once => "once",
            Self::Session => "session",
            Self::Always => "always",
            Self::No(_) => "no",
        }
    }
}

#[derive(Clone, Debug)]
pub(in crate::gate) enum Ending {
    Answered(Answer),
    Cancelled,
    TimedOut,
    /// Whoever made the request stopped waiting.
    Dropped,
    /// The owner could not be asked.
    Failed(String),
}

impl Ending {
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Answered(answer) => answer.as_str(),
            Self::Cancelled => "cancelled",
            Self::TimedOut => "timeout",
            Self::Dropped => "dropped",
            Self::Failed(_) => "error",
        }
    }

    pub fn cause(&self) -> Cause {
        match self {
            Self::Answered(_) => Cause::Owner,
            Self::Cancelled | Self::Dropped => Cause::Cancelled,
            Self::TimedOut => Cause::Timeout,
            Self::Failed(_) => Cause::ApproverFailed,
        }
    }

    /// Why this denies the request; `None` for a yes.
    pub fn refusal(&self) -> Option<String> {
        Some(match self {
            Self::Answered(Answer::Once | Answer::Session | Answer::Always) => return None,
            Self::Answered(Answer::No(message)) if message.is_empty() => "the owner said no".to_owned(),
            Self::Answered(Answer::No(message)) => format!("the owner said no: {message}"),
            Self::Cancelled => "the question was cancelled".to_owned(),
            Self::TimedOut => "the owner did not answer in time".to_owned(),
            Self::Dropped => "the request was dropped".to_owned(),
            Self::Failed(cause) => format!("the owner could not be asked: {cause}"),
        })
    }
}
