//! The order of judgement, whose five lines `docs/language.md` lists.

use std::sync::Arc;

use super::effect::Effect;
use super::entry::Entry;
use super::rules::{Hit, Rules};
use super::verdict::{Ground, Verdict};
use crate::analysis::{Analysis, Finding, Target};
use crate::automaton::Layer;
use crate::model::{Decision, EffectKind};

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
        for (index, call) in analysis.calls.iter().enumerate() {
            self.place_call(call);
            let skips_built_in = self.is_let_outside(call, analysis.calls.get(index + 1));
            if let Some(hit) = (Rules { skips_built_in, ..self.rules }).run_restriction(call).0 {
                self.add(Entry::of_call(call.span).restricted_by(hit), call.name);
            }
        }
        for finding in analysis.findings.iter().chain(&self.planted_programs(&analysis.calls)) {
            match finding.target {
                Target::Code { text, folders } => self.judge_code(finding, text, folders),
                Target::Handed(place) => self.judge_named(finding, place),
                _ if finding.needs_no_grant => self.restrict(&Effect::new(self.rules, finding, analysis)),
                _ => self.judge_effect(&Effect::new(self.rules, finding, analysis)),
            }
        }
        if let Some(tool) = analysis.tool.filter(|tool| tool.is_unseen) {
            self.judge_input(&tool);
        }
        if let Some(note) = self.rules.effort.passed_limit() {
            let spans = analysis.calls.iter().map(|call| call.span);
            let span = spans.chain(analysis.findings.iter().map(|finding| finding.span)).next();
            let finding = Finding::new(EffectKind::Opaque, span.unwrap_or_default()).noting(note);
            self.judge_effect(&Effect::new(self.rules, &finding, analysis));
        }
    }

    /// Like a call, an effect that needs no grant meets only the rules of lines 1 and 3.
    fn restrict(&mut self, effect: &Effect<'a, '_>) {
        if let Some(hit) = effect.hit() {
            let entry = effect.entry().restricted_by(hit);
            let target = effect.target_of(&entry);
            self.add(entry, target);
        }
    }

    /// The first line that applies decides.
    fn judge_effect(&mut self, effect: &Effect<'a, '_>) {
        self.place_effect(effect);
        let entry = self
            .denied_by_rule(effect)
            .or_else(|| self.denied_as_read_only(effect))
            .or_else(|| self.asked_by_rule_or_doubt(effect))
            .or_else(|| self.allowed_by_rule(effect))
            .or_else(|| self.left_to_mode(effect));
        if let Some(entry) = entry {
            let target = effect.target_of(&entry);
            self.add(entry, target);
        }
    }

    /// Line 1: a fence or `deny` matches.
    fn denied_by_rule(&self, effect: &Effect<'a, '_>) -> Option<Entry> {
        let hit = effect.hit().filter(|hit| hit.certain && hit.decision == Decision::Deny)?;
        Some(effect.entry().restricted_by(hit))
    }

    /// Line 2: the mode is `read only`, and neither it nor its parents allow the effect.
    fn denied_as_read_only(&self, effect: &Effect<'a, '_>) -> Option<Entry> {
        let is_harmless = matches!(effect.finding.kind, EffectKind::Read | EffectKind::Query);
        if !self.rules.mode.read_only || is_harmless || self.restrictions_only {
            return None;
        }
        if effect.grant(Rules { own_only: true, ..self.rules }).is_some() {
            return None;
        }
        let entry = Entry { hides_rule: effect.hit().is_some(), ..effect.entry() };
        Some(entry.decided(Decision::Deny, Ground::ReadOnly))
    }

    /// Line 3: an `ask` or guard matches, any restriction may, or the effect is `opaque`.
    fn asked_by_rule_or_doubt(&self, effect: &Effect<'a, '_>) -> Option<Entry> {
        if let Some(hit) = effect.hit().filter(|hit| !self.would_loosen(effect, *hit)) {
            return Some(effect.entry().restricted_by(hit));
        }
        let is_opaque = effect.finding.kind == EffectKind::Opaque;
        is_opaque.then(|| effect.entry().decided(Decision::Ask, Ground::Opaque))
    }

    /// Line 4: an `allow` certainly matches.
    fn allowed_by_rule(&self, effect: &Effect<'a, '_>) -> Option<Entry> {
        if self.restrictions_only {
            return None;
        }
        let id = if effect.needs_a_rule() {
            effect.grant(Rules { skips_built_in: true, ..self.rules })?
        } else {
            let blanket = self.rules.blanket_grant(effect.finding.kind);
            blanket.or_else(|| effect.grant(self.rules)).or_else(|| self.confined_grant(effect))?
        };
        let by_default = id.layer == 0 && self.is_ungranted_look_outside(effect);
        Some(Entry { rule: Some(id), by_default, ..effect.entry() }.decided(Decision::Allow, Ground::Rule))
    }

    /// Line 5: the mode's `otherwise`, or a remembered approval where that is ask.
    fn left_to_mode(&self, effect: &Effect<'a, '_>) -> Option<Entry> {
        if self.restrictions_only {
            return None;
        }
        let mode = self.rules.mode;
        let mut entry = effect.entry();
        // An `ask run` rule is about its call's effects too, which shows only where the mode would deny them.
        if let Some(call) = effect.call.filter(|_| mode.denied_since.is_some())
            && let Some(hit) = self.rules.run_restriction(call).0.filter(|hit| self.overrides_denial(*hit))
        {
            return Some(entry.restricted_by(hit));
        }
        let least = if effect.needs_a_rule() { Decision::Ask } else { Decision::Allow };
        let decision = mode.otherwise.max(least);
        match decision {
            Decision::Ask if self.is_remembered(effect) => {
                return Some(entry.decided(Decision::Allow, Ground::Remembered));
            }
            Decision::Ask => entry.command = effect.grantable_command(self.rules),
            Decision::Allow => {
                entry.by_default = mode.includes("bypass") && self.is_ungranted_look_outside(effect)
            }
            Decision::Deny => {}
        }
        Some(entry.decided(decision, Ground::Otherwise))
    }

    /// Whether asking for this restriction would turn the mode's `otherwise deny` into ask.
    fn would_loosen(&self, effect: &Effect<'a, '_>, hit: Hit) -> bool {
        !self.overrides_denial(hit) && !self.restrictions_only && effect.grant(self.rules).is_none()
    }

    /// Only a rule that certainly matches, and that the mode's author could see, comes before `otherwise deny`.
    fn overrides_denial(&self, hit: Hit) -> bool {
        self.rules.mode.denied_since.is_none_or(|since| hit.certain && hit.id.layer <= since)
    }

    fn is_remembered(&self, effect: &Effect<'a, '_>) -> bool {
        let remembered = Rules { layers: self.remembered.rules, ..self.rules };
        !self.rules.mode.read_only && (self.remembered.whole_request || effect.grant(remembered).is_some())
    }

    pub(super) fn add(&mut self, mut entry: Entry, target: &str) {
        if entry.decision == Decision::Ask && self.rules.mode.never_ask {
            entry.decision = Decision::Deny;
            entry.unasked = true;
        }
        self.verdict.add(entry, target);
    }
}
