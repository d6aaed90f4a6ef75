use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use super::rules::{RuleId, stop_if};
use crate::automaton::{Group, Layer, Subject};
use crate::model::Decision;

/// A mode with what it inherits and what later layers added to it.
pub struct ActiveMode {
    pub name: String,
    /// Its name and its ancestors'.
    pub chain: Vec<String>,
    pub otherwise: Decision,
    /// The first layer that gives it `otherwise deny`.
    pub denied_since: Option<usize>,
    pub read_only: bool,
    pub never_ask: bool,
    /// The `allow confined` that holds in it.
    pub confinement: Option<RuleId>,
    /// For each kind of effect, the rule that allows every one of them in this mode.
    pub(super) blanket_grants: [OnceLock<Option<RuleId>>; 16],
}

impl ActiveMode {
    /// Whether the rules of the mode `name` hold in this one.
    pub fn includes(&self, name: &str) -> bool {
        self.chain.iter().any(|own| own == name)
    }

    /// `None` if there is no such mode, or its ancestry is broken.
    pub fn find(layers: &[Arc<Layer>], wanted: &str) -> Option<Self> {
        let blocks = || layers.iter().flat_map(|layer| &layer.modes);
        let name = &blocks().find(|mode| mode.is_spelled(wanted))?.name;
        let mut active = Self {
            name: name.clone(),
            blanket_grants: Default::default(),
            chain: Vec::new(),
            otherwise: Decision::Allow,
            denied_since: None,
            read_only: false,
            never_ask: false,
            confinement: None,
        };
        let (mut next, mut settled) = (Some(name), false);
        while let Some(name) = next.filter(|name| !active.chain.contains(name)) {
            let first = blocks().find(|mode| mode.name == *name)?;
            let placed = layers
                .iter()
                .enumerate()
                .flat_map(|(index, layer)| layer.modes.iter().map(move |mode| (index, mode)));
            for (index, block) in placed.filter(|(_, mode)| mode.name == *name) {
                active.read_only |= block.read_only;
                active.never_ask |= block.never_ask;
                // A child's own `otherwise` replaces its parent's; one that reopens a mode only tightens.
                if let (Some(otherwise), false) = (block.otherwise, settled) {
                    active.otherwise = active.otherwise.max(otherwise);
                    active.denied_since =
                        active.denied_since.or((otherwise == Decision::Deny).then_some(index));
                }
            }
            settled |= first.otherwise.is_some();
            active.chain.push(name.clone());
            next = first.parent.as_ref();
        }
        if !settled {
            active.otherwise = active.otherwise.max(Decision::Ask);
        }
        active.confinement = layers
            .iter()
            .enumerate()
            .find_map(|(index, layer)| Some(RuleId { layer: index, rule: active.confining_rule(layer)? }));
        next.is_none().then_some(active)
    }

    fn confining_rule(&self, layer: &Layer) -> Option<u32> {
        let mut found = None;
        let _: ControlFlow<()> = layer.rules_in(Group::CONFINED)?.unlimited(&mut |id| {
            let holds = layer.rule(id).is_some_and(|rule| {
                matches!(rule.subject, Subject::Confined)
                    && rule.decision == Decision::Allow
                    && rule.mode.as_deref().is_none_or(|name| self.includes(name))
            });
            found = holds.then_some(id);
            stop_if(holds)
        });
        found
    }
}

/// A policy's modes, each worked out when it is first used.
pub struct Modes(Box<[OnceLock<Option<ActiveMode>>]>);

impl Modes {
    pub fn new(layers: &[Arc<Layer>]) -> Self {
        Self(layers.iter().flat_map(|layer| &layer.modes).map(|_| OnceLock::new()).collect())
    }

    /// The mode spelled `wanted`. `layers` are those that this was made for.
    pub fn get(&self, layers: &[Arc<Layer>], wanted: &str) -> Option<&ActiveMode> {
        let index = layers.iter().flat_map(|layer| &layer.modes).position(|mode| mode.is_spelled(wanted))?;
        self.0.get(index)?.get_or_init(|| ActiveMode::find(layers, wanted)).as_ref()
    }
}
