//! OpenCode: its tools, and the plugin that is its hook.

#[cfg(feature = "cli")]
mod hook;
pub mod tools;

#[cfg(feature = "cli")]
pub use self::hook::OpenCode;
