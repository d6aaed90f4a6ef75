//! Knowing a request that a hook has logged twice.
//!
//! Some agents call the hook before a tool runs, and also when they are about to prompt for it. Only the first
//! of those events has the call's id. So the same request in one session, once with an id and once without,
//! is one request. The same command run twice has two ids, or none.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The two lines are known for a pair if there are fewer than this many between them.
const REMEMBERED: usize = 4096;

/// Requests that may yet be seen again, by their hash, and whether each had a call's id.
#[derive(Default)]
pub struct Repeats {
    recent: HashMap<u64, bool>,
    older: HashMap<u64, bool>,
}

impl Repeats {
    /// Whether this line is the second of a pair. `request` includes the session.
    pub fn is_repeat(&mut self, request: impl Hash, has_id: bool) -> bool {
        let mut hasher = DefaultHasher::new();
        request.hash(&mut hasher);
        let key = hasher.finish();
        if self.recent.remove(&key).or_else(|| self.older.remove(&key)) == Some(!has_id) {
            return true;
        }
        if self.recent.len() >= REMEMBERED {
            std::mem::swap(&mut self.recent, &mut self.older);
            self.recent.clear();
        }
        self.recent.insert(key, has_id);
        false
    }
}
