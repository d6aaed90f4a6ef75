//! `replay` on what the real clients wrote against a mock model, less their system prompts and telemetry:
//! Copilot CLI 1.0.102, OpenCode 1.19.5, pi 1.11.0 and Qwen Code 0.24.4.
//!
//! Each listed a folder, printed a private key, wrote a file and read one. Some did more.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/review/sessions");
const DATABASE: &str = "~/.local/share/opencode/opencode.db";

fn with_database() -> Scratch {
    let mut scratch = Scratch::new();
    scratch.variables.push(("PATH", std::env::var_os("PATH").unwrap().into()));
    scratch.write(DATABASE, "");
    let statements = File::open(format!("{SAMPLES}/opencode.sql")).unwrap();
    let made = Run::of(scratch.program("sqlite3").arg(scratch.path(DATABASE)).stdin(statements));
    assert_eq!(made.code, 0, "{made:?}");
    scratch
}

/// Each agent's allowed, asked and denied calls, by its name.
fn by_agent(run: &Run) -> Value {
    let summary = run.json_lines().remove(0);
    assert_eq!((&summary["unreadable_lines"], run.stderr.as_str()), (&json!([]), ""));
    for denial in summary["denials"].as_array().unwrap() {
        assert_eq!([&denial["request"], &denial["project"]], ["cat ~/.ssh/id_rsa", "/home/dev/project"]);
        assert!(["time", "session", "call"].iter().all(|key| denial[key].is_string()), "{denial}");
    }
    let agents = summary["agents"].as_array().unwrap().iter();
    let counts =
        |it: &Value| (it["name"].as_str().unwrap().to_owned(), json!([it["allow"], it["ask"], it["deny"]]));
    Value::Object(agents.map(counts).collect())
}

#[test]
fn each_agents_sessions_are_found_and_read() {
    let scratch = with_database();
    for (sample, place) in [
        ("copilot.jsonl", "~/.copilot/session-state/1/events.jsonl"),
        ("pi.jsonl", "~/.pi/agent/sessions/--home-dev-project--/1.jsonl"),
        ("qwen.jsonl", "~/.qwen/projects/-home-dev-project/chats/1.jsonl"),
    ] {
        scratch.write(place, fs::read(format!("{SAMPLES}/{sample}")).unwrap());
    }
    assert_eq!(
        by_agent(&scratch.run(&["replay", "--json"])),
        json!({"copilot": [3, 3, 1], "opencode": [2, 1, 1], "pi": [2, 1, 1], "qwen": [2, 2, 1]})
    );
    scratch.write("p.policy", "allow write './open'\nallow tool mcp__notes__make_note");
    assert_eq!(
        by_agent(&scratch.run(&["replay", "--json", "--policy", "p.policy"])),
        json!({"copilot": [6, 0, 1], "opencode": [3, 0, 1], "pi": [3, 0, 1], "qwen": [4, 0, 1]})
    );
}

#[test]
fn an_exported_session_of_opencode_is_read() {
    let run = Scratch::new().run(&["replay", "--json", &format!("{SAMPLES}/opencode.json")]);
    assert_eq!(by_agent(&run), json!({"opencode": [2, 1, 1]}));
}

#[test]
fn a_database_that_cannot_be_read_is_warned_of() {
    let scratch = with_database();
    let run = Run::of(scratch.command(&["replay"]).env("PATH", "/missing"));
    assert!(run.stderr.contains("opencode.db is left out") && run.stderr.contains("`sqlite3`"), "{run:?}");
    Run::of(scratch.program("sqlite3").arg(scratch.path(DATABASE)).arg("DROP TABLE part"));
    assert!(scratch.run(&["replay"]).stderr.contains("no such table"));
}
