//! Where a policy's own paths lead on this disk.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::link_search::{LinkSearch, Listings};
use super::moved::Variables;
use super::roots::{OtherRoots, Root};
use super::rules::{Layers, has_anchor};
use super::sieve::Sieve;
use crate::automaton::Group;
use crate::model::EffectKind;
use crate::paths::{Anchor, Case, Disk, FileKind, FileSystem, Link, MOST_WAITING, lexical, normal_form};

/// The other places that restricted paths stand for. In each, `named` is the path as rules know it, and
/// `real` is in lower case.
#[derive(Default)]
pub struct Aliases {
    /// The links on the way to restricted paths.
    pub links: Vec<Link>,
    /// The places that variables have moved, and the links in those.
    pub moved: Vec<Link>,
    /// The search passed its limit, so a restricted path may stand for any place.
    pub is_incomplete: bool,
}

pub struct Surroundings {
    /// Every layer of the policy, since what is looked up for a request that is judged by fewer serves later ones too.
    pub layers: Layers,
    /// The workspace and home, resolved.
    pub settled: Vec<Link>,
    file_system: Option<Arc<dyn FileSystem>>,
    variables: Variables,
    /// How long all look-ups here have waited for the disk.
    waited: Mutex<Duration>,
    /// The workspace and home, as they were given.
    named: [String; 2],
    /// Each anchor's folder as it is named and, if that differs, as it resolves.
    home: Vec<Root>,
    workspace: Vec<Root>,
    root: [Root; 1],
    /// Looked up only once a rule about `./` is compared with a path.
    other_roots: OnceLock<OtherRoots>,
    listings: Listings,
    /// For reads, for the writes of file tools, and for all other changes.
    aliases: [OnceLock<Aliases>; 3],
    /// For those three, with deletions and the names in unseen code apart.
    sieves: [OnceLock<Sieve>; 5],
    /// See [`Self::names_to_look_up`].
    is_workspace_unnamed: OnceLock<bool>,
}

impl Surroundings {
    pub fn new(
        layers: Layers,
        home: &str,
        workspace: &str,
        file_system: Option<Arc<dyn FileSystem>>,
        variables: Variables,
    ) -> Self {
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
            layers,
            named: [workspace.to_owned(), home.to_owned()],
            workspace: spellings(workspace),
            home: spellings(home),
            root: [Root::new("/")],
            waited: Mutex::new(disk.waited()),
            variables,
            settled,
            file_system,
            other_roots: OnceLock::new(),
            listings: Listings::default(),
            aliases: Default::default(),
            sieves: Default::default(),
            is_workspace_unnamed: OnceLock::new(),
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
        self.other_roots.get_or_init(|| self.look_up(|disk| OtherRoots::find(disk, workspace, home)))
    }

