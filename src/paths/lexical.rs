//! Paths as text, without the file system.

use std::borrow::Cow;

use crate::model::search;

/// Removes `.`, `..` and needless slashes from an absolute path.
pub fn normalize(path: &str) -> Cow<'_, str> {
    if is_normal(path) {
        return Cow::Borrowed(path);
    }
    let mut normal = String::with_capacity(path.len());
    for name in names(path) {
        match name {
            "" | "." => {}
            ".." => pop(&mut normal),
            _ => push(&mut normal, name),
        }
    }
    if normal.is_empty() { Cow::Borrowed("/") } else { Cow::Owned(normal) }
}

/// The same for a relative path, whose leading `..` stay.
pub fn normalize_relative(path: &str) -> String {
    let mut names = Vec::new();
    for name in self::names(path).filter(|name| !matches!(*name, "" | ".")) {
        if name != ".." || names.pop_if(|last| *last != "..").is_none() {
            names.push(name);
        }
    }
    if names.is_empty() { ".".to_owned() } else { names.join("/") }
}

/// A name such as `a..b` makes it say no, which only costs a copy.
pub fn is_normal(path: &str) -> bool {
    path.starts_with('/') && !path.ends_with('/') && !path.ends_with("/.") && !search::has_odd_pair(path)
}

/// The path's components, empty ones too. It is `split('/')`, which is slow on short names.
pub fn names(path: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(path);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = text.bytes().position(|byte| byte == b'/').unwrap_or(text.len());
        rest = text.get(end + 1..);
        text.get(..end)
    })
}

pub fn push(path: &mut String, name: &str) {
    if !path.ends_with('/') {
        path.push('/');
    }
    path.push_str(name);
}

pub fn pop(path: &mut String) {
    path.truncate(search::split_at_last(path, b'/').map_or(0, |(folder, _)| folder.len()));
}

pub fn join(folder: &str, name: &str) -> String {
    let mut path = String::with_capacity(folder.len() + name.len() + 1);
    path.push_str(folder);
    if !name.is_empty() {
        push(&mut path, name);
    }
    path
}

/// `path`, from `folder` unless it is absolute.
pub fn absolute(folder: &str, path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { join(folder, path) }
}

/// The path with `home` for a leading `~` that stands alone or before a slash. Any other is borrowed.
pub fn expand_home<'p>(path: &'p str, home: &str) -> Cow<'p, str> {
    match path.strip_prefix('~') {
        Some("") => Cow::Owned(home.to_owned()),
        Some(rest) if rest.starts_with('/') => Cow::Owned([home.trim_end_matches('/'), rest].concat()),
        _ => Cow::Borrowed(path),
    }
}

/// A normalised, absolute path and each folder above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (path.len() > 1).then(|| dirname(path)))
}

/// What follows `folder` in `path`, without a leading slash, if `path` is it or lies beneath it.
#[inline]
pub fn within<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() || folder.ends_with('/') { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn climbs(path: &str) -> bool {
    search::precedes_dot_or_slash(path, b'.') && names(path).any(|name| name == "..")
}

pub fn basename(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" => path.get(..1).unwrap_or_default(),
        trimmed => search::split_at_last(trimmed, b'/').map_or(trimmed, |(_, name)| name),
    }
}

pub fn dirname(path: &str) -> &str {
    match search::split_at_last(path.trim_end_matches('/'), b'/')
        .map(|(folder, _)| folder.trim_end_matches('/'))
    {
        None if !path.starts_with('/') => ".",
        None | Some("") => "/",
        Some(folder) => folder,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_and_slashes_go() {
        for (path, normal) in [
            ("/a//b", "/a/b"),
            ("/a/.", "/a"),
            ("/.a/b./c", "/.a/b./c"),
            ("/a//b/./c/", "/a/b/c"),
            ("/a/../../b", "/b"),
            ("/..", "/"),
            ("/", "/"),
            ("/a/...", "/a/..."),
        ] {
            assert_eq!(normalize(path), normal);
        }
    }

    #[test]
    fn only_a_lone_leading_tilde_is_home() {
        for (path, expanded) in [("~", "/h"), ("~/a", "/h/a"), ("~a/b", "~a/b"), ("a/~", "a/~")] {
            assert_eq!(expand_home(path, "/h"), expanded);
        }
        assert_eq!(expand_home("~/a", "/"), "/a");
    }

    #[test]
    fn within_respects_components() {
        assert_eq!(
            (within("/a/b", "/a"), within("/a", "/a"), within("/a", "/")),
            (Some("b"), Some(""), Some("a"))
        );
        assert_eq!(within("/ab", "/a"), None);
    }

    #[test]
    fn ends_are_those_of_coreutils() {
        for (path, folder, name) in [("a/b/", "a", "b"), ("a", ".", "a"), ("/a", "/", "a"), ("/", "/", "/")] {
            assert_eq!((dirname(path), basename(path)), (folder, name));
        }
    }
}
