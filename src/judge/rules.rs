//! Finding rules through the layers' indexes, and ranking those that match.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::{ActiveMode, Effort, Surroundings, Surveys};
use crate::automaton::Group;
use crate::automaton::{Access, Layer, Rule, RuleSet, Sought, Subject, Visit};
use crate::model::{Decision, EffectKind, Truth};
use crate::paths::{Anchor, Disk};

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
        // An artifact's index may hold an `allow` among the restrictions.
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
    /// The built-in layer's rules do not count.
    pub skips_built_in: bool,
    /// The `allow confined` that counts, because the line is taken to run confined.
    pub confinement: Option<RuleId>,
    /// Set when a rule could not be decoded.
    pub damaged: &'a Cell<bool>,
    pub effort: &'a Effort,
    /// Only where the disk is taken to stand still.
    pub surveys: Option<&'a Surveys>,
}

impl<'a> Rules<'a> {
    pub fn get(&self, id: RuleId) -> Option<&'a Rule> {
        self.layers.get(id.layer)?.rule(id.rule)
    }

    pub fn has(&self, group: Group) -> bool {
        self.layers.iter().any(|layer| layer.rules_in(group).is_some())
    }

    /// Whether a rule of the group has a path that starts with `./`.
    pub fn is_about_workspace(&self, group: Group) -> bool {
        has_anchor(self.layers, group, Anchor::Workspace)
    }

    /// An `allow` rule for every effect of this kind. It is looked up once for each mode.
    pub fn blanket_grant(&self, kind: EffectKind) -> Option<RuleId> {
        let is_blanket = |rule: &Rule| match &rule.subject {
            Subject::Paths { access, paths, except, .. } => {
                *access != Access::Edit && paths.is_empty() && except.is_empty()
            }
            Subject::Named { names, except, .. } => names.is_empty() && except.is_empty(),
            Subject::Run(_) | Subject::Confined | Subject::Placed(..) | Subject::ToolCalls { .. } => false,
        };
        let known = self.mode.blanket_grants.get(usize::from(kind.number()))?;
        *known.get_or_init(|| self.find(Group::grants(kind), RuleSet::unlimited, is_blanket))
    }

    /// The first rule that `look_up` finds and that `is_wanted`.
    pub fn find(
        &self,
        group: Group,
        look_up: impl Fn(RuleSet<'a>, &mut Visit<'_>) -> ControlFlow<()>,
        is_wanted: impl Fn(&Rule) -> bool,
    ) -> Option<RuleId> {
        let mut found = None;
        let _: ControlFlow<()> = self.visit(group, look_up, &mut |id, rule| {
            found = is_wanted(rule).then_some(id);
            stop_if(found.is_some())
        });
        found
    }

    /// Gives `visit` the rules that `look_up` finds in each layer and that hold in this mode, until it breaks.
    #[inline]
    pub fn visit(
        &self,
        group: Group,
        look_up: impl Fn(RuleSet<'a>, &mut Visit<'_>) -> ControlFlow<()>,
        visit: &mut Visitor<'_, 'a>,
    ) -> ControlFlow<()> {
        for (index, layer) in self.layers.iter().enumerate().skip(self.skips_built_in.into()) {
            let Some(rules) = layer.rules_in(group) else { continue };
            let mut outcome = ControlFlow::Continue(());
            // A layer that has used up its effort is left, and the next one still has its own.
            let _: ControlFlow<()> = look_up(rules, &mut |id| {
                stop_if(!self.effort.compare(index, 1))?;
                match layer.rule(id) {
                    Some(rule) if self.holds(rule) => {
                        outcome = visit(RuleId { layer: index, rule: id }, rule)
                    }
                    Some(_) => {}
                    None => self.damaged.set(true),
                }
                outcome
            });
            outcome?;
        }
        ControlFlow::Continue(())
    }

    fn holds(&self, rule: &Rule) -> bool {
        rule.mode.as_deref().map_or(!self.own_only, |name| self.mode.includes(name))
    }
}

/// Whether a rule of the group has a path with this anchor.
pub fn has_anchor(layers: &[Arc<Layer>], group: Group, anchor: Anchor) -> bool {
    layers.iter().filter_map(|layer| layer.rules_in(group)).any(|rules| rules.has_anchor(anchor))
}
