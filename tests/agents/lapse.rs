//! What the owner is told when a project's trust has lapsed.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::scratch::Scratch;

const LAPSE: &str = "has changed since it was trusted";

fn lapsed() -> Scratch {
    let scratch = Scratch::new("");
    scratch.write(".tollgate/a.policy", "allow run cargo test").run("trust").says(0, "It is trusted");
    scratch.write(".tollgate/a.policy", "allow run cargo [test, build]");
    scratch
}

#[test]
fn the_agents_own_prompt_comes_with_a_notice_and_no_decision() {
    let scratch = lapsed();
    let before_prompt =
        json!({"hook_event_name": "PermissionRequest", "tool_input": {"command": "cargo test"}});
    for run in [scratch.shell("claude", "cargo test"), scratch.hook("codex", before_prompt)] {
        let reply = run.says(0, LAPSE).json();
        assert_eq!(reply, json!({"systemMessage": reply["systemMessage"]}));
    }
    let call = json!({"tool": "bash", "sessionID": "s", "callID": "c"});
    let message = json!({
        "directory": scratch.project, "worktree": scratch.project, "servers": [],
        "input": call, "output": {"args": {"command": "cargo test"}},
    });
    assert_eq!(scratch.pipe("hook opencode", message.to_string()).says(0, LAPSE).json()["decision"], "none");
    assert_eq!(scratch.shell("claude", "make").decision(), "silent");
    assert_eq!(scratch.shell("codex", "cargo test").decision(), "silent");
}

#[test]
fn an_ask_of_the_hook_or_the_gate_has_it_in_its_reason() {
    let scratch = lapsed();
    for (agent, decision) in [("claude", "ask"), ("codex", "deny"), ("gemini", "deny")] {
        assert_eq!(
            scratch.shell(&format!("{agent} --mode default"), "cargo test").says(0, LAPSE).decision(),
            decision
        );
    }
    let mut server = scratch.command("serve").spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    writeln!(input, "{}", json!({"id": 1, "type": "decide", "request": {"command": "cargo test"}})).unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let card = lines.nth(1).unwrap().unwrap();
    drop(input);
    server.wait().unwrap();
    assert!(card.contains("\"card\"") && card.contains(LAPSE), "{card}");
}
