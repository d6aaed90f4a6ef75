//! From effects to a verdict, in the order of judgement. No I/O but through the file system trait.
//!
//! [`Rules`] asks each layer for the few rules that could match, and the modules for paths, names and
//! runs say how surely one does. `effect` gathers that for one effect, and `order` turns it into a ruling.

mod by_default;
mod code;
mod effect;
mod effort;
mod entry;
mod json;
mod link_search;
mod linked_grant;
mod losses;
mod mode;
mod moved;
mod names;
mod order;
mod path_grant;
mod path_restriction;
mod paths;
mod placement;
mod reason;
mod roots;
mod rules;
mod run_grant;
mod run_words;
mod runs;
mod secrets;
mod sieve;
mod suggestion;
mod surroundings;
mod surveys;
mod trial;
mod unseen_code;
mod verdict;
pub mod yolo;

pub use effort::Effort;
pub use losses::Losses;
pub use mode::{ActiveMode, Modes};
pub use moved::{Move, Variables};
pub use order::{Judge, Remembered};
pub use placement::Placement;
#[cfg(feature = "cli")]
pub use rules::RuleId;
pub use rules::{Layers, Rules};
pub use suggestion::is_runner;
pub use surroundings::Surroundings;
pub use surveys::Surveys;
pub use verdict::{Ground, RuleSource, Ruling, Verdict};
