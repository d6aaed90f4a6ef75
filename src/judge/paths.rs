//! Finding the rules that are about a path, and comparing it with their patterns.

use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::roots::Root;
use super::rules::{RuleId, Rules, Visitor};
use crate::automaton::Group;
use crate::automaton::{Access, PathQuery, Rule, Subject};
use crate::model::{Partial, Truth};
use crate::paths::{Anchor, Case, Link, PathPattern, lexical};

/// The rule's paths and exceptions, if it is about this sort of effect.
pub fn paths_of(rule: &Rule, by_tool: bool) -> Option<(&[PathPattern], &[PathPattern])> {
    match &rule.subject {
        Subject::Paths { access, paths, except, .. } if by_tool || *access != Access::Edit => {
            Some((paths, except))
        }
        _ => None,
    }
}

/// What `./` is taken to mean in one comparison.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// The workspace and the other worktrees of its repository. Grants are read only in this way.
    Repository,
    /// A folder that counts only for restrictions.
    Only(&'a Root),
}

impl<'a> Rules<'a> {
    /// Each way in which `./` is read where these patterns of a rule restrict.
    pub fn restricting_scopes(
        &self,
        rule: RuleId,
        patterns: &[PathPattern],
    ) -> impl Iterator<Item = Scope<'a>> + use<'a> {
        let (mut claimed, mut outer): (&[Root], &[Root]) = (&[], &[]);
        if patterns.iter().any(|pattern| pattern.anchor == Anchor::Workspace) {
            let others = self.surroundings.other_roots();
            claimed = &others.claimed;
            if !self.layers.get(rule.layer).is_some_and(|layer| layer.is_project) {
                outer = &others.outer;
            }
        }
        [Scope::Repository].into_iter().chain(claimed.iter().chain(outer).map(Scope::Only))
    }

    /// Gives `visit` the rules that could cover the folded `path`, and with `beneath` those that could
    /// cover something under it, until it breaks.
    pub fn candidates(
        &self,
        group: Group,
        path: &str,
        beneath: bool,
        visit: &mut Visitor<'_, 'a>,
    ) -> ControlFlow<()> {
        let mut starts = SmallVec::<[(Anchor, &str); 5]>::new();
        let mut start_from = |anchor, root: &Root| {
            let folder = root.folder(Case::Folded);
            match lexical::within(path, folder) {
                Some(rest) => starts.push((anchor, rest)),
                None if beneath
                    && lexical::within(folder, path).is_some()
                    && !starts.contains(&(anchor, "")) =>
                {
                    starts.push((anchor, ""));
                }
                None => {}
            }
        };
        for anchor in [Anchor::Workspace, Anchor::Home, Anchor::Root] {
            self.surroundings.roots(anchor).iter().for_each(|root| start_from(anchor, root));
        }
        if self.is_about_workspace(group) {
            self.surroundings.other_roots().all().for_each(|root| start_from(Anchor::Workspace, root));
        }
        let names = if group.is_of_grants() { path } else { self.surroundings.names_to_look_up(path) };
        let query = PathQuery { names, starts: &starts, beneath };
        self.visit(group, |rules, visit| rules.for_path(&query, visit), visit)
    }

