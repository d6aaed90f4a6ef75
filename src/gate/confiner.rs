//! What a gate needs to know before it lets an allow rest on confinement, and the command that then runs.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::{Gate, Outcome, Shared, locked};
use crate::confine::{self, ConfineError, Plan};
use crate::{Context, Policy, Request};

/// How long it is taken as known whether a workspace can be planned. If that changes sooner, nothing is started.
const FRESH_FOR: Duration = Duration::from_secs(60);

pub(super) struct Confiner {
    /// The `tollgate` binary.
    program: PathBuf,
    probed: OnceLock<Result<(), ConfineError>>,
    planned: Mutex<Option<Trial>>,
}

struct Trial {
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
        planned.take_if(|trial| {
            trial.workspace != context.workspace()
                || trial.mode != context.mode()
                || trial.at.elapsed() > FRESH_FOR
        });
        let trial = planned.get_or_insert_with(|| Trial {
            result: Plan::new(policy, context).map(drop),
            workspace: context.workspace().to_owned(),
            mode: context.mode().to_owned(),
            at: Instant::now(),
        });
        trial.result.clone()
    }
}

impl Shared {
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
        self.0.confiner.is_some()
    }

    /// [`Gate::check_in`] for a caller that confines whatever is neither denied nor allowed to run outside.
    #[cfg(feature = "cli")]
    pub(crate) fn check_to_confine(&self, request: &Request, context: &Context) -> crate::Verdict {
        let mut verdict = self.0.judge(request, context);
        let is_confined = match verdict.decision() {
            crate::Decision::Allow => !verdict.needs_outside(),
            crate::Decision::Ask => true,
            crate::Decision::Deny => false,
        };
        let notes = super::audit::Notes { is_confined: Some(is_confined), ..Default::default() };
        if let Some(audit) = &self.0.audit
            && let Err(error) = audit.record(self.policy(), [(request, &verdict)].into_iter(), context, notes)
        {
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
        let audit = self.0.audit.as_ref().filter(|_| !refusals.is_empty());
        audit.map_or(Ok(()), |audit| audit.record_refusals(self.policy(), request, context, refusals))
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
            let confiner =
                self.0.confiner.as_ref().ok_or_else(|| refuse("the gate was built without `confining`"))?;
            self.plan(request, verdict, context)?.command(&confiner.program, program)?
        } else {
            Command::new(program)
        };
        command.args(arguments).current_dir(context.cwd());
        Ok(command)
    }
}
