//! Many patterns as one tree of names, so that one walk serves them all.

use std::collections::HashMap;

use smallvec::SmallVec;

use super::Pattern;
use crate::model::wildcard;
use crate::paths::{Case, normal_form};

/// A place in the tree: what some patterns have matched so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct State(usize);

pub type States = SmallVec<[State; 4]>;

#[derive(Default)]
struct Node {
    plain: HashMap<String, State>,
    starred: Vec<(String, State)>,
    /// Where `**` leads.
    any_folders: Option<State>,
    /// It was reached by `**`, so it takes any name and stays.
    repeats: bool,
    /// The walls that have a pattern which ends here, and those that have one which goes on.
    ending: Vec<usize>,
    continuing: Vec<usize>,
}

/// Letter case is ignored, as in every restriction.
#[derive(Default)]
pub struct Matcher {
    nodes: Vec<Node>,
}

impl Matcher {
    /// Makes a state from which patterns can start.
    pub fn add_start(&mut self) -> State {
        self.nodes.push(Node::default());
        State(self.nodes.len() - 1)
    }

    /// Adds the pattern's names, as belonging to the wall with this number.
    pub fn add(&mut self, start: State, pattern: &Pattern, wall: usize) {
        let mut at = start;
        for name in pattern.components() {
            let name = normal_form(&name, Case::Folded).into_owned();
            let (fresh, repeats) = (State(self.nodes.len()), name == "**");
            let node = &mut self.nodes[at.0];
            if node.continuing.last() != Some(&wall) {
                node.continuing.push(wall);
            }
            at = if repeats {
                *node.any_folders.get_or_insert(fresh)
            } else if wildcard::is_literal(&name) {
                *node.plain.entry(name).or_insert(fresh)
            } else if let Some((_, known)) = node.starred.iter().find(|(known, _)| *known == name) {
                *known
            } else {
                node.starred.push((name, fresh));
                fresh
            };
            if at == fresh {
                self.nodes.push(Node { repeats, ..Node::default() });
            }
        }
        self.nodes[at.0].ending.push(wall);
    }

    /// Adds a state to `states`, with those that follow if a `**` matches nothing.
    pub fn enter(&self, state: State, states: &mut States) {
        for state in std::iter::successors(Some(state), |state| self.nodes[state.0].any_folders) {
            if !states.contains(&state) {
                states.push(state);
            }
        }
    }

    /// The states after one more name. `**` takes it only if it `may_cross`.
    pub fn step(&self, states: &[State], name: &str, may_cross: bool) -> States {
        let name = normal_form(name, Case::Folded);
        let mut next = States::new();
        for &state in states {
            let node = &self.nodes[state.0];
            if node.repeats && may_cross {
                self.enter(state, &mut next);
            }
            let starred = node.starred.iter().filter(|(pattern, _)| wildcard::matches(pattern, &name));
            for &matched in node.plain.get(&*name).into_iter().chain(starred.map(|(_, state)| state)) {
                self.enter(matched, &mut next);
            }
        }
        next
    }

    /// The walls that cover the path which led to these states.
    pub fn ending<'m>(&'m self, states: &'m [State]) -> impl Iterator<Item = usize> + 'm {
        states.iter().flat_map(|state| self.nodes[state.0].ending.iter().copied())
    }

    /// The walls that may cover something beneath it.
    pub fn continuing<'m>(&'m self, states: &'m [State]) -> impl Iterator<Item = usize> + 'm {
        states.iter().flat_map(|state| self.nodes[state.0].continuing.iter().copied())
    }
}
