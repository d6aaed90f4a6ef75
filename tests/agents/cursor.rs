//! No message of Cursor's was recorded. These follow its documentation.

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};

const HOOKS: &str = "~/.cursor/hooks.json";

impl Scratch {
    pub fn cursor_event(&self, arguments: &str, event: &str, mut message: Value) -> Run {
        let common =
            json!({"conversation_id": "one", "hook_event_name": event, "workspace_roots": [self.project]});
        for (key, value) in common.as_object().unwrap() {
            message.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
        self.pipe(&format!("hook {arguments}"), message.to_string())
    }
}

fn tool(name: &str, input: Value) -> Value {
    json!({"tool_name": name, "tool_input": input})
}

#[test]
fn every_event_that_reaches_a_fence_is_denied() {
    let scratch = Scratch::new("fence \"./secrets\"\ndeny tool \"mcp__notes__drop\" when name is a");
    scratch.write("secrets/key.txt", "");
    let (key, sub) = (scratch.path("secrets/key.txt"), scratch.path("sub"));
    let mcp = json!({"mcp_server_name": "notes", "tool_name": "drop", "tool_input": r#"{"name": "a"}"#});
    for (event, message) in [
        ("beforeShellExecution", json!({"command": "cat secrets/key.txt", "cwd": ""})),
        ("beforeShellExecution", json!({"command": "cat ../secrets/key.txt", "cwd": sub})),
        ("beforeReadFile", json!({"file_path": key, "content": ""})),
        ("beforeReadFile", json!({"file_path": key, "workspace_roots": ["/other", scratch.project]})),
        ("beforeMCPExecution", mcp),
        ("preToolUse", tool("Shell", json!({"command": "cat ../secrets/key.txt", "working_directory": sub}))),
        ("preToolUse", tool("Read", json!({"file_path": key}))),
        ("preToolUse", tool("Write", json!({"file_path": key, "content": ""}))),
        ("preToolUse", tool("Delete", json!({"path": "~/project/secrets/key.txt"}))),
        ("preToolUse", tool("Grep", json!({"pattern": "x"}))),
    ] {
        let reply = scratch.cursor_event("cursor", event, message).says(0, "mine.policy").json();
        let reason = &reply["user_message"];
        assert_eq!(reply, json!({"permission": "deny", "user_message": reason, "agent_message": reason}));
    }
}

#[test]
fn it_always_gets_an_answer() {
    let scratch = Scratch::new("");
    for message in [
        tool("Shell", json!({"command": "touch x", "cwd": ""})),
        tool("Task", json!({"prompt": "x"})),
        tool("MCP:make", json!({"path": "a"})),
    ] {
        assert_eq!(
            scratch.cursor_event("cursor", "preToolUse", message).json(),
            json!({"permission": "allow"})
        );
    }
    let unreadable = scratch.cursor_event("cursor --shadow --audit log", "stop", json!({}));
    assert_eq!(unreadable.json(), json!({"permission": "allow"}));
}

#[test]
fn what_is_not_understood_blocks() {
    let scratch = Scratch::new("");
    for (event, message) in [
        ("stop", json!({})),
        ("beforeShellExecution", json!({"command": "ls", "workspace_roots": []})),
        ("beforeShellExecution", json!({"command": "ls", "workspace_roots": ["project"]})),
        ("beforeShellExecution", json!({"command": "ls", "cwd": "sub"})),
        ("beforeMCPExecution", json!({"tool_name": "make", "tool_input": "{}"})),
        ("beforeMCPExecution", json!({"mcp_server_name": "a", "tool_name": "make", "tool_input": "{"})),
        ("preToolUse", tool("Write", json!({"content": ""}))),
        ("preToolUse", tool("Read", json!({"file_path": "a", "target_file": "b"}))),
        ("preToolUse", tool("NewTool", json!({"command": "ls"}))),
    ] {
        assert_eq!(scratch.cursor_event("cursor", event, message.clone()).decision(), "blocked", "{message}");
    }
}

#[test]
fn claude_codes_hook_does_not_block_all_its_calls() {
    let scratch = Scratch::new("deny run git push");
    for (command, expected) in [("ls", "allow"), ("git push", "deny")] {
        let run = scratch.cursor_event("claude", "preToolUse", tool("Shell", json!({"command": command})));
        assert_eq!(run.json()["permission"], expected);
    }
    let bare = |scratch: &Scratch| Run::of(&mut scratch.program(crate::support::TOLLGATE));
    bare(&scratch).says(2, "Usage");
    assert_eq!(bare(&scratch.with_variable("CURSOR_PROJECT_DIR", "")).json(), json!({"permission": "allow"}));
}

#[test]
fn its_flat_lists_keep_other_hooks() {
    let scratch = Scratch::new("");
    scratch.run("install cursor").says(0, "has not been run");
    let hooks: Value = serde_json::from_str(&scratch.read(HOOKS)).unwrap();
    assert_eq!((&hooks["version"], hooks["hooks"].as_object().unwrap().len()), (&json!(1), 4));
    assert_eq!(hooks["hooks"]["beforeShellExecution"][0]["failClosed"], true);

    let mine = "{\n  \"version\": 1,\n  \"hooks\": {\n    \"preToolUse\": [\n      {\"command\": \"./mine\"}\n    ]\n  }\n}\n";
    scratch.write(HOOKS, mine).run("install cursor").says(0, "registered `");
    scratch.run("install cursor").says(0, "already");
    scratch.run("doctor").says(0, "ok:").says(0, "unjudged: ./mine");
    scratch.run("uninstall cursor").says(0, "removed");
    assert_eq!(scratch.read(HOOKS), mine);
}

#[test]
fn doctor_finds_a_hook_that_is_weak_or_dropped() {
    let scratch = Scratch::new("");
    scratch.run("install cursor").says(0, "registered");
    let installed = scratch.read(HOOKS);
    for (from, to, said) in [
        ("\"failClosed\": true", "\"failClosed\": false", "lets a call through"),
        ("\"timeout\"", "\"matcher\": \"Shell\", \"timeout\"", "sees only some calls"),
        ("beforeReadFile", "afterFileEdit", "no beforeReadFile hook"),
        ("\"version\": 1", "\"version\": \"1\"", "`version`"),
        ("\"version\"", "// mine\n\"version\"", "not plain JSON"),
    ] {
        scratch.write(HOOKS, installed.replace(from, to)).run("doctor").says(1, said);
    }
}
