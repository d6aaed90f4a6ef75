//! pi: its tools, the extension that is its hook, and its settings.

#[cfg(feature = "cli")]
mod hook;
#[cfg(feature = "cli")]
mod settings;
pub mod tools;

#[cfg(feature = "cli")]
pub use self::hook::Pi;
