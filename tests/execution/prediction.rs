//! Stand-ins that record their arguments, and whether analysis predicted what they saw. The matching is
//! written apart from the library's own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tollgate::unstable::{PredictedWord, partial};

use crate::excuse::Excuse;
use crate::fixture::PROGRAMS;

const LOG: &str = "/sandbox/calls";
/// These go on to the real program, since what it prints or runs is part of the prediction.
const REAL: &str = "basename bash cat cut dirname env find git grep head ls nice nohup readlink realpath sed seq \
    sh sort stdbuf tac tail tee timeout tr uniq wc xargs";

pub struct Execution {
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
pub fn take_calls() -> Vec<Execution> {
    let log = fs::read(LOG).unwrap_or_default();
    _ = fs::remove_file(LOG);
    let log = String::from_utf8_lossy(&log);
    let (mut fields, mut calls) = (log.split_terminator('\0'), Vec::new());
    while let (Some(folder), Some(count)) = (fields.next(), fields.next()) {
        let count: usize = count.parse().unwrap_or(0);
        let words = fields.by_ref().take(count + 1).map(str::to_owned).collect();
        calls.push(Execution { folder: folder.into(), words });
    }
    calls
}

/// The fewest excuses with which one of the predictions matches the call. `None` if all are not enough.
pub fn excuses_needed(predictions: &[Vec<PredictedWord>], call: &Execution) -> Option<Vec<Excuse>> {
    let is_covered = |excuses: &[Excuse]| predictions.iter().any(|words| covers(words, call, excuses));
    if is_covered(&[]) {
        return Some(Vec::new());
    }
    let mut needed = Excuse::FOR_WORDS.to_vec();
    if !is_covered(&needed) {
        return None;
    }
    for excuse in Excuse::FOR_WORDS {
        let others: Vec<_> = needed.iter().copied().filter(|other| *other != excuse).collect();
        if is_covered(&others) {
            needed = others;
        }
    }
    Some(needed)
}

fn covers(predicted: &[PredictedWord], call: &Execution, excuses: &[Excuse]) -> bool {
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
            if matches(&word.text, real, false)
                || excuses.iter().any(|excuse| excuse.applies(word, real, &call.folder))
            {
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

pub fn matches(pattern: &str, real: &str, after_slash: bool) -> bool {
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
