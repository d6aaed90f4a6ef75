//! What a plan takes from the line that it is for.

use super::{ConfineError, Hosts, Origin};
use crate::model::Partial;
use crate::{Context, Decision, EffectKind, Policy, Request, Verdict};

/// What a line visibly does, as far as a plan depends on it.
#[derive(Clone, Copy)]
pub struct Line {
    pub changes_repository: bool,
    pub has_unseen_code: bool,
}

impl Line {
    /// A line of which nothing is known.
    pub const UNKNOWN: Self = Self { changes_repository: false, has_unseen_code: true };

    pub fn analyze(policy: &Policy, context: &Context, request: &Request) -> Result<Self, ConfineError> {
        let programs = policy.names().built_in_table("CONFINED_REPOSITORY_PROGRAMS").unwrap_or_default();
        let line = policy.analyze(request, context, |analysis| {
            let changes = analysis.findings.iter().filter(|finding| finding.kind == EffectKind::Change);
            let mut changers = changes.filter_map(|finding| analysis.call_of(finding));
            let mut kinds = analysis.findings.iter().map(|finding| finding.kind);
            Self {
                changes_repository: changers
                    .any(|call| call.trusted && programs.iter().any(|program| program == call.name)),
                has_unseen_code: kinds.any(|kind| matches!(kind, EffectKind::Exec | EffectKind::Opaque)),
            }
        });
        line.map_err(|why| ConfineError::Plan(why.to_owned()))
    }
}

/// Adds the hosts that the line names and may reach, as by an `allow run` rule.
pub fn allow_named_hosts(verdict: &Verdict, hosts: &mut Hosts) {
    for ruling in verdict.rulings() {
        let reached = ruling.endpoint();
        let is_plain = Partial::new(reached.host).is_known() && !reached.host.is_empty();
        if ruling.effect() == Some(EffectKind::Network) && ruling.decision() == Decision::Allow && is_plain {
            hosts.allow(
                reached.host,
                reached.port,
                Origin::described("the line names it, and that is allowed"),
            );
        }
    }
}
