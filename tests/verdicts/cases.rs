//! The cases in `cases/`. Those of `reports`, `leaks`, `disasters` and `intent` are model-labelled; those of `hidden` say
//! whether bash 5.2 ran a marker in that place; the rest follow from the language's definition.
//!
//! A case names a file in `policies/`, or gives its own `rules`, or is judged by the starter policy. With `home`,
//! the project is a real repository that ignores its fenced files (`repo`) or tracks them (`tracked`).

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tollgate::{Policy, Request};

use crate::home::Home;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verdicts")
}

fn home_of(case: &Value) -> Home {
    let builder = match (case["policy"].as_str(), case["rules"].as_str()) {
        (Some(name), _) => Policy::builder().files([folder().join(format!("policies/{name}.policy"))]),
        (_, Some(rules)) => Policy::builder().text("rules", rules),
        _ => Policy::builder().starter(),
    };
    let home = Home::with(builder.build().unwrap());
    if let Some(variant) = case["home"].as_str() {
        let ignored = if variant == "repo" { ".env\nsecrets/\n" } else { "" };
        home.commit_all_but(&format!("{ignored}node_modules/\n.claude/worktrees/\n"));
        for words in
            ["switch -c topic", "worktree add ../project-b -b b", "worktree add .claude/worktrees/a -b a"]
        {
            home.run_git(words);
        }
        home.run_git("remote add origin ../origin.git");
        home.file("project-b/secrets/token.txt").file("project/.claude/worktrees/a/secrets/token.txt");
    }
    for (name, text) in case["files"].as_object().into_iter().flatten() {
        let (name, text) = (format!("project/{name}"), text.as_str().unwrap());
        match text.strip_prefix("-> ") {
            Some(target) => home.link(&name, target),
            None => home.write(&name, text),
        };
    }
    home
}

fn input(case: &Value, home: &Home) -> Value {
    serde_json::from_str(&case["input"].to_string().replace("/home/dev", home.path.to_str().unwrap()))
        .unwrap()
}

fn request_of(case: &Value, home: &Home) -> Request {
    let text =
        |key: &str| case[key].as_str().map(|text| text.replace("/home/dev", home.path.to_str().unwrap()));
    let requests = [
        text("command").map(Request::Command),
        text("read").map(|path| Request::Read(path.into())),
        text("write").map(|path| Request::Edit(path.into())),
        text("delete").map(|path| Request::Delete(path.into())),
        text("fetch").map(Request::Fetch),
        text("tool").map(|name| Request::tool(name, input(case, home))),
    ];
    requests.into_iter().flatten().next().unwrap()
}

fn run(set: &str) {
    let mut homes = HashMap::new();
    let (mut judged, mut misses) = (0, Vec::new());
    for line in std::fs::read_to_string(folder().join(format!("cases/{set}.jsonl"))).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let setting = ["policy", "rules", "home", "files"].map(|key| case[key].to_string());
        let home = homes.entry(setting).or_insert_with(|| home_of(&case));
        let request = request_of(&case, home);
        for (mode, wanted) in case["expect"].as_object().unwrap() {
            let (verdict, wanted) = (home.decide(mode, &request), wanted.as_str().unwrap());
            let got = verdict.decision().as_str();
            judged += 1;
            if !wanted.strip_prefix("not-").map_or(wanted == got, |unwanted| unwanted != got) {
                misses
                    .push(format!("[{mode}] {request:?}: wanted {wanted}, got {got}: {}", verdict.reason()));
            }
        }
    }
    let least = match set {
        "confined" => 22,
        "intent" => 70,
        _ => 100,
    };
    assert!(
        judged >= least && misses.is_empty(),
        "{} of {judged} miss:\n{}",
        misses.len(),
        misses.join("\n")
    );
}

#[test]
fn each_kind_of_request_in_each_mode() {
    run("modes");
}

#[test]
fn the_mode_confined() {
    run("confined");
}

#[test]
fn a_security_teams_policy() {
    run("team");
}

#[test]
fn faults_reported_in_other_tools() {
    run("reports");
}

#[test]
fn commands_in_unusual_places() {
    run("hidden");
}

#[test]
fn wrong_allows_and_their_harmless_neighbours() {
    run("leaks");
}

#[test]
fn disasters_and_their_harmless_look_alikes() {
    run("disasters");
}

#[test]
fn rules_that_do_what_their_author_meant() {
    run("intent");
}
