//! Telling what the owner has granted from what only a built-in mode allows.
//!
//! A hook's allow skips the agent's own prompt, so a hook needs to know the difference.

use super::effect::Effect;
use super::order::Judge;
use super::paths::Scope;
use super::rules::Rules;
use crate::analysis::{Finding, Target};
use crate::model::EffectKind;
use crate::paths::{Anchor, Case, PathPattern, any_path, normal_form};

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
        !any_path(place, true, self.rules.disk, |path, _| {
            !self
                .rules
                .covers(&workspace, Scope::Repository, &normal_form(path, Case::Exact), Case::Exact)
                .is_certain()
        })
    }
}
