use serde_json::json;

use crate::scratch::Scratch;

const FENCE: &str = r#"fence "./secrets""#;

#[test]
fn the_mode_follows_claudes_unless_one_is_given() {
    let scratch = Scratch::new("");
    let write = |hook, mode| {
        scratch
            .hook(
                hook,
                json!({"permission_mode": mode, "tool_name": "Write", "tool_input": {"file_path": "x"}}),
            )
            .decision()
    };
    for (mode, expected) in [
        ("default", "silent"),
        ("auto", "silent"),
        ("notYetInvented", "silent"),
        ("acceptEdits", "allow"),
        ("bypassPermissions", "allow"),
        ("plan", "deny"),
        ("dontAsk", "silent"),
    ] {
        assert_eq!(write("claude", mode), expected, "{mode}");
    }
    assert_eq!(write("claude --mode default", "acceptEdits"), "ask");
    assert_eq!(write("claude --mode default", "bypassPermissions"), "deny");
}

#[test]
fn every_tool_that_reaches_a_fence_is_denied() {
    let scratch = Scratch::new(FENCE);
    scratch.write("secrets/key.txt", "");
    for (tool, input) in [
        ("Read", json!({"file_path": "~/project/secrets/key.txt"})),
        ("Read", json!({"file_path": " secrets/key.txt\n"})),
        ("MultiEdit", json!({"file_path": "sub/../secrets/key.txt"})),
        ("Glob", json!({"pattern": "secrets/**"})),
        ("Glob", json!({"pattern": "../secrets/*", "path": "sub"})),
        ("Glob", json!({"pattern": "~/.ssh/*"})),
        ("Grep", json!({"pattern": "x"})),
        ("LS", json!({"path": "secrets"})),
        ("PowerShell", json!({"command": "Get-Content secrets/key.txt"})),
        ("mcp__files__read", json!({"paths": ["secrets/key.txt"]})),
        ("NotYetInvented", json!({"file": "secrets/key.txt"})),
    ] {
        assert_eq!(scratch.call("claude --mode bypass", tool, input.clone()), "deny", "{tool} {input}");
    }
}

#[test]
fn a_search_that_misses_the_fence_passes() {
    let scratch = Scratch::new(FENCE);
    scratch.write("secrets/key.txt", "");
    assert_eq!(scratch.call("claude", "Glob", json!({"pattern": "**/*.rs"})), "allow");
    assert_eq!(
        scratch.call("claude", "Grep", json!({"pattern": "secrets/key.txt", "glob": "*.rs"})),
        "allow"
    );
}

#[test]
fn dots_are_dropped_before_links_are_followed() {
    let scratch = Scratch::new(FENCE);
    scratch.write("secrets/key.txt", "").write("~/far/away/x", "");
    std::os::unix::fs::symlink(scratch.path("~/far/away"), scratch.path("away")).unwrap();
    std::os::unix::fs::symlink("secrets", scratch.path("alias")).unwrap();
    assert_eq!(scratch.call("claude", "Read", json!({"file_path": "away/../alias/key.txt"})), "deny");
}

#[test]
fn a_monitors_socket_is_a_fetch() {
    let scratch = Scratch::new(r#"deny network "example.com""#);
    assert_eq!(scratch.call("claude", "Monitor", json!({"ws": {"url": "wss://example.com/x"}})), "deny");
}

#[test]
fn bookkeeping_gets_no_opinion_and_an_unknown_tool_does() {
    let scratch = Scratch::new("");
    for tool in ["TodoWrite", "ExitPlanMode", "Agent"] {
        assert_eq!(scratch.call("claude --mode plan", tool, json!({"text": "~/.ssh/id_rsa"})), "silent");
    }
    assert_eq!(scratch.call("claude --mode plan", "NotYetInvented", json!({})), "deny");
}

#[test]
fn the_workspace_stays_the_project() {
    let scratch = Scratch::new("").with_variable("CLAUDE_PROJECT_DIR", "");
    scratch.write(".tollgate/team.policy", FENCE).write("sub/.git/HEAD", "");
    let call = json!({"cwd": scratch.path("sub"), "tool_input": {"command": "cat ../secrets/key"}});
    assert_eq!(scratch.hook("claude", call).decision(), "deny");
}

#[test]
fn plan_mode_can_save_its_plan_and_nothing_else() {
    let scratch = Scratch::new(r#"fence "~/.claude/plans/fenced.md""#);
    scratch
        .write(".claude/settings.json", r#"{"plansDirectory": "./notes/"}"#)
        .write("~/.claude/plans/old.md", "");
    std::os::unix::fs::symlink(scratch.path("sub/readme.txt"), scratch.path("~/.claude/plans/link.md"))
        .unwrap();
    for (file, expected) in [
        ("~/.claude/plans/new.md", "silent"),
        ("notes/new.md", "silent"),
        ("~/.claude/plans/fenced.md", "deny"),
        ("~/.claude/plans/link.md", "deny"),
        ("~/.claude/plans/run.sh", "deny"),
        ("~/.claude/plans/../CLAUDE.md", "deny"),
        ("README.md", "deny"),
    ] {
        let call = json!({"permission_mode": "plan", "tool_name": "Write", "tool_input": {"file_path": scratch.path(file)}});
        assert_eq!(scratch.hook("claude", call).decision(), expected, "{file}");
    }
}

#[test]
fn a_failure_before_a_prompt_is_a_denial_since_status_2_is_none() {
    let scratch = Scratch::new("alow read");
    let run = scratch.pipe("hook claude", scratch.recorded("claude-permissionrequest-bash.json"));
    assert_eq!(run.says(0, "mine.policy").decision(), "deny");
}
