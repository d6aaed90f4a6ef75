//! What a gate needs to know before it lets an allow rest on confinement, and the command that then runs.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::approvals::Grant;
use super::{Evaluator, Gate, Outcome, locked};
use crate::confine::{self, ConfineError, Origin, Plan};
use crate::model::endpoint::Endpoint;
use crate::{Context, Decision, Policy, Request, Verdict};

/// How long it is taken as known whether a workspace can be planned. If that changes sooner, nothing is started.
const FRESH_FOR: Duration = Duration::from_secs(60);

pub(super) struct Confiner {
    /// The `tollgate` binary.
    program: PathBuf,
    probed: OnceLock<Result<(), ConfineError>>,
    planned: Mutex<Option<Attempt>>,
}

struct Attempt {
    workspace: PathBuf,
    mode: String,
    at: Instant,
    result: Result<(), ConfineError>,
}

impl Confiner {
    pub(super) fn new(program: PathBuf) -> Self {
        Self { program, probed: OnceLock::new(), planned: Mutex::default() }
    }

    fn readiness(&self, policy: &Policy, context: &Context) -> Result<(), ConfineError> {
        self.probed.get_or_init(|| confine::probe(&self.program)).clone()?;
        let mut planned = locked(&self.planned);
        planned.take_if(|attempt| {
            attempt.workspace != context.workspace()
                || attempt.mode != context.mode()
                || attempt.at.elapsed() > FRESH_FOR
        });
        let attempt = planned.get_or_insert_with(|| Attempt {
            result: Plan::new(policy, context).map(drop),
            workspace: context.workspace().to_owned(),
            mode: context.mode().to_owned(),
            at: Instant::now(),
        });
        attempt.result.clone()
    }
}

impl Evaluator {
    /// The context, with whether this request could be confined in it.
    pub(super) fn confining<'c>(&self, request: &Request, context: &'c Context) -> Cow<'c, Context> {
        match &self.confiner {
            Some(confiner) if self.policy.places(request, context) => {
                Cow::Owned(match confiner.readiness(&self.policy, context) {
                    Ok(()) => context.clone().with_confinement(),
                    Err(why) => context.clone().unable_to_confine(&why.to_string()),
                })
            }
            _ => Cow::Borrowed(context),
        }
    }
}

impl Gate {
    #[cfg(feature = "cli")]
    pub(crate) fn is_confining(&self) -> bool {
        self.0.setup.confining.is_some()
    }

    /// [`Gate::check_in`] for a caller that confines whatever is neither denied nor allowed to run outside.
    #[cfg(feature = "cli")]
    pub(crate) fn check_to_confine(&self, request: &Request, context: &Context) -> Verdict {
        let evaluator = self.evaluator();
        let mut verdict = evaluator.judge(request, context);
        let is_confined = match verdict.decision() {
            Decision::Allow => !verdict.needs_outside(),
            Decision::Ask => true,
            Decision::Deny => false,
        };
        let notes = super::audit::Notes { is_confined: Some(is_confined), ..Default::default() };
        if let Err(error) = evaluator.log([(request, &verdict)].into_iter(), context, notes) {
            verdict.fail(&error.to_string());
        }
        verdict
    }

    /// Logs what confinement refused a command that has run, if anything.
    #[cfg(feature = "cli")]
    pub(crate) fn log_refusals(
        &self,
        request: &Request,
        context: &Context,
        refusals: &[String],
    ) -> Result<(), super::GateError> {
        let evaluator = self.evaluator();
        let audit = evaluator.audit.as_ref().filter(|_| !refusals.is_empty());
        audit.map_or(Ok(()), |audit| audit.record_refusals(&evaluator.policy, request, context, refusals))
    }

    /// The [plan for a line](Plan::for_line) that was judged in `context`, with the hosts that the owner has approved.
    pub fn plan(
        &self,
        request: &Request,
        verdict: &Verdict,
        context: &Context,
    ) -> Result<Plan, ConfineError> {
        let policy = self.policy();
        let mut plan = Plan::for_line(&policy, context, request, verdict)?;
        let mode = policy.command_mode(context.mode());
        if mode.is_some_and(|mode| !mode.read_only && mode.otherwise != Decision::Deny) {
            for grant in self.0.setup.approvals.grants(context) {
                if let Grant::Network(host) = &grant {
                    let approved = Endpoint::parse(host);
                    plan.hosts.allow(approved.host, approved.port, Origin::described("an approval"));
                }
            }
        }
        Ok(plan)
    }

    /// The command that runs a [`Request::Command`] or [`Request::Argv`] which the outcome allows, where its verdict
    /// says and in the working directory that it was judged for.
    ///
    /// It holds the plan for the disk as it is now, so spawn it at once, and once.
    pub fn command(&self, request: &Request, outcome: &Outcome) -> Result<Command, ConfineError> {
        let refuse = |why: &str| ConfineError::Plan(why.to_owned());
        let verdict = outcome.allowing(request).ok_or_else(|| refuse("the request was not allowed"))?;
        let context = &*outcome.context;
        let words: Vec<OsString> = match request {
            Request::Command(line) => ["bash", "-c", "--", line].map(OsString::from).into(),
            Request::Argv(words) => words.iter().map(OsString::from).collect(),
            _ => Vec::new(),
        };
        let (program, arguments) = words.split_first().ok_or_else(|| refuse("the request is no command"))?;
        let mut command = if verdict.is_confined() {
            let tollgate = self
                .0
                .setup
                .confining
                .as_ref()
                .ok_or_else(|| refuse("the gate was built without `confining`"))?;
            self.plan(request, verdict, context)?.command(tollgate, program)?
        } else {
            Command::new(program)
        };
        command.args(arguments).current_dir(context.cwd());
        Ok(command)
    }
}
