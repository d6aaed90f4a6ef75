//! The rules that tollgate ships pass its own tools.

use std::fs;
use std::path::Path;

use crate::scratch::{REPOSITORY, Run, Scratch, TOLLGATE};

fn in_repository(words: &str) -> Run {
    let scratch = Scratch::new();
    let ran = Run::of(scratch.command(TOLLGATE).args(words.split(' ')).current_dir(REPOSITORY));
    assert_eq!(ran.code, 0, "tollgate {words}\n{}{}", ran.stdout, ran.stderr);
    ran
}

fn expect_lines(path: &Path) -> usize {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| expect_lines(&entry.unwrap().path())).sum();
    }
    fs::read_to_string(path).unwrap().lines().filter(|line| line.starts_with("expect ")).count()
}

#[test]
fn every_expectation_holds() {
    let written = expect_lines(&Path::new(REPOSITORY).join("rules"));
    let ran = in_repository("test --built-in rules");
    assert_eq!(ran.stdout, format!("{written} passed, 0 failed\n"));
}

#[test]
fn lint_finds_nothing() {
    in_repository("lint --built-in rules");
}

#[test]
fn they_are_formatted() {
    in_repository("fmt --check rules");
}

#[test]
fn the_organisations_example_passes_them_too_with_every_rule_reached() {
    for command in ["test --require-coverage", "lint", "fmt --check"] {
        in_repository(&format!("{command} examples/organisation"));
    }
}

#[test]
fn a_fault_in_a_rules_folder_or_its_starter_is_found() {
    let scratch = Scratch::new();
    scratch.write("own/modes.policy", "mode default {}\n");
    scratch.write("own/commands/x.policy", "table T = [a]\ncommand x { does change }\nexpect allow 'x'\n");
    scratch.write("own/starter.policy", "fence '~/a', '~/a'\nexpect allow read '~/a'\n");
    for (words, list) in [("test", "failed"), ("lint", "findings")] {
        let report = scratch.run(&format!("{words} --json --built-in own")).json();
        let files: Vec<_> = report[list].as_array().unwrap().iter().map(|found| &found["file"]).collect();
        assert_eq!(files, ["rules/commands/x.policy", "own/starter.policy"]);
    }
}
