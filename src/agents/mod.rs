//! The protocols of real agents, translated to requests and back.
//!
//! Each agent with a pre-tool hook is one folder that implements [`hook::Agent`], named in [`AGENTS`].
//! The files beside those hold what the agents share: `input` reads a call, `answer` turns verdicts into
//! what the hook says, `file` and `handler` read settings, `registration` says what `install` puts in them,
//! `settings` edits them, and `inspection` is what `doctor` learns from them. `managed` is for machine-wide
//! settings, `plugin` for hooks in JavaScript, and `wrapper` for `--confine`.
//!
//! Two parts are public: [`AgentTools`], and `app_server`, which speaks to a Codex that a host runs itself.

#[cfg(feature = "cli")]
pub mod answer;
pub mod app_server;
pub mod claude;
pub mod codex;
mod copilot;
mod cursor;
#[cfg(feature = "cli")]
pub mod file;
mod gemini;
#[cfg(feature = "cli")]
pub mod handler;
#[cfg(feature = "cli")]
pub mod hook;
mod input;
#[cfg(feature = "cli")]
pub mod inspection;
#[cfg(feature = "cli")]
pub mod managed;
mod opencode;
mod pi;
#[cfg(feature = "cli")]
pub mod plugin;
mod qwen;
#[cfg(feature = "cli")]
pub mod registration;
#[cfg(feature = "cli")]
pub mod respelling;
#[cfg(feature = "cli")]
pub mod settings;
mod tools;
#[cfg(feature = "cli")]
pub mod wrapper;

pub use tools::{AgentTools, ToolError, ToolRequests};

/// Every agent that `hook`, `install` and `doctor` know.
#[cfg(feature = "cli")]
pub const AGENTS: &[&dyn hook::Agent] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &qwen::Qwen,
    &opencode::OpenCode,
    &pi::Pi,
    &cursor::Cursor,
];
