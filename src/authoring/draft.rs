//! The layer of policy that is being tested or linted.

use std::sync::Arc;

use miette::Severity;

use super::notice::{Notice, Page};
use crate::Policy;
use crate::automaton::{Origin, Rule, Taken};
use crate::compiler::{Expectation, Source};
use crate::judge::RuleId;

/// One layer that was compiled from text, on top of the layers before it and nothing else.
pub struct Draft<'p> {
    pub policy: Policy,
    /// Its place among the policy's layers, which is the last.
    pub layer: usize,
    pub sources: &'p [Source],
    pub expectations: &'p [Expectation],
    /// The built-in names that gave way to it.
    pub taken: &'p [Taken],
    pages: Vec<Arc<Page>>,
}

impl<'p> Draft<'p> {
    /// Each of the policy's layers that was compiled from text.
    pub fn all(policy: &'p Policy) -> impl DoubleEndedIterator<Item = Self> {
        policy.texts().iter().map(|text| Self {
            policy: policy.first_layers(text.layer + 1),
            layer: text.layer,
            sources: &text.sources,
            expectations: &text.expectations,
            taken: &text.taken,
            pages: text.sources.iter().map(|source| Arc::new(Page::new(source))).collect(),
        })
    }

    /// The rules of this layer and of those before it, with those on trial.
    pub fn all_rules(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        self.policy.enforcing_trials().layers().iter().enumerate().flat_map(|(index, layer)| {
            (0..layer.rule_count())
                .filter_map(move |rule| Some((RuleId { layer: index, rule }, layer.rule(rule)?)))
        })
    }

    pub fn rules(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        self.all_rules().filter(|(id, _)| id.layer == self.layer)
    }

    pub fn is_on_trial(&self, id: RuleId) -> bool {
        self.policy.layers().get(id.layer).is_some_and(|layer| id.rule >= layer.rule_count())
    }

    /// `file:line` of a statement in one of the layers.
    pub fn whereabouts(&self, layer: usize, origin: Origin) -> String {
        format!("{}:{}", self.policy.layers().get(layer).map_or("?", |layer| layer.file(origin)), origin.line)
    }

    pub fn notice(&self, severity: Severity, at: Origin, message: &str) -> Notice {
        Notice::new(severity, self.pages.get(at.file as usize).cloned().unwrap_or_default(), at.span, message)
    }
}
