use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::{Value, json};

use crate::scratch::{ALLOW, ASK, DENY, Run, Scratch};

#[test]
fn the_exit_status_is_the_decision() {
    let scratch = Scratch::new();
    scratch.run(&["check", "git status"]).exits(ALLOW).prints("allow: ");
    scratch.run(&["check", "cat ~/.ssh/id_rsa"]).exits(DENY).prints("private keys");
    scratch.run(&["check", "touch x"]).exits(ASK).prints("ask: `x` writes");
    scratch.run(&["check", "--mode", "plna", "ls"]).fails("there is no mode `plna`");
}

#[test]
fn json_names_the_rule_and_each_effect() {
    let scratch = Scratch::new();
    scratch.write("a.policy", "\nfence \"/vault\" because \"keys\"");
    let run = scratch.run(&["check", "--policy", "a.policy", "cat /vault/k", "--json"]);
    let verdict: Value = serde_json::from_str(&run.exits(DENY).stdout).unwrap();
    let rule = json!({"file": "a.policy", "line": 2, "text": "fence \"/vault\"", "because": "keys"});
    assert_eq!(verdict["rule"], rule);
    let effect = json!({"effect": "read", "target": "/vault/k", "span": {"start": 4, "end": 12},
        "decision": "deny", "ground": "rule", "rule": rule});
    assert_eq!(verdict["effects"], json!([effect]));
}

#[test]
fn no_output_holds_a_character_that_a_terminal_acts_on() {
    let name = "/a\u{1b}[2J\u{7f}\u{9b}\u{202e}\u{e0041}";
    let (scratch, command) = (Scratch::new(), format!("touch '{name}'"));
    let json = scratch.run(&["check", "--json", &command]);
    assert_eq!(serde_json::from_str::<Value>(&json.stdout).unwrap()["effects"][0]["target"], name);
    let mut misused = scratch.command(&["check", "ls", name]);
    let others =
        [scratch.run(&["check", &command]), scratch.run(&["explain", &command]), Run::of(&mut misused)];
    for Run { stdout, stderr, .. } in others.into_iter().chain([json]) {
        let said = stdout + &stderr;
        assert!(said.contains("/a") && said.chars().all(|c| matches!(c, ' '..='~' | '\n')), "{said:?}");
    }
}

#[test]
fn a_command_that_starts_with_a_dash_is_judged() {
    let scratch = Scratch::new();
    for command in ["-h; cat ~/.ssh/id_rsa", "--help; cat ~/.ssh/id_rsa", "-V\ncat ~/.ssh/id_rsa"] {
        scratch.run(&["check", command]).exits(DENY);
        scratch.run(&["explain", "--", command]).exits(DENY);
    }
    scratch.run(&["check", "--jsno", "ls"]).fails("'--jsno'").warns("'--json'");
}

#[test]
fn a_command_that_is_not_utf8_is_denied() {
    for subcommand in ["check", "explain"] {
        let arguments = [OsStr::new(subcommand), OsStr::from_bytes(b"ls caf\xe9")];
        Run::of(&mut Scratch::new().command(&arguments)).exits(DENY).prints("not valid UTF-8 at byte 7");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_status() {
    let scratch = Scratch::new();
    for (arguments, code) in [
        (["check", "ls"], ALLOW),
        (["check", "cat ~/.ssh/id_rsa"], DENY),
        (["explain", "touch x"], ASK),
        (["specs", "cat"], 0),
        (["graph", "cat"], 0),
        (["completions", "bash"], 0),
        (["doctor", "--json"], 0),
        (["approvals", "list"], 0),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(Run::of(scratch.command(&arguments).stdout(closed)).exits(code).stderr, "");
    }
}

#[test]
fn a_hooks_bad_argument_is_shown_as_text() {
    Scratch::new().run(&["hook", "claude", "--x\u{202e}"]).fails(r"--x\u{202e}");
}

#[test]
fn an_unset_or_relative_home_is_an_error() {
    let scratch = Scratch::new();
    for arguments in [&["check", "ls"][..], &["check", "--batch"], &["init"], &["trust"]] {
        Run::of(scratch.command(arguments).env_remove("HOME")).fails("HOME is not set");
        let mut relative = scratch.command(arguments);
        Run::of(relative.env("HOME", "home").env("XDG_CONFIG_HOME", scratch.path("~/c")))
            .fails("HOME is not set");
    }
}
