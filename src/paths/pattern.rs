use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::model::encoding::{self, DEEP, REF, STAR, STEM};
use crate::model::{Partial, Truth, search, wildcard};

/// Where a pattern starts. It stays symbolic until a request comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Anchor {
    Root,
    Home,
    Workspace,
    /// `**/`, which is the root followed by any folders.
    Anywhere,
}

/// Whether letter case tells two names apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Exact,
    Folded,
}

/// A path in a policy. It covers what it matches and all beneath that.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PathPattern {
    pub anchor: Anchor,
    /// In composed Unicode. Each is `**` or a word in which `*` is any text.
    pub components: Vec<String>,
    /// The same in lower case.
    pub folded: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    #[error("this path has no anchor")]
    NoAnchor,
    #[error("a path in a policy cannot climb with `..`")]
    Climbs,
    #[error(
        "a path in a policy may have at most {MOST_COMPONENTS} components, and 4 that join `**` to a name"
    )]
    TooComplex,
}

/// One bit for each component and one for the end fit in [`Positions`].
const MOST_COMPONENTS: usize = 60;

/// Which of the pattern's components may come next, one bit each.
type Positions = u64;

/// The text as patterns store it: composed, and in lower case if asked.
#[inline]
pub fn normal_form(text: &str, case: Case) -> Cow<'_, str> {
    if search::is_small_ascii(text) { Cow::Borrowed(text) } else { converted(text, case) }
}

fn converted(text: &str, case: Case) -> Cow<'_, str> {
    let is_plain = text.is_ascii() || text.chars().all(|c| c.is_ascii() || encoding::is_hole(c));
    match case {
        Case::Exact if is_plain => Cow::Borrowed(text),
        Case::Exact => Cow::Owned(text.nfc().collect()),
        // Through upper case, so that `ſ` and `ς` fold as file systems fold them.
        Case::Folded if !is_plain => {
            Cow::Owned(text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect())
        }
        Case::Folded => Cow::Owned(text.to_ascii_lowercase()),
    }
}

impl PathPattern {
    /// The patterns that together mean `text`: more than one when `**` is part of a name.
    #[cfg_attr(not(feature = "compiler"), allow(dead_code, reason = "the build script's compiler uses it"))]
    pub fn parse(text: &str) -> Result<Vec<Self>, PatternError> {
        let text = text.replace('\\', "/");
        let (first, rest) = text.split_once('/').unwrap_or((&text, ""));
        let anchor = match first {
            "" if !text.is_empty() => Anchor::Root,
            "~" => Anchor::Home,
            "." => Anchor::Workspace,
            "**" => Anchor::Anywhere,
            _ => return Err(PatternError::NoAnchor),
        };
        let mut readings = vec![Vec::new()];
        for component in rest.split('/').filter(|component| !matches!(*component, "" | ".")) {
            if component == ".." {
                return Err(PatternError::Climbs);
            }
            let spellings = crossing_spellings(component)?;
            if readings.len() * spellings.len() > 16 || readings.iter().any(|r| r.len() > MOST_COMPONENTS) {
                return Err(PatternError::TooComplex);
            }
            readings = readings
                .iter()
                .flat_map(|start| spellings.iter().map(move |end| [start.as_slice(), end].concat()))
                .collect();
        }
        if readings.iter().any(|reading| reading.len() > MOST_COMPONENTS) {
            return Err(PatternError::TooComplex);
        }
        Ok(readings.into_iter().map(|components| Self::new(anchor, components)).collect())
    }

    pub fn new(anchor: Anchor, components: Vec<String>) -> Self {
        let form = |case| components.iter().map(|name| normal_form(name, case).into_owned()).collect();
        Self { anchor, folded: form(Case::Folded), components: form(Case::Exact) }
    }

    /// The pattern `rest` from an absolute folder, in whose name a star is only a star.
    pub fn beneath(folder: &str, rest: &[String]) -> Self {
        let folder = folder.replace('*', &encoding::LITERAL_STAR.to_string()).replace('\\', "/");
        let names = folder.split('/').filter(|name| !name.is_empty()).map(str::to_owned);
        Self::new(Anchor::Root, names.chain(rest.iter().cloned()).collect())
    }

    /// How many leading components are plain names.
    pub fn literal_depth(&self) -> usize {
        self.components.iter().take_while(|component| wildcard::is_literal(component)).count()
    }

    /// Whether the pattern covers `path`, which is relative to the anchor and in normal form.
    pub fn covers(&self, path: &str, case: Case) -> Truth {
        let reaches_end = |least| self.run(path, case, least) & self.end() != 0;
        if self.starts_apart(path, case) {
            Truth::No
        } else if Partial::new(path).is_known() {
            (!self.lacks_a_piece(path, case) && reaches_end(Truth::Yes)).into()
        } else if !self.is_deeper_than(path) && reaches_end(Truth::Maybe) {
            Truth::yes_or_maybe(reaches_end(Truth::Yes))
        } else {
            Truth::No
        }
    }

    /// Whether a `**/` pattern's first name has plain text that stands nowhere in the known path. One rule may
    /// hold dozens of such patterns, and this spares stepping each over every name.
    fn lacks_a_piece(&self, path: &str, case: Case) -> bool {
        let first = if case == Case::Exact { self.components.first() } else { self.folded.first() };
        let first = first.filter(|first| self.anchor == Anchor::Anywhere && first.is_ascii());
        let piece = first.and_then(|first| first.trim_start_matches('*').split(['*']).next());
        piece.is_some_and(|piece| !path.contains(piece))
    }

