//! The file of remembered approvals.
//!
//! A writer locks a file beside it, reads it afresh, and renames a whole new copy over it. So a reader needs
//! no lock, and a writer that is killed leaves the old copy.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::approval::Approval;
use super::{GateError, locked, private_file};
use crate::paths::own;

const VERSION: u32 = 1;
const HEADING: &str =
    "// What you have told tollgate always to allow. `tollgate approvals` lists and revokes.\n";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    approvals: Vec<Approval>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

pub(crate) struct Memory {
    path: PathBuf,
    /// The text last read, and its meaning. A time stamp would be too coarse to show a revocation.
    parsed: Mutex<Option<(String, Arc<[Approval]>)>>,
    last_fault: Mutex<String>,
}

impl Memory {
    pub fn new(path: PathBuf) -> Self {
        Self { path, parsed: Mutex::default(), last_fault: Mutex::default() }
    }

    pub fn in_state_folder() -> Result<Self, GateError> {
        let folder = own::state_folder().ok_or_else(|| {
            GateError::new("HOME is not set to an absolute path, so approvals have no place to be kept")
        })?;
        Ok(Self::new(folder.join("approvals.ron")))
    }

    /// The file and its lock.
    pub(super) fn files(&self) -> [PathBuf; 2] {
        [self.path.clone(), lock_of(&self.path)]
    }

    fn error(&self, cause: impl std::fmt::Display) -> GateError {
        GateError::file("the memory", &self.path, cause)
    }

    /// A checkout or a build could plant approvals in a workspace, or a link to some.
    pub(super) fn check_outside(&self, workspace: &Path) -> Result<(), GateError> {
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
    ) -> Option<Arc<[Approval]>> {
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

    pub fn read(&self) -> Result<Arc<[Approval]>, GateError> {
        let text = match self.read_text() {
            Ok(text) => text,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Arc::default()),
            Err(cause) => return Err(self.error(cause)),
        };
        let mut parsed = locked(&self.parsed);
        if let Some((_, approvals)) = parsed.as_ref().filter(|(known, _)| *known == text) {
            return Ok(approvals.clone());
        }
        let approvals: Arc<[Approval]> = parse(&text).map_err(|cause| self.error(cause))?.into();
        *parsed = Some((text, approvals.clone()));
        Ok(approvals)
    }

    fn read_text(&self) -> io::Result<String> {
        let metadata = fs::metadata(&self.path)?;
        private_file::check_regular(&metadata)?;
        if metadata.permissions().mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write to it (`chmod 600` mends that)"));
        }
        fs::read_to_string(&self.path)
    }

    pub(super) fn add(&self, new: &[Approval]) -> Result<(), GateError> {
        self.update(|approvals| {
            for approval in new {
                if !approvals.contains(approval) {
                    approvals.push(approval.clone());
                }
            }
        })
    }

    /// Changes the approvals under the lock. A file that cannot be read is left as it is.
    pub fn update<T>(&self, change: impl FnOnce(&mut Vec<Approval>) -> T) -> Result<T, GateError> {
        // A link to the file stays a link.
        let path = private_file::resolved(&self.path);
        let folder = path.parent().ok_or_else(|| self.error("it is not a regular file"))?;
        let lock = || {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            private_file::open_locked(&lock_of(&path))
        };
        let _lock = lock().map_err(|cause| self.error(cause))?;
        let mut stored = Stored { version: VERSION, approvals: self.read()?.to_vec() };
        let result = change(&mut stored.approvals);
        let layout = ron::ser::PrettyConfig::new().depth_limit(2);
        let text = ron::ser::to_string_pretty(&stored, layout).map_err(|cause| self.error(cause))?;
        let replace = || {
            let mut copy = tempfile::Builder::new().prefix(".approvals").tempfile_in(folder)?;
            copy.write_all(format!("{HEADING}{text}\n").as_bytes())?;
            copy.as_file().sync_all()?;
            copy.persist(&path)?;
            File::open(folder)?.sync_all()
        };
        replace().map(|()| result).map_err(|cause: io::Error| self.error(cause))
    }
}

fn lock_of(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(".lock");
    name.into()
}

fn parse(text: &str) -> Result<Vec<Approval>, String> {
    let stored = ron::from_str::<Stored>(text);
    let version = match &stored {
        Ok(stored) => stored.version,
        Err(_) => ron::from_str::<Versioned>(text).map_or(VERSION, |versioned| versioned.version),
    };
    if version != VERSION {
        return Err(format!("it has version {version}, and this tollgate reads version {VERSION}"));
    }
    stored.map(|stored| stored.approvals).map_err(|cause| format!("it is damaged at {cause}"))
}
