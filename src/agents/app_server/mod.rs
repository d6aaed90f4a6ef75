//! Hosting Codex through `codex app-server`, with no I/O of its own.
//!
//! Start each thread with [`ThreadSettings`], and give every line from the server to a [`Decoder`]. An
//! [`Approval`] holds the requests to judge, and [`Decoder::accept`] or [`Decoder::decline`] gives the
//! line to send back.
//!
//! ```
//! use tollgate::codex::{Decoder, Event};
//! use tollgate::{Context, Decision, Policy};
//!
//! let policy = Policy::builder().starter().build()?;
//! let context = Context::new("/work/app").with_home("/home/dev");
//! let mut decoder = Decoder::new();
//!
//! let line = r#"{"id":0,"method":"item/commandExecution/requestApproval",
//!     "params":{"threadId":"t","command":"/bin/bash -lc 'cat ~/.ssh/id_rsa'","cwd":"/work/app"}}"#;
//! let Event::Approval(approval) = decoder.read_server(line.as_bytes()) else { unreachable!() };
//! let context = approval.context(&context);
//! let decision = approval.requests().iter().map(|request| policy.decide(request, &context).decision()).max();
//! assert_eq!(decision, Some(Decision::Deny));
//! assert_eq!(decoder.decline(&approval).unwrap(), "{\"id\":0,\"result\":{\"decision\":\"decline\"}}\n");
//! # Ok::<(), tollgate::PolicyError>(())
//! ```

mod approval;
mod decoder;
mod thread;
mod wire;

pub use approval::Approval;
#[cfg(feature = "cli")]
pub(crate) use approval::command_request;
pub use decoder::{Decoder, Event};
pub use thread::ThreadSettings;
