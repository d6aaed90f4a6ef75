//! `install claude --confine`: the hook and the wrapper, called as Claude Code calls them.

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};

const WRAPPER: &str = "~/.local/state/tollgate/tollgate-shell";
const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const SETTINGS: &str = "~/.claude/settings.json";

fn installed(policy: &str) -> Scratch {
    let scratch = Scratch::new(policy).with_variable(PREFIX, WRAPPER);
    scratch.write("x.sh", "touch made ../escaped").run("install claude --confine").says(0, "written");
    scratch
}

fn settings(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.read(SETTINGS)).unwrap()
}

fn hook(scratch: &Scratch, mode: &str, line: &str) -> Run {
    hook_for(scratch, json!({"permission_mode": mode, "tool_input": {"command": line}}))
}

fn hook_for(scratch: &Scratch, fields: Value) -> Run {
    let handler = &settings(scratch)["hooks"]["PreToolUse"][0]["hooks"][0];
    let arguments: Vec<String> = serde_json::from_value(handler["args"].clone()).unwrap();
    scratch.hook(&arguments[1..].join(" "), fields)
}

fn wrapped(scratch: &Scratch, line: &str, folder: &str) -> Run {
    let script = format!("true && eval '{line}' < /dev/null && pwd -P >| {}", scratch.path("cwd").display());
    let mut wrapper = scratch.program(scratch.path(WRAPPER).to_str().unwrap());
    Run::of(wrapper.arg(script).env("PATH", "/usr/bin:/bin").current_dir(scratch.path(folder)))
}

#[test]
fn a_script_is_allowed_only_while_the_wrapper_is_in_force() {
    let mut scratch = installed("");
    for (mode, decision) in
        [("default", "allow"), ("bypassPermissions", "allow"), ("plan", "deny"), ("dontAsk", "silent")]
    {
        assert_eq!(hook(&scratch, mode, "sh x.sh").decision(), decision, "{mode}");
    }
    wrapped(&scratch, "sh x.sh", "").says(1, "tollgate outside");
    assert!(scratch.path("made").exists() && !scratch.path("~/escaped").exists());

    let script = scratch.read(WRAPPER);
    scratch.write(WRAPPER, "#!/bin/sh\nexec bash -c \"$1\"\n");
    assert_eq!(hook(&scratch, "default", "sh x.sh").decision(), "silent");
    scratch.run("doctor").says(1, "missing or changed");
    scratch.write(WRAPPER, script).run("doctor").says(0, "commands run confined");
    scratch.variables.pop();
    assert_eq!(hook(&scratch, "default", "sh x.sh").decision(), "silent");
}

#[test]
fn an_asked_line_runs_outside_once_and_only_as_it_was_judged() {
    let scratch = installed("");
    let (line, escaped) = ("touch ~/escaped", scratch.path("~/escaped"));
    wrapped(&scratch, line, "").says(1, "Read-only");
    for mode in ["default", "auto", "acceptEdits"] {
        assert_ne!(hook(&scratch, mode, line).decision(), "silent");
    }
    hook(&scratch, "default", line).says(0, "would run outside");
    wrapped(&scratch, "touch ~/escaped; true", "");
    wrapped(&scratch, line, "sub");
    assert!(!escaped.exists());

    // The file for the working directory is where confined code can leave a link.
    std::fs::remove_file(scratch.path("cwd")).unwrap();
    std::os::unix::fs::symlink(scratch.write("~/kept", "old").path("~/kept"), scratch.path("cwd")).unwrap();
    assert_eq!(hook(&scratch, "default", line).decision(), "ask");
    wrapped(&scratch, line, "").says(0, "runs outside");
    assert_eq!(scratch.read("cwd").trim_end(), scratch.project.to_str().unwrap());
    assert_eq!(scratch.read("~/kept"), "old");
    std::fs::remove_file(&escaped).unwrap();
    wrapped(&scratch, line, "").says(1, "Read-only");
}

#[test]
fn powershell_is_asked_since_it_does_not_go_through_the_wrapper() {
    let scratch = installed("");
    for mode in ["default", "bypassPermissions"] {
        let call =
            json!({"permission_mode": mode, "tool_name": "PowerShell", "tool_input": {"command": "./x.ps1"}});
        assert_eq!(hook_for(&scratch, call).decision(), "ask", "{mode}");
    }
}

#[test]
fn a_refused_line_loses_its_earlier_pass() {
    let scratch = installed("");
    assert_eq!(hook(&scratch, "default", "touch ~/escaped").decision(), "ask");
    assert_eq!(hook(&scratch, "plan", "touch ~/escaped").decision(), "deny");
    wrapped(&scratch, "touch ~/escaped", "").says(1, "Read-only");
}