    /// Whether it has more names than the path can have.
    fn is_deeper_than(&self, path: &str) -> bool {
        let names = self.components.iter().filter(|name| *name != "**").count();
        names > 1 && !search::has_byte(path, b'/') && !path.contains([DEEP, REF])
    }

    /// Whether the path's first name is plainly not the pattern's.
    fn starts_apart(&self, path: &str, case: Case) -> bool {
        let first = if case == Case::Exact { self.components.first() } else { self.folded.first() };
        let is_plain = |(p, c): &(u8, u8)| (p | c).is_ascii() && *p != b'*' && *c != b'/';
        self.anchor != Anchor::Anywhere
            && first.is_some_and(|first| {
                let mut plain = first.bytes().zip(path.bytes()).take_while(is_plain);
                plain.any(|(p, c)| p != c)
            })
    }

    /// Whether the pattern may cover the folder `path` or something beneath it.
    pub fn may_reach_beneath(&self, path: &str, case: Case) -> bool {
        self.anchor == Anchor::Anywhere
            || (!self.starts_apart(path, case) && self.run(path, case, Truth::Maybe) != 0)
    }

    fn end(&self) -> Positions {
        1 << self.components.len().min(MOST_COMPONENTS)
    }

    /// Steps the pattern over the path, taking each step that is at least as sure as `least`.
    fn run(&self, path: &str, case: Case, least: Truth) -> Positions {
        let components = if case == Case::Exact { &self.components } else { &self.folded };
        let crossing = components
            .iter()
            .take(MOST_COMPONENTS)
            .rev()
            .fold(0, |all: Positions, name| all << 1 | Positions::from(name == "**"));
        // Adding carries a bit through a run of `**`, to the position after it.
        let close =
            |positions: Positions| positions | (crossing.wrapping_add(positions & crossing) ^ crossing);
        let mut positions = close(1);
        for name in super::lexical::names(path).filter(|name| !name.is_empty()) {
            if positions & self.end() != 0 || positions == 0 {
                break;
            }
            if least == Truth::Maybe && !name.is_ascii() && name.contains([DEEP, REF]) {
                return self.end();
            }
            let (mut next, mut open) = (
                Positions::from(self.anchor == Anchor::Anywhere) | (positions & crossing),
                positions & !crossing,
            );
            while open != 0 {
                let at = open.trailing_zeros() as usize;
                open &= open - 1;
                if components.get(at).is_some_and(|component| compare_name(component, name, least)) {
                    next |= 2 << at;
                }
            }
            positions = close(next);
        }
        positions
    }
}

/// Whether the component matches the name at least as surely as `least`.
fn compare_name(component: &str, name: &str, least: Truth) -> bool {
    if least == Truth::Yes {
        return wildcard::matches(component, name) && (name.is_ascii() || !name.contains(encoding::CLASS));
    }
    // A glob does not match a leading dot, but what follows an emptied stem may be one.
    let hidden = component.starts_with('.')
        && (name.starts_with(STAR) || name.strip_prefix(STEM).is_some_and(|rest| !rest.starts_with('.')));
    !hidden && wildcard::compare(component, name).is_possible()
}

/// `a**b` is `a*b` or `a*/**/*b`.
fn crossing_spellings(component: &str) -> Result<Vec<Vec<String>>, PatternError> {
    match component.split_once("**") {
        Some((before, after)) if component != "**" => {
            let after = after.trim_start_matches('*');
            if after.contains("**") {
                return Err(PatternError::TooComplex);
            }
            let across = vec![format!("{before}*"), "**".to_owned(), format!("*{after}")];
            Ok(vec![vec![format!("{before}*{after}")], across])
        }
        _ => Ok(vec![vec![component.to_owned()]]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, path: &str) -> Truth {
        let path = normal_form(path, Case::Folded);
        Truth::any(PathPattern::parse(pattern).unwrap().iter().map(|p| p.covers(&path, Case::Folded)))
    }

    #[test]
    fn a_folder_covers_what_is_beneath_it() {
        for (pattern, path, expected) in [
            ("./secrets", "secrets/a/b", true),
            ("./secrets", "SECRETS", true),
            ("./secrets", "secrets2", false),
            ("./", "", true),
            ("**/.env", "a/b/.env", true),
            ("**/.env", "a/.env.example", false),
            ("./a/*/c", "a/b/c", true),
            ("./a/*/c", "a/b/b/c", false),
            ("./a/**/c", "a/c", true),
            ("./a/**.pem", "a/b/c.pem", true),
            ("./cafe\u{301}", "CAFÉ/menu", true),
        ] {
            assert_eq!(covers(pattern, path), expected.into(), "{pattern} {path}");
        }
    }

    #[test]
    fn holes_may_be_covered() {
        assert_eq!(covers("./secrets", &format!("{STAR}/x")), Truth::Maybe);
        assert_eq!(covers("./secrets", &format!("secrets/{STAR}")), Truth::Yes);
        assert_eq!(covers("**/.env", &format!("src/{STAR}")), Truth::No);
        assert_eq!(covers("**/.env", &format!("src/{DEEP}")), Truth::Maybe);
    }

    #[test]
    fn a_path_needs_an_anchor_and_cannot_climb() {
        assert_eq!(PathPattern::parse("secrets"), Err(PatternError::NoAnchor));
        assert_eq!(PathPattern::parse(""), Err(PatternError::NoAnchor));
        assert_eq!(PathPattern::parse("./../x"), Err(PatternError::Climbs));
    }
}
