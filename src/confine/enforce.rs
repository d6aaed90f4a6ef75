//! What the binary calls to enforce a plan, on any system.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use super::handover::PLAN_ARGUMENT;
#[cfg(target_os = "linux")]
pub use super::linux::run;
#[cfg(target_os = "linux")]
use super::linux::{init, trial};
use super::{INIT_ARGUMENT, TRIAL_ARGUMENT, TRIAL_PASSED};

#[cfg(not(target_os = "linux"))]
pub fn run(
    _: super::Plan,
    _: Vec<OsString>,
    _: impl FnOnce(&[String]),
) -> Result<ExitCode, super::ConfineError> {
    Err(super::ConfineError::needs_linux())
}

#[cfg(not(target_os = "linux"))]
fn trial() -> Result<(), super::ConfineError> {
    Err(super::ConfineError::needs_linux())
}

#[cfg(not(target_os = "linux"))]
fn init(_: impl Iterator<Item = OsString>) -> ExitCode {
    ExitCode::from(2)
}

/// Does this process's part, if these arguments say that it was started as a part of confinement.
pub fn run_as_helper(mut arguments: impl Iterator<Item = OsString>) -> Option<ExitCode> {
    match arguments.next()?.to_str()? {
        INIT_ARGUMENT => Some(init(arguments)),
        PLAN_ARGUMENT => {
            let plan = super::Plan::from_arguments(&mut arguments);
            Some(plan.and_then(|plan| run(plan, arguments.collect(), |_| ())).unwrap_or_else(|error| {
                // A closed error stream must not change the exit status.
                let _ = writeln!(io::stderr(), "tollgate: cannot confine the command: {error}");
                ExitCode::from(2)
            }))
        }
        TRIAL_ARGUMENT => {
            let result = trial();
            let answer = result.as_ref().map_or_else(ToString::to_string, |()| TRIAL_PASSED.to_owned());
            let is_told = writeln!(io::stdout(), "{answer}").is_ok();
            Some(if is_told && result.is_ok() { ExitCode::SUCCESS } else { ExitCode::from(2) })
        }
        _ => None,
    }
}
