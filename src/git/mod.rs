//! git's little languages and its files on disk.
//!
//! A [`Pathspec`] and a revision are read from a word. A [`Selection`] is the files that some pathspecs
//! pick, which it finds in the index of each [`Repository`] and, for untracked files, on disk.
//! [`Repositories`] finds worktrees. No git is run, and no object is read.

mod config;
mod ignores;
mod index;
mod omitted;
mod pathspec;
mod push;
mod repository;
pub mod revision;
mod selection;
mod worktrees;

pub use config::{hook_folders, settings_files};
pub use ignores::compile_lines;
pub use omitted::Omitted;
pub use pathspec::Pathspec;
pub use push::PushTargets;
pub use repository::{Found, Repository};
pub use selection::{Files, Selection};
pub use worktrees::Repositories;
#[cfg(feature = "compiler")]
pub use worktrees::Worktree;
