//! Finding out whether this machine can enforce a plan.

use std::path::Path;

use super::ConfineError;

/// Whether the `tollgate` binary at this path can confine a command here, and if not, why not.
pub fn probe(_tollgate: &Path) -> Result<(), ConfineError> {
    Err(ConfineError::Unavailable("this build has no back end for confinement".to_owned()))
}
