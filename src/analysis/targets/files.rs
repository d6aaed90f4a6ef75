//! From a word that names a file to the places that it may be.

use smallvec::SmallVec;

use crate::analysis::words::expand::{PIPE, ZSH_PIPE};
use crate::analysis::{Analyzer, Finding, Target};
use crate::model::{EffectKind, Partial, Truth, wildcard};
use crate::paths::{FileKind, Filter, Links, Place, Reach, Tree, glob, lexical};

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

fn is_stream(kind: EffectKind, path: Partial<'_>) -> bool {
    match path.strip_prefix("/dev/") {
        _ if kind == EffectKind::Delete => false,
        _ if path == PIPE || path == ZSH_PIPE => true,
        Some(name) if name.is_one_of(&["null", "stdout", "stderr", "tty", "fd/1", "fd/2"]) => true,
        Some(name) => {
            kind == EffectKind::Read
                && (name == "stdin" || name.strip_prefix("fd/").is_some_and(Partial::is_number))
        }
        None => false,
    }
}

impl<'a> Analyzer<'a> {
    /// The absolute paths that `text` may be.
    pub fn absolute(&self, text: Partial<'a>) -> SmallVec<[Partial<'a>; 2]> {
        self.absolute_from(self.state.folders, self.allowing_for_cuts(text))
    }

    fn absolute_from(&self, folders: &[Partial<'a>], text: Partial<'a>) -> SmallVec<[Partial<'a>; 2]> {
        if text.surely_starts_with('/') || text.starts_with_any() {
            return SmallVec::from_slice(&[text]);
        }
        let mut paths = SmallVec::new();
        for folder in folders {
            paths.push(self.beneath(*folder, text));
        }
        // A command that fails prints nothing.
        let rest = text.without_leading_tokens();
        if rest.surely_starts_with('/') {
            paths.push(rest);
        }
        paths
    }

    fn beneath(&self, folder: Partial<'a>, name: Partial<'_>) -> Partial<'a> {
        if name == "." {
            folder
        } else {
            // A path that is normal from the start is not copied each time that it is compared.
            let name = name.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(name);
            self.concat(&[
                folder.loosened(self.arena),
                if folder.surely_ends_with('/') { Partial::EMPTY } else { "/".into() },
                name,
            ])
        }
    }

    /// Whether the file system shows that nothing is at `text`.
    pub fn is_absent(&self, text: Partial<'a>) -> bool {
        self.setting.disk.is_present()
            && !self.disk_changes.so_far().written
            && self.kinds_at(text).all(|kind| kind == Some(None))
    }

    /// Whether something is at `text`. Without a file system, that is taken to be so.
    pub fn is_present(&self, text: Partial<'a>) -> bool {
        !self.setting.disk.is_present() || self.kinds_at(text).all(|kind| matches!(kind, Some(Some(_))))
    }

    /// Whether the file system shows that `text` is no folder, and the line has put nothing there.
    pub fn is_file(&self, text: Partial<'a>) -> bool {
        self.is_still(FileKind::File, text)
            && !self.absolute(text).iter().any(|path| self.meets_stale_path(*path, None))
    }

    /// Whether the file system shows this kind of thing at `text`, and the line has removed nothing.
    fn is_still(&self, kind: FileKind, text: Partial<'a>) -> bool {
        !self.disk_changes.before_call().removed && self.kinds_at(text).all(|found| found == Some(Some(kind)))
    }

    /// What is at each path that `text` may be, if that can be known.
    fn kinds_at(&self, text: Partial<'a>) -> impl Iterator<Item = Option<Option<FileKind>>> {
        let is_present = self.setting.disk.is_present();
        self.absolute(text)
            .into_iter()
            .map(move |path| if is_present { Some(self.resolve(path)?.kind) } else { None })
    }

    /// Records the effect on the file that `text` names.
    pub fn touch(&mut self, effect: Finding<'a>, text: Partial<'a>, reach: Reach<'a>) {
        if self.state.stdin.has_other_tails() && effect.kind == EffectKind::Read && self.may_be_input(text) {
            self.handover.name_input();
        }
        if text.is_empty()
            || text.has_break()
            || (matches!(reach, Reach::Itself | Reach::Names | Reach::Tree(_))
                && is_stream(effect.kind, text))
        {
            return;
        }
        let (root, reach) =
            if text.is_known() { (text, reach) } else { self.found_set(effect.kind, text, reach) };
        let root = if effect.kind == EffectKind::Write { self.allowing_for_moves(root) } else { root };
        for path in self.absolute(root) {
            if !self.spend(1 + path.len() / 16, effect.span) {
                return;
            }
            if path.len() > LONGEST_PATH && !matches!(effect.target, Target::Handed(_)) {
                return self.opaque(effect.span, "is past the limit of 16 KiB for a path");
            }
            // U+FFFD stands for what could not be decoded, which may be any other name to whoever opens it.
            if path.surely_contains(char::REPLACEMENT_CHARACTER)
                && !matches!(effect.target, Target::Handed(_))
            {
                self.record(effect.on(Target::Place(Place { path: Partial::UNKNOWN, reach: Reach::Itself })));
            }
            let place = Place { path, reach };
            match effect.target {
                Target::Handed(_) => self.record(effect.on(Target::Handed(place))),
                _ => self.record(effect.on(Target::Place(place))),
            }
            match effect.kind {
                EffectKind::Read if !matches!(reach, Reach::Names) => self.reveal_file(effect, place),
                EffectKind::Write | EffectKind::Delete => self.note_change(effect, place),
                _ => {}
            }
        }
    }

