//! Telling the owner what decides nothing.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::model::printable;

#[derive(Clone)]
pub(super) struct Notices(Arc<dyn Fn(&str) + Send + Sync>);

impl Notices {
    pub fn new(notify: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(notify))
    }

    pub fn tell(&self, notice: &str) {
        // A notice decides nothing, so a panic in the host's code need not either.
        drop(catch_unwind(AssertUnwindSafe(|| (self.0)(&printable(notice)))));
    }
}

impl Default for Notices {
    fn default() -> Self {
        // With the error stream closed there is nobody to tell.
        Self::new(|notice| drop(writeln!(io::stderr(), "tollgate: {notice}")))
    }
}
