//! Lowers clauses: the names in them become the numbers of options and slots.

use super::arguments::{self, Arguments};
use super::limits::cost;
use super::problem::{Fallible, Problem, Report, quote};
use super::scope::{Declared, Held, Ids, Scope};
use super::syntax::{self, Form, Located, Set, Word};
use super::tables::{Member, texts};
use crate::automaton::{
    Action, Clause, Condition, Destination, Guard, OptionId, Runs, Slot, SlotId, Source, Step, Value,
};
use crate::model::encoding::LITERAL_STAR;

pub struct Clauses<'c, 'a> {
    pub scope: &'c Scope<'c, 'a>,
    pub ids: &'c Ids<'a>,
    /// The slots of the line that the clauses follow, which hide others of their names.
    pub own: &'c [(&'a str, Slot)],
    /// The option that holds `own`.
    pub holder: Option<OptionId>,
    /// In a tool's spec, the slots of its arguments, which are all that it has.
    pub arguments: Option<&'c Arguments>,
}

/// What a word in a clause names.
enum Named<'c, 'a> {
    Option(&'c Declared<'a>),
    Slots(Vec<Held>),
}

impl<'c, 'a> Clauses<'c, 'a> {
    pub fn all(
        &self,
        written: impl IntoIterator<Item = &'a Located<syntax::Clause>>,
        report: &mut Report,
    ) -> Vec<Clause> {
        written.into_iter().filter_map(|clause| report.attempt(|_| self.clause(clause))).flatten().collect()
    }

    /// More than one clause, if it implies or cancels a list.
    fn clause(&self, clause: &'a Located<syntax::Clause>) -> Fallible<Vec<Clause>> {
        let actions = self.actions(&clause.node.action)?;
        self.scope.tables.budget.spend(4 * actions.len(), clause.at())?;
        let lower = |action: Action| {
            let written = &clause.node.guards;
            let may_ask_files =
                action.has_effects() || matches!(action, Action::Filter { .. } | Action::Follows);
            let guards = if may_ask_files { self.any_guards(written)? } else { self.guards(written)? };
            Ok(Clause { action, guards })
        };
        actions.into_iter().map(lower).collect()
    }

