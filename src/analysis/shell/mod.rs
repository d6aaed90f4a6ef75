//! The shell itself: the order in which commands run, and what it holds between them.

pub(super) mod abandon;
mod code;
pub(super) mod compound;
pub(super) mod dialect;
pub(super) mod flow;
pub(super) mod presence;
pub(super) mod redirect;
pub(super) mod simple;
pub(super) mod state;
pub(super) mod stream;
pub(super) mod variables;
