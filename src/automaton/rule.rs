//! Rules, fences and modes.
//!
//! They name subcommands and options by their spelling, not by a number, so that an artifact still
//! means the same beside the built-in specs of a later release.

use serde::{Deserialize, Serialize};

use super::ArgumentTest;
use crate::model::{Decision, EffectKind, Span};
use crate::paths::PathPattern;

/// Where a statement stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// An index into the layer's list of files.
    pub file: u32,
    pub line: u32,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// `Deny` for a fence and `Ask` for a guard or secret.
    pub decision: Decision,
    pub subject: Subject,
    /// The name, never an alias, of the mode that holds the rule.
    pub mode: Option<String>,
    pub because: Option<String>,
    /// The statement up to its `because`, on one line.
    pub text: String,
    pub origin: Origin,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "StoredSubject", into = "StoredSubject")]
pub enum Subject {
    /// With no `paths`, every path. A fence lets the programs in `loaded_by` load what it covers.
    Paths { access: Access, paths: Vec<PathPattern>, except: Vec<PathPattern>, loaded_by: Vec<String> },
    /// Any effect without a path. With no `names`, every host or name. Hosts are in lower case,
    /// without a final dot, and with a port only if the rule names one.
    Named { kind: EffectKind, names: Vec<String>, except: Vec<String> },
    /// Any of these.
    Run(Vec<RunPattern>),
    /// All that a command does within its plan, if it runs confined.
    Confined,
    /// Where the calls that match any of these can run.
    Placed(Side, Vec<RunPattern>),
    /// The calls of these tools that pass every test. With no `names`, of every tool.
    ToolCalls { names: Vec<String>, except: Vec<String>, when: Vec<ArgumentTest> },
}

/// A side of confinement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// The call's `query` and `change` need nothing from outside.
    Inside,
    Outside,
}

/// A [`Subject`] in an artifact, where a variant never gains a field.
#[derive(Serialize, Deserialize)]
enum StoredSubject {
    Paths { access: Access, paths: Vec<PathPattern>, except: Vec<PathPattern> },
    Named { kind: EffectKind, names: Vec<String>, except: Vec<String> },
    Run(Vec<RunPattern>),
    LoadedPaths { access: Access, paths: Vec<PathPattern>, except: Vec<PathPattern>, loaded_by: Vec<String> },
    Confined,
    Placed(Side, Vec<RunPattern>),
    ToolCalls { names: Vec<String>, except: Vec<String>, when: Vec<ArgumentTest> },
    ExactRun(Vec<RunPattern>),
}

impl From<Subject> for StoredSubject {
    fn from(subject: Subject) -> Self {
        match subject {
            Subject::Paths { access, paths, except, loaded_by } if loaded_by.is_empty() => {
                Self::Paths { access, paths, except }
            }
            Subject::Paths { access, paths, except, loaded_by } => {
                Self::LoadedPaths { access, paths, except, loaded_by }
            }
            Subject::Named { kind, names, except } => Self::Named { kind, names, except },
            Subject::Run(patterns) if patterns.iter().any(|pattern| pattern.exact) => {
                Self::ExactRun(patterns)
            }
            Subject::Run(patterns) => Self::Run(patterns),
            Subject::Confined => Self::Confined,
            Subject::Placed(side, patterns) => Self::Placed(side, patterns),
            Subject::ToolCalls { names, except, when } => Self::ToolCalls { names, except, when },
        }
    }
}

impl From<StoredSubject> for Subject {
    fn from(stored: StoredSubject) -> Self {
        match stored {
            StoredSubject::Paths { access, paths, except } => {
                Self::Paths { access, paths, except, loaded_by: Vec::new() }
            }
            StoredSubject::LoadedPaths { access, paths, except, loaded_by } => {
                Self::Paths { access, paths, except, loaded_by }
            }
            StoredSubject::Named { kind, names, except } => Self::Named { kind, names, except },
            StoredSubject::Run(patterns) => Self::Run(patterns),
            StoredSubject::Confined => Self::Confined,
            StoredSubject::Placed(side, patterns) => Self::Placed(side, patterns),
            StoredSubject::ToolCalls { names, except, when } => Self::ToolCalls { names, except, when },
            StoredSubject::ExactRun(patterns) => {
                Self::Run(patterns.into_iter().map(|pattern| RunPattern { exact: true, ..pattern }).collect())
            }
        }
    }
}

impl Subject {
    /// These paths, with no exception.
    pub fn paths(access: Access, paths: Vec<PathPattern>) -> Self {
        Self::Paths { access, paths, except: Vec::new(), loaded_by: Vec::new() }
    }

    /// Whether the kernel holds a confined command to all of a restriction on this.
    pub fn is_enforced(&self) -> bool {
        match self {
            Self::Paths { access: Access::Edit | Access::Secret, .. } => false,
            // A mount stops deleting only by stopping all changes, which is too much for a whole anchor.
            Self::Paths { access: Access::Delete, paths, .. } => {
                !paths.is_empty() && paths.iter().all(|path| !path.components.is_empty())
            }
            Self::Paths { .. } | Self::Named { kind: EffectKind::Network, .. } => true,
            Self::Named { .. }
            | Self::ToolCalls { .. }
            | Self::Run(_)
            | Self::Confined
            | Self::Placed(..) => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Read,
    Write,
    Edit,
    Delete,
    Fence,
    Guard,
    Secret,
}

/// One program and one path of subcommands. Lists in the policy become several patterns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunPattern {
    /// The spec's name for the program. Without a spec, the word as written, which may hold `*`.
    pub program: String,
    /// The program had no spec, so every word is in `operands`.
    pub raw: bool,
    pub words: RunWords,
    /// Any of these; none for no limit.
    pub when: Vec<EffectKind>,
    /// Any of these. Each has the whole path of subcommands, but only its own options and operands.
    pub except: Vec<RunWords>,
    /// The call has no further words. It holds for all of a rule's patterns, so the subject stores it.
    #[serde(skip)]
    pub exact: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunWords {
    /// Subcommands by name, and groups. They may hold `*`.
    pub commands: Vec<String>,
    /// All of these, each any of several.
    pub options: Vec<Vec<OptionPattern>>,
    /// All of these, each any of several. They may hold `*`.
    pub operands: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OptionPattern {
    /// One of the option's declared spellings. In `style open`, it may be an undeclared word.
    pub spelling: String,
    /// The option is declared by a command with `style local`.
    pub local: bool,
    /// Any of these; none for any value.
    pub values: Vec<String>,
}

impl OptionPattern {
    /// The `--` that ends a call's options, which a pattern can require like one of them.
    #[cfg_attr(not(feature = "compiler"), allow(dead_code, reason = "the build script's compiler uses it"))]
    pub fn dashes() -> Self {
        Self { spelling: "--".to_owned(), local: false, values: Vec::new() }
    }

    pub fn is_dashes(&self) -> bool {
        self.spelling == "--"
    }
}

/// One `mode` block. A later layer reopens a mode with another of the same name and no parent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mode {
    pub name: String,
    pub aliases: Vec<String>,
    /// A name, never an alias.
    pub parent: Option<String>,
    pub otherwise: Option<Decision>,
    pub read_only: bool,
    pub never_ask: bool,
    pub origin: Origin,
}

impl Mode {
    /// Its aliases and its name.
    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        self.aliases.iter().chain([&self.name])
    }

    pub fn is_spelled(&self, word: &str) -> bool {
        self.name == word || self.aliases.iter().any(|alias| alias == word)
    }
}
