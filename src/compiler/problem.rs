//! What is wrong with a policy, as the compiler's passes note it.

use crate::model::{Partial, Span};

const MOST_SHOWN: usize = 100;
/// A fault in a template comes up once for each use, so repeats have their own bound.
const MOST_NOTED: usize = 2000;
const MOST_COMPARED: usize = 3000;
const LONGEST_QUOTED: usize = 80;

/// A stretch of one of the layer's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub file: u32,
    pub span: Span,
}

impl Site {
    pub fn to(self, other: Self) -> Self {
        Self { file: self.file, span: self.span.to(other.span) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub at: Site,
    pub message: String,
    pub help: Option<String>,
    weight: Weight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Weight {
    /// It follows from a problem that is already noted.
    Echo,
    Plain,
    /// A limit is passed, so compiling stops.
    Limit,
}

pub type Fallible<T> = Result<T, Problem>;

impl Problem {
    pub fn new(at: Site, message: impl Into<String>) -> Self {
        Self { at, message: message.into(), help: None, weight: Weight::Plain }
    }

    pub fn limit(at: Site, message: String) -> Self {
        Self { weight: Weight::Limit, ..Self::new(at, message) }
    }

    /// The use of something whose definition is faulty. It is shown only if nothing else is.
    pub fn echo(at: Site) -> Self {
        Self { weight: Weight::Echo, ..Self::new(at, "this depends on a faulty definition") }
    }

    /// `word` is no known `what`; the nearest of `known` is suggested.
    pub fn unknown<'k>(at: Site, what: &str, word: &str, known: impl IntoIterator<Item = &'k str>) -> Self {
        Self::new(at, format!("unknown {what} {}", quote(word))).suggest(word, known)
    }

    pub fn suggest<'k>(mut self, word: &str, known: impl IntoIterator<Item = &'k str>) -> Self {
        self.help = nearest(word, known).map(|name| format!("did you mean {}?", quote(name)));
        self
    }

    /// Gives this help, unless there is a better one already.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help.get_or_insert_with(|| help.into());
        self
    }

    pub fn is_limit(&self) -> bool {
        self.weight == Weight::Limit
    }
}

/// The word in backticks, cut short if it is long.
pub fn quote(word: &str) -> String {
    let shown: String = word.chars().take(LONGEST_QUOTED).collect();
    let cut = if shown.len() < word.len() { "…" } else { "" };
    format!("`{}{cut}`", Partial::new(&shown).display())
}

pub fn nearest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    if word.len() > LONGEST_QUOTED {
        return None;
    }
    let plain = |text: &str| text.trim_start_matches('-').to_lowercase();
    let wanted = plain(word);
    let most = (wanted.len() / 3).max(usize::from(wanted.len() > 1));
    let rank = |name: &'k str| {
        let candidate = plain(name);
        let near = candidate.len().abs_diff(wanted.len()) <= most;
        let distance = near.then(|| strsim::osa_distance(&wanted, &candidate)).filter(|found| *found <= most);
        let completes = wanted.len() > 2 && candidate.starts_with(&wanted);
        Some((distance.or(completes.then_some(most + candidate.len()))?, name))
    };
    known
        .into_iter()
        .take(MOST_COMPARED)
        .filter(|name| *name != word)
        .filter_map(rank)
        .min()
        .map(|(_, name)| name)
}

/// The problems of one run.
#[derive(Debug, Default)]
pub struct Report {
    problems: Vec<Problem>,
    echo: Option<Problem>,
    noted: usize,
    stopped: bool,
}

impl Report {
    pub fn add(&mut self, problem: Problem) {
        if self.stopped {
            return;
        }
        self.noted += 1;
        self.stopped =
            problem.is_limit() || self.noted >= MOST_NOTED || self.problems.len() + 1 >= MOST_SHOWN;
        if problem.weight == Weight::Echo {
            self.echo.get_or_insert(problem);
        } else if !self.problems.iter().any(|known| known.at == problem.at) || problem.is_limit() {
            self.problems.push(problem);
        }
    }

    /// The value, or `None` once its problem is noted.
    pub fn keep<T>(&mut self, result: Fallible<T>) -> Option<T> {
        result.map_err(|problem| self.add(problem)).ok()
    }

    /// Does the work unless the report has stopped, and notes its problem.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Fallible<T>) -> Option<T> {
        if self.stopped {
            return None;
        }
        let result = work(self);
        self.keep(result)
    }

    /// Nothing more will be noted, so there is no use in going on.
    pub fn has_stopped(&self) -> bool {
        self.stopped
    }

    pub fn is_clean(&self) -> bool {
        self.noted == 0
    }

    /// The problems in the order of the text.
    pub fn into_problems(mut self) -> Vec<Problem> {
        if self.problems.is_empty() {
            self.problems.extend(self.echo);
        }
        self.problems.sort_by_key(|problem| problem.at);
        self.problems
    }
}
