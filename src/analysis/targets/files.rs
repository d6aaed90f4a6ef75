//! From a word that names a file to the places that it may be.

use smallvec::SmallVec;

use crate::analysis::words::glue::derived;
use crate::analysis::{Analyzer, Finding, Target};
use crate::model::partial::{self, UNKNOWN, holes};
use crate::model::{EffectKind, Truth, wildcard};
use crate::paths::{FileKind, Links, Place, Reach, Tree, glob, lexical};

/// A glob with more matches is copied as a whole, into unknown names.
const MOST_COPIED: usize = 256;
const LONGEST_PATH: usize = 16 << 10;

/// How a file is copied, moved or linked.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub tree: bool,
    pub link: bool,
    /// The destination is the new name even if it is a folder.
    pub exact: bool,
}

fn is_stream(kind: EffectKind, path: &str) -> bool {
    match path.strip_prefix("/dev/") {
        _ if kind == EffectKind::Delete => false,
        Some("null" | "stdout" | "stderr" | "tty" | "fd/1" | "fd/2" | holes!("fd/6", NUMBER)) => true,
        Some(name) => {
            kind == EffectKind::Read
                && (name == "stdin"
                    || name.strip_prefix("fd/").is_some_and(crate::analysis::shell::state::is_number))
        }
        None => path == crate::analysis::words::expand::ZSH_PIPE,
    }
}

impl<'a> Analyzer<'a> {
    /// The absolute paths that `text` may be.
    pub fn absolute(&self, text: &'a str) -> SmallVec<[&'a str; 2]> {
        if text.starts_with(['/', partial::ANY]) {
            return SmallVec::from_slice(&[text]);
        }
        let mut paths: SmallVec<_> =
            self.state.folders.iter().map(|folder| self.beneath(folder, text)).collect();
        // A command that fails prints nothing.
        let rest = text.trim_start_matches([partial::NUMBER, partial::HASH, partial::WORD, partial::REF]);
        paths.extend(Some(rest).filter(|rest| rest.starts_with('/')));
        paths
    }

