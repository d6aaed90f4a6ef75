//! The fences, `deny` and `ask` rules that an effect's paths meet.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::paths::{Scope, known_folder, paths_of, respelled};
use super::placement::settles_doubt;
use super::rules::{RuleId, Rules, Strictest, stop_if};
use super::sieve::Sieve;
use super::surroundings::Aliases;
use crate::automaton::Group;
use crate::automaton::{Rule, RuleSet, Subject, Visit};
use crate::model::{EffectKind, Partial, Truth};
use crate::paths::{
    Anchor, Case, Doubt, Extent, Link, PathPattern, Place, Reach, Watcher, lexical, normal_form, survey,
};

/// The strictest rule on a place, the path that met it, and why that is not certain.
#[derive(Clone, Default)]
pub struct Restriction {
    pub strictest: Strictest,
    pub path: String,
    pub doubt: Option<Doubt>,
}

impl From<Strictest> for Restriction {
    fn from(strictest: Strictest) -> Self {
        Self { strictest, ..Self::default() }
    }
}

/// How a request comes to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch<'t> {
    Effect {
        kind: EffectKind,
        by_tool: bool,
    },
    /// This program reads the file, and never shows it.
    LoadedBy(&'t str),
    /// Unseen code is given the names of files.
    HandedToCode,
    /// The text of unseen code names it. What is merely unknown then does not count.
    NamedInCode,
}

impl Touch<'_> {
    /// The rules that restrict it.
    fn group(self) -> Group {
        match self {
            Self::Effect { kind, .. } => Group::restrictions(kind),
            Self::LoadedBy(_) => Group::restrictions(EffectKind::Read),
            Self::HandedToCode | Self::NamedInCode => Group::NAMED_IN_CODE,
        }
    }
}

impl Rules<'_> {
    /// The strictest fence, guard, `deny` or `ask` rule on anything that `place` touches.
    pub fn restriction(&self, touch: Touch<'_>, place: Place<'_>) -> Restriction {
        let is_one_path = || matches!(place.reach, Reach::Itself | Reach::Names) && place.path.is_known();
        let Some(surveys) = self.surveys.filter(|_| !is_one_path()) else {
            return self.find_restriction(touch, place);
        };
        // Layers that only grant, such as the rules that `replay` tries out, change nothing here.
        let layers =
            self.layers.iter().enumerate().filter(|(_, layer)| layer.rules_in(touch.group()).is_some());
        let layers = Vec::from_iter(layers.map(|(index, layer)| (index, Arc::as_ptr(layer))));
        let workspace = self.surroundings.folders(Anchor::Workspace, Case::Exact).next();
        let question = (workspace, layers, &self.mode.name, self.confinement, touch, place);
        surveys.answer(question, self.disk, || self.find_restriction(touch, place))
    }

    fn find_restriction(&self, touch: Touch<'_>, place: Place<'_>) -> Restriction {
        let found = self.restriction_besides(touch, place, &|_| false);
        if self.confinement.is_none() || found.strictest.0.is_none_or(|hit| hit.certain) {
            return found;
        }
        let is_past_budget = found.doubt == Some(Doubt::Budget);
        self.restriction_besides(touch, place, &|rule| {
            settles_doubt(&rule.subject, touch, place, is_past_budget)
        })
    }

    fn restriction_besides(
        &self,
        touch: Touch<'_>,
        place: Place<'_>,
        is_left_out: &dyn Fn(&Rule) -> bool,
    ) -> Restriction {
        let group = touch.group();
        if !self.has(group) {
            return Restriction::default();
        }
        let by_tool = matches!(touch, Touch::Effect { by_tool: true, .. });
        let mut watcher = Restricting {
            rules: self,
            group,
            is_left_out,
            by_tool,
            loader: if let Touch::LoadedBy(program) = touch { Some(program) } else { None },
            named_only: touch == Touch::NamedInCode,
            aliases: self.surroundings.aliases(group, by_tool),
            sieve: self.surroundings.sieve(group, by_tool),
            missing_roots: self.is_about_workspace(group) && self.surroundings.other_roots().is_incomplete,
            found: Restriction::default(),
        };
        let creates = matches!(touch, Touch::Effect { kind: EffectKind::Write, .. });
        survey(place, creates, self.disk, &mut watcher);
        if watcher.aliases.is_incomplete {
            let _: ControlFlow<()> = watcher.see("/", Extent::Beneath(Doubt::Budget));
        }
        watcher.found
    }
}