    /// The part of the folded `path` in which a `**/` restriction may find its name. Most paths lie in the
    /// workspace, and as a rule no such restriction is about a folder on the way there.
    pub(super) fn names_to_look_up<'p>(&self, path: &'p str) -> &'p str {
        let Some(workspace) = self.folders(Anchor::Workspace, Case::Folded).next() else { return path };
        let is_unnamed = || self.layers.iter().all(|layer| !layer.restricts_a_name_in(workspace));
        match lexical::within(path, workspace) {
            Some(rest) if *self.is_workspace_unnamed.get_or_init(is_unnamed) => rest,
            _ => path,
        }
    }

    /// Lends a disk with a budget of its own. The time to wait is one for all.
    fn look_up<T>(&self, look: impl FnOnce(&Disk<'_>) -> T) -> T {
        let before = self.waited();
        let disk = Disk::new(self.file_system.as_deref(), &self.settled).having_waited(before);
        let found = look(&disk);
        *self.waited.lock().unwrap_or_else(PoisonError::into_inner) += disk.waited().saturating_sub(before);
        found
    }

    /// The value that the agent's commands inherit.
    pub(super) fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name)?.into_string().ok()
    }

    pub fn waited(&self) -> Duration {
        *self.waited.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The places that the paths which restrict `group` stand for, so that those are restricted too.
    pub(super) fn aliases(&self, group: Group, by_tool: bool) -> &Aliases {
        let [reads, edits, changes] = &self.aliases;
        let (cell, group) = if group == Group::restrictions(EffectKind::Read) {
            (reads, group)
        } else if by_tool && group == Group::restrictions(EffectKind::Write) {
            (edits, group)
        } else {
            // But for `edit` rules, whatever restricts a write or a name in unseen code restricts a delete too.
            (changes, Group::restrictions(EffectKind::Delete))
        };
        cell.get_or_init(|| {
            let mut aliases = Aliases::default();
            if self.file_system.is_some() {
                self.find_links(group, &mut aliases);
            }
            aliases.moved = self.look_up(|disk| self.find_moved(disk, group));
            aliases.is_incomplete |= self.waited() >= MOST_WAITING;
            aliases
        })
    }

    /// What tells the paths that no rule of `group` is about.
    pub(super) fn sieve(&self, group: Group, by_tool: bool) -> Option<&Sieve> {
        let [reads, edits, writes, deletions, names] = &self.sieves;
        let cell = match group {
            Group::NAMED_IN_CODE => names,
            _ if group == Group::restrictions(EffectKind::Read) => reads,
            _ if group == Group::restrictions(EffectKind::Delete) => deletions,
            _ if group != Group::restrictions(EffectKind::Write) => return None,
            _ if by_tool => edits,
            _ => writes,
        };
        Some(cell.get_or_init(|| Sieve::new(self, group, self.aliases(group, by_tool))))
    }

    fn find_links(&self, group: Group, aliases: &mut Aliases) {
        let layers = &self.layers;
        self.look_up(|disk| {
            let mut search = LinkSearch::new(disk, &self.listings, group, layers);
            let mut start_at = |anchor| {
                if let Some(folder) = self.folders(anchor, Case::Exact).next() {
                    search.start_at(folder, anchor, &[]);
                }
            };
            start_at(Anchor::Home);
            start_at(Anchor::Root);
            // One crowded folder, such as `~/.cache`, must not hide where `~/.ssh` leads.
            aliases.is_incomplete |= disk.is_spent();
            start_at(Anchor::Workspace);
            aliases.links.extend(search.finish());
        });
        // A search of their own, so that many worktrees cannot use up the budget of the first.
        if has_anchor(layers, group, Anchor::Workspace) {
            let others = self.other_roots();
            self.look_up(|disk| {
                let mut search = LinkSearch::new(disk, &self.listings, group, layers);
                others
                    .all()
                    .for_each(|root| search.start_at(root.folder(Case::Exact), Anchor::Workspace, &[]));
                aliases.links.extend(search.finish());
            });
        }
    }

    fn find_moved(&self, disk: &Disk<'_>, group: Group) -> Vec<Link> {
        let layers = &self.layers;
        let [workspace, home] = &self.named;
        let mut found = Vec::new();
        for place in
            layers.iter().take(1).flat_map(|built_in| self.variables.moves(built_in, home, workspace))
        {
            let usual = lexical::join(if place.anchor == Anchor::Home { home } else { "/" }, place.usual);
            let named = lexical::normalize(&place.moved).into_owned();
            if named == usual {
                continue;
            }
            let real = disk.resolve(&place.moved).map_or_else(|_| named.clone(), |real| real.path);
            let mut search = LinkSearch::new(disk, &self.listings, group, layers);
            let folded = normal_form(place.usual, Case::Folded);
            search.start_at(&real, place.anchor, &Vec::from_iter(lexical::names(&folded)));
            for link in search.finish() {
                let rest = lexical::within(&link.named, &real).unwrap_or_default();
                found.push(Link { named: lexical::join(&usual, rest), real: link.real });
            }
            for spelling in [named, real] {
                found.push(Link {
                    named: usual.clone(),
                    real: normal_form(&spelling, Case::Folded).into_owned(),
                });
            }
        }
        found.dedup();
        found
    }
}
