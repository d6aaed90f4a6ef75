//! Telling what the owner has granted from what only a built-in mode allows.
//!
//! A hook's allow skips the agent's own prompt, so a hook needs to know the difference.

use std::ops::ControlFlow;

use super::effect::Effect;
use super::order::Judge;
use super::paths::Scope;
use super::rules::{Rules, stop_if};
use crate::analysis::{Finding, Target};
use crate::model::EffectKind;
use crate::paths::{Anchor, Case, Extent, PathPattern, Watcher, normal_form, survey};

impl<'a> Judge<'a, '_> {
    /// Whether an effect that a built-in mode allows looks outside the workspace, without a grant of the
    /// owner's. Always false unless the context asked for it.
    pub(super) fn is_ungranted_look_outside(&self, effect: &Effect<'a, '_>) -> bool {
        let finding = effect.finding;
        if !self.marks_defaults || !matches!(finding.kind, EffectKind::Read | EffectKind::Query) {
            return false;
        }
        // A confined line may run any code, and that can read the same.
        if self.rules.confinement.is_some() {
            return false;
        }
        let grants = |rules| effect.grant(rules).is_some();
        !(self.remembered.whole_request
            || self.stays_in_workspace(finding)
            || grants(Rules { skips_built_in: true, ..self.rules })
            || grants(Rules { layers: self.remembered.rules, ..self.rules }))
    }

    fn stays_in_workspace(&self, finding: &Finding<'a>) -> bool {
        let Target::Place(place) = finding.target else { return false };
        let workspace = PathPattern::new(Anchor::Workspace, Vec::new());
        let mut watcher = Staying { rules: self.rules, workspace, has_left: false };
        survey(place, true, self.rules.disk, &mut watcher);
        !watcher.has_left
    }
}

struct Staying<'a> {
    rules: Rules<'a>,
    workspace: PathPattern,
    has_left: bool,
}

impl Watcher for Staying<'_> {
    fn see(&mut self, path: &str, _: Extent) -> ControlFlow<()> {
        let path = normal_form(path, Case::Exact);
        self.has_left |=
            !self.rules.covers(&self.workspace, Scope::Repository, &path, Case::Exact).is_certain();
        stop_if(self.has_left)
    }

    fn cares_beneath(&mut self, _: &str) -> bool {
        false
    }
}
