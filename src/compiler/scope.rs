//! Numbers a command's options and slots, and finds them by name for its clauses.

use std::collections::HashMap;

use super::body::Body;
use super::clauses::Clauses;
use super::problem::{Fallible, Problem, Report};
use super::syntax::{self, Count, Located};
use super::tables::{Member, Tables, texts};
use crate::automaton::{Action, Arity, Clause, Operands, Opt, OptionId, Slot, SlotId, State, Step};

/// The numbers that a program has given out.
#[derive(Default)]
pub struct Ids {
    options: OptionId,
    slots: SlotId,
}

/// The slots of one line.
pub type Line<'a> = Vec<(&'a str, Slot)>;

pub struct Declared<'a> {
    pub id: OptionId,
    pub slots: Line<'a>,
}

pub struct Scope<'s, 'a> {
    pub tables: &'s Tables<'a>,
    parent: Option<&'s Scope<'s, 'a>>,
    local: bool,
    /// In the order of the body's options.
    options: Vec<Declared<'a>>,
    operands: Vec<Line<'a>>,
    /// Places in `options`.
    spellings: HashMap<&'a str, usize>,
    /// Each slot, with the option that holds it.
    slots: HashMap<&'a str, Vec<(SlotId, Option<OptionId>)>>,
}

impl Ids {
    fn line<'a>(&mut self, slots: impl IntoIterator<Item = &'a syntax::Slot>) -> Line<'a> {
        let number = |slot: &'a syntax::Slot| {
            let (name, id) = (slot.name.text.as_str(), self.slots);
            self.slots += 1;
            let text = matches!(name, "message" | "pattern" | "text");
            (name, Slot { id, many: slot.count == Count::Many, text, runs: false })
        };
        slots.into_iter().map(number).collect()
    }
}

impl<'s, 'a> Scope<'s, 'a> {
    pub fn new(
        body: &Body<'a>,
        parent: Option<&'s Self>,
        local: bool,
        tables: &'s Tables<'a>,
        ids: &mut Ids,
    ) -> Fallible<Self> {
        let (options, operands, spellings, slots) = Default::default();
        let mut scope = Self { tables, parent, local, options, operands, spellings, slots };
        for (place, option) in body.options.iter().enumerate() {
            tables.budget.spend(2 + option.declared.slots.len(), option.origin.into())?;
            let declared = Declared { id: ids.options, slots: ids.line(&option.declared.slots) };
            ids.options += 1;
            scope.spellings.extend(option.spellings.iter().map(|spelling| (spelling.text, place)));
            scope.note(&declared.slots, Some(declared.id));
            scope.options.push(declared);
        }
        for (line, origin) in &body.operands {
            tables.budget.spend(2 + line.slots.len() + line.after_dashes.len(), (*origin).into())?;
            let slots = ids.line(line.slots.iter().chain(&line.after_dashes));
            scope.note(&slots, None);
            scope.operands.push(slots);
        }
        Ok(scope)
    }

    fn note(&mut self, line: &Line<'a>, holder: Option<OptionId>) {
        line.iter().for_each(|(name, slot)| self.slots.entry(name).or_default().push((slot.id, holder)));
    }

    fn parents(&self, local: bool) -> impl Iterator<Item = &Self> {
        std::iter::successors(self.parent, |scope| scope.parent).filter(move |scope| scope.local == local)
    }

