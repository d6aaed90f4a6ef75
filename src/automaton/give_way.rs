//! Built-in names that give way to a layer's own definitions.
//!
//! A policy must keep its meaning when the built-in rules grow. So the build marks each program, subcommand,
//! option and mode that the first release lacked as *newer*. Before a layer is added, the newer names that it
//! defines are taken out of the built-in layer, and from then on nothing can tell that they were there.

use std::collections::{BTreeMap, BTreeSet};

use super::{Layer, LazyList, Mode, Origin, ProgramData, State};

/// How deep subcommands may be nested.
const NESTING: usize = 32;

/// A built-in name that a layer's statement has taken for its own.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only `lint` reads it"))]
pub struct Taken {
    /// Such as "option".
    pub kind: &'static str,
    /// With the words of the command that it belongs to.
    pub name: String,
    pub by: Origin,
}

/// The built-in layer without the newer names that these programs and modes define, and those names. `None` if
/// there are none. `earlier` is the layers beneath the one that they belong to.
pub fn give_way(earlier: &[&Layer], programs: &[ProgramData], modes: &[Mode]) -> Option<(Layer, Vec<Taken>)> {
    let (built_in, others) = earlier.split_first()?;
    let mut taken = Vec::new();
    let mut changed = BTreeMap::new();
    for program in programs {
        // The first spelling of an extension stands for them all.
        let spellings = program.names.iter().take(if program.extends { 1 } else { usize::MAX });
        for word in spellings.map(|name| &name.word) {
            // A layer that extends a program was written for the built-in one, and must not get another.
            if !program.extends && others.iter().any(|layer| layer.programs_named(word).next().is_some()) {
                continue;
            }
            for (id, spec) in
                built_in.programs_seen_by(word, usize::MAX).filter(|(_, spec)| spec.has_newer_words)
            {
                let mut data = changed.get(&id).cloned().or_else(|| spec.to_data())?;
                let before = taken.len();
                let is_newer = spec.is_newer(word);
                if program.extends {
                    let mut pruning =
                        Pruning { extension: program, spec: &mut data, is_newer, taken: &mut taken };
                    pruning.command(0, &mut vec![0], word);
                } else if is_newer {
                    data.names.retain(|known| known.word != *word);
                    taken.push(Taken { kind: "program", name: word.clone(), by: program.origin });
                }
                if taken.len() > before {
                    changed.insert(id, data);
                }
            }
        }
    }
    let mut mode_words = Vec::new();
    for mode in modes {
        for word in mode.spellings().filter(|word| built_in.has_newer_mode(word)) {
            let mut earlier_modes = others.iter().flat_map(|layer| &layer.modes);
            if !earlier_modes.any(|earlier| earlier.parent.as_ref() == Some(word)) {
                taken.push(Taken { kind: "mode", name: word.clone(), by: mode.origin });
                mode_words.push(word.as_str());
            }
        }
    }
    if taken.is_empty() {
        return None;
    }
    let mut layer = (*built_in).clone();
    changed.into_iter().for_each(|(id, data)| layer.replace_program(id, data, earlier.len()));
    mode_words.into_iter().try_for_each(|word| layer.remove_mode(word))?;
    Some((layer, taken))
}

/// A walk through an extension and the built-in spec side by side.
struct Pruning<'p> {
    extension: &'p ProgramData,
    spec: &'p mut ProgramData,
    /// The whole program is newer.
    is_newer: bool,
    taken: &'p mut Vec<Taken>,
}

impl Pruning<'_> {
    /// `own` is the extension's state for the command `words`, and `path` the spec's states down to it.
    fn command(&mut self, own: u32, path: &mut Vec<u32>, words: &str) {
        let extension = self.extension;
        let (Some(own), Some(&here)) = (extension.states.get(own as usize), path.last()) else { return };
        if !own.options.is_empty() {
            let states: BTreeSet<u32> = path.iter().copied().chain(self.beneath(here)).collect();
            for spelling in own.options.iter().flat_map(|option| &option.spellings) {
                let removals = states
                    .iter()
                    .filter(|id| self.state(**id).is_some_and(|state| remove_option(state, spelling)));
                if removals.count() > 0 {
                    self.take("option", words, spelling);
                }
            }
        }
        for group in &own.groups {
            if self.state(here).is_some_and(|state| remove_subcommand(state, group)) {
                self.take("subcommand", words, group);
            }
        }
        let mut followed = BTreeSet::new();
        for edge in &own.edges {
            let only_adds =
                self.is_newer && extension.states.get(edge.target as usize).is_some_and(only_adds);
            let Some(state) = self.state(here) else { return };
            // An extension of a subcommand lists all its spellings, the newer ones too.
            let extended = state.edge(&edge.word).filter(|known| {
                only_adds
                    || !state.is_newer(&known.word)
                    || (known.name == edge.name && !state.is_newer(&known.name))
            });
            match extended.map(|known| known.target) {
                Some(target) if path.len() <= NESTING && followed.insert(target) => {
                    path.push(target);
                    self.command(edge.target, path, &format!("{words} {}", edge.name));
                    path.pop();
                }
                None if remove_subcommand(state, &edge.word) => self.take("subcommand", words, &edge.word),
                _ => {}
            }
        }
    }

    fn state(&mut self, id: u32) -> Option<&mut State> {
        self.spec.states.get_mut(id as usize)
    }

    fn beneath(&self, id: u32) -> BTreeSet<u32> {
        let mut found = BTreeSet::new();
        let mut pending = vec![id];
        while let Some(state) = pending.pop().and_then(|id| self.spec.states.get(id as usize)) {
            pending.extend(state.edges.iter().map(|edge| edge.target).filter(|target| found.insert(*target)));
        }
        found
    }

    fn take(&mut self, kind: &'static str, words: &str, word: &str) {
        self.taken.push(Taken { kind, name: format!("{words} {word}"), by: self.extension.origin });
    }
}

/// Whether the state could be an extension of a command. In a newer program it is taken for one, or none of
/// that program's subcommands could ever be given an option.
fn only_adds(state: &State) -> bool {
    state.clauses.is_empty()
        && state.operands.is_empty()
        && !(state.options.is_empty() && state.edges.is_empty())
}

/// The option itself stays, as the spec's clauses may imply it.
fn remove_option(state: &mut State, spelling: &str) -> bool {
    let is_there = state.is_newer(spelling) && state.option(spelling).is_some();
    if is_there {
        let mut options: Vec<_> = state.options.iter().cloned().collect();
        options.iter_mut().for_each(|option| option.spellings.retain(|known| known != spelling));
        state.options = LazyList::new(options);
        state.seal();
    }
    is_there
}

fn remove_subcommand(state: &mut State, word: &str) -> bool {
    let is_there = state.is_newer(word)
        && (state.edge(word).is_some() || state.groups.iter().any(|group| group == word));
    if is_there {
        state.edges = LazyList::new(state.edges.iter().filter(|edge| edge.word != word).cloned());
        state.groups.retain(|group| group != word);
        state.seal();
    }
    is_there
}
