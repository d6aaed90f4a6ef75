//! Finding the links on the way to restricted paths.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::automaton::Group;
use crate::automaton::{Layer, PathNode, Subject};
use crate::model::wildcard;
use crate::paths::{Anchor, Case, Disk, FileKind, Link, lexical, normal_form};

/// A folder or link in a folder: its folded name, its path and its kind.
type Way = (String, String, FileKind);

/// The ways on from each folder that was listed. The searches from every anchor pass through the same few.
#[derive(Default)]
pub struct Listings(Mutex<HashMap<String, Arc<[Way]>>>);

impl Listings {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Arc<[Way]>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lists only the folders that the index has paths in, so the work does not grow with the rules.
pub struct LinkSearch<'a> {
    disk: &'a Disk<'a>,
    listings: &'a Listings,
    group: Group,
    layers: &'a [Arc<Layer>],
    found: Vec<Link>,
    /// The paths that go on with a `*`: their layer, the folder reached, and the components left.
    starred: Vec<(usize, String, &'a [String])>,
}

impl<'a> LinkSearch<'a> {
    pub fn new(disk: &'a Disk<'a>, listings: &'a Listings, group: Group, layers: &'a [Arc<Layer>]) -> Self {
        Self { disk, listings, group, layers, found: Vec::new(), starred: Vec::new() }
    }

    /// Searches `folder`, as the place that the folded `names` lead to from the anchor.
    pub fn start_at(&mut self, folder: &str, anchor: Anchor, names: &[&str]) {
        let starts = self.layers.iter().enumerate().filter_map(|(index, layer)| {
            let start = layer.rules_in(self.group)?.start_at(anchor);
            Some((index, names.iter().fold(start, |node, name| node.child(name))))
        });
        self.descend(folder, &Vec::from_iter(starts), anchor, names);
    }

    /// The links, with `real` in lower case.
    pub fn finish(mut self) -> Vec<Link> {
        self.expand_starred();
        self.found
    }

    fn ways_on(&self, folder: &str) -> Arc<[Way]> {
        if let Some(ways) = self.listings.lock().get(folder) {
            return ways.clone();
        }
        let Ok(entries) = self.disk.list_where(folder, &mut |_, kind| kind != FileKind::File) else {
            return Arc::default();
        };
        let way = |(name, kind): (String, _)| {
            (normal_form(&name, Case::Folded).into_owned(), lexical::join(folder, &name), kind)
        };
        let ways: Arc<[Way]> = entries.into_iter().map(way).collect();
        self.listings.lock().insert(folder.to_owned(), ways.clone());
        ways
    }

    fn note_link(&mut self, named: &str) {
        if let Ok(real) = self.disk.resolve(named) {
            let real = normal_form(&real.path, Case::Folded).into_owned();
            self.found.push(Link { named: named.to_owned(), real });
        }
    }

    /// `names` lead from the anchor to `folder`. `nodes` has that folder in each layer, after the layer's index.
    fn descend(&mut self, folder: &str, nodes: &[(usize, PathNode<'a>)], anchor: Anchor, names: &[&str]) {
        let layers = self.layers;
        for &(index, node) in nodes {
            for rule in node.rules().filter_map(|id| layers.get(index)?.rule(id)) {
                let Subject::Paths { paths, .. } = &rule.subject else { continue };
                for path in paths.iter().filter(|path| path.anchor == anchor) {
                    match path.folded.split_at_checked(path.literal_depth()) {
                        Some((start, rest)) if start == names && !rest.is_empty() => {
                            self.starred.push((index, folder.to_owned(), rest));
                        }
                        _ => {}
                    }
                }
            }
        }
        if !nodes.iter().any(|(_, node)| node.has_children()) {
            return;
        }
        for (name, named, kind) in self.ways_on(folder).iter() {
            let children = nodes.iter().map(|(index, node)| (*index, node.child(name)));
            let children = Vec::from_iter(children.filter(|(_, child)| !child.is_empty()));
            if !children.is_empty() {
                if *kind == FileKind::Link {
                    self.note_link(named);
                }
                self.descend(named, &children, anchor, &[names, &[name]].concat());
            }
        }
    }

    /// Earlier layers go first, since all share one budget. Past a `**` a link could be anywhere.
    fn expand_starred(&mut self) {
        self.starred.sort_by(|first, second| second.cmp(first));
        self.starred.dedup();
        while let Some((layer, folder, components)) = self.starred.pop() {
            let Some((first, rest)) = components.split_first().filter(|(first, _)| *first != "**") else {
                continue;
            };
            for (_, named, kind) in
                self.ways_on(&folder).iter().filter(|(name, ..)| wildcard::matches(first, name))
            {
                if *kind == FileKind::Link {
                    self.note_link(named);
                }
                self.starred.push((layer, named.clone(), rest));
            }
        }
    }
}
