//! The order of judgement.

use std::sync::Arc;

use super::code::named_paths;
use super::path_restriction::Restriction;
use super::rules::{Hit, RuleId, Rules};
use super::verdict::{Entry, Ground, Verdict};
use crate::analysis::{Analysis, Call, Cause, Finding, Target};
use crate::automaton::Layer;
use crate::automaton::filing::Group;
use crate::model::{Decision, EffectKind, partial};
use crate::paths::{Anchor, Case, Place, Reach, lexical};

/// What the owner has approved before. It answers only a mode's `otherwise ask`.
#[derive(Clone, Copy, Default)]
pub struct Remembered<'a> {
    /// Layers of `allow` rules outside any mode.
    pub rules: &'a [Arc<Layer>],
    /// This very request was approved.
    pub whole_request: bool,
}

pub struct Judge<'a, 'v> {
    pub rules: Rules<'a>,
    pub remembered: Remembered<'a>,
    /// Only fences, `deny` and `ask` rules count: these are an earlier layer's, judged with its own specs.
    pub restrictions_only: bool,
    /// Mark what only a built-in mode allows outside the workspace.
    pub marks_defaults: bool,
    pub verdict: &'v mut Verdict,
}

impl<'a> Judge<'a, '_> {
    pub fn judge(&mut self, analysis: &'a Analysis<'a>) {
        for call in &analysis.calls {
            if let Some(hit) = self.rules.run_restriction(call).0 {
                let entry = Entry::of_call(call.span);
                self.restrict(entry, hit, true, call.name);
            }
        }
        for finding in &analysis.findings {
            match finding.target {
                Target::Code { text, folders } => self.judge_code(finding, text, folders),
                Target::Handed(place) => self.judge_named(finding, place),
                _ => self.judge_effect(finding, analysis.call_of(finding)),
            }
        }
        if let Some(note) = self.rules.effort.passed_limit() {
            let spans = analysis.calls.iter().map(|call| call.span);
            let span = spans.chain(analysis.findings.iter().map(|finding| finding.span)).next();
            self.judge_effect(&Finding::new(EffectKind::Opaque, span.unwrap_or_default()).noting(note), None);
        }
    }

    fn rule(&mut self, mut entry: Entry, decision: Decision, ground: Ground, target: &str) {
        entry.ground = ground;
        entry.unasked = decision == Decision::Ask && self.rules.mode.never_ask;
        entry.decision = if entry.unasked { Decision::Deny } else { decision };
        self.verdict.add(entry, target);
    }

    fn restrict(&mut self, entry: Entry, hit: Hit, certain: bool, target: &str) {
        let entry = Entry { rule: Some(hit.id), ..entry };
        if hit.certain && certain {
            self.rule(entry, hit.decision, Ground::Rule, target)
        } else {
            self.rule(entry, Decision::Ask, Ground::Maybe, target)
        }
    }

    fn judge_effect(&mut self, finding: &Finding<'a>, call: Option<&'a Call<'a>>) {
        let (kind, mode, mut entry) = (finding.kind, self.rules.mode, Entry::of_effect(finding));
        let by_name = |name| Restriction {
            strictest: self.rules.name_restriction(kind, name, finding.port),
            ..Restriction::default()
        };
        let (restriction, target) = match finding.target {
            Target::Place(place) if kind == EffectKind::Destroy => {
                (by_name(""), lexical::normalize(place.path))
            }
            Target::Place(place) => {
                let (group, creates) = (Group::effect(kind, false), kind == EffectKind::Write);
                let is_plain = place.path.starts_with('/') && !partial::has_any(place.path);
                let target = if is_plain { lexical::normalize(place.path) } else { place.path.into() };
                (self.rules.restriction(group, place, creates, entry.by_tool, false), target)
            }
            Target::Name(name) => (by_name(name), name.into()),
            Target::Because(text) | Target::Consequence(text) => (by_name(""), text.into()),
            _ => (by_name(""), "".into()),
        };
        entry.doubt = restriction.doubt;
        let hit = restriction.strictest.0;
        let met = if restriction.path.is_empty() || restriction.doubt.is_some() {
            &*target
        } else {
            &restriction.path
        };
        // Leaving out the very path that was asked for is no way forward.
        entry.by_pathspec &= met != target;
        if let Some(hit) = hit.filter(|_| restriction.strictest.is_final() && finding.certain) {
            return self.restrict(entry, hit, true, met);
        }
        let is_harmless = matches!(kind, EffectKind::Read | EffectKind::Query);
        if mode.read_only
            && !is_harmless
            && !self.restrictions_only
            && grant(Rules { own_only: true, ..self.rules }, finding, call).is_none()
        {
            entry.hides_rule = hit.is_some();
            return self.rule(entry, Decision::Deny, Ground::ReadOnly, &target);
        }
        // A restriction must not turn `otherwise deny` into ask, unless it is an `ask` rule that
        // certainly matches and that the mode's author could see.
        let would_loosen = |hit: &Hit| {
            mode.denied_since.is_some_and(|since| !(hit.certain && finding.certain) || hit.id.layer > since)
                && !self.restrictions_only
                && grant(self.rules, finding, call).is_none()
        };
        if let Some(hit) = hit.filter(|hit| !would_loosen(hit)) {
            return self.restrict(entry, hit, finding.certain, met);
        }
        if kind == EffectKind::Opaque {
            return self.rule(entry, Decision::Ask, Ground::Opaque, &target);
        }
        if self.restrictions_only {
            return;
        }
        let blanket = mode
            .blanket_grants
            .get(usize::from(kind.number()))
            .and_then(|known| *known.get_or_init(|| self.rules.blanket_grant(kind)));
        if let Some(id) = blanket.or_else(|| grant(self.rules, finding, call)) {
            entry.by_default = id.layer == 0 && self.is_ungranted_look_outside(finding, call);
            return self.rule(Entry { rule: Some(id), ..entry }, Decision::Allow, Ground::Rule, &target);
        }
        // An `ask run` rule is about its call's effects too, which shows only where the mode would deny them.
        if let Some((since, call)) = mode.denied_since.zip(call)
            && let Some(hit) =
                self.rules.run_restriction(call).0.filter(|hit| hit.certain && hit.id.layer <= since)
        {
            return self.restrict(entry, hit, true, &target);
        }
        let otherwise =
            if kind.is_irreversible() { mode.otherwise.max(Decision::Ask) } else { mode.otherwise };
        if otherwise == Decision::Ask {
            let remembered = Rules { layers: self.remembered.rules, ..self.rules };
            if !mode.read_only
                && (self.remembered.whole_request || grant(remembered, finding, call).is_some())
            {
                return self.rule(entry, Decision::Allow, Ground::Remembered, &target);
            }
            entry.command = call.and_then(|call| grantable_command(call, finding));
        }
        entry.by_default = mode.otherwise == Decision::Allow
            && mode.includes("bypass")
            && self.is_ungranted_look_outside(finding, call);
        self.rule(entry, otherwise, Ground::Otherwise, &target);
    }

    fn judge_code(&mut self, finding: &Finding<'a>, text: &str, folders: &[&str]) {
        let home = self.rules.surroundings.folders(Anchor::Home, Case::Exact).next().unwrap_or("/");
        let mut path = String::new();
        named_paths(text, |piece| {
            let from_home = ["~", "$HOME"]
                .iter()
                .find_map(|start| piece.strip_prefix(start))
                .filter(|rest| rest.starts_with(['/', '\\']));
            let starts = if from_home.is_some() {
                &[home]
            } else if piece.starts_with('/') {
                &[""]
            } else {
                folders
            };
            for start in starts.iter().filter(|start| !partial::has_any(start)) {
                path.clear();
                path.extend([
                    *start,
                    if piece.starts_with('/') { "" } else { "/" },
                    from_home.unwrap_or(piece),
                ]);
                if !self.rules.effort.name(&path) {
                    return false;
                }
                self.judge_named(finding, Place { path: &path, reach: Reach::Itself });
            }
            self.verdict.decision() != Decision::Deny
        });
    }

    /// Unseen code that names a fenced or guarded path may do anything with it.
    fn judge_named(&mut self, finding: &Finding<'a>, place: Place<'_>) {
        let is_text = matches!(finding.target, Target::Code { .. });
        let restriction = self.rules.restriction(Group::NAMED_IN_CODE, place, false, false, is_text);
        if let Some(hit) = restriction.strictest.0 {
            let entry =
                Entry { named: true, doubt: restriction.doubt, note: "", ..Entry::of_effect(finding) };
            self.restrict(
                entry,
                hit,
                true,
                if restriction.doubt.is_some() { place.path } else { &restriction.path },
            );
        }
    }
}

