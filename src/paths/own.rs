//! Where tollgate keeps its own files.

use std::cell::RefCell;
use std::env;
use std::path::PathBuf;

/// The organisation's policies.
#[cfg(feature = "compiler")]
pub const ORGANISATION_FOLDER: &str = "/etc/tollgate";
/// The artifact that `install --system --policy` writes.
#[cfg(feature = "compiler")]
pub const INSTALLED_POLICY: &str = "/etc/tollgate/installed.bin";
/// What it writes with `--shadow`. No hook that enforces reads a file of this name.
#[cfg(feature = "compiler")]
pub const CANDIDATE_POLICY: &str = "/etc/tollgate/installed.shadow";
/// A project's policies, beneath its workspace.
pub const PROJECT_FOLDER: &str = ".tollgate";

/// tollgate's two folders, where they are given in place of those that the environment names.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    #[cfg(feature = "compiler")]
    pub config: Option<PathBuf>,
    pub state: Option<PathBuf>,
    /// Whether [`CANDIDATE_POLICY`], if it exists, is read in place of [`INSTALLED_POLICY`].
    #[cfg(feature = "compiler")]
    pub tries_candidate: bool,
}

#[cfg(feature = "cli")]
impl Folders {
    /// Where they lie if no variable moves them.
    pub fn in_home(home: &std::path::Path) -> Self {
        Self {
            config: Some(home.join(".config/tollgate")),
            state: Some(home.join(".local/state/tollgate")),
            tries_candidate: false,
        }
    }
}

thread_local! {
    static GIVEN: RefCell<Folders> = RefCell::default();
}

/// Does `work` on this thread with `folders` in place of the environment's.
#[cfg(feature = "cli")]
pub fn with_folders<T>(folders: Folders, work: impl FnOnce() -> T) -> T {
    let before = GIVEN.replace(folders);
    let result = work();
    GIVEN.set(before);
    result
}

#[cfg(feature = "compiler")]
pub fn tries_candidate() -> bool {
    GIVEN.with_borrow(|given| given.tries_candidate) && std::path::Path::new(CANDIDATE_POLICY).exists()
}

fn absolute_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// `$HOME`, if it is an absolute path.
pub fn home() -> Option<PathBuf> {
    absolute_variable("HOME")
}

/// The user's policies.
#[cfg(feature = "compiler")]
pub fn config_folder() -> Option<PathBuf> {
    if let Some(given) = GIVEN.with_borrow(|given| given.config.clone()) {
        return Some(given);
    }
    Some(absolute_variable("XDG_CONFIG_HOME").or_else(|| Some(home()?.join(".config")))?.join("tollgate"))
}

/// Trust records and remembered approvals.
pub fn state_folder() -> Option<PathBuf> {
    if let Some(given) = GIVEN.with_borrow(|given| given.state.clone()) {
        return Some(given);
    }
    Some(absolute_variable("XDG_STATE_HOME").or_else(|| Some(home()?.join(".local/state")))?.join("tollgate"))
}
