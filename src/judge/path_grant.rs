//! Whether `allow` rules cover all of an effect's paths.

use std::ops::ControlFlow;

use super::paths::{Scope, paths_of, respelled};
use super::rules::{RuleId, Rules, stop_if};
use crate::automaton::Group;
use crate::automaton::{Rule, RuleSet};
use crate::model::{EffectKind, Partial};
use crate::paths::{Case, Extent, PathPattern, Place, Reach, Watcher, lexical, normal_form, survey};

impl Rules<'_> {
    /// An `allow` rule for the effect, if such rules cover every path that `place` touches.
    pub fn path_grant(&self, kind: EffectKind, place: Place<'_>, by_tool: bool) -> Option<RuleId> {
        let group = Group::grants(kind);
        let is_unlimited = |rule: &Rule| matches!(paths_of(rule, by_tool), Some(([], [])));
        if let Some(id) = self.find(group, RuleSet::unlimited, is_unlimited) {
            return Some(id);
        }
        // Without any rule that could grant it, the disk need not be looked at.
        self.find(group, RuleSet::all, |rule| paths_of(rule, by_tool).is_some())?;
        Granting { by_tool, ..Granting::new(self, kind, place) }.find(place)
    }

    /// The same, by rules that name their paths.
    pub fn named_path_grant(&self, kind: EffectKind, place: Place<'_>) -> Option<RuleId> {
        Granting { needs_paths: true, ..Granting::new(self, kind, place) }.find(place)
    }

    /// Whether a rule lets a command or a file tool write to this very spelling of a path.
    pub(super) fn grants_write_as_named(&self, path: &str) -> bool {
        let place = Place { path: Partial::new(path), reach: Reach::Itself };
        Granting { by_tool: true, ..Granting::new(self, EffectKind::Write, place) }
            .rule_for(path, false)
            .is_some()
    }
}

struct Granting<'r, 'a> {
    rules: &'r Rules<'a>,
    kind: EffectKind,
    group: Group,
    by_tool: bool,
    is_tree: bool,
    needs_paths: bool,
    named: Partial<'r>,
    granted: Option<RuleId>,
    refused: bool,
}

impl<'r, 'a> Granting<'r, 'a> {
    fn new(rules: &'r Rules<'a>, kind: EffectKind, place: Place<'r>) -> Self {
        Self {
            rules,
            kind,
            group: Group::grants(kind),
            by_tool: false,
            is_tree: !matches!(place.reach, Reach::Itself | Reach::Names),
            needs_paths: false,
            named: place.path,
            granted: None,
            refused: false,
        }
    }

    fn find(mut self, place: Place<'_>) -> Option<RuleId> {
        survey(place, true, self.rules.disk, &mut self);
        self.granted.filter(|_| !self.refused)
    }

    /// A rule that covers one spelling of a path.
    fn rule_for(&self, path: &str, beneath: bool) -> Option<RuleId> {
        let (rules, mut found) = (self.rules, None);
        let (exact, folded) = (normal_form(path, Case::Exact), normal_form(path, Case::Folded));
        let _: ControlFlow<()> = rules.candidates(self.group, &folded, false, &mut |id, rule| {
            let grants = paths_of(rule, self.by_tool).is_some_and(|(paths, except)| {
                ((paths.is_empty() && !self.needs_paths)
                    || paths.iter().any(|pattern| {
                        rules.covers(pattern, Scope::Repository, &exact, Case::Exact).is_certain()
                    }))
                    && !rules.may_restrict(id, except, &folded, beneath)
                    && !self.excepts_moved(except, &folded, beneath)
            });
            found = grants.then_some(id);
            stop_if(grants)
        });
        found
    }

    /// Whether one of a grant's exceptions names a place that a variable has moved to the folded `path`.
    fn excepts_moved(&self, except: &[PathPattern], path: &str, beneath: bool) -> bool {
        let rules = self.rules;
        except.iter().filter(|pattern| rules.follows_moves(pattern)).any(|pattern| {
            let touches = |usual: &str, beneath| {
                rules.may_touch(pattern, Scope::Repository, &normal_form(usual, Case::Folded), beneath)
            };
            let moved = &rules.surroundings.aliases(Group::restrictions(self.kind), self.by_tool).moved;
            moved.iter().any(|alias| match respelled(alias, path, path) {
                Some(usual) => touches(&usual, beneath),
                None => rules.may_hold(alias, path, beneath) && touches(&alias.named, true),
            })
        })
    }

    /// The rule that covered the path as it was named, if its own folder is a link to where `real` lies.
    fn rule_through_link(&self, real: &str, beneath: bool) -> Option<RuleId> {
        let (rules, id) = (self.rules, self.granted?);
        let (paths, except) = paths_of(rules.get(id)?, self.by_tool)?;
        if rules.may_restrict(id, except, &normal_form(real, Case::Folded), beneath) {
            return None;
        }
        let named = lexical::normalize(self.named.encoded());
        let named = normal_form(&named, Case::Exact);
        let used = |pattern: &&PathPattern| {
            rules.covers(pattern, Scope::Repository, &named, Case::Exact).is_certain()
        };
        let link = paths.iter().filter(used).find_map(|pattern| rules.owners_link(pattern))?;
        let named = lexical::join(&link.named, lexical::within(real, &link.real)?);
        self.rule_for(&lexical::normalize(&named), beneath)
    }
}

impl Watcher for Granting<'_, '_> {
    fn see(&mut self, path: &str, extent: Extent) -> ControlFlow<()> {
        let beneath = self.is_tree || matches!(extent, Extent::Beneath(_));
        match self.rule_for(path, beneath).or_else(|| self.rule_through_link(path, beneath)) {
            Some(id) => _ = self.granted.get_or_insert(id),
            None => self.refused = true,
        }
        stop_if(self.refused)
    }

    fn cares_beneath(&mut self, _: &str) -> bool {
        false
    }
}
