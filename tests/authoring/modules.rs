//! A top-level module uses only those above it in the table of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

use crate::scratch::REPOSITORY;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(REPOSITORY).join(path)).unwrap()
}

fn tokens(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// The modules, from the top of the table down.
fn documented_order() -> Vec<String> {
    let page = read("docs/architecture.md");
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `src/")?.split(['/', '.']).next());
    rows.map(str::to_owned).collect()
}

/// The module behind each name that `lib.rs` exports.
fn exports() -> BTreeMap<String, String> {
    let source = read("src/lib.rs");
    let mut exports = BTreeMap::new();
    for statement in source.split("\npub use ").skip(1) {
        let (module, names) = statement.split_once(';').unwrap().0.split_once("::").unwrap();
        let names =
            names.split(',').filter_map(|name| name.trim_matches(['{', '}']).split_whitespace().last());
        exports.extend(names.map(|name| (name.to_owned(), module.to_owned())));
    }
    exports
}

/// Adds the names at the crate's root that code `depth` modules beneath it uses, but for its unit tests.
fn collect_root_names(mut rest: &[TokenTree], depth: usize, names: &mut BTreeSet<String>) {
    while let [first, after @ ..] = rest {
        rest = match (first, after) {
            (_, [TokenTree::Group(attribute), item @ ..])
                if is(first, "#") && attribute.to_string().replace(' ', "") == "[cfg(test)]" =>
            {
                let end = item.iter().position(|token| is_block(token) || is(token, ";")).unwrap();
                &item[end + 1..]
            }
            (_, [_, TokenTree::Group(body), after @ ..]) if is(first, "mod") => {
                collect_root_names(&tokens(body.stream()), depth + 1, names);
                after
            }
            (TokenTree::Group(group), _) => {
                collect_root_names(&tokens(group.stream()), depth, names);
                after
            }
            _ => {
                match path_from_root(rest, depth) {
                    Some(TokenTree::Group(list)) => {
                        let list = tokens(list.stream());
                        let paths = list.split(|token| is(token, ","));
                        names.extend(paths.filter_map(|path| Some(path.first()?.to_string())));
                    }
                    Some(name) => drop(names.insert(name.to_string())),
                    None => {}
                }
                after
            }
        };
    }
}

/// What follows `crate::`, or as many `super::` as lead there.
fn path_from_root(path: &[TokenTree], depth: usize) -> Option<&TokenTree> {
    let follows = |word: &str, count: usize| {
        let start = [word, ":", ":"].repeat(count);
        path.get(start.len()).filter(|_| path.iter().zip(start).all(|(token, text)| is(token, text)))
    };
    follows("crate", 1).or_else(|| follows("super", depth))
}

/// What breaks the rule in a file with this path beneath `src`.
fn violations(path: &str, source: &str) -> Vec<String> {
    let steps: Vec<_> = path.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect();
    let (order, exports) = (documented_order(), exports());
    let rank = |module: &str| order.iter().position(|known| known == module);
    let Some(own_rank) = rank(steps[0]) else {
        return vec![format!("{} has no row in docs/architecture.md", steps[0])];
    };
    let mut names = BTreeSet::new();
    collect_root_names(&tokens(source.parse().unwrap()), steps.len(), &mut names);
    names.retain(|name| rank(exports.get(name).unwrap_or(name)).is_none_or(|rank| rank > own_rank));
    names.iter().map(|name| format!("{path} uses {name}")).collect()
}

#[test]
fn a_module_uses_only_those_above_it() {
    let folder = Path::new(REPOSITORY).join("src");
    let (mut found, mut modules) = (Vec::new(), BTreeSet::new());
    for entry in WalkDir::new(&folder) {
        let entry = entry.unwrap();
        let path = entry.path().strip_prefix(&folder).unwrap().to_str().unwrap();
        if path.ends_with(".rs") && !["lib.rs", "main.rs"].contains(&path) && !path.contains("/tests/") {
            found.extend(violations(path, &fs::read_to_string(entry.path()).unwrap()));
            modules.extend(path.split(['/', '.']).next().map(str::to_owned));
        }
    }
    assert_eq!(found, [""; 0]);
    assert_eq!(modules, documented_order().into_iter().collect());
}

#[test]
fn each_way_of_using_a_later_module_is_seen() {
    for (source, name) in [
        ("use crate::cli::Exit;", "cli"),
        ("use crate::{model::Span, gate::{self, Card}};", "gate"),
        ("use crate::{\n    Decision,\n    Gate,\n};", "Gate"),
        ("use crate::codex::Decoder;", "codex"),
        ("use crate::*;", "*"),
        ("fn f() { vec![crate::Policy::builder()]; }", "Policy"),
        ("use super::super::agents;", "agents"),
        ("mod inner { use super::super::super::agents; }", "agents"),
        ("#[cfg(test)] mod tests; use crate::policy;", "policy"),
    ] {
        assert_eq!(violations("judge/order.rs", source), [format!("judge/order.rs uses {name}")]);
    }
    assert_eq!(violations("judge/mod.rs", "use super::gate;"), ["judge/mod.rs uses gate"]);
    assert_eq!(violations("novel/mod.rs", ""), ["novel has no row in docs/architecture.md"]);
}

#[test]
fn comments_text_and_unit_tests_use_nothing() {
    let source =
        "/// [`crate::Gate`]\npub(crate) const A: &str = \"crate::cli\"; use crate::Request; use super::gate;
        #[cfg(test)] mod tests { use crate::Policy; }";
    assert_eq!(violations("judge/order.rs", source), [""; 0]);
}
