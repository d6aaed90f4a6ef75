use std::sync::Arc;

use crate::automaton::Layer;
use crate::model::Decision;

/// A mode with what it inherits and what later layers added to it.
pub struct ActiveMode<'a> {
    pub name: &'a str,
    /// Its name and its ancestors'.
    pub chain: Vec<&'a str>,
    pub otherwise: Decision,
    /// The first layer that gives it `otherwise deny`.
    pub denied_since: Option<usize>,
    pub read_only: bool,
    pub never_ask: bool,
}

impl<'a> ActiveMode<'a> {
    /// `None` if there is no such mode, or its ancestry is broken.
    pub fn find(layers: &'a [Arc<Layer>], wanted: &str) -> Option<Self> {
        let blocks = || layers.iter().flat_map(|layer| &layer.modes);
        let name = &blocks()
            .find(|mode| mode.name == wanted || mode.aliases.iter().any(|alias| alias == wanted))?
            .name;
        let mut active = Self {
            name,
            chain: Vec::new(),
            otherwise: Decision::Allow,
            denied_since: None,
            read_only: false,
            never_ask: false,
        };
        let (mut next, mut settled) = (Some(name), false);
        while let Some(name) = next.filter(|name| !active.chain.contains(&name.as_str())) {
            let first = blocks().find(|mode| mode.name == *name)?;
            let placed = layers
                .iter()
                .enumerate()
                .flat_map(|(place, layer)| layer.modes.iter().map(move |mode| (place, mode)));
            for (place, block) in placed.filter(|(_, mode)| mode.name == *name) {
                active.read_only |= block.read_only;
                active.never_ask |= block.never_ask;
                // A child's own `otherwise` replaces its parent's; one that reopens a mode only tightens.
                if let (Some(otherwise), false) = (block.otherwise, settled) {
                    active.otherwise = active.otherwise.max(otherwise);
                    active.denied_since =
                        active.denied_since.or((otherwise == Decision::Deny).then_some(place));
                }
            }
            settled |= first.otherwise.is_some();
            active.chain.push(name);
            next = first.parent.as_ref();
        }
        if !settled {
            active.otherwise = active.otherwise.max(Decision::Ask);
        }
        next.is_none().then_some(active)
    }
}
