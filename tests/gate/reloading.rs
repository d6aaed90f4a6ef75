//! A new policy in a running gate.

use std::fs;

use serde_json::json;
use tollgate::{Answer, Cause, Decision, Policy, Request};

use crate::scratch::{Scratch, answer, decide, run};

#[test]
fn a_new_deny_beats_waiting_cards_and_approvals() {
    let scratch = Scratch::new();
    let gate = scratch.builder("").audit(scratch.path("log")).build().unwrap();
    assert!(answer(&gate, run("cargo build"), Answer::Session).is_allowed());
    let [denied, sibling] = ["cargo test --release", "cargo test"].map(|line| gate.request_async(run(line)));
    let stricter = Policy::compile("deny run cargo test --release\ndeny run cargo build --release").unwrap();
    gate.clone().set_policy(stricter.clone()).unwrap();

    gate.answer(sibling.card().unwrap().id(), Answer::Session).unwrap();
    gate.answer(denied.card().unwrap().id(), Answer::Always).unwrap();
    let outcomes = [denied.wait(), sibling.wait()].map(|outcome| (outcome.is_allowed(), outcome.cause()));
    assert_eq!(outcomes, [(false, Cause::Policy), (true, Cause::Owner)]);
    assert_eq!(
        ["cargo build", "cargo build --release"].map(|it| decide(&gate, it)),
        [Decision::Allow, Decision::Deny]
    );
    let log = scratch.log("log");
    assert!(log[0]["policy"] != stricter.hash() && log[1]["policy"] == stricter.hash());
}

#[test]
fn the_gates_files_stay_guarded_and_its_mode_must_stay() {
    let scratch = Scratch::new();
    let gate =
        scratch.builder("mode mine extends yolo {}").audit(scratch.path("project/log")).build().unwrap();
    gate.set_mode("mine").unwrap();
    assert!(gate.set_policy(Policy::compile("deny run touch").unwrap()).is_err());
    assert_eq!(decide(&gate, "touch a"), Decision::Allow);
    gate.set_policy(Policy::compile("mode mine extends yolo {}").unwrap()).unwrap();
    assert_eq!(gate.check(&Request::Edit("log".into())).decision(), Decision::Ask);
}

#[test]
fn serve_keeps_its_policy_until_a_reload_works() {
    let scratch = Scratch::new();
    let write = |text| fs::write(scratch.path("other/p.policy"), text).unwrap();
    write("deny run touch");
    let mut server = scratch.serve(&["--policy", "../other/p.policy"]);
    let (card, check) =
        (server.ask("a", "cargo test"), json!({"type": "check", "request": {"command": "touch a"}}));

    write("deny run cargo\ndney");
    let error = server.call(json!({"type": "reload"}));
    assert_eq!(json!([error["cause"], error["faults"][0]["line"]]), json!(["policy", 2]));
    assert_eq!(server.call(&check)["decision"], "deny");

    write("deny run cargo");
    assert_eq!(server.call(json!({"type": "reload"}))["type"], "ok");
    assert_eq!(server.call(&check)["decision"], "ask");
    server.send(json!({"type": "answer", "card": card, "answer": "once"}));
    assert_eq!(server.outcome()["decision"], "deny");
}