    fn actions(&self, action: &'a syntax::Action) -> Fallible<Vec<Action>> {
        use syntax::Action as Written;
        Ok(vec![match action {
            Written::Implies(options) => return self.for_each_option(options, Action::Implies),
            Written::Cancels(options) => return self.for_each_option(options, Action::Cancels),
            Written::Does { kind, manner, value, destination } => {
                let lower = |to: &'a syntax::Destination| {
                    self.value(&to.value).map(|value| Box::new(Destination { value, exact: to.exact }))
                };
                let (value, destination) =
                    (self.optional(value)?, destination.as_ref().map(lower).transpose()?);
                Action::Does { kind: *kind, manner: *manner, value, destination }
            }
            Written::Irreversible { kind, paths, consequence } => Action::Irreversible {
                kind: *kind,
                paths: self.optional(paths)?,
                consequence: self.text(consequence).map(|_| consequence.plain())?,
            },
            Written::Recoverable => Action::Recoverable,
            Written::NeverShown => Action::NeverShown,
            Written::IgnoresInput => Action::IgnoresInput,
            Written::SameAs { command, arguments } => Action::SameAs {
                command: self.value(command)?,
                arguments: self.optional(arguments)?.map(Box::new),
            },
            Written::Enters(value) => Action::Enters(self.value(value)?),
            Written::Scans { language, value } => {
                Action::Scans { language: *language, value: self.value(value)? }
            }
            Written::Runs(runs) => Action::Runs(Box::new(Runs {
                command: self.optional(&runs.command)?,
                shell: runs.shell,
                arguments: self.optional(&runs.arguments)?,
                assignments: runs.assignments,
                stdin: runs.stdin,
                tree: self.optional(&runs.tree)?,
                replacing: self.optional(&runs.replacing)?,
                inside: runs.inside,
                elsewhere: runs.elsewhere,
            })),
            Written::Filter { role, value, ignore_case } => {
                Action::Filter { role: *role, value: self.value(value)?, ignore_case: *ignore_case }
            }
            Written::Follows => Action::Follows,
            Written::Prunes => Action::Prunes,
            Written::Joins(join) => Action::Joins(*join),
            Written::Prints { output, value } => {
                Action::Prints { output: *output, value: self.optional(value)? }
            }
            Written::Stops => Action::Stops,
            Written::Means(value) => Action::Means(self.value(value)?),
            Written::MeansCommand(value) => Action::MeansCommand(self.value(value)?),
            Written::MayRun(value) => Action::MayRun(self.value(value)?),
            Written::Credential(value) => Action::Credential(self.value(value)?),
            Written::Expands(expansion) => Action::Expands(*expansion),
            Written::Ambient { omitted, from } => self.ambient(omitted, self.optional(from)?)?,
        }])
    }

    fn for_each_option(&self, options: &'a Set, action: fn(OptionId) -> Action) -> Fallible<Vec<Action>> {
        let id = |word: Member| {
            self.scope.option(word.text).map(|o| o.id).ok_or_else(|| self.scope.unknown_option(word))
        };
        self.scope.tables.expand(options)?.into_iter().map(|word| id(word).map(action)).collect()
    }

    fn ambient(&self, names: &'a Set, from: Option<Value>) -> Fallible<Action> {
        let (mut options, mut slots) = (Vec::new(), Vec::new());
        for word in self.scope.tables.expand(names)? {
            match self.named(word)? {
                Named::Option(option) => {
                    options.push(option.id);
                    slots.extend(option.slots.iter().map(|(_, slot)| slot.id));
                }
                Named::Slots(found) => {
                    options.extend(found.iter().filter_map(|(_, holder)| *holder));
                    slots.extend(found.iter().map(|(slot, _)| *slot));
                }
            }
        }
        let (options, slots) = (distinct(options), distinct(slots));
        Ok(match from {
            Some(from) => Action::AmbientFrom { options, slots, from },
            None => Action::Ambient { options, slots },
        })
    }

    fn named(&self, word: Member) -> Fallible<Named<'c, 'a>> {
        let budget = &self.scope.tables.budget;
        budget.spend(self.own.len() / 8, word.at)?;
        let may_be_slot = word.form != Form::Quoted && !word.text.starts_with('-');
        if may_be_slot {
            let own = self.own.iter().filter(|(name, _)| *name == word.text);
            let own: Vec<_> = own.map(|(_, slot)| (slot.id, self.holder)).collect();
            let slots = if own.is_empty() { self.scope.slots(word.text, self.ids) } else { own };
            if !slots.is_empty() {
                budget.spend(slots.len() / 4, word.at)?;
                return Ok(Named::Slots(slots));
            }
        }
        match self.scope.option(word.text) {
            Some(option) => budget.spend(option.slots.len() / 4, word.at).map(|()| Named::Option(option)),
            None if may_be_slot => Err(self.scope.unknown_slot(word, self.ids)),
            None => Err(self.scope.unknown_option(word)),
        }
    }

    /// The slots that hold the values of these options and slots.
    fn slots(&self, words: Vec<Member>) -> Fallible<Vec<SlotId>> {
        if let Some(arguments) = self.arguments {
            return words.into_iter().map(|word| arguments.slot(word, false)).collect();
        }
        let mut slots = Vec::new();
        for word in words {
            match self.named(word)? {
                Named::Option(option) if option.slots.is_empty() => {
                    return Err(Problem::new(word.at, format!("the flag {} has no value", quote(word.text)))
                        .help("declare it with `option` and a slot"));
                }
                Named::Option(option) => slots.extend(option.slots.iter().map(|(_, slot)| slot.id)),
                Named::Slots(found) => slots.extend(found.into_iter().map(|(slot, _)| slot)),
            }
        }
        Ok(distinct(slots))
    }

    fn source(&self, set: &'a Set) -> Fallible<Source> {
        let words = self.scope.tables.expand(set)?;
        match words.iter().filter(|word| word.form == Form::Bare).count() {
            0 => Ok(Source::Text(texts(&words))),
            names if names == words.len() => self.slots(words).map(Source::Slots),
            _ => {
                Err(Problem::new(set.at(), "a value cannot list both slots and text")
                    .help("write two clauses"))
            }
        }
    }

    /// The same, before the `later` steps. An `or` among them is the default of a tool's argument.
    fn source_before(&self, set: &'a Set, later: &[syntax::Step]) -> Fallible<Source> {
        let has_default = later.iter().any(|step| matches!(step, syntax::Step::Or(_)));
        match (self.arguments, set.single()) {
            (Some(arguments), Some(word)) if has_default && word.form == Form::Bare => {
                Ok(Source::Slots(vec![arguments.slot(word.into(), true)?]))
            }
            _ => self.source(set),
        }
    }

    fn text(&self, word: &Word) -> Fallible<String> {
        self.scope.tables.budget.spend(cost(&word.text), word.at)?;
        if word.text.is_empty() {
            Err(Problem::new(word.at, "this text cannot be empty"))
        } else {
            Ok(word.text.clone())
        }
    }

    fn value(&self, value: &'a syntax::Value) -> Fallible<Value> {
        let step = |(index, step): (usize, &'a syntax::Step)| match step {
            syntax::Step::Or(set) => {
                self.source_before(set, value.steps.get(index + 1..).unwrap_or_default()).map(Step::Or)
            }
            syntax::Step::Split(word) => self.text(word).map(|_| Step::Split(word.plain())),
            syntax::Step::Matching(set) => self.scope.tables.texts(set).map(Step::Matching),
            syntax::Step::Except(set) => self.scope.tables.texts(set).map(Step::Except),
            syntax::Step::As(word) => self.text(word).map(Step::As),
            syntax::Step::Under(set) => self.source(set).map(Step::Under),
            syntax::Step::After(word) => self.text(word).map(|_| Step::After(word.plain())),
            syntax::Step::Near(set) => self.source(set).map(Step::Near),
            syntax::Step::Pathspecs => Ok(Step::Pathspecs),
            syntax::Step::Setting(key) => self.text(key).map(|_| Step::Setting(key.plain())),
            syntax::Step::Objects => Ok(Step::Objects),
        };
        Ok(Value {
            source: self.source_before(&value.source, &value.steps)?,
            steps: value.steps.iter().enumerate().map(step).collect::<Fallible<_>>()?,
        })
    }

    fn optional(&self, value: &'a Option<syntax::Value>) -> Fallible<Option<Value>> {
        value.as_ref().map(|value| self.value(value)).transpose()
    }

    /// Guards that are weighed while a call's words are read, when the disk is not at hand.
    pub fn guards(&self, written: &'a [Located<syntax::Guard>]) -> Fallible<Vec<Guard>> {
        let guards = self.any_guards(written)?;
        let mut pairs = guards.iter().zip(written);
        match pairs.find(|(guard, _)| guard.conditions.iter().any(Condition::is_about_files)) {
            Some((_, guard)) => Err(Problem::new(guard.at(), "this cannot depend on a file").help(
                "`exists`, `holds` and `shows` guard only `does`, `runs`, `may run`, `scans`, `means command` and filters",
            )),
            None => Ok(guards),
        }
    }

    fn any_guards(&self, guards: &'a [Located<syntax::Guard>]) -> Fallible<Vec<Guard>> {
        let guard = |guard: &'a Located<syntax::Guard>| {
            self.scope.tables.budget.spend(2 * guard.node.conditions.len(), guard.at())?;
            let conditions = guard.node.conditions.iter().map(|condition| self.condition(condition));
            Ok(Guard { unless: guard.node.unless, conditions: conditions.collect::<Fallible<_>>()? })
        };
        guards.iter().map(guard).collect()
    }

    fn condition(&self, condition: &'a syntax::Condition) -> Fallible<Condition> {
        let tables = self.scope.tables;
        let is_tool = self.arguments.is_some();
        Ok(match condition {
            syntax::Condition::Given(name) if is_tool => {
                Condition::ArgumentGiven(arguments::sole_path(name)?)
            }
            syntax::Condition::Is(name, patterns) if is_tool => {
                Condition::Argument(arguments::is(tables, name, patterns, false)?)
            }
            syntax::Condition::IsIgnoringCase(name, patterns) if is_tool => {
                Condition::Argument(arguments::is(tables, name, patterns, true)?)
            }
            syntax::Condition::Given(names) => {
                let (mut options, mut slots) = (Vec::new(), Vec::new());
                for word in tables.expand(names)? {
                    match self.named(word)? {
                        Named::Option(option) => options.push(option.id),
                        Named::Slots(found) => slots.extend(found.into_iter().map(|(slot, _)| slot)),
                    }
                }
                Condition::Given { options: distinct(options), slots: distinct(slots) }
            }
            syntax::Condition::Is(names, patterns) => {
                Condition::Is { slots: self.slots(tables.expand(names)?)?, patterns: tables.texts(patterns)? }
            }
            syntax::Condition::IsIgnoringCase(names, patterns) => {
                let patterns = tables.texts(patterns)?.iter().map(|text| text.to_ascii_lowercase()).collect();
                Condition::IsIgnoringCase { slots: self.slots(tables.expand(names)?)?, patterns }
            }
            syntax::Condition::Mentions(names, words) => {
                let words = tables.texts(words)?.iter().map(|word| word.replace(LITERAL_STAR, "*")).collect();
                Condition::Mentions { slots: self.slots(tables.expand(names)?)?, words }
            }
            syntax::Condition::Subcommand => Condition::Subcommand,
            syntax::Condition::Piped => Condition::Piped,
            syntax::Condition::Certainly => Condition::Certainly,
            syntax::Condition::Exists(files) => Condition::Exists(self.value(files)?),
            syntax::Condition::Holds(files, patterns) => {
                Condition::Holds { files: self.value(files)?, patterns: self.value(patterns)? }
            }
            syntax::Condition::Shows(texts, patterns) => {
                Condition::Shows { texts: self.value(texts)?, patterns: self.value(patterns)? }
            }
        })
    }
}

/// The ids without repeats, in the order in which they were named.
fn distinct(mut ids: Vec<u32>) -> Vec<u32> {
    if ids.len() > 1 {
        let mut seen = std::collections::BTreeSet::new();
        ids.retain(|id| seen.insert(*id));
    }
    ids
}
