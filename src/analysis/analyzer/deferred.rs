//! What the line leaves for later: traps, functions that it defines, and `set -a`.

use bumpalo::Bump;

use crate::analysis::List;
use crate::analysis::shell::flow::join;
use crate::analysis::shell::state::{Function, State};
use crate::automaton::Arg;

#[derive(Clone, Copy, PartialEq)]
pub struct Trap<'a> {
    pub code: Arg<'a>,
    /// It runs only when nothing else will.
    pub at_exit: bool,
}

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub function: Function<'a>,
    pub is_called: bool,
}

pub struct Deferred<'a> {
    definitions: List<'a, Definition<'a>>,
    traps: List<'a, Trap<'a>>,
    trap_state: Option<State<'a>>,
    exports_all: bool,
}

/// The traps that were set at some point.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint<'a> {
    traps: usize,
    trap_state: Option<State<'a>>,
}

impl<'a> Deferred<'a> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        Self {
            definitions: List::new_in(arena),
            traps: List::new_in(arena),
            trap_state: None,
            exports_all: false,
        }
    }

    /// Whether `set -a` may be on. It is never taken to end.
    pub fn exports_all(&self) -> bool {
        self.exports_all
    }

    pub fn export_all(&mut self) {
        self.exports_all = true;
    }

    pub fn definitions(&self) -> &[Definition<'a>] {
        &self.definitions
    }

    pub fn define(&mut self, function: Function<'a>) {
        if self.definition_of(function).is_none() {
            self.definitions.push(Definition { function, is_called: false });
        }
    }

    pub fn note_call(&mut self, function: Function<'a>) {
        if let Some(definition) = self.definition_of(function) {
            definition.is_called = true;
        }
    }

    fn definition_of(&mut self, function: Function<'a>) -> Option<&mut Definition<'a>> {
        self.definitions.iter_mut().find(|known| std::ptr::eq(known.function.body, function.body))
    }

    pub fn traps(&self) -> &[Trap<'a>] {
        &self.traps
    }

    pub fn add_trap(&mut self, trap: Trap<'a>) {
        self.traps.push(trap);
    }

    /// A state that covers every one since the first trap was set. `None` before that.
    pub fn trap_state(&self) -> Option<State<'a>> {
        self.trap_state
    }

    /// Notes that a trap may run in `state`.
    pub fn may_trap_in(&mut self, state: Option<State<'a>>, arena: &'a Bump) {
        self.trap_state = join(self.trap_state, state, arena);
    }

    pub(super) fn checkpoint(&self) -> Checkpoint<'a> {
        Checkpoint { traps: self.traps.len(), trap_state: self.trap_state }
    }

    pub(super) fn roll_back(&mut self, checkpoint: Checkpoint<'a>) {
        self.traps.truncate(checkpoint.traps);
        self.trap_state = checkpoint.trap_state;
    }
}
