//! Stand-ins that record their arguments, and whether analysis predicted what they saw. The matching is
//! written apart from the library's own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tollgate::unstable::{PredictedWord, partial};

use crate::fixture::PROGRAMS;

const LOG: &str = "/sandbox/calls";
/// These go on to the real program, since what it prints or runs is part of the prediction.
const REAL: &str = "basename bash cat cut dirname env find git grep head ls nice nohup readlink realpath sed seq \
    sh sort stdbuf tac tail tee timeout tr uniq wc xargs";

pub struct Call {
    folder: PathBuf,
    pub words: Vec<String>,
}

pub fn plant_stand_ins() {
    let real = REAL.split_whitespace().map(|name| (name, format!("exec /usr/bin/{name} \"$@\"")));
    for (name, then) in real.chain([("succeed", "exit 0".into()), ("fail", "exit 1".into())]) {
        let path = format!("{PROGRAMS}/{name}");
        fs::write(&path, format!("#!/bin/dash\nprintf '%s\\0' \"$PWD\" $# {name} \"$@\" >>{LOG}\n{then}\n"))
            .unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

/// The argument vectors that were recorded since the last time.
pub fn take_calls() -> Vec<Call> {
    let log = fs::read(LOG).unwrap_or_default();
    _ = fs::remove_file(LOG);
    let log = String::from_utf8_lossy(&log);
    let (mut fields, mut calls) = (log.split_terminator('\0'), Vec::new());
    while let (Some(folder), Some(count)) = (fields.next(), fields.next()) {
        let count: usize = count.parse().unwrap_or(0);
        let words = fields.by_ref().take(count + 1).map(str::to_owned).collect();
        calls.push(Call { folder: folder.into(), words });
    }
    calls
}

pub fn covers(predicted: &[PredictedWord], call: &Call) -> bool {
    // The places in `predicted` that the next real word may match.
    let skipping = |mut places: Vec<bool>| {
        for (place, word) in predicted.iter().enumerate() {
            places[place + 1] |= places[place] && word.optional;
        }
        places
    };
    let mut places = skipping((0..=predicted.len()).map(|place| place == 0).collect());
    for real in &call.words {
        let mut next = vec![false; places.len()];
        for (place, word) in predicted.iter().enumerate().filter(|(place, _)| places[*place]) {
            if is_like(word, real, &call.folder) || is_rest_of_name(word, real, &call.folder) {
                // The lines of one stream come in any order.
                let is_line = |word: &&PredictedWord| word.many && word.optional;
                let lines = predicted[..=place].iter().rev().take_while(is_line).count();
                next[place + 1] = true;
                next[place + 1 - lines.max(usize::from(word.many))] = true;
            }
        }
        places = skipping(next);
    }
    places[predicted.len()]
}

/// A name in a tree falls apart at a blank. That is seen only when the tree is walked, in judging.
fn is_rest_of_name(word: &PredictedWord, real: &str, folder: &Path) -> bool {
    let is_tree = word.text.contains(|c| partial::tree_index(c).is_some() || c == partial::DEEP);
    is_tree && holds_piece(&folder.join(partial::known_prefix(&word.text)), real)
}

/// Whether `piece` follows a blank in some path at or beneath `path`.
fn holds_piece(path: &Path, piece: &str) -> bool {
    let mut entries =
        fs::read_dir(path).into_iter().flatten().flatten().filter(|entry| !entry.path().is_symlink());
    path.to_string_lossy().split_whitespace().skip(1).any(|later| later == piece)
        || entries.any(|entry| holds_piece(&entry.path(), piece))
}

/// Analysis spells a few words otherwise than bash does. The threat model lists the same ways.
fn is_like(word: &PredictedWord, real: &str, folder: &Path) -> bool {
    let pattern = word.text.as_str();
    // A glob that matches nothing stays as it was written.
    let is_unmatched_glob = pattern.contains(partial::CLASS) && real.contains('[');
    // `xargs -0` takes all its lines as one word.
    let is_lines =
        real.contains('\n') && word.optional && real.lines().any(|line| matches(pattern, line, false));
    // The later lines of a list of numbers or names lack what is joined to the first, and the other way round.
    let is_cut = word.many && partial::is_token(pattern) && {
        let (start, end) = (partial::known_prefix(pattern), partial::known_suffix(pattern));
        let cuts = [format!("{start}{real}"), format!("{real}{end}"), format!("{start}{real}{end}")];
        let from_last_hole = &pattern[pattern.rfind(partial::is_hole).unwrap()..];
        cuts.iter().any(|whole| matches(pattern, whole, false)) || matches(from_last_hole, real, false)
    };
    let spellings = [format!("./{real}"), format!("{real}/"), real.to_owned()];
    let is_same_file = !partial::is_known(pattern)
        && spellings.iter().any(|path| matches(&one_slash(pattern), &one_slash(path), false));
    // No folders at all between two slashes.
    let is_root_of_tree = pattern.contains(partial::DEEP)
        && matches(
            &one_slash(&pattern.replace(&format!("/{}/", partial::DEEP), "/")),
            &one_slash(real),
            false,
        );
    // `find -execdir` names a pipe from its folder too.
    let is_pipe = folder.ends_with("fd") && matches(pattern, &real.replacen("./", "/dev/fd/", 1), false);
    matches(pattern, real, false)
        || is_unmatched_glob
        || is_lines
        || is_cut
        || is_same_file
        || is_root_of_tree
        || is_pipe
        || is_in_tree(pattern, real, folder)
}

fn one_slash(path: &str) -> String {
    let mut chars: Vec<char> = path.chars().collect();
    chars.dedup_by(|this, last| (*this, *last) == ('/', '/'));
    chars.into_iter().collect()
}

/// `find -execdir` names a file from the file's own folder, and analysis from the root.
fn is_in_tree(pattern: &str, real: &str, folder: &Path) -> bool {
    let root = pattern.strip_suffix(|c| partial::tree_index(c).is_some());
    // A tree in a folder that is not known is judged as any path.
    if root.is_some_and(|root| root.starts_with(partial::ANY)) {
        return real.starts_with("./");
    }
    let root = root.filter(|root| root.starts_with('/'));
    let Some(Ok(root)) = root.map(|root| {
        fs::canonicalize(
            partial::known_prefix(root).trim_end_matches(|c| c != '/' && !partial::is_known(root)),
        )
    }) else {
        return false;
    };
    let path = folder.join(real);
    path.starts_with(&root) || path.canonicalize().is_ok_and(|path| path.starts_with(&root))
}

fn matches(pattern: &str, real: &str, after_slash: bool) -> bool {
    let mut chars = pattern.chars();
    let Some(first) = chars.next() else { return real.is_empty() };
    let mut rest = chars.as_str();
    if !partial::is_hole(first) {
        return real.strip_prefix(first).is_some_and(|real| matches(rest, real, first == '/'));
    }
    if first == partial::CLASS {
        rest = rest.split_once(partial::CLASS_END).map_or("", |(_, rest)| rest);
    }
    // What stands between the first and the last line of a word is checked when the word is split.
    if first == partial::BREAK {
        rest = rest.rsplit(partial::BREAK).next().unwrap_or_default();
    }
    let fits = |text: &str| match first {
        partial::ONE | partial::CLASS => text.chars().count() == 1 && text != "/",
        partial::BREAK => text.starts_with('\n') && text.ends_with('\n'),
        partial::NUMBER => text
            .strip_prefix('-')
            .unwrap_or(text)
            .chars()
            .all(|c| c.is_ascii_digit() || c == '\n' || c == ' '),
        partial::HASH | partial::WORD | partial::REF => {
            text.chars().all(|c| partial::hole_admits(first, c) || c == '\n')
        }
        partial::DEEP => text.split('/').all(|name| name != ".."),
        _ if partial::tree_index(first).is_some() => {
            (after_slash || text.is_empty() || text.starts_with('/'))
                && text.split('/').all(|name| name != "..")
        }
        _ => text.chars().all(|c| partial::hole_admits(first, c)),
    };
    let mut cuts = (0..=real.len()).filter_map(|at| real.split_at_checked(at));
    cuts.any(|(text, real)| fits(text) && matches(rest, real, false))
}

pub fn show(predicted: &[PredictedWord]) -> String {
    let word = |word: &PredictedWord| {
        let count = [["", "?"], ["+", "*"]][usize::from(word.many)][usize::from(word.optional)];
        format!("{:?}{count}", partial::display(&word.text))
    };
    predicted.iter().map(word).collect::<Vec<_>>().join(" ")
}
