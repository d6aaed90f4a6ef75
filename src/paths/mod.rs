//! Paths: the patterns that policies write, and what a request's paths mean on disk.
//!
//! A [`Place`] is what an effect touches. [`survey`] turns it into the plain paths that rules are
//! compared with, following links and looking up globs and trees through the [`FileSystem`].

mod disk;
mod file_system;
mod filter;
pub mod glob;
mod ignore_files;
mod interest;
pub mod lexical;
pub mod own;
mod partial_path;
mod pattern;
mod survey;
mod walk;

pub use disk::{Disk, Link, MOST_WAITING, Resolved};
pub use file_system::{FileKind, FileSystem};
pub use filter::{
    Expression, Filter, IgnoreFile, LineMatcher, NameFilter, NameTest, Obeyed, Omissions, Records,
};
pub use interest::Interest;
#[cfg_attr(
    not(feature = "compiler"),
    allow(unused_imports, reason = "the build script's compiler uses it")
)]
pub use pattern::PatternError;
pub use pattern::{Anchor, Case, PathPattern, normal_form};
pub use survey::{Doubt, Extent, Links, Listing, Place, Reach, Tree, Watcher, any_path, survey};
