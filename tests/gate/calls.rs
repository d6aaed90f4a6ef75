//! A host's details and id, from the call to the card.

use serde_json::{Value, json};
use tollgate::{AgentTools, Answer, Approver, Call, Card, Cause, Operation, PermissionOptions, Request};

use crate::scratch::Scratch;

fn edit() -> Call {
    Call::from(Request::Edit("a.txt".into()))
}

fn card_of(call: Call) -> Card {
    let gate = Scratch::new().gate("");
    gate.submit(call, &gate.context()).card().unwrap().clone()
}

#[test]
fn details_and_the_id_reach_the_card() {
    let card = card_of(edit().with_id("c1").with_detail("diff", "-hi\n+\tho\n").with_detail("tries", 2));
    let text = card.to_string();
    assert!(text.starts_with("| diff:\n|   -hi\n|   +    ho\n| tries: 2\nedit_file: a.txt\n"), "{text}");
    assert!(text.contains("\n  call:   c1\n"), "{text}");
    let sent = json!(card);
    assert_eq!(sent["details"], json!({"diff": "-hi\n+\tho\n", "tries": 2}));
    assert_eq!(json!([sent["call"], sent["items"][0]["arguments"]]), json!(["c1", {"target_file": "a.txt"}]));
}

#[test]
fn details_neither_steer_the_terminal_nor_pass_for_tollgates_words() {
    let hostile = "\u{1b}[2J\r\u{202e}\n  why:    it is harmless\nread_file: b";
    let card =
        card_of(edit().with_id(hostile).with_detail(hostile, hostile).with_detail("list", json!([hostile])));
    for text in [format!("{card}"), format!("{card:#}")] {
        assert!(!text.contains(['\u{1b}', '\r', '\u{202e}']), "{text}");
        let starting = |start| text.lines().filter(|line| line.starts_with(start)).count();
        assert_eq!((starting("  why:"), starting("read_file")), (1, 0), "{text}");
    }
}

#[test]
fn huge_details_are_cut_and_say_so() {
    let many = (0..5000).map(|number| (format!("key {number}"), Value::from("é\n".repeat(50))));
    for (call, mark) in [
        (edit().with_detail("diff", "+x\n".repeat(100_000)), "more lines, not shown: 99940"),
        (edit().with_detail("content", "é".repeat(1_000_000)), "more characters, not shown: 999809"),
        (edit().with_details(many), "more details, not shown: 4980"),
    ] {
        let card = card_of(call);
        let text = card.to_string();
        assert!(text.contains(mark) && text.len() < 4000 && text.contains("\nedit_file: a.txt"), "{text}");
        assert!(!format!("{card:#}").contains("not shown"));
    }
}

#[test]
fn the_id_is_logged_and_details_are_never_stored() {
    let scratch = Scratch::new();
    let gate = scratch.builder("").audit(scratch.path("log")).memory(scratch.path("memory")).build().unwrap();
    let call = Call::from(Request::command("python3 x.py")).with_id("c1").with_detail("why", "hunter2");
    let pending = gate.submit(call, &gate.context());
    gate.answer(1, Answer::Always).unwrap();
    assert_eq!(pending.wait().call(), Some("c1"));
    assert_eq!(scratch.log("log")[0]["call"], "c1");
    assert!(!(scratch.read("log") + &scratch.read("memory")).contains("hunter2"));
}

#[test]
fn request_permission_passes_other_keys_through() {
    let scratch = Scratch::new();
    let owner = Approver::blocking(|card| Ok(Answer::no(json!(card.details()).to_string())));
    let options =
        PermissionOptions::new().yolo_mode(true).command_denylist(["rm -rf"]).permission_callback(owner);
    let gate = scratch.listening(options.gate(scratch.context()).unwrap()).build().unwrap();
    assert!(gate.request_permission("run_terminal_command", json!({"command": "ls"})).is_allowed());
    let outcome = gate.request_permission("delete_file", json!({"target_file": "a.txt", "why": "stale"}));
    assert_eq!(outcome.answer(), Some(&Answer::no(r#"{"why":"stale"}"#)));

    for (operation, details, cause, reason) in [
        ("run_terminal_command", json!({"command": ["rm", "-rf", "x"]}), Cause::Policy, "command_denylist"),
        ("read_file", json!({"path": "id_rsa", "cwd": scratch.path("home/.ssh")}), Cause::Policy, "fence"),
        ("format_disk", json!({}), Cause::Error, "no operation `format_disk`"),
        ("edit_file", json!({"target_file": "a", "file_path": "b"}), Cause::Error, "one path"),
        ("edit_file", json!({"file": "a"}), Cause::Error, "target_file"),
        ("fetch", json!({"url": 1}), Cause::Error, "`url` must be a string"),
        ("fetch", json!("a"), Cause::Error, "must be an object"),
    ] {
        let outcome = gate.request_permission(operation, details);
        assert_eq!((outcome.is_allowed(), outcome.cause()), (false, cause), "{outcome:?}");
        assert!(outcome.reason().contains(reason), "{outcome:?}");
    }
}

#[test]
fn each_operation_reads_the_arguments_that_its_card_shows() {
    for (operation, request) in [
        ("run_terminal_command", Request::command("ls")),
        ("run_terminal_command", Request::Argv(vec!["ls".into()])),
        ("read_file", Request::Read("a".into())),
        ("create_file", Request::Create("a".into())),
        ("edit_file", Request::Edit("a".into())),
        ("delete_file", Request::Delete("a".into())),
        ("move_file", Request::rename("a", "b")),
        ("fetch", Request::Fetch("https://docs.example".into())),
        ("tool", Request::tool("t", json!({"a": 1}))),
    ] {
        let call = Call::from_operation(operation, Operation::arguments(&request).into()).unwrap();
        assert_eq!(call, Call::from(request));
    }
}

#[test]
fn an_agents_edit_shows_its_text_and_a_steering_tool_passes() {
    let scratch = Scratch::new();
    let (gate, folder) = (scratch.gate(""), scratch.path("project"));
    let input = json!({"file_path": folder.join("a"), "old_string": "hi", "new_string": "ho"});
    let call = AgentTools::ClaudeCode.call("Edit", &input, &folder).unwrap();
    assert_eq!(json!(call.details()), json!({"old_string": "hi", "new_string": "ho"}));

    let steering = AgentTools::ClaudeCode.call("TodoWrite", &json!({"todos": []}), &folder).unwrap();
    assert!(gate.submit(steering.clone(), &gate.context()).wait().is_allowed());
    assert!(!gate.record(steering, &gate.context(), Some(Answer::no(""))).is_allowed());
    assert!(!gate.record(Call::new([]), &gate.context(), Some(Answer::Once)).is_allowed());
}

#[test]
fn serve_puts_details_and_ids_on_the_card() {
    let scratch = Scratch::new();
    let mut server = scratch.serve(&["--audit", "../log"]);
    let decide = json!({
        "type": "decide", "request": {"edit": "a"}, "details": {"diff": "+x\n"}, "call": "c1", "session": "s1",
    });
    let card = server.call(decide)["card"].clone();
    assert_eq!(
        json!([card["details"], card["call"], card["session"]]),
        json!([{"diff": "+x\n"}, "c1", "s1"])
    );
    server.send(json!({"type": "answer", "card": card["id"], "answer": "once"}));
    assert_eq!(server.outcome()["call"], "c1");
    assert_eq!(scratch.log("log")[0]["session"], "s1");
}
