//! `--shadow`: the call is judged and logged, and the agent is told nothing.
//!
//! Agents read the status and both output streams as the answer. So a failure shows only in the log, as the
//! denial that an enforcing hook would have given.

use std::path::PathBuf;
use std::{env, io, iter, panic};

use serde_json::Value;

use super::Failure;
use super::hook::{Hook, read_message, send, without_panic};
use super::setup::enclosing_workspace;
use super::target::Target;
use crate::agents::answer::Answer;
use crate::{Context, Gate, Policy};

impl Hook {
    pub(super) fn run_as_shadow(&mut self) {
        panic::set_hook(Box::new(|_| {}));
        let mut message = Value::Null;
        let observed = without_panic(|| {
            message = read_message()?;
            self.agent = self.agent.other_sender(&message).unwrap_or(self.agent);
            self.reply(&message)
        });
        if let Err(failure) = observed {
            // An agent that cannot finish writing a long message takes that for the hook's failure.
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            // If the log itself is at fault, it is left to `doctor` to say so.
            let _ = without_panic(|| self.log_failure(&message, &failure));
        }
        // One agent takes silence for a failure.
        let _ = self.agent.encode(&message, &Answer::NoOpinion).map(send);
    }

    fn log_failure(&self, message: &Value, failure: &Failure) -> Result<(), Failure> {
        let project = match self.agent.decode(message, self.policy.mode.as_deref()) {
            Ok(call) => call.project,
            Err(_) => env::current_dir()?,
        };
        let workspace = self.policy.workspace.as_deref().unwrap_or_else(|| enclosing_workspace(&project));
        let context = Context::new(workspace).with_caller(self.agent.caller(message));
        let gate = Gate::builder(Policy::builder().build()?, context.clone());
        let gate = self.audit_log()?.iter().fold(gate, |gate, log| gate.audit(log)).build()?;
        Ok(gate.shadow_failure(&failure.to_string(), &context)?)
    }
}

/// A shadow in the place of a hook that enforces would switch every protection off.
pub fn refuse_to_replace_enforcing(target: &Target) -> Result<(), Failure> {
    let (name, registered) = (target.agent.name(), target.file()?);
    let enforces = |file: &PathBuf| target.registration.form.enforces(name, file);
    let further = target.agent.own_files(&Value::Null).into_iter().map(|(file, _)| file);
    let Some(file) = iter::once(registered.to_owned()).chain(further).find(enforces) else { return Ok(()) };
    let why = format!(
        "the hook here enforces, and a shadow would switch it off. To try new rules, put `trial` before them. \
         To stop enforcing, run `tollgate uninstall {name}` first"
    );
    Err(Failure::at(&file, why))
}
