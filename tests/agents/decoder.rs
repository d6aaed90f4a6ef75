//! The library's decoder against recorded conversations with `codex app-server`.

use std::path::Path;

use serde_json::{Value, json};
use tollgate::Request;
use tollgate::codex::{Approval, Decoder, Event, ThreadSettings};

use crate::scratch::RECORDED;

/// The messages of one side.
pub fn side(recording: &str, from: &str) -> Vec<Value> {
    let entries = recording.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    entries.filter(|entry| entry["from"] == from).map(|entry| entry["msg"].clone()).collect()
}

fn recorded(name: &str, from: &str) -> Vec<Value> {
    side(&std::fs::read_to_string(format!("{RECORDED}/codex-appserver-{name}.jsonl")).unwrap(), from)
}

fn read(decoder: &mut Decoder, message: &Value) -> Event {
    decoder.read_server(message.to_string().as_bytes())
}

fn first_approval(messages: &[Value]) -> (Decoder, Approval) {
    let mut decoder = Decoder::new();
    let found = messages.iter().find_map(|message| match read(&mut decoder, message) {
        Event::Approval(approval) => Some(*approval),
        _ => None,
    });
    (decoder, found.unwrap())
}

fn command(params: Value) -> Value {
    let mut message = json!({"id": "a", "method": "item/commandExecution/requestApproval", "params": params});
    message["params"]["threadId"] = json!("t");
    message
}

#[test]
fn replies_are_those_that_codex_was_seen_to_honour() {
    for name in ["command", "filechange", "mcp", "command-declined"] {
        let (mut decoder, approval) = first_approval(&recorded(name, "server"));
        assert_eq!(decoder.waiting(), std::slice::from_ref(&approval));
        let reply =
            if name.ends_with("declined") { decoder.decline(&approval) } else { decoder.accept(&approval) };
        assert_eq!(serde_json::from_str::<Value>(&reply.unwrap()).unwrap(), recorded(name, "client")[0]);
        assert!(decoder.waiting().is_empty() && decoder.accept(&approval).is_none());
    }
}

#[test]
fn a_command_is_a_bash_card_with_its_folder() {
    let (_, card) = first_approval(&recorded("command", "server"));
    assert_eq!(
        (card.tool(), card.command().unwrap(), card.cwd()),
        ("Bash", "touch e".into(), Some(Path::new("/home/dev/project")))
    );
    let (_, card) = first_approval(&recorded("command-quoting", "server"));
    // `sh` may be dash, so its script is not taken for a line of bash.
    let words = ["/usr/bin/sh", "-c", "echo \"it's $0\" | cat"];
    assert_eq!(card.requests()[0], Request::Argv(words.map(String::from).into()));
}

#[test]
fn a_file_change_brings_its_latest_diffs_to_the_card() {
    let mut messages = recorded("filechange", "server");
    let details = |messages: &[Value]| first_approval(messages).1.call().details().clone();
    assert_eq!(details(&messages)["diff of /home/dev/project/new.txt"], "hello\n");

    let changes = json!([{"path": "/home/dev/project/new.txt", "kind": {"type": "add"}, "diff": "bye\n"}]);
    let params =
        json!({"threadId": messages[0]["params"]["threadId"], "itemId": "call_1", "changes": changes});
    messages.insert(1, json!({"method": "item/fileChange/patchUpdated", "params": params}));
    let updated = details(&messages);
    assert_eq!(updated["diff of /home/dev/project/new.txt"], "bye\n");
    assert_eq!(updated["diff of /home/dev/project/old.txt"], "old\n");
}

#[test]
fn only_a_systems_shell_is_unwrapped() {
    for line in [
        "./bash -lc ls",
        "/bash -c ls",
        "/tmp/bin/bash -lc ls",
        "/bin/bash -lc ls extra",
        "/usr/bin/fish -c ls",
    ] {
        let (_, card) = first_approval(&[command(json!({"command": line}))]);
        assert_eq!(card.requests(), [Request::Argv(line.split(' ').map(String::from).collect())]);
    }
}

