//! What ignore files take out of a search, and what their `!` lines bring back.
//!
//! Programs and their versions differ on which file outranks which. So an entry is left out only if a line
//! that they all read alike matches it, and no `!` line in any file on the way could match it.

use std::cell::OnceCell;

use super::filter::{CompileLines, Filter, IgnoreFile, LineMatcher, Obeyed};
use super::{Disk, FileKind, glob, lexical};
use crate::model::Partial;
use crate::model::encoding::holes;

/// A folder with one of these is the top of a repository, where the ignore files of any around it end.
const REPOSITORY_MARKS: [&str; 2] = [".git", ".jj"];
/// Compiling a line costs about as much as listing this many entries.
const COST_OF_LINE: u32 = 8;

/// The ignore files on the ways that one walk has taken.
pub(super) struct IgnoreFiles<'l> {
    files: &'l [IgnoreFile<'l>],
    compile_lines: Option<CompileLines>,
    disk: &'l Disk<'l>,
    levels: Vec<Level>,
}

/// A folder's place in [`IgnoreFiles`], which stands for the ignore files in it and above it.
#[derive(Clone, Copy)]
pub(super) struct LevelIndex(usize);

/// An entry of a folder in the tree.
pub(super) struct Candidate<'c> {
    pub level: Option<LevelIndex>,
    /// From the tree's real root, by the way that the walk took.
    pub path: &'c str,
    pub is_folder: bool,
    /// The ignore files above the tree can be relied on for it.
    pub trusts_above: bool,
}

/// One folder's ignore files.
#[derive(Default)]
struct Level {
    parent: Option<LevelIndex>,
    path: String,
    is_above_tree: bool,
    /// It may be the top of a repository.
    ends_repository: bool,
    /// It certainly lies in one.
    in_repository: bool,
    exceptions: Vec<Exception>,
    anywhere: Patterns,
    of_repository: Patterns,
}

/// Lines that leave entries out. They are compiled when first needed.
#[derive(Default)]
struct Patterns {
    lines: Vec<String>,
    compiled: OnceCell<LineMatcher>,
}

/// What a `!` line may match, in lower case.
struct Exception {
    name: String,
    /// A folder that the entry must lie in.
    within: Option<String>,
}

impl<'l> IgnoreFiles<'l> {
    pub fn new(filter: &Filter<'l>, disk: &'l Disk<'l>) -> Self {
        Self { files: filter.ignore_files, compile_lines: filter.compile_lines, disk, levels: Vec::new() }
    }

    /// Whether [`Self::enter`] must be shown an entry of this name.
    pub fn needs(&self, name: &str) -> bool {
        let mut names = self.files.iter().map(|file| first_name(file.name)).chain(REPOSITORY_MARKS);
        !self.files.is_empty() && names.any(|wanted| wanted.eq_ignore_ascii_case(name))
    }

    /// Reads the files in the folders above the tree's real root.
    pub fn above(&mut self, root: &str) -> Option<LevelIndex> {
        let folders = Vec::from_iter(lexical::ancestors(root).skip(1).filter(|_| !self.files.is_empty()));
        folders.iter().rev().fold(None, |parent, folder| {
            let level = Level { parent, path: (*folder).to_owned(), is_above_tree: true, ..Level::default() };
            self.add(level, folder, &|_| true)
        })
    }

    /// Reads the files among the entries of a folder, which the walk came to as `path`.
    pub fn enter(
        &mut self,
        parent: Option<LevelIndex>,
        path: &str,
        real: &str,
        entries: &[(String, FileKind)],
    ) -> Option<LevelIndex> {
        if !entries.iter().any(|(name, _)| self.needs(name)) {
            return parent;
        }
        let may_exist = |wanted: &str| entries.iter().any(|(name, _)| name.eq_ignore_ascii_case(wanted));
        self.add(Level { parent, path: path.to_owned(), ..Level::default() }, real, &may_exist)
    }

    fn add(&mut self, mut level: Level, real: &str, may_exist: &dyn Fn(&str) -> bool) -> Option<LevelIndex> {
        let kind_of = |name: &str| match may_exist(first_name(name)) {
            true => self.disk.kind(&lexical::join(real, name)),
            false => Ok(None),
        };
        let [git, jj] = REPOSITORY_MARKS.map(kind_of);
        level.ends_repository = git != Ok(None) || jj != Ok(None);
        level.in_repository = matches!(git, Ok(Some(FileKind::File | FileKind::Folder)))
            || self.chain(level.parent).next().is_some_and(|parent| parent.in_repository);
        for file in self.files {
            let kind = kind_of(file.name);
            if kind == Ok(None) {
                continue;
            }
            match self.disk.read_text(&lexical::join(real, file.name)) {
                // What a link leads to can be changed under another name.
                Ok(Some(text)) if kind == Ok(Some(FileKind::File)) => level.read(&text, file.obeyed),
                Ok(text) => level.read(&text.unwrap_or_default(), Obeyed::OnlyExceptions),
                Err(_) => level.exceptions.push(Exception::parse("*")),
            }
        }
        self.levels.push(level);
        Some(LevelIndex(self.levels.len() - 1))
    }

