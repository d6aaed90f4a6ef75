//! A policy file as it was written. Two nodes are equal if they differ only in where they stand.

use crate::automaton::{Access, Expansion, FilterRole, Join, Language, Manner, Origin, Output};
use crate::compiler::expectation::ExpectedRequest;
use crate::compiler::problem::Site;
use crate::model::{Decision, EffectKind, Span};

#[derive(Debug, Default)]
pub struct File {
    pub statements: Vec<Located<Statement>>,
    /// Each from its `#` to the end of its line.
    pub comments: Vec<Span>,
    /// The second words of the lines that did not parse, which may have been definitions.
    pub faulty_names: Vec<String>,
}

#[derive(Debug)]
pub struct Located<T> {
    pub node: T,
    pub origin: Origin,
}

impl<T> Located<T> {
    pub fn at(&self) -> Site {
        self.origin.into()
    }
}

impl From<Origin> for Site {
    fn from(origin: Origin) -> Self {
        Self { file: origin.file, span: origin.span }
    }
}

impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

#[derive(Debug)]
pub struct Word {
    /// Without quotes, escapes or a table's `$`.
    pub text: String,
    pub form: Form,
    pub at: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    Quoted,
    Table,
}

impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, self.form) == (&other.text, other.form)
    }
}

/// Any of some words.
#[derive(Debug, PartialEq)]
pub enum Set {
    One(Word),
    List(Located<Vec<Word>>),
}

impl Set {
    pub fn words(&self) -> &[Word] {
        match self {
            Self::One(word) => std::slice::from_ref(word),
            Self::List(list) => &list.node,
        }
    }

    /// The word, if this is neither a list nor a table.
    pub fn single(&self) -> Option<&Word> {
        match self {
            Self::One(word) if word.form != Form::Table => Some(word),
            _ => None,
        }
    }

    /// The text of a bare word, which may be a keyword.
    #[cfg(feature = "cli")]
    pub fn bare(&self) -> Option<&str> {
        self.single().filter(|word| word.form == Form::Bare).map(|word| word.text.as_str())
    }

