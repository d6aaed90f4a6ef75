//! The `secret` rules that a read meets. Only a file that the request names counts: no tree is searched,
//! and what is not known is no maybe.

use std::ops::ControlFlow;

use super::path_restriction::Restriction;
use super::paths::paths_of;
use super::rules::{Rules, stop_if};
use crate::automaton::Group;
use crate::model::encoding::STAR;
use crate::model::{Partial, Truth};
use crate::paths::{Case, Extent, PathPattern, Place, Reach, any_path, lexical, normal_form};

impl Rules<'_> {
    /// The rule on a secret that reading `place` would show.
    pub fn shown_secret(&self, place: Place<'_>) -> Option<Restriction> {
        if matches!(place.reach, Reach::Names) || !self.has(Group::SECRETS) {
            return None;
        }
        let mut found = None;
        let mut look_at = |path: Partial<'_>| {
            any_path(Place { path, reach: Reach::Itself }, false, self.disk, |path, extent| {
                if found.is_none() && extent == Extent::Certain {
                    found = self.secret_at(path);
                }
                found.is_some()
            })
        };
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
        found
    }

    fn secret_at(&self, path: &str) -> Option<Restriction> {
        let (folded, mut found) = (normal_form(path, Case::Folded), None);
        let _: ControlFlow<()> = self.candidates(Group::SECRETS, &folded, false, &mut |id, rule| {
            let (paths, except) = paths_of(rule, false).unwrap_or_default();
            let is_secret = self.restricting_scopes(id, paths).any(|scope| {
                let covers = |patterns: &[PathPattern], path: &str, case| {
                    patterns.iter().any(|pattern| self.covers(pattern, scope, path, case).is_certain())
                };
                covers(paths, &folded, Case::Folded)
                    && !covers(except, &normal_form(path, Case::Exact), Case::Exact)
            });
            if is_secret {
                let restriction =
                    found.insert(Restriction { path: path.to_owned(), ..Restriction::default() });
                restriction.strictest.offer(id, rule, Truth::Yes);
            }
            stop_if(is_secret)
        });
        found
    }
}
