//! Changes that stand later in a line than a call that looks at the file, and may yet come first.
//!
//! That is so in a loop, a pipeline or beside a background job. Such a line is analysed again, with
//! those changes taken as made from the start.

use bumpalo::Bump;

use crate::analysis::programs::file_guards::may_change;
use crate::analysis::{Analyzer, CallIndex, Finding, List};
use crate::model::{EffectKind, Partial};
use crate::paths::Place;

pub struct Races<'a> {
    /// The files that have been looked at, and by which call.
    seen: List<'a, (Partial<'a>, Option<CallIndex>)>,
    /// The changes that may come before one of those looks.
    late: List<'a, (EffectKind, Place<'a>)>,
    /// What the analysis before this one found late.
    foreseen: &'a [(EffectKind, Place<'a>)],
}

impl<'a> Races<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Self { seen: List::new_in(arena), late: List::new_in(arena), foreseen: &[] }
    }

    /// Where the line may have had this effect before any of its commands.
    pub fn foreseen(&self, kind: EffectKind) -> impl Iterator<Item = Place<'a>> {
        self.foreseen.iter().filter(move |(own, _)| *own == kind).map(|(_, place)| *place)
    }

    /// The races with which another analysis must start, if this one has found any that it did not foresee.
    pub fn for_next_analysis(&self, arena: &'a Bump) -> Option<Self> {
        let has_more = self.late.len() > self.foreseen.len();
        has_more.then(|| Self { foreseen: arena.alloc_slice_copy(&self.late), ..Self::new(arena) })
    }
}

impl<'a> Analyzer<'a> {
    /// Notes that the call looks at this file, if a later command of the line could change it first.
    pub fn note_look(&mut self, file: Partial<'a>, call: Option<CallIndex>) {
        if self.may_precede_earlier_commands() {
            self.races.seen.push((file, call));
        }
    }

    /// Notes a change that may come before the commands that have been analysed.
    #[cold]
    pub(super) fn note_race(&mut self, change: Finding<'a>, place: Place<'a>) {
        if self.scope().is_guess() || !self.spend(self.races.seen.len() / 16, change.span) {
            return;
        }
        // A call reads its settings before it changes them, but the next round of a loop finds them changed.
        let own = change.call.filter(|_| !self.scope().is_repeated());
        let mut others = self.races.seen.iter().filter(|(_, call)| own.is_none() || *call != own);
        if others.any(|(file, _)| may_change(place, *file)) {
            self.races.late.push((change.kind, place));
        }
    }
}
