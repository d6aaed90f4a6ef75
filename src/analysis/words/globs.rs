//! The globs that a line has expanded, and what their holes still mean once a word has been cut or moved.
//!
//! A glob's hole stands for names that exist, in the folder where it was expanded, and none with a leading dot.

use bumpalo::Bump;

use crate::analysis::{Analyzer, List};
use crate::model::{Partial, encoding};

/// Once the globs together are longer, no word is traced back to one.
const MOST_COMPARED: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub struct Glob<'a> {
    pub pattern: Partial<'a>,
    /// The folders that it may start from.
    pub folders: &'a [Partial<'a>],
}

impl<'a> Glob<'a> {
    /// The folders from which its pattern is looked up.
    pub fn starts(self) -> &'a [Partial<'a>] {
        const ROOT: &[Partial<'_>] = &[Partial::new("/")];
        if self.pattern.surely_starts_with('/') { ROOT } else { self.folders }
    }
}

pub struct Globs<'a> {
    all: List<'a, Glob<'a>>,
    /// Of all patterns together.
    length: usize,
    /// How many are known to match no name that falls apart when it is split.
    checked: usize,
    /// One has a wildcard after other text in a name, as in `if=*`.
    has_inner_wildcard: bool,
}

impl<'a> Globs<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Self { all: List::new_in(arena), length: 0, checked: 0, has_inner_wildcard: false }
    }

    pub fn add(&mut self, glob: Glob<'a>) {
        let pattern = glob.pattern.encoded();
        self.has_inner_wildcard |=
            pattern.match_indices(encoding::is_glob_hole).any(|(at, _)| is_inside_name(pattern, at));
        self.length += pattern.len();
        self.all.push(glob);
    }

    /// The globs that the holes in `text` may come from.
    pub fn sources_of(&self, text: Partial<'_>) -> &[Glob<'a>] {
        self.whole(text).map_or(&self.all, std::slice::from_ref)
    }

    /// The glob that made this very word. It goes by the address, as a piece of another may read the same.
    fn whole(&self, text: Partial<'_>) -> Option<&Glob<'a>> {
        let is_it = |glob: &&Glob<'a>| std::ptr::eq(glob.pattern.encoded(), text.encoded());
        if self.length > MOST_COMPARED { None } else { self.all.iter().rfind(is_it) }
    }

    /// The first whose matches are yet to be checked for odd names.
    pub fn unchecked(&self) -> Option<Glob<'a>> {
        self.all.get(self.checked).copied()
    }

    /// Notes that [`Self::unchecked`] matches no odd name.
    pub fn note_checked(&mut self) {
        self.checked += 1;
    }

    /// Whether the line has expanded this glob and no other.
    pub fn has_only(&self, glob: Glob<'a>) -> bool {
        (1..=MOST_COMPARED).contains(&self.length) && self.all.iter().all(|other| *other == glob)
    }

    /// Whether this glob was expanded, and only since the latest change of folder.
    pub fn is_in_place(&self, Glob { pattern, folders }: Glob<'a>) -> bool {
        let mut same = self.all.iter().filter(|other| other.pattern == pattern).peekable();
        // Two equal lists of possible folders may still mean different ones.
        let is_here =
            |other: &Glob<'a>| pattern.surely_starts_with('/') || std::ptr::eq(other.folders, folders);
        self.length <= MOST_COMPARED && same.peek().is_some() && same.all(is_here)
    }

    /// Whether a name in `text` may be the end of one that a glob matched. What follows the `=` of `if=*` may
    /// start with a dot, and need not exist.
    pub fn may_be_cut(&self, text: Partial<'_>) -> bool {
        let holds_it = |glob: &Glob<'_>| {
            let pattern = glob.pattern.encoded();
            let mut starts =
                pattern.char_indices().map(|(at, _)| at).filter(|at| is_inside_name(pattern, *at));
            starts.any(|at| pattern.get(at..).is_some_and(|rest| rest.starts_with(text.encoded())))
        };
        let is_piece =
            || self.length > MOST_COMPARED || (self.whole(text).is_none() && self.all.iter().any(holds_it));
        self.has_inner_wildcard && (text.surely_contains(encoding::STEM) || (text.has_glob() && is_piece()))
    }
}

impl<'a> Analyzer<'a> {
    pub fn glob_here(&self, pattern: Partial<'a>) -> Glob<'a> {
        Glob { pattern, folders: self.state.folders }
    }

    /// The path, with any name at all for a hole that may have lost the start of its name.
    #[inline]
    pub fn allowing_for_cuts(&self, path: Partial<'a>) -> Partial<'a> {
        if !self.globs.may_be_cut(path) {
            return path;
        }
        path.loosened(self.arena).filled(Partial::STEM, Partial::NAME.encoded(), self.arena)
    }

    /// The path that is written. A name that a glob matched elsewhere may be new here.
    pub fn allowing_for_moves(&self, path: Partial<'a>) -> Partial<'a> {
        let is_moved = path.has_glob() && !self.globs.is_in_place(self.glob_here(path));
        if is_moved { path.loosened(self.arena) } else { path }
    }
}

/// Whether known text of the same name stands right before this place.
fn is_inside_name(pattern: &str, at: usize) -> bool {
    pattern.get(..at).is_some_and(|before| before.ends_with(|c| c != '/' && !encoding::is_hole(c)))
}
