//! What the owner has approved, for the session or for good.
//!
//! A `grant` is one such rule, `suggest` works out those that an answer would keep, and `memory` is their file.

pub(super) mod grant;
mod memory;
pub(super) mod suggest;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, RwLock};

use serde::ser::{Serialize, SerializeMap, Serializer};

pub(super) use self::grant::describe;
pub(crate) use self::grant::{Grant, WorkspaceGrant};
pub(crate) use self::memory::Memory;
use super::{GateError, GateErrorKind, Notices, locked};
use crate::Context;

/// A rule that the owner's "session" or "always" has left in force.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Approval {
    granted: WorkspaceGrant,
    is_saved: bool,
}

impl Approval {
    /// Its name for [`Gate::revoke`](super::Gate::revoke) and `tollgate approvals revoke`.
    pub fn id(&self) -> String {
        self.granted.id()
    }

    /// What it allows, as a card offered it. It is safe to print.
    pub fn rule(&self) -> String {
        self.granted.grant.to_string()
    }

    /// The workspace in which it holds, with its links followed.
    pub fn workspace(&self) -> &Path {
        &self.granted.workspace
    }

    /// Whether it is in the memory, and so outlasts the gate.
    pub fn is_saved(&self) -> bool {
        self.is_saved
    }
}

impl Serialize for Approval {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &self.id())?;
        map.serialize_entry("rule", &self.rule())?;
        map.serialize_entry("workspace", &self.workspace().to_string_lossy())?;
        map.serialize_entry("saved", &self.is_saved)?;
        map.end()
    }
}

/// A gate's approvals. Each starts in the session, and "always" then moves it to the memory.
pub(super) struct Approvals {
    memory: Option<Memory>,
    session: Mutex<Vec<WorkspaceGrant>>,
    additions: AtomicU64,
    /// Those who save share it. Revoking waits for them, or an approval could be saved after it was revoked.
    saving: RwLock<()>,
    notices: Notices,
}

impl Approvals {
    pub fn new(memory: Option<Memory>, notices: Notices) -> Self {
        Self { memory, session: Mutex::default(), additions: 0.into(), saving: RwLock::default(), notices }
    }

    /// Those that hold in the context's workspace.
    pub fn list(&self, context: &Context) -> Vec<Approval> {
        let mut listed: Vec<Approval> = Vec::new();
        for approval in self.holding(context) {
            if listed.iter().all(|earlier| earlier.granted != approval.granted) {
                listed.push(approval);
            }
        }
        listed
    }

    /// The same, where one that is both saved and in the session comes twice.
    fn holding(&self, context: &Context) -> Vec<Approval> {
        // In this order, one that is moving to the memory is found in one place or the other.
        let session = locked(&self.session).clone();
        let saved = self.memory.as_ref().and_then(|memory| {
            memory.recall(context.workspace(), |error| {
                self.notices.tell(&format!("{error}; it grants nothing"))
            })
        });
        let saved = saved.as_deref().unwrap_or_default();
        if saved.is_empty() && session.is_empty() {
            return Vec::new();
        }
        let workspace = WorkspaceGrant::workspace_key(context.workspace());
        let all =
            saved.iter().map(|granted| (granted, true)).chain(session.iter().map(|granted| (granted, false)));
        all.filter(|(granted, _)| granted.workspace == workspace)
            .map(|(granted, is_saved)| Approval { granted: granted.clone(), is_saved })
            .collect()
    }

    pub fn grants(&self, context: &Context) -> Vec<Grant> {
        self.holding(context).into_iter().map(|approval| approval.granted.grant).collect()
    }

    /// A number that grows whenever this gate gains an approval.
    pub fn additions(&self) -> u64 {
        self.additions.load(Ordering::SeqCst)
    }

    /// Keeps the grants for the session.
    pub fn add(&self, grants: &[Grant], context: &Context) {
        let mut added = in_workspace(grants, context);
        let mut session = locked(&self.session);
        added.retain(|granted| !session.contains(granted));
        session.extend(added);
        self.additions.fetch_add(1, Ordering::SeqCst);
    }

    /// Moves grants from the session to the memory, if there is one and that works.
    pub fn save(&self, grants: &[Grant], context: &Context) {
        let _saving = self.saving.read();
        let mut moved = in_workspace(grants, context);
        // One that has been revoked since stays so.
        moved.retain(|granted| locked(&self.session).contains(granted));
        let Some(memory) = self.memory.as_ref().filter(|_| !moved.is_empty()) else { return };
        match memory.check_outside(context.workspace()).and_then(|()| memory.add(&moved)) {
            Ok(()) => locked(&self.session).retain(|granted| !moved.contains(granted)),
            Err(error) => self.notices.tell(&format!("{error}; the approval holds for this session only")),
        }
    }

    pub fn revoke(&self, id: &str) -> Result<(), GateError> {
        let remove =
            |approvals: &mut Vec<WorkspaceGrant>| approvals.extract_if(.., |it| it.id() == id).count();
        let _alone = self.saving.write();
        let mut removed = remove(&mut locked(&self.session));
        if let Some(memory) = &self.memory {
            match memory.read() {
                Ok(saved) if saved.iter().any(|granted| granted.id() == id) => {
                    removed += memory.update(remove)?
                }
                Err(error) if removed == 0 => return Err(error),
                // A memory that cannot be read grants nothing.
                Ok(_) | Err(_) => {}
            }
        }
        if removed == 0 {
            let message = format!("no approval has the id `{id:.80}`");
            return Err(GateError::of_kind(GateErrorKind::UnknownApproval, message));
        }
        Ok(())
    }
}

fn in_workspace(grants: &[Grant], context: &Context) -> Vec<WorkspaceGrant> {
    let workspace = WorkspaceGrant::workspace_key(context.workspace());
    grants.iter().map(|grant| WorkspaceGrant { workspace: workspace.clone(), grant: grant.clone() }).collect()
}
