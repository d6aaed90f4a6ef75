//! Collecting the effects and calls of a request.

use bumpalo::Bump;

use super::{Analyzer, Execution};
use crate::analysis::{Analysis, Call, CallIndex, Finding, List, Removal, Target, ToolCall};
use crate::model::{EffectKind, Partial, Span};
use crate::paths::Place;

const MOST_EFFECTS: usize = 5000;

pub struct Recorder<'a> {
    analysis: Analysis<'a>,
    /// The secret variables that were only tested. They are shown after all if commands' words are.
    withheld: List<'a, Finding<'a>>,
    /// `$_`, the last word of the command before, is expanded.
    shows_last_word: bool,
}

/// How much had been recorded at some point.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    findings: usize,
    calls: usize,
    removals: usize,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        let findings = List::with_capacity_in(12, arena);
        let calls = List::with_capacity_in(6, arena);
        Self {
            analysis: Analysis {
                findings,
                calls,
                removals: List::new_in(arena),
                tool: None,
                reaches_host: false,
                layers_used: 0,
            },
            withheld: List::new_in(arena),
            shows_last_word: false,
        }
    }

    pub(super) fn finish(self) -> Analysis<'a> {
        let reaches_host = self.findings().iter().any(|finding| finding.kind == EffectKind::Network);
        Analysis { reaches_host, ..self.analysis }
    }

    pub fn findings(&self) -> &[Finding<'a>] {
        &self.analysis.findings
    }

    pub fn finding_mut(&mut self, index: usize) -> Option<&mut Finding<'a>> {
        self.analysis.findings.get_mut(index)
    }

    pub fn findings_since_mut(&mut self, start: usize) -> &mut [Finding<'a>] {
        self.analysis.findings.get_mut(start..).unwrap_or_default()
    }

    /// The request, if it calls a named tool.
    pub fn tool_mut(&mut self) -> Option<&mut ToolCall<'a>> {
        self.analysis.tool.as_mut()
    }

    pub fn set_tool(&mut self, call: ToolCall<'a>) {
        self.analysis.tool = Some(call);
    }

    /// Adds a finding whatever the scope and the limits. [`Analyzer::record`] is the usual way.
    pub fn add(&mut self, finding: Finding<'a>) {
        self.analysis.findings.push(finding);
    }

    pub fn add_call(&mut self, call: Call<'a>) -> CallIndex {
        let index = self.next_call();
        self.analysis.calls.push(call);
        index
    }

    /// The index that the next call will have.
    pub fn next_call(&self) -> CallIndex {
        CallIndex::new(self.analysis.calls.len())
    }

    pub fn last_call(&self) -> Option<CallIndex> {
        self.analysis.calls.len().checked_sub(1).map(CallIndex::new)
    }

    pub fn call(&self, index: CallIndex) -> Option<&Call<'a>> {
        self.analysis.calls.get(index.get())
    }

    pub fn call_mut(&mut self, index: CallIndex) -> Option<&mut Call<'a>> {
        self.analysis.calls.get_mut(index.get())
    }

    /// The call that has this effect.
    pub fn call_of(&self, finding: &Finding<'_>) -> Option<&Call<'a>> {
        self.analysis.call_of(finding)
    }

    pub fn take_calls(&mut self) -> List<'a, Call<'a>> {
        self.analysis.calls.split_off(0)
    }

    /// Forgets the effects of this kind among the findings from `start` on.
    pub fn forget_since(&mut self, start: usize, kind: EffectKind) {
        let later = self.analysis.findings.split_off(start.min(self.analysis.findings.len()));
        self.analysis.findings.extend(later.into_iter().filter(|finding| finding.kind != kind));
    }

    pub fn note_last_word(&mut self) {
        self.shows_last_word = true;
    }

    /// Notes that a spec of the layer at `index` was used.
    pub fn use_layer(&mut self, index: usize) {
        self.analysis.layers_used |= 1 << index.min(63);
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            findings: self.analysis.findings.len(),
            calls: self.analysis.calls.len(),
            removals: self.analysis.removals.len(),
        }
    }

    pub(super) fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.analysis.findings.truncate(checkpoint.findings);
        self.analysis.calls.truncate(checkpoint.calls);
        self.analysis.removals.truncate(checkpoint.removals);
    }
}

