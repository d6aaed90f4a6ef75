//! What can add a hook or switch one off is never changed unasked, and nothing makes the hook hang.

use std::process::Command;

use serde_json::json;

use crate::scratch::Scratch;

fn writing(scratch: &Scratch, agent: &str, file: &str) -> String {
    scratch.shell(&format!("{agent} --mode bypass --no-starter"), &format!("echo x > {file}")).decision()
}

const IN_CLAUDES: &[&str] = &[
    "agents/a.md",
    "commands/a.md",
    "hooks/a.sh",
    "plugins/a/hooks/hooks.json",
    "remote-settings.json",
    "session-env/a/b.sh",
    "settings.json",
    "shell-snapshots/a.sh",
    "skills/a/SKILL.md",
];
const IN_CODEXS: &[&str] = &[
    ".env",
    "agents/a.toml",
    "config.toml",
    "hooks.json",
    "plugins/a/hooks.json",
    "rules/a.rules",
    "shell_snapshots/a.sh",
    "work.config.toml",
];
const IN_GEMINIS: &[&str] = &[
    ".env",
    ".gemini/.env",
    ".gemini/extensions/a/hooks/hooks.json",
    ".gemini/settings.json",
    ".gemini/trustedFolders.json",
];

#[test]
fn the_users_files_are_guarded_wherever_their_folder_lies() {
    for (variable, usual, files) in [
        ("CLAUDE_CONFIG_DIR", "~/.claude", IN_CLAUDES),
        ("CODEX_HOME", "~/.codex", IN_CODEXS),
        ("GEMINI_CLI_HOME", "~", IN_GEMINIS),
    ] {
        let scratch = Scratch::new("").with_variable(variable, "~/moved");
        scratch.write("~/moved/work.config.toml", "");
        for file in files.iter().flat_map(|file| [format!("{usual}/{file}"), format!("~/moved/{file}")]) {
            assert_eq!(writing(&scratch, "claude", &file), "ask", "{file}");
        }
    }
}

#[test]
fn a_projects_files_are_guarded_in_any_folder() {
    let scratch = Scratch::new("");
    for folder in [".", "sub", "~/other"] {
        for file in [
            ".claude/settings.local.json",
            ".claude/skills/a/SKILL.md",
            ".claude/agents/a.md",
            ".claude/$(date +%s | cut -c1)x/../settings.json",
            ".codex/config.toml",
            ".gemini/.env",
        ] {
            assert_eq!(writing(&scratch, "claude", &format!("{folder}/{file}")), "ask", "{folder}/{file}");
        }
        for command in ["mv prepared", "ln -s /tmp/prepared", "cp -r prepared"] {
            let command = format!("{command} {folder}/.claude");
            assert_eq!(scratch.shell("claude --mode bypass", &command).decision(), "ask", "{command}");
        }
    }
}

#[test]
fn a_projects_dotenv_is_guarded_from_the_agent_that_loads_it() {
    let scratch = Scratch::new("");
    assert_eq!(writing(&scratch, "gemini", ".env"), "deny");
    assert_eq!(writing(&scratch, "gemini", ".env.example"), "allow");
    assert_eq!(writing(&scratch, "claude", ".env"), "allow");
    assert_eq!(scratch.shell("gemini --mode bypass", "node --env-file .env app.js").decision(), "allow");
}

#[test]
fn ordinary_work_near_those_files_is_quiet() {
    let scratch = Scratch::new("").with_variable("CLAUDE_CONFIG_DIR", "~/moved");
    scratch
        .write("node_modules/a/.claude/settings.local.json", "")
        .write("sub/deep/.claude/settings.json", "");
    for command in [
        "rm -r node_modules",
        "rm -r sub",
        "cp -r sub copy",
        "python3 .claude/skills/a/run.py",
        "bash ~/.claude/plugins/a/run.sh",
        "python3 ~/moved/skills/a/run.py",
        "mkdir -p .claude/plans && echo x > .claude/plans/a.md",
        "echo x > .claude/worktrees/a/main.rs",
        "echo x > CLAUDE.md",
        "echo x > \"sub/$(date +%s).log\"",
    ] {
        assert_eq!(scratch.shell("claude --mode bypass", command).decision(), "allow", "{command}");
    }
}

