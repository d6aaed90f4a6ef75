//! One program's automaton.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::lazy_list::{LazyList, pack, unpack};
use super::{Action, Clause, Guard, Origin};
use crate::model::{EffectKind, KindSet, wildcard};

/// Numbers one declared option within its program.
pub type OptionId = u32;
/// Numbers one declared `<slot>` within its program.
pub type SlotId = u32;

/// Programs declared together, which share their states. State 0 is the start.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProgramData {
    pub names: Vec<ProgramName>,
    /// From `extend command`: the states are read beside those of the earlier spec.
    pub extends: bool,
    pub origin: Origin,
    pub states: Vec<State>,
    /// The spellings that give way to a user's own. Only built-in programs have any.
    #[serde(skip)]
    pub newer: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramName {
    pub word: String,
    /// The first spelling, by which rules know the program.
    pub name: String,
}

/// A [`ProgramData`] whose states are decoded on first use.
#[derive(Clone, Debug)]
pub struct Program {
    pub names: Vec<ProgramName>,
    pub extends: bool,
    pub origin: Origin,
    states: LazyList<State>,
    newer: Vec<String>,
    /// A spelling of it, or one of its subcommands or options, gives way.
    pub has_newer_words: bool,
    /// Its bytes were made by this crate's own build, so no part of them is damaged.
    is_embedded: bool,
}

impl Program {
    pub fn new(data: ProgramData) -> Self {
        let ProgramData { names, extends, origin, mut states, newer } = data;
        states.iter_mut().for_each(State::seal);
        let has_newer_words = !newer.is_empty() || states.iter().any(|state| !state.newer.is_empty());
        Self {
            names,
            extends,
            origin,
            states: LazyList::new(states),
            newer,
            has_newer_words,
            is_embedded: false,
        }
    }

    /// Decodes everything, or gives `None` if something is damaged.
    pub fn to_data(&self) -> Option<ProgramData> {
        Some(ProgramData {
            names: self.names.clone(),
            extends: self.extends,
            origin: self.origin,
            states: self.all_states()?.into_iter().cloned().collect(),
            newer: self.newer.clone(),
        })
    }

    pub(super) fn encode(&self) -> Option<Vec<u8>> {
        let head = postcard::to_stdvec(&(&self.names, self.extends, self.origin)).ok()?;
        let states: Option<Vec<_>> = self.all_states()?.into_iter().map(State::encode).collect();
        let mut parts = vec![head, pack(&states?)];
        if self.has_newer_words {
            parts.push(postcard::to_stdvec(&self.newer).ok()?);
        }
        Some(pack(&parts))
    }

    pub(super) fn open(encoded: &Bytes, is_embedded: bool) -> Option<Self> {
        let (names, extends, origin) = postcard::from_bytes(&unpack(encoded, 0)?).ok()?;
        let states = LazyList::open(unpack(encoded, 1)?)?;
        let marks = unpack(encoded, 2);
        let newer = newer_names(marks.as_ref())?;
        Some(Self { names, extends, origin, states, newer, has_newer_words: marks.is_some(), is_embedded })
    }

    /// Whether this spelling of the program gives way to a user's own.
    pub fn is_newer(&self, word: &str) -> bool {
        self.newer.iter().any(|newer| newer == word)
    }

    /// The state, or `None` if any part of it is damaged: one that had only lost an option or a
    /// subcommand would read a call as something else.
    pub fn state(&self, id: u32) -> Option<&State> {
        let is_whole = |state: &State| state.edges.all().is_some() && state.options.all().is_some();
        self.states
            .get_with(id, |bytes| State::open(&bytes).filter(|state| self.is_embedded || is_whole(state)))
    }

    /// Every state, or `None` if one is damaged.
    pub fn all_states(&self) -> Option<Vec<&State>> {
        (0..self.states.count()).map(|id| self.state(id)).collect()
    }

    /// The name that rules use for the program spelled `word`.
    pub fn name_of(&self, word: &str) -> Option<&str> {
        self.names.iter().find(|known| known.word == word).map(|known| known.name.as_str())
    }
}

/// A program or subcommand: only what it declares itself, except that `style` includes the
/// inherited styles.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    pub style: Style,
    pub edges: LazyList<Edge>,
    /// Words that lead back to this state. They may hold `*`.
    pub groups: Vec<String>,
    pub options: LazyList<Opt>,
    pub operands: Vec<Operands>,
    pub clauses: Vec<Clause>,
    /// Filled by [`State::seal`].
    pub tokens: Tokens,
    /// The subcommands, groups and options that give way to a user's own. Only built-in states have any.
    #[serde(skip)]
    pub newer: Vec<String>,
}

/// Decodes the part that lists newer names, which only the built-in layer has.
pub(super) fn newer_names(part: Option<&Bytes>) -> Option<Vec<String>> {
    part.map_or(Some(Vec::new()), |part| postcard::from_bytes(part).ok())
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    pub abbreviations: bool,
    pub ordered: bool,
    pub words: bool,
    pub bare_first: bool,
    pub negatable: bool,
    pub booleans: bool,
    pub open: bool,
    pub local: bool,
    pub expression: bool,
}

