//! A command of a program, seen through its spec and extensions, and what an `allow run` can grant there.

use crate::Policy;
use crate::authoring::extent::words_are_apart;
use crate::automaton::{Action, Clause, Command, Condition, Manner, Opt, OptionPattern, RunPattern, State};
use crate::model::{EffectKind, KindSet, wildcard};

/// The commands that a pattern's subcommands may be.
#[derive(Clone)]
pub struct Position<'p>(Command<'p>);

impl<'p> Position<'p> {
    /// `None` if the program has no spec. Each of `commands` may hold `*`.
    pub fn find(policy: &'p Policy, program: &str, commands: &[String]) -> Option<Self> {
        let start = Self(policy.names().command(program)?);
        Some(commands.iter().fold(start, |position, word| position.step(word)))
    }

    pub fn step(&self, word: &str) -> Self {
        Self(self.0.follow_where(|other| !words_are_apart(word, other)))
    }

    /// The states that a call of exactly this command passes, the nearest first.
    pub fn passed(&self) -> impl Iterator<Item = &'p State> {
        self.0.passed()
    }

    pub fn subcommands(&self) -> Vec<&'p str> {
        let mut names: Vec<_> = self.0.edges().map(|edge| edge.name.as_str()).collect();
        names.dedup();
        names
    }

    pub fn option(&self, spelling: &str) -> Option<&'p Opt> {
        self.passed().find_map(|state| state.option(spelling))
    }

    /// The one spelling that stands for all those that mean the same wherever the pattern holds.
    pub fn usual_spelling(&self, spelling: &'p str) -> &'p str {
        let states = self.0.reachable();
        let id = |state: &State, spelling: &str| state.option(spelling).map(|option| option.id);
        let spellings = self.option(spelling).into_iter().flat_map(|option| &option.spellings);
        let same =
            spellings.filter(|other| states.iter().all(|state| id(state, other) == id(state, spelling)));
        same.max_by_key(|other| (wildcard::is_literal(other), other.len(), *other))
            .map_or(spelling, String::as_str)
    }

    /// The indexes of the operands at which a command that this one runs may start.
    pub fn starts_of_wrapped(&self) -> Vec<usize> {
        let lines = self.0.states().flat_map(|state| &state.operands);
        lines.filter_map(|line| line.slots.iter().position(|slot| slot.runs)).collect()
    }

    /// Whether some value may come from the surroundings.
    pub fn has_ambient_values(&self) -> bool {
        let mut clauses = self.0.reachable().into_iter().flat_map(State::all_clauses);
        clauses.any(|clause| matches!(clause.action, Action::Ambient { .. } | Action::AmbientFrom { .. }))
    }

    /// Whether an `allow run` that names the option grants no more than one that does not.
    pub fn is_idle(&self, pattern: &OptionPattern) -> bool {
        let states = self.0.reachable();
        let mut options = states.iter().filter_map(|state| state.option(&pattern.spelling));
        options.all(|option| {
            let clauses = states.iter().copied().flat_map(State::all_clauses);
            let mut brought = clauses.filter(|clause| depends_on(clause, option)).chain(&option.clauses);
            brought.all(|clause| effects(clause).iter().all(EffectKind::comes_with_any_option))
        })
    }
}

fn depends_on(clause: &Clause, option: &Opt) -> bool {
    // Values come together in too many ways to follow, so an option with one is taken to feed them all.
    let may_feed = !option.slots.is_empty();
    let mut conditions = clause.guards.iter().flat_map(|guard| &guard.conditions);
    may_feed
        || conditions.any(|it| matches!(it, Condition::Given { options, .. } if options.contains(&option.id)))
}

