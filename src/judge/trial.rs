//! What the rules on trial would have made of a request.

use super::{Ground, Verdict};
use crate::model::Decision;

impl Verdict {
    /// The verdict that the request would have had with the policy's rules on trial in force, if that is
    /// stricter. An ask by a rule is stricter than one by the mode's `otherwise`, which an agent or a remembered
    /// approval may answer.
    ///
    /// ```
    /// # #[cfg(feature = "compiler")] {
    /// use tollgate::{Context, Decision, Policy, Request, Verdict};
    ///
    /// let context = Context::new("/work/app").with_home("/home/dev");
    /// let verdict = Policy::compile("trial deny run ls")?.decide(&Request::command("ls"), &context);
    /// assert_eq!(verdict.decision(), Decision::Allow);
    /// assert_eq!(verdict.trial().map(Verdict::decision), Some(Decision::Deny));
    /// # }
    /// # Ok::<(), tollgate::PolicyError>(())
    /// ```
    pub fn trial(&self) -> Option<&Self> {
        self.trial.as_deref()
    }

    /// Keeps what `judge` gives as the trial's verdict, if it is stricter.
    pub(crate) fn try_out(&mut self, judge: impl FnOnce() -> Self) {
        let own = self.strictness();
        if own < (Decision::Deny, true) {
            self.trial = Some(judge()).filter(|trial| trial.strictness() > own).map(Box::new);
        }
    }

    /// The decision, and whether it is firm, as all but the mode's `otherwise ask` are.
    fn strictness(&self) -> (Decision, bool) {
        let is_open = self.deciding().is_some_and(|ruling| {
            ruling.ground() == Ground::Otherwise
                && (ruling.decision() == Decision::Ask || ruling.entry.unasked)
        });
        (self.decision(), !is_open)
    }
}
