//! Pathspecs, as gitglossary(7) defines them.

use crate::model::encoding::{self, STAR, holes};
use crate::model::{Partial, Truth};
use crate::paths::{glob, lexical};

/// One pathspec, from a word that may have holes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pathspec {
    /// It starts from the root of the work tree, not from the working directory.
    pub from_top: bool,
    /// The path up to the first name that has a wildcard.
    pub start: String,
    /// The rest, as a glob. It is empty if there is no wildcard.
    pub rest: String,
    /// With `:(glob)`, a `*` stops at a slash.
    by_component: bool,
    /// All that it matches is known, so that it can be trusted to leave files out.
    is_exact: bool,
}

impl Pathspec {
    pub fn parse<'w>(word: impl Into<Partial<'w>>) -> Self {
        let word = word.into();
        let (magic, path) = split_magic(word.encoded());
        let has = |name: &str| magic.contains(&name);
        let is_known = |name: &&str| ["top", "exclude", "literal", "glob", "icase", ""].contains(name);
        let pattern = if has("literal") { path.into() } else { glob::parse(path) };
        // Where case is ignored, no name on the way is certain.
        let plain = if has("icase") { "" } else { Partial::new(&pattern).known_prefix() };
        let cut =
            if plain.len() == pattern.len() { plain.len() } else { plain.rfind('/').map_or(0, |at| at + 1) };
        let (start, rest) = pattern.split_at_checked(cut).unwrap_or(("", &pattern));
        Self {
            from_top: has("top"),
            start: start.to_owned(),
            rest: rest.to_owned(),
            by_component: has("glob"),
            is_exact: word.is_known() && magic.iter().all(is_known),
        }
    }

    /// Whether the word is one that leaves files out.
    pub fn is_exclusion(word: Partial<'_>) -> bool {
        split_magic(word.encoded()).0.contains(&"exclude")
    }

    /// Whether its wildcard part could lead out of `start`.
    pub fn may_climb(&self) -> bool {
        self.rest.starts_with('/') || lexical::climbs(&self.rest)
    }

    /// The glob for [`Self::may_match`], which takes in all that the shell or git could make of the word.
    pub fn widest_glob(&self) -> String {
        if self.rest.is_empty() {
            return holes!(STAR).to_owned();
        }
        let rest = lexical::normalize_relative(&self.rest).to_lowercase();
        let widened = |c| if encoding::is_hole(c) && !encoding::is_glob_hole(c) { STAR } else { c };
        let rest: String = rest.chars().map(widened).collect();
        let any_folders = holes!(STAR, STAR, "/");
        // A class may hold capitals, so the case of a name cannot be folded for it.
        match rest.split_once(encoding::CLASS) {
            Some((start, _)) => start.replace(any_folders, holes!(STAR)) + holes!(STAR),
            None => rest.replace(any_folders, holes!(STAR)),
        }
    }

    /// Whether the widest glob may match `path`, which is relative to `start`, or a folder that it lies in.
    pub fn may_match(widest_glob: &str, path: &str) -> bool {
        if widest_glob == holes!(STAR) {
            return true;
        }
        let path = path.to_lowercase();
        let folders = path.match_indices('/').filter_map(|(at, _)| path.get(..at));
        // To git, `?` is one byte.
        (!path.is_ascii() && widest_glob.contains(encoding::ONE))
            || folders.chain([path.as_str()]).any(|path| glob::compare(widest_glob, path, true).is_possible())
    }

    /// Whether it certainly matches the file at `path`, which is relative to `start`.
    pub fn matches(&self, path: &str) -> bool {
        let compare = |glob, path| glob::compare(glob, path, !self.by_component) == Truth::Yes;
        if !self.is_exact || (!path.is_ascii() && self.rest.contains(encoding::ONE)) {
            return false;
        }
        match self.rest.strip_prefix(holes!(STAR, STAR, "/")).filter(|_| self.by_component) {
            _ if self.rest.is_empty() => true,
            Some(name) => compare(name, lexical::basename(path)),
            None => compare(&self.rest, path),
        }
    }
}

/// The words of the pathspec's magic, by their long names, and its path.
fn split_magic(word: &str) -> (Vec<&str>, &str) {
    if let Some((magic, path)) = word.strip_prefix(":(").and_then(|rest| rest.split_once(')')) {
        return (magic.split(',').collect(), path);
    }
    let Some(rest) = word.strip_prefix(':') else { return (Vec::new(), word) };
    let path = rest.trim_start_matches(['/', '!', '^']);
    let marks = rest.chars().take(rest.len() - path.len());
    let magic = marks.map(|mark| if mark == '/' { "top" } else { "exclude" }).collect();
    (magic, path.strip_prefix(':').unwrap_or(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn magic_and_the_plain_start_are_split_off() {
        for (word, from_top, excludes, start) in [
            ("src/a.rs", false, false, "src/a.rs"),
            ("src/*.rs", false, false, "src/"),
            (":/", true, false, ""),
            (":/!:a", true, true, "a"),
            (":(top,literal)a*", true, false, "a*"),
            (":(icase)SECRETS/a", false, false, ""),
        ] {
            let pathspec = Pathspec::parse(word);
            assert_eq!((pathspec.from_top, &*pathspec.start), (from_top, start));
            assert_eq!(Pathspec::is_exclusion(word.into()), excludes);
        }
    }

    #[test]
    fn a_glob_may_match_more_than_it_certainly_does() {
        for (word, path, possibly, certainly) in [
            ("*.env", "a/b/.env", true, true),
            ("*.env", "a/.ENV", true, false),
            ("*.rs", "a/.env", false, false),
            ("se*ts", "secrets/token", true, false),
            (":(glob)*.env", "a/.env", true, false),
            (":(glob)**/.env", ".env", true, true),
            (":(attr:x)*.env", ".env", true, false),
            ("[A-Z]*", "Secrets", true, true),
        ] {
            let pathspec = Pathspec::parse(word);
            let found = (Pathspec::may_match(&pathspec.widest_glob(), path), pathspec.matches(path));
            assert_eq!(found, (possibly, certainly), "{word} {path}");
        }
    }
}