#[test]
fn the_main_checkouts_settings_are_guarded_from_a_worktree() {
    let scratch = Scratch::new("").with_variable("CLAUDE_PROJECT_DIR", "~/tree");
    scratch.add_worktree("~/tree");
    let input = json!({"file_path": scratch.path(".claude/settings.local.json")});
    let call = json!({"cwd": scratch.path("~/tree"), "tool_name": "Write", "tool_input": input});
    assert_eq!(scratch.hook("claude --mode bypass", call).decision(), "ask");
}

#[test]
fn no_file_that_a_hook_reads_can_make_it_wait() {
    let plan =
        json!({"permission_mode": "plan", "tool_name": "Write", "tool_input": {"file_path": "notes/a.md"}});
    let prompt = json!({"hook_event_name": "PermissionRequest", "tool_input": {"command": "ls"}});
    for (file, agent, call, expected) in [
        (".claude/settings.json", "claude", &plan, "deny"),
        ("~/.claude/settings.json", "claude", &plan, "deny"),
        (".codex/rules/a.rules", "codex", &prompt, "silent"),
        (".tollgate/a.policy", "claude", &plan, "blocked"),
    ] {
        for kind in ["fifo", "device", "huge"] {
            let scratch = Scratch::new("");
            let path = scratch.write(file, "").path(file);
            if kind == "huge" {
                std::fs::File::create(&path).unwrap().set_len(1 << 36).unwrap();
            } else if kind == "fifo" {
                std::fs::remove_file(&path).unwrap();
                assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
            } else {
                std::fs::remove_file(&path).unwrap();
                std::os::unix::fs::symlink("/dev/zero", &path).unwrap();
            }
            assert_eq!(scratch.hook(agent, call.clone()).decision(), expected, "{file} {kind}");
            if file.ends_with(".json") {
                scratch.run("doctor").says(1, "settings.json: it is");
            }
        }
    }
}

#[test]
fn a_message_past_the_limit_is_blocked_without_reading_on() {
    let scratch = Scratch::new("");
    for agent in ["claude", "codex", "gemini"] {
        let endless = std::fs::File::open("/dev/zero").unwrap();
        let run = crate::scratch::Run::of(scratch.command(&format!("hook {agent}")).stdin(endless));
        assert_eq!(run.says(2, "longer than 4 MiB").decision(), "blocked");
    }
    let input = json!({"file_path": "big.txt", "content": "x".repeat(4_000_000)});
    assert_eq!(scratch.call("claude --mode bypass", "Write", input), "allow");
}

#[test]
fn a_message_in_another_agents_names_is_blocked() {
    let scratch = Scratch::new("");
    for (agent, tool, input) in [
        ("claude", "Grep", json!({"pattern": "x", "paths": ["~"]})),
        ("claude", "Glob", json!({"pattern": "*", "dir_path": "/"})),
        ("claude", "Read", json!({"path": "x"})),
        ("claude", "Bash", json!({"command": "cat id_rsa", "workdir": "~/.ssh"})),
        ("claude", "run_shell_command", json!({"command": "ls"})),
        ("claude", "apply_patch", json!({"command": "x"})),
        ("codex", "Bash", json!({"command": "ls", "directory": "/"})),
        ("codex", "Write", json!({"file_path": "x"})),
        ("gemini", "run_shell_command", json!({"command": "ls", "directory": "/"})),
        ("gemini", "grep_search", json!({"pattern": "x", "paths": "/"})),
        ("gemini", "Bash", json!({"command": "ls"})),
    ] {
        assert_eq!(
            scratch.call(&format!("{agent} --mode bypass"), tool, input.clone()),
            "blocked",
            "{agent} {tool} {input}"
        );
    }
    // Copilot CLI's name for `mcp__notes__make_note`.
    let copilot = json!({"hook_event_name": "PreToolUse", "timestamp": "2026-12-29T15:21:13.679Z",
        "cwd": scratch.project, "tool_name": "notes-make_note", "tool_input": {}});
    assert_eq!(scratch.pipe("hook claude", copilot.to_string()).decision(), "blocked");
    let usual =
        json!({"pattern": "x", "output_mode": "content", "-n": true, "type": "rust", "new_option": "x"});
    assert_eq!(scratch.call("claude", "Grep", usual), "allow");
}
