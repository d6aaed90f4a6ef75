//! What a spec says about an option, its operands or a whole call. `docs/specs.md` defines each form.

use serde::{Deserialize, Serialize};

use super::{ArgumentTest, OptionId, SlotId};
use crate::model::{EffectKind, Truth};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clause {
    pub action: Action,
    pub guards: Vec<Guard>,
}

impl Clause {
    pub fn depends_on_files(&self) -> bool {
        self.guards.iter().flat_map(|guard| &guard.conditions).any(Condition::is_about_files)
    }

    /// Whether it is a `does exec` that depends on a file. No `allow run` grants that.
    pub fn runs_code_by_a_file(&self) -> bool {
        matches!(self.action, Action::Does { kind: EffectKind::Exec, .. }) && self.depends_on_files()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Does {
        kind: EffectKind,
        manner: Manner,
        value: Option<Value>,
        /// Where a copy lands, or the port of a host.
        destination: Option<Box<Destination>>,
    },
    Enters(Value),
    Scans {
        language: Language,
        value: Value,
    },
    Runs(Box<Runs>),
    Filter {
        role: FilterRole,
        value: Value,
        ignore_case: bool,
    },
    Follows,
    Prunes,
    Joins(Join),
    Prints {
        output: Output,
        value: Option<Value>,
    },
    Implies(OptionId),
    Cancels(OptionId),
    Stops,
    Means(Value),
    /// `ambient --context` names the option and its slots; `ambient refspec` names slots, and the
    /// options that hold them.
    Ambient {
        options: Vec<OptionId>,
        slots: Vec<SlotId>,
    },
    Credential(Value),
    Expands(Expansion),
    /// `means command`.
    MeansCommand(Value),
    /// `does destroy` or `does publish`.
    Irreversible {
        kind: EffectKind,
        /// If given, the effect holds only where deleting these would be a loss.
        paths: Option<Value>,
        /// What the call does, for people, as the rest of a sentence.
        consequence: String,
    },
    /// What the call deletes is empty, or has been moved or packed.
    Recoverable,
    /// The files that the option, or else the command, reads are loaded, and not printed, copied or sent.
    NeverShown,
    /// `ambient … from`.
    AmbientFrom {
        options: Vec<OptionId>,
        slots: Vec<SlotId>,
        from: Value,
    },
    /// `may run`: the words may be a command, of which only what cannot be undone counts.
    MayRun(Value),
    /// The call is another way to start this command.
    SameAs {
        command: Value,
        arguments: Option<Box<Value>>,
    },
    /// The call leaves its standard input unread, unless a file that it reads is that.
    IgnoresInput,
}

impl Action {
    /// Whether applying it records effects or calls. The others say how to read the call, or what it prints.
    pub fn has_effects(&self) -> bool {
        match self {
            Self::Does { .. }
            | Self::Irreversible { .. }
            | Self::Scans { .. }
            | Self::Runs(_)
            | Self::MayRun(_)
            | Self::MeansCommand(_) => true,
            Self::Enters(_) | Self::Expands(_) | Self::Stops | Self::Recoverable | Self::NeverShown => false,
            Self::Filter { .. } | Self::Follows | Self::Prunes | Self::Joins(_) | Self::Prints { .. } => {
                false
            }
            Self::Implies(_) | Self::Cancels(_) | Self::Means(_) | Self::Credential(_) => false,
            Self::Ambient { .. } | Self::AmbientFrom { .. } | Self::SameAs { .. } | Self::IgnoresInput => {
                false
            }
        }
    }

