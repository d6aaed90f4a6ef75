//! Where tollgate keeps its own files.

use std::env;
use std::path::PathBuf;

/// The organisation's policies.
pub const ORGANISATION_FOLDER: &str = "/etc/tollgate";
/// A project's policies, beneath its workspace.
pub const PROJECT_FOLDER: &str = ".tollgate";

fn absolute_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// `$HOME`, if it is an absolute path.
pub fn home() -> Option<PathBuf> {
    absolute_variable("HOME")
}

/// The user's policies.
pub fn config_folder() -> Option<PathBuf> {
    Some(absolute_variable("XDG_CONFIG_HOME").or_else(|| Some(home()?.join(".config")))?.join("tollgate"))
}

/// Trust records and remembered approvals.
pub fn state_folder() -> Option<PathBuf> {
    Some(absolute_variable("XDG_STATE_HOME").or_else(|| Some(home()?.join(".local/state")))?.join("tollgate"))
}