    /// A word that stands for the files of a tree, as the tree's root and the reach from it.
    pub fn found_set(
        &self,
        kind: EffectKind,
        text: Partial<'a>,
        reach: Reach<'a>,
    ) -> (Partial<'a>, Reach<'a>) {
        let found = text.split_tree().and_then(|(root, index)| Some((root, self.origins.tree(index)?)));
        let Some((root, found)) = found else {
            return (if text.has_tree() { text.loosened(self.arena) } else { text }, reach);
        };
        // Names that were picked in one folder say nothing of the files that have them in another.
        let is_same_tree = root == found.printed_root && found.working_folders == self.state.folders;
        // Nor need they exist there.
        if kind == EffectKind::Write && !is_same_tree {
            let sources = self.absolute_from(found.working_folders, found.printed_root);
            // As for `find -execdir`, whose command is given the same files by their whole paths.
            let is_root =
                |source: &Partial<'_>| *source == root.strip_suffix("/.").unwrap_or(root) || *source == root;
            match (sources.as_slice(), reach) {
                _ if sources.iter().any(is_root) => {}
                ([source], Reach::Itself) => return (root, Reach::CopyOf(*source)),
                _ => return (root, Reach::Beneath),
            }
        }
        let moved = Filter { skips_links: false, ..found.filter.without_disk() };
        let found = Tree {
            filter: if is_same_tree { found.filter } else { moved },
            working_folders: self.state.folders,
            links: found.links.max(Links::Opened),
            ..*found
        };
        let reach = match reach {
            Reach::Names => reach,
            Reach::Itself => Reach::Tree(self.arena.alloc(found)),
            Reach::Tree(own) => Reach::Tree(self.arena.alloc(Tree {
                links: found.links.max(own.links),
                recursive: true,
                ..found
            })),
            Reach::Beneath | Reach::CopyOf(_) | Reach::Listed(_) => Reach::Beneath,
        };
        (root, reach)
    }

    fn reveal_file(&mut self, effect: Finding<'a>, place: Place<'a>) {
        let is_tree = matches!(place.reach, Reach::Tree(_));
        let path = lexical::normalize(place.path.encoded());
        let path = Partial::from(&path);
        let reveals = if is_tree && (path == "/" || path == "/proc" || path.surely_starts_with("/proc/")) {
            Truth::Maybe
        } else if is_tree && path.is_known() {
            Truth::No
        } else {
            self.names_revealing_file(path)
        };
        if reveals.is_possible() {
            self.record(Finding { kind: EffectKind::Reveal, ..effect }.certain_if(reveals.is_certain()));
        }
    }

