use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;

use crate::scratch::{Run, Scratch};

/// Each answer as `decision: reason`.
fn answers(scratch: &Scratch, input: impl AsRef<[u8]>) -> Vec<String> {
    let input = File::open(scratch.write("~/input", input).path("~/input")).unwrap();
    let run = Run::of(scratch.command(&["check", "--batch"]).stdin(input));
    let answer = |line| {
        let verdict: Value = serde_json::from_str(line).unwrap();
        format!("{}: {}", verdict["decision"].as_str().unwrap(), verdict["reason"].as_str().unwrap())
    };
    run.exits(0).stdout.lines().map(answer).collect()
}

#[track_caller]
fn assert_answers(cases: &[(&str, &str, &str)]) {
    let input: String = cases.iter().map(|(line, ..)| format!("{line}\n")).collect();
    let answers = answers(&Scratch::new(), input);
    assert_eq!(answers.len(), cases.len());
    for ((line, decision, words), answer) in cases.iter().zip(answers) {
        assert!(answer.starts_with(decision) && answer.contains(words), "{line:.200}: {answer}");
    }
}

#[test]
fn every_kind_of_request_is_judged() {
    assert_answers(&[
        (r#"{"command": "touch x", "mode": "plan", "id": 7}"#, "deny", "read only"),
        (r#"{"command": "touch x", "cwd": "src", "mode": null}"#, "ask", "project/src/x"),
        (r#"{"argv": ["echo", "; rm x"]}"#, "allow", ""),
        (r#"{"read": "~/.ssh/id"}"#, "deny", "fenced"),
        (r#"{"list": "."}"#, "allow", "lists"),
        (r#"{"search": "~/.ssh", "glob": "*.pub"}"#, "deny", "fenced"),
        (r#"{"create": "a", "mode": "acceptEdits"}"#, "allow", "writes"),
        (r#"{"write": "a"}"#, "ask", "writes"),
        (r#"{"move": {"from": "a", "to": "~/.ssh/a"}}"#, "deny", "fenced"),
        (r#"{"delete": "a", "mode": "yolo"}"#, "ask", "deletes"),
        (r#"{"fetch": "https://example.org"}"#, "ask", "example.org"),
        (r#"{"tool": "t", "input": {"path": "~/.ssh/id"}}"#, "deny", "fenced"),
    ]);
}

#[test]
fn a_malformed_line_is_denied_with_its_cause_and_the_batch_goes_on() {
    let overlong = format!(r#"{{"command": "ls", "pad": "{}"}}"#, "x".repeat(5 << 20));
    assert_answers(&[
        ("", "deny", "empty"),
        (r#"["ls"]"#, "deny", "not a JSON object"),
        ("{", "deny", "on one line"),
        (r#"{"command": "git\u00a0status"}"#, "ask", r"git\u{a0}status"),
        ("{}", "deny", "exactly one"),
        (r#"{"command": "ls", "read": "a"}"#, "deny", "exactly one"),
        (r#"{"command": "rm x", "command": "ls"}"#, "deny", "`command` is repeated"),
        (
            r#"{"tool": "t", "mode": "bypass", "input": [{"p": "~/.ssh/id", "p": "a"}]}"#,
            "deny",
            "`p` is repeated",
        ),
        (r#"{"command": ["ls"]}"#, "deny", "`command` must be a string"),
        (r#"{"command": "ls", "mode": 1}"#, "deny", "`mode` must be a string"),
        (r#"{"argv": ["ls", 1]}"#, "deny", "list of strings"),
        (r#"{"move": ["a", "b"]}"#, "deny", "`from` and `to`"),
        (r#"{"command": "ls", "mode": "plna"}"#, "deny", "no mode `plna`"),
        (r#"{"command": "ls"} {"command": "rm x"}"#, "deny", "trailing characters"),
        ("{\"command\": \"ls\"}\r{\"command\": \"rm x\"}", "deny", "CR alone"),
        ("{“command”: “ls”}", "deny", "curly quote"),
        ("{\"command\": \"ls”}", "deny", "curly quote"),
        ("{\"command\":\u{a0}\"ls\"}", "deny", "non-breaking space"),
        (&*"[".repeat(100_000), "deny", "recursion limit"),
        (&*overlong, "deny", "limit of 4 MiB"),
        (r#"{"command": "ls"}"#, "allow", ""),
    ]);
    assert!(answers(&Scratch::new(), b"{\"command\": \"\xe9\"}")[0].contains("not valid UTF-8 at byte 14"));
}

#[test]
fn input_means_the_same_however_it_was_saved() {
    let scratch = Scratch::new();
    scratch.write("~/.config/tollgate/a.policy", "fence \"./café\"");
    let clean = "{\"command\": \"ls\"}\n{\"read\": \"café/x\"}\n{\"read\": \"cafe\u{301}/x\"}\n";
    let expected = answers(&scratch, clean);
    assert!(expected[0].starts_with("allow") && expected[1..].iter().all(|answer| answer.contains("fenced")));
    for saved in crate::scratch::ways_to_save(clean) {
        assert_eq!(answers(&scratch, &saved), expected, "{saved:?}");
    }
}

#[test]
fn each_line_is_answered_before_the_next_is_complete() {
    let scratch = Scratch::new();
    let mut command = scratch.command(&["check", "--batch"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, answers) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    for (piece, decision) in
        [("\n", "deny"), ("{\"command\": \"ls\"}\n{\"comm", "allow"), ("and\": \"rm x\"}\n", "ask")]
    {
        input.write_all(piece.as_bytes()).unwrap();
        let answer = answers.recv_timeout(Duration::from_secs(30)).unwrap();
        assert!(answer.starts_with(&format!("{{\"decision\":\"{decision}\"")), "{answer}");
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
