//! Counts of decisions, with those that took effect kept apart from those that were only tried.

use serde::Serialize;

use super::tally::Ranked;
use crate::Decision;

/// Whether a decision took effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// The decisions that took effect
    Enforced,
    /// Those of a hook with `--shadow`
    Shadow,
    /// Those that the rules on trial would have made
    Trial,
}

impl Standing {
    pub const ALL: [Self; 3] = [Self::Enforced, Self::Shadow, Self::Trial];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Enforced => "enforced",
            Self::Shadow => "shadow",
            Self::Trial => "trial",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Decisions {
    pub allow: u64,
    pub ask: u64,
    pub deny: u64,
}

impl Decisions {
    pub fn total(self) -> u64 {
        self.allow + self.ask + self.deny
    }

    pub fn get(self, decision: Decision) -> u64 {
        match decision {
            Decision::Allow => self.allow,
            Decision::Ask => self.ask,
            Decision::Deny => self.deny,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self { allow: self.allow + other.allow, ask: self.ask + other.ask, deny: self.deny + other.deny }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    #[serde(flatten)]
    pub enforced: Decisions,
    pub shadow: Decisions,
    pub trial: Decisions,
}

impl Counts {
    pub fn add(&mut self, standing: Standing, decision: Decision) {
        let decisions = match standing {
            Standing::Enforced => &mut self.enforced,
            Standing::Shadow => &mut self.shadow,
            Standing::Trial => &mut self.trial,
        };
        match decision {
            Decision::Allow => decisions.allow += 1,
            Decision::Ask => decisions.ask += 1,
            Decision::Deny => decisions.deny += 1,
        }
    }

    pub fn get(&self, standing: Standing) -> Decisions {
        match standing {
            Standing::Enforced => self.enforced,
            Standing::Shadow => self.shadow,
            Standing::Trial => self.trial,
        }
    }

    /// The standings that have any decision.
    pub fn present(&self) -> impl Iterator<Item = (Standing, Decisions)> {
        Standing::ALL.into_iter().map(|it| (it, self.get(it))).filter(|(_, decisions)| decisions.total() > 0)
    }

    /// Whatever their standing.
    pub fn all(&self) -> Decisions {
        self.enforced.plus(self.shadow).plus(self.trial)
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            enforced: self.enforced.plus(other.enforced),
            shadow: self.shadow.plus(other.shadow),
            trial: self.trial.plus(other.trial),
        }
    }
}

/// Whoever is stopped most comes first.
impl Ranked for Counts {
    fn rank(&self) -> impl Ord {
        let all = self.all();
        (all.deny, all.ask, all.allow)
    }
}

/// The counts of a rule.
#[derive(Default)]
pub struct Firings(pub Counts);

/// The rule that stops most comes first, since an `allow` of the built-in modes decides most requests.
impl Ranked for Firings {
    fn rank(&self) -> impl Ord {
        let all = self.0.all();
        (all.deny + all.ask, all.allow)
    }
}
