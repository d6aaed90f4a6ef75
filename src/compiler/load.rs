//! Parses a layer's files and all that they import, each once.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::graph::{self, Reference};
use super::limits::{Budget, IMPORTED_FILES, LAYER_BYTES, WordLimits};
use super::problem::{Fallible, Problem, Report, Site, quote};
use super::source::{read_text, too_much_text};
use super::syntax::{self, File, Statement, Word};
use super::{CompileError, Source, Trust};

pub struct Loaded {
    pub sources: Vec<Source>,
    pub files: Vec<File>,
    pub followed: Vec<(PathBuf, PathBuf)>,
    /// Every file was found, so a name that is missing is truly unknown.
    pub complete: bool,
}

#[derive(Default)]
struct Loader {
    sources: Vec<Source>,
    /// Places in `sources`, by the path with its links resolved.
    known: HashMap<PathBuf, usize>,
    /// The folder that an untrusted layer stays in, with its links resolved.
    confine: Option<PathBuf>,
    followed: Vec<(PathBuf, PathBuf)>,
    imported: usize,
    bytes: usize,
}

pub fn load(
    given: Vec<Source>,
    trust: Trust,
    limits: WordLimits,
    report: &mut Report,
) -> Result<Loaded, CompileError> {
    let mut loader = Loader::new(given, trust)?;
    let (mut files, mut references, mut complete) = (Vec::new(), Vec::new(), true);
    let (budget, mut counted) = (Budget::written(limits), 0);
    while let Some(source) = loader.sources.get(files.len()).filter(|_| !report.has_stopped()) {
        let from = files.len();
        // Counting waits until the layer has enough text to pass the limit, which most never have.
        if syntax::most_words(loader.bytes, loader.sources.len()) > limits.written {
            for (file, source) in (0..).zip(&loader.sources).take(from + 1).skip(counted) {
                report.attempt(|_| syntax::count_words(&source.text, file, &budget));
            }
            counted = from + 1;
        }
        let file = syntax::parse(&source.text, u32::try_from(from).unwrap_or(u32::MAX), report);
        for statement in &file.statements {
            if let Statement::Import(path) = &statement.node {
                let found = report.attempt(|_| loader.import(from, path));
                complete &= found.is_some();
                references.extend(found.map(|to| Reference { from, to, at: path.at }));
            }
        }
        files.push(file);
    }
    let Loader { sources, followed, .. } = loader;
    graph::order("imports", sources.len(), &references, |id| sources.get(id).map_or("", |s| &s.name), report);
    Ok(Loaded { sources, files, followed, complete })
}

impl Loader {
    fn new(given: Vec<Source>, trust: Trust) -> Result<Self, CompileError> {
        let mut loader = Self::default();
        if let Trust::Untrusted { folder } = trust {
            loader.confine = Some(loader.follow(folder).unwrap_or_else(|_| folder.to_owned()));
        }
        // Resolving links takes system calls, which a lone trusted file needs only if it imports.
        let lone =
            loader.confine.is_none() && matches!(given.as_slice(), [only] if !only.text.contains("import"));
        for source in given {
            if let Some(path) = source.path.as_deref().filter(|_| !lone) {
                let real = loader.follow(path).unwrap_or_else(|_| path.to_owned());
                if let Some(message) = loader.escape(&real) {
                    return Err(CompileError::in_file(&source.name, message));
                }
                if *loader.known.entry(real).or_insert(loader.sources.len()) < loader.sources.len() {
                    continue;
                }
            }
            loader.bytes += source.text.len();
            if loader.bytes > LAYER_BYTES {
                return Err(CompileError::in_file(&source.name, too_much_text()));
            }
            loader.sources.push(source);
        }
        Ok(loader)
    }

    /// The path without links.
    fn follow(&mut self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path).inspect(|real| self.followed.push((path.to_owned(), real.clone())))
    }

    /// The complaint, if the layer may not read `real`.
    fn escape(&self, real: &Path) -> Option<String> {
        let folder = self.confine.as_ref().filter(|folder| !real.starts_with(folder))?;
        Some(format!("a policy that is not trusted must stay inside {}", folder.display()))
    }

    /// The place in `sources` of the file that `written` names.
    fn import(&mut self, from: usize, written: &Word) -> Fallible<usize> {
        let at: Site = written.at;
        let Some(Source { name, path: Some(path), .. }) = self.sources.get(from) else {
            return Err(Problem::new(at, "a policy that is not a file cannot import")
                .help("load it from a file, or pass the imported text beside it"));
        };
        let (name, path) = (beside(Path::new(name), &written.text), beside(path, &written.text));
        let unreadable = |cause| {
            Problem::new(at, format!("cannot import {}: {cause}", quote(&written.text)))
                .help("an import is relative to the file that holds it")
        };
        let real = self.follow(&path).map_err(unreadable)?;
        if let Some(message) = self.escape(&real) {
            return Err(Problem::new(at, message).help("move the file there, or run `tollgate trust`"));
        }
        if let Some(known) = self.known.get(&real) {
            return Ok(*known);
        }
        self.imported += 1;
        if self.imported > IMPORTED_FILES {
            return Err(Problem::limit(at, format!("a layer may import at most {IMPORTED_FILES} files")));
        }
        let text = read_text(&real).map_err(unreadable)?;
        self.bytes += text.len();
        if self.bytes > LAYER_BYTES {
            return Err(Problem::limit(at, too_much_text()));
        }
        self.known.insert(real, self.sources.len());
        self.sources.push(Source { name: name.display().to_string(), path: Some(path), text });
        Ok(self.sources.len() - 1)
    }
}

fn beside(file: &Path, relative: &str) -> PathBuf {
    let mut path = file.parent().map(Path::to_owned).unwrap_or_default();
    path.extend(Path::new(relative).components().filter(|component| *component != Component::CurDir));
    path
}
