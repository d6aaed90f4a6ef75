//! One walk of the disk that finds what all the walls' patterns match.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::matcher::{Matcher, State, States};
use super::resolve::{is_absent, resolve};
use super::{ConfineError, Pattern, Plan, Wall};
use crate::paths::{FileKind, FileSystem, MOST_WAITING};

const MOST_ENTRIES: usize = 1_000_000;

/// Something that a wall's pattern led to.
pub struct Match {
    /// A place among the plan's hidden walls and then its read-only ones.
    pub wall: usize,
    pub path: PathBuf,
    /// The links that led there.
    pub links: Vec<PathBuf>,
    pub kind: MatchKind,
}

pub enum MatchKind {
    /// The wall covers it, but for these paths beneath it.
    Covered { exempt: Vec<PathBuf> },
    /// The wall covers the folder and nothing in it.
    FolderAlone,
    /// It is a folder that cannot be listed, so it may hold a match.
    Unlisted,
    /// The links lead to nothing.
    Absent,
}

/// A path that the walk has reached.
struct Visit {
    /// As the patterns spell it.
    named: PathBuf,
    real: PathBuf,
    links: Vec<PathBuf>,
    kind: Option<FileKind>,
    states: States,
}

pub struct Search<'a> {
    file_system: &'a dyn FileSystem,
    /// How many more entries may be listed, and until when.
    budget: Option<(usize, Instant)>,
}

impl<'a> Search<'a> {
    pub fn within_budget(file_system: &'a dyn FileSystem) -> Self {
        Self { file_system, budget: Some((MOST_ENTRIES, Instant::now() + MOST_WAITING)) }
    }

    #[cfg(all(feature = "cli", target_os = "linux"))]
    pub fn unbounded(file_system: &'a dyn FileSystem) -> Self {
        Self { file_system, budget: None }
    }

    /// Fills in what the plan's walls cover on this disk.
    pub fn fill_walls(&mut self, plan: &mut Plan) -> Result<(), ConfineError> {
        let matches = self.matches(plan)?;
        let mut walls: Vec<_> = plan.hidden.iter_mut().chain(&mut plan.read_only).collect();
        for found in matches {
            let Some(wall) = walls.get_mut(found.wall) else { continue };
            wall.pinned.extend(found.links);
            match found.kind {
                MatchKind::Covered { exempt } => {
                    wall.found.push(found.path);
                    wall.exempt.extend(exempt);
                }
                MatchKind::Unlisted => wall.found.push(found.path),
                MatchKind::FolderAlone => wall.pinned.push(found.path),
                MatchKind::Absent => {}
            }
        }
        for paths in walls.into_iter().flat_map(|wall| [&mut wall.found, &mut wall.exempt, &mut wall.pinned])
        {
            paths.sort();
            paths.dedup();
        }
        Ok(())
    }

    /// What the plan's patterns match.
    pub fn matches(&mut self, plan: &Plan) -> Result<Vec<Match>, ConfineError> {
        let walls: Vec<&Wall> = plan.hidden.iter().chain(&plan.read_only).collect();
        let skipped: HashSet<&str> = plan.search.skipped_names.iter().map(String::as_str).collect();
        let (matcher, starts) = compile(plan);
        let mut matches = Vec::new();
        let mut pending = Vec::new();
        for (folder, states) in starts {
            let visit =
                Visit { named: folder.into(), real: folder.into(), links: Vec::new(), kind: None, states };
            pending.push(self.followed(visit, &plan.workspace, &matcher, &mut matches));
        }
        while let Some(visit) = pending.pop() {
            let mut is_wholly_hidden = false;
            for wall in matcher.ending(&visit.states) {
                let Some(kind) = self.classify(&visit, &walls[wall].except)? else { continue };
                is_wholly_hidden |= wall < plan.hidden.len()
                    && matches!(&kind, MatchKind::Covered { exempt } if exempt.is_empty());
                matches.push(visit.to_match(wall, kind));
            }
            let goes_on = matcher.continuing(&visit.states).next().is_some();
            if is_wholly_hidden || !goes_on || visit.kind != Some(FileKind::Folder) {
                continue;
            }
            let mut children = Vec::new();
            let listed = self.list(&visit.real, |name, kind| {
                let text = name.to_string_lossy();
                let may_cross = kind == FileKind::Folder
                    && !skipped.contains(&*text)
                    && !plan.search.skipped_paths.iter().any(|path| is_child(path, &visit.real, name));
                let states = matcher.step(&visit.states, &text, may_cross);
                if !states.is_empty() {
                    children.push(visit.child(name, kind, states));
                }
            })?;
            if listed.is_err_and(|error| !is_absent(&error)) {
                let walls = matcher.continuing(&visit.states);
                matches.extend(walls.map(|wall| visit.to_match(wall, MatchKind::Unlisted)));
            }
            for child in children {
                let is_link = child.kind == Some(FileKind::Link);
                pending.push(if is_link {
                    self.followed(child, &visit.real, &matcher, &mut matches)
                } else {
                    child
                });
            }
        }
        Ok(matches)
    }

    /// The paths beneath `folder` that the patterns cover, with exact case and through no link.
    pub fn expand(&mut self, folder: &Path, patterns: &[Pattern]) -> Result<Vec<PathBuf>, ConfineError> {
        self.expand_as(folder, folder, patterns)
    }

