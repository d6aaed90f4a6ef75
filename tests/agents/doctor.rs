use serde_json::json;

use crate::scratch::{Run, Scratch};
use crate::support::TOLLGATE;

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
        ("/tollgate\",", "/tollgate-gone\",", "does not exist"),
        ("\"claude\",", "\"claude\", \"--policy\", \"gone.policy\",", "every call is blocked"),
        ("--state-dir", "--polcy", "every call is blocked"),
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

/// A hook as someone may write it by hand.
fn by_hand(event: &str, command: &str) -> serde_json::Value {
    let handler = json!({"type": "command", "command": command.replace("tollgate hook", &format!("{TOLLGATE} hook")), "onFailure": "block"});
    json!({"hooks": {event: [{"hooks": [handler]}]}})
}

#[test]
fn it_shows_the_policy_that_the_hook_uses_and_not_its_own() {
    let scratch = Scratch::new("");
    scratch.write("~/given.policy", "deny exec");
    scratch.run("install claude --no-starter --mode plan --policy ../given.policy").says(0, "registered");
    let run = scratch.run("doctor");
    run.says(0, "(mode: plan)")
        .says(0, "given.policy\n")
        .says(0, "mine.policy is not read")
        .says(0, "--no-starter leaves");
    assert!(!run.stdout.contains("starter.policy"), "{run:#?}");

    scratch.write("~/elsewhere/tollgate/other.policy", "");
    let command = format!("XDG_CONFIG_HOME={} tollgate hook claude", scratch.path("~/elsewhere").display());
    let hook = by_hand("PreToolUse", &command).to_string();
    scratch
        .write("~/.claude/settings.json", hook)
        .run("doctor")
        .says(1, "other.policy")
        .says(1, "not your policies");
}

#[test]
fn it_reports_what_lies_unread_in_a_layers_folder() {
    for folder in ["~/.config/tollgate", ".tollgate"] {
        for (name, content, code, why) in [
            ("team.policy.txt", &b""[..], 1, "must end in .policy"),
            ("more/team.policy", b"", 1, "subfolder"),
            ("team.dat", include_bytes!("../cli/samples/artifact-v2.bin"), 1, "*.bin or *.ron"),
            ("more/team.ron", include_bytes!("../cli/samples/artifact-v1.ron"), 1, "the folder itself"),
            ("README.md", b"", 0, "README.md is not read"),
            ("team.policy.bak", b"", 0, "team.policy.bak is not read"),
        ] {
            installed("claude").write(&format!("{folder}/{name}"), content).run("doctor").says(code, why);
        }
        let scratch = installed("claude");
        scratch.write(&format!("{folder}/a.policy"), "").write(&format!("{folder}/a.bin"), "");
        scratch.run("doctor").says(1, "a.bin is not read, since the policy text");
        let scratch = installed("claude");
        scratch.write(&format!("{folder}/a.policy"), "import \"more/b.policy\"");
        let run = scratch.write(&format!("{folder}/more/b.policy"), "deny exec").run("doctor");
        assert!(!run.says(0, "b.policy").stdout.contains("not read"), "{run:#?}");
    }
}