/// Every effect that the clause can have.
fn effects(clause: &Clause) -> KindSet {
    use EffectKind::{Delete, Destroy, Network, Read, Reveal, Write};
    let kinds: &[EffectKind] = match &clause.action {
        _ if clause.runs_code_by_a_file() => &[],
        Action::Does { kind: Read, manner: Manner::Names, destination: None, .. } | Action::Enters(_) => {
            &[Read]
        }
        Action::Does { kind: Read, destination: None, .. } => &[Read, Reveal],
        Action::Does { kind: Network, .. } => &[Network, Read, Reveal, Write, EffectKind::Exec],
        Action::Does { kind: Delete, .. } => &[Delete, Destroy],
        Action::Does { kind, destination: None, .. } | Action::Irreversible { kind, .. } => &[*kind],
        Action::Does { .. } | Action::Runs(_) | Action::Scans { .. } => &EffectKind::ALL,
        Action::MayRun(_) => &[Destroy, EffectKind::Publish],
        Action::Filter { .. }
        | Action::Follows
        | Action::Prunes
        | Action::Joins(_)
        | Action::Prints { .. }
        | Action::Implies(_)
        | Action::Cancels(_)
        | Action::Stops
        | Action::Means(_)
        | Action::MeansCommand(_)
        | Action::Ambient { .. }
        | Action::AmbientFrom { .. }
        | Action::Credential(_)
        | Action::Recoverable
        | Action::NeverShown
        | Action::IgnoresInput
        | Action::SameAs { .. }
        | Action::Expands(_) => &[],
    };
    kinds.iter().fold(KindSet::default(), |mut all, kind| {
        all.insert(*kind);
        all
    })
}

/// Whether the pattern may name a command that its program runs. An `allow` then grants more for each word.
pub fn may_name_wrapped(policy: &Policy, pattern: &RunPattern) -> bool {
    let commands = &pattern.words.commands;
    let wraps = |position: Position<'_>| {
        let states = if pattern.raw || pattern.words.commands.iter().any(|word| !wildcard::is_literal(word)) {
            position.0.reachable()
        } else {
            position.0.states().collect()
        };
        let mut lines = states.into_iter().flat_map(|state| &state.operands);
        lines.any(|line| line.slots.iter().chain(&line.after_dashes).any(|slot| slot.runs))
    };
    let program = pattern.program.rsplit('/').next().unwrap_or_default();
    !pattern.words.operands.is_empty()
        && (!wildcard::is_literal(program) || Position::find(policy, program, commands).is_some_and(wraps))
}

/// Every effect that an `allow run` with this pattern can grant.
pub fn grantable(policy: &Policy, pattern: &RunPattern) -> Vec<EffectKind> {
    let position = Position::find(policy, &pattern.program, &pattern.words.commands);
    let has_spec = position.is_some();
    let mut kinds = KindSet::default();
    match position.filter(|_| !pattern.raw) {
        Some(position) => {
            let names_options =
                pattern.words.options.iter().flatten().any(|option| !position.is_idle(option));
            for state in position.0.reachable() {
                let own = state.own_clauses().map(|clause| (clause, !needs_option(clause)));
                let attached = state.options.iter().flat_map(|option| &option.clauses).map(|it| (it, false));
                for (clause, is_own) in own.chain(attached) {
                    let is_granted =
                        |kind: &EffectKind| is_own || names_options || kind.comes_with_any_option();
                    effects(clause).iter().filter(is_granted).for_each(|kind| kinds.insert(kind));
                }
            }
        }
        None if wildcard::is_literal(&pattern.program) && !pattern.program.contains('/') && !has_spec => {
            kinds.insert(EffectKind::Exec);
        }
        None => EffectKind::ALL.into_iter().for_each(|kind| kinds.insert(kind)),
    }
    kinds.iter().filter(|kind| *kind != EffectKind::Opaque).collect()
}

/// Whether the clause holds only with an option, on which its effects are then blamed.
fn needs_option(clause: &Clause) -> bool {
    let mut conditions =
        clause.guards.iter().filter(|guard| !guard.unless).flat_map(|guard| &guard.conditions);
    conditions.any(|condition| matches!(condition, Condition::Given { slots, .. } if slots.is_empty()))
}
