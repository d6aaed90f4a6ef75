//! What a program's spec says about the calls that a `run` pattern names.

use crate::Policy;
use crate::authoring::diff::specs::all_clauses;
use crate::automaton::{Action, Clause, Program, RunWords, State};
use crate::model::{EffectKind, KindSet};

/// The states along a pattern's subcommands, in the spec and in each of its extensions.
pub struct Spec<'p> {
    path: Vec<&'p State>,
    /// Where the subcommands end. It is empty if they cannot be followed, as through a `*` or a group.
    ends: Vec<(&'p Program, &'p State)>,
}

impl<'p> Spec<'p> {
    pub fn find(policy: &'p Policy, program: &str, commands: &[String]) -> Self {
        let mut spec = Self { path: Vec::new(), ends: Vec::new() };
        for program in policy.layers().iter().flat_map(|layer| layer.programs_named(program)) {
            let mut here = program.state(0);
            spec.path.extend(here);
            for command in commands {
                here = here.and_then(|state| program.state(state.edge(command)?.target));
                spec.path.extend(here);
            }
            spec.ends.extend(here.map(|state| (program, state)));
        }
        if commands.iter().any(|command| command.contains('*')) {
            spec.ends.clear();
        }
        spec
    }

    /// The words with each option in its first spelling, so that two patterns can be compared.
    pub fn respell(&self, words: &RunWords) -> RunWords {
        let mut words = words.clone();
        for option in words.options.iter_mut().flatten() {
            let declared = self
                .path
                .iter()
                .rev()
                .filter(|state| state.style.local == option.local)
                .find_map(|state| state.option(&option.spelling));
            if let Some(first) = declared.and_then(|declared| declared.spellings.first()) {
                option.spelling.clone_from(first);
            }
        }
        words
    }

    /// Effects that every such call has, whatever else is given.
    pub fn certain_effects(&self) -> KindSet {
        let mut kinds = KindSet::default();
        for clause in
            self.path.iter().flat_map(|state| &state.clauses).filter(|clause| clause.guards.is_empty())
        {
            if let Action::Does { kind, value: None, .. } = clause.action {
                kinds.insert(kind);
            }
        }
        kinds
    }

    /// Whether some such call, all of whose words are in the spec, could have the effect.
    pub fn may_have(&self, wanted: EffectKind) -> bool {
        use EffectKind::{Change, Delete, Network, Query, Write};
        let gives = |clause: &Clause| match clause.action {
            // A write may be to `/dev/tcp` and a URL may be a file; `when write` covers deleting.
            Action::Does { kind, .. } => {
                kind == wanted || matches!((kind, wanted), (Delete | Network, Write))
            }
            Action::Runs(_) | Action::Scans { .. } => true,
            _ => false,
        };
        // The other effects also come from paths, from bash itself and from words that a spec lacks.
        !matches!(wanted, Write | Delete | Query | Change | Network)
            || self.ends.is_empty()
            || self.path.iter().copied().chain(self.subcommands()).flat_map(all_clauses).any(gives)
    }

    fn subcommands(&self) -> Vec<&'p State> {
        let (mut open, mut found) = (self.ends.clone(), Vec::new());
        while let Some((program, state)) = open.pop() {
            let mut targets: Vec<_> = state.edges.iter().map(|edge| edge.target).collect();
            targets.sort_unstable();
            targets.dedup();
            open.extend(targets.into_iter().filter_map(|target| Some((program, program.state(target)?))));
            found.push(state);
        }
        found
    }
}
