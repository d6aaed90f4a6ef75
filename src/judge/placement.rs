//! Where a command runs: confined, or outside because some part of it needs what the kernel would refuse.
//!
//! A line is first judged as if it were confined. If that notes a [`Need`], it is judged again as it would
//! run outside, where `allow confined` grants nothing and settles no doubt.

use std::sync::Arc;

use super::effect::Effect;
use super::names::Named;
use super::order::Judge;
use super::path_restriction::Touch;
use super::paths::{Scope, known_folder};
use super::rules::{RuleId, Rules};
use crate::analysis::{Call, Finding, Target};
use crate::automaton::{Names, Side, Subject};
use crate::model::{Decision, EffectKind, Partial, Span};
use crate::paths::{Anchor, Case, PathPattern, Place, Reach, any_path, lexical, normal_form};

/// Where a command runs.
#[derive(Clone, Debug, Default)]
pub enum Placement {
    /// The mode does not confine, or the request is no command.
    #[default]
    Unplaced,
    Confined,
    Outside(Need),
    /// It needs nothing from outside, but cannot be confined here for this reason.
    Unconfinable(Arc<str>),
}

/// The first part of a line that needs the outside.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    pub span: Span,
    pub cause: NeedCause,
}

#[derive(Clone, Copy, Debug)]
pub enum NeedCause {
    /// An `outside` rule.
    Rule(RuleId),
    /// An effect, which this describes as the rest of a sentence.
    Effect(&'static str),
}

impl<'a> Judge<'a, '_> {
    pub(super) fn place_call(&mut self, call: &Call<'a>) {
        if self.is_placing()
            && let Some(id) = self.rules.placing_rule(call, Side::Outside)
        {
            self.verdict.placement = Placement::Outside(Need { span: call.span, cause: NeedCause::Rule(id) });
        }
    }

    pub(super) fn place_effect(&mut self, effect: &Effect<'a, '_>) {
        if self.is_placing()
            && let Some(what) = self.need_of(effect)
        {
            let span = effect.call.map_or(effect.finding.span, |call| call.span);
            self.verdict.placement = Placement::Outside(Need { span, cause: NeedCause::Effect(what) });
        }
    }

    /// Confined code can write to a folder on `PATH`, such as a virtual environment's. So in a line that runs
    /// outside, a program that is found there is code that was not seen. So is the shell that reads the line.
    pub(super) fn planted_programs(&self, calls: &[Call<'a>]) -> Vec<Finding<'a>> {
        if !matches!(self.verdict.placement, Placement::Outside(_)) || self.restrictions_only {
            return Vec::new();
        }
        let rules = self.rules;
        let path = rules.surroundings.variable("PATH").unwrap_or_default();
        let workspace = rules.surroundings.folders(Anchor::Workspace, Case::Exact).next().unwrap_or("/");
        let folders = path.split_terminator(':').map(|folder| lexical::absolute(workspace, folder));
        let open: Vec<_> = folders.filter(|folder| rules.is_opened(&lexical::normalize(folder))).collect();
        let is_there =
            |name| open.iter().any(|folder| rules.disk.kind(&lexical::join(folder, name)) != Ok(None));
        // tollgate's own binary is guarded.
        let is_planted = |call: &&Call<'a>| {
            call.trusted
                && call.certain
                && call.name != "tollgate"
                && (is_there(call.word) || is_there("bash"))
        };
        let note = "may start a program from a folder on PATH that confined code can write to";
        let unseen = |call: &Call<'a>| Finding::new(EffectKind::Exec, call.span).noting(note);
        calls.iter().filter(is_planted).map(unseen).collect()
    }

    fn is_placing(&self) -> bool {
        matches!(self.verdict.placement, Placement::Confined) && !self.restrictions_only
    }

    /// What the effect needs that a confined command lacks.
    fn need_of(&self, effect: &Effect<'a, '_>) -> Option<&'static str> {
        let (rules, finding) = (self.rules, effect.finding);
        // Nobody is asked while a command runs, so a plan refuses what an `ask` rule is about.
        if let Some(hit) = effect.hit().filter(|hit| hit.certain && hit.decision == Decision::Ask)
            && rules.get(hit.id).is_some_and(|rule| rule.subject.is_enforced())
        {
            return Some("touches what a confined command cannot");
        }
        match (finding.kind, finding.target) {
            (EffectKind::Query | EffectKind::Change, _) if self.inside_rule(effect).is_none() => {
                Some("needs a service or the machine itself")
            }
            (EffectKind::Publish, _) => Some("needs a service"),
            (EffectKind::Reveal, _) if finding.certain => Some("needs credentials"),
            (EffectKind::Read, Target::Place(place)) if finding.never_shown && rules.is_hidden(place) => {
                Some("needs credentials")
            }
            (EffectKind::Network, _) if !is_possible_socket(finding) && !self.is_reachable(finding) => {
                Some("needs a host that no rule allows")
            }
            (EffectKind::Write | EffectKind::Delete, Target::Place(place)) if !rules.is_writable(place) => {
                Some("changes a folder that no rule opens")
            }
            _ => None,
        }
    }

    fn inside_rule(&self, effect: &Effect<'a, '_>) -> Option<RuleId> {
        self.rules.placing_rule(effect.call?, Side::Inside)
    }

