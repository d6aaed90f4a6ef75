//! A hook neither loosens the agent nor breaks it, and no ask runs unasked.

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};

fn claude(scratch: &Scratch, mode: &str, tool: &str, input: Value) -> Run {
    scratch.hook("claude", json!({"permission_mode": mode, "tool_name": tool, "tool_input": input}))
}

fn bash(scratch: &Scratch, mode: &str, command: &str) -> String {
    claude(scratch, mode, "Bash", json!({"command": command})).decision()
}

fn write(scratch: &Scratch, mode: &str, file: &str) -> String {
    claude(scratch, mode, "Write", json!({"file_path": scratch.path(file)})).decision()
}

fn codex_prompt(scratch: &Scratch, input: Value) -> String {
    scratch.hook("codex", json!({"hook_event_name": "PermissionRequest", "tool_input": input})).decision()
}

#[test]
fn in_bypass_an_ask_beside_anything_that_looks_like_a_write_is_denied() {
    let scratch = Scratch::new("ask run git push\nask write \"./asked\"");
    for command in [
        "touch .vscode; git push",
        "touch asked",
        "rm x; git push",
        "touch --help .vscode; git push",
        "t'ee' --help .vscode; git push",
        "git push; exit; echo > .bashrc",
        "git push; exit; echo >& .bashrc",
    ] {
        assert_eq!(bash(&scratch, "bypassPermissions", command), "deny", "{command}");
        assert_eq!(bash(&scratch, "default", command), "ask", "{command}");
    }
    assert_eq!(write(&scratch, "bypassPermissions", ".claude/settings.local.json"), "deny");
    for command in ["git push", "git status && git push 2>&1 >/dev/null | tail -1"] {
        assert_eq!(bash(&scratch, "bypassPermissions", command), "ask", "{command}");
    }
    assert_eq!(bash(&scratch, "bypassPermissions", "touch .vscode"), "allow");
}

#[test]
fn in_auto_an_ask_is_denied_only_beside_a_path_that_may_be_protected() {
    let scratch = Scratch::new("ask run git push\nask write \"./asked\"");
    scratch.write(".vscode/x", "");
    std::os::unix::fs::symlink(".vscode", scratch.path("link")).unwrap();
    for file in [".vscode", "lefthook.yml", "link/x", "a~1"] {
        assert_eq!(bash(&scratch, "auto", &format!("touch {file}; git push")), "deny", "{file}");
    }
    assert_eq!(bash(&scratch, "auto", "touch ./asked"), "ask");
    assert_eq!(write(&scratch, "auto", "asked"), "ask");
}

#[test]
fn an_otherwise_ask_that_the_owner_gave_bypass_is_kept() {
    let scratch = Scratch::new("mode bypass { otherwise ask }");
    assert_eq!(bash(&scratch, "bypassPermissions", "make"), "ask");
    assert_eq!(bash(&scratch, "bypassPermissions", "touch x"), "deny");
}

#[test]
fn a_look_outside_the_workspace_is_left_to_the_agent_unless_the_owner_grants_it() {
    let scratch = Scratch::new("");
    scratch.write("~/other/diary.txt", "");
    std::os::unix::fs::symlink(scratch.path("~/other"), scratch.path("sub/out")).unwrap();
    let outside = [
        "cat ~/other/diary.txt",
        "cat sub/out/diary.txt",
        "ls sub; ls ..",
        "cat sub/*/diary.txt",
        "gh pr list",
    ];
    for command in outside {
        for mode in ["default", "plan", "acceptEdits", "dontAsk", "bypassPermissions"] {
            assert_eq!(bash(&scratch, mode, command), "silent", "{mode} {command}");
        }
        assert_eq!(codex_prompt(&scratch, json!({"command": command})), "silent", "{command}");
        assert_eq!(scratch.shell("gemini", command).decision(), "silent", "{command}");
        assert_eq!(scratch.shell("claude --mode default", command).decision(), "silent", "{command}");
        assert_eq!(scratch.shell("claude --mode yolo", command).decision(), "allow", "{command}");
    }
    assert_eq!(scratch.call("claude", "Read", json!({"file_path": "~/other/diary.txt"})), "silent");
    for command in ["cat sub/readme.txt 2>/dev/null", "git status", "grep -r x . | head", "ls sub/*.txt"] {
        assert_eq!(bash(&scratch, "default", command), "allow", "{command}");
    }
    for (grant, command) in
        [("allow read \"~/other\"", outside[0]), ("allow read", outside[0]), ("allow query", outside[4])]
    {
        scratch.set_policy(grant);
        assert_eq!(bash(&scratch, "default", command), "allow", "{grant}");
    }
}

