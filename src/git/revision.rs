//! The files that a revision names, as gitrevisions(7) spells them.

use crate::model::search;

/// What a word names besides a commit.
#[derive(Debug, PartialEq, Eq)]
pub enum Object<'w> {
    /// The path of `REV:path` or `:STAGE:path`. It starts from the root unless it starts with `./` or `../`.
    Path(&'w str),
    /// The start of a hash, which may be a file's.
    Hash(&'w str),
}

/// The objects that the word may name. A range names two.
pub fn objects(word: &str) -> Vec<Object<'_>> {
    if !search::precedes_dot_or_slash(word, b'.') {
        return object(word).into_iter().collect();
    }
    let ends = word.match_indices("..").take(8).flat_map(|(at, _)| {
        let second = word.get(at + 2..).unwrap_or_default();
        [word.get(..at).unwrap_or_default(), second, second.strip_prefix('.').unwrap_or_default()]
    });
    let mut objects = Vec::new();
    // In `HEAD:../a`, the dots belong to the path.
    let is_path = |end: &&str| end.ends_with([':', '/']) && word.contains("../");
    for object in [word].into_iter().chain(ends.filter(|end| !is_path(end))).filter_map(object) {
        if !objects.contains(&object) {
            objects.push(object);
        }
    }
    objects
}

fn object(word: &str) -> Option<Object<'_>> {
    if let Some(rest) = word.strip_prefix(':') {
        let staged = ["0:", "1:", "2:", "3:"].iter().find_map(|stage| rest.strip_prefix(stage));
        // `:/text` searches for a commit, and `:!` and `:(` start a pathspec.
        let is_path = !rest.starts_with(['/', '!', '^', '(']);
        return is_path.then(|| Object::Path(staged.unwrap_or(rest)));
    }
    // A colon inside `@{…}` or `^{…}` belongs to the date or the text.
    let mut depth = 0_usize;
    for (at, c) in word.char_indices() {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            ':' if depth == 0 => return word.get(at + 1..).map(Object::Path),
            _ => {}
        }
    }
    // `git describe` writes a hash after `-g`.
    let name = search::split_around(word, "^{").map_or(word, |(name, _)| name);
    let hash = search::split_at_last(name, b'-').and_then(|(_, last)| last.strip_prefix('g')).unwrap_or(name);
    (hash.len() >= 4 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(Object::Hash(hash))
}

#[cfg(test)]
mod tests {
    use super::Object::{Hash, Path};
    use super::*;

    #[test]
    fn the_path_follows_the_first_colon_outside_braces() {
        for (word, expected) in [
            ("HEAD", vec![]),
            ("main..topic", vec![]),
            (":/fix: it", vec![]),
            ("HEAD:a:b", vec![Path("a:b")]),
            (":2:.env", vec![Path(".env")]),
            ("HEAD@{2030-01-01 10:00:00}:.env", vec![Path(".env")]),
            ("HEAD^{/a:b}:.env", vec![Path(".env")]),
            ("HEAD:../.env", vec![Path("../.env")]),
            ("a:x..b:.env", vec![Path("x..b:.env"), Path("x"), Path(".env")]),
            ("1a2B^{blob}", vec![Hash("1a2B")]),
        ] {
            assert_eq!(objects(word), expected, "{word}");
        }
    }
}
