//! Answers that the host's framework got itself.

use serde_json::json;
use tollgate::{Answer, Call, Cause, Decision, Request};

use crate::scratch::{Scratch, decide, run};

#[test]
fn a_preview_leaves_no_trace_and_a_record_leaves_one_line() {
    let scratch = Scratch::new();
    let gate = scratch.builder("deny run git push").audit(scratch.path("log")).build().unwrap();
    let cases = [
        ("ls", Decision::Allow, None, true, Cause::Policy),
        ("ls", Decision::Allow, Some(Answer::no("")), false, Cause::Owner),
        ("touch a", Decision::Ask, Some(Answer::Once), true, Cause::Owner),
        ("touch a", Decision::Ask, Some(Answer::no("")), false, Cause::Owner),
        ("touch a", Decision::Ask, None, false, Cause::Unanswered),
        ("git push", Decision::Deny, Some(Answer::Once), false, Cause::Policy),
        ("touch a; git push", Decision::Deny, Some(Answer::Always), false, Cause::Policy),
        ("cat ~/.ssh/id_rsa", Decision::Deny, Some(Answer::Session), false, Cause::Policy),
    ];
    for (number, (line, decision, answer, is_allowed, cause)) in cases.into_iter().enumerate() {
        let call = Call::from(run(line)).with_id(line);
        let preview = gate.preview(&call, &gate.context());
        assert_eq!((preview.decision(), preview.card().is_some()), (decision, decision == Decision::Ask));
        assert!(gate.waiting().is_empty());
        let outcome = gate.record(call, &gate.context(), answer.clone());
        assert_eq!((outcome.is_allowed(), outcome.cause()), (is_allowed, cause), "{line}");
        let log = scratch.log("log");
        assert_eq!(log.len(), number + 1);
        assert_eq!(
            json!([log[number]["call"], log[number]["answer"], log[number]["outcome"]]),
            json!([line, answer.as_ref().map(Answer::as_str), outcome.decision()])
        );
    }
    assert!(gate.approvals().is_empty());
}

#[test]
fn several_requests_stand_or_fall_together() {
    let scratch = Scratch::new();
    let gate = scratch.builder("").audit(scratch.path("log")).build().unwrap();
    let patch =
        |other: &str| Call::new([Request::Edit("src/a".into()), Request::Delete(other.into())]).with_id("c");
    assert!(!gate.record(patch("~/.ssh/config"), &gate.context(), Some(Answer::Session)).is_allowed());
    assert!(gate.approvals().is_empty());
    let offered = gate.preview(&patch("b"), &gate.context()).card().unwrap().always();
    assert!(gate.record(patch("b"), &gate.context(), Some(Answer::Session)).is_allowed());
    assert_eq!(gate.approvals().iter().map(|approval| approval.rule()).collect::<Vec<_>>(), offered);
    let outcomes: Vec<_> = scratch.log("log").iter().map(|line| line["outcome"].clone()).collect();
    assert_eq!(outcomes, ["deny", "deny", "allow", "allow"]);
}

#[test]
fn a_recorded_answer_lasts_and_settles_waiting_cards() {
    for (answer, in_another_gate) in [(Answer::Session, Decision::Ask), (Answer::Always, Decision::Allow)] {
        let scratch = Scratch::new();
        let gate = scratch.gate("");
        let waiting = gate.request_async(run("cargo test --lib"));
        assert!(gate.record(run("cargo test").into(), &gate.context(), Some(answer)).is_allowed());
        assert!(gate.waiting().is_empty() && waiting.wait().is_allowed());
        assert_eq!(decide(&scratch.gate(""), "cargo test"), in_another_gate);
    }
}

#[test]
fn one_server_previews_and_another_records() {
    let scratch = Scratch::new();
    let serve = || scratch.serve(&["--audit", "../log"]);
    let preview =
        serve().call(json!({"type": "preview", "request": {"command": "cargo test"}, "call": "c1"}));
    assert_eq!(
        json!([preview["decision"], preview["card"]["always"]]),
        json!(["ask", ["allow run cargo test"]])
    );

    let mut record =
        json!({"type": "record", "request": {"command": "cargo test"}, "call": "c1", "answer": "always"});
    let mut server = serve();
    assert_eq!(server.call(&record)["decision"], "allow");
    record["mdoe"] = json!("plan");
    assert_eq!(server.call(&record)["type"], "error");
    assert_eq!(scratch.log("log").len(), 1);
    assert_eq!(scratch.tollgate(&["check", "cargo test"]).0, 0);
}