    /// A pattern that starts with `*` counts only for a path that is known, since nearly every glob
    /// could match it.
    fn names_revealing_file(&self, path: Partial<'_>) -> Truth {
        let known = path.known();
        let Some(patterns) = self.table("REVEALING_FILES") else { return Truth::Maybe };
        let patterns = patterns.iter().filter(|pattern| {
            if let Some(path) = known {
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
        source: Partial<'a>,
        destination: Partial<'a>,
        transfer: Transfer,
    ) {
        let is_folder = self.is_still(FileKind::Folder, destination);
        let is_file = !is_folder && self.is_still(FileKind::File, destination);
        let matches = self.matches_of(source);
        for source in matches.as_deref().unwrap_or(&[source]) {
            if !self.spend(8, effect.span) {
                return;
            }

            let name = self.name_of(*source);
            if transfer.exact || !(is_folder || (destination.surely_ends_with('/') && !transfer.tree)) {
                self.transfer_to(effect, *source, destination, transfer);
            }
            if !transfer.exact && !is_file && !is_stream(effect.kind, destination) {
                let name = if name == ".." { ".".into() } else { name };
                let target = self.glue(&[destination, "/".into(), name], effect.span);
                self.transfer_to(effect, *source, target, transfer);
            }
        }
    }

    fn transfer_to(
        &mut self,
        effect: Finding<'a>,
        source: Partial<'a>,
        target: Partial<'a>,
        transfer: Transfer,
    ) {
        let is_file = self.is_file(source);
        let effect = Finding { may_make_link: transfer.link || self.may_be_link(source), ..effect };
        if transfer.tree && !is_file {
            for source in self.absolute(source) {
                let source =
                    if self.meets_stale_path(source, effect.call) { Partial::UNKNOWN } else { source };
                self.touch(effect, target, Reach::CopyOf(source));
            }
        } else {
            self.touch(effect, target, Reach::Itself);
        }
        if transfer.link || (transfer.tree && !is_file) {
            self.mark_stale(effect, target, transfer.link);
        }
    }

    /// Whether `text` may be a link, which a copy or move can keep as one.
    fn may_be_link(&self, text: Partial<'a>) -> bool {
        let is_link = |path: &Partial<'a>| {
            let kind = path.known().map(|path| self.setting.disk.kind(path));
            !matches!(kind, Some(Ok(None | Some(FileKind::File | FileKind::Folder))))
                || self.meets_stale_path(*path, None)
        };
        !self.is_file(text) && self.absolute(text).iter().any(is_link)
    }

    /// The last component of a path.
    pub fn name_of(&self, text: Partial<'a>) -> Partial<'a> {
        let name = text.loosened(self.arena).basename();
        if name.may_hide_slash() { self.concat(&[Partial::NAME, name.known_suffix().into()]) } else { name }
    }

    /// What a glob in the last component matches now, if the file system can tell.
    pub fn matches_of(&self, text: Partial<'a>) -> Option<Vec<Partial<'a>>> {
        let (folder, name) = text.split_name();
        let is_glob = !name.is_known() && name.has_only_glob_holes() && !self.globs.may_be_cut(text);
        let paths = self.absolute(if folder.is_empty() { ".".into() } else { folder });
        let ([path], true) = (paths.as_slice(), is_glob && !self.disk_changes.has_stale_paths()) else {
            return None;
        };
        let entries = self.setting.disk.list(&self.resolve(*path)?.path).ok()?;
        let matching = entries.iter().filter(|(entry, _)| glob::may_match_name(name.encoded(), entry));
        let mut matches: Vec<_> = matching.map(|(entry, _)| self.concat(&[folder, entry.into()])).collect();
        // The line may have made more.
        if matches.is_empty() || self.disk_changes.before_call().written {
            matches.push(text);
        }
        (matches.len() <= MOST_COPIED).then_some(matches)
    }

    /// Whether a glob in the working directory could yield a word that starts with a dash.
    pub fn globs_may_dash(&self) -> bool {
        let disk = self.setting.disk;
        let has_dash = |folder: &Partial<'_>| {
            let entries = folder.known().map(|folder| {
                disk.resolve(folder)
                    .and_then(|real| disk.list_where(&real.path, &mut |name, _| name.starts_with('-')))
            });
            !matches!(entries, Some(Ok(entries)) if entries.is_empty())
        };
        self.disk_changes.may_have_dash() || self.state.folders.iter().any(has_dash)
    }

    /// Whether a program may take this name for its standard input. Any other way there is an unknown path.
    fn may_be_input(&self, name: Partial<'a>) -> bool {
        let may_be_dash = wildcard::compare("-", name).is_possible()
            && (name.is_known() || name.has_any() || self.globs_may_dash());
        may_be_dash || (name != "/dev/null" && is_stream(EffectKind::Read, name))
    }

    /// The possible working directories after going to `text`.
    pub fn folders_at(&self, text: Partial<'a>, logical: bool) -> &'a [Partial<'a>] {
        let mut folders = self.list([]);
        let text = text.loosened(self.arena);
        for path in self.absolute(text) {
            let climbs = path.surely_climbs();
            if !path.surely_starts_with('/') || path.has_any() || (climbs && !path.is_known()) {
                folders.push(if climbs || !path.surely_starts_with('/') { Partial::UNKNOWN } else { path });
                continue;
            }
            // `$PWD` is then the physical path, which differs once something is cut off it.
            if !logical {
                let real = self.resolve(path).filter(|real| path != real.path.as_str());
                folders.extend(real.map(|real| Partial::new_in(&real.path, self.arena)));
            }
            if !logical && climbs {
                folders.push(path);
                continue;
            }
            let named = path.normalized(self.arena);
            folders.push(named);
            // Bash falls back on the physical path, which differs after a link.
            let real = |path: Partial<'_>| {
                path.known().map(|path| self.setting.disk.resolve(path).map(|real| real.path))
            };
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
