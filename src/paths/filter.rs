//! What a program's own options leave out of a tree. Every doubt counts as touched.

use super::{FileKind, glob, lexical};
use crate::model::encoding::STAR;
use crate::model::{Partial, Truth};

#[derive(Clone, Copy, Debug, Default)]
pub struct Filter<'a> {
    /// In the order of the command line.
    pub name_filters: &'a [NameFilter<'a>],
    /// A file that no name filter matches is left out.
    pub only_kept: bool,
    pub expression: Option<&'a Expression<'a>>,
    pub depth: Option<usize>,
    /// The names of the ignore files whose `!` lines override a skip that is `by_default`.
    pub ignore_files: &'a [Partial<'a>],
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
        self.select(&entry, &mut || false).touched
    }

    /// `is_listed` says whether one of the [`Self::ignore_files`] brings the entry back.
    pub(super) fn select(&self, entry: &Entry<'_>, is_listed: &mut dyn FnMut() -> bool) -> Selection {
        let is_folder = entry.kind.map_or(Truth::Maybe, |kind| (kind == FileKind::Folder).into());
        let kept = self.name_filters.iter().any(
            |name_filter| matches!(name_filter, NameFilter::Keeps(test) if test.test(entry).is_possible()),
        );
        let skipped = self.name_filters.iter().any(|name_filter| match name_filter {
            NameFilter::Skips { test, files, folders, by_default } => {
                (*files || is_folder == Truth::Yes)
                    && (*folders || is_folder == Truth::No)
                    && test.test(entry).is_certain()
                    && !(*by_default && is_listed())
            }
            NameFilter::Keeps(_) => false,
        });
        let passes = kept || !skipped;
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