    pub fn at(&self) -> Site {
        match self {
            Self::One(word) => word.at,
            Self::List(list) => list.at(),
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Statement {
    Import(Word),
    Table { name: Word, members: Vec<Set> },
    Rule(Rule),
    Mode(Mode),
    Expect(Expect),
    Command(Command),
    Extend(Command),
    Template { name: Word, body: Vec<Located<Declaration>> },
    Tool(Tool),
    Server { name: Word, tools: Vec<Located<Tool>> },
    Binding { names: Vec<Set>, server: Word },
}

#[derive(Debug, PartialEq)]
pub struct Tool {
    pub names: Vec<Set>,
    pub clauses: Vec<Located<Clause>>,
}

#[derive(Debug, PartialEq)]
pub struct ArgumentTest {
    pub argument: Set,
    pub negated: bool,
    pub patterns: Set,
    pub ignore_case: bool,
}

#[derive(Debug, PartialEq)]
pub struct Rule {
    pub is_on_trial: bool,
    pub decision: Decision,
    /// Its origin runs from the rule's first word up to the `because`.
    pub subject: Located<Subject>,
    pub because: Option<Word>,
}

#[derive(Debug, PartialEq)]
pub enum Subject {
    Paths { access: Access, paths: Vec<Set>, except: Vec<Set>, loaded_by: Vec<Set> },
    Named { kind: EffectKind, names: Vec<Set>, except: Vec<Set> },
    ToolCalls { names: Vec<Set>, except: Vec<Set>, when: Vec<ArgumentTest> },
    Run(Run),
    Confined,
    Placed(crate::automaton::Side, Run),
}

#[derive(Debug, PartialEq)]
pub struct Run {
    /// `exactly run`.
    pub exact: bool,
    pub program: Set,
    pub words: Vec<Set>,
    pub when: Option<Set>,
    pub except: Vec<Vec<Set>>,
}

#[derive(Debug, PartialEq)]
pub struct Mode {
    pub name: Word,
    pub aliases: Vec<Word>,
    pub parent: Option<Word>,
    pub body: Vec<Located<Setting>>,
}

#[derive(Debug, PartialEq)]
pub enum Setting {
    Rule(Box<Rule>),
    Otherwise(Decision),
    ReadOnly,
    NeverAsk,
}

#[derive(Debug, PartialEq)]
pub struct Expect {
    /// `expect trial`.
    pub with_trials: bool,
    pub outcome: Expected,
    pub request: ExpectedRequest,
    pub text: Word,
    pub input: Option<Word>,
    pub mode: Option<Word>,
    /// Each is `NAME=value`.
    pub given: Vec<Word>,
}

#[derive(Debug, PartialEq)]
pub enum Expected {
    Decision(Decision),
    Does { kind: EffectKind, target: Option<Word> },
}

/// What stands between two commas of a `command`, `flag` or `option`.
#[derive(Debug, PartialEq)]
pub enum Spellings {
    /// The spellings of one thing.
    Of(Vec<Word>),
    /// Separate things with one spelling each.
    Each(Set),
}

#[derive(Debug, PartialEq)]
pub struct Command {
    pub names: Vec<Spellings>,
    pub body: Vec<Located<Declaration>>,
}

#[derive(Debug, PartialEq)]
pub enum Declaration {
    Command(Command),
    Groups(Vec<Set>),
    /// A flag is an option without slots.
    Option(Options),
    Operands(Operands),
    Use(Vec<Word>),
    Style(Vec<Word>),
    Clauses(Vec<Located<Clause>>),
}

#[derive(Debug, PartialEq)]
pub struct Options {
    pub names: Vec<Spellings>,
    pub slots: Vec<Slot>,
    pub until: Option<Set>,
    pub clauses: Vec<Located<Clause>>,
}

#[derive(Debug, PartialEq)]
pub struct Operands {
    pub slots: Vec<Slot>,
    pub after_dashes: Vec<Slot>,
    pub guards: Vec<Located<Guard>>,
    pub clauses: Vec<Located<Clause>>,
}

#[derive(Debug, PartialEq)]
pub struct Slot {
    pub name: Word,
    pub count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Optional,
    Many,
}

#[derive(Debug, PartialEq)]
pub struct Clause {
    pub action: Action,
    pub guards: Vec<Located<Guard>>,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Does { kind: EffectKind, manner: Manner, value: Option<Value>, destination: Option<Destination> },
    Enters(Value),
    Scans { language: Language, value: Value },
    Runs(Box<Runs>),
    Filter { role: FilterRole, value: Value, ignore_case: bool },
    Follows,
    Prunes,
    Joins(Join),
    Prints { output: Output, value: Option<Value> },
    Implies(Set),
    Cancels(Set),
    Stops,
    Means(Value),
    Ambient { omitted: Set, from: Option<Value> },
    Credential(Value),
    Expands(Expansion),
    MeansCommand(Value),
    MayRun(Value),
    Irreversible { kind: EffectKind, paths: Option<Value>, consequence: Word },
    Recoverable,
    NeverShown,
    IgnoresInput,
    SameAs { command: Value, arguments: Option<Value> },
}

#[derive(Debug, PartialEq)]
pub struct Destination {
    pub value: Value,
    pub exact: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Runs {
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

#[derive(Debug, PartialEq)]
pub struct Value {
    pub source: Set,
    pub steps: Vec<Step>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Or(Set),
    Split(Word),
    Matching(Set),
    Except(Set),
    As(Word),
    Under(Set),
    After(Word),
    Near(Set),
    Pathspecs,
    Objects,
    Setting(Word),
}

#[derive(Debug, PartialEq)]
pub struct Guard {
    pub unless: bool,
    pub conditions: Vec<Condition>,
}

#[derive(Debug, PartialEq)]
pub enum Condition {
    Given(Set),
    Is(Set, Set),
    IsIgnoringCase(Set, Set),
    Mentions(Set, Set),
    Subcommand,
    Piped,
    Certainly,
    Exists(Value),
    Holds(Value, Value),
    Shows(Value, Value),
}
