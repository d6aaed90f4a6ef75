//! Which changes between two views provably loosen nothing.
//!
//! By the order of judgement, an effect is decided more loosely only if a setting is looser, a
//! restriction is gone, a grant is new, or a new `ask` turns an `otherwise deny` into an ask.

use super::atom::{Atom, Location, View};
use super::facts::SpecChange;
use super::{runs, tool_probes};
use crate::authoring::extent::{
    name_includes, names_are_apart, path_includes, paths_are_apart, tests_include,
};
use crate::authoring::normal_form::{Target, Touch};
use crate::authoring::specs;
use crate::model::{Decision, EffectKind};
use crate::paths::{Anchor, Case, PathPattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Removed,
    Added,
}

/// A change that may loosen the policy.
pub enum Suspect<'s> {
    Rule(&'s Atom, Change),
    /// A mode that only the second policy has.
    Mode(&'s str),
    /// `never ask`, `read only`, `otherwise` or `allow confined`.
    Setting(&'static str),
    Spec(SpecChange),
}

/// Sorts suspects, and is equal for those that come from one pattern as it was written.
pub type Group = (u8, Option<Change>, Location, String);

impl Suspect<'_> {
    /// Its group, and its index in that.
    pub fn rank(&self) -> (Group, Option<Touch>) {
        let named = |order, name: &str| ((order, None, Location::default(), name.to_owned()), None);
        match self {
            Self::Mode(name) => named(0, name),
            Self::Setting(name) => named(1, name),
            Self::Rule(atom, change) => {
                let touch = if let Target::Path { touch, .. } = atom.target { Some(touch) } else { None };
                ((2, Some(*change), atom.location, String::new()), touch)
            }
            Self::Spec(change) => named(3, &change.subject()),
        }
    }

    /// In words. With `is_reversed`, it was found on the way from the new policy to the old.
    pub fn describe(&self, is_reversed: bool) -> String {
        let is_new = |change: &Change| (*change == Change::Added) != is_reversed;
        match self {
            Self::Rule(atom, change) if is_new(change) => format!("{} is new or covers more", atom.source),
            Self::Rule(atom, _) => format!("{} is gone or covers less", atom.source),
            Self::Mode(name) if !is_reversed => {
                format!("the mode {name} is new; before, every request in it was denied")
            }
            Self::Mode(name) => format!("the mode {name} is gone, so every request in it is denied"),
            Self::Setting(name) => format!("a mode's `{name}` has changed"),
            Self::Spec(change) => format!("the spec of `{}` has changed", change.subject()),
        }
    }
}

/// The changes of rules and settings from `old` to `new` that may loosen something.
pub fn unproven<'s>(old: &View<'s>, new: &View<'s>) -> Vec<Suspect<'s>> {
    let proof = Proof { old, new };
    let settings = [
        ("never ask", old.mode.never_ask && !new.mode.never_ask),
        ("read only", old.mode.read_only && !new.mode.read_only),
        ("otherwise", proof.is_otherwise_looser()),
        // Without it, what other rules allow runs outside.
        ("allow confined", old.mode.confinement.is_some() != new.mode.confinement.is_some()),
    ];
    let settings =
        settings.into_iter().filter(|(_, is_looser)| *is_looser).map(|(name, _)| Suspect::Setting(name));
    let removed = old.restrictions.iter().filter(|atom| !proof.is_still_restricted(atom));
    let granted = new.grants.iter().filter(|atom| !proof.grants_nothing_new(atom));
    let asked = new.restrictions.iter().filter(|atom| proof.may_ask_instead_of_denying(atom));
    let removed = removed.map(|atom| Suspect::Rule(atom, Change::Removed));
    settings
        .chain(removed)
        .chain(granted.chain(asked).map(|atom| Suspect::Rule(atom, Change::Added)))
        .chain(moved_lines(old, new, Change::Removed))
        .chain(moved_lines(new, old, Change::Added))
        .collect()
}

/// The `inside` and `outside` rules that only `one` has. Either way a line is allowed more, or confined less.
fn moved_lines<'s>(one: &View<'s>, other: &View<'s>, change: Change) -> Vec<Suspect<'s>> {
    let is_alone = |atom: &&&Atom| other.mode.confinement.is_some() && other.twins(atom).is_empty();
    one.placements.iter().filter(is_alone).map(|atom| Suspect::Rule(atom, change)).collect()
}

struct Proof<'v, 's> {
    old: &'v View<'s>,
    new: &'v View<'s>,
}

/// Whether some such effect is asked even under `otherwise allow`.
fn may_need_a_rule(target: &Target) -> bool {
    target.effect().is_some_and(|kind| kind.is_irreversible() || kind == EffectKind::Reveal)
}

/// Whether a `read only` mode denies the effect unless one of its own rules grants it.
fn is_barred(view: &View<'_>, kind: EffectKind) -> bool {
    view.mode.read_only && !matches!(kind, EffectKind::Read | EffectKind::Query)
}

impl Proof<'_, '_> {
    fn is_otherwise_looser(&self) -> bool {
        let Self { old, new } = self;
        let is_reached = |kind| {
            !is_barred(new, kind) && kind != EffectKind::Opaque && !self.was_granted(&Target::all_of(kind))
        };
        new.settle(new.mode.otherwise) < new.settle(old.mode.otherwise)
            && (!new.mode.read_only || EffectKind::ALL.into_iter().any(is_reached))
    }

    fn is_still_restricted(&self, atom: &Atom) -> bool {
        let new = self.new;
        let stands_in = |other: &&Atom| {
            other.later_specs >= atom.later_specs && new.settle(other.decision) >= atom.decision
        };
        let must_be_certain = atom.decision == Decision::Deny && !new.mode.never_ask;
        let includes = |other: &Atom| match (&other.target, &atom.target) {
            (Target::Run(outer), Target::Run(inner)) => runs::restriction_includes(new.policy, outer, inner),
            // An exception leaves the rule a maybe on every path that is not fully known.
            (Target::Path { except: outer, .. }, Target::Path { except: inner, .. })
                if must_be_certain && inner.is_empty() && !outer.is_empty() =>
            {
                false
            }
            (outer, inner) => includes(outer, inner, Case::Folded, Case::Exact),
        };
        new.twins(atom).iter().any(&stands_in)
            || new.restrictions.iter().copied().filter(stands_in).any(includes)
            || self.is_left_to_the_mode(atom)
    }

    /// Whether nothing grants what the restriction covered, and the mode is as strict without it.
    fn is_left_to_the_mode(&self, atom: &Atom) -> bool {
        let (new, Some(kind)) = (self.new, atom.target.effect()) else { return false };
        // A tool's spec can leave these to `deny` and `ask` rules alone.
        if matches!(kind, EffectKind::Tool | EffectKind::Change | EffectKind::Exec)
            && !tool_probes::specs(new.policy).is_empty()
        {
            return false;
        }
        let is_by_tool = matches!(atom.target, Target::Path { touch: Touch::WriteByTool, .. });
        let may_grant = |grant: &Atom| match &grant.target {
            Target::Run(pattern) => !is_by_tool && specs::grantable(new.policy, pattern).contains(&kind),
            target => !are_apart(target, &atom.target),
        };
        let may_be_confined = new.mode.confinement.is_some()
            && !is_by_tool
            && !kind.is_irreversible()
            && !matches!(kind, EffectKind::Tool | EffectKind::Opaque);
        // Under `otherwise deny`, another restriction that may match would only ask.
        let floor = new.settle(new.mode.otherwise.min(Decision::Ask));
        (is_barred(new, kind) && !new.own_grants().any(may_grant))
            || (floor >= atom.decision && !may_be_confined && !new.grants.iter().copied().any(may_grant))
    }

    fn grants_nothing_new(&self, atom: &Atom) -> bool {
        let Self { old, new } = self;
        let is_own = atom.mode.is_some();
        let is_twin = |twin: &&Atom| {
            (twin.mode.is_some() || !is_own || !old.mode.read_only)
                && (twin.location.layer > 0 || atom.location.layer == 0 || !may_need_a_rule(&atom.target))
        };
        if old.twins(atom).iter().any(is_twin) {
            return true;
        }
        let is_idle = |target: &Target, kind| {
            let is_caught = |other: &&Atom| includes(&other.target, target, Case::Folded, Case::Exact);
            // Once a grant lifts `read only` or `otherwise deny`, a restriction that may match only asks.
            let is_bar_lifted =
                (is_barred(new, kind) || old.mode.otherwise == Decision::Deny) && !new.mode.never_ask;
            (is_barred(new, kind) && !is_own)
                || self.was_granted(target)
                || (!is_bar_lifted && new.restrictions.iter().any(is_caught))
        };
        let Target::Run(pattern) = &atom.target else {
            // An `allow delete` with paths grants the loss of what lies there outside the workspace.
            let grants_loss = matches!(
                &atom.target,
                Target::Path { touch: Touch::Delete, pattern: Some(pattern), .. } if pattern.anchor != Anchor::Workspace
            );
            return atom.target.effect().is_some_and(|kind| is_idle(&atom.target, kind))
                && (!grants_loss || is_idle(&Target::all_of(EffectKind::Destroy), EffectKind::Destroy));
        };
        let was_granted = |other: &&Atom| {
            (other.mode.is_some() || !is_own || !old.mode.read_only)
                && matches!(&other.target, Target::Run(outer) if runs::grant_includes(new.policy, outer, pattern))
        };
        let strictest_before = if old.mode.read_only { Decision::Deny } else { old.mode.otherwise };
        let is_caught = |other: &&Atom| {
            new.settle(other.decision) >= strictest_before
                && matches!(&other.target, Target::Run(outer) if runs::catches(outer, pattern))
        };
        old.grants.iter().any(was_granted)
            || new.restrictions.iter().any(is_caught)
            || specs::grantable(new.policy, pattern)
                .into_iter()
                .all(|kind| is_idle(&Target::all_of(kind), kind))
    }

    /// Whether the old policy allowed all of the target that it did not restrict.
    fn was_granted(&self, target: &Target) -> bool {
        let old = self.old;
        let needs_own = target.effect().is_none_or(|kind| is_barred(old, kind));
        let grants = old.grants.iter().filter(|grant| grant.mode.is_some() || !needs_own);
        let mut grants = grants.filter(|grant| grant.location.layer > 0 || !may_need_a_rule(target));
        // In a mode that confines, a grant also widens the plan.
        let is_open = old.mode.otherwise == Decision::Allow && old.mode.confinement.is_none();
        (is_open && !needs_own && !may_need_a_rule(target))
            || grants.any(|grant| includes(&grant.target, target, Case::Exact, Case::Folded))
    }

    fn may_ask_instead_of_denying(&self, atom: &Atom) -> bool {
        let Self { old, new } = self;
        // An `ask` from a later layer than the `otherwise deny` does not lift it.
        let counts = |view: &View<'_>, it: &Atom| {
            view.mode.denied_since.is_none_or(|since| it.location.layer <= since)
        };
        let was_met = |other: &&Atom| {
            // An exception leaves a rule a maybe on every path that is not fully known.
            let is_sure = !matches!(&other.target, Target::Path { except, .. } if !except.is_empty());
            (other.decision == Decision::Deny || counts(old, other))
                && (other.key == atom.key
                    || (is_sure && includes(&other.target, &atom.target, Case::Folded, Case::Exact)))
        };
        atom.decision == Decision::Ask
            && old.mode.otherwise == Decision::Deny
            && !new.mode.never_ask
            && counts(new, atom)
            && match atom.target.effect() {
                Some(kind) => !is_barred(new, kind) && !self.was_granted(&Target::all_of(kind)),
                // An `ask run` rule lifts the denial of its call's effects.
                None => matches!(atom.target, Target::Run(_)),
            }
            && !old.restrictions.iter().any(was_met)
    }
}