/// Whether it is one of the rules in `guard.policy` whose paths all start with `**/`. Those cost no walk
/// of a tree and no maybe, or every `rm -r` of a large folder would be asked.
fn holds_only_where_named(rules: &Rules<'_>, id: RuleId, rule: &Rule, paths: &[PathPattern]) -> bool {
    id.layer == 0
        && paths.iter().all(|pattern| pattern.anchor == Anchor::Anywhere)
        && rules.layers.first().is_some_and(|layer| layer.file(rule.origin).ends_with("guard.policy"))
}

fn lets_load(rule: &Rule, program: &str) -> bool {
    matches!(&rule.subject, Subject::Paths { loaded_by, .. } if loaded_by.iter().any(|name| name == program))
}

/// Whether the known part of the folded `path` ends in a pattern's first name, or holds its first two.
fn names_start_of(patterns: &[PathPattern], path: &str) -> bool {
    let names: SmallVec<[&str; 16]> = lexical::names(known_folder(path)).collect();
    patterns.iter().any(|pattern| {
        let mut wanted = pattern.folded.iter().map(String::as_str).filter(|name| *name != "**");
        let (first, second) = (wanted.next(), wanted.next());
        names.last().copied() == first
            || names.windows(2).any(|pair| pair.first().copied() == first && pair.last().copied() == second)
    })
}

/// Why a path is compared with the rules.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spelling {
    /// It is the request's own, or leads to the same file.
    Same,
    /// It is where the file would be if no variable had moved it, which matters only to a rule on that place.
    Unmoved,
}

/// A path beside the form in which restrictions are compared with it.
struct Folded<'p> {
    path: &'p str,
    folded: Cow<'p, str>,
}

impl<'p> Folded<'p> {
    fn new(path: &'p str) -> Self {
        Self { path, folded: normal_form(path, Case::Folded) }
    }
}

struct Restricting<'r, 'a> {
    rules: &'r Rules<'a>,
    group: Group,
    is_left_out: &'r dyn Fn(&Rule) -> bool,
    by_tool: bool,
    loader: Option<&'r str>,
    named_only: bool,
    aliases: &'r Aliases,
    sieve: Option<&'r Sieve>,
    /// Whether `./` may stand for folders that were not found.
    missing_roots: bool,
    found: Restriction,
}

impl Restricting<'_, '_> {
    /// Gives `meet` each rule that matches one spelling of a path, or may, until it breaks.
    fn matches(
        &self,
        path: &Folded<'_>,
        spelling: Spelling,
        beneath: bool,
        meet: &mut dyn FnMut(RuleId, &Rule, Truth) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (rules, Folded { path, folded }) = (self.rules, path);
        let has_holes = !Partial::new(path).is_known();
        let has_met = Cell::new(false);
        let mut visit = |id: RuleId, rule: &Rule| {
            let Some((paths, except)) = paths_of(rule, self.by_tool) else {
                return ControlFlow::Continue(());
            };
            if self.loader.is_some_and(|program| lets_load(rule, program)) || (self.is_left_out)(rule) {
                return ControlFlow::Continue(());
            }
            if (beneath || has_holes)
                && holds_only_where_named(rules, id, rule, paths)
                && !names_start_of(paths, folded)
            {
                return ControlFlow::Continue(());
            }
            let covers_in = |scope| {
                // The other anchors mean the same in every scope, so they are compared once.
                let mut patterns = paths.iter().filter(|pattern| {
                    (matches!(scope, Scope::Repository) || pattern.anchor == Anchor::Workspace)
                        && (spelling == Spelling::Same || rules.follows_moves(pattern))
                });
                let covers = match paths {
                    [] => (spelling == Spelling::Same).into(),
                    _ if beneath => Truth::Maybe
                        .and(patterns.any(|pattern| rules.may_touch(pattern, scope, folded, true)).into()),
                    _ => {
                        Truth::any(patterns.map(|pattern| rules.covers(pattern, scope, folded, Case::Folded)))
                    }
                };
                let is_lifted = || {
                    let exact = normal_form(path, Case::Exact);
                    except
                        .iter()
                        .any(|pattern| rules.covers(pattern, scope, &exact, Case::Exact).is_certain())
                };
                if covers == Truth::No || is_lifted() { Truth::No } else { covers }
            };
            let covers = Truth::any(rules.restricting_scopes(id, paths).map(covers_in));
            if covers == Truth::No {
                return ControlFlow::Continue(());
            }
            has_met.set(true);
            let may_be_lifted = (beneath || has_holes) && !except.is_empty();
            meet(id, rule, covers.and(Truth::yes_or_maybe(!may_be_lifted)))
        };
        if beneath {
            return rules.candidates(self.group, known_folder(folded), true, &mut visit);
        }
        rules.candidates(self.group, folded, false, &mut visit)?;
        let mut outcome = ControlFlow::Continue(());
        // The rules that only a hole can reach are at most a maybe, so one of them is enough.
        if has_holes && !has_met.get() {
            let _: ControlFlow<()> =
                rules.candidates(self.group, known_folder(folded), true, &mut |id, rule| {
                    outcome = visit(id, rule);
                    stop_if(has_met.get())
                });
        }
        outcome
    }

