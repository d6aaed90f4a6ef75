//! Many writers of the memory at once, and a log that somebody keeps locked.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde_json::json;
use tollgate::Answer;

use crate::scratch::{MEMORY, Scratch, answer, run};

#[test]
fn every_simultaneous_always_is_saved() {
    let scratch = Scratch::new();
    let mut servers: Vec<_> = (0..4).map(|_| (scratch.serve(&[]), Vec::new())).collect();
    for (number, (server, cards)) in servers.iter_mut().enumerate() {
        cards.extend((0..200).map(|card| server.ask("a", &format!("tool-{number}-{card}"))));
    }
    thread::scope(|scope| {
        for (server, cards) in &mut servers {
            scope.spawn(|| {
                cards
                    .iter()
                    .for_each(|it| server.send(json!({"type": "answer", "card": it, "answer": "always"})));
                let replies = (0..2 * cards.len()).map(|_| server.receive());
                assert_eq!(replies.filter(|reply| reply["decision"] == "allow").count(), cards.len());
            });
        }
    });
    assert_eq!(scratch.tollgate(&["approvals", "--json"]).1.lines().count(), 800);
}

#[test]
fn a_writer_waits_for_as_long_as_others_take_turns() {
    let scratch = Scratch::new();
    let (gate, lock) = (scratch.gate(""), File::create(scratch.path(&format!("{MEMORY}.lock"))).unwrap());
    lock.lock().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| assert!(answer(&gate, run("cargo test"), Answer::Always).is_allowed()));
        for _ in 0..11 {
            lock.set_modified(SystemTime::now()).unwrap();
            thread::sleep(Duration::from_secs(1));
        }
        lock.unlock().unwrap();
    });
    assert!(scratch.notices().is_empty() && scratch.read(MEMORY).contains("cargo"));
}

#[test]
fn a_locked_log_denies_a_whole_patch_after_one_wait() {
    let scratch = Scratch::new();
    let log = File::create(scratch.path("log")).unwrap();
    log.lock().unwrap();
    let files: String = (0..8).map(|number| format!("*** Add File: f{number}\n+x\n")).collect();
    let message = json!({
        "hook_event_name": "PreToolUse",
        "cwd": scratch.path("project"),
        "permission_mode": "default",
        "tool_name": "apply_patch",
        "tool_input": {"command": format!("*** Begin Patch\n{files}*** End Patch\n")},
    });
    let mut hook = scratch.program(env!("CARGO_BIN_EXE_tollgate"));
    hook.args(["hook", "codex", "--mode", "bypass", "--audit"]).arg(scratch.path("log"));
    let (start, mut hook) =
        (Instant::now(), hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    hook.stdin.take().unwrap().write_all(message.to_string().as_bytes()).unwrap();
    let reply = String::from_utf8(hook.wait_with_output().unwrap().stdout).unwrap();
    assert!(reply.contains("\"deny\"") && reply.contains("keeps it locked"), "{reply}");
    assert!(start.elapsed() < Duration::from_secs(10), "{:?}", start.elapsed());
}