pub(super) fn grant<'a>(rules: Rules<'a>, finding: &Finding<'a>, call: Option<&Call<'a>>) -> Option<RuleId> {
    let by_effect = match finding.target {
        _ if finding.kind == EffectKind::Opaque => return None,
        // A rule that names where files outside the workspace may be deleted has named that loss.
        Target::Place(place) if finding.kind == EffectKind::Destroy => rules
            .name_grant(finding.kind, "", None)
            .or_else(|| rules.named_path_grant(EffectKind::Delete, place)),
        Target::Place(place) => {
            rules.path_grant(finding.kind, place, matches!(finding.cause, Cause::FileTool))
        }
        Target::Name(name) => rules.name_grant(finding.kind, name, finding.port),
        _ => rules.name_grant(finding.kind, "", None),
    };
    // An artifact's index may file a restriction among the grants.
    let allows = |id: &RuleId| {
        rules
            .layers
            .get(id.layer)
            .and_then(|layer| layer.rule(id.rule))
            .is_some_and(|rule| rule.decision == Decision::Allow)
    };
    by_effect.or_else(|| rules.run_grant(call?, finding)).filter(allows)
}

/// The program and subcommands that an `allow run` would have to name to grant this effect.
fn grantable_command(call: &Call<'_>, finding: &Finding<'_>) -> Option<Box<[String]>> {
    let reading = call.reading.filter(|reading| call.trusted && !reading.lost)?;
    let is_granted = !finding.kind.is_irreversible()
        && matches!(
            (finding.cause, finding.kind),
            (Cause::Command, _)
                | (Cause::Options(_), EffectKind::Read | EffectKind::Query | EffectKind::Change)
        );
    is_granted.then(|| [call.name].iter().chain(&reading.commands).map(|word| (*word).to_owned()).collect())
}