#[test]
fn where_nothing_can_be_confined_a_script_is_asked_with_the_cause() {
    let mut scratch = installed("");
    scratch.variables.push(("TOLLGATE_LANDLOCK_ABI", "1".into()));
    let asked = hook(&scratch, "default", "sh x.sh");
    assert_eq!(asked.says(0, "lacks Landlock").decision(), "ask");
    scratch.pipe("check --batch --mode confined", r#"{"command": "make"}"#).says(0, r#""decision":"ask""#);
    scratch.run("doctor").says(1, "lacks Landlock");
    scratch.run("install claude --confine").says(2, "tollgate export claude");
}

#[test]
fn install_keeps_the_users_settings_and_uninstall_restores_them() {
    let scratch = Scratch::new("");
    let original = "{\n  \"env\": {\n    \"A\": \"1\"\n  }\n}\n";
    scratch.write(SETTINGS, original).run("install claude --confine --dry-run").says(0, PREFIX);
    assert!(!scratch.path(WRAPPER).exists());
    scratch.run("install claude --confine").says(0, "written");
    assert_eq!(settings(&scratch)["env"], json!({"A": "1", PREFIX: scratch.path(WRAPPER)}));
    scratch.run("install claude --confine").says(0, "registered already");
    scratch
        .write(".claude/settings.json", r#"{"sandbox": {"enabled": true}}"#)
        .run("doctor")
        .says(1, "inside the sandbox");
    scratch.run("install claude").says(0, "restart");
    assert_eq!(settings(&scratch)["env"], json!({"A": "1"}));
    scratch.run("install claude --confine").says(0, "written");
    scratch.run("uninstall claude").says(0, "removed");
    assert!(scratch.read(SETTINGS) == original && !scratch.path(WRAPPER).exists());
}

#[test]
fn install_refuses_what_would_not_confine() {
    let scratch = Scratch::new("");
    scratch.run("install codex --confine").says(2, "tollgate export codex");
    scratch.run("install claude --confine --mode bypass").says(2, "`bypass` has none");
    let theirs = json!({"env": {PREFIX: "/opt/logger"}}).to_string();
    scratch.write(SETTINGS, &theirs).run("install claude --confine").says(2, "names another wrapper");
    scratch.run("uninstall claude").says(0, "not registered");
    assert_eq!(scratch.read(SETTINGS), theirs);
}

#[test]
fn run_takes_a_line_outside_only_where_that_is_allowed() {
    let scratch = Scratch::new("outside run sh named.sh\nallow run sh named.sh");
    scratch.write("named.sh", "touch ../named").write("x.sh", "touch ../escaped");
    let run = |line: &str| Run::of(scratch.command("run -c").arg(line));
    run("sh x.sh").says(1, "Read-only");
    run("sh x.sh; sh named.sh").says(1, "Nobody has approved");
    run("touch ../escaped").says(1, "Nobody has approved");
    assert!(!scratch.path("~/escaped").exists() && !scratch.path("~/named").exists());
    run("sh named.sh").says(0, "runs outside confinement");
    assert!(scratch.path("~/named").exists());
}

#[test]
fn what_confinement_refused_is_logged_after_the_command_and_counts_once() {
    let scratch = Scratch::new("").with_variable(PREFIX, WRAPPER);
    let token = format!("ghp_{}", "a1B2".repeat(9));
    scratch.write("x.sh", format!("touch ../{token}")).write("quiet.sh", "touch made");
    scratch.run("install claude --confine --audit ../audit.jsonl").says(0, "written");
    hook(&scratch, "default", "sh x.sh");
    wrapped(&scratch, "sh x.sh", ".").says(1, "Read-only");
    for (mode, line) in
        [("confined", "sh x.sh"), ("default", "sh quiet.sh"), ("confined", "cat ~/.ssh/id_rsa")]
    {
        Run::of(scratch.command(&format!("run --mode {mode} --audit ../audit.jsonl -c")).arg(line));
    }
    let log = scratch.read("~/audit.jsonl");
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let fields =
        |line: &Value| json!([line["agent"], line["decision"], line["confined"], line["refused"].is_array()]);
    assert_eq!(
        lines.iter().map(fields).collect::<Value>(),
        json!([
            ["claude", "allow", true, false],
            ["claude", null, true, true],
            [null, "allow", true, false],
            [null, null, true, true],
            [null, "ask", true, false],
            [null, "deny", false, false],
        ])
    );
    assert!(lines[0]["call"].is_string() && lines[0]["call"] == lines[1]["call"], "{log}");
    assert!(lines[1]["refused"][0].as_str().unwrap().contains("MASKED") && !log.contains(&token), "{log}");
    scratch.run("log").says(0, "4 requests in 1 file").says(0, "Refused by confinement");
}
