//! One entry for every request: fences and rules, then remembered approvals, then the owner.
//!
//! [`Gate`] judges with the policy and the `approvals` that hold in the workspace. What is still to be
//! asked becomes a [`Card`] for the [`Approver`], and a [`Pending`] request waits for its [`Answer`].
//! `suggest` works out what "always" would save, `memory` stores it, and `audit` keeps the log.
//! `once` takes the owner's yes from another terminal.

mod account;
mod answer;
mod approval;
mod approver;
mod audit;
mod builder;
mod card;
mod confiner;
mod error;
mod judging;
mod mask;
mod memory;
#[cfg(feature = "cli")]
pub(crate) mod once;
#[cfg(feature = "compiler")]
mod options;
mod outcome;
mod pending;
pub(crate) mod private_file;
mod question;
pub(crate) mod ron_file;
mod suggest;
mod terminal;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use answer::Answer;
pub use approver::{Approver, ApproverError};
pub use builder::GateBuilder;
pub use card::{Card, CardItem, Operation};
pub use error::GateError;
#[cfg(feature = "compiler")]
pub use options::PermissionOptions;
pub use outcome::Outcome;
pub use pending::Pending;
#[cfg(feature = "cli")]
pub(crate) use {
    approval::Approval, approval::Grant, judging::is_left_to_owner, memory::Memory,
    suggest::rules as narrow_rules, terminal::confirm,
};

use self::answer::Ending;
use crate::confine::{ConfineError, Origin, Plan};
use crate::{Context, Policy, Request, Verdict};

/// Decides an agent's requests, and asks its owner about those that the policy leaves open. Clones share
/// the mode, the waiting cards and the session's approvals.
///
/// ```
/// use tollgate::{Answer, Approver, Context, Gate, Policy, Request};
///
/// let policy = Policy::builder().starter().build()?;
/// let gate = Gate::builder(policy, Context::new("/work/app").with_home("/home/dev"))
///     .approver(Approver::blocking(|_card| Ok(Answer::no("not today"))))
///     .build()?;
/// assert!(gate.request(Request::command("git status")).is_allowed());
/// assert!(gate.request(Request::command("git push")).reason().contains("not today"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Gate(Arc<Shared>);

struct Shared {
    policy: Policy,
    context: Mutex<Context>,
    approver: Approver,
    timeout: Option<Duration>,
    memory: Option<memory::Memory>,
    session: Mutex<Vec<approval::Approval>>,
    audit: Option<audit::Audit>,
    confiner: Option<confiner::Confiner>,
    notify: Notify,
    /// The warning for yolo mode, until it has been shown.
    yolo_prompt: Mutex<Option<String>>,
    waiting: Mutex<BTreeMap<u64, Card>>,
    cards_made: AtomicU64,
}

#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!("../../docs/embedding.md")]
struct EmbeddingPage;

type Notify = Box<dyn Fn(&str) + Send + Sync>;