#[test]
fn accepting_edits_reaches_no_further_than_the_agents_own_folder() {
    let scratch = Scratch::new("").with_variable("CLAUDE_PROJECT_DIR", "sub");
    scratch.write(".git/HEAD", "");
    assert_eq!(write(&scratch, "acceptEdits", "sub/x"), "allow");
    assert_eq!(write(&scratch, "acceptEdits", "x"), "silent");
}

#[test]
fn a_prompt_that_one_of_codexs_rules_may_cause_is_the_owners() {
    let scratch = Scratch::new("allow run make");
    let answer = |command: &str| codex_prompt(&scratch, json!({"command": command}));
    assert_eq!(answer("ls sub"), "allow");
    scratch.write("~/.codex/rules/a.rules", r#"prefix_rule(pattern=["ls"], decision="prompt")"#);
    scratch.write(
        ".codex/rules/b.rules",
        r#"prefix_rule(pattern=["make", ["deploy", "ship"]], decision="prompt")"#,
    );
    for command in ["ls sub", "pwd&&/bin/'ls'", "make ship"] {
        assert_eq!(answer(command), "silent", "{command}");
    }
    for command in ["make test", "cat sub/readme.txt"] {
        assert_eq!(answer(command), "allow", "{command}");
    }
    scratch.write(
        "~/.codex/rules/a.rules",
        "for p in ALL:\n    prefix_rule(pattern=[p], decision=\"prompt\")\n",
    );
    assert_eq!(answer("make test"), "silent");
}

#[test]
fn codexs_prompt_for_a_host_is_judged_as_reaching_it() {
    let scratch = Scratch::new(
        "allow run make\ndeny network \"bad.test\", \"[::1]:22\"\nallow network \"good.test:8080\"",
    );
    for (target, expected) in [
        ("http://bad.test:44013", "deny"),
        ("socks5-tcp://bad.test:22", "deny"),
        ("socks5-tcp://::1:22", "deny"),
        ("https://other.test:443", "silent"),
        ("http://good.test:80", "silent"),
        ("http://good.test:8080", "allow"),
    ] {
        let input = json!({"command": "make test", "description": format!("network-access {target}")});
        assert_eq!(codex_prompt(&scratch, input), expected, "{target}");
    }
    // The model writes the description of other prompts.
    let forged = json!({"command": "rm -r sub", "description": "network-access http://good.test:8080"});
    assert_eq!(codex_prompt(&scratch, forged), "silent");
}

#[test]
fn in_plan_claude_decides_on_its_own_tools_unless_a_rule_does() {
    let calls = [
        ("WebSearch", json!({"query": "x"})),
        ("WebFetch", json!({"url": "https://example.com"})),
        ("mcp__docs__search", json!({})),
    ];
    for (policy, expected) in [
        ("", "silent"),
        ("ask tool\nask network", "deny"),
        ("mode plan { deny tool\n deny network }", "deny"),
        ("mode plan { otherwise deny }", "deny"),
    ] {
        let scratch = Scratch::new(policy);
        for (tool, input) in &calls {
            assert_eq!(claude(&scratch, "plan", tool, input.clone()).decision(), expected, "{policy} {tool}");
        }
    }
    let scratch = Scratch::new("");
    assert_eq!(claude(&scratch, "plan", "ListAgents", json!({})).decision(), "silent");
    assert_eq!(claude(&scratch, "plan", "mcp__fs__read", json!({"path": "~/.ssh/id"})).decision(), "deny");
    assert_eq!(bash(&scratch, "plan", "curl https://example.com"), "deny");
    assert_eq!(scratch.call("claude --mode plan", "WebSearch", json!({})), "deny");
}

#[test]
fn in_dont_ask_claudes_own_allow_rules_decide_the_rest() {
    let scratch = Scratch::new("ask run git push");
    assert_eq!(bash(&scratch, "dontAsk", "make"), "silent");
    assert_eq!(bash(&scratch, "dontAsk", "make; git push"), "deny");
    assert_eq!(scratch.shell("claude --mode dont_ask", "make").decision(), "deny");
    scratch.set_policy("mode dont_ask { otherwise deny }");
    assert_eq!(bash(&scratch, "dontAsk", "make"), "deny");
    scratch.set_policy("mode default { never ask }");
    assert_eq!(bash(&scratch, "default", "make"), "deny");
}

#[test]
fn claude_keeps_this_projects_memory_in_any_mode() {
    let scratch = Scratch::new("ask write \"**/asked.md\"");
    let slug = scratch.project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let memory = format!("~/.claude/projects/{slug}/memory");
    for (file, expected) in [
        (format!("{memory}/a.md"), "silent"),
        (format!("{memory}/asked.md"), "deny"),
        (format!("{memory}/run.sh"), "deny"),
        (format!("{memory}/../../../CLAUDE.md"), "deny"),
        ("~/.claude/projects/-other/memory/a.md".to_owned(), "deny"),
    ] {
        assert_eq!(write(&scratch, "plan", &file), expected, "{file}");
    }
    scratch.write(".claude/settings.json", r#"{"autoMemoryDirectory": "~/notes"}"#);
    assert_eq!(write(&scratch, "plan", "~/notes/a.md"), "deny");
    scratch.write("~/.claude/settings.json", r#"{"autoMemoryDirectory": "~/notes"}"#);
    assert_eq!(write(&scratch, "plan", "~/notes/a.md"), "silent");
}

#[test]
fn codexs_subagent_tools_are_bookkeeping_in_their_namespaces() {
    let scratch = Scratch::new("");
    for tool in ["multi_agent_v1wait_agent", "collaborationlist_agents", "clocksleep"] {
        assert_eq!(scratch.call("codex --mode dont_ask", tool, json!({})), "silent", "{tool}");
    }
    assert_eq!(scratch.call("codex --mode dont_ask", "collaborationlaunch", json!({})), "deny");
}

#[test]
fn geminis_plan_is_saved_in_its_folder_for_plans() {
    let plans = "~/.gemini/tmp/project/1/plans";
    let scratch = Scratch::new("deny write \"./\"").with_variable("GEMINI_PLANS_DIR", plans);
    let plan = scratch.path(&format!("{plans}/plan.md"));
    let call = |hook, tool, file: &str| {
        scratch.hook(hook, json!({"tool_name": tool, "tool_input": {"file_path": file, "content": "x"}}))
    };
    let pinned = |run: Run| run.json()["hookSpecificOutput"]["tool_input"].clone();
    assert_eq!(call("gemini --mode plan", "write_file", plan.to_str().unwrap()).decision(), "silent");
    for file in ["plan.md", "../.gemini/tmp/project/1/plans/plan.md"] {
        assert_eq!(
            pinned(call("gemini --mode plan", "write_file", file)),
            json!({"file_path": plan, "content": "x"})
        );
    }
    for file in ["run.sh", "../../../../../project/a.md", scratch.path("a.md").to_str().unwrap()] {
        assert_eq!(call("gemini --mode plan", "write_file", file).decision(), "deny", "{file}");
    }
    // Nothing tells whether this means the project's file.
    assert_eq!(call("gemini", "write_file", "plan.md").says(0, plan.to_str().unwrap()).decision(), "deny");
    scratch.write(&format!("{plans}/plan.md"), "");
    assert_eq!(pinned(call("gemini", "replace", "plan.md"))["file_path"], json!(plan));
}
