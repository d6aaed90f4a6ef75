//! What a call of a program does, by the clauses of its spec.

pub(super) mod ambient;
pub(super) mod call;
pub(super) mod clauses;
pub(super) mod file_guards;
pub(super) mod filters;
mod irreversible;
pub(super) mod output;
pub(super) mod own_expansion;
pub(super) mod pathspecs;
mod pieces;
mod scans;
mod settings_file;
mod skipping;
mod spellings;
mod sql;
mod unseen_code;
pub(super) mod values;
pub(super) mod wrappers;