#[test]
fn a_file_change_has_every_path_of_its_item() {
    let mut messages = recorded("filechange", "server");
    let (_, card) = first_approval(&messages);
    let names: Vec<_> = card.paths().map(|path| path.strip_prefix("/home/dev/project").unwrap()).collect();
    assert_eq!(
        (card.tool(), names),
        ("Edit", ["a.txt", "b.txt", "new.txt", "old.txt"].map(Path::new).into())
    );
    messages[0]["params"]["item"]["changes"] = json!([{"path": "/n", "kind": {"type": "add"}}]);
    assert_eq!(first_approval(&messages).1.tool(), "Write");
    let update = json!({"threadId": card.thread_id(), "itemId": "call_1", "changes": [{"path": "/d", "kind": {"type": "delete"}}]});
    messages.insert(1, json!({"method": "item/fileChange/patchUpdated", "params": update}));
    assert_eq!(
        first_approval(&messages).1.requests(),
        [Request::Create("/n".into()), Request::Delete("/d".into())]
    );
}

#[test]
fn what_cannot_be_judged_is_declined() {
    let messages = recorded("filechange", "server");
    let (started, asking, completed) = (&messages[0], &messages[1], &messages[3]);
    let altered = |from, to| serde_json::from_str::<Value>(&started.to_string().replace(from, to)).unwrap();
    let deep = (0..200).fold(json!(0), |inner, _| json!([inner]));
    let mut mcp = recorded("mcp", "server")[1].clone();
    mcp["params"]["_meta"]["tool_params"] = deep;
    for conversation in [
        vec![asking],
        vec![started, completed, asking],
        vec![&altered("5d9a", "0000"), asking],
        vec![started, &altered("delete", "chmod"), asking],
        vec![&command(json!({}))],
        vec![&command(json!({"command": "bash -c 'unclosed"}))],
        vec![&mcp],
    ] {
        let mut decoder = Decoder::new();
        let events: Vec<_> = conversation.iter().map(|message| read(&mut decoder, message)).collect();
        assert!(
            matches!(events.last(), Some(Event::Unreadable { reply, .. }) if reply.contains("decline")),
            "{events:?}"
        );
        assert!(decoder.waiting().is_empty());
    }
}

#[test]
fn typed_text_and_network_prompts_are_more_than_commands() {
    let (_, card) = first_approval(&recorded("writestdin", "server"));
    assert_eq!(
        card.requests()[..2],
        [Request::command("typed\n"), Request::tool("write_stdin", json!({"chars": "typed\n"}))]
    );
    let (_, card) = first_approval(&[command(
        json!({"networkApprovalContext": {"host": "example.com", "protocol": "https"}}),
    )]);
    assert_eq!(card.requests(), [Request::Fetch("example.com".into())]);
    assert!(first_approval(&[command(json!({"command": "ls", "kind": "humanCommand"}))]).1.needs_owner());
}

#[test]
fn a_question_that_the_server_withdraws_cannot_be_accepted() {
    let messages = recorded("command", "server");
    let ending =
        json!({"method": "turn/completed", "params": {"threadId": messages[1]["params"]["threadId"]}});
    for notice in [&messages[2], &ending] {
        let (mut decoder, approval) = first_approval(&messages);
        assert_eq!(read(&mut decoder, notice), Event::Withdrawn(vec![approval.clone()]));
        assert_eq!(decoder.accept(&approval), None);
    }
}

#[test]
fn a_clients_request_with_the_same_id_is_no_answer() {
    let (mut decoder, _) = first_approval(&recorded("command", "server"));
    decoder.read_client(br#"{"id":0,"method":"thread/list"}"#);
    assert_eq!(read(&mut decoder, &json!({"id": 0, "result": {}})), Event::Other);
    assert_eq!(decoder.waiting().len(), 1);
    decoder.read_client(br#"{"id":0,"result":{"decision":"accept"}}"#);
    assert_eq!(decoder.decline_all(), "");
}

#[test]
fn threads_are_read_only_and_ask_except_in_plan() {
    for (mode, policy) in [
        ("plan", "never"),
        ("default", "on-request"),
        ("accept_edits", "on-request"),
        ("bypass", "on-request"),
    ] {
        let settings = ThreadSettings::for_mode(mode);
        assert_eq!((settings.sandbox(), settings.approval_policy()), ("read-only", policy));
        assert_eq!(settings.asking_for_reads().approval_policy(), "untrusted");
    }
}
