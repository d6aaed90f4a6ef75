use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};
use crate::support::TOLLGATE;

const CLAUDE: &str = "~/.claude/settings.json";
const FILES: [(&str, &str); 3] =
    [("claude", CLAUDE), ("codex", "~/.codex/hooks.json"), ("gemini", "~/.gemini/settings.json")];

fn settings(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_str(&scratch.read(file)).unwrap()
}

/// The command that an agent makes of a handler.
fn started(scratch: &Scratch, handler: &Value) -> Command {
    let text = handler["command"].as_str().unwrap();
    let (program, arguments) = match handler["args"].as_array() {
        Some(arguments) => (text, arguments.iter().map(|word| word.as_str().unwrap()).collect()),
        None => ("/bin/sh", vec!["-c", text]),
    };
    let mut command = scratch.program(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

#[test]
fn the_hook_is_registered_to_fail_closed() {
    let scratch = Scratch::new("");
    for (agent, _) in FILES {
        scratch.run(&format!("install {agent}")).says(0, "registered");
    }
    let handler =
        |file: usize, event: &str| settings(&scratch, FILES[file].1)["hooks"][event][0]["hooks"][0].clone();
    for (file, event) in [(0, "PreToolUse"), (1, "PreToolUse"), (1, "PermissionRequest")] {
        assert_eq!(handler(file, event)["onFailure"], "block");
    }
    assert!(handler(2, "BeforeTool")["command"].as_str().unwrap().ends_with(" || exit 2"));
    assert_eq!(handler(0, "PreToolUse")["args"][1], "claude");
}

#[test]
fn the_registered_command_runs_with_its_options_from_any_folder() {
    let scratch = Scratch::new("");
    scratch.write("it's $a \"b\".policy", "deny run touch because \"given\"");
    let mut install = scratch.command("install claude --mode bypass --audit log --policy");
    Run::fed(install.arg("it's $a \"b\".policy"), b"").says(0, "registered");
    let mut hook = started(&scratch, &settings(&scratch, CLAUDE)["hooks"]["PreToolUse"][0]["hooks"][0]);
    let run = Run::fed(
        hook.current_dir(scratch.path("sub")),
        scratch.recorded("claude-pretooluse-bash.json").as_bytes(),
    );
    assert_eq!(run.says(0, "given").decision(), "deny");
    assert!(scratch.read("log").contains("bypass"));

    let mut install = scratch.command("install codex --policy");
    Run::fed(install.arg("it's $a \"b\".policy"), b"").says(0, "registered");
    let mut hook = started(&scratch, &settings(&scratch, FILES[1].1)["hooks"]["PreToolUse"][0]["hooks"][0]);
    Run::fed(&mut hook, scratch.recorded("codex-pretooluse-bash.json").as_bytes()).says(0, "given");
}

#[test]
fn everything_else_is_kept_and_comes_back() {
    let plain = "{\n    // mine\n    \"z\": 1.50,\n    \"hooks\": {\n        \"Stop\": []\n    },\n    \"a\": \"\\u00e9\"\n}\n";
    let without_hooks = "{\n\t\"description\": \"x\"\n}";
    for original in
        [plain.to_owned(), format!("\u{feff}{}", plain.replace('\n', "\r\n")), without_hooks.to_owned()]
    {
        for (agent, file) in FILES {
            let scratch = Scratch::new("");
            // Only Gemini CLI reads comments, and only Claude Code a byte order mark.
            let is_read = !original.contains("//") || (agent == "gemini" && original == plain);
            let code = i32::from(!is_read);
            scratch.write(file, &original).run(&format!("install {agent}")).says(code, "registered `");
            let installed = scratch.read(file);
            assert!(original.lines().all(|line| installed.contains(line)), "{installed}");
            assert!(!original.contains('\r') || !installed.replace("\r\n", "").contains('\n'));
            scratch.run(&format!("install {agent}")).says(code, "already");
            assert_eq!(scratch.read(file), installed);
            scratch.run(&format!("uninstall {agent}")).says(0, "removed");
            assert_eq!(scratch.read(file), original);
            scratch.run(&format!("uninstall {agent}")).says(0, "not registered");
        }
    }
}

#[test]
fn an_older_registration_is_replaced_and_other_hooks_stay() {
    let scratch = Scratch::new("");
    let (old, other) =
        (json!({"command": "/old/tollgate hook claude"}), json!({"command": "echo tollgate hook claude"}));
    let groups = json!([{"matcher": "Bash", "hooks": [old, other]}, {"hooks": [old]}, {"hooks": [old]}]);
    scratch
        .write(CLAUDE, json!({"hooks": {"PreToolUse": groups}}).to_string())
        .run("install claude")
        .says(0, "registered");
    let groups = settings(&scratch, CLAUDE)["hooks"]["PreToolUse"].clone();
    assert_eq!((groups.as_array().unwrap().len(), &groups[1]["hooks"][0]["onFailure"]), (2, &json!("block")));
    scratch.run("uninstall claude").says(0, "removed");
    assert_eq!(
        settings(&scratch, CLAUDE),
        json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [other]}]}})
    );
}

