//! Rules on trial. They are no part of the layers that decide: a second policy, in which they are in force,
//! says what they would have stopped.

use std::sync::Arc;

use super::Policy;
use crate::judge::{Layers, Modes};

impl Policy {
    /// Adds that second policy, if any layer has a rule on trial.
    pub(super) fn with_trial(self) -> Self {
        let enforcing: Vec<_> = self.layers.iter().map(|layer| layer.enforcing_trials()).collect();
        if enforcing.iter().all(Option::is_none) {
            return Self { trial: None, ..self };
        }
        let pairs = enforcing.into_iter().zip(self.layers.iter());
        let layers: Layers = pairs.map(|(new, old)| new.map_or_else(|| old.clone(), Arc::new)).collect();
        let trial = Self { modes: Arc::new(Modes::new(&layers)), layers, trial: None, ..self.clone() };
        Self { trial: Some(Arc::new(trial)), ..self }
    }

    /// The policy as it would be with its rules on trial in force.
    #[cfg(any(feature = "cli", all(feature = "compiler", feature = "unstable")))]
    pub(crate) fn enforcing_trials(&self) -> &Self {
        self.trial.as_deref().unwrap_or(self)
    }

    /// The rules on trial, each after the layer that holds it.
    #[cfg(feature = "cli")]
    pub(crate) fn rules_on_trial(
        &self,
    ) -> impl Iterator<Item = (&crate::automaton::Layer, &crate::automaton::Rule)> {
        self.layers().iter().zip(self.enforcing_trials().layers()).flat_map(|(layer, enforcing)| {
            (layer.rule_count()..enforcing.rule_count())
                .filter_map(|id| Some((&**layer, enforcing.rule(id)?)))
        })
    }
}
