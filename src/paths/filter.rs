//! What a program's own options leave out of a tree. Every doubt counts as touched.

use super::{Disk, FileKind, glob, lexical};
use crate::model::Truth;
use crate::model::encoding::STAR;

#[derive(Clone, Copy, Debug, Default)]
pub struct Filter<'a> {
    /// In the order of the command line.
    pub name_filters: &'a [NameFilter<'a>],
    /// A file that no name filter matches is left out.
    pub only_kept: bool,
    pub expression: Option<&'a Expression<'a>>,
    pub depth: Option<usize>,
    /// Their `!` lines override their other lines, and a skip that is `by_default`.
    pub ignore_files: &'a [IgnoreFile<'a>],
    /// Without it, only their `!` lines count.
    pub compile_lines: Option<CompileLines>,
    pub records: Option<&'a dyn Records>,
    /// Links that are not followed are left out.
    pub skips_links: bool,
    /// The ignore files may have changed, and so may bring back any name.
    pub is_outdated: bool,
}

/// Compiles lines of an ignore file. It is handed in, as the build script includes this module and would
/// otherwise have to build a regular expression engine.
pub type CompileLines = fn(&[&str]) -> LineMatcher;
/// Says whether they match a relative path, given whether that is a folder.
pub type LineMatcher = Box<dyn Fn(&str, bool) -> bool>;

#[derive(Clone, Copy, Debug)]
pub struct IgnoreFile<'a> {
    /// Its path from the folder that it is about.
    pub name: &'a str,
    pub obeyed: Obeyed,
}

/// Which of an ignore file's lines the program certainly obeys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obeyed {
    OnlyExceptions,
    /// Those that are one plain name, where the file lies in the tree.
    OnlyNames,
    /// All, for the files of the same repository.
    InRepository,
    Anywhere,
}

impl Obeyed {
    /// git's own files count only in a repository.
    pub fn by_name(name: &str) -> Self {
        if name.starts_with(".git") { Self::InRepository } else { Self::Anywhere }
    }
}

/// A program's own records of which files it lists, such as git's index.
pub trait Records: std::fmt::Debug {
    /// Reads those about the tree at `root`, which has no links in it. `None` if they prove nothing.
    fn open<'d>(&self, root: &str, disk: &'d Disk<'d>) -> Option<Box<dyn Omissions + 'd>>;
}

/// What [`Records`] say of one tree.
pub trait Omissions {
    /// Whether the program certainly lists nothing at or beneath `path`.
    fn leaves_out(&mut self, path: &str, kind: FileKind) -> bool;

    /// Whether it takes `path` for a folder, whatever is there now.
    fn lists_beneath(&self, path: &str) -> bool;
}

/// What the ignore files say of an entry.
pub(super) trait Mentions {
    fn ignores(&self) -> bool;
    fn brings_back(&self) -> bool;
}

/// No ignore file speaks of the entry.
pub(super) struct Unmentioned;

impl Mentions for Unmentioned {
    fn ignores(&self) -> bool {
        false
    }

    fn brings_back(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug)]
pub struct NameTest<'a> {
    /// In lower case if `ignore_case`.
    pub glob: &'a str,
    pub ignore_case: bool,
    /// Tests the path as the program prints it, and not the last name.
    pub whole_path: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum NameFilter<'a> {
    Keeps(NameTest<'a>),
    Skips { test: NameTest<'a>, files: bool, folders: bool, by_default: bool },
}

/// A `find` expression.
#[derive(Clone, Copy, Debug)]
pub enum Expression<'a> {
    Name(NameTest<'a>),
    /// Letters as `-type` takes them.
    Kind(&'a str),
    /// A test whose outcome is not known.
    Other,
    Action,
    Prune,
    Not(&'a Expression<'a>),
    All(&'a [Expression<'a>]),
    Any(&'a [Expression<'a>]),
}

/// An entry met in a walk.
pub struct Entry<'e> {
    pub name: &'e str,
    pub printed: &'e str,
    /// `None` for a link that is followed.
    pub kind: Option<FileKind>,
    pub depth: usize,
}

pub struct Selection {
    pub touched: bool,
    pub entered: bool,
}

struct Outcome {
    value: Truth,
    acts: bool,
    prunes: bool,
}

impl NameTest<'_> {
    fn test(&self, entry: &Entry<'_>) -> Truth {
        let text = if self.whole_path { entry.printed } else { entry.name };
        match (self.ignore_case, text.is_ascii()) {
            (true, true) => glob::compare(self.glob, &text.to_ascii_lowercase(), self.whole_path),
            (true, false) => Truth::Maybe,
            (false, _) => glob::compare(self.glob, text, self.whole_path),
        }
    }
}

