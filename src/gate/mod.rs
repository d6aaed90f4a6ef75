//! One entry for every request: fences and rules, then remembered approvals, then the owner.
//!
//! [`Gate`] has its `evaluator` judge a [`Call`] with the policy and the `approvals` that hold in the workspace.
//! `asking` takes what is left to the owner, from its [`Card`] to its [`Outcome`], and `audit` keeps the log.
//! `once` takes the owner's yes from another terminal.

pub(crate) mod account;
mod approvals;
mod asking;
mod audit;
mod builder;
mod call;
mod confiner;
mod error;
mod evaluator;
mod mask;
mod notices;
#[cfg(feature = "cli")]
pub(crate) mod once;
mod operation;
#[cfg(feature = "compiler")]
mod options;
pub(crate) mod private_file;
pub(crate) mod ron_file;
#[cfg(feature = "cli")]
mod shadow;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use approvals::Approval;
pub use asking::{Answer, Approver, ApproverError, Card, CardItem, Cause, Outcome, Pending, Preview};
pub use builder::GateBuilder;
pub use call::Call;
pub use error::{GateError, GateErrorKind};
pub use operation::Operation;
#[cfg(feature = "compiler")]
pub use options::PermissionOptions;
use serde_json::Value;
#[cfg(feature = "cli")]
pub(crate) use {
    approvals::suggest::rules as narrow_rules,
    approvals::{Grant, Memory, WorkspaceGrant},
    asking::confirm,
    evaluator::is_left_to_owner,
    mask::{masked, without_tokens},
};

use self::asking::Ending;
use self::audit::Notes;
use self::evaluator::Evaluator;
use self::notices::Notices;
use crate::judge::yolo;
use crate::{Context, Policy, Request, Verdict};

/// Decides an agent's requests, and asks its owner about those that the policy leaves open. Clones share
/// the policy, the mode, the waiting cards and the session's approvals.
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
    setup: builder::Setup,
    evaluator: Mutex<Arc<Evaluator>>,
    /// Whoever changes the policy or the mode holds this lock first, so that the policy always has the mode.
    context: Mutex<Context>,
    /// The warning for yolo mode, until it has been shown.
    yolo_prompt: Mutex<Option<String>>,
    waiting: Mutex<BTreeMap<u64, Card>>,
    cards_made: AtomicU64,
}

#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!("../../docs/embedding.md")]
struct EmbeddingPage;

/// What these mutexes hold is whole between any two statements, so a panic elsewhere does not spoil it.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Gate {
    /// Starts a gate that asks on the terminal, remembers only for the session and keeps no log.
    pub fn builder(policy: Policy, context: Context) -> GateBuilder {
        GateBuilder::new(policy, context)
    }

    /// The policy in force, which also guards the gate's own files.
    pub fn policy(&self) -> Policy {
        self.evaluator().policy.clone()
    }

    /// Puts another policy in force, or fails and keeps the old one if the new one lacks the current mode.
    /// Approvals stay. A waiting request that the new policy denies is denied, whatever its answer.
    pub fn set_policy(&self, policy: Policy) -> Result<(), GateError> {
        let evaluator = self.0.setup.evaluator(&policy);
        let context = locked(&self.0.context);
        policy.mode_named(context.mode()).ok_or_else(|| GateError::unknown_mode(context.mode(), &policy))?;
        *locked(&self.0.evaluator) = evaluator;
        Ok(())
    }

    fn evaluator(&self) -> Arc<Evaluator> {
        locked(&self.0.evaluator).clone()
    }

    /// The context that requests are judged in, with the current mode.
    pub fn context(&self) -> Context {
        locked(&self.0.context).clone()
    }

    /// Changes the mode. A waiting request that the new mode denies is denied, whatever its answer.
    pub fn set_mode(&self, mode: &str) -> Result<(), GateError> {
        let mut context = locked(&self.0.context);
        let policy = self.policy();
        let mode = policy.mode_named(mode).ok_or_else(|| GateError::unknown_mode(mode, &policy))?;
        *context = context.clone().with_mode(mode);
        drop(context);
        self.announce(mode);
        Ok(())
    }

    /// Shows the warning that goes with a mode, the first time that the mode starts.
    fn announce(&self, mode: &str) {
        let prompt = locked(&self.0.yolo_prompt).take_if(|_| yolo::GRANTING_MODES.contains(&mode));
        if let Some(prompt) = prompt {
            prompt.lines().for_each(|line| self.0.setup.notices.tell(line));
        }
    }

    /// Judges by the policy and remembered approvals, and logs the verdict. It never asks.
    pub fn check(&self, request: &Request) -> Verdict {
        self.check_in(request, &self.context())
    }

    /// The same in another folder, mode or workspace.
    pub fn check_in(&self, request: &Request, context: &Context) -> Verdict {
        let evaluator = self.evaluator();
        let mut verdict = evaluator.judge(request, context);
        if let Err(error) = evaluator.log([(request, &verdict)].into_iter(), context, Notes::default()) {
            verdict.fail(&error.to_string());
        }
        verdict
    }

    /// The same for the requests of one call, such as the files of a patch. They wait for the log only once.
    pub fn check_all(&self, requests: &[Request], context: &Context) -> Vec<Verdict> {
        let evaluator = self.evaluator();
        let mut verdicts: Vec<_> = requests.iter().map(|request| evaluator.judge(request, context)).collect();
        if let Err(error) = evaluator.log(requests.iter().zip(&verdicts), context, Notes::default()) {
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
        self.submit(Call::new(requests), context)
    }

    /// [`request`](Self::request) for an operation's name and details, as [`Call::from_operation`] reads them.
    /// What it cannot read is denied.
    pub fn request_permission(&self, operation: &str, details: Value) -> Outcome {
        self.request_permission_async(operation, details).wait()
    }

    /// [`request_permission`](Self::request_permission) as a future.
    pub fn request_permission_async(&self, operation: &str, details: Value) -> Pending {
        let context = self.context();
        match Call::from_operation(operation, details) {
            Ok(call) => self.submit(call, &context),
            Err(error) => Pending::done(Outcome::failed(&error.to_string(), Vec::new(), &context)),
        }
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

    /// Says why the owner cannot be asked about a waiting card, which denies its request as an approver's error does.
    pub fn fail(&self, card: u64, why: impl fmt::Display) -> Result<(), GateError> {
        self.end(card, Ending::Failed(why.to_string()))
    }

    fn end(&self, id: u64, ending: Ending) -> Result<(), GateError> {
        let card = locked(&self.0.waiting).get(&id).cloned();
        let has_ended = card.is_some_and(|card| self.end_card(&card, ending));
        has_ended.then_some(()).ok_or_else(|| GateError::not_waiting(id))
    }

    /// What the owner has approved in the gate's workspace: for good, and then for the session.
    pub fn approvals(&self) -> Vec<Approval> {
        self.approvals_in(&self.context())
    }

    /// The same in another context's workspace.
    pub fn approvals_in(&self, context: &Context) -> Vec<Approval> {
        self.0.setup.approvals.list(context)
    }

    /// Takes back the approval with this [id](Approval::id), from the session and the memory alike.
    pub fn revoke(&self, id: &str) -> Result<(), GateError> {
        self.0.setup.approvals.revoke(id)
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gate").field("context", &self.context()).finish_non_exhaustive()
    }
}
