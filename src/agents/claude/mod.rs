//! Claude Code: its tools, its hook and its settings.

#[cfg(feature = "cli")]
mod hook;
#[cfg(feature = "cli")]
mod lost_ask;
#[cfg(feature = "cli")]
mod notes;
#[cfg(feature = "cli")]
mod setting_types;
#[cfg(feature = "cli")]
mod settings;
#[cfg(feature = "cli")]
pub mod shell_script;
pub mod tools;

#[cfg(feature = "cli")]
pub use self::{hook::*, notes::slug, settings::SHELL_PREFIX, settings::folder};
