//! Counting texts in bounded memory.

use std::cmp::Reverse;
use std::collections::HashMap;

const MOST_KEYS: usize = 8192;
const LONGEST_KEY: usize = 1024;

/// When it is full the rarer half is forgotten, so a count is never too high.
#[derive(Default)]
pub struct Tally(HashMap<String, u64>);

impl Tally {
    pub fn add(&mut self, key: String) {
        if key.len() > LONGEST_KEY {
            return;
        }
        if self.0.len() >= MOST_KEYS {
            self.0 = std::mem::take(self).commonest(MOST_KEYS / 2).collect();
        }
        *self.0.entry(key).or_default() += 1;
    }

    pub fn commonest(self, most: usize) -> impl Iterator<Item = (String, u64)> {
        let mut counts: Vec<_> = self.0.into_iter().collect();
        counts.sort_by(|one, other| (Reverse(one.1), &one.0).cmp(&(Reverse(other.1), &other.0)));
        counts.into_iter().take(most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_key_outlasts_a_flood_of_rare_ones() {
        let mut tally = Tally::default();
        for number in 0..3 * MOST_KEYS {
            tally.add(if number % 1024 == 0 { "common".to_owned() } else { number.to_string() });
            assert!(tally.0.len() <= MOST_KEYS);
        }
        assert_eq!(tally.commonest(1).next(), Some(("common".to_owned(), 24)));
    }
}
