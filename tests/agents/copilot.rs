use serde_json::json;

use crate::scratch::Scratch;

const HOOKS: &str = "~/.copilot/hooks/tollgate.json";

fn fenced() -> Scratch {
    let scratch = Scratch::new("fence \"./secrets\"");
    scratch.write("secrets/key.txt", "");
    scratch
}

#[test]
fn every_tool_and_spelling_that_reaches_a_fence_is_denied() {
    let scratch = fenced();
    for (tool, input) in [
        ("bash", json!(r#"{"command": "cat secrets/key.txt"}"#)),
        ("write_bash", json!({"shellId": "1", "input": "cat secrets/key.txt"})),
        ("view", json!({"path": "secrets"})),
        ("view", json!({"path": "sub/../secrets/key.txt"})),
        ("str_replace_editor", json!({"command": "view", "path": "secrets/key.txt"})),
        ("str_replace_editor", json!({"command": "insert", "path": "secrets/key.txt"})),
        ("grep", json!({"pattern": "x"})),
        ("grep", json!({"pattern": "x", "paths": []})),
        ("grep", json!({"pattern": "x", "paths": [], "path": "sub"})),
        ("grep", json!({"pattern": "x", "paths": ["sub", "secrets"]})),
        ("grep", json!({"pattern": "x", "paths": "sub secrets"})),
        ("rg", json!({"pattern": "x", "path": "secrets"})),
        ("glob", json!({"pattern": "secrets/*"})),
        ("apply_patch", json!("*** Begin Patch\n*** Delete File:  secrets/key.txt\n*** End Patch")),
        ("apply_patch", json!({"input": "*** Begin Patch\n*** Add File: secrets/a\n+x\n*** End Patch"})),
    ] {
        let run = scratch.hook("copilot", json!({"tool_name": tool, "tool_input": input}));
        assert_eq!(run.says(0, "mine.policy").decision(), "deny", "{tool} {input}");
    }
}

#[test]
fn it_is_never_told_to_allow() {
    let scratch = fenced();
    scratch.write("my secrets/a", "");
    for (tool, input) in [
        ("bash", json!({"command": "ls"})),
        ("view", json!({"path": "."})),
        ("grep", json!({"pattern": "x", "paths": "my secrets"})),
        ("sql", json!({"query": "insert into todos values (1)"})),
    ] {
        assert_eq!(scratch.call("copilot --mode plan", tool, input), "silent", "{tool}");
    }
}

#[test]
fn a_failure_is_a_denial_with_its_cause() {
    let scratch = Scratch::new("");
    for (tool, input, cause) in [
        ("bash", json!({"command": "ls", "cwd": "/etc"}), "`cwd` is no field"),
        ("view", json!({"path": "a", "file_path": "b"}), "`file_path` is no field"),
        ("grep", json!({"paths": [1]}), "not a list of strings"),
        ("Read", json!({"path": "a"}), "another agent's tool"),
        ("local_shell", json!({}), "not known"),
        (&"-".repeat(200), json!({}), "longer than"),
    ] {
        let run = scratch.hook("copilot", json!({"tool_name": tool, "tool_input": input}));
        assert_eq!(run.says(0, cause).decision(), "deny");
    }
    scratch.set_policy("alow read");
    let reply = scratch.shell("copilot", "ls").says(0, "mine.policy").json();
    let reason = &reply["permissionDecisionReason"];
    assert_eq!(reply, json!({"permissionDecision": "deny", "permissionDecisionReason": reason}));
    let claudes = scratch.recorded("claude-pretooluse-bash.json");
    assert_eq!(scratch.pipe("hook copilot", claudes).decision(), "blocked");
}

#[test]
fn every_split_of_an_mcp_tools_name_counts_whichever_servers_the_user_has() {
    let scratch = Scratch::new("");
    scratch.write("~/.copilot/mcp-config.json", r#"{"mcpServers": {"my": {}}}"#);
    for (policy, tool, expected) in [
        ("allow tool 'mcp__my__*'", "my-make", "silent"),
        ("allow tool 'mcp__my__*'", "my-server-make", "ask"),
        ("allow tool 'mcp__my__*', 'mcp__my-server__*'", "my-server-make", "silent"),
        ("allow tool 'mcp__my*'", "my-server-make", "silent"),
        ("allow tool 'mcp__my*'\ndeny tool 'mcp__my-server__drop'", "my-server-drop", "deny"),
        ("allow tool 'mcp__my*'\ndeny tool 'mcp__my__server-drop'", "my-server-drop", "deny"),
    ] {
        scratch.set_policy(policy);
        assert_eq!(scratch.call("copilot --mode default", tool, json!({})), expected, "{policy} {tool}");
    }
}

#[test]
fn no_mode_forbids_the_sessions_plan() {
    let scratch = Scratch::new("");
    for (file, expected) in [("one/plan.md", "silent"), ("one/events.jsonl", "deny"), ("two/plan.md", "deny")]
    {
        let path = scratch.path(&format!("~/.copilot/session-state/{file}"));
        let call = json!({"sessionId": "one", "tool_name": "create", "tool_input": {"path": path}});
        assert_eq!(scratch.hook("copilot --mode plan", call).decision(), expected, "{file}");
    }
}

#[test]
fn its_file_is_tollgates_alone() {
    let scratch = Scratch::new("");
    scratch.run("install copilot --dry-run").says(0, "\"preToolUse\"");
    assert!(!scratch.path("~/.copilot").exists());
    scratch.run("install copilot --mode plan").says(0, "registered `");
    scratch.run("install copilot --mode plan").says(0, "already");
    scratch.run("doctor").says(0, "--mode plan").says(0, "ok:");
    scratch.write(HOOKS, scratch.read(HOOKS).replace(": 600", ": 1"));
    scratch.run("doctor").says(1, "not as this version of tollgate writes it");
    scratch.run("uninstall copilot").says(0, "removed");
    assert!(!scratch.path(HOOKS).exists());
    scratch.run("uninstall copilot").says(0, "not registered");

    let mine = r#"{"hooks": {"preToolUse": [{"bash": "./check"}]}}"#;
    for verb in ["install", "uninstall"] {
        scratch.write(HOOKS, mine).run(&format!("{verb} copilot")).says(2, "did not write this");
        assert_eq!(scratch.read(HOOKS), mine);
    }
}

#[test]
fn doctor_finds_what_stops_the_hook_or_its_calls() {
    let off = r#"{"disableAllHooks": true}"#;
    let claudes = r#"{"hooks": {"PreToolUse": [{"hooks": [{"command": "tollgate hook claude"}]}]}}"#;
    let other = r#"{"version": 1, "hooks": {"preToolUse": [{"bash": "./rewrite"}]}}"#;
    for (file, text, code, said) in [
        ("~/moved/settings.json", off, 1, "disableAllHooks"),
        (".github/copilot/settings.local.json", off, 1, "disableAllHooks"),
        (".claude/settings.json", claudes, 1, "blocks each of its calls"),
        (".github/hooks/other.json", other, 0, "unjudged: ./rewrite"),
    ] {
        let scratch = Scratch::new("").with_variable("COPILOT_HOME", "~/moved");
        scratch.run("install copilot").says(0, "moved/hooks/tollgate.json");
        scratch.write(file, text).run("doctor").says(code, said);
    }
}