    /// The same where the patterns know the folder by another name.
    fn expand_as(
        &mut self,
        named: &Path,
        real: &Path,
        patterns: &[Pattern],
    ) -> Result<Vec<PathBuf>, ConfineError> {
        let mut covered = Vec::new();
        let mut pending = vec![(named.to_owned(), real.to_owned())];
        while let Some((named, real)) = pending.pop() {
            if !patterns.iter().any(|pattern| pattern.may_reach_beneath(&named)) {
                continue;
            }
            // What cannot be listed is not granted.
            let _: io::Result<()> = self.list(&real, |name, kind| {
                let child = named.join(name);
                if kind != FileKind::Link && patterns.iter().any(|pattern| pattern.covers(&child)) {
                    covered.push(real.join(name));
                } else if kind == FileKind::Folder {
                    pending.push((child, real.join(name)));
                }
            })?;
        }
        Ok(covered)
    }

    /// What a wall with these exceptions makes of a path that it matches. `None` if it is excepted.
    fn classify(&mut self, visit: &Visit, except: &[Pattern]) -> Result<Option<MatchKind>, ConfineError> {
        let is_excepted = |path: &Path| except.iter().any(|pattern| pattern.covers(path));
        Ok(match visit.kind {
            _ if is_excepted(&visit.named) => None,
            None => Some(MatchKind::Absent),
            // Only a pattern that takes every name takes this one.
            Some(FileKind::Folder) if is_excepted(&visit.named.join("\u{1}")) => Some(MatchKind::FolderAlone),
            Some(FileKind::Folder) => {
                Some(MatchKind::Covered { exempt: self.expand_as(&visit.named, &visit.real, except)? })
            }
            Some(_) => Some(MatchKind::Covered { exempt: Vec::new() }),
        })
    }

    /// The visit at the place that its links lead to. `known` is a folder without any.
    fn followed(&self, mut visit: Visit, known: &Path, matcher: &Matcher, matches: &mut Vec<Match>) -> Visit {
        let destination = resolve(self.file_system, &visit.real, known);
        visit.links.extend(destination.links);
        if let Some(closed) = destination.closed {
            visit.real = closed;
            let walls = matcher.ending(&visit.states).chain(matcher.continuing(&visit.states));
            matches.extend(walls.map(|wall| visit.to_match(wall, MatchKind::Unlisted)));
        }
        Visit { real: destination.path, kind: destination.kind, ..visit }
    }

    /// The outer error is the budget's, and the inner one the folder's.
    fn list(
        &mut self,
        folder: &Path,
        mut visit: impl FnMut(&std::ffi::OsStr, FileKind),
    ) -> Result<io::Result<()>, ConfineError> {
        let mut left = self.budget.map_or(usize::MAX, |(entries, _)| entries);
        let listed = self.file_system.list(folder, &mut |name, kind| {
            visit(name, kind);
            left = left.saturating_sub(1);
            left > 0
        });
        if let Some((entries, deadline)) = &mut self.budget {
            *entries = left;
            if left == 0 || Instant::now() > *deadline {
                return Err(ConfineError::Budget(folder.to_owned()));
            }
        }
        Ok(listed)
    }
}

impl Visit {
    fn child(&self, name: &std::ffi::OsStr, kind: FileKind, states: States) -> Self {
        let (named, real) = (self.named.join(name), self.real.join(name));
        Self { named, real, links: self.links.clone(), kind: Some(kind), states }
    }

    fn to_match(&self, wall: usize, kind: MatchKind) -> Match {
        Match { wall, path: self.real.clone(), links: self.links.clone(), kind }
    }
}

fn is_child(path: &Path, folder: &Path, name: &std::ffi::OsStr) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()) && path == folder.join(name)
}

/// All the plan's patterns, and the states in which the walk starts at each folder.
fn compile(plan: &Plan) -> (Matcher, BTreeMap<&Path, States>) {
    let mut matcher = Matcher::default();
    let hidden_anywhere = matcher.add_start();
    let read_only_anywhere = matcher.add_start();
    let mut anchored = BTreeMap::<&std::ffi::OsStr, State>::new();
    for (number, wall) in plan.hidden.iter().chain(&plan.read_only).enumerate() {
        for pattern in &wall.patterns {
            let start = match pattern.is_anywhere() {
                true if number < plan.hidden.len() => hidden_anywhere,
                true => read_only_anywhere,
                false => *anchored.entry(pattern.folder.as_os_str()).or_insert_with(|| matcher.add_start()),
            };
            matcher.add(start, pattern, number);
        }
    }
    let mut starts = BTreeMap::<&Path, States>::new();
    for (folder, start) in anchored {
        matcher.enter(start, starts.entry(Path::new(folder)).or_default());
    }
    let for_all = plan.search.folders.iter().flat_map(|it| [(it, hidden_anywhere), (it, read_only_anywhere)]);
    let for_hidden = plan.search.folders_for_hidden.iter().map(|folder| (folder, hidden_anywhere));
    for (folder, start) in for_all.chain(for_hidden) {
        // A pattern may match the folder's own path, in part or as a whole.
        let mut states = States::new();
        matcher.enter(start, &mut states);
        let mut above: Vec<_> = folder.ancestors().collect();
        above.reverse();
        for (path, name) in above.into_iter().filter_map(|path| Some((path, path.file_name()?))) {
            states = matcher.step(&states, &name.to_string_lossy(), true);
            let ended = states.iter().filter(|&&state| matcher.ending(&[state]).next().is_some());
            ended.for_each(|&state| matcher.enter(state, starts.entry(path).or_default()));
        }
        states.iter().for_each(|&state| matcher.enter(state, starts.entry(folder).or_default()));
    }
    (matcher, starts)
}