impl<'a> Analyzer<'a> {
    /// Records an effect of the command at hand, if it counts where that runs.
    pub fn record(&mut self, mut finding: Finding<'a>) {
        let is_effect = !matches!(finding.target, Target::Code { .. } | Target::Handed(_));
        if is_effect && let Some(call) = finding.call.and_then(|index| self.recorder.call_mut(index)) {
            call.add_effect(&finding);
        }
        if let (EffectKind::Write | EffectKind::Delete, Target::Place(place)) = (finding.kind, finding.target)
        {
            self.record_removal(finding, place);
        }
        let counts = match self.scope.execution() {
            Execution::Local => true,
            Execution::Remote => {
                (finding.kind == EffectKind::Opaque || finding.kind.is_irreversible()) && is_effect
            }
            Execution::Guessed => finding.kind.is_irreversible(),
        };
        finding.certain &= !self.scope.is_guess();
        finding.span = self.scope.span_in_request(finding.span);
        // The call at hand runs on past a limit, and judging all that it finds would have no bound.
        if self.recorder.findings().len() >= MOST_EFFECTS {
            self.give_up(finding.span, "is past the limit of 5,000 effects");
        } else if counts && self.budget.has_steps_left() {
            self.recorder.add(finding);
        }
    }

    /// Runs `expand`, and sets aside the `reveal` effects that it records.
    pub fn withholding_reveals<T>(&mut self, expand: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.recorder.findings().len();
        let expanded = expand(self);
        let Recorder { analysis, withheld, .. } = &mut self.recorder;
        for finding in analysis.findings.split_off(start.min(analysis.findings.len())) {
            let list =
                if finding.kind == EffectKind::Reveal { &mut *withheld } else { &mut analysis.findings };
            list.push(finding);
        }
        expanded
    }

    /// Records what was set aside, if the line may show the words of its commands.
    pub(super) fn settle_withheld(&mut self) {
        let Recorder { analysis, withheld, shows_last_word } = &self.recorder;
        if !withheld.is_empty()
            && (*shows_last_word || analysis.calls.iter().any(|call| self.may_turn_on_tracing(call)))
        {
            self.recorder.analysis.findings.append(&mut self.recorder.withheld);
        }
    }

    pub fn record_removal(&mut self, mut finding: Finding<'a>, place: Place<'a>) {
        finding.span = self.scope.span_in_request(finding.span);
        if self.recorder.analysis.removals.len() >= MOST_EFFECTS {
            self.give_up(finding.span, "is past the limit of 5,000 effects");
        } else {
            let is_elsewhere = self.scope.execution() == Execution::Remote;
            let is_guess = self.scope.is_guess();
            if !is_guess || (finding.certain && !place.path.has_any()) {
                let finding = finding.certain_if(!is_guess);
                self.recorder.analysis.removals.push(Removal { finding, place, is_elsewhere });
            }
        }
    }

    #[cold]
    pub fn opaque(&mut self, span: Span, note: &'static str) {
        self.record(Finding::new(EffectKind::Opaque, span).noting(note));
    }

    /// Records syntax that is not followed, and what is wrong with it.
    #[cold]
    pub fn unreadable(&mut self, span: Span, why: &'a str) {
        self.record(
            Finding::new(EffectKind::Opaque, span).on(Target::Name(why.into())).noting("cannot be read"),
        );
    }

    /// Records that the unseen code behind `effect` is given `text`.
    pub fn mention(&mut self, effect: Finding<'a>, text: Partial<'a>) {
        if !text.is_empty() {
            self.record(effect.on(Target::Code { text, folders: self.state.folders }));
            self.spend(text.len() / 32, effect.span);
        }
    }
}
