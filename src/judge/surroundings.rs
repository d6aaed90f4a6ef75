//! Where a policy's own paths lead on this disk.

use std::sync::{Arc, OnceLock};

use crate::automaton::filing::Group;
use crate::automaton::{Key, Layer};
use crate::model::EffectKind;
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
        Self { settled, home, workspace, links: Default::default() }
    }

    /// The folders that the anchor stands for.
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
            let mut search =
                LinkSearch { disk: Disk::new(file_system, &self.settled), layers, found: Vec::new() };
            for anchor in
                [Anchor::Home, Anchor::Workspace, Anchor::Root].into_iter().filter(|_| file_system.is_some())
            {
                if let Some(folder) = self.folders(anchor, Case::Exact).next() {
                    search.descend(folder, group.path(anchor));
                }
            }
            search.found
        })
    }
}

/// Lists only the folders that the index has paths in, so the work does not grow with the rules.
struct LinkSearch<'a> {
    disk: Disk<'a>,
    layers: &'a [Arc<Layer>],
    found: Vec<Link>,
}

impl LinkSearch<'_> {
    fn is_filed(&self, key: Key) -> bool {
        self.layers.iter().any(|layer| layer.filed_under(key).next().is_some())
    }

    fn descend(&mut self, folder: &str, key: Key) {
        if !self.is_filed(Group::beneath(key)) {
            return;
        }
        for (name, kind) in
            self.disk.list(folder).unwrap_or_default().into_iter().filter(|(_, kind)| *kind != FileKind::File)
        {
            let (key, named) = (key.with(&normal_form(&name, Case::Folded)), lexical::join(folder, &name));
            if kind == FileKind::Link && (self.is_filed(key) || self.is_filed(Group::beneath(key))) {
                if let Ok(real) = self.disk.resolve(&named) {
                    self.found.push(Link {
                        named: named.clone(),
                        real: normal_form(&real.path, Case::Folded).into_owned(),
                    });
                }
            }
            self.descend(&named, key);
        }
    }
}