    fn chain(&self, start: Option<LevelIndex>) -> impl Iterator<Item = &Level> {
        let level = |index: Option<LevelIndex>| self.levels.get(index?.0);
        std::iter::successors(level(start), move |below| level(below.parent))
    }

    /// Whether a `!` line may bring the entry back. The program prints its path as `printed`.
    pub fn brings_back(&self, entry: &Candidate<'_>, printed: &str) -> bool {
        let (path, printed) = (entry.path.to_lowercase(), printed.to_lowercase());
        self.chain(entry.level).any(|level| {
            self.disk.spend(level.exceptions.len() as u32 / 16).is_err()
                || level.exceptions.iter().any(|exception| {
                    let mut folders = lexical::names(&path).chain(lexical::names(&printed));
                    glob::compare(&exception.name, lexical::basename(&path), false).is_possible()
                        && exception.within.as_ref().is_none_or(|within| folders.any(|name| name == within))
                })
        })
    }

    /// Whether a line certainly matches the entry.
    pub fn ignores(&self, entry: &Candidate<'_>) -> bool {
        let mut same_repository = true;
        self.chain(entry.level).take_while(|level| entry.trusts_above || !level.is_above_tree).any(|level| {
            let path = lexical::within(entry.path, &level.path);
            let matches =
                |patterns: &Patterns| path.is_some_and(|path| self.matches(patterns, path, entry.is_folder));
            let counts = same_repository && level.in_repository;
            same_repository &= !level.ends_repository;
            matches(&level.anywhere) || (counts && matches(&level.of_repository))
        })
    }

    fn matches(&self, patterns: &Patterns, path: &str, is_folder: bool) -> bool {
        let (Some(compile_lines), false) = (self.compile_lines, patterns.lines.is_empty()) else {
            return false;
        };
        let matcher = patterns.compiled.get_or_init(|| {
            let is_affordable = |line: &&str| self.disk.spend(COST_OF_LINE + line.len() as u32 / 4).is_ok();
            compile_lines(&Vec::from_iter(
                patterns.lines.iter().map(String::as_str).take_while(is_affordable),
            ))
        });
        matcher(path, is_folder)
    }
}

impl Level {
    fn read(&mut self, text: &str, obeyed: Obeyed) {
        let lines = text.trim_start_matches('\u{feff}').lines();
        self.exceptions.extend(lines.filter_map(|line| line.strip_prefix('!')).map(Exception::parse));
        // ripgrep 13 reads no further than a line that is not UTF-8.
        let lines = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER));
        let is_above_tree = self.is_above_tree;
        let lines = lines.filter(|line| is_read_alike(line, obeyed, is_above_tree)).map(str::to_owned);
        match obeyed {
            Obeyed::OnlyExceptions => {}
            Obeyed::Anywhere | Obeyed::OnlyNames => self.anywhere.lines.extend(lines),
            Obeyed::InRepository => self.of_repository.lines.extend(lines),
        }
    }
}

/// Whether the line is a pattern on whose meaning all versions of the program agree.
fn is_read_alike(line: &str, obeyed: Obeyed, is_above_tree: bool) -> bool {
    let pattern = line.strip_suffix('/').unwrap_or(line);
    let is_plain = !pattern.is_empty()
        && !line.starts_with(['#', '!'])
        && !line.contains(['{', '}', '\\', '\u{feff}'])
        && line.matches('[').count() == line.matches(']').count();
    match obeyed {
        Obeyed::OnlyNames => is_plain && !is_above_tree && !pattern.contains(['/', '*', '?', '[', ' ', '\t']),
        // Before version 15, ripgrep gives the files above the tree a wrong path, of which only the end is right.
        _ if is_above_tree => is_plain && !pattern.strip_prefix("**/").unwrap_or(pattern).contains('/'),
        _ => is_plain,
    }
}

impl Exception {
    /// What is not understood matches every name.
    fn parse(line: &str) -> Self {
        // To the programs, `?` is one byte.
        if line.contains(['{', '[', '\\', '?', char::REPLACEMENT_CHARACTER]) || !Partial::new(line).is_known()
        {
            return Self { name: holes!(STAR).to_owned(), within: None };
        }
        let line = line.trim_end().to_lowercase();
        let mut names = line.rsplit('/').filter(|name| !name.is_empty());
        Self {
            name: glob::parse(names.next().unwrap_or("*")).into_owned(),
            within: names.find(|name| !name.contains('*') && !matches!(*name, "." | "..")).map(str::to_owned),
        }
    }
}

fn first_name(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}