    /// This command, the parents whose options hold in it, then the `local` ones.
    fn lineage(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.parents(false)).chain(self.parents(true))
    }

    pub fn option(&self, spelling: &str) -> Option<&Declared<'a>> {
        self.lineage().find_map(|scope| scope.options.get(*scope.spellings.get(spelling)?))
    }

    /// Every slot of that name, with its option. Those of a `local` parent count only if there is no
    /// other, so that `git --namespace x branch` does not fill the `<name>` of `git branch`.
    pub fn slots(&self, name: &str) -> Vec<(SlotId, Option<OptionId>)> {
        let inherited = |local| {
            self.parents(local)
                .filter_map(|scope| scope.slots.get(name))
                .flatten()
                .filter(|slot| slot.1.is_some())
        };
        let found: Vec<_> =
            self.slots.get(name).into_iter().flatten().chain(inherited(false)).copied().collect();
        if found.is_empty() { inherited(true).copied().collect() } else { found }
    }

    pub fn unknown_option(&self, word: Member) -> Problem {
        let known = self.lineage().flat_map(|scope| scope.spellings.keys().copied());
        Problem::unknown(word.at, "option", word.text, known)
            .help("declare it in this command or one above it")
    }

    pub fn unknown_slot(&self, word: Member) -> Problem {
        let known = self.lineage().flat_map(|scope| scope.slots.keys().copied());
        Problem::unknown(word.at, "slot", word.text, known)
            .help("declare it as `<name>`, or quote it if it is text")
    }

    /// A state with the body's options, operands and clauses.
    pub fn lower(&self, body: &Body<'a>, report: &mut Report) -> State {
        let mut state = State::default();
        for (option, Declared { id, slots }) in body.options.iter().zip(&self.options) {
            if option.spellings.is_empty() {
                continue;
            }
            let syntax::Options { slots: written, until, clauses, .. } = option.declared;
            let arity = match written.first().map(|slot| slot.count) {
                Some(Count::Optional) => Arity::Attached,
                Some(Count::Many) => {
                    let closers = until.as_ref().and_then(|set| report.attempt(|_| self.tables.texts(set)));
                    Arity::Until(closers.unwrap_or_default())
                }
                _ => Arity::Fixed,
            };
            let clauses = self.clauses(slots, Some(*id), clauses, report);
            let (spellings, slots) =
                (texts(&option.spellings), slots.iter().map(|(_, slot)| *slot).collect());
            state.options.push(Opt { id: *id, spellings, slots, arity, clauses });
        }
        for ((line, _), own) in body.operands.iter().zip(&self.operands) {
            let mut numbered = own.iter().map(|(_, slot)| *slot);
            let guards = report.attempt(|_| Clauses { scope: self, own, holder: None }.guards(&line.guards));
            state.operands.push(Operands {
                slots: numbered.by_ref().take(line.slots.len()).collect(),
                after_dashes: numbered.collect(),
                guards: guards.unwrap_or_default(),
                clauses: self.clauses(own, None, &line.clauses, report),
            });
        }
        state.clauses = self.clauses(&[], None, body.clauses.iter().copied(), report);
        mark_slots_that_run(&mut state);
        state
    }

    fn clauses(
        &self,
        own: &[(&'a str, Slot)],
        holder: Option<OptionId>,
        written: impl IntoIterator<Item = &'a Located<syntax::Clause>>,
        report: &mut Report,
    ) -> Vec<Clause> {
        let lowering = Clauses { scope: self, own, holder };
        written
            .into_iter()
            .filter_map(|clause| report.attempt(|_| lowering.clause(clause)))
            .flatten()
            .collect()
    }
}

fn mark_slots_that_run(state: &mut State) {
    let attached = state.options.iter().flat_map(|option| &option.clauses);
    let clauses = attached.chain(state.operands.iter().flat_map(|line| &line.clauses)).chain(&state.clauses);
    let mut run = Vec::<SlotId>::new();
    for value in
        clauses.filter(|clause| matches!(clause.action, Action::Runs(_))).filter_map(|c| c.action.value())
    {
        run.extend(value.source.slots());
        for step in &value.steps {
            if let Step::Or(fallback) = step {
                run.extend(fallback.slots());
            }
        }
    }
    run.sort_unstable();
    for slot in state.operands.iter_mut().flat_map(|line| line.slots.iter_mut().chain(&mut line.after_dashes))
    {
        slot.runs = run.binary_search(&slot.id).is_ok();
    }
}
