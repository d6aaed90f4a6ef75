//! The file of remembered approvals.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::grant::WorkspaceGrant;
use crate::gate::{GateError, locked, private_file, ron_file};
use crate::paths::own;

const VERSION: u32 = 1;
const HEADING: &str =
    "// What you have told tollgate always to allow. `tollgate approvals` lists and revokes.\n";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    approvals: Vec<WorkspaceGrant>,
}

impl ron_file::Content for Stored {
    const VERSION: u32 = VERSION;

    fn version(&self) -> u32 {
        self.version
    }
}

pub(crate) struct Memory {
    path: PathBuf,
    /// The text last read, and its meaning. A time stamp would be too coarse to show a revocation.
    parsed: Mutex<Option<(String, Arc<[WorkspaceGrant]>)>>,
    last_fault: Mutex<String>,
    /// What the threads that wait for `writing` want to add.
    unsaved: Mutex<Vec<WorkspaceGrant>>,
    writing: Mutex<()>,
}

impl Memory {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            parsed: Mutex::default(),
            last_fault: Mutex::default(),
            unsaved: Mutex::default(),
            writing: Mutex::default(),
        }
    }

    pub fn in_state_folder() -> Result<Self, GateError> {
        let folder = own::state_folder().ok_or_else(|| {
            GateError::new("HOME is not set to an absolute path, so approvals have no place to be kept")
        })?;
        Ok(Self::new(folder.join("approvals.ron")))
    }

    /// The file and its lock.
    pub fn files(&self) -> [PathBuf; 2] {
        [self.path.clone(), ron_file::lock_path(&self.path)]
    }

    fn error(&self, cause: impl std::fmt::Display) -> GateError {
        GateError::file("the memory", &self.path, cause)
    }

    /// A checkout or a build could plant approvals in a workspace, or a link to some.
    pub fn check_outside(&self, workspace: &Path) -> Result<(), GateError> {
        let workspace = private_file::resolved(workspace);
        let mut steps = self.path.ancestors().filter(|step| !self.climbs_after(step));
        if steps.any(|step| private_file::resolved(step).starts_with(&workspace)) {
            return Err(self.error("it lies inside the workspace"));
        }
        Ok(())
    }

    fn climbs_after(&self, step: &Path) -> bool {
        self.path.strip_prefix(step).is_ok_and(|rest| rest.iter().any(|name| name == ".."))
    }

    /// The approvals of every workspace, if there are some that `workspace` can trust. A fault is reported
    /// when it is first met.
    pub(super) fn recall(
        &self,
        workspace: &Path,
        report: impl FnOnce(&GateError),
    ) -> Option<Arc<[WorkspaceGrant]>> {
        let recalled = self.read().and_then(|approvals| {
            if approvals.is_empty() {
                Ok(None)
            } else {
                self.check_outside(workspace).map(|()| Some(approvals))
            }
        });
        let fault = recalled.as_ref().err().map(GateError::to_string).unwrap_or_default();
        let is_new = std::mem::replace(&mut *locked(&self.last_fault), fault.clone()) != fault;
        if let (Err(error), true) = (&recalled, is_new) {
            report(error);
        }
        recalled.ok()?
    }

    pub fn read(&self) -> Result<Arc<[WorkspaceGrant]>, GateError> {
        let text = match private_file::read_text(&self.path) {
            Ok(text) => text,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Arc::default()),
            Err(cause) => return Err(self.error(cause)),
        };
        let mut parsed = locked(&self.parsed);
        if let Some((_, approvals)) = parsed.as_ref().filter(|(known, _)| *known == text) {
            return Ok(approvals.clone());
        }
        let stored: Stored = ron_file::parse(&text).map_err(|cause| self.error(cause))?;
        let approvals: Arc<[WorkspaceGrant]> = stored.approvals.into();
        *parsed = Some((text, approvals.clone()));
        Ok(approvals)
    }

    /// Saves the approvals. Threads that come together share one write, since each write waits for the disk.
    pub(super) fn add(&self, new: &[WorkspaceGrant]) -> Result<(), GateError> {
        let start = Instant::now();
        locked(&self.unsaved).extend_from_slice(new);
        let _turn = locked(&self.writing);
        let is_saved = self.read().is_ok_and(|saved| new.iter().all(|approval| saved.contains(approval)));
        let add_all = |approvals: &mut Vec<WorkspaceGrant>| {
            // `new` is no longer among the unsaved if another thread's write has failed.
            for approval in std::mem::take(&mut *locked(&self.unsaved)).iter().chain(new) {
                if !approvals.contains(approval) {
                    approvals.push(approval.clone());
                }
            }
        };
        let added = if is_saved { Ok(()) } else { self.update_waiting_since(start, add_all) };
        // After a failure the owner is told that these hold for the session only, so no later write may save them.
        locked(&self.unsaved).retain(|approval| !new.contains(approval));
        added
    }

    /// Changes the approvals under the lock. A file that cannot be read is left as it is.
    pub fn update<T>(&self, change: impl FnOnce(&mut Vec<WorkspaceGrant>) -> T) -> Result<T, GateError> {
        self.update_waiting_since(Instant::now(), change)
    }

    fn update_waiting_since<T>(
        &self,
        start: Instant,
        change: impl FnOnce(&mut Vec<WorkspaceGrant>) -> T,
    ) -> Result<T, GateError> {
        // A link to the file stays a link.
        let path = private_file::resolved(&self.path);
        let _lock = ron_file::lock_waiting_since(&path, start).map_err(|cause| self.error(cause))?;
        let mut stored = Stored { version: VERSION, approvals: self.read()?.to_vec() };
        let result = change(&mut stored.approvals);
        let layout = ron::ser::PrettyConfig::new().depth_limit(2);
        let text = ron::ser::to_string_pretty(&stored, layout).map_err(|cause| self.error(cause))?;
        ron_file::replace(&path, &format!("{HEADING}{text}\n")).map_err(|cause| self.error(cause))?;
        Ok(result)
    }
}
