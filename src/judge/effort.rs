//! Bounds the work of judging, which grows with rules times words and with the text of unseen code.

use std::cell::Cell;

const MOST_COMPARISONS: usize = 500_000;
/// A long path counts as several.
const MOST_NAMED_PATHS: usize = 5000;
/// In a long script each different one counts once. 200 KB seldom hold more.
const MOST_PATHS_IN_SCRIPTS: usize = 20_000;
/// A tool's input is data, which may well be a long list of names, and each different one counts once.
const MOST_PATHS_IN_INPUT: usize = 200_000;

/// What one request has spent.
#[derive(Default)]
pub struct Effort {
    /// By layer, so that a later layer's rules cannot crowd out an earlier one's.
    comparisons: [Cell<usize>; 8],
    named_paths: Cell<usize>,
    paths_in_scripts: Cell<usize>,
    paths_in_input: Cell<usize>,
}

fn spend(spent: &Cell<usize>, cost: usize, most: usize) -> bool {
    spent.set(spent.get().saturating_add(cost));
    spent.get() <= most
}

impl Effort {
    /// Counts comparisons with the rules of `layer`. Returns whether they are within the limit.
    pub fn compare(&self, layer: usize, count: usize) -> bool {
        let spent = self.comparisons.get(layer).or(self.comparisons.last());
        spent.is_some_and(|spent| spend(spent, count, MOST_COMPARISONS))
    }

    /// Counts a path in the text of unseen code. Returns whether it is within the limit.
    pub fn name(&self, path: &str) -> bool {
        spend(&self.named_paths, 1 + path.len() / 128, MOST_NAMED_PATHS)
    }

    /// The same for a path in a long script.
    pub fn name_in_script(&self, path: &str) -> bool {
        spend(&self.paths_in_scripts, 1 + path.len() / 128, MOST_PATHS_IN_SCRIPTS)
    }

    /// The same for a path in a tool's input.
    pub fn name_in_input(&self, path: &str) -> bool {
        spend(&self.paths_in_input, 1 + path.len() / 128, MOST_PATHS_IN_INPUT)
    }

    /// The limit that was passed. Work was left undone then, so the request is `opaque`.
    pub fn passed_limit(&self) -> Option<&'static str> {
        if self.paths_in_input.get() > MOST_PATHS_IN_INPUT {
            return Some("is past the limit of 200,000 different names in a tool's input");
        }
        if self.paths_in_scripts.get() > MOST_PATHS_IN_SCRIPTS {
            return Some("is past the limit of 20,000 different paths in scripts");
        }
        if self.named_paths.get() > MOST_NAMED_PATHS {
            return Some("is past the limit of 5,000 paths named to unseen code");
        }
        let is_past = self.comparisons.iter().any(|spent| spent.get() > MOST_COMPARISONS);
        is_past.then_some("is past the limit of 500,000 comparisons with a layer's rules")
    }
}
