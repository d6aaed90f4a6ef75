//! The memory of one request, which its thread keeps for the next.

use std::cell::Cell;
use std::ops::Deref;

use bumpalo::Bump;

/// Enough for nearly every request. An arena that grew is not kept, so each request starts alike.
const BYTES: usize = 96 << 10;

thread_local! {
    static SPARE: Cell<Option<Bump>> = const { Cell::new(None) };
}

pub(super) struct Arena(Bump);

impl Arena {
    pub fn take() -> Self {
        Self(SPARE.try_with(Cell::take).ok().flatten().unwrap_or_else(|| Bump::with_capacity(BYTES)))
    }
}

impl Deref for Arena {
    type Target = Bump;

    fn deref(&self) -> &Bump {
        &self.0
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        if self.0.allocated_bytes() < 2 * BYTES {
            self.0.reset();
            // A thread that is ending has no use for it.
            let _: Result<(), _> = SPARE.try_with(|spare| spare.set(Some(std::mem::take(&mut self.0))));
        }
    }
}