impl Filter<'_> {
    /// Whether what it leaves out depends on other files than the entry itself.
    pub fn rests_on_disk(&self) -> bool {
        !self.ignore_files.is_empty() || self.records.is_some()
    }

    /// The same, for when those files may say anything.
    pub fn without_disk(self) -> Self {
        let is_outdated = self.is_outdated || !self.ignore_files.is_empty();
        Self { ignore_files: &[], records: None, is_outdated, ..self }
    }

    /// Each call's filter has a list of its own.
    pub fn is_from_same_call(&self, other: &Self) -> bool {
        !self.ignore_files.is_empty() && std::ptr::eq(self.ignore_files, other.ignore_files)
    }

    pub fn takes_all(&self) -> bool {
        self.name_filters.is_empty()
            && self.expression.is_none()
            && self.depth.is_none()
            && !self.rests_on_disk()
    }

    /// The shortest name that each of its globs picks: `.env` for `.env*`.
    pub fn picked_names(&self) -> Vec<String> {
        let mut tests = Vec::from_iter(self.name_filters.iter().filter_map(|filter| match filter {
            NameFilter::Keeps(test) => Some(*test),
            NameFilter::Skips { .. } => None,
        }));
        let mut pending = Vec::from_iter(self.expression);
        while let Some(expression) = pending.pop() {
            match expression {
                Expression::Name(test) => tests.push(*test),
                Expression::All(parts) | Expression::Any(parts) => pending.extend(*parts),
                _ => {}
            }
        }
        let names = tests.iter().map(|test| lexical::basename(test.glob).replace(STAR, ""));
        names.filter(|name| !name.is_empty() && self.may_touch(name, FileKind::File)).collect()
    }

    /// Whether an entry of this name at the top of the tree may be touched.
    pub fn may_touch(&self, name: &str, kind: FileKind) -> bool {
        let entry = Entry { name, printed: &format!("./{name}"), kind: Some(kind), depth: 1 };
        self.select(&entry, &Unmentioned).touched
    }

    pub(super) fn select(&self, entry: &Entry<'_>, mentions: &dyn Mentions) -> Selection {
        let is_folder = entry.kind.map_or(Truth::Maybe, |kind| (kind == FileKind::Folder).into());
        let kept = self.name_filters.iter().any(
            |name_filter| matches!(name_filter, NameFilter::Keeps(test) if test.test(entry).is_possible()),
        );
        let skipped = self.name_filters.iter().any(|name_filter| match name_filter {
            NameFilter::Skips { test, files, folders, by_default } => {
                (*files || is_folder == Truth::Yes)
                    && (*folders || is_folder == Truth::No)
                    && test.test(entry).is_certain()
                    && !(*by_default && (self.is_outdated || mentions.brings_back()))
            }
            NameFilter::Keeps(_) => false,
        });
        let is_skipped_link = self.skips_links && entry.kind == Some(FileKind::Link);
        let is_ignored = || mentions.ignores() && !mentions.brings_back();
        let passes = !is_skipped_link && (kept || !(skipped || is_ignored()));
        let outcome = self.expression.map(|expression| expression.evaluate(entry));
        Selection {
            touched: passes
                && (kept || !self.only_kept)
                && outcome.as_ref().is_none_or(|outcome| outcome.acts),
            entered: passes
                && self.depth.is_none_or(|depth| entry.depth < depth)
                && outcome.is_none_or(|outcome| !outcome.prunes),
        }
    }
}

impl Expression<'_> {
    fn evaluate(&self, entry: &Entry<'_>) -> Outcome {
        let test = |value| Outcome { value, acts: false, prunes: false };
        match self {
            Self::Name(name) => test(name.test(entry)),
            Self::Kind(letters) => test(match entry.kind {
                Some(FileKind::Folder) => letters.contains('d').into(),
                Some(FileKind::Link) => letters.contains('l').into(),
                Some(FileKind::File) if letters.chars().all(|letter| "dl,".contains(letter)) => Truth::No,
                _ => Truth::Maybe,
            }),
            Self::Other => test(Truth::Maybe),
            Self::Action => Outcome { acts: true, ..test(Truth::Maybe) },
            Self::Prune => Outcome { prunes: true, ..test(Truth::Yes) },
            Self::Not(inner) => {
                let outcome = inner.evaluate(entry);
                Outcome { value: !outcome.value, ..outcome }
            }
            Self::All(parts) => Self::until_one_is(false, parts, entry),
            Self::Any(parts) => Self::until_one_is(true, parts, entry),
        }
    }

    fn until_one_is(stop: bool, parts: &[Self], entry: &Entry<'_>) -> Outcome {
        let (mut reached, mut acts, mut prunes) = (Truth::Yes, false, false);
        for part in parts {
            let outcome = part.evaluate(entry);
            acts |= outcome.acts;
            prunes |= outcome.prunes && reached.is_certain();
            reached = reached.and(if stop { !outcome.value } else { outcome.value });
            if reached == Truth::No {
                break;
            }
        }
        Outcome { value: if stop { !reached } else { reached }, acts, prunes }
    }
}
