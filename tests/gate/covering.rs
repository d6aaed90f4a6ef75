//! "Session" and "always" settle the waiting cards that they cover, and can be taken back.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use futures_lite::future::pending;
use serde_json::json;
use tollgate::{Answer, Approver, Cause, Decision, Request};

use crate::scratch::{MEMORY, Scratch, answer, decide, run};

#[test]
fn a_lasting_answer_settles_the_cards_that_it_covers_and_no_others() {
    for lasting in [Answer::Session, Answer::Always] {
        let scratch = Scratch::new();
        let gate =
            scratch.builder("ask run cargo test --release").audit(scratch.path("log")).build().unwrap();
        let [first, same, wider] =
            ["cargo test", "cargo test", "cargo test --lib"].map(|line| gate.request_async(run(line)));
        let _others = [
            gate.request_async(run("cargo test && touch a")),
            gate.request_async(run("cargo test --release")),
            gate.request_all_async([run("cargo test"), Request::Delete("a".into())], &gate.context()),
            gate.request_in_async(run("cargo test"), &tollgate::Context::new(scratch.path("other"))),
        ];
        gate.answer(1, lasting).unwrap();
        assert_eq!(gate.waiting().iter().map(|card| card.id()).collect::<Vec<_>>(), [4, 5, 6, 7]);
        let outcomes = [wider, same, first].map(|call| call.wait()).map(|it| (it.is_allowed(), it.cause()));
        assert_eq!(outcomes, [(true, Cause::Covered), (true, Cause::Covered), (true, Cause::Owner)]);
        let log: Vec<_> =
            scratch.log("log").iter().map(|line| json!([line["ground"], line["outcome"]])).collect();
        assert_eq!(
            json!(log),
            json!([["otherwise", "allow"], ["remembered", "allow"], ["remembered", "allow"]])
        );
    }
}

#[test]
fn once_and_no_settle_one_card_and_an_exact_approval_only_its_twins() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    let _calls = ["x", "x", "x", "x", "y"].map(|name| gate.request_async(run(&format!("python3 {name}.py"))));
    for (card, answer, left) in [(1, Answer::Once, 4), (2, Answer::no(""), 3), (3, Answer::Session, 1)] {
        gate.answer(card, answer).unwrap();
        assert_eq!(gate.waiting().len(), left);
    }
    assert_eq!(gate.waiting()[0].id(), 5);
}

#[test]
fn approvers_that_are_still_asking_are_overtaken() {
    let (_release, held) = mpsc::channel();
    let held = Mutex::new(held);
    let stuck = Approver::blocking(move |_| Ok(held.lock().unwrap().recv()?));
    for approver in [stuck, Approver::future(|_| pending())] {
        let scratch = Scratch::new();
        let gate = scratch.builder("").approver(approver).build().unwrap();
        let calls = [(); 3].map(|()| gate.request_async(run("cargo test")));
        gate.answer(3, Answer::Session).unwrap();
        assert_eq!(calls.map(|call| call.wait().is_allowed()), [true; 3]);
    }
}

#[test]
fn a_serial_approver_is_asked_once_for_three_calls() {
    let (scratch, asked, (say, said)) = (Scratch::new(), Arc::new(AtomicUsize::new(0)), mpsc::channel());
    let (count, said) = (asked.clone(), Mutex::new(said));
    let owner = Approver::serial(move |_| {
        count.fetch_add(1, Ordering::SeqCst);
        Ok(said.lock().unwrap().recv()?)
    });
    let gate = scratch.builder("").approver(owner).build().unwrap();
    let calls = [(); 3].map(|()| gate.request_async(run("cargo test")));
    say.send(Answer::Session).unwrap();
    assert_eq!((calls.map(|call| call.wait().is_allowed()), asked.load(Ordering::SeqCst)), ([true; 3], 1));
}

#[test]
fn approvals_are_listed_and_revoked() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    assert!(answer(&gate, run("cargo build"), Answer::Session).is_allowed());
    assert!(answer(&gate, run("cargo test"), Answer::Always).is_allowed());
    let listed = gate.approvals();
    let rules: Vec<_> = listed.iter().map(|approval| (approval.rule(), approval.is_saved())).collect();
    assert_eq!(rules, [("allow run cargo test".into(), true), ("allow run cargo build".into(), false)]);
    assert!(scratch.tollgate(&["approvals"]).1.contains(&listed[0].id()));
    assert!(gate.approvals_in(&tollgate::Context::new(scratch.path("other"))).is_empty());

    gate.revoke(&listed[0].id()).unwrap();
    assert_eq!([decide(&gate, "cargo test"), decide(&gate, "cargo build")], [Decision::Ask, Decision::Allow]);
    assert!(!scratch.read(MEMORY).contains("cargo"));
    gate.revoke(&listed[1].id()).unwrap();
    assert_eq!(decide(&gate, "cargo build"), Decision::Ask);
}

#[test]
fn an_always_is_saved_though_its_request_is_dropped_but_not_once_it_is_revoked() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    let calls = ["cargo test", "cargo build"].map(|line| gate.request_async(run(line)));
    gate.answer(1, Answer::Always).unwrap();
    gate.revoke(&gate.approvals()[0].id()).unwrap();
    gate.answer(2, Answer::Always).unwrap();
    drop(calls);
    let saved: Vec<_> = scratch.gate("").approvals().iter().map(|approval| approval.rule()).collect();
    assert_eq!(saved, ["allow run cargo build"]);
}

#[test]
fn serve_settles_lists_and_revokes() {
    let scratch = Scratch::new();
    let mut server = scratch.serve(&[]);
    let cards = ["a", "b", "c"].map(|id| server.ask(id, "cargo test"));
    server.send(json!({"type": "answer", "card": cards[0], "answer": "session"}));
    let replies = [(); 4].map(|()| server.receive());
    assert_eq!(replies.iter().filter(|it| it["cause"] == "covered" && it["decision"] == "allow").count(), 2);
    let approval = server.call(json!({"type": "approvals"}))["approvals"][0].clone();
    assert_eq!(json!([approval["rule"], approval["saved"]]), json!(["allow run cargo test", false]));
    assert_eq!(server.call(json!({"type": "revoke", "approval": approval["id"]}))["type"], "ok");
    server.ask("d", "cargo test");
}
