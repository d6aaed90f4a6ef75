//! What a program's spec says about the calls that a `run` pattern names.

use crate::Policy;
use crate::automaton::{Action, Clause, Command, State};
use crate::model::{EffectKind, KindSet};

/// The states along a pattern's subcommands, in the spec and in each of its extensions.
pub struct Spec<'p> {
    /// As far as the subcommands can be followed.
    command: Command<'p>,
    /// They all can, as none is a `*` or a group.
    is_exact: bool,
}

impl<'p> Spec<'p> {
    pub fn find(policy: &'p Policy, program: &str, commands: &[String]) -> Self {
        let Some(mut command) = policy.names().command(program) else {
            return Self { command: Command::default(), is_exact: false };
        };
        for word in commands {
            match command.edge(word) {
                Some(edge) => command = command.follow(edge),
                None => return Self { command, is_exact: false },
            }
        }
        Self { command, is_exact: !commands.iter().any(|word| word.contains('*')) }
    }

    /// Effects that every such call has, whatever else is given.
    pub fn certain_effects(&self) -> KindSet {
        let mut kinds = KindSet::default();
        for clause in
            self.command.passed().flat_map(|state| &state.clauses).filter(|clause| clause.guards.is_empty())
        {
            if let Action::Does { kind, value: None, .. } | Action::Irreversible { kind, paths: None, .. } =
                clause.action
            {
                kinds.insert(kind);
            }
        }
        kinds
    }

    /// Whether some such call, all of whose words are in the spec, could have the effect.
    pub fn may_have(&self, wanted: EffectKind) -> bool {
        use EffectKind::{Change, Delete, Network, Publish, Query, Write};
        let gives = |clause: &Clause| match clause.action {
            // A write may be to `/dev/tcp` and a URL may be a file; `when write` covers deleting.
            Action::Does { kind, .. } => {
                kind == wanted || matches!((kind, wanted), (Delete | Network, Write))
            }
            Action::Irreversible { kind, .. } => kind == wanted,
            Action::Runs(_) | Action::Scans { .. } => true,
            _ => false,
        };
        // The other effects also come from paths, from bash itself and from words that a spec lacks.
        !matches!(wanted, Write | Delete | Query | Change | Network | Publish)
            || !self.is_exact
            || self.command.reachable().into_iter().flat_map(State::all_clauses).any(gives)
    }
}
