//! Where a policy's own paths lead on this disk.

use std::sync::{Arc, OnceLock};

use crate::automaton::filing::Group;
use crate::automaton::{Key, Layer, Subject};
use crate::model::{EffectKind, wildcard};
use crate::paths::{Anchor, Case, Disk, FileKind, FileSystem, Link, lexical, normal_form};

/// An anchor's folder as it is named and, if that differs, as it resolves.
struct Spellings {
    exact: Vec<String>,
    folded: Vec<String>,
}

pub struct Surroundings {
    /// The workspace and home, resolved.
    pub settled: Vec<Link>,
    home: Spellings,
    workspace: Spellings,
    anchored: Vec<(Anchor, String)>,
    /// For reads and for changes: the links on the way to restricted paths, with `real` in lower case.
    links: [OnceLock<Vec<Link>>; 2],
}

impl Surroundings {
    pub fn new(home: &str, workspace: &str, file_system: Option<&dyn FileSystem>) -> Self {
        let disk = Disk::new(file_system, &[]);
        let mut settled = Vec::new();
        let mut spellings = |named: &str| {
            let real = disk.resolve(named).ok().filter(|real| real.kind == Some(FileKind::Folder));
            let mut all = vec![named];
            all.extend(real.as_ref().map(|real| real.path.as_str()).filter(|real| *real != named));
            let form = |case| all.iter().map(|path| normal_form(path, case).into_owned()).collect();
            let spellings = Spellings { exact: form(Case::Exact), folded: form(Case::Folded) };
            settled.extend(
                real.filter(|real| real.path != "/")
                    .map(|real| Link { named: named.to_owned(), real: real.path }),
            );
            spellings
        };
        let (workspace, home) = (spellings(workspace), spellings(home));
        let with = |anchor, folders: &[String]| {
            Vec::from_iter(folders.iter().map(|folder| (anchor, folder.clone())))
        };
        let root = vec![(Anchor::Root, "/".to_owned())];
        let anchored =
            [with(Anchor::Workspace, &workspace.folded), with(Anchor::Home, &home.folded), root].concat();
        Self { settled, home, workspace, anchored, links: Default::default() }
    }

    /// The folders that the anchor stands for.
    #[inline]
    pub fn folders(&self, anchor: Anchor, case: Case) -> impl Iterator<Item = &str> {
        let spellings = match anchor {
            Anchor::Home => Some(&self.home),
            Anchor::Workspace => Some(&self.workspace),
            Anchor::Root | Anchor::Anywhere => None,
        };
        let own =
            spellings.map_or(
                &[][..],
                |spellings| if case == Case::Exact { &spellings.exact } else { &spellings.folded },
            );
        own.iter().map(String::as_str).chain(spellings.is_none().then_some("/"))
    }

    /// Every anchor that is a folder, with each spelling of that folder in lower case.
    pub fn anchored_folders(&self) -> impl Iterator<Item = (Anchor, &str)> {
        self.anchored.iter().map(|(anchor, folder)| (*anchor, folder.as_str()))
    }

    /// The links among the paths that restrict `group`, so that what they point to is restricted too.
    pub fn links(
        &self,
        group: Group,
        layers: &[Arc<Layer>],
        file_system: Option<&dyn FileSystem>,
    ) -> &[Link] {
        let [reads, changes] = &self.links;
        let read = Group::effect(EffectKind::Read, false);
        // Whatever restricts a write, or is named to unseen code, restricts a delete too.
        let (cell, group) =
            if group == read { (reads, read) } else { (changes, Group::effect(EffectKind::Delete, false)) };
        cell.get_or_init(|| {
            let mut search = LinkSearch {
                disk: Disk::new(file_system, &self.settled),
                layers,
                found: Vec::new(),
                starred: Vec::new(),
            };
            for anchor in
                [Anchor::Home, Anchor::Workspace, Anchor::Root].into_iter().filter(|_| file_system.is_some())
            {
                if let Some(folder) = self.folders(anchor, Case::Exact).next() {
                    search.descend(folder, group.path(anchor), anchor, &[]);
                }
            }
            search.expand_starred();
            search.found
        })
    }
}

/// Lists only the folders that the index has paths in, so the work does not grow with the rules.
struct LinkSearch<'a> {
    disk: Disk<'a>,
    layers: &'a [Arc<Layer>],
    found: Vec<Link>,
    /// The paths that go on with a `*`: their layer, the folder reached, and the components left.
    starred: Vec<(usize, String, &'a [String])>,
}

impl LinkSearch<'_> {
    fn is_filed(&self, key: Key) -> bool {
        self.layers.iter().any(|layer| layer.has_filed(key))
    }

    /// The folders and links in `folder`, each by its folded name and its path.
    fn ways_on(&self, folder: &str) -> Vec<(String, String, FileKind)> {
        let entries = self.disk.list_where(folder, &mut |_, kind| kind != FileKind::File).unwrap_or_default();
        let way = |(name, kind): (String, _)| {
            (normal_form(&name, Case::Folded).into_owned(), lexical::join(folder, &name), kind)
        };
        entries.into_iter().map(way).collect()
    }

    fn note_link(&mut self, named: &str) {
        if let Ok(real) = self.disk.resolve(named) {
            let real = normal_form(&real.path, Case::Folded).into_owned();
            self.found.push(Link { named: named.to_owned(), real });
        }
    }

    /// `names` lead from the anchor to `folder`.
    fn descend(&mut self, folder: &str, key: Key, anchor: Anchor, names: &[&str]) {
        for (place, layer) in self.layers.iter().enumerate() {
            for rule in layer.filed_under(key).filter_map(|id| layer.rule(id)) {
                let Subject::Paths { paths, .. } = &rule.subject else { continue };
                for path in paths.iter().filter(|path| path.anchor == anchor) {
                    match path.folded.split_at_checked(path.literal_depth()) {
                        Some((start, rest)) if start == names && !rest.is_empty() => {
                            self.starred.push((place, folder.to_owned(), rest));
                        }
                        _ => {}
                    }
                }
            }
        }
        if !self.is_filed(Group::beneath(key)) {
            return;
        }
        for (name, named, kind) in self.ways_on(folder) {
            let key = key.with(&name);
            if self.is_filed(key) || self.is_filed(Group::beneath(key)) {
                if kind == FileKind::Link {
                    self.note_link(&named);
                }
                self.descend(&named, key, anchor, &[names, &[&name]].concat());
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
                self.ways_on(&folder).into_iter().filter(|(name, ..)| wildcard::matches(first, name))
            {
                if kind == FileKind::Link {
                    self.note_link(&named);
                }
                self.starred.push((layer, named, rest));
            }
        }
    }
}
