//! A command of a program, seen through its spec and all its extensions at once.

use smallvec::SmallVec;

use super::{Edge, Opt, Program, ProgramName, State, Style};

/// A state of a spec or of one of its extensions.
#[derive(Clone, Copy)]
pub struct StateRef<'s> {
    /// 0 for the spec, and from 1 for its extensions.
    pub unit: usize,
    program: &'s Program,
    /// A number, because most rules end at a subcommand, whose state then need not be decoded.
    id: u32,
}

impl<'s> StateRef<'s> {
    /// `None` if it is damaged.
    pub fn state(self) -> Option<&'s State> {
        self.program.state(self.id)
    }

    fn following(self, edge: &Edge) -> Self {
        Self { id: edge.target, ..self }
    }
}

/// The program itself or one of its subcommands. The compiler, the stepper and the tools that examine a
/// policy all walk specs with this, so they agree on what a word means.
#[derive(Clone, Default)]
pub struct Command<'s> {
    /// The spec's own state comes first.
    here: SmallVec<[StateRef<'s>; 2]>,
    /// The states of the commands above, the nearest last.
    above: SmallVec<[&'s State; 4]>,
}

#[cfg_attr(not(feature = "compiler"), allow(dead_code, reason = "the build script's compiler uses it"))]
impl<'s> Command<'s> {
    /// The program with this spec and these extensions of it; `None` if there are none.
    pub fn start(specs: impl IntoIterator<Item = &'s Program>) -> Option<Self> {
        let starts = specs.into_iter().enumerate().map(|(unit, program)| StateRef { unit, program, id: 0 });
        let here: SmallVec<_> = starts.collect();
        (!here.is_empty()).then(|| Self { here, above: SmallVec::new() })
    }

    pub fn here(&self) -> &[StateRef<'s>] {
        &self.here
    }

    pub fn states(&self) -> impl Iterator<Item = &'s State> + Clone {
        self.here.iter().filter_map(|at| at.state())
    }

    /// The spellings of this program and of those declared with it.
    pub fn program_names(&self) -> &'s [ProgramName] {
        self.here.first().map_or(&[], |at| &at.program.names)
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

    /// The subcommand with exactly this spelling.
    pub fn edge(&self, word: &str) -> Option<&'s Edge> {
        self.states().find_map(|state| state.edge(word))
    }

    /// The subcommand whose spelling is a pattern for `word`. The spec's own wins over an extension's.
    pub fn edge_by_pattern(&self, word: &str) -> Option<&'s Edge> {
        self.states().find_map(|state| state.edge_by_pattern(word))
    }

    /// Where one of this command's edges leads.
    pub fn follow(&self, edge: &Edge) -> Self {
        self.follow_all([edge])
    }

    /// Where any of these edges may lead.
    fn follow_all<'e>(&self, edges: impl IntoIterator<Item = &'e Edge>) -> Self {
        let mut next = Self { here: SmallVec::new(), above: self.above.clone() };
        next.above.extend(self.states());
        for edge in edges {
            for at in &self.here {
                // An extension may be older than the spelling, and still knows the subcommand's name.
                let own =
                    at.state().and_then(|state| state.edge(&edge.word).or_else(|| state.edge(&edge.name)));
                next.add(own.map(|own| at.following(own)));
            }
        }
        next
    }

    /// Where a word may lead that could be any spelling or group which `fits`.
    pub fn follow_where(&self, fits: impl Fn(&str) -> bool) -> Self {
        let mut next = self.follow_all(self.edges().filter(|edge| fits(&edge.word)));
        if self.groups().any(fits) {
            next.add(self.here.iter().copied());
        }
        next
    }

    fn add(&mut self, states: impl IntoIterator<Item = StateRef<'s>>) {
        for state in states {
            if !self.here.iter().any(|known| (known.unit, known.id) == (state.unit, state.id)) {
                self.here.push(state);
            }
        }
    }

    /// The states whose options hold here, the nearest first.
    fn holding(&self) -> impl Iterator<Item = &'s State> + Clone {
        self.states().chain(self.above.iter().rev().copied().filter(|state| !state.style.local))
    }

    /// The states that a call of exactly this command passes. Those whose options hold here come first.
    pub fn passed(&self) -> impl Iterator<Item = &'s State> + Clone {
        self.holding().chain(self.above.iter().rev().copied().filter(|state| state.style.local))
    }

    /// The states that a call of this command, or of one beneath it, can pass.
    #[cfg(feature = "cli")]
    pub fn reachable(&self) -> Vec<&'s State> {
        let mut states = self.above.to_vec();
        let mut pending = self.here.to_vec();
        let mut seen = std::collections::HashSet::new();
        while let Some(at) = pending.pop() {
            if let Some(state) = at.state().filter(|_| seen.insert((at.unit, at.id))) {
                states.push(state);
                pending.extend(state.edges.iter().map(|edge| at.following(edge)));
            }
        }
        states
    }

    /// The option with this spelling that holds here.
    pub fn option(&self, spelling: &str) -> Option<&'s Opt> {
        self.holding().find_map(|state| state.option(spelling))
    }

    /// How much there is to search, for the compiler's budget.
    pub fn size(&self) -> usize {
        self.passed().map(|state| 1 + state.edges.len() + state.groups.len() + state.options.len()).sum()
    }
}
