//! A call's way from its verdicts, through the owner's answer, to its outcome.
//!
//! What the policy leaves open becomes a [`Card`] for the [`Approver`], and a [`Pending`] call waits for its
//! `question` to end. Whichever thread ends it also works out the [`Outcome`], in `settling`. A host that asks the
//! owner itself takes the same steps through `preview`.

mod answer;
mod approver;
mod card;
mod details;
mod outcome;
mod pending;
mod preview;
mod question;
mod settling;
mod terminal;

pub use self::answer::Answer;
pub(super) use self::answer::Ending;
pub use self::approver::{Approver, ApproverError};
pub use self::card::{Card, CardItem};
pub use self::outcome::{Cause, Outcome};
pub use self::pending::Pending;
pub use self::preview::Preview;
#[cfg(feature = "cli")]
pub(crate) use self::terminal::confirm;
