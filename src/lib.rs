//! Decides whether a coding agent's shell command, file change, fetch or tool call is allowed, asked
//! of its owner or denied.
//!
//! Build a [`Policy`], say where and in which mode the agent works with a [`Context`], and
//! [`decide`](Policy::decide) each [`Request`]. The [`Verdict`] says why.
//!
//! A [`Gate`] adds the rest of a permission system: it asks the owner, remembers answers and keeps a log.

mod agents;
mod analysis;
mod atomic_file;
#[cfg(feature = "cli")]
mod authoring;
#[cfg_attr(feature = "unstable", allow(missing_docs, reason = "only `unstable` opens its plain data"))]
mod automaton;
#[cfg_attr(feature = "unstable", allow(missing_docs, reason = "only `unstable` opens its plain data"))]
mod bash;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "compiler")]
mod compiler;
pub mod confine;
#[cfg(feature = "compiler")]
mod discovery;
mod gate;
mod git;
mod judge;
#[cfg_attr(feature = "unstable", allow(missing_docs, reason = "only `unstable` opens its plain data"))]
mod model;
mod paths;
mod policy;
mod scanners;
#[cfg(feature = "unstable")]
pub mod unstable;

pub use agents::app_server as codex;
pub use agents::{AgentTools, ToolError, ToolRequests};
#[cfg(feature = "compiler")]
pub use discovery::{Discovered, Discovery};
#[cfg(feature = "compiler")]
pub use gate::PermissionOptions;
pub use gate::{
    Answer, Approval, Approver, ApproverError, Call, Card, CardItem, Cause, Gate, GateBuilder, GateError,
    GateErrorKind, Operation, Outcome, Pending, Preview,
};
pub use judge::{Ground, RuleSource, Ruling, Verdict};
pub use model::{Decision, EffectKind, Request, RequestError, Span};
pub use paths::{FileKind, FileSystem};
pub use policy::{ArtifactForm, Caller, Context, Policy, PolicyBuilder, PolicyError, PolicyFault};
