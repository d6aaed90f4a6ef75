//! The `secret` rules that a read meets. Only a file that the request names counts: no tree is searched,
//! and what is not known is no maybe.

use std::ops::ControlFlow;

use super::path_restriction::Restriction;
use super::paths::paths_of;
use super::rules::{Rules, stop_if};
use crate::automaton::Group;
use crate::model::encoding::STAR;
use crate::model::{Partial, Truth};
use crate::paths::{Case, Extent, PathPattern, Place, Reach, Watcher, lexical, normal_form, survey};

impl Rules<'_> {
    /// The rule on a secret that reading `place` would show.
    pub fn shown_secret(&self, place: Place<'_>) -> Option<Restriction> {
        if matches!(place.reach, Reach::Names) || !self.has(Group::SECRETS) {
            return None;
        }
        let mut watcher = Secrets { rules: self, found: None };
        let mut look_at =
            |path: Partial<'_>| survey(Place { path, reach: Reach::Itself }, false, self.disk, &mut watcher);
        look_at(place.path);
        // With no disk to list, a glob stands for the shortest name that it matches.
        if !self.disk.is_present() && place.path.has_glob() {
            look_at(Partial::new(&place.path.encoded().replace(STAR, "")));
        }
        // So does the glob by which a program picks the files of a tree, as in `find -name '.env*'`.
        if let Reach::Tree(tree) = place.reach {
            for name in tree.filter.picked_names() {
                look_at(Partial::new(&lexical::join(place.path.encoded(), &name)));
            }
        }
        watcher.found
    }
}

struct Secrets<'r, 'a> {
    rules: &'r Rules<'a>,
    found: Option<Restriction>,
}

impl Watcher for Secrets<'_, '_> {
    fn see(&mut self, path: &str, extent: Extent) -> ControlFlow<()> {
        if extent != Extent::Certain || self.found.is_some() {
            return ControlFlow::Continue(());
        }
        let (rules, folded) = (self.rules, normal_form(path, Case::Folded));
        rules.candidates(Group::SECRETS, &folded, false, &mut |id, rule| {
            let (paths, except) = paths_of(rule, false).unwrap_or_default();
            let is_secret = rules.restricting_scopes(id, paths).any(|scope| {
                let covers = |patterns: &[PathPattern], path: &str, case| {
                    patterns.iter().any(|pattern| rules.covers(pattern, scope, path, case).is_certain())
                };
                covers(paths, &folded, Case::Folded)
                    && !covers(except, &normal_form(path, Case::Exact), Case::Exact)
            });
            if is_secret {
                let found =
                    self.found.insert(Restriction { path: path.to_owned(), ..Restriction::default() });
                found.strictest.offer(id, rule, Truth::Yes);
            }
            stop_if(is_secret)
        })
    }

    fn cares_beneath(&mut self, _: &str) -> bool {
        false
    }
}
