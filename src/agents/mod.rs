//! The protocols of real agents, translated to requests and back.
//!
//! Each agent with a pre-tool hook is one file that implements [`hook::Agent`], named in [`AGENTS`].
//! `app_server` speaks to a Codex that a host runs itself, and is the only public part.

pub mod app_server;
#[cfg(feature = "cli")]
pub mod claude;
#[cfg(feature = "cli")]
pub mod codex;
#[cfg(feature = "cli")]
mod gemini;
#[cfg(feature = "cli")]
pub mod hook;
#[cfg(feature = "cli")]
mod input;
#[cfg(feature = "cli")]
mod patch;
#[cfg(feature = "cli")]
pub mod settings;

/// Every agent that `hook`, `install` and `doctor` know.
#[cfg(feature = "cli")]
pub const AGENTS: &[&dyn hook::Agent] = &[&claude::Claude, &codex::Codex, &gemini::Gemini];
