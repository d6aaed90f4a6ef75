//! A quick proof that no restriction is about a path, which holds for most paths.
//!
//! As a rule, only `./` and `**/` patterns reach into the workspace, and only `~/` and `**/` into the rest of
//! home. That is checked once, and a path is then looked up only by its part beneath that folder.

use std::ops::ControlFlow;

use super::paths::known_folder;
use super::rules::{Layers, has_anchor};
use super::surroundings::{Aliases, Surroundings};
use crate::automaton::{Group, PathQuery, RuleSet};
use crate::paths::{Anchor, Case, lexical, normal_form};

/// The narrowest comes first.
const ANCHORS: [Anchor; 3] = [Anchor::Workspace, Anchor::Home, Anchor::Root];

pub struct Sieve {
    group: Group,
    regions: Vec<Region>,
}

/// An anchor's folder, into which no rule reaches from a folder around it.
struct Region {
    anchor: Anchor,
    folder: String,
    /// The other folders in it that rules start from, or that aliases lead to: relative, and in lower case.
    inner: Vec<String>,
}

impl Sieve {
    pub fn new(surroundings: &Surroundings, group: Group, aliases: &Aliases) -> Self {
        let layers = &surroundings.layers;
        let mut starts = Vec::new();
        for anchor in ANCHORS {
            starts.extend(surroundings.folders(anchor, Case::Folded).map(|folder| (anchor, folder)));
        }
        if has_anchor(layers, group, Anchor::Workspace) {
            let roots = surroundings.other_roots();
            if roots.is_incomplete {
                return Self { group, regions: Vec::new() };
            }
            starts.extend(roots.all().map(|root| (Anchor::Workspace, root.folder(Case::Folded))));
        }
        let aliases = aliases.links.iter().chain(&aliases.moved).map(|alias| alias.real.as_str());
        let region = |anchor| {
            let root = surroundings.roots(anchor).first()?;
            let folder = root.folder(Case::Folded);
            let others = starts.iter().copied().filter(|start| *start != (anchor, folder));
            let reaches_in = |(anchor, start)| {
                lexical::within(folder, start).is_some_and(|way| has_rule_on(layers, group, anchor, way))
            };
            let is_reached = others.clone().any(reaches_in)
                || aliases.clone().any(|real| lexical::within(folder, real).is_some())
                || layers.iter().any(|layer| layer.restricts_a_name_in(folder));
            let inner = others.map(|(_, start)| start).chain(aliases.clone());
            let inner = inner.filter_map(|other| lexical::within(other, folder)).map(str::to_owned);
            (!is_reached).then(|| Region {
                anchor,
                folder: root.folder(Case::Exact).to_owned(),
                inner: inner.filter(|rest| !rest.is_empty()).collect(),
            })
        };
        Self { group, regions: ANCHORS.into_iter().filter_map(region).collect() }
    }

    /// Whether no rule of the group can cover this normalised path or, with `beneath`, anything under it.
    /// A no says nothing.
    pub fn passes(&self, layers: &Layers, path: &str, beneath: bool) -> bool {
        let folder = known_folder(path);
        let beneath = beneath || folder != path;
        let found = self.regions.iter().find_map(|it| Some((it, lexical::within(folder, &it.folder)?)));
        let Some((region, rest)) = found else { return false };
        let rest = &*normal_form(rest, Case::Folded);
        let meets = |inner: &String| {
            lexical::within(rest, inner).is_some()
                || (beneath && (rest.is_empty() || lexical::within(inner, rest).is_some()))
        };
        let query = PathQuery { names: rest, starts: &[(region.anchor, rest)], beneath };
        !region.inner.iter().any(meets)
            && rules_in(layers, self.group)
                .all(|rules| rules.for_path(&query, &mut |_| ControlFlow::Break(())).is_continue())
    }
}

fn rules_in(layers: &Layers, group: Group) -> impl Iterator<Item = RuleSet<'_>> {
    layers.iter().filter_map(move |layer| layer.rules_in(group))
}

/// Whether a rule may be about a folder on the `way` from the anchor, or about something beneath its end.
fn has_rule_on(layers: &Layers, group: Group, anchor: Anchor, way: &str) -> bool {
    rules_in(layers, group)
        .any(|rules| rules.start_at(anchor).follow(way, true, &mut |_| ControlFlow::Break(())).is_break())
}
