//! A hook that only judges and logs.

use serde_json::{Value, json};

use crate::scratch::{RECORDED, Run, Scratch};

const SHADOW: &str = "--shadow --audit ../log.jsonl";

fn logged(scratch: &Scratch) -> Vec<Value> {
    scratch.read("~/log.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_silent(run: Run) {
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, "", ""));
}

#[test]
fn every_recorded_call_is_logged_and_gets_no_answer() {
    let scratch = Scratch::new("deny read\ndeny write\ndeny network\ndeny tool\ndeny run '*'");
    let names = std::fs::read_dir(RECORDED).unwrap().map(|entry| entry.unwrap().file_name());
    let names: Vec<_> =
        names.filter_map(|name| name.into_string().ok()).filter(|name| name.ends_with(".json")).collect();
    for name in &names {
        let agent = name.split('-').next().unwrap();
        assert_silent(scratch.pipe(&format!("hook {agent} {SHADOW}"), scratch.recorded(name)));
    }
    let lines = logged(&scratch);
    assert!(lines.iter().filter(|line| line["decision"] == "deny" && line["ground"] == "rule").count() >= 28);
    assert!(lines.iter().all(|line| line["shadow"] == true));
}

#[test]
fn it_neither_allows_nor_files_a_call_for_approval() {
    let scratch = Scratch::new("ask run git push");
    for command in ["ls", "git push"] {
        assert_silent(scratch.shell(&format!("gemini {SHADOW}"), command));
    }
    let lines = logged(&scratch);
    assert_eq!([&lines[0]["decision"], &lines[1]["decision"]], ["allow", "ask"]);
    let tickets = scratch.path("~/.local/state/tollgate/waiting.ron");
    assert!(!tickets.exists());
    assert_eq!(scratch.shell("gemini", "git push").decision(), "deny");
    assert!(tickets.exists());
}

#[test]
fn a_failure_is_logged_as_the_denial_that_it_would_have_been() {
    let scratch = Scratch::new("alow read");
    let hook = format!("hook claude {SHADOW}");
    assert_silent(scratch.shell(&format!("codex {SHADOW}"), "deployctl --key hunter2"));
    assert_silent(scratch.pipe(&hook, "{"));
    assert_silent(scratch.pipe(&hook, " ".repeat(5 << 20)));
    scratch.set_policy("");
    assert_silent(scratch.shell(&format!("claude {SHADOW} --mode nope"), "ls"));
    assert_silent(scratch.shell("claude --shadow --audit sub/readme.txt/log", "ls"));
    let lines = logged(&scratch);
    assert_eq!(lines.len(), 4);
    for (line, cause) in lines.iter().zip(["mine.policy:1", "cannot be read", "4 MiB", "nope"]) {
        assert_eq!(json!([line["decision"], line["ground"], line["shadow"]]), json!(["deny", "error", true]));
        assert!(line["message"].as_str().unwrap().contains(cause), "{line}");
    }
    assert!(!scratch.read("~/log.jsonl").contains("hunter2"));
}

#[test]
fn it_needs_a_log_and_cannot_confine() {
    let scratch = Scratch::new("");
    scratch.shell("claude --shadow", "ls").says(2, "--audit");
    scratch.shell(&format!("claude {SHADOW} --confine --state-dir /"), "ls").says(2, "cannot be used with");
}

#[test]
fn an_enforcing_hook_logs_a_rule_on_trial_and_does_not_follow_it() {
    let scratch = Scratch::new("trial deny run ls because 'try it'");
    // The second call finds the policy in the cache.
    for command in ["pwd", "ls"] {
        assert_eq!(scratch.shell("claude --audit ../log.jsonl", command).decision(), "allow");
    }
    let file = scratch.path("~/.config/tollgate/mine.policy");
    let rule = json!({"file": file, "line": 1, "text": "trial deny run ls", "because": "try it"});
    let said =
        logged(&scratch).into_iter().map(|line| json!([line["decision"], line["shadow"], line["trial"]]));
    assert_eq!(
        Vec::from_iter(said),
        [json!(["allow", false, null]), json!(["allow", false, {"decision": "deny", "rule": rule}])]
    );
}

#[test]
fn an_installed_shadow_does_not_fail_closed_and_never_replaces_an_enforcing_hook() {
    for (agent, file) in [
        ("claude", "~/.claude/settings.json"),
        ("codex", "~/.codex/hooks.json"),
        ("gemini", "~/.gemini/settings.json"),
        ("copilot", "~/.copilot/hooks/tollgate.json"),
        ("cursor", "~/.cursor/hooks.json"),
        ("opencode", "~/.config/opencode/plugins/tollgate.js"),
        ("pi", "~/.pi/agent/extensions/tollgate.js"),
        ("qwen", "~/.qwen/settings.json"),
    ] {
        let (scratch, shadow) = (Scratch::new(""), format!("install {agent} {SHADOW}"));
        scratch.run(&format!("install {agent} --shadow")).says(2, "--audit");
        scratch.run(&shadow).says(0, " --shadow ");
        scratch.run(&shadow).says(0, "registered already");
        assert!(["onFailure", "failClosed", "exit 2"].iter().all(|it| !scratch.read(file).contains(it)));
        let report = scratch.run("doctor").stdout;
        assert!(report.contains("only a shadow") && !report.contains("when it fails"), "{report}");

        scratch.run(&format!("install {agent}")).says(0, "registered `");
        let enforcing = scratch.read(file);
        assert!(!scratch.run("doctor").stdout.contains("shadow"));
        scratch.run(&shadow).says(2, &format!("tollgate uninstall {agent}"));
        assert_eq!(scratch.read(file), enforcing);
    }
}

#[test]
fn a_hook_that_is_left_only_in_geminis_extension_is_not_replaced_either() {
    let scratch = Scratch::new("");
    scratch.run("install gemini").says(0, "registered");
    scratch
        .write("~/.gemini/settings.json", "{}")
        .run(&format!("install gemini {SHADOW}"))
        .says(2, "hooks.json");
}

#[test]
fn doctor_finds_a_shadow_that_judges_nothing_or_would_block() {
    let scratch = Scratch::new("");
    scratch.run(&format!("install claude {SHADOW}")).says(0, "registered");
    scratch.run("doctor").says(0, "only a shadow");
    scratch.set_policy("alow read");
    scratch.run("doctor").says(1, "no call is judged: ");
    scratch.set_policy("");
    let blocking = scratch
        .read("~/.claude/settings.json")
        .replace("\"timeout\"", "\"onFailure\": \"block\", \"timeout\"");
    scratch.write("~/.claude/settings.json", blocking).run("doctor").says(1, "and yet blocks");
}
