//! The cases in `cases/`. Those of `reports` are model-labelled; those of `hidden` say whether bash 5.2
//! ran a marker in that place; the rest follow from the language's definition.

use std::path::Path;

use serde_json::Value;
use tollgate::{Policy, Request};

use crate::home::Home;

fn run(set: &str, policy: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verdicts");
    let home = Home::with(
        Policy::builder().files([folder.join(format!("policies/{policy}.policy"))]).build().unwrap(),
    );
    let (mut judged, mut misses) = (0, Vec::new());
    for line in std::fs::read_to_string(folder.join(format!("cases/{set}.jsonl"))).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        assert_eq!(case["policy"], policy);
        let text =
            |key: &str| case[key].as_str().map(|text| text.replace("/home/dev", home.path.to_str().unwrap()));
        let requests = [
            text("command").map(Request::Command),
            text("read").map(|path| Request::Read(path.into())),
            text("write").map(|path| Request::Edit(path.into())),
            text("delete").map(|path| Request::Delete(path.into())),
            text("fetch").map(Request::Fetch),
            text("tool").map(|name| Request::tool(name, Value::Null)),
        ];
        let request = requests.into_iter().flatten().next().unwrap();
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
    assert!(judged >= 100 && misses.is_empty(), "{} of {judged} miss:\n{}", misses.len(), misses.join("\n"));
}

#[test]
fn each_kind_of_request_in_each_mode() {
    run("modes", "fenced");
}

#[test]
fn a_security_teams_policy() {
    run("team", "team");
}

#[test]
fn faults_reported_in_other_tools() {
    run("reports", "fenced");
}

#[test]
fn commands_in_unusual_places() {
    run("hidden", "fenced");
}
