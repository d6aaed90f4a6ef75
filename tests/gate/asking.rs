use std::sync::Mutex;
use std::time::Duration;

use futures_lite::future::{block_on, pending, yield_now};
use tollgate::{Answer, Approver, Decision, Gate, Operation, Outcome, Pending, Request};

use crate::scratch::{Scratch, answer, decide, run};

fn push_with(approver: Approver, timeout: Duration) -> Outcome {
    let scratch = Scratch::new();
    let gate = scratch.builder("").approver(approver).timeout(timeout).build().unwrap();
    let outcome = gate.request(run("git commit -m x"));
    assert!(gate.waiting().is_empty());
    outcome
}

#[test]
fn gates_and_requests_can_move_between_threads() {
    fn is_shared<T: Clone + Send + Sync>() {}
    fn is_task<T: Future + Send + 'static>() {}
    is_shared::<Gate>();
    is_task::<Pending>();
}

#[test]
fn an_approver_blocks_or_awaits() {
    let later = Approver::future(|_| async {
        yield_now().await;
        Ok(Answer::Once)
    });
    for approver in [Approver::blocking(|_| Ok(Answer::Once)), later] {
        assert!(push_with(approver, Duration::MAX).is_allowed());
    }
}

#[test]
fn an_error_or_panic_in_the_approver_denies() {
    for (approver, cause) in [
        (Approver::blocking(|_| Err("offline".into())), "offline"),
        (Approver::deferred(|_| Err("offline".into())), "offline"),
        (Approver::future(|_| async { Err("offline".into()) }), "offline"),
        (Approver::blocking(|_| panic!("broken")), "panicked"),
        (Approver::deferred(|_| panic!("broken")), "panicked"),
        (Approver::future(|_| async { panic!("broken") }), "panicked"),
    ] {
        let outcome = push_with(approver, Duration::MAX);
        assert!(!outcome.is_allowed() && outcome.reason().contains(cause), "{outcome:?}");
    }
}

#[test]
fn a_timeout_denies_whatever_the_approver() {
    let (_release, held) = std::sync::mpsc::channel();
    let held = Mutex::new(held);
    let stuck = Approver::blocking(move |_| Ok(held.lock().unwrap().recv()?));
    for approver in [stuck, Approver::future(|_| pending()), Approver::deferred(|_| Ok(()))] {
        let outcome = push_with(approver, Duration::from_millis(30));
        assert!(!outcome.is_allowed() && outcome.reason().contains("in time"), "{outcome:?}");
    }
}

#[test]
fn what_the_policy_settles_makes_no_card() {
    let scratch = Scratch::new();
    let gate = scratch.gate("deny run git push --force");
    for (requests, is_allowed) in [
        (vec![run("git status")], true),
        (vec![run("git push -f origin main")], false),
        (vec![Request::Edit("a".into()), Request::Edit("~/.ssh/config".into())], false),
        (vec![], false),
    ] {
        let pending = gate.request_all_async(requests, &gate.context());
        assert!(pending.card().is_none());
        assert_eq!(pending.wait().is_allowed(), is_allowed);
    }
}

#[test]
fn cards_wait_side_by_side_and_end_once() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    let [first, second, third] = ["touch a", "touch b", "touch c"].map(|it| gate.request_async(run(it)));
    assert_eq!(gate.waiting().iter().map(|card| card.id()).collect::<Vec<_>>(), [1, 2, 3]);
    assert!(gate.request(run("ls")).is_allowed());
    drop(third);
    gate.answer(2, Answer::no("use c")).unwrap();
    gate.cancel(1).unwrap();
    for id in 1..=4 {
        assert!(gate.answer(id, Answer::Always).is_err());
    }
    assert!(block_on(second).reason().starts_with("the owner said no: use c"));
    assert!(!first.wait().is_allowed());
    assert_eq!((gate.waiting().len(), decide(&gate, "touch c")), (0, Decision::Ask));
}

#[test]
fn a_patch_has_one_card() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    let patch = [Request::Create("src/a".into()), Request::Edit("src/b".into()), Request::Delete("c".into())];
    let pending = gate.request_all_async(patch, &gate.context());
    let card = pending.card().unwrap();
    let operations: Vec<_> = card.items().iter().map(|item| item.operation()).collect();
    assert_eq!(operations, [Operation::CreateFile, Operation::EditFile, Operation::DeleteFile]);
    assert_eq!(card.always(), [r#"allow edit "./src""#, r#"allow delete "./c""#]);
}

#[test]
fn a_card_cannot_steer_the_terminal() {
    let scratch = Scratch::new();
    let pending = scratch.gate("").request_async(run("touch 'a\u{1b}[2K\r\u{202e}b'"));
    let text = pending.card().unwrap().to_string();
    assert!(text.contains(r"\u{1b}[2K") && !text.contains(['\u{1b}', '\r', '\u{202e}']), "{text}");
}

#[test]
fn a_change_of_mode_reaches_waiting_requests() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    let pending = gate.request_async(run("touch a"));
    gate.set_mode("plan").unwrap();
    gate.answer(1, Answer::Always).unwrap();
    assert!(!pending.wait().is_allowed());
    assert!(gate.set_mode("plna").unwrap_err().to_string().contains("no mode `plna`"));
    gate.set_mode("yolo").unwrap();
    assert_eq!(decide(&gate, "touch a"), Decision::Allow);
    gate.set_mode("default").unwrap();
    assert!(answer(&gate, run("touch a"), Answer::Once).is_allowed());
    assert_eq!(decide(&gate, "touch a"), Decision::Ask);
}