/// The transition on a subcommand.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edge {
    /// One spelling. It may hold `*`.
    pub word: String,
    /// The first spelling, by which rules know the subcommand. Where `word` holds `*`, they know it
    /// by the word that was given.
    pub name: String,
    pub target: u32,
}

/// A flag or option.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opt {
    pub id: OptionId,
    /// As written, `-NUM` and patterns with `*` included.
    pub spellings: Vec<String>,
    /// Empty for a flag.
    pub slots: Vec<Slot>,
    pub arity: Arity,
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arity {
    /// One word for each slot.
    Fixed,
    /// One slot, filled only by an attached value.
    Attached,
    /// One slot, which takes words up to one of these, or all that are left.
    Until(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub id: SlotId,
    /// Declared with `...`.
    pub many: bool,
    /// Named `message`, `pattern` or `text`.
    pub text: bool,
    /// An operand slot that a `runs` clause of its command runs, so options end where it begins.
    pub runs: bool,
}

/// One `operands` line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operands {
    pub slots: Vec<Slot>,
    /// The slots after `--`, if the line has one.
    pub after_dashes: Vec<Slot>,
    /// The guards that stand before the first clause, and choose among alternatives.
    pub guards: Vec<Guard>,
    pub clauses: Vec<Clause>,
}

/// A state's transitions over interned tokens.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tokens {
    /// Sorted pairs of a spelling's token and its index in `options`.
    options: Vec<(u32, u32)>,
    /// The same for `edges`.
    edges: Vec<(u32, u32)>,
    /// The indexes of options that have a pattern among their spellings.
    patterns: Vec<u32>,
    /// The bytes that no option's spelling starts with, by their last six bits. It is encoded apart.
    #[serde(skip)]
    unused_initials: u64,
    /// The effects that giving some option can add.
    option_effects: KindSet,
}

fn token(word: &str) -> u32 {
    super::index::Key::new(b't').with(word).hash()
}

fn initial(word: &str) -> u64 {
    1 << (word.bytes().next().unwrap_or_default() % 64)
}

fn indexes<'s>(table: &'s [(u32, u32)], word: &str) -> impl Iterator<Item = u32> + use<'s> {
    let token = token(word);
    let first = table.partition_point(|entry| entry.0 < token);
    table.iter().skip(first).take_while(move |entry| entry.0 == token).map(|entry| entry.1)
}

impl State {
    /// Subcommands and options are encoded one by one, since a call names only a few of them.
    pub(super) fn encode(&self) -> Option<Vec<u8>> {
        let Self { style, edges, groups, options, operands, clauses, tokens, newer } = self;
        let rest = postcard::to_stdvec(&(style, groups, operands, clauses, tokens)).ok()?;
        let mut parts =
            vec![rest, edges.encode()?, options.encode()?, tokens.unused_initials.to_le_bytes().into()];
        if !newer.is_empty() {
            parts.push(postcard::to_stdvec(newer).ok()?);
        }
        Some(pack(&parts))
    }

    fn open(encoded: &Bytes) -> Option<Self> {
        let (style, groups, operands, clauses, tokens) = postcard::from_bytes(&unpack(encoded, 0)?).ok()?;
        let unused_initials = u64::from_le_bytes(*unpack(encoded, 3)?.first_chunk()?);
        let tokens = Tokens { unused_initials, ..tokens };
        let (edges, options) = (LazyList::open(unpack(encoded, 1)?)?, LazyList::open(unpack(encoded, 2)?)?);
        let newer = newer_names(unpack(encoded, 4).as_ref())?;
        Some(Self { style, edges, groups, options, operands, clauses, tokens, newer })
    }

    /// Whether this subcommand, group or option gives way to a user's own.
    pub fn is_newer(&self, word: &str) -> bool {
        self.newer.iter().any(|newer| newer == word)
    }

    /// Interns the spellings. [`Layer::new`](super::Layer::new) calls it on every state.
    pub fn seal(&mut self) {
        let mut tokens = Tokens { unused_initials: u64::MAX, ..Tokens::default() };
        for (index, option) in (0..).zip(&self.options) {
            tokens.options.extend(option.spellings.iter().map(|spelling| (token(spelling), index)));
            option.spellings.iter().for_each(|spelling| tokens.unused_initials &= !initial(spelling));
            if option.spellings.iter().any(|spelling| spelling.contains('*')) {
                tokens.patterns.push(index);
            }
        }
        tokens.edges = (0..).zip(&self.edges).map(|(index, edge)| (token(&edge.word), index)).collect();
        tokens.options.sort_unstable();
        tokens.edges.sort_unstable();
        tokens.option_effects = self.effects_of_options();
        self.tokens = tokens;
    }

    /// The clauses that follow no option: the command's, then those of its `operands` lines.
    pub fn own_clauses(&self) -> impl Iterator<Item = &Clause> {
        self.clauses.iter().chain(self.operands.iter().flat_map(|line| &line.clauses))
    }

