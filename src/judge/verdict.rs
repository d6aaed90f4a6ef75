//! The answer to a request, and the ruling on each of its parts.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::entry::Entry;
use super::placement::Placement;
use super::rules::{Layers, RuleId};
use crate::automaton::Rule;
use crate::model::endpoint::Endpoint;
use crate::model::{Decision, EffectKind, Partial, Span};

/// What kind of thing decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ground {
    /// A fence or rule certainly matches.
    Rule,
    /// A fence, `deny` or `ask` rule may match.
    Maybe,
    /// The mode is `read only`.
    ReadOnly,
    /// The request hides what it runs.
    Opaque,
    /// No rule matches, so the mode's `otherwise` decides.
    Otherwise,
    /// The owner approved it before.
    Remembered,
    /// The request could not be judged, as with an unknown mode.
    Error,
}

/// The answer to a request: the strictest of the rulings on its effects and calls.
///
/// It serialises as the JSON that `tollgate check --json` prints.
#[derive(Clone)]
pub struct Verdict {
    pub(super) layers: Layers,
    /// The request's text, the mode's name, then the rulings' targets.
    text: String,
    mode: Range<usize>,
    entries: Vec<Entry>,
    deciding: usize,
    pub(crate) placement: Placement,
    pub(super) trial: Option<Box<Verdict>>,
    /// What to tell the owner, if it would be milder but for a project's trust having lapsed.
    pub(crate) lapse: Option<Arc<str>>,
}

impl Verdict {
    pub(crate) fn new(layers: Layers, request: &str, mode: &str) -> Self {
        let mut text = String::with_capacity(request.len() + 256);
        text.extend([request, mode]);
        Self {
            layers,
            mode: request.len()..text.len(),
            text,
            entries: Vec::with_capacity(8),
            deciding: 0,
            placement: Placement::Unplaced,
            trial: None,
            lapse: None,
        }
    }

    /// Whether the request is asked only because a look-up ran out of budget.
    #[cfg(feature = "unstable")]
    pub(crate) fn is_asked_for_budget(&self) -> bool {
        let mut refused = self.entries.iter().filter(|entry| entry.decision != Decision::Allow);
        self.decision() == Decision::Ask
            && refused.all(|entry| entry.doubt == Some(crate::paths::Doubt::Budget))
    }

    /// Drops the rulings, so that the request can be judged again.
    pub(crate) fn clear(&mut self) {
        self.text.truncate(self.mode.end);
        self.entries.clear();
        self.deciding = 0;
    }

    /// Whether some part of the command cannot work confined.
    #[cfg(feature = "cli")]
    pub(crate) fn needs_outside(&self) -> bool {
        matches!(self.placement, Placement::Outside(_))
    }

    /// Denies the request because it could not be judged.
    pub(crate) fn fail(&mut self, why: &str) {
        self.add(Entry::of_call(Span::new(0, self.mode.start)), why);
        self.trial = None;
    }

    pub(super) fn add(&mut self, mut entry: Entry, target: &str) {
        // A loop's passes repeat their rulings.
        for old in self
            .entries
            .iter()
            .rev()
            .take(16)
            .filter(|old| old.span == entry.span && self.text.get(old.target.clone()) == Some(target))
        {
            entry.target = old.target.clone();
            if entry == *old {
                return;
            }
        }
        entry.target = self.text.len()..self.text.len() + target.len();
        self.text.push_str(target);
        if self.entries.get(self.deciding).is_some_and(|deciding| entry.rank() > deciding.rank()) {
            self.deciding = self.entries.len();
        }
        self.entries.push(entry);
    }

    /// Allow, ask or deny.
    pub fn decision(&self) -> Decision {
        self.entries.get(self.deciding).map_or(Decision::Allow, |entry| entry.decision)
    }

    /// Whether the command must run confined. If so, an allow or an approval holds only for that.
    pub fn is_confined(&self) -> bool {
        matches!(self.placement, Placement::Confined) && self.decision() != Decision::Deny
    }

    /// The name of the mode in which the request was judged.
    pub fn mode(&self) -> &str {
        self.text.get(self.mode.clone()).unwrap_or_default()
    }

    /// One line that says why, safe to print.
    pub fn reason(&self) -> String {
        let reason =
            self.deciding().map_or_else(|| "nothing in it has an effect".to_owned(), |it| it.reason());
        let reason = reason + &self.placement_clause().unwrap_or_default();
        match &self.lapse {
            Some(lapse) => format!("{reason}. {lapse}"),
            None => reason,
        }
    }

    /// The request's text at `span`.
    pub(super) fn word_at(&self, span: Span) -> &str {
        self.text.get(..self.mode.start).and_then(|request| request.get(span.range())).unwrap_or_default()
    }

