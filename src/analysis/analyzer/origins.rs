//! Where the holes in the line's words come from.

use bumpalo::Bump;

use crate::analysis::List;
use crate::paths::Tree;

pub struct Origins<'a> {
    trees: List<'a, Tree<'a>>,
    has_joined_tokens: bool,
}

impl<'a> Origins<'a> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        Self { trees: List::new_in(arena), has_joined_tokens: false }
    }

    /// Returns the index for the hole that stands for the tree's files.
    pub fn add_tree(&mut self, tree: Tree<'a>) -> usize {
        self.trees.push(tree);
        self.trees.len() - 1
    }

    pub fn tree(&self, index: usize) -> Option<&Tree<'a>> {
        self.trees.get(index)
    }

    pub fn note_joined_tokens(&mut self) {
        self.has_joined_tokens = true;
    }

    /// Whether printed numbers or names have become one text, so that a hole for one may hold several.
    pub fn has_joined_tokens(&self) -> bool {
        self.has_joined_tokens
    }
}
