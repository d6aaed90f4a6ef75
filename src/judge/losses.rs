//! Which of a request's deletions and writes are `destroy`.
//!
//! Deleting is a loss unless the workspace's history holds the files, or they are temporary or made again.
//! The places are listed in `rules/losses.policy`.

use bumpalo::Bump;

use super::roots::Root;
use super::surroundings::Surroundings;
use crate::analysis::{Analysis, Cause, Finding, Removal, Target, Words};
use crate::automaton::Layer;
use crate::model::{EffectKind, Partial, encoding, wildcard};
use crate::paths::{Anchor, Case, Disk, Extent, FileKind, Links, Place, Reach, any_path, glob, lexical};

const WORKSPACE: &str = "deletes the workspace, with its uncommitted work";
const HISTORY: &str = "deletes the repository's own data, and so its history";
const ELSEWHERE: &str = "deletes files on another machine or in a container";
const DEVICE: &str = "writes straight to a disk or to the running kernel";

/// What a removal loses.
#[derive(Clone, Copy)]
enum Loss {
    Described(&'static str),
    /// Files outside the workspace.
    Outside,
    /// The path is not known.
    Possible,
}

pub struct Losses<'a> {
    pub built_in: &'a Layer,
    pub surroundings: &'a Surroundings,
    pub disk: &'a Disk<'a>,
    pub arena: &'a Bump,
}

impl<'a> Losses<'a> {
    /// Adds a `destroy` effect for each removal that is a loss.
    pub fn add_to(&self, analysis: &mut Analysis<'a>) {
        for removal in &analysis.removals {
            let Some(loss) = self.loss(removal) else { continue };
            let target = match (removal.finding.target, loss) {
                (Target::Consequence(own), _) => Target::Consequence(own),
                (_, Loss::Described(consequence)) => Target::Consequence(consequence),
                (_, Loss::Outside | Loss::Possible) => Target::Place(removal.place),
            };
            let call = removal.finding.call.and_then(|index| analysis.calls.get_mut(index.get()));
            let operands = call.as_ref().and_then(|call| call.reading).map_or(&[][..], |it| &it.operands);
            let operands = operands.iter().filter(|(operand, _)| operand.span == removal.finding.span);
            let cause =
                self.cause(removal.finding.cause, &Vec::from_iter(operands.map(|(_, position)| *position)));
            let finding = Finding { kind: EffectKind::Destroy, target, cause, note: "", ..removal.finding }
                .certain_if(!matches!(loss, Loss::Possible));
            if let Some(call) = call {
                call.add_effect(&finding);
            }
            analysis.findings.push(finding);
        }
    }