/// Whether `outer` covers all that `inner` does. Neither is a `run` pattern.
fn includes(outer: &Target, inner: &Target, case: Case, except_case: Case) -> bool {
    match (outer, inner) {
        (
            Target::Path { touch, pattern, except, loaded_by },
            Target::Path {
                touch: inner_touch,
                pattern: inner,
                except: inner_except,
                loaded_by: inner_loaders,
            },
        ) => {
            let is_left_out = |hole: &PathPattern| {
                inner.as_ref().is_some_and(|inner| paths_are_apart(hole, inner))
                    || inner_except.iter().any(|own| path_includes(own, hole, except_case))
            };
            let covers = |outer| inner.as_ref().is_some_and(|inner| path_includes(outer, inner, case));
            touch.includes(*inner_touch)
                && loaded_by.iter().all(|program| inner_loaders.contains(program))
                && pattern.as_ref().is_none_or(covers)
                && except.iter().all(is_left_out)
        }
        (
            Target::Name { kind, pattern, except, when },
            Target::Name { kind: inner_kind, pattern: inner, except: inner_except, when: inner_when },
        ) => {
            let is_left_out = |hole: &String| {
                names_are_apart(*kind, hole, inner)
                    || inner_except.iter().any(|own| name_includes(*kind, own, hole))
            };
            let is_void = || inner_except.iter().any(|own| name_includes(*kind, own, inner));
            let covers = name_includes(*kind, pattern, inner) && tests_include(when, inner_when);
            kind == inner_kind && ((covers && except.iter().all(is_left_out)) || is_void())
        }
        _ => false,
    }
}

/// Whether the grant covers nothing that the restriction does, or may.
fn are_apart(grant: &Target, restriction: &Target) -> bool {
    match (grant, restriction) {
        (
            Target::Path { touch, pattern: one, .. },
            Target::Path { touch: other_touch, pattern: other, .. },
        ) => {
            !touch.includes(*other_touch)
                || one.as_ref().zip(other.as_ref()).is_some_and(|(one, other)| paths_are_apart(one, other))
        }
        (Target::Name { kind, pattern: one, .. }, Target::Name { kind: other_kind, pattern: other, .. }) => {
            kind != other_kind || names_are_apart(*kind, one, other)
        }
        _ => true,
    }
}
