use serde_json::json;

use crate::scratch::Scratch;

const SETTINGS: &str = "~/.qwen/settings.json";

fn before_prompt(scratch: &Scratch, mode: &str, command: &str) -> String {
    let input = json!({"command": command});
    let call = json!({"hook_event_name": "PermissionRequest", "permission_mode": mode, "tool_input": input});
    scratch.hook("qwen", call).decision()
}

#[test]
fn every_tool_and_spelling_that_reaches_a_fence_is_denied() {
    let scratch = Scratch::new("fence \"./secrets\", \"./my notes\"");
    scratch.write("secrets/key.txt", "");
    for (tool, input) in [
        ("run_shell_command", json!({"command": "cat ../secrets/key.txt", "directory": scratch.path("sub")})),
        ("monitor", json!({"command": "tail -f secrets/key.txt"})),
        ("monitor", json!({"command": "make", "directory": scratch.path("secrets")})),
        ("tool_call", json!({"name": "monitor", "arguments": {"command": "cat secrets/key.txt"}})),
        ("read_file", json!({"file_path": " secrets/key.txt "})),
        ("read_file", json!({"file_path": r"my\ notes/a"})),
        ("zoom_image", json!({"file_path": "secrets/a.png"})),
        ("artifact", json!({"file_path": "secrets/key.txt"})),
        ("omni_ocr_image", json!({"inputPath": "secrets/a.png"})),
        ("omni_clip_image", json!({"inputPath": "a.png", "outputDir": "secrets"})),
        ("lsp", json!({"operation": "hover", "filePath": "secrets/key.txt"})),
        ("notebook_edit", json!({"notebook_path": "secrets/a.ipynb"})),
        ("list_directory", json!({"path": "~/project/secrets"})),
        ("grep_search", json!({"pattern": "x", "path": r"~\project\secrets"})),
        ("grep_search", json!({"pattern": "x", "glob": "sec*"})),
        ("grep_search", json!({"pattern": "x", "glob": "**/*.txt"})),
        ("glob", json!({"pattern": "../secrets/*", "path": "sub"})),
    ] {
        let run = scratch.hook("qwen", json!({"tool_name": tool, "tool_input": input}));
        assert_eq!(run.says(0, "mine.policy").decision(), "deny", "{tool} {input}");
    }
    for (tool, input, expected) in [
        ("grep_search", json!({"pattern": "x", "glob": "sub/**/*.rs"}), "allow"),
        ("grep_search", json!({"pattern": "x", "path": "sub", "glob": "../*.txt"}), "blocked"),
        ("lsp", json!({"filePath": "file:///etc/hosts"}), "blocked"),
        ("run_shell_command", json!({"command": "ls", "dir_path": "secrets"}), "blocked"),
        ("todo_write", json!({}), "silent"),
    ] {
        assert_eq!(scratch.call("qwen", tool, input.clone()), expected, "{tool} {input}");
    }
}

#[test]
fn a_subagents_call_must_pass_in_every_worktree() {
    let scratch = Scratch::new("fence \"./secrets\"");
    scratch.write("secrets/key.txt", "").add_worktree(".qwen/worktrees/it's");
    for (tool, input, expected) in [
        ("run_shell_command", json!({"command": "cat ../../../secrets/key.txt"}), "deny"),
        ("grep_search", json!({"pattern": "x", "path": "../../../secrets"}), "deny"),
        ("run_shell_command", json!({"command": "git status; touch sub/a"}), "allow"),
        ("write_file", json!({"file_path": "sub/a"}), "allow"),
    ] {
        let mut call = json!({"permission_mode": "yolo", "tool_name": tool, "tool_input": input});
        assert_ne!(scratch.hook("qwen", call.clone()).decision(), "deny", "{call}");
        call["agent_id"] = "general-purpose-call_0".into();
        assert_eq!(scratch.hook("qwen", call.clone()).decision(), expected, "{call}");
    }
}

#[test]
fn only_a_proof_or_a_rule_answers_its_prompt() {
    let scratch = Scratch::new("allow run make\nask run git push\ndeny run git rebase");
    for mode in ["default", "auto-edit", "auto", "yolo"] {
        let answers = ["git status", "make", "touch x", "git push", "git rebase"];
        let answers = answers.map(|command| before_prompt(&scratch, mode, command));
        assert_eq!(answers, ["allow", "allow", "silent", "silent", "deny"], "{mode}");
    }
}

#[test]
fn an_allow_leaves_the_prompts_of_the_users_ask_rules() {
    let scratch = Scratch::new("");
    for (rule, expected) in [
        ("Bash(npm publish *)", "allow"),
        ("Bash(git log *)", "silent"),
        ("Bash(git:*)", "silent"),
        ("Bash(* log)", "silent"),
        ("Bash", "silent"),
        ("Read(./sub/**)", "silent"),
    ] {
        scratch.write(".qwen/settings.json", json!({"permissions": {"ask": [rule]}}).to_string());
        assert_eq!(before_prompt(&scratch, "default", "g'i't log"), expected, "{rule}");
    }
    scratch.write(".qwen/settings.json", "{");
    assert_eq!(before_prompt(&scratch, "default", "git log"), "silent");
}

#[test]
fn plan_mode_saves_memory_and_nothing_else() {
    let scratch = Scratch::new("");
    for (file, expected) in [
        ("~/.qwen/memories/a.md", "silent"),
        ("~/.qwen/projects/other/memory/a.md", "deny"),
        ("a.md", "deny"),
    ] {
        let input = json!({"file_path": scratch.path(file)});
        let call = json!({"permission_mode": "plan", "tool_name": "write_file", "tool_input": input});
        assert_eq!(scratch.hook("qwen", call).decision(), expected, "{file}");
    }
}

#[test]
fn doctor_finds_what_switches_the_hook_off() {
    let installed = || {
        let scratch = Scratch::new("");
        scratch.run("install qwen").says(0, "registered");
        scratch
    };
    for (file, text, said) in [
        (".qwen/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        (".qwen/settings.json", r#"{"env": {"QWEN_CODE_SIMPLE": "1"}}"#, "QWEN_CODE_SIMPLE"),
        (".env", "QWEN_CODE_SAFE_MODE=true", "QWEN_CODE_SAFE_MODE"),
    ] {
        installed().write(file, text).run("doctor").says(1, said);
    }
    let scratch = installed();
    scratch.write(".env", "QWEN_CODE_SAFE_MODE=0\nSHELLOPTS=noexec").run("doctor").says(0, "ok:");
    let sandboxed = scratch.read(SETTINGS).replacen('{', r#"{"tools": {"executionSandbox": {}},"#, 1);
    scratch.write(SETTINGS, sandboxed).run("doctor").says(1, "tools.executionSandbox");
}
