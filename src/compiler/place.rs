//! A command of a program, seen through its spec and all its extensions at once.

use smallvec::SmallVec;

use crate::automaton::{Edge, Opt, Program, ProgramData, ProgramName, State, Style};

/// A spec or extension.
#[derive(Clone, Copy)]
pub enum Spec<'s> {
    Earlier(&'s Program),
    Own(&'s ProgramData),
}

impl<'s> Spec<'s> {
    fn state(self, id: u32) -> Option<&'s State> {
        match self {
            Self::Earlier(program) => program.state(id),
            Self::Own(program) => program.states.get(id as usize),
        }
    }

    pub fn names(self) -> &'s [ProgramName] {
        match self {
            Self::Earlier(program) => &program.names,
            Self::Own(program) => &program.names,
        }
    }
}

#[derive(Clone, Default)]
pub struct Place<'s> {
    /// By number, because most rules end at a subcommand, whose state then need not be decoded.
    here: SmallVec<[(Spec<'s>, u32); 2]>,
    /// The states of the commands above, the nearest last.
    above: SmallVec<[&'s State; 4]>,
}

impl<'s> Place<'s> {
    pub fn start(specs: impl IntoIterator<Item = Spec<'s>>) -> Self {
        let here = specs.into_iter().map(|spec| (spec, 0)).collect();
        Self { here, above: SmallVec::new() }
    }

    fn states(&self) -> impl Iterator<Item = &'s State> + Clone {
        self.here.iter().filter_map(|(spec, id)| spec.state(*id))
    }

    /// The spellings of this program and of those declared with it.
    pub fn program_names(&self) -> &'s [ProgramName] {
        self.here.first().map_or(&[], |(spec, _)| spec.names())
    }

    pub fn style(&self) -> Style {
        self.states().next().map(|state| state.style).unwrap_or_default()
    }

    pub fn has_operands(&self) -> bool {
        self.states().any(|state| !state.operands.is_empty())
    }

    pub fn has_subcommands(&self) -> bool {
        self.states().any(|state| !state.edges.is_empty() || !state.groups.is_empty())
    }

    pub fn edges(&self) -> impl Iterator<Item = &'s Edge> {
        self.states().flat_map(|state| &state.edges)
    }

    pub fn groups(&self) -> impl Iterator<Item = &'s str> {
        self.states().flat_map(|state| &state.groups).map(String::as_str)
    }

    pub fn edge(&self, word: &str) -> Option<&'s Edge> {
        self.states().find_map(|state| state.edge(word))
    }

    pub fn edge_by_pattern(&self, word: &str) -> Option<&'s Edge> {
        self.states().filter_map(|state| state.edge_by_pattern(word)).max_by_key(|edge| edge.word.len())
    }

    /// Where the subcommands spelled `words` lead.
    pub fn descend(&self, words: &[&str]) -> Self {
        let targets = words.iter().flat_map(|word| {
            self.here.iter().filter_map(|(spec, id)| Some((*spec, spec.state(*id)?.edge(word)?.target)))
        });
        Self { here: targets.collect(), above: self.above.iter().copied().chain(self.states()).collect() }
    }

    /// Adds the commands of `other`, for a word that may be either.
    pub fn include(&mut self, other: &Self) {
        self.here.extend(other.here.iter().copied());
    }

    /// The states whose options hold here, the nearest first.
    fn holding(&self) -> impl Iterator<Item = &'s State> + Clone {
        self.states().chain(self.above.iter().rev().copied().filter(|state| !state.style.local))
    }

    /// The states whose options a call of this command can have, the nearest first.
    pub fn reachable(&self) -> impl Iterator<Item = &'s State> + Clone {
        self.holding().chain(self.above.iter().rev().copied().filter(|state| state.style.local))
    }

    /// The option with this spelling that holds here.
    pub fn option(&self, spelling: &str) -> Option<&'s Opt> {
        self.holding().find_map(|state| state.option(spelling))
    }

    /// How much there is to search, for the budget.
    pub fn size(&self) -> usize {
        self.reachable().map(|state| 1 + state.edges.len() + state.groups.len() + state.options.len()).sum()
    }
}
