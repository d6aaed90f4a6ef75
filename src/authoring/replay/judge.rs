//! Judging a past call where, and in the mode in which, it was made.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::RecordedCall;
use crate::judge::Surveys;
use crate::{Context, Decision, Policy, Verdict};

/// What holds where a log is silent, and what holds whatever it says.
pub struct Defaults {
    pub context: Context,
    pub keeps_mode: bool,
    pub keeps_workspace: bool,
    /// The workspace around a folder.
    pub find_workspace: fn(&Path) -> &Path,
}

pub struct Judge<'d> {
    policy: Policy,
    defaults: &'d Defaults,
    /// The last call's workspace and session folder, and their context, which remembers its look-ups.
    last: Option<([Option<PathBuf>; 2], Context)>,
    surveys: Arc<Surveys>,
}

impl<'d> Judge<'d> {
    pub fn new(policy: Policy, defaults: &'d Defaults) -> Self {
        Self { policy, defaults, last: None, surveys: Arc::default() }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The same with more rules; `None` if they do not compile.
    pub fn with_rules(&self, rules: &str) -> Option<Self> {
        let policy = self.policy.extended().text("suggested", rules).build().ok()?;
        Some(Self { surveys: self.surveys.clone(), ..Self::new(policy, self.defaults) })
    }

    pub fn judge(&mut self, call: &RecordedCall) -> Result<(Vec<Verdict>, Context), String> {
        let mut context = call.cwd.iter().fold(self.in_workspace_of(call), Context::with_cwd);
        if let Some(mode) = call.mode.as_ref().filter(|_| !self.defaults.keeps_mode) {
            let unknown = || format!("the policy has no mode `{mode:.80}`; choose one with --mode");
            context = context.with_mode(self.policy.mode_named(mode).ok_or_else(unknown)?);
        }
        Ok((call.requests.iter().map(|request| self.policy.decide(request, &context)).collect(), context))
    }

    pub fn allows(&mut self, call: &RecordedCall) -> bool {
        self.judge(call).is_ok_and(|(verdicts, _)| verdicts.iter().all(|it| it.decision() == Decision::Allow))
    }

    fn in_workspace_of(&mut self, call: &RecordedCall) -> Context {
        let Defaults { context: base, keeps_workspace, find_workspace, .. } = self.defaults;
        let key = [call.workspace.clone(), call.session_folder.clone()];
        if let Some((_, context)) = self.last.as_ref().filter(|(known, _)| *known == key) {
            return context.clone();
        }
        let logged = call.workspace.as_deref().or_else(|| call.session_folder.as_deref().map(find_workspace));
        let context = match logged.filter(|_| !keeps_workspace) {
            Some(workspace) => Context::new(workspace),
            None => Context::new(base.workspace()).with_cwd(base.cwd()),
        };
        let context = context.with_mode(base.mode()).with_confinement().with_surveys(self.surveys.clone());
        self.last.insert((key, context)).1.clone()
    }
}
