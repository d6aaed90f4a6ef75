//! Having the kernel hold a command to the policy.
//!
//! A [`Plan`] says, as plain data, what a command may touch, and which rule caused each wall. `planner` makes
//! one from a policy, with `walls` for the rules about paths, `openings` for what is writable and `search`
//! for what those mean on this disk. `linux` enforces a plan, and [`probe`] says whether it can.
//!
//! ```
//! use tollgate::confine::{Permission, Plan};
//! use tollgate::{Context, Policy};
//!
//! let folder = tempfile::tempdir()?;
//! let workspace = folder.path().canonicalize()?;
//! std::fs::create_dir(workspace.join(".tollgate"))?;
//! let plan = Plan::new(&Policy::builder().build()?, &Context::new(&workspace).with_home("/home/dev"))?;
//! assert_eq!(plan.permission(&workspace.join("notes.txt")), Permission::Write);
//! assert_eq!(plan.permission(&workspace.join(".tollgate/team.policy")), Permission::Read);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "cli")]
pub(crate) mod enforce;
mod error;
mod handover;
mod hosts;
mod line;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod linux;
mod matcher;
mod openings;
mod pattern;
mod plan;
mod planner;
mod probe;
mod repository;
mod resolve;
mod search;
mod walls;

pub use error::ConfineError;
pub use hosts::{HostRule, Hosts};
pub use pattern::Pattern;
pub use plan::{Cache, Folder, Origin, Permission, Plan, SearchScope, Wall};
pub use probe::probe;

/// The first arguments by which the binary knows that it was started as process 1, or for a trial of the set-up.
#[cfg(feature = "cli")]
const INIT_ARGUMENT: &str = "--confine-init";
const TRIAL_ARGUMENT: &str = "--confine-trial";
/// What a trial prints if it went well. Otherwise it prints why not.
const TRIAL_PASSED: &str = "confinement works here";