#[test]
fn a_dry_run_changes_nothing() {
    let scratch = Scratch::new("");
    let shown = scratch.run("install claude --dry-run --audit log").json();
    scratch.run("uninstall claude").says(0, "not registered");
    assert!(!scratch.path("~/.claude").exists() && !scratch.path("log").exists());
    scratch.run("install claude --audit log").says(0, "registered");
    assert_eq!(scratch.run("uninstall claude --dry-run").json(), json!({}));
    assert_eq!(settings(&scratch, CLAUDE), shown);
}

#[test]
fn a_dry_run_shows_a_terminal_no_control_character() {
    let scratch = Scratch::new("");
    scratch.write(CLAUDE, "{\"model\": \"a\u{9b}2Jb\"}");
    let on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
    let words = ["-c", on_terminal, TOLLGATE, "install", "claude", "--dry-run"];
    let shown =
        Run::of(scratch.program("python3").env("PATH", std::env::var_os("PATH").unwrap()).args(words)).stdout;
    assert!(shown.contains("2Jb") && !shown.contains('\u{9b}'), "{shown}");
    assert_eq!(scratch.run("install claude --dry-run").json()["model"], "a\u{9b}2Jb");
}

#[test]
fn a_setting_that_switches_the_hook_off_is_warned_of() {
    for agent in ["claude", "copilot", "qwen"] {
        let scratch = Scratch::new("");
        assert_eq!(scratch.run(&format!("install {agent}")).stderr, "");
        scratch.write(&format!("~/.{agent}/settings.json"), r#"{"disableAllHooks": true}"#);
        let ran = scratch.run(&format!("install {agent}"));
        assert!(ran.code == 0 && ran.stderr.contains("`disableAllHooks`"), "{ran:?}");
    }
}

#[test]
fn a_log_that_cannot_be_written_is_refused_before_it_blocks_every_call() {
    let scratch = Scratch::new("");
    scratch.write("logs/readme", "");
    for log in ["missing/log", "logs", "logs/readme/log"] {
        scratch.run(&format!("install claude --audit {log}")).says(2, "cannot write the audit log");
    }
    scratch.run("install claude --audit logs/log").says(0, "registered");
    fs::remove_dir_all(scratch.path("logs")).unwrap();
    scratch.run("doctor").says(1, "cannot write the audit log");
    scratch.run("replay --audit log").says(2, "replay writes no log");
}

#[test]
fn a_link_and_its_targets_permissions_are_kept() {
    let scratch = Scratch::new("");
    scratch.write("~/dotfiles/claude.json", "").write("~/.claude/x", "").write("~/.codex/x", "");
    fs::set_permissions(scratch.path("~/dotfiles/claude.json"), Permissions::from_mode(0o640)).unwrap();
    for (agent, file) in &FILES[..2] {
        symlink(format!("../dotfiles/{agent}.json"), scratch.path(file)).unwrap();
        scratch.run(&format!("install {agent}")).says(0, "registered");
        assert!(scratch.path(file).is_symlink() && scratch.read(file).contains("onFailure"));
    }
    assert_eq!(fs::metadata(scratch.path(CLAUDE)).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(scratch.path("~/dotfiles")).unwrap().count(), 2);
}

#[test]
fn settings_that_cannot_be_understood_are_left_alone() {
    let twice = br#"{"hooks": {}, "hooks": {}}"#;
    for content in [
        &b"{\"a\": "[..],
        b"[]",
        br#"{"hooks": 1}"#,
        br#"{"hooks": {"PreToolUse": {}}}"#,
        twice,
        b"\xff\xfe{\0}\0",
    ] {
        let scratch = Scratch::new("");
        scratch.write(CLAUDE, content).run("install claude").says(2, "settings.json");
        assert_eq!(fs::read(scratch.path(CLAUDE)).unwrap(), content);
    }
}

#[test]
fn a_hook_that_would_block_everything_is_not_registered() {
    let scratch = Scratch::new("");
    scratch.run("install claude --mode nope").says(2, "no mode");
    scratch.run("install claude --policy missing.policy").says(2, "missing.policy");
    assert!(!scratch.path(CLAUDE).exists());
}

#[test]
fn a_moved_folder_is_used() {
    let variables = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"];
    for (((agent, _), variable), file) in
        FILES.iter().zip(variables).zip(["settings.json", "hooks.json", ".gemini/settings.json"])
    {
        let scratch = Scratch::new("").with_variable(variable, "~/moved");
        scratch.run(&format!("install {agent}")).says(0, "registered");
        assert!(scratch.read(&format!("~/moved/{file}")).contains("--config-dir"));
    }
}

#[test]
fn the_hook_keeps_its_folders_whatever_variables_the_agent_gives_it() {
    for ((agent, file), event, recorded) in [
        (FILES[0], "PreToolUse", "claude-pretooluse-bash.json"),
        (FILES[1], "PreToolUse", "codex-pretooluse-bash.json"),
        (FILES[2], "BeforeTool", "gemini-beforetool-run-shell-command.json"),
    ] {
        let scratch = Scratch::new("deny write because \"mine\"");
        scratch.run(&format!("install {agent}")).says(0, "registered");
        let mut hook = started(&scratch, &settings(&scratch, file)["hooks"][event][0]["hooks"][0]);
        hook.env("XDG_CONFIG_HOME", scratch.path("none"));
        assert_eq!(
            Run::fed(&mut hook, scratch.recorded(recorded).as_bytes()).says(0, "mine").decision(),
            "deny"
        );
    }
}

#[test]
fn geminis_extension_has_the_same_handler_and_goes_with_it() {
    let scratch = Scratch::new("");
    scratch.run("install gemini --dry-run").says(0, "would be written");
    assert!(!scratch.path("~/.gemini").exists());
    scratch.run("install gemini --mode plan").says(0, "written");
    assert_eq!(
        settings(&scratch, "~/.gemini/extensions/tollgate/hooks/hooks.json"),
        settings(&scratch, FILES[2].1)
    );
    scratch.run("uninstall gemini").says(0, "removed");
    assert!(!scratch.path("~/.gemini/extensions/tollgate").exists());
}

#[test]
fn a_closed_pipe_does_not_stop_it_halfway() {
    let scratch = Scratch::new("");
    let (_, closed) = std::io::pipe().unwrap();
    assert_eq!(Run::of(scratch.command("install gemini").stdout(closed)).code, 0);
    assert!(scratch.path("~/.gemini/extensions/tollgate").is_dir());
}

#[test]
fn with_no_name_every_agent_that_is_present_gets_the_hook() {
    let scratch = Scratch::new("");
    let run = |arguments| Run::of(scratch.command(arguments).env("PATH", scratch.path("~/bin")));
    run("install").says(2, "name one of claude, codex");
    scratch.write("~/bin/qwen", "").write("~/.copilot/config.json", "").write(CLAUDE, "[]");
    run("install").says(2, "the file is unchanged").says(2, "hook qwen").says(2, "hook copilot");
    assert!(!scratch.path("~/.codex").exists() && !scratch.path("~/.cursor").exists());
    scratch.write(CLAUDE, "{}");
    run("install").says(0, "hook claude").says(0, "already");
    run("uninstall").says(0, "removed");
    assert!(!run("doctor").stdout.contains("is registered"));
}

#[test]
fn confinement_is_refused_or_left_out_for_an_agent_without_a_shell_setting() {
    let scratch = Scratch::new("");
    scratch
        .write("~/.qwen/settings.json", "{}")
        .run("install qwen --confine")
        .says(2, "cannot run its commands");
    Run::of(scratch.command("install --confine").env("PATH", "")).says(0, "registered without --confine");
    assert!(!scratch.read("~/.qwen/settings.json").contains("--confine"));
}
