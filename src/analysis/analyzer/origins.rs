//! Where the holes in the line's words come from.

use bumpalo::Bump;

use crate::analysis::List;
use crate::model::Partial;
use crate::paths::Tree;

/// A glob whose matches may yet be split.
#[derive(Clone, Copy, PartialEq)]
pub struct UncheckedGlob<'a> {
    pub pattern: Partial<'a>,
    /// The folders that it may start from.
    pub folders: &'a [Partial<'a>],
}

pub struct Origins<'a> {
    trees: List<'a, Tree<'a>>,
    globs: List<'a, UncheckedGlob<'a>>,
    /// The first glob of the line, and whether all since were the same.
    first_glob: Option<(UncheckedGlob<'a>, bool)>,
    has_joined_tokens: bool,
}

impl<'a> Origins<'a> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        Self {
            trees: List::new_in(arena),
            globs: List::new_in(arena),
            first_glob: None,
            has_joined_tokens: false,
        }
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
        let glob = UncheckedGlob { pattern, folders };
        let (first, is_alone) = self.first_glob.get_or_insert((glob, true));
        *is_alone &= *first == glob;
        self.globs.push(glob);
    }

    /// Whether the line has expanded this glob in these folders, and no other.
    pub fn is_only_glob(&self, pattern: Partial<'a>, folders: &'a [Partial<'a>]) -> bool {
        self.first_glob == Some((UncheckedGlob { pattern, folders }, true))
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
