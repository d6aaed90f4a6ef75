//! Finding rules through the layers' indexes, and ranking those that match.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::{ActiveMode, Effort, Surroundings};
use crate::automaton::filing::Group;
use crate::automaton::{Access, Key, Layer, Rule, Subject};
use crate::model::{Decision, EffectKind, Truth, search};
use crate::paths::Disk;

/// A policy's layers, the earliest first. The first is the built-in one.
pub type Layers = Arc<[Arc<Layer>]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleId {
    pub layer: usize,
    pub rule: u32,
}

/// A fence, `deny` or `ask` rule that matches, or may.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub id: RuleId,
    pub decision: Decision,
    pub certain: bool,
}

/// The strictest hit so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Strictest(pub Option<Hit>);

/// Which rules a look-up is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sought {
    /// Those that what is known leads to. Every certain match is among them.
    Named,
    /// Also those that only something unknown could match.
    Possible,
}

pub fn stop_if(done: bool) -> ControlFlow<()> {
    if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

impl Strictest {
    /// Looks up the named rules and, if none matches and something is unknown, the possible ones.
    pub fn seek(
        is_open: impl FnOnce() -> bool,
        mut look_up: impl FnMut(Sought, &mut Self) -> ControlFlow<()>,
    ) -> Self {
        let mut strictest = Self::default();
        let _: ControlFlow<()> = look_up(Sought::Named, &mut strictest);
        if strictest.0.is_none() && is_open() {
            let _: ControlFlow<()> = look_up(Sought::Possible, &mut strictest);
        }
        strictest
    }

    /// Breaks once no further rule could change the ruling. Every maybe is asked, so one is enough.
    pub fn settles(self, sought: Sought) -> ControlFlow<()> {
        stop_if(self.is_final() || (sought == Sought::Possible && self.0.is_some()))
    }

    /// Keeps the rule if it is stricter than the one held. Returns whether it did.
    pub fn offer(&mut self, id: RuleId, rule: &Rule, matches: Truth) -> bool {
        // An artifact's index may file an `allow` among the restrictions.
        let hit = Hit { id, decision: rule.decision.max(Decision::Ask), certain: matches.is_certain() };
        let is_stricter = matches.is_possible()
            && self.0.is_none_or(|old| (hit.certain, hit.decision) > (old.certain, old.decision));
        if is_stricter {
            self.0 = Some(hit);
        }
        is_stricter
    }

    /// Nothing could be stricter.
    pub fn is_final(self) -> bool {
        self.0.is_some_and(|hit| hit.certain && hit.decision == Decision::Deny)
    }
}

/// The text after each dot.
pub fn suffixes(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        (_, text) = search::split_at_first(text, b'.')?;
        Some(text)
    })
}

/// Looking up each suffix takes quadratic time, so for such text every rule is tried instead.
pub fn has_many_suffixes(text: &str) -> bool {
    const MOST_SUFFIXES: usize = 16;
    text.len() > 2 * MOST_SUFFIXES && text.bytes().filter(|byte| *byte == b'.').count() > MOST_SUFFIXES
}

pub type Visitor<'v, 'a> = dyn FnMut(RuleId, &'a Rule) -> ControlFlow<()> + 'v;

/// The rules in force for one request.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub layers: &'a [Arc<Layer>],
    pub mode: &'a ActiveMode,
    pub surroundings: &'a Surroundings,
    pub disk: &'a Disk<'a>,
    /// Only the mode's own rules count.
    pub own_only: bool,
    /// Set when a rule could not be decoded.
    pub damaged: &'a Cell<bool>,
    pub effort: &'a Effort,
}

impl<'a> Rules<'a> {
    pub fn has(&self, group: Group) -> bool {
        self.layers.iter().any(|layer| layer.filed.has(group))
    }

    /// An `allow` rule for every effect of this kind.
    pub fn blanket_grant(&self, kind: EffectKind) -> Option<RuleId> {
        let group = Group::effect(kind, true);
        let is_blanket = |rule: &Rule| match &rule.subject {
            Subject::Paths { access, paths, except } => {
                *access != Access::Edit && paths.is_empty() && except.is_empty()
            }
            Subject::Named { names, except, .. } => names.is_empty() && except.is_empty(),
            Subject::Run(_) => false,
        };
        self.layers_with(group)
            .flat_map(|layer| self.filed(layer, group.general()))
            .find(|(_, rule)| is_blanket(rule))
            .map(|(id, _)| id)
    }

    /// The layers that have rules in `group`.
    pub fn layers_with(&self, group: Group) -> impl Iterator<Item = (usize, &'a Layer)> + use<'a> {
        self.layers.iter().map(|layer| &**layer).enumerate().filter(move |(_, layer)| layer.filed.has(group))
    }

    /// Gives `visit` one layer's rules under `key`, until it breaks. Most keys have none.
    #[inline]
    pub fn visit_filed(
        &self,
        layer: (usize, &'a Layer),
        key: Key,
        visit: &mut Visitor<'_, 'a>,
    ) -> ControlFlow<()> {
        if layer.1.has_filed(key) { self.visit_each(layer, key, visit) } else { ControlFlow::Continue(()) }
    }

    #[inline(never)]
    fn visit_each(
        &self,
        layer: (usize, &'a Layer),
        key: Key,
        visit: &mut Visitor<'_, 'a>,
    ) -> ControlFlow<()> {
        self.filed(layer, key).try_for_each(|(id, rule)| visit(id, rule))
    }

    /// One layer's rules under `key` that hold in this mode.
    pub fn filed(
        &self,
        (place, layer): (usize, &'a Layer),
        key: Key,
    ) -> impl Iterator<Item = (RuleId, &'a Rule)> + use<'a> {
        let Self { mode, own_only, damaged, effort, .. } = *self;
        layer.filed_under(key).take_while(move |_| effort.compare(place, 1)).filter_map(move |id| {
            let rule = layer.rule(id);
            damaged.set(damaged.get() || rule.is_none());
            let holds = rule?.mode.as_deref().map_or(!own_only, |name| mode.includes(name));
            holds.then_some((RuleId { layer: place, rule: id }, rule?))
        })
    }
}