    pub(super) fn source_of(&self, id: RuleId) -> Option<RuleSource<'_>> {
        let layer = self.layers.get(id.layer)?;
        layer.rule(id.rule).map(|rule| RuleSource { file: layer.file(rule.origin), rule })
    }

    /// The `outside` rule that sends the command there.
    #[cfg(feature = "cli")]
    pub(crate) fn outside_rule(&self) -> Option<RuleId> {
        use super::placement::{Need, NeedCause};
        let Placement::Outside(Need { cause: NeedCause::Rule(id), .. }) = self.placement else { return None };
        Some(id)
    }

    /// The ruling that decided; `None` if the request has no effect. For an allow, it is on the gravest effect.
    /// For an ask or deny, its ground is [`Ground::Otherwise`] only if no ruling as strict has another.
    pub fn deciding(&self) -> Option<Ruling<'_>> {
        self.entries.get(self.deciding).map(|entry| Ruling { verdict: self, entry })
    }

    /// The ruling on each effect, and on each call that a `deny` or `ask` rule is about.
    pub fn rulings(&self) -> impl Iterator<Item = Ruling<'_>> {
        self.entries.iter().map(|entry| Ruling { verdict: self, entry })
    }
}

/// The ruling on one effect or call.
#[derive(Clone, Copy)]
pub struct Ruling<'v> {
    pub(super) verdict: &'v Verdict,
    pub(super) entry: &'v Entry,
}

impl<'v> Ruling<'v> {
    /// The effect; `None` for a call as a whole.
    pub fn effect(&self) -> Option<EffectKind> {
        self.entry.kind
    }

    /// The path, host, variable, tool or program, with `…` for what is not known.
    pub fn target(&self) -> Option<Cow<'v, str>> {
        let is_message = self.entry.ground == Ground::Error
            || self.entry.is_consequence
            || (self.entry.kind == Some(EffectKind::Opaque) && !self.entry.named);
        Some(self.raw_target()).filter(|target| !target.is_empty() && !is_message).map(Partial::display)
    }

    /// The target with its holes.
    pub(crate) fn raw_target(&self) -> Partial<'v> {
        Partial::new(self.verdict.text.get(self.entry.target.clone()).unwrap_or_default())
    }

    /// The host of a `network` effect, with its port if that is known.
    pub(crate) fn endpoint(&self) -> Endpoint<'v> {
        Endpoint { host: self.raw_target().encoded(), port: self.entry.port }
    }

    /// The bytes of [`Request::text`](crate::Request::text) that cause it.
    pub fn span(&self) -> Span {
        self.entry.span
    }

    /// The text at [`span`](Self::span).
    pub fn word(&self) -> &'v str {
        self.verdict.word_at(self.entry.span)
    }

    /// The decision on this part alone.
    pub fn decision(&self) -> Decision {
        self.entry.decision
    }

    /// What kind of thing decided.
    pub fn ground(&self) -> Ground {
        self.entry.ground
    }

    /// The fence or rule that decided.
    pub fn rule(&self) -> Option<RuleSource<'v>> {
        self.verdict.source_of(self.entry.rule?)
    }

    /// Which rule that is, among the policy's layers.
    #[cfg(feature = "cli")]
    pub(crate) fn rule_id(&self) -> Option<RuleId> {
        self.entry.rule
    }

    /// For an `otherwise ask`: the program and subcommands that an `allow run` could grant it by.
    pub(crate) fn grantable_command(&self) -> Option<&'v [String]> {
        self.entry.command.as_deref()
    }

    /// Whether a file tool, and not a command, has the effect.
    pub(crate) fn is_by_file_tool(&self) -> bool {
        self.entry.by_tool
    }
}

/// What a hook needs to know, to leave a call to the agent.
#[cfg(feature = "cli")]
impl Ruling<'_> {
    /// Whether it is denied only because the mode never asks.
    pub(crate) fn is_unasked(&self) -> bool {
        self.entry.unasked
    }

    /// Whether only a built-in mode allows this read or query outside the workspace. It is known only
    /// in a context that is `marking_defaults`.
    pub(crate) fn is_allowed_by_default(&self) -> bool {
        self.entry.by_default
    }

    /// Whether a `read only` mode's denial stands in front of a fence, guard or rule.
    pub(crate) fn hides_rule(&self) -> bool {
        self.entry.hides_rule
    }
}

/// A fence or rule, and where it stands.
#[derive(Clone, Copy)]
pub struct RuleSource<'v> {
    file: &'v str,
    pub(super) rule: &'v Rule,
}

impl<'v> RuleSource<'v> {
    /// The policy file.
    pub fn file(&self) -> &'v str {
        self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.rule.origin.line as usize
    }

    /// The statement, without its `because`.
    pub fn text(&self) -> &'v str {
        &self.rule.text
    }

    /// The reason that its author gave.
    pub fn because(&self) -> Option<&'v str> {
        self.rule.because.as_deref()
    }
}

impl fmt::Debug for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Verdict")
            .field("decision", &self.decision())
            .field("rulings", &self.rulings().collect::<Vec<_>>())
            .finish()
    }
}

impl fmt::Debug for Ruling<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.decision(), self.reason())
    }
}

impl fmt::Debug for RuleSource<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}:{})", self.text(), self.file(), self.line())
    }
}