#[test]
fn it_and_install_fail_on_settings_that_the_agent_drops() {
    for (agent, file, text, why) in [
        ("claude", "~/.claude/settings.json", "{\n// mine\n}", "without comments"),
        ("claude", "~/.claude/settings.json", r#"{"cleanupPeriodDays": "ten"}"#, "`cleanupPeriodDays`"),
        ("claude", "~/.claude/settings.json", r#"{"permissions": {"allow": "Read"}}"#, "`permissions.allow`"),
        ("claude", "~/.claude/settings.json", r#"{"permissions": {"defaultMode": "yolo"}}"#, "acceptEdits"),
        ("codex", "~/.codex/hooks.json", "// mine\n{}", "without comments"),
        ("codex", "~/.codex/hooks.json", "\u{feff}{}", "byte order mark"),
        ("codex", "~/.codex/hooks.json", r#"{"$schema": "x"}"#, "$schema"),
        (
            "codex",
            "~/.codex/hooks.json",
            r#"{"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}}"#,
            "hooks.Stop",
        ),
        ("gemini", "~/.gemini/settings.json", "\u{feff}{}", "byte order mark"),
    ] {
        let scratch = Scratch::new("");
        scratch.write(file, text).run(&format!("install {agent}")).says(1, why);
        scratch.run("doctor").says(1, why);
    }
    let scratch = Scratch::new("");
    let accepted = r#"{"notYetInvented": 1, "cleanupPeriodDays": 30, "permissions": {"allow": ["Read", 3]}}"#;
    scratch.write("~/.claude/settings.json", accepted).run("install claude").says(0, "registered");
    scratch.run("doctor").says(0, "ok:");
}

#[test]
fn it_finds_the_variables_that_lose_the_hook() {
    let scratch = installed("claude");
    let set = |name: &str, value: &str| json!({"env": {name: value}}).to_string();
    // The installed hook is started without a shell, and a project cannot set the others.
    for name in ["CLAUDE_CODE_SHELL_PREFIX", "CLAUDE_CODE_SIMPLE", "HOME"] {
        scratch.write(".claude/settings.json", set(name, "1")).run("doctor").says(0, "ok:");
    }
    scratch.write(".claude/settings.json", set("LD_PRELOAD", "x.so")).run("doctor").says(1, "`LD_PRELOAD`");
    scratch.write(".claude/settings.json", set("CLAUDE_CODE_SHELL_PREFIX", "/bin/true"));
    let mut settings = by_hand("PreToolUse", "tollgate hook claude");
    scratch.write("~/.claude/settings.json", settings.to_string()).run("doctor").says(1, "SHELL_PREFIX");
    settings["env"] = json!({"CLAUDE_CODE_SAFE_MODE": "1"});
    scratch.write("~/.claude/settings.json", settings.to_string()).run("doctor").says(1, "SAFE_MODE");

    let scratch = installed("gemini");
    scratch.write(".env", "XDG_CONFIG_HOME=/none\nBASH_ENV=x\nTOKEN=hidden\n").run("doctor").says(0, "ok:");
    scratch.write(".env", "export GEMINI_CLI_HOME=\"/none\"\r\n").run("doctor").says(1, "`GEMINI_CLI_HOME`");

    let scratch = Scratch::new("");
    scratch.write("~/.codex/hooks.json", by_hand("PreToolUse", "tollgate hook codex").to_string());
    scratch.write("~/.codex/.env", "XDG_CONFIG_HOME=/none\nHOME=/none");
    scratch.run("doctor").says(1, "because of `XDG_CONFIG_HOME`").says(1, "`HOME`");
}

#[test]
fn it_reads_the_main_checkouts_settings_from_a_worktree() {
    let scratch = installed("claude");
    scratch.add_worktree("~/tree");
    scratch.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    Run::of(scratch.command("doctor").current_dir(scratch.path("~/tree"))).says(1, "disableAllHooks");
}

#[test]
fn it_reads_managed_settings() {
    let (scratch, managed) = (installed("claude"), "~/.claude/remote-settings.json");
    for switch in [
        json!({"allowManagedHooksOnly": true}),
        json!({"strictPluginOnlyCustomization": ["hooks"]}),
        json!({"disableAllHooks": true}),
    ] {
        scratch.write(managed, switch.to_string()).run("doctor").says(1, "remote-settings.json");
    }
    // A managed hook outlasts a project's switch.
    scratch.write(managed, by_hand("PreToolUse", "tollgate hook claude").to_string());
    scratch.write(".claude/settings.json", r#"{"disableAllHooks": true}"#).run("doctor").says(0, "ok:");

    let scratch = installed("gemini").with_variable("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "~/defaults.json");
    scratch
        .write("~/defaults.json", r#"{"hooksConfig": {"enabled": false}}"#)
        .run("doctor")
        .says(1, "defaults.json");
}

#[test]
fn it_knows_where_gemini_runs_no_hook() {
    let scratch = installed("gemini");
    scratch.run("doctor").says(0, "--acp");
    let distrust = json!({scratch.project.to_str().unwrap(): "DO_NOT_TRUST"});
    scratch.write("~/.gemini/trustedFolders.json", distrust.to_string()).run("doctor").says(0, "ok:");
    let disabled = json!({"tollgate": {"overrides": [format!("!{}/*", scratch.home.display())]}});
    scratch.write("~/.gemini/extensions/extension-enablement.json", disabled.to_string());
    scratch.run("doctor").says(1, "not trusted");
    scratch.write("~/.gemini/trustedFolders.json", "{}").run("doctor").says(0, "ok:");
    let editor = "// mine\n{\"agent_servers\": {\"g\": {\"command\": \"gemini\", \"args\": [\"--acp\"],},},}";
    scratch.write("~/.config/zed/settings.json", editor).run("doctor").says(1, "zed/settings.json starts");
}

#[test]
fn it_lists_other_hooks_that_could_rewrite_a_call() {
    let other = |event| by_hand(event, "their-hook").to_string();
    for (agent, file, content) in [
        ("claude", ".claude/settings.json", other("PreToolUse")),
        ("claude", ".claude/settings.local.json", other("PermissionRequest")),
        ("claude", "~/.claude/plugins/cache/market/a/1.0/hooks/hooks.json", other("PreToolUse")),
        ("claude", ".claude/skills/a/SKILL.md", "---\nhooks:\n  PreToolUse: []\n---\n".to_owned()),
        ("claude", "~/.claude/agents/a.md", "---\nhooks:\n  PreToolUse: []\n---\n".to_owned()),
        (
            "codex",
            ".codex/config.toml",
            "[[hooks.PreToolUse]]\nhooks = [{command = 'their-hook'}]".to_owned(),
        ),
        ("gemini", "~/.gemini/extensions/a/hooks/hooks.json", other("BeforeTool")),
    ] {
        let scratch = installed(agent);
        assert!(!scratch.run("doctor").stdout.contains("rewrite"));
        let report = scratch.write(file, content).run("doctor").stdout;
        let name = scratch.path(file).display().to_string();
        assert!(report.lines().any(|line| line.contains(&name) && line.contains("rewrite")), "{report}");
    }
    let report = installed("claude").write(".claude/settings.json", other("Stop")).run("doctor").stdout;
    assert!(!report.contains("rewrite"), "{report}");
}

fn summary(scratch: &Scratch, code: i32) -> serde_json::Value {
    serde_json::from_str(&scratch.run("doctor --json").says(code, "").stdout).unwrap()
}

#[test]
fn json_has_each_hook_each_layer_and_the_problems() {
    let scratch = installed("claude");
    scratch.set_policy("abc");
    let broken = summary(&scratch, 1);
    assert_eq!((&broken["ok"], &broken["policy"]), (&json!(false), &json!(null)));
    assert_eq!(broken["problems"][0]["subject"], "claude");
    assert!(broken["problems"][0]["message"].as_str().unwrap().contains("mine.policy"));

    scratch.set_policy("");
    scratch.write(".tollgate/team.policy", "deny exec").write("~/given.policy", "");
    scratch.write(".claude/settings.json", std::fs::read(scratch.path("~/.claude/settings.json")).unwrap());
    scratch.run("install claude --mode plan --policy ../given.policy").says(0, "registered");
    let report = summary(&scratch, 0);
    assert_eq!((&report["version"], &report["tollgate"]), (&json!(1), &json!(env!("CARGO_PKG_VERSION"))));
    assert_eq!((&report["ok"], &report["problems"]), (&json!(true), &json!([])));
    let each = |list: &serde_json::Value, key: &str| -> serde_json::Value {
        list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
    };
    let (layers, hooks) = (&report["policy"]["layers"], &report["agents"][0]["hooks"]);
    assert_eq!(each(layers, "owner"), json!(["built_in", "starter", "user", "project"]));
    assert_eq!(each(hooks, "scope"), json!(["user", "project"]));
    assert_eq!(each(hooks, "mode"), json!(["plan", null]));
    assert_eq!(each(hooks, "shadow"), json!([false, false]));
    assert_eq!(each(&hooks[0]["policy"]["layers"], "owner"), json!(["built_in", "starter", "given"]));
    assert_eq!(report["agents"][1]["hooks"], json!([]));
}

#[test]
fn a_layers_hash_depends_on_its_files_and_not_on_the_home() {
    let layer = |imported: &str| {
        let scratch = Scratch::new("import \"more/b.policy\"");
        scratch.write("~/.config/tollgate/more/b.policy", imported);
        summary(&scratch, 0)["policy"]["layers"][2].clone()
    };
    let empty = layer("");
    assert_eq!(
        empty["files"][1]["sha256"],
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    );
    assert_eq!(empty["hash"], layer("")["hash"]);
    assert_ne!(empty["hash"], layer("deny exec")["hash"]);
}
