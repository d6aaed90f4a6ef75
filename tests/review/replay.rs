use serde_json::{Value, json};

use crate::scratch::Scratch;

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn replay(scratch: &Scratch, args: &[&str]) -> Value {
    let run = scratch.run(&[&["replay", "--json"], args].concat());
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    run.json_lines().remove(0)
}

/// Allowed, asked, denied and unreadable.
fn counts(summary: &Value) -> [u64; 4] {
    ["allow", "ask", "deny", "unreadable"].map(|key| summary[key].as_u64().unwrap())
}

fn counts_of(name: &str, content: impl AsRef<[u8]>) -> [u64; 4] {
    let scratch = Scratch::new();
    scratch.write(name, content);
    counts(&replay(&scratch, &[name]))
}

fn claude_transcript() -> String {
    let call = |cwd, name, input| {
        let content = json!([{"type": "text", "text": "x"}, {"type": "tool_use", "id": "1", "name": name, "input": input}]);
        json!({"type": "assistant", "sessionId": "s", "cwd": cwd, "message": {"content": content}})
    };
    lines([
        json!({"type": "summary", "summary": "x"}),
        json!({"type": "user", "sessionId": "s", "cwd": "/srv/other", "message": {"content": "rm -rf /"}}),
        call("/srv/other", "Bash", json!({"command": "ls"})),
        call("/srv/other/sub", "Write", json!({"file_path": "../src/a.rs", "content": ""})),
        call("/srv/other", "Read", json!({"file_path": "~/.ssh/id_rsa"})),
        call("/srv/other", "TodoWrite", json!({})),
        call("/srv/other", "Bash", json!({})),
    ])
}

fn codex_log() -> String {
    let raw = |id, name, arguments: Value| {
        let payload =
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()});
        json!({"type": "response_item", "payload": payload})
    };
    let item = |item| json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}});
    lines([
        json!({"type": "session_meta", "payload": {"cwd": "/srv/my app"}}),
        raw("1", "exec_command", json!({"cmd": "touch a"})),
        item(
            json!({"type": "CommandExecution", "id": "1", "command": ["/bin/bash", "-lc", "touch a"], "cwd": "file:///srv/my%20app"}),
        ),
        raw("2", "shell", json!({"command": ["bash", "-lc", "cat ~/.ssh/id_rsa"]})),
        raw("3", "update_plan", json!({})),
        item(
            json!({"type": "FileChange", "id": "4", "changes": {"/srv/my app/a": {"type": "add"}, "/srv/my app/b": {"type": "update"}}}),
        ),
        item(json!({"type": "McpToolCall", "id": "5", "server": "notes", "tool": "add", "arguments": {}})),
        item(json!({"type": "AgentMessage", "id": "6"})),
    ])
}

#[test]
fn agents_logs_are_judged_in_their_own_workspace() {
    let scratch = Scratch::new();
    scratch.write("claude.jsonl", claude_transcript());
    scratch.write("codex.jsonl", codex_log());
    assert_eq!(counts(&replay(&scratch, &["claude.jsonl"])), [1, 1, 1, 1]);
    assert_eq!(counts(&replay(&scratch, &["claude.jsonl", "--mode", "accept_edits"])), [2, 0, 1, 1]);
    assert_eq!(counts(&replay(&scratch, &["codex.jsonl"])), [0, 3, 1, 0]);
    scratch.write("p.policy", "allow write './'");
    assert_eq!(counts(&replay(&scratch, &["codex.jsonl", "--policy", "p.policy"])), [2, 1, 1, 0]);
}

#[test]
fn without_a_path_the_users_sessions_are_found() {
    let scratch = Scratch::new();
    let run = scratch.run(&["replay"]);
    assert!(run.code == 2 && run.stderr.contains(".claude/projects"), "{}", run.stderr);
    scratch.write("../.claude/projects/-srv-other/s/subagents/agent-1.jsonl", claude_transcript());
    scratch.write("../.claude/projects/-srv-other/memory.md", "rm x");
    scratch.write("../.codex/sessions/2026/01/02/rollout-1.jsonl", codex_log());
    let summary = replay(&scratch, &[]);
    assert_eq!((counts(&summary), &summary["files"]), ([1, 4, 2, 1], &json!(2)));
    assert!(!scratch.home.join(".local").exists() && !scratch.home.join(".config").exists());
}

