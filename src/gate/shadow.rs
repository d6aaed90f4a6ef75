//! Logging verdicts that nobody acts on.

use super::audit::Notes;
use super::{Gate, GateError};
use crate::{Context, Request, Verdict};

impl Gate {
    /// Judges the requests of one call, and logs them as a shadow's.
    pub(crate) fn shadow(&self, requests: &[Request], context: &Context) -> Result<(), GateError> {
        let evaluator = self.evaluator();
        let verdicts: Vec<_> = requests.iter().map(|request| evaluator.judge(request, context)).collect();
        self.log_shadow(requests, &verdicts, context, None)
    }

    /// Logs a call that could not be judged. Its text is left out, since the specs that mark its credentials
    /// may be in a policy that did not load.
    pub(crate) fn shadow_failure(&self, why: &str, context: &Context) -> Result<(), GateError> {
        self.log_shadow(&[Request::command("")], &[self.policy().refuse(why, context)], context, Some(why))
    }

    fn log_shadow(
        &self,
        requests: &[Request],
        verdicts: &[Verdict],
        context: &Context,
        failure: Option<&str>,
    ) -> Result<(), GateError> {
        let notes = Notes { is_shadow: true, failure, ..Notes::default() };
        self.evaluator().log(requests.iter().zip(verdicts), context, notes)
    }
}
