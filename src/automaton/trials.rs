//! A layer's rules as they would be with those on trial in force.
//!
//! They have an index of their own. In the layer's, a rule that is never applied would still have trees
//! searched and budgets spent, and so could change a verdict.

use bytes::Bytes;

use super::index::Index;
use super::lazy_list::{LazyList, pack, unpack};
use super::{Rule, rule_index};

#[derive(Clone, Debug)]
pub(super) struct Trials {
    /// The rules in force, then those on trial.
    pub rules: LazyList<Rule>,
    pub index: Index,
    pub summary: rule_index::Summary,
}

impl Trials {
    pub fn encode(&self) -> Option<Vec<u8>> {
        let summary = postcard::to_stdvec(&(&self.summary, &self.summary.hints)).ok()?;
        Some(pack(&[self.rules.encode()?, self.index.encoded().to_vec(), summary]))
    }

    pub fn open(encoded: &Bytes) -> Option<Self> {
        let part = |index| unpack(encoded, index);
        let (mut summary, hints): (rule_index::Summary, _) = postcard::from_bytes(&part(2)?).ok()?;
        summary.hints = hints;
        Some(Self { rules: LazyList::open(part(0)?)?, index: Index::open(part(1)?)?, summary })
    }
}
