//! Numbers a command's options and slots, and finds them by name for its clauses.

use std::collections::HashMap;
use std::ops::Range;

use super::body::Body;
use super::clauses::Clauses;
use super::problem::{Fallible, Problem, Report};
use super::syntax::{self, Count};
use super::tables::{Member, Tables, texts};
use crate::automaton::{Arity, LazyList, Operands, Opt, OptionId, Slot, SlotId, State};

/// The numbers that a program has given out.
#[derive(Default)]
pub struct Ids<'a> {
    options: OptionId,
    slots: SlotId,
    /// The slots so far by name, in the order of their numbers.
    named: HashMap<&'a str, Vec<Held>>,
}

/// A slot, and the option that holds it.
pub type Held = (SlotId, Option<OptionId>);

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
    /// The numbers of its own slots. Those of its subcommands follow.
    slots: Range<SlotId>,
}

impl<'a> Ids<'a> {
    fn line(
        &mut self,
        slots: impl IntoIterator<Item = &'a syntax::Slot>,
        holder: Option<OptionId>,
    ) -> Line<'a> {
        let number = |slot: &'a syntax::Slot| {
            let (name, id) = (slot.name.text.as_str(), self.slots);
            self.slots += 1;
            self.named.entry(name).or_default().push((id, holder));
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
        ids: &mut Ids<'a>,
    ) -> Fallible<Self> {
        let ((options, operands, spellings), slots) = (Default::default(), ids.slots..ids.slots);
        let mut scope = Self { tables, parent, local, options, operands, spellings, slots };
        for (index, option) in body.options.iter().enumerate() {
            tables.budget.spend(2 + option.declared.slots.len(), option.origin.into())?;
            let declared =
                Declared { id: ids.options, slots: ids.line(&option.declared.slots, Some(ids.options)) };
            ids.options += 1;
            scope.spellings.extend(option.spellings.iter().map(|spelling| (spelling.text, index)));
            scope.options.push(declared);
        }
        for (line, origin) in &body.operands {
            tables.budget.spend(2 + line.slots.len() + line.after_dashes.len(), (*origin).into())?;
            scope.operands.push(ids.line(line.slots.iter().chain(&line.after_dashes), None));
        }
        scope.slots.end = ids.slots;
        Ok(scope)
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

    /// Every slot of that name that a call can fill along with this command: its own, its subcommands'
    /// and those of its parents' options. A `local` parent's count only if there is no other, so that
    /// `git --namespace x branch` does not fill the `<name>` of `git branch`.
    pub fn slots(&self, name: &str, ids: &Ids) -> Vec<Held> {
        let named = ids.named.get(name).map_or(&[][..], Vec::as_slice);
        let from =
            |first: SlotId| named.get(named.partition_point(|slot| slot.0 < first)..).unwrap_or_default();
        let inherited = |local| {
            let own = |scope: &Self| {
                let end = scope.slots.end;
                from(scope.slots.start).iter().take_while(move |slot| slot.0 < end)
            };
            self.parents(local).flat_map(own).filter(|slot| slot.1.is_some())
        };
        let found: Vec<_> = from(self.slots.start).iter().chain(inherited(false)).copied().collect();
        if found.is_empty() { inherited(true).copied().collect() } else { found }
    }

    pub fn unknown_option(&self, word: Member) -> Problem {
        let known = self.lineage().flat_map(|scope| scope.spellings.keys().copied());
        Problem::unknown(word.at, "option", word.text, known)
            .help("declare it in this command or one above it")
    }

    pub fn unknown_slot(&self, word: Member, ids: &Ids) -> Problem {
        let known = ids.named.keys().copied().filter(|name| !self.slots(name, ids).is_empty());
        Problem::unknown(word.at, "slot", word.text, known)
            .help("declare it as `<name>`, or quote it if it is text")
    }

    /// A state with the body's options, operands and clauses.
    pub fn lower(&self, body: &Body<'a>, ids: &Ids<'a>, report: &mut Report) -> State {
        let (mut state, mut options) = (State::default(), Vec::new());
        let lowering = |own, holder| Clauses { scope: self, ids, own, holder, arguments: None };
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
            let clauses = lowering(slots, Some(*id)).all(clauses, report);
            let (spellings, slots) =
                (texts(&option.spellings), slots.iter().map(|(_, slot)| *slot).collect());
            options.push(Opt { id: *id, spellings, slots, arity, clauses });
        }
        state.options = LazyList::new(options);
        for ((line, _), own) in body.operands.iter().zip(&self.operands) {
            let mut numbered = own.iter().map(|(_, slot)| *slot);
            let guards = report.attempt(|_| lowering(own, None).guards(&line.guards));
            state.operands.push(Operands {
                slots: numbered.by_ref().take(line.slots.len()).collect(),
                after_dashes: numbered.collect(),
                guards: guards.unwrap_or_default(),
                clauses: lowering(own, None).all(&line.clauses, report),
            });
        }
        state.clauses = lowering(&[], None).all(body.clauses.iter().copied(), report);
        state
    }
}
