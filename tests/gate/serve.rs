use serde_json::json;

use crate::scratch::Scratch;

#[test]
fn answers_come_in_any_order_while_other_requests_go_on() {
    let scratch = Scratch::new();
    let mut server = scratch.serve(&[]);
    let (first, second) = (server.ask("a", "touch a"), server.ask("b", "cargo test"));
    assert_eq!(server.call(json!({"type": "decide", "requests": [{"read": "a"}]}))["decision"], "allow");
    let waiting = server.call(json!({"type": "waiting"}));
    assert_eq!(waiting["cards"][1]["items"][0]["operation"], "run_terminal_command");
    assert_eq!(waiting["cards"][1]["always"], json!(["allow run cargo test"]));
    server.send(json!({"type": "answer", "card": second, "answer": "once"}));
    let outcome = server.outcome();
    assert_eq!((&outcome["id"], &outcome["decision"]), (&json!("b"), &json!("allow")));
    server.send(json!({"type": "cancel", "card": first}));
    let outcome = server.outcome();
    assert_eq!((&outcome["id"], &outcome["decision"]), (&json!("a"), &json!("deny")));
}

#[test]
fn the_mode_is_set_for_all_or_for_one() {
    let scratch = Scratch::new();
    let mut server = scratch.serve(&[]);
    let check = |mode: Option<&str>| json!({"type": "check", "request": {"create": "a"}, "mode": mode});
    assert_eq!(server.call(check(None))["decision"], "ask");
    assert_eq!(server.call(json!({"type": "set_mode", "mode": "acceptEdits"}))["type"], "ok");
    assert_eq!(server.call(check(Some("plan")))["decision"], "deny");
    assert_eq!(server.call(check(None))["decision"], "allow");
}

#[test]
fn a_client_that_confines_gets_the_command_to_spawn() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("project/x.sh"), "touch made ~/escaped").unwrap();
    let check = json!({"type": "check", "request": {"command": "sh x.sh"}});
    assert_eq!(scratch.serve(&["--mode", "confined"]).call(&check)["decision"], "ask");

    let mut server = scratch.serve(&["--mode", "confined", "--confine"]);
    let outcome =
        server.call(json!({"type": "decide", "requests": [{"read": "sh x.sh"}, {"command": "sh x.sh"}]}));
    assert_eq!((&outcome["commands"][0], &outcome["verdicts"][1]["confined"]), (&json!(null), &json!(true)));
    let argv: Vec<String> = serde_json::from_value(outcome["commands"][1]["argv"].clone()).unwrap();
    let folder = outcome["commands"][1]["cwd"].as_str().unwrap();
    let output = scratch.program(&argv[0]).args(&argv[1..]).current_dir(folder).output().unwrap();
    assert!(scratch.path("project/made").exists() && !scratch.path("home/escaped").exists(), "{output:?}");

    let card = server.ask("a", "git push");
    server.send(json!({"type": "answer", "card": card, "answer": "once"}));
    assert_eq!(server.outcome()["commands"][0]["argv"], json!(["bash", "-c", "--", "git push"]));
}

#[test]
fn a_bad_line_is_denied_and_serving_goes_on() {
    let scratch = Scratch::new();
    let mut server = scratch.serve(&[]);
    assert_eq!(server.call("{")["decision"], "deny");
    let repeated = r#"{"type": "check", "request": {"command": "rm a", "command": "ls"}}"#;
    assert_eq!(server.call(repeated)["type"], "error");
    for line in [
        json!({"id": 7}),
        json!({"id": 7, "type": "decide"}),
        json!({"id": 7, "type": "decide", "request": {"command": "ls"}, "mdoe": "plan"}),
        json!({"id": 7, "type": "decide", "request": {"command": "ls", "delete": "a"}}),
        json!({"id": 7, "type": "answer", "card": 1, "answer": "once"}),
        json!({"id": 7, "type": "set_mode", "mode": "none"}),
    ] {
        let reply = server.call(&line);
        assert_eq!(
            json!([reply["id"], reply["type"], reply["decision"]]),
            json!([7, "error", "deny"]),
            "{line}"
        );
    }
}

#[test]
fn a_timeout_or_the_end_of_input_denies() {
    let scratch = Scratch::new();
    let mut server = scratch.serve(&["--timeout", "20ms"]);
    server.ask("a", "touch a");
    assert_eq!(server.receive()["decision"], "deny");
    let mut server = scratch.serve(&[]);
    server.ask("a", "touch a");
    assert!(server.child.wait().unwrap().success());
    assert_eq!(server.receive()["decision"], "deny");
}
