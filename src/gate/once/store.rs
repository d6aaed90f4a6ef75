//! The file of calls that wait for `tollgate approve`, or have its yes.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::Sighting;
use super::summary::Summary;
use crate::gate::{GateError, private_file, ron_file};
use crate::paths::own;

const VERSION: u32 = 1;
const HEADING: &str = "// Calls that wait for `tollgate approve`. Deleting this file withdraws them all.\n";
const MOST_TICKETS: usize = 32;

const WAITING_FOR: Duration = Duration::from_secs(60 * 60);
pub(crate) const APPROVED_FOR: Duration = Duration::from_secs(10 * 60);
/// How long the other events of a call that was let through may take to come.
const FOLLOWED_FOR: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    tickets: Vec<Ticket>,
}

impl ron_file::Content for Stored {
    const VERSION: u32 = VERSION;

    fn version(&self) -> u32 {
        self.version
    }
}

/// One refused call.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ticket {
    id: String,
    digest: String,
    state: State,
    /// When it came into its state, in seconds of Unix time.
    since: u64,
    summary: Summary,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum State {
    Waiting,
    Approved,
    /// It has let its call through on these occasions. It holds hashes, since a hook's arguments are the owner's.
    Used {
        session: String,
        occasions: Vec<String>,
    },
}

impl Ticket {
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub fn is_approved(&self) -> bool {
        self.state == State::Approved
    }

    fn is_used(&self) -> bool {
        matches!(self.state, State::Used { .. })
    }

    /// A time in the future does not count, so setting the clock back lengthens nothing.
    fn is_current(&self, now: u64) -> bool {
        let lifetime = match self.state {
            State::Waiting => WAITING_FOR,
            State::Approved => APPROVED_FOR,
            State::Used { .. } => FOLLOWED_FOR,
        };
        now.checked_sub(self.since).is_some_and(|age| age < lifetime.as_secs())
    }

    fn enter(&mut self, state: State) {
        self.state = state;
        self.since = now();
    }

    /// Lets the call through, at most once on each occasion, and only in the session that first used it.
    fn admit(&mut self, sighting: &Sighting) -> bool {
        let (its_session, occasion) = (short_hash(&sighting.session), short_hash(&sighting.occasion));
        match &mut self.state {
            State::Approved if !sighting.is_follow_up => {
                self.enter(State::Used { session: its_session, occasions: vec![occasion] });
                true
            }
            State::Used { session, occasions }
                if *session == its_session && !occasions.contains(&occasion) =>
            {
                occasions.push(occasion);
                true
            }
            State::Waiting | State::Approved | State::Used { .. } => false,
        }
    }
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

fn short_hash(text: &str) -> String {
    format!("{:.32}", blake3::hash(text.as_bytes()).to_hex().as_str())
}

pub(crate) struct Tickets {
    path: PathBuf,
}

impl Tickets {
    /// The store in `folder`, or else in the usual state folder.
    pub fn new(folder: Option<PathBuf>) -> Result<Self, GateError> {
        let folder = folder.or_else(own::state_folder);
        let folder = folder.ok_or_else(|| GateError::new("HOME is not set to an absolute path"))?;
        Ok(Self { path: folder.join("waiting.ron") })
    }

    /// The calls that wait or are approved, the oldest first.
    pub fn open(&self) -> Result<Vec<Ticket>, GateError> {
        Ok(self.read()?.into_iter().filter(|ticket| !ticket.is_used()).collect())
    }

    /// Approves the call that the owner was shown. Returns false if it has lapsed or been used since.
    pub fn approve(&self, shown: &Ticket) -> Result<bool, GateError> {
        self.update(|tickets| {
            let is_shown = |it: &&mut Ticket| it.id == shown.id && it.digest == shown.digest && !it.is_used();
            tickets.iter_mut().find(is_shown).map(|ticket| ticket.enter(State::Approved)).is_some()
        })
    }

    pub fn withdraw(&self, shown: &Ticket) -> Result<(), GateError> {
        self.update(|tickets| tickets.retain(|ticket| ticket.id != shown.id))
    }

    /// The id of the ticket that lets the call through, if one does.
    pub(super) fn redeem(&self, digest: &str, sighting: &Sighting) -> Result<Option<String>, GateError> {
        // Most calls have no approval, and need no lock to learn that.
        if !self.read()?.iter().any(|ticket| ticket.digest == digest && ticket.state != State::Waiting) {
            return Ok(None);
        }
        self.update(|tickets| {
            // The newest comes first, so that a fresh approval is used up before an old call's leftovers count.
            let mut same = tickets.iter_mut().rev().filter(|ticket| ticket.digest == digest);
            same.find_map(|ticket| ticket.admit(sighting).then(|| ticket.id.clone()))
        })
    }

    /// The id under which the call waits. A call that is sent again keeps its id until it is let through.
    pub(super) fn file(&self, digest: String, summary: Summary) -> Result<String, GateError> {
        self.update(|tickets| {
            if let Some(known) = tickets.iter().find(|ticket| ticket.digest == digest && !ticket.is_used()) {
                return known.id.clone();
            }
            if tickets.len() >= MOST_TICKETS {
                // A flood of refusals should not cost the owner's approvals.
                tickets.remove(tickets.iter().position(|ticket| !ticket.is_approved()).unwrap_or(0));
            }
            let id = format!("{:.8}", short_hash(&format!("{digest} {:?}", SystemTime::now())));
            tickets.push(Ticket { id: id.clone(), digest, state: State::Waiting, since: now(), summary });
            id
        })
    }

    fn read(&self) -> Result<Vec<Ticket>, GateError> {
        let mut stored: Stored = match private_file::read_text(&self.path) {
            Ok(text) => {
                ron_file::parse(&text).map_err(|cause| self.error(format_args!("{cause}; remove it")))?
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            Err(cause) => return Err(self.error(cause)),
        };
        let now = now();
        stored.tickets.retain(|ticket| ticket.is_current(now));
        Ok(stored.tickets)
    }

    /// Changes the tickets under the lock. A file that cannot be read is left as it is.
    fn update<T>(&self, change: impl FnOnce(&mut Vec<Ticket>) -> T) -> Result<T, GateError> {
        let _lock = ron_file::lock(&self.path).map_err(|cause| self.error(cause))?;
        let before = self.read()?;
        let mut stored = Stored { version: VERSION, tickets: before.clone() };
        let result = change(&mut stored.tickets);
        if stored.tickets != before {
            let text =
                ron::ser::to_string_pretty(&stored, Default::default()).map_err(|cause| self.error(cause))?;
            ron_file::replace(&self.path, &format!("{HEADING}{text}\n"))
                .map_err(|cause| self.error(cause))?;
        }
        Ok(result)
    }

    fn error(&self, cause: impl std::fmt::Display) -> GateError {
        GateError::file("the list of waiting calls", &self.path, cause)
    }
}