    fn is_reachable(&self, finding: &Finding<'a>) -> bool {
        let host = if let Target::Name(host) = finding.target { host } else { Partial::EMPTY };
        let grants = |rules: Rules<'a>| {
            rules
                .name_grant(EffectKind::Network, Named { name: host, port: finding.port, input: None })
                .is_some()
        };
        grants(self.rules) || grants(Rules { layers: self.remembered.rules, ..self.rules })
    }

    /// The rule that allows the effect because the line runs confined.
    pub(super) fn confined_grant(&self, effect: &Effect<'a, '_>) -> Option<RuleId> {
        let confinement = self.rules.confinement?;
        match effect.finding.kind {
            EffectKind::Query | EffectKind::Change => self.inside_rule(effect),
            EffectKind::Read | EffectKind::Write | EffectKind::Delete => Some(confinement),
            EffectKind::Exec | EffectKind::Env | EffectKind::Reveal => Some(confinement),
            EffectKind::Network if is_possible_socket(effect.finding) => Some(confinement),
            EffectKind::Network | EffectKind::Tool | EffectKind::Opaque => None,
            EffectKind::Destroy | EffectKind::Publish => None,
        }
    }

    /// Whether the call is `tollgate outside`, around a command that one of the owner's `outside` rules names.
    pub(super) fn is_let_outside(&self, call: &Call<'a>, next: Option<&Call<'a>>) -> bool {
        let owners = Rules { skips_built_in: true, ..self.rules };
        let is_wrapped =
            |next: &&Call<'a>| call.args.get(3).is_some_and(|word| word.span.start() == next.span.start());
        call.name == "tollgate"
            && call.reading.is_some_and(|reading| reading.commands[..] == ["outside"])
            && next.filter(is_wrapped).is_some_and(|next| owners.placing_rule(next, Side::Outside).is_some())
    }
}

impl Rules<'_> {
    fn is_hidden(&self, place: Place<'_>) -> bool {
        let read = self.restriction(Touch::Effect { kind: EffectKind::Read, by_tool: false }, place);
        read.strictest.0.is_some_and(|hit| hit.certain)
    }

    /// Whether all that is known of the place lies where a confined command can write.
    fn is_writable(&self, place: Place<'_>) -> bool {
        if !place.path.surely_starts_with('/') {
            return true;
        }
        let place = if place.path.has_any() {
            Place { path: known_folder(place.path.encoded()).into(), reach: Reach::Itself }
        } else {
            place
        };
        // The root stands for a path of which nothing is known.
        !any_path(place, true, self.disk, |path, _| path != "/" && !self.is_opened(path))
    }

    fn is_opened(&self, path: &str) -> bool {
        let workspace = PathPattern::new(Anchor::Workspace, Vec::new());
        self.covers(&workspace, Scope::Repository, &normal_form(path, Case::Exact), Case::Exact).is_certain()
            || self.is_temporary(path)
            || self.built_in_table("CONFINED_DEVICES").iter().any(|device| device == path)
            || self.is_opened_by_rule(path)
    }

    /// The home folder is never temporary, wherever it lies.
    fn is_temporary(&self, path: &str) -> bool {
        let named = self.surroundings.variable("TMPDIR").filter(|folder| folder.starts_with('/'));
        let mut folders = self.built_in_table("CONFINED_TEMPORARY_FOLDERS").iter().chain(&named);
        folders.any(|folder| lexical::within(path, &lexical::normalize(folder)).is_some())
            && self
                .surroundings
                .folders(Anchor::Home, Case::Exact)
                .all(|home| lexical::within(path, home).is_none())
    }

    /// A plan opens only what exists, so the rule must cover the nearest folder that does.
    fn is_opened_by_rule(&self, path: &str) -> bool {
        let exists = |path: &&str| !self.disk.is_present() || self.disk.kind(path) != Ok(None);
        let known = known_folder(path);
        let nearest = std::iter::once(known).chain(lexical::ancestors(known)).find(exists).unwrap_or("/");
        self.path_grant(EffectKind::Write, Place { path: nearest.into(), reach: Reach::Itself }, false)
            .is_some()
    }

    fn built_in_table(&self, name: &str) -> &[String] {
        Names::new(self.layers).built_in_table(name).unwrap_or_default()
    }
}

/// Whether the kernel holds a confined command to the rule, so that a mere doubt about `place` needs no question.
///
/// `**/` is sought only in some folders. So a doubt stays where a read shows the name, or takes in a tree that
/// was too large to look through.
pub(super) fn settles_doubt(
    subject: &Subject,
    touch: Touch<'_>,
    place: Place<'_>,
    is_past_budget: bool,
) -> bool {
    let Subject::Paths { paths, .. } = subject else { return false };
    let only_changes = matches!(touch, Touch::Effect { kind: EffectKind::Write | EffectKind::Delete, .. });
    let last_names = place.path.known_suffix().split_once('/').map_or("", |(_, names)| names);
    let may_escape = |pattern: &PathPattern| {
        pattern.anchor == Anchor::Anywhere
            && (is_past_budget
                || pattern.covers(&normal_form(last_names, Case::Folded), Case::Folded).is_certain())
    };
    subject.is_enforced() && (only_changes || !paths.iter().any(may_escape))
}

/// A redirection to a file that is not known may open one of bash's `/dev/tcp/HOST/PORT`.
fn is_possible_socket(finding: &Finding<'_>) -> bool {
    !finding.certain && finding.call.is_none()
}
