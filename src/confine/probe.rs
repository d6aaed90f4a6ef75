//! Finding out whether this machine can enforce a plan.

use std::path::Path;
use std::process::{Command, Stdio};

use super::{ConfineError, TRIAL_ARGUMENT};

/// Whether the `tollgate` binary at this path can confine a command here, and if not, why not.
///
/// It has that binary go through the set-up once, which takes a few milliseconds. Nothing else shows what
/// AppArmor or a container will permit.
pub fn probe(tollgate: &Path) -> Result<(), ConfineError> {
    if !cfg!(target_os = "linux") {
        return Err(ConfineError::needs_linux());
    }
    let unavailable = ConfineError::Unavailable;
    let trial = Command::new(tollgate).arg(TRIAL_ARGUMENT).current_dir("/").stdin(Stdio::null()).output();
    let trial =
        trial.map_err(|cause| unavailable(format!("cannot start {}: {cause}", tollgate.display())))?;
    match String::from_utf8_lossy(&trial.stdout).trim() {
        super::TRIAL_PASSED if trial.status.success() => Ok(()),
        "" => Err(unavailable(format!("{} cannot confine a command ({})", tollgate.display(), trial.status))),
        why => Err(unavailable(why.to_owned())),
    }
}