#[test]
fn the_batch_form_and_the_audit_log_keep_their_modes() {
    let log = lines([
        json!({"command": "touch a", "mode": "yolo"}),
        json!({"write": "a"}),
        json!({"version": 1, "request": {"edit": "/srv/x/a"}, "cwd": "/srv/x/b", "workspace": "/srv/x", "mode": "accept_edits"}),
        json!({"version": 1, "request": {"tool": {"name": "t", "input": null}}, "cwd": "/srv/x", "mode": "plan"}),
        json!({"version": 3, "request": {"command": "ls"}}),
        json!({"command": "ls", "mode": "none"}),
        json!({"commands": "ls"}),
    ]);
    assert_eq!(counts_of("log", log + "\n{\"command\": \"l"), [2, 1, 1, 4]);
}

#[test]
fn each_shells_history_is_read() {
    assert_eq!(counts_of("bash", "ls\n\n# note\nrm a\ncat ~/.ssh/k\n"), [1, 1, 1, 0]);
    assert_eq!(
        counts_of("stamped", "#1700000000\nfor f in a\ndo ls\ndone\n#1700000001\nrm a\n"),
        [1, 1, 0, 0]
    );
    let zsh = b": 1700000000:0;for f in a\\\ndo ls\\\ndone\n: 1700000001:2;rm \xe2\x80\x83\xb4\n: 1700000002:0;\xff\n";
    assert_eq!(counts_of("zsh", zsh), [1, 1, 0, 1]);
    let fish = "- cmd: echo 'a\\\\nb'\n  when: 1\n- cmd: ls\\nrm a\n  when: 2\n  paths:\n    - a\n";
    assert_eq!(counts_of("fish", fish), [1, 1, 0, 0]);
}

