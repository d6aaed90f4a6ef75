//! Enforcing a plan with Linux's namespaces, Landlock and seccomp, without privileges.
//!
//! There are two processes beside the command, and neither forks without executing a program.
//!
//! - The `supervisor` is the one that was started. It enters a user namespace, and keeps the machine's mounts
//!   and network, so its threads are the way out for `network`. It passes signals on and writes the `report`.
//! - `init` is the same binary as process 1 of the new namespaces. It builds the `mounts` that `layout` works
//!   out, and starts the command from a thread that has given up everything. It outlives a supervisor that is
//!   killed, and so is the one to `sweep` up.

mod caches;
mod channel;
mod complaints;
mod init;
mod landlock_rules;
mod layout;
mod mount_table;
mod mounts;
mod network;
mod placeholders;
mod report;
mod seccomp;
mod sockets;
mod supervisor;
mod sweep;

use std::fmt::Display;

pub use init::main as init;
pub use supervisor::{run, trial};

use super::ConfineError;

/// Names the step of the set-up that an error belongs to.
trait Step<T> {
    fn step(self, what: impl Display) -> Result<T, ConfineError>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step(self, what: impl Display) -> Result<T, ConfineError> {
        self.map_err(|cause| ConfineError::SetUp(format!("cannot {what}: {cause}")))
    }
}