    /// The same for a worktree that could not be looked up, and so may lie anywhere.
    #[cold]
    fn matches_in_missing_root(
        &self,
        path: &str,
        beneath: bool,
        meet: &mut dyn FnMut(RuleId, &Rule, Truth) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (rules, folded) = (self.rules, normal_form(path, Case::Folded));
        let may_cover = |pattern: &PathPattern| {
            let anywhere = PathPattern { anchor: Anchor::Anywhere, ..pattern.clone() };
            pattern.anchor == Anchor::Workspace
                && rules.may_touch(&anywhere, Scope::Repository, &folded, beneath)
        };
        let workspace = rules.surroundings.folders(Anchor::Workspace, Case::Folded).next().unwrap_or("/");
        rules.candidates(self.group, workspace, true, &mut |id, rule| match paths_of(rule, self.by_tool) {
            Some((paths, _)) if paths.iter().any(may_cover) => meet(id, rule, Truth::Maybe),
            _ => ControlFlow::Continue(()),
        })
    }

    /// The same for every spelling that the rules' own links and the variables give the path.
    fn matches_any(
        &self,
        path: &str,
        beneath: bool,
        meet: &mut dyn FnMut(RuleId, &Rule, Truth) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let own = Folded::new(path);
        self.matches(&own, Spelling::Same, beneath, meet)?;
        if self.missing_roots {
            self.matches_in_missing_root(path, beneath, meet)?;
        }
        let Aliases { links, moved, .. } = self.aliases;
        for (aliases, spelling) in [(links, Spelling::Same), (moved, Spelling::Unmoved)] {
            for alias in aliases {
                if let Some(named) = respelled(alias, path, &own.folded) {
                    self.matches(&Folded::new(&named), spelling, beneath, meet)?;
                } else if self.rules.may_hold(alias, &own.folded, beneath) {
                    self.matches(&Folded::new(&alias.named), spelling, true, &mut |id, rule, _| {
                        meet(id, rule, Truth::Maybe)
                    })?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn passes_sieve(&self, path: &str, beneath: bool) -> bool {
        let passes =
            self.sieve.is_some_and(|sieve| sieve.passes(&self.rules.surroundings.layers, path, beneath));
        // Every test holds the sieve to the full comparison.
        debug_assert!(
            !passes || self.matches_any(path, beneath, &mut |_, _, _| ControlFlow::Break(())).is_continue()
        );
        passes
    }
}

impl Watcher for Restricting<'_, '_> {
    fn see(&mut self, path: &str, extent: Extent) -> ControlFlow<()> {
        let doubt = if let Extent::Beneath(doubt) = extent { Some(doubt) } else { None };
        // What is only a maybe cannot improve on a hit.
        if (extent != Extent::Certain && self.found.strictest.0.is_some())
            || (self.named_only && doubt.is_some_and(|doubt| doubt != Doubt::Budget))
            || self.passes_sieve(path, doubt.is_some())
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
        let mut anchored_beneath = |id, rule: &Rule| {
            let (paths, _) = paths_of(rule, self.by_tool).unwrap_or_default();
            let mut anchored = paths.iter().filter(|pattern| pattern.anchor != Anchor::Anywhere);
            stop_if(
                anchored.any(|pattern| rules.may_restrict(id, std::slice::from_ref(pattern), &folded, true)),
            )
        };
        // The index also offers anchored rules that lead elsewhere, and those are weighed above.
        let mut unanchored = |_, rule: &Rule| {
            let (paths, _) = paths_of(rule, self.by_tool).unwrap_or_default();
            stop_if(paths.is_empty() || paths.iter().any(|pattern| pattern.anchor == Anchor::Anywhere))
        };
        !self.missing_roots
            && !self.aliases.links.iter().chain(&self.aliases.moved).any(is_near)
            && rules.candidates(self.group, &folded, false, &mut unanchored).is_continue()
            && rules.candidates(self.group, &folded, true, &mut anchored_beneath).is_continue()
    }

    fn cares_for_name(&mut self, name: &str) -> bool {
        let name = normal_form(name, Case::Folded);
        let by_name = |rules: RuleSet<'_>, visit: &mut Visit<'_>| {
            if rules.has_anchor(Anchor::Anywhere) {
                rules.for_file_name(&name, visit)
            } else {
                ControlFlow::Continue(())
            }
        };
        self.rules.find(self.group, by_name, |_| true).is_some()
    }
}