/// What these mutexes hold is whole between any two statements, so a panic elsewhere does not spoil it.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Gate {
    /// Starts a gate that asks on the terminal, remembers only for the session and keeps no log.
    pub fn builder(policy: Policy, context: Context) -> GateBuilder {
        GateBuilder::new(policy, context)
    }

    /// The policy, which also guards the gate's own files.
    pub fn policy(&self) -> &Policy {
        &self.0.policy
    }

    /// The context that requests are judged in, with the current mode.
    pub fn context(&self) -> Context {
        locked(&self.0.context).clone()
    }

    /// Changes the mode. A waiting request that the new mode denies is denied, whatever its answer.
    pub fn set_mode(&self, mode: &str) -> Result<(), GateError> {
        let policy = self.policy();
        let mode = policy.mode_named(mode).ok_or_else(|| GateError::unknown_mode(mode, policy))?;
        let mut context = locked(&self.0.context);
        *context = context.clone().with_mode(mode);
        drop(context);
        self.0.announce(mode);
        Ok(())
    }

    /// Judges by the policy and remembered approvals, and logs the verdict. It never asks.
    pub fn check(&self, request: &Request) -> Verdict {
        self.check_in(request, &self.context())
    }

    /// The same in another folder, mode or workspace.
    pub fn check_in(&self, request: &Request, context: &Context) -> Verdict {
        let mut verdict = self.0.judge(request, context);
        if let Err(error) = self.0.log([(request, &verdict)].into_iter(), context, None) {
            verdict.fail(&error.to_string());
        }
        verdict
    }

    /// The same for the requests of one call, such as the files of a patch. They wait for the log only once.
    pub fn check_all(&self, requests: &[Request], context: &Context) -> Vec<Verdict> {
        let mut verdicts: Vec<_> = requests.iter().map(|request| self.0.judge(request, context)).collect();
        if let Err(error) = self.0.log(requests.iter().zip(&verdicts), context, None) {
            verdicts.iter_mut().for_each(|verdict| verdict.fail(&error.to_string()));
        }
        verdicts
    }

    /// Judges, asks the owner if need be, and blocks until there is an outcome.
    pub fn request(&self, request: Request) -> Outcome {
        self.request_async(request).wait()
    }

    /// The same in another folder, mode or workspace.
    pub fn request_in(&self, request: Request, context: &Context) -> Outcome {
        self.request_in_async(request, context).wait()
    }

    /// The same for requests that stand or fall together, such as the files of a patch. They share a card.
    pub fn request_all(&self, requests: impl IntoIterator<Item = Request>, context: &Context) -> Outcome {
        self.request_all_async(requests, context).wait()
    }

    /// [`request`](Self::request) as a future.
    pub fn request_async(&self, request: Request) -> Pending {
        self.request_in_async(request, &self.context())
    }

    /// [`request_in`](Self::request_in) as a future.
    pub fn request_in_async(&self, request: Request, context: &Context) -> Pending {
        self.request_all_async([request], context)
    }

    /// [`request_all`](Self::request_all) as a future.
    pub fn request_all_async(
        &self,
        requests: impl IntoIterator<Item = Request>,
        context: &Context,
    ) -> Pending {
        Pending::start(&self.0, requests.into_iter().collect(), context)
    }

    /// The [plan for a line](Plan::for_line) that was judged in `context`, with the hosts that the owner has approved.
    pub fn plan(
        &self,
        request: &Request,
        verdict: &Verdict,
        context: &Context,
    ) -> Result<Plan, ConfineError> {
        let mut plan = Plan::for_line(self.policy(), context, request, verdict)?;
        let mode = self.policy().command_mode(context.mode());
        if mode.is_some_and(|mode| !mode.read_only && mode.otherwise != crate::Decision::Deny) {
            for grant in self.0.grants(context) {
                if let approval::Grant::Network(host) = &grant {
                    let approved = crate::model::endpoint::Endpoint::parse(host);
                    plan.hosts.allow(approved.host, approved.port, Origin::described("an approval"));
                }
            }
        }
        Ok(plan)
    }

    /// The cards that have no answer yet, the oldest first.
    pub fn waiting(&self) -> Vec<Card> {
        locked(&self.0.waiting).values().filter(|card| card.is_waiting()).cloned().collect()
    }

    /// Answers a waiting card. Only the first answer counts.
    pub fn answer(&self, card: u64, answer: Answer) -> Result<(), GateError> {
        self.end(card, Ending::Answered(answer))
    }

    /// Withdraws a waiting card, which denies its request.
    pub fn cancel(&self, card: u64) -> Result<(), GateError> {
        self.end(card, Ending::Cancelled)
    }

    fn end(&self, id: u64, ending: Ending) -> Result<(), GateError> {
        let card = locked(&self.0.waiting).get(&id).cloned();
        let has_ended = card.is_some_and(|card| card.question().end(ending));
        has_ended.then_some(()).ok_or_else(|| GateError::not_waiting(id))
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gate").field("context", &self.context()).finish_non_exhaustive()
    }
}