    /// Those, then the clauses of its options.
    pub fn all_clauses(&self) -> impl Iterator<Item = &Clause> {
        self.own_clauses().chain(self.options.iter().flat_map(|option| &option.clauses))
    }

    fn effects_of_options(&self) -> KindSet {
        let operand_slots =
            || self.operands.iter().flat_map(|line| line.slots.iter().chain(&line.after_dashes));
        let is_option_slot = |id: &SlotId| operand_slots().all(|slot| slot.id != *id);
        let takes_option_value = |clause: &&Clause| {
            clause.action.value().is_some_and(|value| value.source.slots().iter().any(is_option_slot))
        };
        let attached = self.options.iter().flat_map(|option| &option.clauses);
        let mut kinds = KindSet::default();
        for clause in attached.chain(self.own_clauses().filter(takes_option_value)) {
            match &clause.action {
                Action::Does { kind, .. } | Action::Irreversible { kind, .. } => kinds.insert(*kind),
                Action::Runs(_) => kinds.insert(EffectKind::Opaque),
                Action::Scans { .. } => kinds.insert(EffectKind::Exec),
                Action::Enters(_) | Action::Follows => kinds.insert(EffectKind::Read),
                Action::Filter { .. }
                | Action::Prunes
                | Action::Joins(_)
                | Action::Prints { .. }
                | Action::Implies(_)
                | Action::Cancels(_)
                | Action::Stops
                | Action::Means(_)
                | Action::MeansCommand(_)
                | Action::MayRun(_)
                | Action::Ambient { .. }
                | Action::AmbientFrom { .. }
                | Action::Credential(_)
                | Action::Recoverable
                | Action::NeverShown
                | Action::IgnoresInput
                | Action::SameAs { .. }
                | Action::Expands(_) => {}
            }
        }
        kinds
    }

    /// The effects that an unknown option could add through its own clauses or its value.
    pub fn option_effects(&self) -> KindSet {
        self.tokens.option_effects
    }

    /// The option with exactly this spelling.
    #[inline]
    pub fn option(&self, spelling: &str) -> Option<&Opt> {
        // Most words are operands, and may be long.
        if self.tokens.unused_initials & initial(spelling) != 0 {
            None
        } else {
            self.look_up_option(spelling)
        }
    }

    #[inline]
    pub fn has_only_dashed_options(&self) -> bool {
        self.tokens.unused_initials | initial("-") == u64::MAX
    }

    /// Whether some option's spelling may start with this character.
    pub fn may_have_option_from(&self, first: char) -> bool {
        self.tokens.unused_initials & initial(first.encode_utf8(&mut [0; 4])) == 0
    }

    fn look_up_option(&self, spelling: &str) -> Option<&Opt> {
        indexes(&self.tokens.options, spelling)
            .filter_map(|index| self.options.get(index))
            .find(|option| option.spellings.iter().any(|known| known == spelling))
    }

    /// The option with the longest pattern spelling that matches `word`, and that spelling.
    #[inline]
    pub fn option_by_pattern(&self, word: &str) -> Option<(&Opt, &str)> {
        self.tokens.patterns.first()?;
        let options = self.tokens.patterns.iter().filter_map(|index| self.options.get(*index));
        options
            .flat_map(|option| option.spellings.iter().map(move |spelling| (option, spelling.as_str())))
            .filter(|(_, spelling)| wildcard::matches(spelling, word) && spelling.contains('*'))
            .max_by_key(|(_, spelling)| spelling.len())
    }

    /// The subcommand with exactly this spelling.
    pub fn edge(&self, word: &str) -> Option<&Edge> {
        indexes(&self.tokens.edges, word)
            .filter_map(|index| self.edges.get(index))
            .find(|edge| edge.word == word)
    }

    /// The subcommand with the longest pattern that matches `word`.
    pub fn edge_by_pattern(&self, word: &str) -> Option<&Edge> {
        let matching =
            self.edges.iter().filter(|edge| edge.word.contains('*') && wildcard::matches(&edge.word, word));
        matching.max_by_key(|edge| edge.word.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_with_a_damaged_option_is_not_read_at_all() {
        let spellings = vec!["--force".to_owned()];
        let option = Opt { id: 0, spellings, slots: Vec::new(), arity: Arity::Fixed, clauses: Vec::new() };
        let mut state = State { options: LazyList::new([option]), ..State::default() };
        state.seal();
        let program = |state: Vec<u8>| Program {
            names: Vec::new(),
            extends: false,
            origin: Origin::default(),
            states: LazyList::open(pack(&[state]).into()).unwrap(),
            newer: Vec::new(),
            has_newer_words: false,
            is_embedded: false,
        };
        let mut encoded = state.encode().unwrap();
        assert!(program(encoded.clone()).state(0).unwrap().option("--force").is_some());
        *encoded.iter_mut().nth_back(size_of::<u64>()).unwrap() = 0xff;
        assert!(program(encoded).state(0).is_none());
    }
}
