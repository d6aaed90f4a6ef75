use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::Duration;

use serde_json::{Value, json};
use tollgate::Decision::{Allow, Ask};
use tollgate::{Answer, Context, Request};

use crate::scratch::{MEMORY, Scratch, answer, decide, run};

fn store(scratch: &Scratch, text: &str, mode: u32) {
    fs::write(scratch.path(MEMORY), text).unwrap();
    fs::set_permissions(scratch.path(MEMORY), Permissions::from_mode(mode)).unwrap();
}

fn listed(scratch: &Scratch) -> Vec<Value> {
    let (code, text) = scratch.tollgate(&["approvals", "--json"]);
    assert_eq!(code, 0, "{text}");
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn version_1_still_reads() {
    let scratch = Scratch::new();
    store(&scratch, include_str!("samples/approvals-1.ron"), 0o600);
    let (gate, context) = (scratch.gate(""), Context::new("/work/app").without_file_system());
    let commands = ["cargo test", "touch logs/a", "rm build/a", "python3 x.py"].map(run);
    let others = [
        Request::Edit("src/a".into()),
        Request::Fetch("https://docs.example".into()),
        Request::tool("mcp__docs__search", Value::Null),
    ];
    for request in commands.iter().chain(&others) {
        assert_eq!(gate.check_in(request, &context).decision(), Allow, "{request:?}");
    }
}

#[test]
fn a_faulty_file_is_reported_once_is_kept_and_grants_nothing() {
    let scratch = Scratch::new();
    assert!(answer(&scratch.gate(""), run("cargo test"), Answer::Always).is_allowed());
    assert_eq!(fs::metadata(scratch.path(MEMORY)).unwrap().permissions().mode() & 0o777, 0o600);
    let good = scratch.read(MEMORY);
    for (text, mode, cause) in [
        (good[..good.len() - 3].to_owned(), 0o600, "damaged"),
        (String::new(), 0o600, "damaged"),
        (good.replace("version: 1", "version: 2, more: []"), 0o600, "version 2"),
        (good.clone(), 0o666, "other users"),
    ] {
        store(&scratch, &text, mode);
        let (gate, before) = (scratch.gate(""), scratch.notices().len());
        assert_eq!((decide(&gate, "cargo test"), decide(&gate, "cargo test")), (Ask, Ask));
        assert!(
            matches!(&scratch.notices()[before..], [one] if one.contains(cause)),
            "{:?}",
            scratch.notices()
        );
        assert!(answer(&gate, run("cargo build"), Answer::Always).is_allowed());
        assert!(scratch.notices().last().unwrap().contains("this session only"));
        assert_eq!(scratch.tollgate(&["approvals", "revoke", "--all"]).0, 2);
        assert_eq!(scratch.read(MEMORY), text);
    }
}

#[test]
fn a_memory_inside_the_workspace_is_refused() {
    let scratch = Scratch::new();
    symlink(scratch.path("project/src"), scratch.path("in")).unwrap();
    symlink(scratch.path("other"), scratch.path("project/out")).unwrap();
    for name in ["project/new/a.ron", "in/a.ron", "project/out/a.ron", "other/../project/a.ron"] {
        let error = scratch.builder("").memory(scratch.path(name)).build().unwrap_err();
        assert!(error.to_string().contains("inside the workspace"), "{name}");
    }
    assert!(scratch.builder("").memory(scratch.path("project/../a.ron")).build().is_ok());
    let home = scratch.path("home");
    let planted =
        format!("(version: 1, approvals: [(workspace: {home:?}, grant: run([\"cargo\", \"test\"]))])");
    store(&scratch, &planted, 0o600);
    assert_eq!(scratch.gate("").check_in(&run("cargo test"), &Context::new(home)).decision(), Ask);
}

#[test]
fn the_gates_own_files_are_guarded() {
    let scratch = Scratch::new();
    let builder = scratch.builder("").memory(scratch.path("other/a.ron")).audit(scratch.path("project/log"));
    let gate = builder.build().unwrap();
    gate.set_mode("bypass").unwrap();
    for command in ["echo x > ../other/a.ron", "rm ../other/a.ron.lock", ": > log", "python3 x.py ./log"] {
        assert_eq!(decide(&gate, command), Ask, "{command}");
    }
    assert_eq!(decide(&gate, "cat log; touch ../other/b"), Allow);
}

#[test]
fn approvals_are_listed_used_and_revoked() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    for command in ["cargo test", "cargo build"] {
        assert!(answer(&gate, run(command), Answer::Always).is_allowed());
    }
    let id = listed(&scratch)[0]["id"].as_str().unwrap().to_owned();
    assert!(scratch.tollgate(&["approvals"]).1.contains(&format!("{id}  allow run cargo test")));
    assert_eq!(scratch.tollgate(&["approvals", "revoke", &id, "nonsense"]).0, 2);
    assert_eq!(scratch.tollgate(&["approvals", "revoke", "--all", "--workspace", "../other"]).0, 0);
    assert_eq!(scratch.tollgate(&["check", "cargo test"]).0, 0);
    assert_eq!(scratch.tollgate(&["approvals", "revoke", &id]).0, 0);
    assert_eq!((decide(&gate, "cargo test"), decide(&gate, "cargo build")), (Ask, Allow));
}

#[test]
fn twenty_processes_saving_at_once_lose_nothing() {
    let scratch = Scratch::new();
    let mut servers: Vec<_> = (0..20).map(|_| scratch.serve(&["--audit", "../log"])).collect();
    for (number, server) in servers.iter_mut().enumerate() {
        server.ask("a", &format!("python3 {number}.py {}", "x".repeat(10_000)));
    }
    servers.iter_mut().for_each(|it| it.send(json!({"type": "answer", "card": 1, "answer": "always"})));
    servers.iter_mut().for_each(|server| assert_eq!(server.outcome()["decision"], "allow"));
    assert_eq!((listed(&scratch).len(), scratch.log("log").len()), (20, 20));
}

#[test]
fn a_kill_while_saving_loses_nothing() {
    let scratch = Scratch::new();
    let mut saved = 0;
    for round in 0..15 {
        let mut server = scratch.serve(&[]);
        server.ask("a", &format!("python3 kept{round}.py"));
        server.send(json!({"type": "answer", "card": 1, "answer": "always"}));
        server.outcome();
        server.ask("b", &format!("python3 raced{round}.py"));
        server.send(json!({"type": "answer", "card": 2, "answer": "always"}));
        std::thread::sleep(Duration::from_micros(round * round * 50));
        server.child.kill().unwrap();
        drop(server);
        let now = listed(&scratch).len();
        assert!(now == saved + 1 || now == saved + 2, "{saved} became {now}");
        saved = now;
    }
}
