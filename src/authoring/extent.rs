//! Whether one pattern of words or paths includes another, or has nothing in common with it, wherever home
//! and the workspace lie. In doubt, neither.

use crate::automaton::ArgumentTest;
use crate::model::address::AddressRange;
use crate::model::encoding::{LITERAL_STAR, UNKNOWN};
use crate::model::endpoint::Endpoint;
use crate::model::{EffectKind, Truth, wildcard};
use crate::paths::{Anchor, Case, PathPattern};

pub fn word_includes(wide: &str, narrow: &str) -> bool {
    if wildcard::is_literal(narrow) {
        return wildcard::matches(wide, narrow);
    }
    // No policy can hold a hole, so only a `*` matches it.
    wide == narrow || wildcard::matches(wide, &narrow.replace('*', UNKNOWN).replace(LITERAL_STAR, "*"))
}

pub fn words_are_apart(one: &str, other: &str) -> bool {
    let ends =
        |word: &'_ str| Some((word.split_once('*')?.0.to_owned(), word.rsplit_once('*')?.1.to_owned()));
    match (ends(one), ends(other)) {
        (Some((start, end)), Some((other_start, other_end))) => {
            !(start.starts_with(&other_start) || other_start.starts_with(&start))
                || !(end.ends_with(&other_end) || other_end.ends_with(&end))
        }
        _ => !word_includes(one, other) && !word_includes(other, one),
    }
}

/// [`word_includes`] for the names in a rule about `kind`, of which a host may have a port.
pub fn name_includes(kind: EffectKind, wide: &str, narrow: &str) -> bool {
    if kind != EffectKind::Network {
        return word_includes(wide, narrow);
    }
    let (wide, narrow) = (Endpoint::parse(wide), Endpoint::parse(narrow));
    let has_host = match (wide.range(), narrow.range()) {
        (Some(wide), Some(narrow)) => wide.contains(narrow.first()) && wide.contains(narrow.last()),
        (Some(wide), None) => wildcard::is_literal(narrow.host) && wide.compare(narrow.host).is_certain(),
        (None, Some(_)) => wide.host == "*",
        (None, None) => word_includes(wide.host, narrow.host),
    };
    has_host && (wide.port.is_none() || wide.port == narrow.port)
}

pub fn names_are_apart(kind: EffectKind, one: &str, other: &str) -> bool {
    if kind != EffectKind::Network {
        return words_are_apart(one, other);
    }
    let (one, other) = (Endpoint::parse(one), Endpoint::parse(other));
    let misses =
        |range: AddressRange, host: &str| wildcard::is_literal(host) && range.compare(host) == Truth::No;
    let hosts_are_apart = match (one.range(), other.range()) {
        // Some hosts may lie in a range of each family, and `0.0.0.0` in any that holds the loopback address.
        (Some(one), Some(other)) => {
            one.first().is_ipv4() == other.first().is_ipv4()
                && misses(one, &other.first().to_string())
                && misses(other, &one.first().to_string())
        }
        (Some(range), None) => misses(range, other.host),
        (None, Some(range)) => misses(range, one.host),
        (None, None) => words_are_apart(one.host, other.host),
    };
    hosts_are_apart || one.port.zip(other.port).is_some_and(|(one, other)| one != other)
}

/// Whether a tool's input passes the `wide` tests at least as surely as it passes the `narrow` ones.
pub fn tests_include(wide: &[ArgumentTest], narrow: &[ArgumentTest]) -> bool {
    let includes = |wide: &ArgumentTest, narrow: &ArgumentTest| {
        let (more, fewer) = if wide.negated { (narrow, wide) } else { (wide, narrow) };
        (&wide.path, wide.negated, wide.ignore_case) == (&narrow.path, narrow.negated, narrow.ignore_case)
            && wide.expected_type() == narrow.expected_type()
            && any_of_includes(&more.patterns, &fewer.patterns)
    };
    wide.iter().all(|wide| narrow.iter().any(|narrow| includes(wide, narrow)))
}

fn components(path: &PathPattern, case: Case) -> impl Iterator<Item = &str> + Clone {
    if case == Case::Exact { &path.components } else { &path.folded }.iter().map(String::as_str)
}

pub fn path_includes(wide: &PathPattern, narrow: &PathPattern, case: Case) -> bool {
    let is_from_root = matches!(wide.anchor, Anchor::Root | Anchor::Anywhere);
    if wide.anchor != narrow.anchor && !is_from_root {
        return false;
    }
    // Seen from the root, every other anchor is some folders.
    let lead = |path: &PathPattern| (is_from_root && path.anchor != Anchor::Root).then_some("**");
    let names: Vec<_> = lead(narrow).into_iter().chain(components(narrow, case)).collect();
    // How many of those names the components so far can have matched, in rising order.
    let mut matched = vec![0];
    for component in lead(wide).into_iter().chain(components(wide, case)) {
        let fits = |count: &usize| {
            names.get(*count).is_some_and(|name| *name != "**" && word_includes(component, name))
        };
        matched = match matched.first() {
            Some(least) if component == "**" => (*least..=names.len()).collect(),
            _ => matched.into_iter().filter(fits).map(|count| count + 1).collect(),
        };
    }
    !matched.is_empty()
}

pub fn paths_are_apart(one: &PathPattern, other: &PathPattern) -> bool {
    let pairs = components(one, Case::Folded).zip(components(other, Case::Folded));
    let mut aligned = pairs.take_while(|(one, other)| *one != "**" && *other != "**");
    one.anchor == other.anchor
        && one.anchor != Anchor::Anywhere
        && aligned.any(|(one, other)| words_are_apart(one, other))
}

/// Whether each of the narrow words is included in one of the wide ones.
pub fn any_of_includes(wide: &[String], narrow: &[String]) -> bool {
    narrow.iter().all(|narrow| wide.iter().any(|wide| word_includes(wide, narrow)))
}