    /// The path is what makes it a loss, so only a rule that names those operands grants it.
    fn cause(&self, cause: Cause<'a>, operands: &[usize]) -> Cause<'a> {
        let words = match cause {
            Cause::Line | Cause::FileTool | Cause::Lacking => return cause,
            _ if operands.is_empty() => return Cause::Lacking,
            Cause::Command => Words::default(),
            Cause::Options(options) => Words { options, ..Words::default() },
            Cause::Words(words) => *words,
        };
        Cause::Words(self.arena.alloc(Words { operands: self.arena.alloc_slice_copy(operands), ..words }))
    }

    fn loss(&self, removal: &Removal<'a>) -> Option<Loss> {
        let place = removal.place;
        if removal.finding.kind == EffectKind::Write {
            return self.writes_device(removal).then_some(Loss::Described(DEVICE));
        }
        if removal.is_elsewhere {
            return self.loss_elsewhere(removal);
        }
        if !place.path.surely_starts_with('/') || place.path.has_any() {
            return Some(Loss::Possible);
        }
        // Deleting a link leaves its target, so the last name is looked up only where the program follows it.
        let follows = matches!(place.reach, Reach::Tree(tree) if tree.links == Links::Followed);
        let (folder, name) = match place.path.rsplit_once('/') {
            Some((folder, name)) if !follows && !name.is_one_of(&["", ".", ".."]) => (folder, name),
            _ => (place.path, Partial::EMPTY),
        };
        let mut loss = None;
        self.any_spelling(if folder.is_empty() { "/".into() } else { folder }, |folder, extent| {
            loss = match extent {
                Extent::Beneath(_) => Some(Loss::Possible),
                _ => self.loss_at(&lexical::normalize(&lexical::join(folder, name.encoded())), removal),
            };
            loss.is_some()
        });
        loss
    }

    /// Whether the path passes the test, as it is named or as it resolves.
    fn any_spelling(&self, path: Partial<'_>, test: impl FnMut(&str, Extent) -> bool) -> bool {
        any_path(Place { path, reach: Reach::Itself }, true, self.disk, test)
    }

    fn writes_device(&self, removal: &Removal<'a>) -> bool {
        let devices = self.table("DEVICES");
        let is_device = |path: &str| {
            // Nearly every path differs from them all in its first name.
            let mut near =
                devices.iter().filter(|device| device.as_bytes().get(..4) == path.as_bytes().get(..4));
            near.any(|device| wildcard::matches(device, &Partial::new(path).display()))
        };
        if removal.is_elsewhere {
            return is_device(&lexical::normalize(removal.place.path.encoded()));
        }
        self.any_spelling(removal.place.path, |path, _| is_device(path))
    }

    /// Nothing is known of the folders there. A relative path has been joined to the working folder here.
    fn loss_elsewhere(&self, removal: &Removal<'a>) -> Option<Loss> {
        let path = lexical::normalize(removal.place.path.encoded());
        let mut workspaces = self.surroundings.folders(Anchor::Workspace, Case::Exact);
        let path = match workspaces.find_map(|workspace| lexical::within(&path, workspace)) {
            Some(relative) => format!("/./{relative}"),
            None => path.into_owned(),
        };
        let is_kept =
            removal.finding.recoverable || self.is_disposable(&path) || self.is_listed("BUILD_OUTPUT", &path);
        (!is_kept).then_some(Loss::Described(ELSEWHERE))
    }

    fn loss_at(&self, path: &str, removal: &Removal<'a>) -> Option<Loss> {
        let (reach, is_recoverable) = (removal.place.reach, removal.finding.recoverable);
        let homes = || self.surroundings.folders(Anchor::Home, Case::Exact);
        let own = self.surroundings.roots(Anchor::Workspace).iter();
        let checkouts =
            own.chain(&self.surroundings.other_roots().worktrees).map(|root: &Root| root.folder(Case::Exact));
        // A folder that holds the home folder is no project, and has no history of what is in it.
        let checkouts =
            checkouts.filter(|folder| homes().all(|home| lexical::within(home, folder).is_none()));
        let holds = |folder: &str| lexical::ancestors(folder).any(|above| may_be(path, above));
        for checkout in checkouts {
            if holds(checkout) && takes_everything(reach) {
                return Some(Loss::Described(WORKSPACE));
            }
            if let Some(relative) = lexical::within(path, checkout) {
                return self.loss_in_checkout(relative, removal);
            }
        }
        let is_vital = homes().any(holds) && takes_everything(reach);
        let is_kept = (is_recoverable && lexical::dirname(path) != "/") || self.is_disposable(path);
        (is_vital || !is_kept).then_some(Loss::Outside)
    }

    fn loss_in_checkout(&self, relative: &str, removal: &Removal<'a>) -> Option<Loss> {
        let reach = removal.place.reach;
        let (first, rest) = relative.split_once('/').unwrap_or((relative, ""));
        let mut repositories = self.table("REPOSITORY_FOLDERS").iter();
        let is_history = match reach {
            Reach::Tree(tree) if relative.is_empty() => {
                tree.recursive && repositories.any(|name| tree.filter.may_touch(name, FileKind::Folder))
            }
            _ => {
                first.starts_with('.')
                    && repositories.any(|name| glob::may_match_name(&first.to_ascii_lowercase(), name))
                    && self.holds_history(rest)
                    && (!matches!(reach, Reach::Tree(_)) || takes_everything(reach))
                    && (rest.is_empty() || !removal.finding.recoverable)
            }
        };
        if is_history {
            return Some(Loss::Described(HISTORY));
        }
        // A number or a word that a program printed stands for one name, and a glob for all.
        let is_every_name =
            |name: &str| name.chars().all(encoding::is_hole) && !Partial::new(name).is_token();
        let is_every_entry = !relative.is_empty() && lexical::names(relative).all(is_every_name);
        let is_filtered = matches!(reach, Reach::Tree(_) | Reach::Listed(_)) && !takes_everything(reach);
        (is_every_entry && !is_filtered && !removal.finding.recoverable).then_some(Loss::Described(WORKSPACE))
    }

    /// Whether this path, which starts from the repository's own folder, may be a part of its history.
    fn holds_history(&self, path: &str) -> bool {
        let first = lexical::names(path).next().unwrap_or_default().to_ascii_lowercase();
        let is_part = |name: &String| first.is_empty() || glob::may_match_name(&first, name);
        self.table("REPOSITORY_HISTORY").iter().any(is_part) && !self.is_listed("LOCK_FILES", path)
    }

    /// Whether the path lies in a temporary folder or a cache.
    fn is_disposable(&self, path: &str) -> bool {
        let mut homes = self.surroundings.folders(Anchor::Home, Case::Exact);
        let home = homes.find(|home| lexical::within(path, home).is_some());
        // The home folder is never temporary, wherever it lies.
        let covers = |folder: &str| {
            lexical::within(path, folder).is_some()
                && home.is_none_or(|home| lexical::within(home, folder).is_none())
        };
        let named =
            self.table("TEMPORARY_VARIABLES").iter().filter_map(|name| self.surroundings.variable(name));
        let mut named =
            named.filter(|folder| folder.starts_with('/')).map(|it| lexical::normalize(&it).into_owned());
        self.table("TEMPORARY_FOLDERS").iter().any(|folder| covers(folder))
            || named.any(|folder| folder != "/" && covers(&folder))
            || match home.and_then(|home| lexical::within(path, home)) {
                Some(relative) => self.is_listed("CACHES", &format!("~/{relative}")),
                None => self.is_listed("CACHES", path),
            }
    }

    /// Whether the path, or a folder above it, certainly matches an entry of the table.
    fn is_listed(&self, table: &str, path: &str) -> bool {
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        let mut folders = ends.filter_map(|end| path.get(..end));
        folders.any(|folder| wildcard::compare_any(self.table(table), folder).is_certain())
    }

    fn table(&self, name: &str) -> &'a [String] {
        self.built_in.table(name).map_or(&[], |table| &table.words)
    }
}

/// Whether `path`, whose names may have holes, could be the known path `other`.
fn may_be(path: &str, other: &str) -> bool {
    let (mut names, mut others) = (lexical::names(path), lexical::names(other));
    names.all(|name| others.next().is_some_and(|other| glob::may_match_name(name, other)))
        && others.next().is_none()
}

/// Whether all beneath the path goes, and not only the files that a filter picks.
fn takes_everything(reach: Reach<'_>) -> bool {
    // No filter that people write names this.
    const ANY_FILE: &str = "x7 q";
    match reach {
        Reach::Tree(tree) => tree.filter.may_touch(ANY_FILE, FileKind::File),
        Reach::Beneath | Reach::CopyOf(_) => true,
        Reach::Itself | Reach::Names | Reach::Listed(_) => false,
    }
}
