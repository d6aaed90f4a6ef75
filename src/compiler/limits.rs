//! The bounds that keep compiling quick and small, whatever the text.

use std::cell::Cell;

use super::problem::{Fallible, Problem, Site};

pub const LAYER_BYTES: usize = 4 << 20;
/// Words and marks as written. The parser's memory grows with these, not with bytes.
pub const LAYER_TOKENS: usize = 500_000;
pub const IMPORTED_FILES: usize = 256;
pub const NESTING: usize = 32;
pub const TABLE_WORDS: usize = 100_000;
pub const RULE_PATTERNS: usize = 10_000;
pub const PATTERN_WORDS: usize = 64;
const LAYER_EXPANSION: usize = 1_000_000;

/// How many more words a layer's tables, lists and templates may expand to.
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn new() -> Self {
        Self(Cell::new(LAYER_EXPANSION))
    }

    pub fn spend(&self, words: usize, at: Site) -> Fallible<()> {
        let left = self.0.get().checked_sub(words);
        self.0.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| {
            Problem::limit(at, format!("a layer may expand to at most {LAYER_EXPANSION} words"))
                .help("each use of a table or template counts in full, so use the large ones less often")
        })
    }
}

/// What a copy of `text` costs: a long word counts as several.
pub fn cost(text: &str) -> usize {
    1 + text.len() / 32
}
