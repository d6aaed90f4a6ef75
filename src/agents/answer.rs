//! From the verdicts on a call to what the hook says.
//!
//! A hook should neither loosen the agent nor break it. So it has no opinion where a built-in mode only
//! stands in for the agent's own, which knows better, and where an allow would skip a prompt that
//! neither the owner's rules nor a proof about the workspace makes needless.

use serde_json::Value;

use super::hook::ToolCall;
use crate::judge::ActiveMode;
use crate::{Context, Decision, EffectKind, Ground, Policy, Request, Ruling, Verdict};

/// What the hook has to say about a call, and why.
#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    /// The agent's own prompt, rules and sandbox apply.
    NoOpinion,
    /// The same, for the call with these arguments.
    Rewrite(Value),
    Allow(String),
    /// The call must not run unasked.
    Ask(String),
    Deny(String),
}

/// What becomes of an ask.
#[derive(Debug, PartialEq, Eq)]
pub enum Prompt {
    /// The agent puts it to the owner.
    Shown,
    /// The agent is about to prompt anyway, for a call that an earlier event has let through.
    Due,
    /// The agent puts it to the owner if there is one, and refuses otherwise.
    Uncertain,
    /// It could get lost, so the hook must refuse. This says why.
    Impossible(String),
}

impl Prompt {
    /// For an agent that no hook can make ask.
    pub fn never(agent: &str) -> Self {
        Self::Impossible(format!(
            "This needs the owner's approval, and a hook cannot make {agent} ask for it"
        ))
    }

    /// The answer for what is asked because of `reason`. `way_out` tells how else the owner can say yes.
    pub fn answer(&self, reason: &str, way_out: Option<&str>) -> Answer {
        let way_out = way_out.map(|way_out| format!(". {way_out}")).unwrap_or_default();
        match self {
            Self::Shown | Self::Due | Self::Uncertain => Answer::Ask(format!("{reason}{way_out}")),
            Self::Impossible(why) => Answer::Deny(format!("{reason}. {why}{way_out}")),
        }
    }
}

/// Whose choice the mode is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModeSource {
    /// It stands in for the agent's own.
    Agent,
    Owner,
}

impl ModeSource {
    /// A mode to which the owner has added `otherwise deny` no longer stands in for the agent's.
    pub fn new(chosen_mode: Option<&str>, policy: &Policy, call: &ToolCall) -> Self {
        let denies = |mode: ActiveMode| mode.otherwise == Decision::Deny;
        let is_owners =
            chosen_mode.is_some() || ActiveMode::find(policy.layers(), call.mode).is_some_and(denies);
        if is_owners { Self::Owner } else { Self::Agent }
    }
}

/// `context`, in which verdicts mark the looks outside the workspace that are left to the agent. An
/// owner who chose `yolo` or `bypass` wants no prompt for those.
pub fn deferring(context: Context, chosen_mode: Option<&str>, policy: &Policy) -> Context {
    let chosen = chosen_mode.and_then(|name| ActiveMode::find(policy.layers(), name));
    let wants_no_prompts = chosen.is_some_and(|mode| mode.includes("yolo") || mode.includes("bypass"));
    if wants_no_prompts { context } else { context.marking_defaults() }
}

impl Answer {
    /// `verdicts` are those on the call's requests, in their order.
    pub fn new(call: &ToolCall, verdicts: &[Verdict], source: ModeSource) -> Self {
        let objections = call.requests.iter().zip(verdicts).filter_map(|(request, verdict)| {
            objection(verdict, |ruling| !is_left_to_agent(ruling, request, call, source))
        });
        if let Some(Objection { decision, reason, .. }) = objections.max_by_key(Objection::weight) {
            let advice = call.advice.as_ref().map(|advice| format!(". {advice}")).unwrap_or_default();
            let reason = format!("tollgate: {reason}{advice}");
            return if decision == Decision::Deny { Self::Deny(reason) } else { Self::Ask(reason) };
        }
        let Some(verdict) = verdicts.iter().max_by_key(|verdict| verdict.decision()) else {
            return Self::NoOpinion;
        };
        let reason = format!("tollgate: {}", verdict.reason());
        if call.is_own_note {
            return call.pinned_input.clone().map_or(Self::NoOpinion, Self::Rewrite);
        }
        if verdict.decision() != Decision::Allow {
            return call
                .unsafe_to_leave
                .map_or(Self::NoOpinion, |why| Self::Deny(format!("{reason}. {why}")));
        }
        let mut rulings = verdicts.iter().flat_map(Verdict::rulings);
        if call.needs_owner || rulings.any(|ruling| would_loosen(ruling, call, source)) {
            return Self::NoOpinion;
        }
        Self::Allow(reason)
    }
}

