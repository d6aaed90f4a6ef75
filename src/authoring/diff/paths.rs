//! Overlaps and instances of path patterns, wherever home and the workspace lie.

use super::words::{self, FILLER};
use crate::paths::{Anchor, PathPattern};

fn floats(pattern: &PathPattern) -> bool {
    pattern.anchor == Anchor::Root && pattern.components.first().is_none_or(|first| first == "**")
}

/// Patterns that are likely to lie within both.
pub fn overlaps(one: &PathPattern, other: &PathPattern) -> Vec<PathPattern> {
    let mut found = Vec::new();
    for (first, second) in [(one, other), (other, one)] {
        if first.anchor != second.anchor && !floats(second) {
            continue;
        }
        let (head, tail) = (&first.components, second.components.as_slice());
        let tail = if floats(second) { tail.get(1..).unwrap_or_default() } else { tail };
        // The second is laid over the first, from each component on.
        for start in 0..=head.len() {
            let merged = (0..head.len().max(start + tail.len())).map(|at| {
                match (head.get(at), at.checked_sub(start).and_then(|at| tail.get(at))) {
                    (Some(own), Some(laid)) => words::overlap(own, laid),
                    (own, laid) => own.or(laid).cloned(),
                }
            });
            found.extend(merged.collect::<Option<_>>().map(|merged| PathPattern::new(first.anchor, merged)));
        }
    }
    found
}

/// A path that the pattern covers, which means the same under any home and workspace.
pub fn instance(pattern: &PathPattern, filler: &str, crosses: bool) -> String {
    let start = match pattern.anchor {
        Anchor::Home => "~",
        Anchor::Root if !floats(pattern) => "",
        _ => ".",
    };
    let names = pattern.components.iter().filter(|name| crosses || *name != "**");
    let names = names
        .map(|name| if name == "**" { format!("{filler}/{filler}") } else { words::instance(name, filler) });
    [start.to_owned()].into_iter().chain(names).collect::<Vec<_>>().join("/")
}

/// Paths in the pattern, the most telling first.
pub fn instances(pattern: &PathPattern) -> Vec<String> {
    let (plain, deep) = (instance(pattern, FILLER, false), instance(pattern, "other", true));
    let beneath = format!("{plain}/{FILLER}");
    let (upper, lower) = (plain.to_uppercase(), plain.to_lowercase());
    let mut found = vec![plain, beneath, format!("{deep}/other"), deep, upper, lower];
    if pattern.components.is_empty() {
        found.swap(0, 1);
    }
    if floats(pattern) {
        let inside = instance(pattern, FILLER, false);
        let inside = inside.trim_start_matches('.');
        found.extend([format!("~/{FILLER}{inside}"), format!("/{FILLER}{inside}")]);
    }
    found
}
