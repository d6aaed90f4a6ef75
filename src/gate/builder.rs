use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, path};

use super::approvals::{Approvals, Memory};
use super::audit::Audit;
use super::confiner::Confiner;
use super::{Approver, Evaluator, Gate, GateError, Notices, Shared};
use crate::{Context, Policy};

/// Builds a [`Gate`].
#[must_use]
pub struct GateBuilder {
    policy: Policy,
    context: Context,
    approver: Approver,
    timeout: Option<Duration>,
    memory: Option<MemoryLocation>,
    audit: Option<PathBuf>,
    confining: Option<PathBuf>,
    notices: Notices,
    pub(super) yolo_prompt: Option<String>,
}

enum MemoryLocation {
    StateFolder,
    Given(PathBuf),
}

impl GateBuilder {
    pub(super) fn new(policy: Policy, context: Context) -> Self {
        let approver = Approver::terminal();
        Self {
            policy,
            context,
            approver,
            timeout: None,
            memory: None,
            audit: None,
            confining: None,
            notices: Notices::default(),
            yolo_prompt: None,
        }
    }

    /// Sets how the owner is asked. The default is the terminal prompt.
    pub fn approver(self, approver: Approver) -> Self {
        Self { approver, ..self }
    }

    /// Denies a request whose card has had no answer for this long. The default is to wait for ever.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Keeps the owner's "always" in this file, which must lie outside the workspace. Without a memory,
    /// "always" lasts for the session.
    pub fn memory(self, path: impl AsRef<Path>) -> Self {
        Self { memory: Some(MemoryLocation::Given(path.as_ref().to_owned())), ..self }
    }

    /// Keeps it where the command line does: `tollgate/approvals.ron` in the XDG state folder. It is not
    /// used in a workspace that holds that folder.
    pub fn default_memory(self) -> Self {
        Self { memory: Some(MemoryLocation::StateFolder), ..self }
    }

    /// Appends a line of JSON to this file for each request. While that fails, every request is denied.
    pub fn audit(self, path: impl AsRef<Path>) -> Self {
        Self { audit: Some(path.as_ref().to_owned()), ..self }
    }

    /// Declares that you run every command as [`Gate::command`] gives it, with the `tollgate` binary at this
    /// path, which the gate guards. Where that cannot confine, a line that only confinement would allow is asked.
    pub fn confining(self, tollgate: impl AsRef<Path>) -> Self {
        let program = tollgate.as_ref();
        // The command starts in another folder, and a bare name would be sought on a `PATH` that may hold it.
        let program = path::absolute(program).unwrap_or_else(|_| program.to_owned());
        Self { confining: Some(program), ..self }
    }

    /// Sets what becomes of a notice for the owner, such as that the memory is damaged. The default writes
    /// it to the standard error stream.
    pub fn notices(self, notify: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { notices: Notices::new(notify), ..self }
    }

    /// The gate. It fails for a mode that the policy lacks, or a memory inside the workspace.
    pub fn build(self) -> Result<Gate, GateError> {
        let Self { policy, context, approver, timeout, memory, audit, confining, notices, yolo_prompt } =
            self;
        let mode = policy.mode_named(context.mode());
        let mode = mode.ok_or_else(|| GateError::unknown_mode(context.mode(), &policy))?;
        let absolute =
            |what, path: PathBuf| path::absolute(&path).map_err(|e| GateError::file(what, &path, e));
        let memory = match memory {
            None => None,
            Some(MemoryLocation::StateFolder) => Some(Memory::in_state_folder()?),
            Some(MemoryLocation::Given(path)) => {
                let memory = Memory::new(absolute("the memory", path)?);
                memory.check_outside(context.workspace())?;
                Some(memory)
            }
        };
        let audit = audit.map(|path| absolute("the audit log", path)).transpose()?;
        let setup = Setup {
            own_files: memory
                .iter()
                .flat_map(Memory::files)
                .chain(audit.clone())
                .chain(confining.clone())
                .collect(),
            approvals: Arc::new(Approvals::new(memory, notices.clone())),
            approver,
            timeout,
            audit,
            confining,
            notices,
        };
        let gate = Gate(Arc::new(Shared {
            evaluator: Mutex::new(setup.evaluator(&policy)),
            context: Mutex::new(context.with_mode(mode)),
            setup,
            yolo_prompt: Mutex::new(yolo_prompt),
            waiting: Mutex::default(),
            cards_made: 0.into(),
        }));
        gate.announce(mode);
        Ok(gate)
    }
}

/// What a gate was built with, and keeps under every policy.
pub(super) struct Setup {
    pub approver: Approver,
    pub timeout: Option<Duration>,
    pub approvals: Arc<Approvals>,
    /// The `tollgate` binary.
    pub confining: Option<PathBuf>,
    pub notices: Notices,
    audit: Option<PathBuf>,
    own_files: Vec<PathBuf>,
}

impl Setup {
    pub fn evaluator(&self, policy: &Policy) -> Arc<Evaluator> {
        Arc::new(Evaluator {
            policy: policy.guarding(&self.own_files),
            approvals: self.approvals.clone(),
            audit: self.audit.clone().map(Audit::new),
            confiner: self.confining.clone().map(Confiner::new),
        })
    }
}

impl fmt::Debug for GateBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GateBuilder").field("context", &self.context).finish_non_exhaustive()
    }
}