    /// The folders from which the pattern is compared with `path`, which is in the form that `case` asks for.
    fn starts<'s>(
        &'s self,
        pattern: &'s PathPattern,
        scope: Scope<'s>,
        path: &'s str,
        case: Case,
    ) -> impl Iterator<Item = &'s str> {
        let (own, worktrees): (&[Root], &[Root]) = match (pattern.anchor, scope) {
            (Anchor::Workspace, Scope::Only(root)) => (std::slice::from_ref(root), &[]),
            (Anchor::Workspace, Scope::Repository) => {
                (self.surroundings.roots(Anchor::Workspace), &self.surroundings.other_roots().worktrees)
            }
            (anchor, _) => (self.surroundings.roots(anchor), &[]),
        };
        // For an agent that was started in `.claude/worktrees/a`, the main checkout's `./.claude` is not
        // every file that it works on.
        let swallows_workspace = move |folder: &str| {
            self.surroundings.folders(Anchor::Workspace, case).any(|workspace| {
                lexical::within(path, workspace).is_some()
                    && lexical::within(workspace, folder)
                        .is_some_and(|way| pattern.covers(way, case).is_certain())
            })
        };
        let worktrees = worktrees.iter().map(move |root| root.folder(case));
        own.iter()
            .map(move |root| root.folder(case))
            .chain(worktrees.filter(move |folder| !swallows_workspace(folder)))
    }

    /// Compares the pattern with `path`, which is in the form that `case` asks for, from each folder that
    /// its anchor stands for. `compare` is given the pattern and the path from there.
    fn relative(
        &self,
        pattern: &PathPattern,
        scope: Scope<'_>,
        path: &str,
        case: Case,
        compare: impl Fn(&PathPattern, &str) -> Truth,
    ) -> Truth {
        Truth::any(self.starts(pattern, scope, path, case).map(|folder| {
            match lexical::within(path, folder) {
                Some(rest) => compare(pattern, rest),
                // A hole may stand for part of the anchor's own path.
                None if !Partial::new(path).is_known()
                    && folder.starts_with(Partial::new(path).known_prefix()) =>
                {
                    compare(&rooted(folder, &pattern.components), path)
                }
                None => Truth::No,
            }
        }))
    }

    pub fn covers(&self, pattern: &PathPattern, scope: Scope<'_>, path: &str, case: Case) -> Truth {
        self.relative(pattern, scope, path, case, |pattern, rest| pattern.covers(rest, case))
    }

    /// Whether the pattern could cover the folded `path`, or with `beneath` something under it.
    pub fn may_touch(&self, pattern: &PathPattern, scope: Scope<'_>, path: &str, beneath: bool) -> bool {
        if !beneath {
            return self.covers(pattern, scope, path, Case::Folded).is_possible();
        }
        let reaches =
            |pattern: &PathPattern, rest: &str| pattern.may_reach_beneath(rest, Case::Folded).into();
        let mut folders = self.starts(pattern, scope, path, Case::Folded);
        self.relative(pattern, scope, path, Case::Folded, reaches).is_possible()
            || folders.any(|folder| lexical::within(folder, path).is_some())
    }

    /// Whether one of a rule's patterns could do so in any folder where they restrict.
    pub fn may_restrict(&self, rule: RuleId, patterns: &[PathPattern], path: &str, beneath: bool) -> bool {
        let mut scopes = self.restricting_scopes(rule, patterns);
        scopes.any(|scope| patterns.iter().any(|pattern| self.may_touch(pattern, scope, path, beneath)))
    }

    /// Whether the pattern names a place that a variable can move. `~` and `/` are more than such a place.
    pub fn follows_moves(&self, pattern: &PathPattern) -> bool {
        let mut homes = self.surroundings.folders(Anchor::Home, Case::Folded);
        !homes.any(|home| self.covers(pattern, Scope::Repository, home, Case::Folded).is_possible())
    }

    /// Whether the alias's real place may be what a hole in the folded `path` stands for or, with
    /// `beneath`, lie under it.
    pub fn may_hold(&self, alias: &Link, path: &str, beneath: bool) -> bool {
        lexical::within(&alias.real, known_folder(path)).is_some()
            && self.may_touch(&rooted(&alias.real, &[]), Scope::Repository, path, beneath)
    }
}

/// The path by the alias's name, if it lies in the alias's real place.
pub fn respelled(alias: &Link, path: &str, folded: &str) -> Option<String> {
    if lexical::within(folded, &alias.real)?.is_empty() {
        return Some(alias.named.clone());
    }
    let depth = alias.real.trim_end_matches('/').matches('/').count();
    Some(lexical::join(&alias.named, path.splitn(depth + 2, '/').last()?))
}

/// The folder in which the path's first hole lies, or the whole path.
pub fn known_folder(path: &str) -> &str {
    if Partial::new(path).is_known() {
        path
    } else {
        Partial::new(path)
            .known_prefix()
            .rsplit_once('/')
            .map(|(folder, _)| folder)
            .filter(|folder| !folder.is_empty())
            .unwrap_or("/")
    }
}

fn rooted(folder: &str, rest: &[String]) -> PathPattern {
    let components = folder.split('/').filter(|name| !name.is_empty()).map(str::to_owned);
    PathPattern::new(Anchor::Root, components.chain(rest.iter().cloned()).collect())
}
