//! Comparing what an effect touches with the rules about paths.

use std::cell::Cell;
use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::rules::{RuleId, Rules, Strictest, Visitor, has_many_suffixes, stop_if, suffixes};
use crate::automaton::filing::Group;
use crate::automaton::{Access, Rule, Subject};
use crate::model::{EffectKind, Truth, partial, search};
use crate::paths::{
    Anchor, Case, Doubt, Extent, Link, PathPattern, Place, Reach, Watcher, lexical, normal_form, survey,
};

/// The strictest rule on a place, the path that met it, and why that is not certain.
#[derive(Default)]
pub struct Restriction {
    pub strictest: Strictest,
    pub path: String,
    pub doubt: Option<Doubt>,
}

/// The rule's paths and exceptions, if it is about this sort of effect.
fn paths_of(rule: &Rule, by_tool: bool) -> Option<(&[PathPattern], &[PathPattern])> {
    match &rule.subject {
        Subject::Paths { access, paths, except } if by_tool || *access != Access::Edit => {
            Some((paths, except))
        }
        _ => None,
    }
}

impl<'a> Rules<'a> {
    /// Gives `visit` the rules that could cover the folded `path`, and with `beneath` those that could
    /// cover something under it, until it breaks.
    fn candidates(
        &self,
        group: Group,
        path: &str,
        beneath: bool,
        visit: &mut Visitor<'_, 'a>,
    ) -> ControlFlow<()> {
        let mut starts = SmallVec::<[(Anchor, &str); 5]>::new();
        for (anchor, folder) in self.surroundings.anchored_folders() {
            match lexical::within(path, folder) {
                Some(rest) => starts.push((anchor, rest)),
                None if beneath && lexical::within(folder, path).is_some() => starts.push((anchor, "")),
                None => {}
            }
        }
        for layer in self.layers_with(group) {
            let filed = &layer.1.filed;
            let mut under = |key| self.visit_filed(layer, key, visit);
            if filed.may_have_general(group) {
                under(group.general())?;
            }
            for &(anchor, mut rest) in &starts {
                if !filed.has_anchor(group, anchor) || !filed.may_open_with(anchor, rest) {
                    continue;
                }
                let mut key = group.path(anchor);
                under(key)?;
                // Each folder on the way to a filed path is filed too, so most paths leave the index at once.
                while !rest.is_empty() && layer.1.has_filed(Group::beneath(key)) {
                    let name;
                    (name, rest) = search::split_at_first(rest, b'/').unwrap_or((rest, ""));
                    if !name.is_empty() {
                        key = key.with(name);
                        under(key)?;
                    }
                }
                if beneath {
                    under(Group::beneath(key))?;
                }
            }
            if !filed.has_anchor(group, Anchor::Anywhere) {
                continue;
            }
            if beneath || has_many_suffixes(path) {
                under(Group::beneath(group.path(Anchor::Anywhere)))?;
                continue;
            }
            under(group.path(Anchor::Anywhere))?;
            let may_be_filed = |name: &&str| filed.may_open_with(Anchor::Anywhere, name);
            for name in lexical::names(path).filter(|name| !name.is_empty()) {
                if may_be_filed(&name) {
                    under(group.component(name))?;
                }
                suffixes(name).filter(may_be_filed).try_for_each(|suffix| under(group.suffix(suffix)))?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Compares the pattern with `path`, which is in the form that `case` asks for, from each folder that
    /// its anchor stands for. `compare` is given the pattern and the path from there.
    fn relative(
        &self,
        pattern: &PathPattern,
        path: &str,
        case: Case,
        compare: impl Fn(&PathPattern, &str) -> Truth,
    ) -> Truth {
        Truth::any(self.surroundings.folders(pattern.anchor, case).map(|folder| {
            match lexical::within(path, folder) {
                Some(rest) => compare(pattern, rest),
                // A hole may stand for part of the anchor's own path.
                None if !partial::is_known(path) && folder.starts_with(partial::known_prefix(path)) => {
                    compare(&rooted(folder, &pattern.components), path)
                }
                None => Truth::No,
            }
        }))
    }

    fn covers(&self, pattern: &PathPattern, path: &str, case: Case) -> Truth {
        self.relative(pattern, path, case, |pattern, rest| pattern.covers(rest, case))
    }

    /// Whether the pattern could cover the folded `path`, or with `beneath` something under it.
    fn may_touch(&self, pattern: &PathPattern, path: &str, beneath: bool) -> bool {
        if !beneath {
            return self.covers(pattern, path, Case::Folded).is_possible();
        }
        let reaches =
            |pattern: &PathPattern, rest: &str| pattern.may_reach_beneath(rest, Case::Folded).into();
        let mut folders = self.surroundings.folders(pattern.anchor, Case::Folded);
        self.relative(pattern, path, Case::Folded, reaches).is_possible()
            || folders.any(|folder| lexical::within(folder, path).is_some())
    }

    /// The strictest fence, `deny` or `ask` rule of `group` on anything that `place` touches. With
    /// `named_only`, what is merely unknown does not count.
    pub fn restriction(
        &self,
        group: Group,
        place: Place<'_>,
        creates: bool,
        by_tool: bool,
        named_only: bool,
    ) -> Restriction {
        let mut watcher = Restricting {
            rules: self,
            group,
            by_tool,
            named_only,
            links: &[],
            found: Restriction::default(),
        };
        if self.has(group) {
            watcher.links = self.surroundings.links(group, self.layers, self.disk.file_system());
            survey(place, creates, self.disk, &mut watcher);
        }
        watcher.found
    }

    /// An `allow` rule for the effect, if such rules cover every path that `place` touches.
    pub fn path_grant(&self, kind: EffectKind, place: Place<'_>, by_tool: bool) -> Option<RuleId> {
        let group = Group::effect(kind, true);
        let is_unlimited = |(_, rule): &(RuleId, &Rule)| matches!(paths_of(rule, by_tool), Some(([], [])));
        if let Some((id, _)) =
            self.layers_with(group).flat_map(|layer| self.filed(layer, group.general())).find(is_unlimited)
        {
            return Some(id);
        }
        if self
            .layers_with(group)
            .all(|layer| self.filed(layer, group.all()).all(|(_, rule)| paths_of(rule, by_tool).is_none()))
        {
            return None;
        }
        let is_tree = !matches!(place.reach, Reach::Itself | Reach::Names);
        let mut watcher = Granting { rules: self, group, by_tool, is_tree, granted: None, refused: false };
        survey(place, true, self.disk, &mut watcher);
        watcher.granted.filter(|_| !watcher.refused)
    }
}

fn rooted(folder: &str, rest: &[String]) -> PathPattern {
    let components = folder.split('/').filter(|name| !name.is_empty()).map(str::to_owned);
    PathPattern::new(Anchor::Root, components.chain(rest.iter().cloned()).collect())
}

/// The folder in which the path's first hole lies, or the whole path.
fn known_folder(path: &str) -> &str {
    if partial::is_known(path) {
        path
    } else {
        partial::known_prefix(path)
            .rsplit_once('/')
            .map(|(folder, _)| folder)
            .filter(|folder| !folder.is_empty())
            .unwrap_or("/")
    }
}

struct Restricting<'r, 'a> {
    rules: &'r Rules<'a>,
    group: Group,
    by_tool: bool,
    named_only: bool,
    links: &'r [Link],
    found: Restriction,
}

impl Restricting<'_, '_> {
    /// Gives `meet` each rule that matches one spelling of a path, or may, until it breaks.
    fn matches(
        &self,
        path: &str,
        beneath: bool,
        meet: &mut dyn FnMut(RuleId, &Rule, Truth) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (rules, folded) = (self.rules, normal_form(path, Case::Folded));
        let has_holes = !partial::is_known(path);
        let has_met = Cell::new(false);
        let mut visit = |id, rule: &Rule| {
            let Some((paths, except)) = paths_of(rule, self.by_tool) else {
                return ControlFlow::Continue(());
            };
            let covers = match paths {
                [] => Truth::Yes,
                _ if beneath => Truth::Maybe
                    .and(paths.iter().any(|pattern| rules.may_touch(pattern, &folded, true)).into()),
                _ => Truth::any(paths.iter().map(|pattern| rules.covers(pattern, &folded, Case::Folded))),
            };
            let is_lifted = || {
                except.iter().any(|pattern| {
                    rules.covers(pattern, &normal_form(path, Case::Exact), Case::Exact).is_certain()
                })
            };
            if covers == Truth::No || is_lifted() {
                return ControlFlow::Continue(());
            }
            has_met.set(true);
            let may_be_lifted = (beneath || has_holes) && !except.is_empty();
            meet(id, rule, covers.and(Truth::yes_or_maybe(!may_be_lifted)))
        };
        if beneath {
            return rules.candidates(self.group, known_folder(&folded), true, &mut visit);
        }
        rules.candidates(self.group, &folded, false, &mut visit)?;
        let mut outcome = ControlFlow::Continue(());
        // The rules that only a hole can reach are at most a maybe, so one of them is enough.
        if has_holes && !has_met.get() {
            let _: ControlFlow<()> =
                rules.candidates(self.group, known_folder(&folded), true, &mut |id, rule| {
                    outcome = visit(id, rule);
                    stop_if(has_met.get())
                });
        }
        outcome
    }

    /// The same for every spelling that the rules' own links give the path.
    fn matches_any(
        &self,
        path: &str,
        beneath: bool,
        meet: &mut dyn FnMut(RuleId, &Rule, Truth) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.matches(path, beneath, meet)?;
        if self.links.is_empty() {
            return ControlFlow::Continue(());
        }
        let folded = normal_form(path, Case::Folded);
        for link in self.links {
            if lexical::within(&folded, &link.real).is_some() {
                let rest = path
                    .splitn(link.real.trim_end_matches('/').matches('/').count() + 2, '/')
                    .last()
                    .filter(|_| folded != link.real);
                self.matches(&lexical::join(&link.named, rest.unwrap_or_default()), beneath, meet)?;
            } else if lexical::within(&link.real, known_folder(&folded)).is_some()
                && self.rules.may_touch(&rooted(&link.real, &[]), &folded, beneath)
            {
                self.matches(&link.named, true, &mut |id, rule, _| meet(id, rule, Truth::Maybe))?;
            }
        }
        ControlFlow::Continue(())
    }
}

impl Watcher for Restricting<'_, '_> {
    fn see(&mut self, path: &str, extent: Extent) -> ControlFlow<()> {
        let doubt = if let Extent::Beneath(doubt) = extent { Some(doubt) } else { None };
        // What is only a maybe cannot improve on a hit.
        if (extent != Extent::Certain && self.found.strictest.0.is_some())
            || (self.named_only && doubt.is_some_and(|doubt| doubt != Doubt::Budget))
        {
            return ControlFlow::Continue(());
        }
        let mut found = std::mem::take(&mut self.found);
        let _: ControlFlow<()> = self.matches_any(path, doubt.is_some(), &mut |id, rule, matches| {
            // A rule about every path holds wherever the effect turns out to be.
            let is_everywhere = matches!(&rule.subject, Subject::Paths { paths, .. } if paths.is_empty());
            let matches = matches.and(Truth::yes_or_maybe(extent == Extent::Certain || is_everywhere));
            if found.strictest.offer(id, rule, matches) {
                path.clone_into(&mut found.path);
                found.doubt = doubt;
            }
            stop_if(found.strictest.is_final() || (extent != Extent::Certain && !is_everywhere))
        });
        self.found = found;
        stop_if(self.found.strictest.is_final())
    }

    fn cares_beneath(&mut self, folder: &str) -> bool {
        self.matches_any(folder, true, &mut |_, _, _| ControlFlow::Break(())).is_break()
    }

    fn cares_only_for_names(&mut self, folder: &str) -> bool {
        let (rules, folded) = (self.rules, normal_form(folder, Case::Folded));
        let is_near = |link: &Link| {
            lexical::within(&folded, &link.real).or(lexical::within(&link.real, &folded)).is_some()
        };
        let reaches = |pattern: &PathPattern| {
            pattern.anchor != Anchor::Anywhere && rules.may_touch(pattern, &folded, true)
        };
        let mut anchored_beneath = |_, rule: &Rule| match paths_of(rule, self.by_tool) {
            Some((paths, _)) if paths.iter().any(reaches) => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        !self.links.iter().any(is_near)
            && rules.candidates(self.group, &folded, false, &mut |_, _| ControlFlow::Break(())).is_continue()
            && rules.candidates(self.group, &folded, true, &mut anchored_beneath).is_continue()
    }

    fn cares_for_name(&mut self, name: &str) -> bool {
        // A relative path lies under no anchor, so only `**/` patterns are found for it.
        self.rules
            .candidates(self.group, &normal_form(name, Case::Folded), false, &mut |_, _| {
                ControlFlow::Break(())
            })
            .is_break()
    }
}

struct Granting<'r, 'a> {
    rules: &'r Rules<'a>,
    group: Group,
    by_tool: bool,
    is_tree: bool,
    granted: Option<RuleId>,
    refused: bool,
}

impl Watcher for Granting<'_, '_> {
    fn see(&mut self, path: &str, extent: Extent) -> ControlFlow<()> {
        let (rules, beneath) = (self.rules, self.is_tree || matches!(extent, Extent::Beneath(_)));
        let (exact, folded) = (normal_form(path, Case::Exact), normal_form(path, Case::Folded));
        let found = rules.candidates(self.group, &folded, false, &mut |id, rule| {
            let grants = paths_of(rule, self.by_tool).is_some_and(|(paths, except)| {
                (paths.is_empty()
                    || paths.iter().any(|pattern| rules.covers(pattern, &exact, Case::Exact).is_certain()))
                    && except.iter().all(|pattern| !rules.may_touch(pattern, &folded, beneath))
            });
            if !grants {
                return ControlFlow::Continue(());
            }
            self.granted.get_or_insert(id);
            ControlFlow::Break(())
        });
        self.refused |= found.is_continue();
        stop_if(self.refused)
    }

    fn cares_beneath(&mut self, _: &str) -> bool {
        false
    }
}
