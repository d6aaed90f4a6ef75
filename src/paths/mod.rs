//! Paths: the patterns that policies write, and what a request's paths mean on disk.
//!
//! A [`Place`] is what an effect touches. [`survey`] turns it into the plain paths that rules are
//! compared with, following links and looking up globs and trees through the [`FileSystem`].

mod disk;
mod file_system;
mod filter;
pub mod glob;
pub mod lexical;
mod listed;
pub mod own;
mod pattern;
mod repository;
mod survey;
mod walk;

pub use disk::{Disk, Link, MOST_WAITING, Resolved};
pub use file_system::{FileKind, FileSystem};
pub use filter::{Expression, Filter, NameFilter, NameTest};
pub use pattern::{Anchor, Case, PathPattern, PatternError, normal_form};
pub use repository::{Repositories, Worktree};
pub use survey::{Doubt, Extent, Links, Listing, Place, Reach, Tree, Watcher, survey};
