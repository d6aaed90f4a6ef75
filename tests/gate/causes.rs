//! Outcomes and errors that code can tell apart.

use std::time::Duration;

use serde_json::json;
use tollgate::{Answer, Approver, Cause, GateErrorKind, PermissionOptions, Policy};

use crate::scratch::{Scratch, answer, run};

#[test]
fn an_outcome_says_what_settled_it() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    assert_eq!(gate.request(run("ls")).cause(), Cause::Policy);
    assert_eq!(gate.request(run("cat ~/.ssh/id_rsa")).cause(), Cause::Policy);
    assert_eq!(gate.request_in(run("ls"), &gate.context().with_mode("none")).cause(), Cause::Error);
    let calls = ["touch a", "touch b"].map(|line| gate.request_async(run(line)));
    gate.cancel(1).unwrap();
    gate.fail(2, "offline").unwrap();
    assert_eq!(calls.map(|call| call.wait().cause()), [Cause::Cancelled, Cause::ApproverFailed]);
    assert_eq!(answer(&gate, run("touch a"), Answer::Once).cause(), Cause::Owner);
    assert_eq!(answer(&gate, run("touch a"), Answer::no("")).cause(), Cause::Owner);

    for (builder, cause) in [
        (scratch.builder("").timeout(Duration::from_millis(5)), Cause::Timeout),
        (scratch.builder("").approver(Approver::serial(|_| Err("offline".into()))), Cause::ApproverFailed),
        (
            scratch.builder("").approver(Approver::serial(|_| Ok(Answer::Once))).audit("/absent/log"),
            Cause::Error,
        ),
    ] {
        let outcome = builder.build().unwrap().request(run("touch a"));
        assert_eq!((outcome.is_allowed(), outcome.cause()), (false, cause));
    }
}

#[test]
fn a_wait_can_be_broken_off_and_taken_up_again() {
    let gate = Scratch::new().gate("");
    let mut pending = gate.request_async(run("touch a"));
    assert!(pending.wait_timeout(Duration::from_millis(5)).is_none());
    std::thread::spawn(move || gate.answer(1, Answer::Once));
    assert!(pending.wait_timeout(Duration::from_secs(60)).unwrap().is_allowed());
}

#[test]
fn an_error_has_a_kind() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    let errors = [
        (gate.set_mode("none").err(), GateErrorKind::UnknownMode),
        (gate.cancel(7).err(), GateErrorKind::NotWaiting),
        (gate.revoke("none").err(), GateErrorKind::UnknownApproval),
        (Answer::named("maybe", None).err(), GateErrorKind::InvalidInput),
        (PermissionOptions::new().command_denylist(["a | b"]).policy().err(), GateErrorKind::InvalidInput),
        (scratch.builder("").memory(scratch.path("project/memory")).build().err(), GateErrorKind::File),
    ];
    errors.into_iter().for_each(|(error, kind)| assert_eq!(error.unwrap().kind(), kind));
}

#[test]
fn a_policys_faults_have_their_places() {
    let error = Policy::builder().text("mine", "allow read\n  dney run git\n").build().unwrap_err();
    let fault = &error.faults()[0];
    assert_eq!((fault.file.as_str(), fault.line, fault.column), ("mine", Some(2), Some(3)));
    assert!(error.to_string().contains(&fault.message) && fault.span.unwrap().range().start == 13);
    let faults = json!(Policy::builder().files(["/absent.policy"]).build().unwrap_err().faults());
    assert_eq!(json!([faults[0]["file"], faults[0]["line"]]), json!(["/absent.policy", null]));
}

#[test]
fn serve_names_causes() {
    let scratch = Scratch::new();
    let mut server = scratch.serve(&[]);
    let card = server.ask("a", "touch a");
    assert_eq!(
        server.call(json!({"type": "answer", "card": card, "answer": "yes"}))["cause"],
        "invalid_input"
    );
    server.send(json!({"type": "fail", "card": card, "message": "the page closed"}));
    assert_eq!(server.outcome()["cause"], "approver_failed");
    assert_eq!(server.call(json!({"type": "cancel", "card": card}))["cause"], "not_waiting");
    assert_eq!(server.call("{")["cause"], "invalid_input");
}
