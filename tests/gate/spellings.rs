//! `serve`, `check --batch` and the audit log share one form of request.

use std::fs::{self, File};

use serde_json::{Value, json};
use tollgate::{Call, Request};

use crate::scratch::Scratch;

/// Each as it may be given, and as it is logged.
fn spellings() -> Vec<(Value, Value)> {
    let short = [
        (json!({"write": "a"}), json!({"edit": "a"})),
        (json!({"search": "src", "glob": "*.rs"}), json!({"search": {"path": "src", "glob": "*.rs"}})),
        (json!({"grep": "src"}), json!({"grep": {"path": "src", "glob": null}})),
        (json!({"tool": "t", "input": {"a": 1}}), json!({"tool": {"name": "t", "input": {"a": 1}}})),
        (json!({"tool": "t", "read": null}), json!({"tool": {"name": "t", "input": null}})),
    ];
    let only = [
        json!({"command": "ls"}),
        json!({"argv": ["ls", "-l"]}),
        json!({"read": "a"}),
        json!({"list": "a"}),
        json!({"create": "a"}),
        json!({"delete": "a"}),
        json!({"move": {"from": "a", "to": "b"}}),
        json!({"fetch": "https://docs.example"}),
    ];
    let logged = short.clone().map(|(_, logged)| logged).into_iter().chain(only);
    logged.map(|logged| (logged.clone(), logged)).chain(short).collect()
}

fn batch(scratch: &Scratch, input: &str, log: &str) -> Vec<Value> {
    let mut command = scratch.program(env!("CARGO_BIN_EXE_tollgate"));
    command.args(["check", "--batch", "--audit"]).arg(scratch.path(log));
    assert!(command.stdin(File::open(scratch.path(input)).unwrap()).output().unwrap().status.success());
    scratch.log(log)
}

#[test]
fn every_spelling_means_the_same_everywhere() {
    let (scratch, (given, logged)): (_, (Vec<_>, Vec<_>)) = (Scratch::new(), spellings().into_iter().unzip());
    let mut server = scratch.serve(&["--audit", "../served"]);
    for request in &given {
        assert_eq!(server.call(json!({"type": "check", "request": request}))["type"], "verdict", "{request}");
    }
    fs::write(scratch.path("lines"), given.iter().map(|line| format!("{line}\n")).collect::<String>())
        .unwrap();
    for log in
        [scratch.log("served"), batch(&scratch, "lines", "batched"), batch(&scratch, "served", "again")]
    {
        assert_eq!(log.iter().map(|line| line["request"].clone()).collect::<Vec<_>>(), logged);
    }
    let read: Vec<_> = given.into_iter().map(|request| json!(Request::from_json(request).unwrap())).collect();
    assert_eq!(read, logged);
}

#[test]
fn a_batch_line_keeps_its_mode_and_folder_as_a_calls_request() {
    let call: Call =
        serde_json::from_value(json!({"request": {"read": "a", "mode": "plan", "cwd": "src"}})).unwrap();
    assert_eq!(call, Call::from(Request::Read("a".into())).with_mode("plan").with_cwd("src"));
}

#[test]
fn what_could_mean_two_things_is_refused() {
    for (call, why) in [
        (json!({"request": {"edit": "a", "write": "b"}}), "exactly one of the keys"),
        (json!({"request": {"tool": {"name": "t", "input": 1}, "input": 2}}), "`input` is given twice"),
        (json!({"request": {"read": "a", "mode": "yolo"}, "mode": "plan"}), "`mode` is given twice"),
        (json!({"request": {"read": "a"}, "command": "ls"}), "`request` is unknown"),
        (json!({"request": {"read": "a"}, "requests": []}), "either"),
        (json!({"requests": [{"read": "a", "cwd": "/"}]}), "`cwd` is unknown"),
        (json!({"request": {"read": "a", "glob": "*"}}), "`glob` is unknown"),
        (json!({"request": {"search": {"glob": "*"}}}), "`path` is missing"),
        (json!({"request": {"read": "a"}, "details": "text"}), "`details` must be an object"),
    ] {
        let error = Call::from_json(call).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}