    fn beneath(&self, folder: &'a str, name: &str) -> &'a str {
        if name == "." {
            folder
        } else {
            self.concat(&[&derived(folder), if folder.ends_with('/') { "" } else { "/" }, name])
        }
    }

    /// Whether the file system shows that nothing is at `text`.
    pub fn is_absent(&self, text: &'a str) -> bool {
        self.setting.disk.is_present()
            && !self.disk_changes.so_far().written
            && self.kinds_at(text).all(|kind| kind == Some(None))
    }

    /// Whether something is at `text`. Without a file system, that is taken to be so.
    pub fn is_present(&self, text: &'a str) -> bool {
        !self.setting.disk.is_present() || self.kinds_at(text).all(|kind| matches!(kind, Some(Some(_))))
    }

    /// Whether the file system shows that `text` is no folder, and the line has put nothing there.
    pub fn is_file(&self, text: &'a str) -> bool {
        !self.disk_changes.before_call().removed
            && self.kinds_at(text).all(|kind| kind == Some(Some(FileKind::File)))
            && !self.absolute(text).iter().any(|path| self.meets_stale_path(path, None))
    }

    /// What is at each path that `text` may be, if that can be known.
    fn kinds_at(&self, text: &'a str) -> impl Iterator<Item = Option<Option<FileKind>>> {
        let disk = self.setting.disk;
        let kind = move |path: &str| {
            Some(
                disk.resolve(Some(path).filter(|path| partial::is_known(path) && disk.is_present())?)
                    .ok()?
                    .kind,
            )
        };
        self.absolute(text).into_iter().map(kind)
    }

    /// Records the effect on the file that `text` names.
    pub fn touch(&mut self, effect: Finding<'a>, text: &'a str, reach: Reach<'a>) {
        if text.is_empty()
            || (!partial::is_known(text) && text.contains(partial::BREAK))
            || (matches!(reach, Reach::Itself | Reach::Names | Reach::Tree(_))
                && is_stream(effect.kind, text))
        {
            return;
        }
        let (root, reach) = self.found_set(text, reach);
        for path in self.absolute(root) {
            if !self.spend(1 + path.len() / 16, effect.span) {
                return;
            }
            if path.len() > LONGEST_PATH && !matches!(effect.target, Target::Handed(_)) {
                return self.opaque(effect.span, "is past the limit of 16 KiB for a path");
            }
            let place = Place { path, reach };
            match effect.target {
                Target::Handed(_) => self.record(effect.on(Target::Handed(place))),
                _ => self.record(effect.on(Target::Place(place))),
            }
            match effect.kind {
                EffectKind::Read if !matches!(reach, Reach::Names) => self.reveal_file(effect, place),
                EffectKind::Write | EffectKind::Delete => self.disk_changes.note_change(effect.kind, place),
                _ => {}
            }
        }
    }

    /// A word that stands for the files of a tree, as the tree's root and the reach from it.
    fn found_set(&self, text: &'a str, reach: Reach<'a>) -> (&'a str, Reach<'a>) {
        let mut chars = text.chars();
        let found =
            chars.next_back().and_then(partial::tree_index).and_then(|index| self.origins.tree(index));
        let found = found.map(|found| Tree { working_folders: self.state.folders, ..*found });
        match (found, reach) {
            _ if partial::is_known(text) => (text, reach),
            (Some(_), Reach::Names) => (chars.as_str(), reach),
            (Some(found), Reach::Itself) => (
                chars.as_str(),
                Reach::Tree(self.arena.alloc(Tree { links: found.links.max(Links::Opened), ..found })),
            ),
            (Some(found), Reach::Tree(own)) => {
                let links = found.links.max(own.links).max(Links::Opened);
                (chars.as_str(), Reach::Tree(self.arena.alloc(Tree { links, recursive: true, ..found })))
            }
            (Some(_), _) => (chars.as_str(), Reach::Beneath),
            (None, _) if text.contains(|c| partial::tree_index(c).is_some()) => {
                (self.keep(derived(text)), reach)
            }
            (None, _) => (text, reach),
        }
    }

    fn reveal_file(&mut self, effect: Finding<'a>, place: Place<'a>) {
        let is_tree = matches!(place.reach, Reach::Tree(_));
        let path = lexical::normalize(place.path);
        let reveals = if is_tree && (path == "/" || path == "/proc" || path.starts_with("/proc/")) {
            Truth::Maybe
        } else if is_tree && partial::is_known(&path) {
            Truth::No
        } else {
            self.names_revealing_file(&path)
        };
        if reveals.is_possible() {
            self.record(Finding { kind: EffectKind::Reveal, ..effect }.certain_if(reveals.is_certain()));
        }
    }

    /// A pattern that starts with `*` counts only for a path that is known, since nearly every glob
    /// could match it.
    fn names_revealing_file(&self, path: &str) -> Truth {
        let is_known = partial::is_known(path);
        let Some(patterns) = self.table("REVEALING_FILES") else { return Truth::Maybe };
        let patterns = patterns.iter().filter(|pattern| {
            if is_known {
                pattern.as_bytes().last() == path.as_bytes().last() || pattern.ends_with('*')
            } else {
                !pattern.starts_with('*')
            }
        });
        Truth::any(patterns.map(|pattern| wildcard::compare(pattern, path)))
    }

    /// Records the writes of copying, moving or linking `source` to `destination`.
    pub fn transfer(
        &mut self,
        effect: Finding<'a>,
        source: &'a str,
        destination: &'a str,
        transfer: Transfer,
    ) {
        let matches = self.matches_of(source);
        for source in matches.as_deref().unwrap_or(&[source]) {
            if !self.spend(8, effect.span) {
                return;
            }
            let is_folder = !self.disk_changes.before_call().removed
                && self.kinds_at(destination).all(|kind| kind == Some(Some(FileKind::Folder)));
            let is_file = !self.disk_changes.before_call().removed
                && self.kinds_at(destination).all(|kind| kind == Some(Some(FileKind::File)));
            let name = self.name_of(source);
            if transfer.exact || !(is_folder || (destination.ends_with('/') && !transfer.tree)) {
                self.transfer_to(effect, source, destination, transfer);
            }
            if !transfer.exact && !is_file && !is_stream(effect.kind, destination) {
                let name = if name == ".." { "." } else { name };
                let target = self.glue(&[destination, "/", name], effect.span);
                self.transfer_to(effect, source, target, transfer);
            }
        }
    }

    fn transfer_to(&mut self, effect: Finding<'a>, source: &'a str, target: &'a str, transfer: Transfer) {
        let is_file = self.is_file(source);
        if transfer.tree && !is_file {
            for source in self.absolute(source) {
                let source = if self.meets_stale_path(source, effect.call) { UNKNOWN } else { source };
                self.touch(effect, target, Reach::CopyOf(source));
            }
        } else {
            self.touch(effect, target, Reach::Itself);
        }
        if transfer.link || (transfer.tree && !is_file) {
            self.mark_stale(effect, target, transfer.link);
        }
    }

    /// The last component of a path, which may have holes.
    pub fn name_of(&self, text: &'a str) -> &'a str {
        let name = lexical::basename(self.keep(derived(text)));
        if name.contains([partial::ANY, partial::DEEP, partial::REF]) {
            self.concat(&[holes!(NAME), partial::known_suffix(name)])
        } else {
            name
        }
    }

    /// What a glob in the last component matches now, if the file system can tell.
    pub fn matches_of(&self, text: &'a str) -> Option<Vec<&'a str>> {
        let (folder, name) = text.split_at_checked(text.rfind('/').map_or(0, |slash| slash + 1))?;
        let is_glob = !partial::is_known(name)
            && name.chars().all(|c| !partial::is_hole(c) || partial::is_glob_hole(c));
        let paths = self.absolute(if folder.is_empty() { "." } else { folder });
        let ([path], true) = (paths.as_slice(), is_glob && !self.disk_changes.has_stale_paths()) else {
            return None;
        };
        let disk = self.setting.disk;
        let entries =
            disk.list(&disk.resolve(Some(path).filter(|path| partial::is_known(path))?).ok()?.path).ok()?;
        let matching = entries.iter().filter(|(entry, _)| glob::may_match_name(name, entry));
        let mut matches: Vec<_> = matching.map(|(entry, _)| self.concat(&[folder, entry])).collect();
        // The line may have made more.
        if matches.is_empty() || self.disk_changes.before_call().written {
            matches.push(text);
        }
        (matches.len() <= MOST_COPIED).then_some(matches)
    }

    /// Whether a glob in the working directory could yield a word that starts with a dash.
    pub fn globs_may_dash(&self) -> bool {
        let disk = self.setting.disk;
        let has_dash = |folder: &&str| {
            let entries = partial::is_known(folder).then(|| {
                disk.resolve(folder)
                    .and_then(|real| disk.list_where(&real.path, &mut |name, _| name.starts_with('-')))
            });
            !matches!(entries, Some(Ok(entries)) if entries.is_empty())
        };
        self.disk_changes.may_have_dash() || self.state.folders.iter().any(has_dash)
    }

    /// The possible working directories after going to `text`.
    pub fn folders_at(&self, text: &'a str, logical: bool) -> &'a [&'a str] {
        let mut folders = self.list([]);
        let text = self.keep(derived(text));
        for path in self.absolute(text) {
            let climbs = lexical::climbs(path);
            if !path.starts_with('/') || partial::has_any(path) || (climbs && !partial::is_known(path)) {
                folders.push(if climbs || !path.starts_with('/') { UNKNOWN } else { path });
                continue;
            }
            // `$PWD` is then the physical path, which differs once something is cut off it.
            if !logical && partial::is_known(path) {
                let real = self.setting.disk.resolve(path).ok().filter(|real| real.path != path);
                folders.extend(real.map(|real| &*self.arena.alloc_str(&real.path)));
            }
            if !logical && climbs {
                folders.push(path);
                continue;
            }
            let named = self.keep(lexical::normalize(path));
            folders.push(named);
            // Bash falls back on the physical path, which differs after a link.
            let real = |path| self.setting.disk.resolve(path).map(|real| real.path);
            if climbs
                && self.setting.disk.is_present()
                && (real(path) != real(named) || self.disk_changes.has_stale_paths())
            {
                folders.push(path);
            }
        }
        crate::analysis::shell::state::join_folders(&[], folders.into_bump_slice(), self.arena)
    }
}
