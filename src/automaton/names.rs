//! What a name means in a stack of layers.
//!
//! A layer's table hides an earlier one of its name. A program has one spec, which later layers may extend.
//! Built-in names that a layer has taken for its own are gone by the time anything is looked up here: see
//! [`give_way`](super::give_way).

use std::borrow::Borrow;

use smallvec::SmallVec;

use super::{Command, Layer, Program, Table};

/// A spec, then its extensions.
pub type Specs<'l> = SmallVec<[&'l Program; 2]>;

/// Looks names up in layers, the built-in one first.
pub struct Names<'l, L> {
    layers: &'l [L],
}

impl<'l, L: Borrow<Layer>> Names<'l, L> {
    pub fn new(layers: &'l [L]) -> Self {
        Self { layers }
    }

    /// The table that a layer on top of these would see.
    #[cfg_attr(not(feature = "compiler"), allow(dead_code, reason = "the build script's compiler uses it"))]
    pub fn table(&self, name: &str) -> Option<&'l Table> {
        self.layers.iter().rev().find_map(|layer| layer.borrow().table(name))
    }

    /// The table that tollgate itself goes by, which no layer can hide.
    pub fn built_in_table(&self, name: &str) -> Option<&'l [String]> {
        Some(&self.layers.first()?.borrow().table(name)?.words)
    }

    /// The spec of the program spelled `word` and its extensions, each after the index of its layer.
    pub fn specs_by_layer<'w>(
        &self,
        word: &'w str,
    ) -> impl Iterator<Item = (usize, &'l Program)> + use<'l, 'w, L> {
        let layers = self.layers.iter().map(Borrow::borrow).enumerate();
        layers
            .filter(|(_, layer): &(usize, &Layer)| layer.has_programs())
            .flat_map(move |(index, layer)| layer.programs_named(word).map(move |program| (index, program)))
    }

    /// The same without the layers. An extension of a program that has no spec is left out.
    pub fn specs(&self, word: &str) -> Specs<'l> {
        in_order(self.specs_by_layer(word).map(|(_, program)| program).collect())
    }

    /// The program spelled `word`, if it has a spec.
    pub fn command(&self, word: &str) -> Option<Command<'l>> {
        Command::start(self.specs(word))
    }
}

/// The programs with the spec first; none if they are all extensions.
#[inline]
pub fn in_order(mut specs: Specs<'_>) -> Specs<'_> {
    match specs.iter().position(|program| !program.extends) {
        Some(0) => {}
        Some(first) => specs.get_mut(..=first).unwrap_or_default().rotate_right(1),
        None => specs.clear(),
    }
    specs
}