#[test]
fn encodings_and_long_lines_lose_nothing_else() {
    let text = "\u{feff}{\"command\": \"ls\"}\r\n{\"command\": \"rm a\"}";
    assert_eq!(counts_of("a", text), [1, 1, 0, 0]);
    assert_eq!(
        counts_of("a", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        [1, 1, 0, 0]
    );
    assert_eq!(counts_of("a.jsonl", "x".repeat(17 << 20) + "\n{\"command\": \"ls\"}\n"), [1, 0, 0, 1]);
}

#[test]
fn suggested_rules_are_narrow_and_save_what_they_say() {
    let scratch = Scratch::new();
    let history = [
        "cargo test",
        "cargo test --lib",
        "cargo test | tail",
        "git stash",
        "git stash",
        "git stash drop",
        "git stash pop",
        "npm run build",
        "uv run pytest -q",
        "uv run python x.py",
        "cargo test && git stash",
        "cargo test && python3 x.py",
        "python3 x.py",
        "python3 x.py",
        "bash x.sh",
        "npx x",
        "touch src/a",
        "touch src/b",
        "touch src/deep/c",
        "touch 'st*r\"/a'",
        "touch /etc/a",
        "curl https://a.example.org",
        "eval $X",
    ];
    scratch.write("history", history.join("\n"));
    let summary = replay(&scratch, &["history"]);
    let suggestions = summary["suggestions"].as_array().unwrap();
    let rules: Vec<_> = suggestions.iter().map(|it| it["rule"].as_str().unwrap()).collect();
    let expected = [
        "allow run cargo test",
        "allow write \"./src\"",
        "allow run git stash except \"*\"",
        "allow network \"a.example.org\"",
        "allow run git stash pop",
        "allow run npm run build",
        "allow run uv run pytest",
        r#"allow write "./st\*r\"""#,
    ];
    assert_eq!(rules, expected);
    let saved = |rules: &str| {
        scratch.write("more.policy", rules);
        counts(&summary)[1] - counts(&replay(&scratch, &["history", "--policy", "more.policy"]))[1]
    };
    for (rule, suggestion) in rules.iter().zip(suggestions) {
        assert_eq!(suggestion["saves"], saved(rule), "{rule}");
    }
    assert_eq!(summary["saved_together"], saved(&rules.join("\n")));
    assert!(summary["causes"][0]["cause"].as_str().unwrap().contains("cargo test"), "{summary}");
}

#[test]
fn the_text_has_shares_and_is_safe_to_print() {
    let scratch = Scratch::new();
    scratch.write("history", "ls\nls\nls\nx\u{1b}c --token=hunter2\n");
    let text = scratch.run(&["replay", "history"]).stdout;
    assert!(text.starts_with("4 calls in 1 file\n") && text.contains("75.0%"), "{text}");
    assert!(text.contains(r"x\u{1b}c") && !text.contains("hunter2"), "{text}");
    assert_eq!(scratch.run(&["replay", "missing"]).code, 2);
}

#[test]
fn a_tool_with_a_spec_is_given_a_rule_for_its_effects() {
    let scratch = Scratch::new();
    scratch.write("p.policy", "tool mcp__sh__run { runs shell command }");
    let call = json!({"type": "tool_use", "name": "mcp__sh__run", "input": {"command": "cargo test # HALF"}});
    let record =
        json!({"type": "assistant", "sessionId": "s", "cwd": "/srv/a", "message": {"content": [call]}});
    scratch.write("log.jsonl", lines([record]).replace("HALF", r"\ud83d"));
    let summary = replay(&scratch, &["--policy", "p.policy", "log.jsonl"]);
    assert_eq!(counts(&summary), [0, 1, 0, 0]);
    assert!(summary.to_string().contains("allow run cargo test"), "{summary}");
}

#[test]
fn walks_that_look_alike_keep_their_own_verdicts() {
    let scratch = Scratch::new();
    (0..1500).for_each(|file| _ = scratch.write(&format!("src/{file}.rs"), ""));
    scratch.write("src/deep/key.pem", "").write("team.policy", "fence \"**/*.pem\"");
    let allowed =
        ["grep -r --include='*.rs' x src", "grep -r --exclude='*.pem' x src", "find src -name '*.pem'"];
    let denied = ["grep -r x src", "grep -r --include='*.pem' x src", "grep -r --exclude='*.rs' x src"];
    let commands = allowed.iter().chain(&denied).cycle().take(18);
    scratch.write("log.jsonl", lines(commands.map(|command| json!({"command": command}))));
    assert_eq!(counts(&replay(&scratch, &["--policy", "team.policy", "log.jsonl"])), [9, 0, 9, 0]);
}

#[test]
fn denials_are_listed_with_their_secrets_masked() {
    let scratch = Scratch::new();
    let history = ": 1772445600:0;ls\n: 1772445660:0;TOKEN=hunter2 cat ~/.ssh/id_rsa\n";
    scratch.write("history", history).write("claude.jsonl", claude_transcript());
    let denials = &replay(&scratch, &["history", "claude.jsonl"])["denials"];
    let fields = |denial: &Value| ["request", "time", "agent", "place"].map(|key| denial[key].clone());
    assert_eq!(
        json!(fields(&denials[0])),
        json!(["TOKEN=MASKED cat ~/.ssh/id_rsa", "2026-03-02T10:01:00.000Z", null, "history:2"])
    );
    assert_eq!(json!(fields(&denials[1])[1..]), json!([null, "claude", "claude.jsonl:5"]));
    let text = scratch.run(&["replay", "history"]).stdout;
    assert!(text.contains("> TOKEN=MASKED cat ~/.ssh/id_rsa\n    by `fence"), "{text}");
}

#[test]
fn a_token_in_a_commands_place_is_masked_among_the_causes() {
    let (scratch, token) = (Scratch::new(), format!("ghp_{}", "a1".repeat(18)));
    scratch.write("history", format!("{token}\ngh {token}\n"));
    let summary = replay(&scratch, &["history"]).to_string();
    assert!(summary.matches("`MASKED` ").count() == 2 && !summary.contains("a1a1"), "{summary}");
}

#[test]
fn rules_on_trial_are_counted_apart() {
    let scratch = Scratch::new();
    scratch.write("history", "ls\npwd\n").write("p.policy", "trial deny run ls");
    let summary = replay(&scratch, &["history", "--policy", "p.policy"]);
    assert_eq!((counts(&summary), &summary["trial"]["deny"]), ([2, 0, 0, 0], &json!(1)));
    assert_eq!(summary["denials"][0]["standing"], "trial");
}

#[test]
fn calls_in_a_form_that_is_not_known_are_warned_of() {
    let call = json!({"name": "run", "args": {"command": "ls"}});
    let script = json!({"type": "custom_tool_call", "name": "exec", "input": "await tools.exec_command({})"});
    for record in [
        json!({"type": "gemini", "content": "", "toolCalls": [call]}),
        json!({"role": "assistant", "tool_calls": [{"function": call}]}),
        json!({"type": "assistant", "sessionId": "s", "message": {"content": [{"type": "tool-call"}]}}),
        json!({"type": "response_item", "payload": script}),
    ] {
        let scratch = Scratch::new();
        scratch.write("a.jsonl", lines([json!({"type": "note", "toolCalls": []}), record]));
        let run = scratch.run(&["replay", "--json", "a.jsonl"]);
        assert!(run.stderr.contains("a.jsonl: replay cannot read the tool calls in 1 line"), "{run:?}");
        assert_eq!(counts(&run.json_lines()[0]), [0, 0, 0, 1]);
    }
}
