//! A ruling as a verdict keeps it, and which of two says more.

use std::ops::Range;

use super::rules::{Hit, RuleId};
use super::verdict::Ground;
use crate::analysis::{Cause, Finding, Target};
use crate::model::{Decision, EffectKind, Span};
use crate::paths::{Doubt, Reach};

#[derive(Clone, PartialEq)]
pub(super) struct Entry {
    pub kind: Option<EffectKind>,
    pub span: Span,
    /// In the verdict's text.
    pub target: Range<usize>,
    /// The port of a host, if it is known.
    pub port: Option<u16>,
    pub decision: Decision,
    pub ground: Ground,
    pub rule: Option<RuleId>,
    pub note: &'static str,
    pub doubt: Option<Doubt>,
    pub command: Option<Box<[String]>>,
    pub certain: bool,
    pub by_tool: bool,
    pub is_tree: bool,
    pub is_listing: bool,
    /// git picks the files, so a pathspec can leave one out.
    pub by_pathspec: bool,
    /// The program that meets the target in a search. A file tool's name is empty.
    pub searcher: Option<Box<str>>,
    /// The target is the file that brings the effect about.
    pub because_of_file: bool,
    /// The target says what the call loses or publishes.
    pub is_consequence: bool,
    /// Credentials are printed on a line that also reaches a host.
    pub may_leak: bool,
    /// The target is a path that unseen code names.
    pub named: bool,
    /// It would be asked, but the mode never asks.
    pub unasked: bool,
    /// Only a built-in mode allows it, and it looks outside the workspace.
    pub by_default: bool,
    /// A `read only` mode denies it, and a restriction would have applied otherwise.
    pub hides_rule: bool,
}

impl Entry {
    pub fn of_call(span: Span) -> Self {
        Self {
            kind: None,
            span,
            target: 0..0,
            port: None,
            decision: Decision::Deny,
            ground: Ground::Error,
            rule: None,
            note: "",
            doubt: None,
            command: None,
            certain: true,
            by_tool: false,
            is_tree: false,
            is_listing: false,
            by_pathspec: false,
            searcher: None,
            because_of_file: false,
            is_consequence: false,
            may_leak: false,
            named: false,
            unasked: false,
            by_default: false,
            hides_rule: false,
        }
    }

    pub fn of_effect(finding: &Finding<'_>) -> Self {
        let reach = if let Target::Place(place) = finding.target { place.reach } else { Reach::Itself };
        Self {
            kind: Some(finding.kind),
            port: finding.port,
            note: finding.note,
            certain: finding.certain,
            by_tool: matches!(finding.cause, Cause::FileTool),
            is_tree: !matches!(reach, Reach::Itself | Reach::Names | Reach::Listed(_)),
            by_pathspec: matches!(reach, Reach::Listed(_)),
            because_of_file: matches!(finding.target, Target::Because(_)),
            is_consequence: matches!(finding.target, Target::Consequence(_)),
            is_listing: matches!(reach, Reach::Names),
            ..Self::of_call(finding.span)
        }
    }

    pub fn decided(self, decision: Decision, ground: Ground) -> Self {
        Self { decision, ground, ..self }
    }

    /// A restriction decides as it says where it is certain, and asks where it only may match.
    pub fn restricted_by(self, hit: Hit) -> Self {
        let entry = Self { rule: Some(hit.id), ..self };
        if hit.certain {
            entry.decided(hit.decision, Ground::Rule)
        } else {
            entry.decided(Decision::Ask, Ground::Maybe)
        }
    }

    /// Of refusals with one decision, a rule says more than the mode, and the mode's `otherwise` least. Of
    /// allows, the gravest effect says most.
    pub fn rank(&self) -> (Decision, bool, u8, u8) {
        let telling = match self.ground {
            Ground::Error => 6,
            Ground::Rule => 5,
            Ground::Opaque => 4,
            Ground::ReadOnly if self.kind == Some(EffectKind::Opaque) => 4,
            Ground::ReadOnly | Ground::Otherwise if self.is_irreversible() && self.certain => 4,
            Ground::Maybe | Ground::Remembered => 3,
            Ground::ReadOnly => 2 + u8::from(self.certain),
            Ground::Otherwise => 1,
        };
        let gravity = if self.decision == Decision::Allow { self.gravity() } else { 0 };
        (self.decision, !self.unasked, gravity, telling)
    }

    pub fn is_irreversible(&self) -> bool {
        self.kind.is_some_and(EffectKind::is_irreversible)
    }

    /// How much harm the effect could do. Of two of one kind, a certain one is the graver.
    fn gravity(&self) -> u8 {
        let by_kind = match self.kind {
            None => 0,
            Some(EffectKind::Read) if self.is_listing => 1,
            Some(EffectKind::Read) => 2,
            Some(EffectKind::Query) => 3,
            Some(EffectKind::Env) => 4,
            Some(EffectKind::Network) => 5,
            Some(EffectKind::Write) => 6,
            Some(EffectKind::Change) => 7,
            Some(EffectKind::Tool | EffectKind::Exec) => 8,
            Some(EffectKind::Reveal) => 9,
            Some(EffectKind::Delete) => 10,
            Some(EffectKind::Opaque) => 11,
            Some(EffectKind::Publish) => 12,
            Some(EffectKind::Destroy) => 13,
        };
        2 * by_kind + u8::from(self.certain)
    }
}
