//! The latest of many things, in bounded memory.

use std::collections::BTreeMap;

use super::Time;

/// Of things with the same time or none, the one that was read last is the latest.
pub struct Latest<T> {
    kept: BTreeMap<(Option<Time>, u64), T>,
    most: usize,
    seen: u64,
}

impl<T> Latest<T> {
    pub fn new(most: usize) -> Self {
        Self { kept: BTreeMap::new(), most, seen: 0 }
    }

    /// `make` is called only if the thing is kept for now.
    pub fn add(&mut self, time: Option<Time>, make: impl FnOnce() -> T) {
        self.seen += 1;
        let key = (time, self.seen);
        if self.kept.len() >= self.most {
            let Some(oldest) = self.kept.first_entry().filter(|oldest| *oldest.key() < key) else { return };
            oldest.remove();
        }
        self.kept.insert(key, make());
    }

    /// The latest first, and how many there were besides.
    pub fn into_list(self) -> (Vec<T>, u64) {
        let omitted = self.seen - self.kept.len() as u64;
        (self.kept.into_values().rev().collect(), omitted)
    }
}
