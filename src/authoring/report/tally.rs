//! Counting by key in bounded memory.

use std::collections::HashMap;
use std::hash::Hash;

const MOST_KEYS: usize = 8192;

/// What is counted for a key.
pub trait Ranked: Default {
    /// The higher it is, the earlier the key is listed and the longer it is kept.
    fn rank(&self) -> impl Ord;
}

impl Ranked for u64 {
    fn rank(&self) -> impl Ord {
        *self
    }
}

/// When it is full the lower half is forgotten, so a count is never too high.
pub struct Tally<K, V = u64> {
    counts: HashMap<K, V>,
    has_forgotten: bool,
}

impl<K, V> Default for Tally<K, V> {
    fn default() -> Self {
        Self { counts: HashMap::new(), has_forgotten: false }
    }
}

impl<K: Hash + Ord, V: Ranked> Tally<K, V> {
    pub fn entry(&mut self, key: K) -> &mut V {
        if self.counts.len() >= MOST_KEYS && !self.counts.contains_key(&key) {
            let mut counts: Vec<_> = self.counts.drain().collect();
            counts.select_nth_unstable_by(MOST_KEYS / 2, Self::order);
            self.counts.extend(counts.into_iter().take(MOST_KEYS / 2));
            self.has_forgotten = true;
        }
        self.counts.entry(key).or_default()
    }

    /// Whether keys may be missing, and counts too low.
    pub fn has_forgotten(&self) -> bool {
        self.has_forgotten
    }

    /// The highest first.
    pub fn into_ranked(self) -> Vec<(K, V)> {
        let mut counts: Vec<_> = self.counts.into_iter().collect();
        counts.sort_unstable_by(Self::order);
        counts
    }

    fn order(one: &(K, V), other: &(K, V)) -> std::cmp::Ordering {
        other.1.rank().cmp(&one.1.rank()).then_with(|| one.0.cmp(&other.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_key_outlasts_a_flood_of_rare_ones() {
        let mut tally: Tally<String> = Tally::default();
        for number in 0..3 * MOST_KEYS {
            *tally.entry(if number % 1024 == 0 { "common".to_owned() } else { number.to_string() }) += 1;
            assert!(tally.counts.len() <= MOST_KEYS);
        }
        assert!(tally.has_forgotten());
        assert_eq!(tally.into_ranked()[0], ("common".to_owned(), 24));
    }
}
