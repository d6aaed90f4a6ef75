//! One effect, and the rules that are about it.

use std::borrow::Cow;

use super::entry::Entry;
use super::names::Named;
use super::path_restriction::{Restriction, Touch};
use super::rules::{Hit, RuleId, Rules};
use crate::analysis::{Analysis, Call, Cause, Finding, Target};
use crate::model::{Decision, EffectKind, Partial};
use crate::paths::{Place, Reach, lexical};

pub struct Effect<'a, 'f> {
    pub finding: &'f Finding<'a>,
    pub call: Option<&'a Call<'a>>,
    /// What rules ask about, if it has no path.
    named: Named<'a>,
    /// Every call of the request.
    pub calls: &'a [Call<'a>],
    /// The path, host or name, as a ruling shows it.
    target: Cow<'a, str>,
    restriction: Restriction,
    /// A command prints credentials, on a line that also reaches a host.
    may_leak: bool,
}

impl<'a, 'f> Effect<'a, 'f> {
    /// Looks up the strictest restriction on the finding.
    pub fn new(rules: Rules<'a>, finding: &'f Finding<'a>, analysis: &'a Analysis<'a>) -> Self {
        let kind = finding.kind;
        let call = analysis.call_of(finding);
        let named = Named {
            name: if let Target::Name(name) = finding.target { name } else { Partial::EMPTY },
            port: finding.port,
            // A program that calls a tool gives it arguments of its own.
            input: analysis.tool.filter(|_| call.is_none()).map(|tool| tool.input),
        };
        let restriction = match finding.target {
            Target::Place(place) if kind == EffectKind::Read => read_restriction(rules, finding, call, place),
            Target::Place(place) if kind.has_path() => {
                rules.restriction(Touch::Effect { kind, by_tool: is_by_tool(finding) }, place)
            }
            _ => rules.name_restriction(kind, named).into(),
        };
        let target = match finding.target {
            Target::Place(place) if place.path.surely_starts_with('/') && !place.path.has_any() => {
                lexical::normalize(place.path.encoded())
            }
            Target::Place(place) => place.path.encoded().into(),
            Target::Name(text) | Target::Because(text) => text.encoded().into(),
            Target::Consequence(text) => text.into(),
            Target::None | Target::Code { .. } | Target::Handed(_) => "".into(),
        };
        let may_leak = kind == EffectKind::Reveal && analysis.reaches_host && is_printed_by_command(finding);
        Self { finding, call, calls: &analysis.calls, named, target, restriction, may_leak }
    }

    /// The strictest restriction. It is certain only if the effect is too.
    pub fn hit(&self) -> Option<Hit> {
        self.restriction.strictest.0.map(|hit| Hit { certain: hit.certain && self.finding.certain, ..hit })
    }

    /// A ruling on it that is yet to be decided.
    pub fn entry(&self) -> Entry {
        let mut entry = Entry {
            doubt: self.restriction.doubt,
            may_leak: self.may_leak,
            ..Entry::of_effect(self.finding)
        };
        // Leaving out the very path that was asked for is no way forward.
        entry.by_pathspec &= self.restricted_path() != self.target;
        entry.searcher = self.searcher();
        entry
    }

    /// The program whose own walk of a tree met a restriction beneath its root.
    fn searcher(&self) -> Option<Box<str>> {
        let Target::Place(Place { reach: Reach::Tree(tree), .. }) = self.finding.target else { return None };
        let is_beneath =
            lexical::within(self.restricted_path(), &self.target).is_some_and(|rest| !rest.is_empty());
        let is_own_search = self.finding.kind == EffectKind::Read && tree.working_folders.is_empty();
        (is_beneath && is_own_search).then(|| self.call.map_or("", |call| call.name).into())
    }

    /// What the ruling names: the path that met its restriction, or else the effect's own target.
    pub fn target_of(&self, entry: &Entry) -> &str {
        let is_by_restriction = entry.rule.is_some() && entry.rule == self.hit().map(|hit| hit.id);
        if is_by_restriction { self.restricted_path() } else { &self.target }
    }

    fn restricted_path(&self) -> &str {
        match &self.restriction {
            Restriction { path, doubt: None, .. } if !path.is_empty() => path,
            _ => &self.target,
        }
    }

    /// Whether only a rule of the owner's allows it, and neither a built-in one nor a mode's `otherwise`.
    pub fn needs_a_rule(&self) -> bool {
        self.finding.kind.is_irreversible() || self.may_leak
    }

    /// One of these `allow` rules that covers it.
    pub fn grant(&self, rules: Rules<'a>) -> Option<RuleId> {
        let finding = self.finding;
        let by_effect = match (finding.kind, finding.target) {
            (EffectKind::Opaque, _) => return None,
            // A rule that names where files outside the workspace may be deleted has named that loss.
            (EffectKind::Destroy, Target::Place(place)) => rules
                .name_grant(EffectKind::Destroy, self.named)
                .or_else(|| rules.named_path_grant(EffectKind::Delete, place)),
            (_, Target::Place(place)) if finding.may_make_link && !rules.may_grant_link(place) => None,
            (kind, Target::Place(place)) => rules.path_grant(kind, place, is_by_tool(finding)),
            (kind, _) => rules.name_grant(kind, self.named),
        };
        // An artifact's index may hold a restriction among the grants.
        let allows = |id: &RuleId| rules.get(*id).is_some_and(|rule| rule.decision == Decision::Allow);
        by_effect.or_else(|| rules.run_grant(self.calls, self.call?, finding)).filter(allows)
    }
}

fn read_restriction(
    rules: Rules<'_>,
    finding: &Finding<'_>,
    call: Option<&Call<'_>>,
    place: Place<'_>,
) -> Restriction {
    let read = Touch::Effect { kind: EffectKind::Read, by_tool: is_by_tool(finding) };
    if finding.never_shown {
        // A program from anywhere but a system folder need not be the one that its name says.
        let loader = call.filter(|call| call.trusted).map(|call| Touch::LoadedBy(call.name));
        return rules.restriction(loader.unwrap_or(read), place);
    }
    let restriction = rules.restriction(read, place);
    if restriction.strictest.0.is_some_and(|hit| hit.certain) {
        return restriction;
    }
    rules.shown_secret(place).unwrap_or(restriction)
}

/// A variable that a word expands, as in a request's header, is in use and not on show.
fn is_printed_by_command(finding: &Finding<'_>) -> bool {
    finding.certain && (finding.call.is_some() || !matches!(finding.target, Target::Name(_)))
}

fn is_by_tool(finding: &Finding<'_>) -> bool {
    matches!(finding.cause, Cause::FileTool)
}
