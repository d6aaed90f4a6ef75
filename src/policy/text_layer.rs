//! A layer that comes from policy text, with what the compiler said about it.

use crate::automaton::{Layer, Origin, Taken};
use crate::compiler::{Compiled, Expectation, Source};

/// A compiled layer that is ready to be added to a policy.
pub struct TextLayer {
    pub layer: Layer,
    pub sources: Vec<Source>,
    /// The statements that do not count because the layer is not trusted.
    pub left_out: Vec<Origin>,
    pub(super) expectations: Vec<Expectation>,
    /// The built-in layer as it must be beneath this one, if any of its names give way.
    pub(super) built_in: Option<Layer>,
    pub(super) taken: Vec<Taken>,
}

/// What a policy keeps of a [`TextLayer`], beside the layer itself.
#[derive(Debug)]
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only `test` and `lint` read it all"))]
pub struct Text {
    /// Its index among the policy's layers.
    pub layer: usize,
    pub sources: Vec<Source>,
    pub expectations: Vec<Expectation>,
    /// The built-in names that gave way to it.
    pub taken: Vec<Taken>,
}

impl TextLayer {
    pub(super) fn new(layer: Layer, sources: Vec<Source>, left_out: Vec<Origin>) -> Self {
        Self { layer, sources, left_out, expectations: Vec::new(), built_in: None, taken: Vec::new() }
    }
}

impl From<Compiled> for TextLayer {
    fn from(compiled: Compiled) -> Self {
        let Compiled { data, expectations, sources, left_out, built_in, taken, .. } = compiled;
        Self { expectations, built_in, taken, ..Self::new(Layer::new(data), sources, left_out) }
    }
}
