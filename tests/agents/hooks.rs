//! What holds for every agent's hook.

use serde_json::{Value, json};

use crate::scratch::{RECORDED, Scratch};

const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "qwen"];

fn recorded_calls() -> Vec<(String, String)> {
    let names =
        std::fs::read_dir(RECORDED).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let calls: Vec<_> = names
        .filter(|name| name.ends_with(".json"))
        .map(|name| (format!("hook {}", name.split('-').next().unwrap()), name))
        .collect();
    assert_eq!(calls.len(), 47);
    calls
}

#[test]
fn every_recorded_call_is_denied_by_a_rule_on_what_it_touches() {
    let scratch = Scratch::new(
        r#"fence "./a.txt", "./b.txt", "./e", "./f", "./made.txt", "./n.ipynb", "./open", "./p", "./sub"
           deny network "127.0.0.1"
           deny tool "mcp__notes__make_note", "write_stdin""#,
    );
    for (hook, name) in recorded_calls() {
        let run = scratch.pipe(&hook, scratch.recorded(&name));
        assert_eq!(run.says(0, "mine.policy").decision(), "deny", "{name}");
    }
}

#[test]
fn every_recorded_call_passes_in_bypass() {
    let scratch = Scratch::new("");
    for (hook, name) in recorded_calls() {
        let only_objects = name.starts_with("codex-pretooluse") || name.starts_with("copilot");
        let expected = if only_objects { "silent" } else { "allow" };
        assert_eq!(
            scratch.pipe(&format!("{hook} --mode bypass"), scratch.recorded(&name)).decision(),
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_denial_has_exactly_the_shape_that_the_agent_honours() {
    let scratch = Scratch::new(r#"deny run touch because "say \"no\"""#);
    for agent in ["claude", "codex"] {
        let reply = scratch.shell(agent, "touch x").json();
        let reason = &reply["hookSpecificOutput"]["permissionDecisionReason"];
        assert!(reason.as_str().unwrap().contains("say \"no\""));
        let output = json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason});
        assert_eq!(reply, json!({"hookSpecificOutput": output}));
    }
    let reply = scratch.shell("gemini", "touch x").json();
    assert_eq!(reply, json!({"decision": "deny", "reason": reply["reason"].as_str().unwrap()}));
}

#[test]
fn what_only_the_agents_own_mode_would_ask_is_left_to_the_agent() {
    let scratch = Scratch::new("");
    for agent in AGENTS {
        assert_eq!(scratch.shell(agent, "touch x").decision(), "silent");
    }
}

#[test]
fn any_other_ask_never_runs_unasked() {
    let scratch = Scratch::new("ask run git push");
    for (options, command) in
        [("", "touch x; git push"), ("", "eval \"$X\""), (" --mode accept_edits", "touch x")]
    {
        for agent in ["claude", "copilot", "qwen"] {
            assert_eq!(scratch.shell(&format!("{agent}{options}"), command).decision(), "ask");
        }
        for agent in ["codex", "gemini"] {
            assert_eq!(
                scratch.shell(&format!("{agent}{options}"), command).says(0, "owner's approval").decision(),
                "deny"
            );
        }
    }
}

#[test]
fn malformed_input_blocks() {
    let scratch = Scratch::new("");
    let deep = "[".repeat(100_000);
    for agent in AGENTS {
        for input in [&b""[..], b"{", b"[]", b"{}", b"null", b"\xff", deep.as_bytes()] {
            assert_eq!(
                scratch.pipe(&format!("hook {agent}"), input).says(2, "blocked").decision(),
                "blocked"
            );
        }
        for fields in [
            json!({"tool_input": {}}),
            json!({"tool_input": "ls"}),
            json!({"tool_input": {"command": ["ls"]}}),
            json!({"tool_name": ""}),
            json!({"cwd": "project"}),
            json!({"hook_event_name": "Stop"}),
        ] {
            assert_eq!(scratch.hook(agent, fields.clone()).decision(), "blocked", "{agent} {fields}");
        }
    }
}

#[test]
fn bad_usage_and_a_broken_policy_block() {
    let scratch = Scratch::new("");
    for arguments in ["nobody", "claude --polcy x", "codex --mode nope", "gemini --policy missing.policy"] {
        assert_eq!(scratch.shell(arguments, "ls").decision(), "blocked", "{arguments}");
    }
    scratch.set_policy("alow read");
    for agent in AGENTS {
        assert_eq!(scratch.shell(agent, "ls").says(2, "mine.policy").decision(), "blocked");
    }
}

#[test]
fn settings_in_a_moved_folder_are_guarded() {
    for (variable, file) in [
        ("CLAUDE_CONFIG_DIR", "settings.json"),
        ("CODEX_HOME", "hooks.json"),
        ("CODEX_HOME", "config.toml"),
        ("GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("COPILOT_HOME", "hooks/tollgate.json"),
        ("QWEN_HOME", "settings.json"),
        ("CURSOR_CONFIG_DIR", "cli-config.json"),
    ] {
        let scratch = Scratch::new("").with_variable(variable, "~/moved");
        assert_eq!(
            scratch.shell("claude --mode bypass", &format!("echo > ~/moved/{file}")).decision(),
            "ask"
        );
        assert_eq!(scratch.shell("claude --mode bypass", "echo > ~/moved/notes").decision(), "allow");
    }
}

#[test]
fn the_settings_of_a_project_inside_a_repository_are_guarded() {
    let scratch = Scratch::new("");
    scratch.write("~/.git/HEAD", "");
    assert_eq!(scratch.shell("claude --mode bypass", "echo > .claude/settings.json").decision(), "ask");
    assert_eq!(scratch.shell("codex --mode bypass", "echo > .codex/config.toml").decision(), "deny");
}

#[test]
fn the_audit_log_gets_each_call_or_the_call_is_stopped() {
    let scratch = Scratch::new("");
    assert_eq!(scratch.shell("claude --audit log.jsonl", "ls").decision(), "allow");
    assert_eq!(serde_json::from_str::<Value>(&scratch.read("log.jsonl")).unwrap()["decision"], "allow");
    for command in ["ls", "touch x"] {
        let decision = scratch.shell("claude --audit sub/readme.txt/log", command).decision();
        assert!(["deny", "blocked"].contains(&&*decision), "{decision}");
    }
}

#[test]
fn a_remembered_approval_allows() {
    let scratch = Scratch::new("");
    let context = tollgate::Context::new(scratch.path("")).with_home(scratch.path("~/"));
    let gate = tollgate::Gate::builder(tollgate::Policy::builder().build().unwrap(), context)
        .memory(scratch.path("~/.local/state/tollgate/approvals.ron"))
        .approver(tollgate::Approver::blocking(|_| Ok(tollgate::Answer::Always)));
    assert_eq!(scratch.shell("claude", "cargo test").decision(), "silent");
    assert!(gate.build().unwrap().request(tollgate::Request::command("cargo test")).is_allowed());
    assert_eq!(scratch.shell("claude", "cargo test").decision(), "allow");
}

#[test]
fn a_lone_surrogate_blocks_nothing_and_hides_nothing() {
    let scratch = Scratch::new("fence './secrets'\ndeny run git push\nallow tool mcp__a__b");
    for (tool, input, expected) in [
        ("TodoWrite", json!({"todos": [{"content": "cut HALF"}]}), "silent"),
        ("mcp__a__b", json!({"text": "cut HALF"}), "allow"),
        ("Bash", json!({"command": "echo HALF"}), "allow"),
        ("Bash", json!({"command": "echo HALF; git push"}), "deny"),
        ("Bash", json!({"command": "cat sub/readmeHALF.txt"}), "ask"),
        ("Read", json!({"file_path": "sub/readmeHALF.txt"}), "ask"),
        ("Read", json!({"file_path": "secrets/HALF"}), "deny"),
    ] {
        let message = json!({"tool_name": tool, "tool_input": input, "cwd": scratch.project});
        for half in [r"\ud83d", r"\uDC80"] {
            let run = scratch.pipe("hook claude", message.to_string().replace("HALF", half));
            assert_eq!(run.decision(), expected, "{tool} {input}");
        }
    }
}

#[test]
fn a_tool_s_write_is_denied_in_plan_and_is_no_edit_that_the_agent_accepts() {
    let scratch = Scratch::new("tool mcp__a__save { does write path }");
    for (mode, expected) in [("plan", "deny"), ("acceptEdits", "silent")] {
        let call = json!({"tool_name": "mcp__a__save", "tool_input": {"path": "a"}, "permission_mode": mode});
        assert_eq!(scratch.hook("claude", call).decision(), expected, "{mode}");
    }
}
