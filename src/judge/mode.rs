use std::sync::Arc;

use crate::automaton::Layer;
use crate::model::Decision;

/// A mode with what it inherits and what later layers added to it.
pub struct ActiveMode<'a> {
    pub name: &'a str,
    /// Its name and its ancestors'.
    pub chain: Vec<&'a str>,
    pub otherwise: Decision,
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
        let mut active =
            Self { name, chain: Vec::new(), otherwise: Decision::Allow, read_only: false, never_ask: false };
        let (mut next, mut settled) = (Some(name), false);
        while let Some(name) = next.filter(|name| !active.chain.contains(&name.as_str())) {
            let first = blocks().find(|mode| mode.name == *name)?;
            for block in blocks().filter(|mode| mode.name == *name) {
                active.read_only |= block.read_only;
                active.never_ask |= block.never_ask;
                // A child's own `otherwise` replaces its parent's; one that reopens a mode only tightens.
                if let (Some(otherwise), false) = (block.otherwise, settled) {
                    active.otherwise = active.otherwise.max(otherwise);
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
