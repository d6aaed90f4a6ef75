//! The [`Analyzer`], and the parts that it is made of.
//!
//! Each part keeps its fields to itself. [`budget`] bounds the work, [`recorder`] collects the results,
//! [`scope`] says how the commands at hand come to run, and [`choices`] takes a command once for each
//! value of its variables. [`deferred`], [`handover`] and [`origins`] remember what a later command needs.

mod budget;
mod choices;
mod deferred;
mod handover;
mod origins;
mod recorder;
mod scope;

use std::borrow::Cow;
use std::sync::Arc;

use bumpalo::Bump;

pub use deferred::Trap;
pub use scope::{Construct, Execution, Source};

use super::programs::ambient::AmbientLookUps;
use super::shell::state::State;
use super::targets::disk_changes::DiskChanges;
use super::targets::races::Races;
use super::words::globs::Globs;
use super::{Analysis, List};
use crate::automaton::{Layer, Names};
use crate::model::{Partial, Truth, wildcard};
use crate::paths::{Disk, Resolved};
use budget::Budget;
use choices::Choices;
use deferred::Deferred;
use handover::Handover;
use origins::Origins;
use recorder::Recorder;
use scope::ShellScope;

/// What a request is analysed in.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub layers: &'a [Arc<Layer>],
    /// How many of the first layers give specs.
    pub spec_layers: usize,
    pub home: &'a str,
    pub workspace: &'a str,
    pub cwd: &'a str,
    pub disk: &'a Disk<'a>,
    pub arena: &'a Bump,
    /// A variable of the agent's environment.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    /// What a test says of the surroundings, by the name of a variable or setting. It counts where there is no disk.
    pub stated: &'a [(String, String)],
}

pub struct Analyzer<'a> {
    pub(super) setting: Setting<'a>,
    pub(super) arena: &'a Bump,
    /// What the shell holds before the command at hand.
    pub(super) state: State<'a>,
    pub(super) recorder: Recorder<'a>,
    pub(super) disk_changes: DiskChanges<'a>,
    pub(super) races: Races<'a>,
    pub(super) deferred: Deferred<'a>,
    pub(super) handover: Handover<'a>,
    pub(super) origins: Origins<'a>,
    pub(super) globs: Globs<'a>,
    pub(super) look_ups: AmbientLookUps<'a>,
    scope: ShellScope<'a>,
    choices: Choices<'a>,
    budget: Budget,
}

impl<'a> Analyzer<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        let arena = setting.arena;
        Self {
            setting,
            arena,
            state: State::start(arena.alloc([setting.cwd.into()])),
            recorder: Recorder::new(arena),
            disk_changes: DiskChanges::new(arena),
            races: Races::new(arena),
            deferred: Deferred::new(arena),
            handover: Handover::new(),
            origins: Origins::new(arena),
            globs: Globs::new(arena),
            look_ups: AmbientLookUps::new(arena),
            scope: ShellScope::of_request(),
            choices: Choices::default(),
            budget: Budget::default(),
        }
    }

    /// Starts afresh, on what is left of the budget, if the line must be analysed again for its [`Races`].
    pub fn restart_for_races(&mut self) -> bool {
        let races = self.races.for_next_analysis(self.arena).filter(|_| !self.budget.is_exhausted());
        let Some(races) = races else { return false };
        *self = Self { races, budget: std::mem::take(&mut self.budget), ..Self::new(self.setting) };
        true
    }

    pub fn finish(mut self) -> Analysis<'a> {
        self.doubt_stale_paths();
        self.settle_withheld();
        self.doubt_skips();
        self.doubt_look_ups();
        self.recorder.finish()
    }

    /// Whether `word` is in one of the built-in tables that describe the shell's surroundings.
    pub fn in_table<'t>(&self, table: &str, word: impl Into<Partial<'t>>) -> Truth {
        self.table(table).map_or(Truth::Maybe, |patterns| wildcard::compare_any(patterns, word))
    }

    #[inline]
    pub fn table(&self, name: &str) -> Option<&'a [String]> {
        Names::new(self.setting.layers).built_in_table(name)
    }

    pub fn concat(&self, pieces: &[Partial<'_>]) -> Partial<'a> {
        Partial::concat(pieces, self.arena)
    }

    /// The pieces with `separator` between each two.
    pub fn separated(
        &self,
        pieces: impl IntoIterator<Item = Partial<'a>>,
        separator: impl Into<Partial<'a>>,
    ) -> List<'a, Partial<'a>> {
        let separator = separator.into();
        self.list(pieces.into_iter().flat_map(|piece| [separator, piece]).skip(1))
    }

    /// What the path leads to, if it is known and can be looked up.
    pub fn resolve(&self, path: Partial<'_>) -> Option<Resolved> {
        self.setting.disk.resolve(path.known()?).ok()
    }

    /// The path without links; unknown if that cannot be looked up.
    pub fn real_path(&self, path: Partial<'_>) -> Partial<'a> {
        self.resolve(path).map_or(Partial::UNKNOWN, |real| Partial::new_in(&real.path, self.arena))
    }

    /// Plain or encoded text that lives as long as the request.
    pub fn keep(&self, text: Cow<'a, str>) -> Partial<'a> {
        match text {
            Cow::Borrowed(text) => Partial::new(text),
            Cow::Owned(text) => Partial::new_in(&text, self.arena),
        }
    }

    #[inline]
    pub fn list<T>(&self, items: impl IntoIterator<Item = T>) -> List<'a, T> {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        // Growing costs more than the room for a few.
        let mut list = List::with_capacity_in(most.unwrap_or(0).min(4).max(least), self.arena);
        items.for_each(|item| list.push(item));
        list
    }
}
