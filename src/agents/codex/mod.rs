//! Codex: its tools, its hook, its rules and its settings.

#[cfg(feature = "cli")]
mod hook;
#[cfg(feature = "cli")]
mod hooks_file;
pub mod patch;
#[cfg(feature = "cli")]
pub mod requirements;
#[cfg(feature = "cli")]
pub mod rules;
#[cfg(feature = "cli")]
mod settings;
#[cfg(feature = "cli")]
pub mod starlark;
pub mod tools;

#[cfg(feature = "cli")]
pub use self::{hook::Codex, settings::folder};
