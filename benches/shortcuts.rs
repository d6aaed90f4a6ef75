//! What each hand-made fast path gains over the standard library. `docs/performance.md` has the figures.
//!
//! It includes the modules that it measures and nothing else of tollgate. Times are the least processor time
//! of many rounds, the kernel's included, so a busy machine matters little.

#![allow(clippy::unwrap_used, reason = "a benchmark that cannot be set up must stop")]

#[path = "../src/policy/huge_pages.rs"]
mod huge_pages;
#[path = "../src/paths/file_system.rs"]
#[allow(dead_code, reason = "only listing is measured")]
mod paths;
#[path = "../src/policy/real_file_system.rs"]
mod real_file_system;
#[path = "../src/model/search.rs"]
#[allow(unused_imports, reason = "its tests are not run here")]
mod search;

use std::env;
use std::fs::{self, File};
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use crate::paths::FileSystem;
use crate::real_file_system::RealFileSystem;

const ROUNDS: usize = 200;

fn processor_time(work: impl FnOnce()) -> Duration {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
    let start = now();
    work();
    now() - start
}

fn report(name: &str, mut ours: impl FnMut() -> Duration, mut standard: impl FnMut() -> Duration) {
    let rounds: Vec<_> = (0..ROUNDS).map(|_| (ours(), standard())).collect();
    let ours = rounds.iter().map(|round| round.0).min().unwrap();
    let standard = rounds.iter().map(|round| round.1).min().unwrap();
    let ratio = standard.div_duration_f64(ours);
    println!("{name:<28} ours {ours:>9.1?}   standard {standard:>9.1?}   {ratio:.2} times");
}

/// Searches each of the words in both ways.
fn compare<'w, T>(
    name: &str,
    words: &[&'w str],
    ours: impl Fn(&'w str) -> T,
    standard: impl Fn(&'w str) -> T,
) {
    report(name, || search_all(words, &ours), || search_all(words, &standard));
}

fn search_all<'w, T>(words: &[&'w str], search: impl Fn(&'w str) -> T) -> Duration {
    processor_time(|| words.iter().for_each(|word| drop(black_box(search(black_box(word))))))
}

/// 10,000 words of the sample commands, in an order that the processor cannot learn from one pass.
fn searching() {
    let commands: Vec<serde_json::Value> =
        include_str!("data/commands.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let all: Vec<_> =
        commands.iter().flat_map(|it| it["command"].as_str().unwrap().split_whitespace()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let words: &Vec<_> = &(0..10_000).map(|_| *random.choice(&all).unwrap()).collect();
    compare("has_byte", words, |it| search::has_byte(it, b'*'), |it| it.contains('*'));
    compare(
        "has_any_of",
        words,
        |it| search::has_any_of(it, *b"*?[{~"),
        |it| it.contains(['*', '?', '[', '{', '~']),
    );
    compare("is_small_ascii", words, search::is_small_ascii, |it| {
        it.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase())
    });
    compare(
        "precedes_dot_or_slash",
        words,
        |it| search::precedes_dot_or_slash(it, b'/'),
        |it| it.contains("/.") || it.contains("//"),
    );
    compare("has_odd_pair", words, search::has_odd_pair, |it| {
        it.contains("..") || it.contains("./") || it.contains("//")
    });
    compare("split_at_first", words, |it| search::split_at_first(it, b'/'), |it| it.split_once('/'));
    compare("split_at_last", words, |it| search::split_at_last(it, b'/'), |it| it.rsplit_once('/'));
    compare("split_around", words, |it| search::split_around(it, "{}"), |it| it.split_once("{}"));
}

/// 5,000 files in all.
fn listing() {
    for files in [10, 100] {
        let folders: Vec<_> = (0..5_000 / files).map(|_| tempfile::tempdir().unwrap()).collect();
        for folder in &folders {
            (0..files)
                .for_each(|index| fs::write(folder.path().join(format!("file{index}.rs")), "").unwrap());
        }
        let list_all = |list: fn(&Path)| processor_time(|| folders.iter().for_each(|it| list(it.path())));
        let ours = |folder: &Path| {
            RealFileSystem.list(folder, &mut |name, kind| black_box((name, kind, true)).2).unwrap()
        };
        let standard = |folder: &Path| {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                black_box((entry.file_name(), entry.file_type().unwrap()));
            }
        };
        report(&format!("listing {files} files a folder"), || list_all(ours), || list_all(standard));
    }
}

/// Each read is made by a new process, as a hook's is, since memory that was used before costs no faults.
fn reading() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let in_new_process = |way: &str| {
        let output = Command::new(env::current_exe().unwrap()).arg(way).arg(file.path()).output().unwrap();
        Duration::from_nanos(String::from_utf8(output.stdout).unwrap().trim().parse().unwrap())
    };
    for kibibytes in [512, 2048, 8192] {
        fs::write(&file, vec![1; kibibytes << 10]).unwrap();
        let name = format!("reading {kibibytes} KiB");
        report(&name, || in_new_process("--read-huge"), || in_new_process("--read-plain"));
    }
}

fn read_huge(path: &Path) {
    let file = File::open(path).unwrap();
    let length = file.metadata().unwrap().len() as usize;
    black_box(huge_pages::read(file, length).unwrap());
}

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let read_once = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--read-huge", path] => processor_time(|| read_huge(Path::new(path))),
        ["--read-plain", path] => processor_time(|| drop(black_box(fs::read(path).unwrap()))),
        _ => {
            searching();
            listing();
            return reading();
        }
    };
    println!("{}", read_once.as_nanos());
}
