//! Where a policy's own paths lead on this disk.

use std::sync::{Arc, OnceLock};

use super::roots::{OtherRoots, Root};
use crate::automaton::filing::Group;
use crate::automaton::{Key, Layer, Subject};
use crate::model::{EffectKind, wildcard};
use crate::paths::{Anchor, Case, Disk, FileKind, FileSystem, Link, lexical, normal_form};

pub struct Surroundings {
    /// The workspace and home, resolved.
    pub settled: Vec<Link>,
    file_system: Option<Arc<dyn FileSystem>>,
    /// The workspace and home, as they were given.
    named: [String; 2],
    /// Each anchor's folder as it is named and, if that differs, as it resolves.
    home: Vec<Root>,
    workspace: Vec<Root>,
    root: [Root; 1],
    /// Looked up only once a rule about `./` is compared with a path.
    other_roots: OnceLock<OtherRoots>,
    /// For reads and for changes: the links on the way to restricted paths, with `real` in lower case.
    links: [OnceLock<Vec<Link>>; 2],
}

impl Surroundings {
    pub fn new(home: &str, workspace: &str, file_system: Option<Arc<dyn FileSystem>>) -> Self {
        let disk = Disk::new(file_system.as_deref(), &[]);
        let mut settled = Vec::new();
        let mut spellings = |named: &str| {
            let real = disk.resolve(named).ok().filter(|real| real.kind == Some(FileKind::Folder));
            let mut all = vec![Root::new(named)];
            all.extend(real.as_ref().filter(|real| real.path != named).map(|real| Root::new(&real.path)));
            settled.extend(
                real.filter(|real| real.path != "/")
                    .map(|real| Link { named: named.to_owned(), real: real.path }),
            );
            all
        };
        Self {
            named: [workspace.to_owned(), home.to_owned()],
            workspace: spellings(workspace),
            home: spellings(home),
            root: [Root::new("/")],
            settled,
            file_system,
            other_roots: OnceLock::new(),
            links: Default::default(),
        }
    }

    /// The spellings of the anchor's own folder. For `./` that is the workspace alone.
    #[inline]
    pub fn folders(&self, anchor: Anchor, case: Case) -> impl Iterator<Item = &str> {
        self.roots(anchor).iter().map(move |root| root.folder(case))
    }

    #[inline]
    pub(super) fn roots(&self, anchor: Anchor) -> &[Root] {
        match anchor {
            Anchor::Home => &self.home,
            Anchor::Workspace => &self.workspace,
            Anchor::Root | Anchor::Anywhere => &self.root,
        }
    }

    /// What else `./` stands for.
    #[inline]
    pub(super) fn other_roots(&self) -> &OtherRoots {
        let [workspace, home] = &self.named;
        self.other_roots.get_or_init(|| OtherRoots::find(&self.disk(), workspace, home))
    }

    /// A disk with a budget of its own.
    fn disk(&self) -> Disk<'_> {
        Disk::new(self.file_system.as_deref(), &self.settled)
    }

    /// The links among the paths that restrict `group`, so that what they point to is restricted too.
    pub fn links(&self, group: Group, layers: &[Arc<Layer>]) -> &[Link] {
        let [reads, changes] = &self.links;
        let read = Group::effect(EffectKind::Read, false);
        // Whatever restricts a write, or is named to unseen code, restricts a delete too.
        let (cell, group) =
            if group == read { (reads, read) } else { (changes, Group::effect(EffectKind::Delete, false)) };
        cell.get_or_init(|| {
            if self.file_system.is_none() {
                return Vec::new();
            }
            let own = [Anchor::Home, Anchor::Workspace, Anchor::Root].into_iter();
            let own = own.filter_map(|anchor| Some((anchor, self.roots(anchor).first()?)));
            let mut links = self.find_links(group, layers, own);
            // A search of their own, so that many worktrees cannot use up the budget of the first.
            if layers.iter().any(|layer| layer.filed.has_anchor(group, Anchor::Workspace)) {
                let others = self.other_roots().all().map(|root| (Anchor::Workspace, root));
                links.extend(self.find_links(group, layers, others));
            }
            links
        })
    }

    fn find_links<'r>(
        &self,
        group: Group,
        layers: &[Arc<Layer>],
        starts: impl Iterator<Item = (Anchor, &'r Root)>,
    ) -> Vec<Link> {
        let mut search = LinkSearch { disk: self.disk(), layers, found: Vec::new(), starred: Vec::new() };
        for (anchor, root) in starts {
            search.descend(root.folder(Case::Exact), group.path(anchor), anchor, &[]);
        }
        search.expand_starred();
        search.found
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
