//! Judging with one policy and with what the owner has approved before.

use std::cell::LazyCell;
use std::sync::Arc;

use super::approvals::{Approvals, Grant, grant, suggest};
use super::audit::{Audit, Notes};
use super::confiner::Confiner;
use super::{CardItem, GateError, mask};
use crate::judge::Remembered;
use crate::{Context, Decision, EffectKind, Ground, Policy, Request, Verdict};

/// The policy in force, with all that keeps something about it. A new policy gets a new evaluator, so each
/// call is judged and logged under one.
pub(super) struct Evaluator {
    pub policy: Policy,
    pub approvals: Arc<Approvals>,
    pub audit: Option<Audit>,
    pub confiner: Option<Confiner>,
}

/// Whether an approval could turn the verdict into an allow.
pub(crate) fn is_left_to_owner(verdict: &Verdict) -> bool {
    let mut strict = verdict.rulings().filter(|ruling| ruling.decision() != Decision::Allow);
    verdict.decision() == Decision::Ask && strict.all(|ruling| ruling.ground() == Ground::Otherwise)
}

impl Evaluator {
    pub(super) fn judge_all(&self, requests: Vec<Request>, context: &Context) -> Vec<CardItem> {
        requests
            .into_iter()
            .map(|request| CardItem { verdict: self.judge(&request, context), request })
            .collect()
    }

    pub(super) fn judge(&self, request: &Request, context: &Context) -> Verdict {
        let verdict = self.policy.decide(request, &self.confining(request, context));
        if !is_left_to_owner(&verdict) {
            return verdict;
        }
        let grants = self.approvals.grants(context);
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
        let verdict = decide(&[grant::layer(grants)], false);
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
        decide(&[grant::bounds(grants)], false)
    }

    fn is_approved_exactly(&self, request: &Request, context: &Context, grants: &[Grant]) -> bool {
        let sealed = LazyCell::new(|| mask::sealed(&self.policy, request, context));
        let mut approved = grants.iter().filter_map(|grant| grant.exact_request(context));
        approved.any(|stored| {
            if mask::is_sealed(stored) { sealed.as_ref() == Some(stored) } else { stored == request }
        })
    }

    /// The narrowest grants with which none of these would be asked again; none if there are no such.
    pub(super) fn suggest(&self, items: &[CardItem], context: &Context) -> Vec<Grant> {
        let mut grants = self.approvals.grants(context);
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

    pub(super) fn log<'r>(
        &self,
        judged: impl Iterator<Item = (&'r Request, &'r Verdict)>,
        context: &Context,
        notes: Notes<'_>,
    ) -> Result<(), GateError> {
        self.audit.as_ref().map_or(Ok(()), |audit| audit.record(&self.policy, judged, context, notes))
    }
}
