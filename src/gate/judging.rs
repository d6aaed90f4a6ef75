//! Judging with what the owner has approved before, and adding to that.

use std::cell::LazyCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::approval::{self, Approval, Grant};
use super::audit::{Notes, Settled};
use super::{CardItem, GateError, Shared, locked, mask, suggest};
use crate::judge::{Remembered, yolo};
use crate::model::printable;
use crate::{Context, Decision, EffectKind, Ground, Request, Verdict};

/// Whether an approval could turn the verdict into an allow.
pub(crate) fn is_left_to_owner(verdict: &Verdict) -> bool {
    let mut strict = verdict.rulings().filter(|ruling| ruling.decision() != Decision::Allow);
    verdict.decision() == Decision::Ask && strict.all(|ruling| ruling.ground() == Ground::Otherwise)
}

impl Shared {
    pub(super) fn judge(&self, request: &Request, context: &Context) -> Verdict {
        let verdict = self.policy.decide(request, &self.confining(request, context));
        if !is_left_to_owner(&verdict) {
            return verdict;
        }
        let grants = self.grants(context);
        if grants.is_empty() { verdict } else { self.judge_granting(request, context, &grants) }
    }

    fn judge_granting(&self, request: &Request, context: &Context, grants: &[Grant]) -> Verdict {
        let context = &*self.confining(request, context);
        let decide = |rules: &[_], whole_request| {
            self.policy.decide_remembering(request, context, Remembered { rules, whole_request })
        };
        if self.is_approved_exactly(request, context, grants) {
            return decide(&[], true);
        }
        let verdict = decide(&[approval::layer(grants)], false);
        let reaches = verdict.rulings().any(|ruling| {
            ruling.ground() == Ground::Remembered
                && matches!(
                    ruling.effect(),
                    Some(EffectKind::Network | EffectKind::Write | EffectKind::Delete)
                )
        });
        if verdict.decision() != Decision::Allow || !reaches {
            return verdict;
        }
        // An approved `git push` is no approval of every host, nor `git clone` of every folder.
        decide(&[approval::bounds(grants)], false)
    }

    fn is_approved_exactly(&self, request: &Request, context: &Context, grants: &[Grant]) -> bool {
        let sealed = LazyCell::new(|| mask::sealed(&self.policy, request, context));
        let mut approved = grants.iter().filter_map(|grant| grant.exact_request(context));
        approved.any(|stored| {
            if mask::is_sealed(stored) { sealed.as_ref() == Some(stored) } else { stored == request }
        })
    }

    /// What is approved in the context's workspace, for the session or for good.
    pub(super) fn grants(&self, context: &Context) -> Vec<Grant> {
        let saved = self.memory.as_ref().and_then(|memory| {
            memory.recall(context.workspace(), |error| self.tell(&format!("{error}; it grants nothing")))
        });
        let session = locked(&self.session).clone();
        if saved.is_none() && session.is_empty() {
            return Vec::new();
        }
        let workspace = Approval::workspace_key(context.workspace());
        let approvals = saved.iter().flat_map(|saved| saved.iter()).chain(&session);
        approvals.filter(|approval| approval.workspace == workspace).map(|it| it.grant.clone()).collect()
    }

    /// The narrowest grants with which none of these would be asked again; none if there are no such.
    pub(super) fn suggest(&self, items: &[CardItem], context: &Context) -> Vec<Grant> {
        let mut grants = self.grants(context);
        let known = grants.len();
        for CardItem { request, verdict } in items.iter().filter(|it| it.verdict.decision() == Decision::Ask)
        {
            if !is_left_to_owner(verdict) {
                return Vec::new();
            }
            let candidates = [
                suggest::rules(&self.policy, verdict, context),
                suggest::exact(&self.policy, request, context),
            ];
            let sufficient = candidates.into_iter().flatten().find_map(|candidate| {
                let mut with = grants.clone();
                with.extend(candidate.into_iter().filter(|grant| !grants.contains(grant)));
                (self.judge_granting(request, context, &with).decision() == Decision::Allow).then_some(with)
            });
            let Some(sufficient) = sufficient else { return Vec::new() };
            grants = sufficient;
        }
        grants.split_off(known)
    }

    /// Keeps the grants in the memory if they are `for_good` and that works, else for the session.
    pub(super) fn remember(&self, grants: &[Grant], context: &Context, for_good: bool) {
        let workspace = Approval::workspace_key(context.workspace());
        let approvals: Vec<_> = grants
            .iter()
            .map(|grant| Approval { workspace: workspace.clone(), grant: grant.clone() })
            .collect();
        if let Some(memory) = self.memory.as_ref().filter(|_| for_good && !grants.is_empty()) {
            match memory.check_outside(&workspace).and_then(|()| memory.add(&approvals)) {
                Ok(()) => return,
                Err(error) => self.tell(&format!("{error}; the approval holds for this session only")),
            }
        }
        locked(&self.session).extend(approvals);
    }

    pub(super) fn log<'r>(
        &self,
        judged: impl Iterator<Item = (&'r Request, &'r Verdict)>,
        context: &Context,
        settled: Option<Settled<'_>>,
    ) -> Result<(), GateError> {
        let notes = Notes { settled, ..Notes::default() };
        self.audit.as_ref().map_or(Ok(()), |audit| audit.record(&self.policy, judged, context, notes))
    }

    /// Shows the warning that goes with a mode, the first time that the mode starts.
    pub(super) fn announce(&self, mode: &str) {
        let prompt = locked(&self.yolo_prompt).take_if(|_| yolo::GRANTING_MODES.contains(&mode));
        if let Some(prompt) = prompt {
            prompt.lines().for_each(|line| self.tell(line));
        }
    }

    fn tell(&self, notice: &str) {
        // A notice decides nothing, so a panic in the host's code need not either.
        drop(catch_unwind(AssertUnwindSafe(|| (self.notify)(&printable(notice)))));
    }
}