/// An ask or denial that the hook stands by.
struct Objection {
    decision: Decision,
    ground: Ground,
    reason: String,
}

impl Objection {
    /// Of two with one decision, anything says more than the mode's `otherwise`.
    fn weight(&self) -> (Decision, bool) {
        (self.decision, self.ground != Ground::Otherwise)
    }
}

/// The strictest ask or denial in the verdict that `counts`.
fn objection(verdict: &Verdict, counts: impl Fn(Ruling<'_>) -> bool) -> Option<Objection> {
    let stands = |ruling: &Ruling<'_>| ruling.decision() != Decision::Allow && counts(*ruling);
    let strictest = || verdict.rulings().filter(stands).max_by_key(Ruling::decision);
    let (ruling, reason) = match verdict.deciding().filter(stands) {
        Some(deciding) => (deciding, verdict.reason()),
        None => strictest().map(|ruling| (ruling, ruling.reason()))?,
    };
    Some(Objection { decision: ruling.decision(), ground: ruling.ground(), reason })
}

/// Whether an ask or denial is only the mode's, in a matter that the agent settles by itself.
fn is_left_to_agent(ruling: Ruling<'_>, request: &Request, call: &ToolCall, source: ModeSource) -> bool {
    let is_otherwise = ruling.ground() == Ground::Otherwise;
    let is_read_only = ruling.ground() == Ground::ReadOnly && !ruling.hides_rule();
    if call.is_own_note {
        return is_otherwise || is_read_only;
    }
    match call.mode {
        _ if source == ModeSource::Owner => false,
        // Codex and Gemini CLI do not say whether they would ask, and no agent knows what cannot be undone.
        _ if ruling.effect().is_some_and(EffectKind::is_irreversible) => false,
        // The agent would not ask, so an `otherwise ask` here is the owner's.
        "bypass" => false,
        // The agent refuses whatever its own allow rules do not cover.
        "dont_ask" => is_otherwise && ruling.is_unasked(),
        // A line that is asked may run outside, and the agent could let it through without the owner.
        "confined" if matches!(request, Request::Command(_) | Request::Argv(_)) => false,
        // Its other tools would write where its commands cannot.
        "confined" if !call.has_own_prompts => false,
        // Only the agent knows which of its tools change nothing.
        "plan" => {
            is_read_only
                && matches!(request, Request::Tool { .. } | Request::Fetch(_))
                && matches!(ruling.effect(), Some(EffectKind::Tool | EffectKind::Network))
        }
        _ => is_otherwise && ruling.decision() == Decision::Ask,
    }
}

/// Whether allowing this would skip a prompt of the agent's on the word of a built-in mode alone.
fn would_loosen(ruling: Ruling<'_>, call: &ToolCall, source: ModeSource) -> bool {
    // The agent accepts edits only from its own tools, and in a folder that may be less than the workspace.
    let is_by_named_tool = || call.requests.iter().any(|request| matches!(request, Request::Tool { .. }));
    let is_edit_elsewhere = || {
        ruling.effect() == Some(EffectKind::Write)
            && ruling.rule_id().is_some_and(|rule| rule.layer == 0)
            && (is_by_named_tool()
                || !call
                    .project
                    .to_str()
                    .is_some_and(|project| ruling.raw_target().is_surely_within(project)))
    };
    let is_confined_command = call.mode == "confined" && !ruling.is_by_file_tool();
    ruling.is_allowed_by_default()
        || (source == ModeSource::Agent && !is_confined_command && is_edit_elsewhere())
}
