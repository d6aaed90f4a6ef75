//! The default approver, in a real pseudo-terminal. Each test runs again as its own child there.

use std::io::BufRead;
use std::process::Command;
use std::{env, io, thread};

use serde_json::{Value, json};
use tollgate::{Answer, Call, Gate, Policy, Request};

use crate::scratch::{Scratch, run};

const PROMPT: &str = "a message: ";

/// In the parent, gives what the terminal showed.
fn on_terminal(steps: Value, host: impl FnOnce(Gate)) -> Option<String> {
    if env::var_os("IS_TERMINAL_CHILD").is_some() {
        let scratch = Scratch::new();
        host(Gate::builder(Policy::builder().build().unwrap(), scratch.context()).build().unwrap());
        return None;
    }
    let mut command = Command::new("python3");
    command.args(["-c", include_str!("terminal.py"), &steps.to_string()]).arg(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env("IS_TERMINAL_CHILD", "1");
    let output = command.output().unwrap();
    let screen = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && screen.contains("1 passed"), "{screen}");
    Some(screen)
}

#[test]
fn each_answer_is_understood() {
    let keys = ["y\n", "s\n", "A\n", "n use b\n", "\n", "a different way\n", "n\n", "\u{4}"];
    let screen = on_terminal(keys.iter().map(|keys| json!([PROMPT, keys])).collect(), |gate| {
        let answers = [
            Answer::Once,
            Answer::Session,
            Answer::Always,
            Answer::no("use b"),
            Answer::no(""),
            Answer::no(""),
        ];
        for (number, answer) in answers.iter().enumerate() {
            assert_eq!(gate.request(run(&format!("touch {number}"))).answer(), Some(answer));
        }
        assert!(gate.request(run("touch end")).reason().contains("input ended"));
    });
    for text in ["run_terminal_command: touch 0", "ask     write /", "why: ", "always: allow write \"./0\""] {
        assert!(screen.as_ref().is_none_or(|screen| screen.contains(text)), "no {text:?} in {screen:?}");
    }
}

#[test]
fn a_long_diff_is_shown_whole_when_the_owner_asks() {
    let steps = json!([["not shown: 40", ""], [PROMPT, "d\n"], ["+line 99", ""], [PROMPT, "y\n"]]);
    let screen = on_terminal(steps, |gate| {
        let diff: String = (0..100).map(|number| format!("+line {number}\u{1b}[2J\n")).collect();
        let call = Call::from(Request::Edit("a".into())).with_detail("diff", diff);
        assert!(gate.submit(call, &gate.context()).wait().is_allowed());
    });
    assert!(screen.is_none_or(|screen| screen.contains("[d] show all") && !screen.contains("\u{1b}[2J")));
}

#[test]
fn parallel_calls_share_one_prompt() {
    let screen = on_terminal(json!([[PROMPT, "s\n"]]), |gate| {
        let calls = [(); 3].map(|()| gate.request_async(run("cargo test")));
        assert!(calls.map(|call| call.wait()).iter().all(|outcome| outcome.is_allowed()));
    });
    assert!(screen.is_none_or(|screen| screen.matches(PROMPT).count() == 1));
}

#[test]
fn typing_ahead_answers_nothing() {
    on_terminal(json!([["ready", "go\ny\n"], ["go\r\ny\r\n", ""], [PROMPT, "n\n"]]), |gate| {
        println!("ready");
        assert_eq!(io::stdin().lock().lines().next().unwrap().unwrap(), "go");
        thread::sleep(std::time::Duration::from_millis(100));
        assert_eq!(gate.request(run("touch a")).answer(), Some(&Answer::no("")));
    });
}

#[test]
fn a_withdrawn_prompt_makes_way_for_the_next() {
    on_terminal(json!([["touch b", ""], [PROMPT, "y\n"]]), |gate| {
        let first = gate.request_async(run("touch a"));
        thread::sleep(std::time::Duration::from_millis(200));
        let second = gate.request_async(run("touch b"));
        gate.cancel(1).unwrap();
        assert_eq!((first.wait().is_allowed(), second.wait().is_allowed()), (false, true));
    });
}

#[test]
fn without_a_terminal_it_denies() {
    on_terminal(Value::Null, |gate| {
        let outcome = gate.request(run("touch a"));
        assert!(!outcome.is_allowed() && outcome.reason().contains("no terminal"), "{outcome:?}");
    });
}
