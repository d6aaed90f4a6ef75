//! Where the holes in the line's words come from.

use bumpalo::Bump;

use crate::analysis::List;
use crate::model::Partial;
use crate::paths::Tree;

/// A glob whose matches may yet be split.
#[derive(Clone, Copy)]
pub struct UncheckedGlob<'a> {
    pub pattern: Partial<'a>,
    /// The folders that it may start from.
    pub folders: &'a [Partial<'a>],
}

pub struct Origins<'a> {
    trees: List<'a, Tree<'a>>,
    globs: List<'a, UncheckedGlob<'a>>,
    has_joined_tokens: bool,
}

impl<'a> Origins<'a> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        Self { trees: List::new_in(arena), globs: List::new_in(arena), has_joined_tokens: false }
    }

    /// Returns the index for the hole that stands for the tree's files.
    pub fn add_tree(&mut self, tree: Tree<'a>) -> usize {
        self.trees.push(tree);
        self.trees.len() - 1
    }

    pub fn tree(&self, index: usize) -> Option<&Tree<'a>> {
        self.trees.get(index)
    }

    pub fn add_glob(&mut self, pattern: Partial<'a>, folders: &'a [Partial<'a>]) {
        self.globs.push(UncheckedGlob { pattern, folders });
    }

    pub fn unchecked_glob(&self) -> Option<UncheckedGlob<'a>> {
        self.globs.last().copied()
    }

    /// Notes that [`Self::unchecked_glob`] matches no odd name.
    pub fn clear_glob(&mut self) {
        self.globs.pop();
    }

    pub fn note_joined_tokens(&mut self) {
        self.has_joined_tokens = true;
    }

    /// Whether printed numbers or names have become one text, so that a hole for one may hold several.
    pub fn has_joined_tokens(&self) -> bool {
        self.has_joined_tokens
    }
}
