use serde_json::json;

use crate::scratch::Scratch;

fn installed(agent: &str) -> Scratch {
    let scratch = Scratch::new("");
    scratch.run(&format!("install {agent}")).says(0, "registered");
    scratch
}

#[test]
fn it_shows_the_policies_in_force() {
    let scratch = Scratch::new("");
    scratch.write(".tollgate/team.policy", "allow exec");
    let run = scratch.run("doctor");
    run.says(0, "starter")
        .says(0, "mine.policy")
        .says(0, "team.policy")
        .says(0, "not trusted")
        .says(0, "not registered");
    scratch.set_policy("alow read");
    scratch.run("doctor").says(1, "every call is blocked").says(1, "gemini");
}

#[test]
fn it_finds_a_hook_that_is_switched_off() {
    let scratch = installed("claude");
    scratch.run("doctor").says(0, "ok:");
    scratch
        .write(".claude/settings.json", r#"{"disableAllHooks": true}"#)
        .run("doctor")
        .says(1, "disableAllHooks");
    scratch
        .write(".claude/settings.local.json", r#"{"disableAllHooks": false}"#)
        .run("doctor")
        .says(0, "ok:");

    let scratch = installed("gemini");
    scratch.run("doctor").says(0, "ok:");
    let settings: serde_json::Value = serde_json::from_str(&scratch.read("~/.gemini/settings.json")).unwrap();
    let command = &settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"];
    for switch in [json!({"enabled": false}), json!({"disabled": [command]})] {
        scratch.write(".gemini/settings.json", json!({"hooksConfig": switch}).to_string());
        scratch.run("doctor").says(1, "switched off");
    }
    installed("codex")
        .write("~/.codex/config.toml", "features.hooks = false")
        .run("doctor")
        .says(1, "features.hooks");
}

#[test]
fn it_finds_a_registration_that_is_weak_or_cannot_start() {
    for (from, to, problem) in [
        ("\"block\"", "\"continue\"", "lets a call through"),
        ("\"*\"", "\"Bash\"", "only some calls"),
        ("tollgate hook", "tollgate-gone hook", "does not exist"),
        ("hook claude", "hook claude --policy gone.policy", "blocks every call"),
        ("hook claude", "hook claude --polcy x", "blocks every call"),
        ("}", "", "settings.json"),
    ] {
        let scratch = installed("claude");
        let settings = scratch.read("~/.claude/settings.json").replace(from, to);
        scratch.write("~/.claude/settings.json", settings).run("doctor").says(1, problem);
    }
}

#[test]
fn it_knows_whether_codex_trusts_the_hook() {
    let scratch = Scratch::new("");
    let handler =
        json!({"type": "command", "command": "tollgate hook codex", "timeout": 30, "onFailure": "block"});
    let hooks = json!({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [handler]}]}});
    scratch.write("~/.codex/hooks.json", hooks.to_string());
    scratch.run("doctor").says(1, "PreToolUse hook is not trusted").says(1, "no PermissionRequest hook");
    let trust = |hash: &str, more: &str| {
        let key = format!("{}:pre_tool_use:0:0", scratch.path("~/.codex/hooks.json").display());
        scratch
            .write("~/.codex/config.toml", format!("[hooks.state.'{key}']\ntrusted_hash = '{hash}'\n{more}"))
            .run("doctor")
    };
    // What Codex 0.177.3 lists for this hook.
    let hash = "sha256:9d76d4c572324abfa29e693d8f2e172d46f5a84077524ce7c2d07ab8e1a879b6";
    assert!(!trust(hash, "").stdout.contains("Codex skips"));
    trust("sha256:0", "").says(1, "has changed");
    trust(hash, "enabled = false").says(1, "switched off");
}