    /// The value that the action is about.
    pub fn value(&self) -> Option<&Value> {
        match self {
            Self::Does { value, .. } | Self::Prints { value, .. } => value.as_ref(),
            Self::Enters(value) | Self::Means(value) | Self::MayRun(value) => Some(value),
            Self::Credential(value) | Self::MeansCommand(value) => Some(value),
            Self::Scans { value, .. } | Self::Filter { value, .. } => Some(value),
            Self::Irreversible { paths, .. } => paths.as_ref(),
            Self::SameAs { command, .. } => Some(command),
            Self::Runs(runs) => runs.command.as_ref(),
            Self::Follows | Self::Prunes | Self::Joins(_) | Self::Stops | Self::Expands(_) => None,
            Self::Implies(_)
            | Self::Cancels(_)
            | Self::Ambient { .. }
            | Self::AmbientFrom { .. }
            | Self::Recoverable
            | Self::IgnoresInput
            | Self::NeverShown => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Manner {
    Plain,
    Names,
    Tree,
    Beneath,
    Link,
    /// The value is git's pathspecs, as for the next two.
    Tracked,
    Untracked,
    Ignored,
}

/// What a program expands in its paths by itself, if not just `~` and variables whose value is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Expansion {
    Nothing,
    Variables,
    Globs,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Destination {
    pub value: Value,
    /// `onto` rather than `into`.
    pub exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    Sed,
    Awk,
    Graphql,
    Postgres,
    Mysql,
    Sqlite,
    /// Any of those three, without a client's own commands.
    Sql,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Runs {
    /// `None` for `runs shell stdin`.
    pub command: Option<Value>,
    pub shell: bool,
    pub arguments: Option<Value>,
    pub assignments: bool,
    pub stdin: bool,
    pub tree: Option<Value>,
    pub replacing: Option<Value>,
    pub inside: bool,
    pub elsewhere: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FilterRole {
    Keeps,
    KeepsPath,
    KeepsKind,
    Skips,
    SkipsFolders,
    SkipsFiles,
    Depth,
    KeepsListed,
    SkipsListed,
    SkipsNamed,
    SkipsKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Join {
    And,
    Or,
    Not,
    Open,
    Close,
    Then,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Output {
    Number,
    Hash,
    Word,
    Ref,
    Stdin,
    Path,
    Absolute,
    Basename,
    Dirname,
    Tree,
    Entries,
    Workspace,
    Nothing,
    Unknown,
    Numbered,
    Digits,
    Before,
    Input,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Value {
    pub source: Source,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Source {
    Slots(Vec<SlotId>),
    Text(Vec<String>),
}

impl Source {
    pub fn slots(&self) -> &[SlotId] {
        match self {
            Self::Slots(slots) => slots,
            Self::Text(_) => &[],
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    Or(Source),
    Split(String),
    Matching(Vec<String>),
    Except(Vec<String>),
    As(String),
    Under(Source),
    After(String),
    Near(Source),
    Pathspecs,
    Objects,
    Setting(String),
}

/// One `when` or `unless`, which holds if all its conditions do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guard {
    pub unless: bool,
    pub conditions: Vec<Condition>,
}

impl Guard {
    #[inline]
    pub fn needs_certainty(&self) -> bool {
        matches!(self.conditions.first(), Some(Condition::Certainly))
    }

    /// Whether it lets its clause apply. `weigh` answers for one condition, and is told whether every value
    /// must match or one is enough.
    #[inline]
    pub fn passes<'g>(&'g self, mut weigh: impl FnMut(&'g Condition, bool) -> Truth) -> Truth {
        let needs_certainty = self.needs_certainty();
        let every = self.unless && !needs_certainty;
        let holds = Truth::all(self.conditions.iter().map(|condition| weigh(condition, every)));
        let holds = if needs_certainty { holds.is_certain().into() } else { holds };
        if self.unless { !holds } else { holds }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Condition {
    /// An option is named by its id, even if it takes a value; a slot name gives slots.
    Given {
        options: Vec<OptionId>,
        slots: Vec<SlotId>,
    },
    Is {
        slots: Vec<SlotId>,
        patterns: Vec<String>,
    },
    Mentions {
        slots: Vec<SlotId>,
        words: Vec<String>,
    },
    Subcommand,
    Piped,
    Exists(Value),
    Holds {
        files: Value,
        patterns: Value,
    },
    /// The patterns are in lower case.
    IsIgnoringCase {
        slots: Vec<SlotId>,
        patterns: Vec<String>,
    },
    Shows {
        texts: Value,
        patterns: Value,
    },
    /// The word `certainly`, which is about the whole guard. It stands first among the conditions, since a
    /// stored [`Guard`] can gain no field.
    Certainly,
    /// `is`, in a tool's spec.
    Argument(ArgumentTest),
    /// A tool's argument by its path alone.
    ArgumentGiven(String),
}

impl Condition {
    /// The slots whose values it tests.
    pub fn tested_slots(&self) -> Option<&[SlotId]> {
        match self {
            Self::Is { slots, .. } | Self::IsIgnoringCase { slots, .. } | Self::Mentions { slots, .. } => {
                Some(slots)
            }
            Self::Argument(_) | Self::ArgumentGiven(_) => None,
            Self::Certainly
            | Self::Given { .. }
            | Self::Subcommand
            | Self::Piped
            | Self::Exists(_)
            | Self::Holds { .. }
            | Self::Shows { .. } => None,
        }
    }

    /// Whether only a file can answer it, which for `shows` may be the standard input.
    pub fn is_about_files(&self) -> bool {
        matches!(self, Self::Exists(_) | Self::Holds { .. } | Self::Shows { .. })
    }
}
