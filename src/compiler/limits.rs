//! The bounds that keep compiling quick and small, whatever the text.

use std::cell::Cell;

use super::problem::{Fallible, Problem, Site};

pub const LAYER_BYTES: usize = 4 << 20;
pub const IMPORTED_FILES: usize = 256;
pub const NESTING: usize = 32;
pub const TABLE_WORDS: usize = 50_000;
pub const RULE_PATTERNS: usize = 10_000;
pub const PATTERN_WORDS: usize = 64;
/// Parsing a line costs about as much as this many more words.
pub const WORDS_OF_LINE: usize = 3;

/// How large a layer may be, in words.
#[derive(Clone, Copy)]
pub struct WordLimits {
    /// As written. The parser's memory grows with these, not with bytes.
    pub written: usize,
    /// Once tables, lists and templates are expanded.
    pub expanded: usize,
}

impl WordLimits {
    pub const POLICY: Self = Self { written: 150_000, expanded: 220_000 };
    /// No request waits for the built-in layer, which is compiled with the crate.
    pub const BUILT_IN: Self = Self { written: 2_000_000, expanded: 4_000_000 };
}

/// What is left of one measure of a layer's [`WordLimits`].
pub struct Budget {
    most: usize,
    left: Cell<usize>,
    /// How the words are counted, for the message.
    counted: &'static str,
}

impl Budget {
    pub fn written(limits: WordLimits) -> Self {
        Self { most: limits.written, left: Cell::new(limits.written), counted: "as it is written" }
    }

    pub fn expanded(limits: WordLimits) -> Self {
        Self {
            most: limits.expanded,
            left: Cell::new(limits.expanded),
            counted: "once its tables and templates are expanded",
        }
    }

    pub fn spend(&self, words: usize, at: Site) -> Fallible<()> {
        let left = self.left.get().checked_sub(words);
        self.left.set(left.unwrap_or(0));
        let Self { most, counted, .. } = self;
        left.map(drop)
            .ok_or_else(|| Problem::limit(at, format!("a layer may hold at most {most} words {counted}")))
    }
}

pub fn too_many_words(at: Site) -> Problem {
    Problem::limit(at, format!("a list or table may hold at most {TABLE_WORDS} words"))
}

/// What a copy of `text` costs: a long word counts as several.
pub fn cost(text: &str) -> usize {
    1 + text.len() / 32
}
