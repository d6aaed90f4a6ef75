use serde_json::{Value, json};

use crate::scratch::Scratch;

fn patch(body: &str) -> Value {
    json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch\n")})
}

#[test]
fn each_file_of_a_patch_is_judged() {
    for file in ["new.txt", "a.txt", "b.txt", "old.txt"] {
        let scratch = Scratch::new(&format!("deny write \"./{file}\""));
        let run = scratch.pipe("hook codex", scratch.recorded("codex-pretooluse-apply-patch.json"));
        assert_eq!(run.says(0, file).decision(), "deny");
    }
}

#[test]
fn an_ask_rule_on_one_file_outweighs_the_mode_on_the_others() {
    let scratch = Scratch::new(r#"ask write "./b""#);
    let files = patch("*** Add File: a\n+x\n*** Add File: b\n+x\n*** Add File: c\n+x");
    assert_eq!(scratch.call("codex", "apply_patch", files), "deny");
}

#[test]
fn an_unreadable_patch_blocks() {
    assert_eq!(Scratch::new("").call("codex", "apply_patch", patch("*** Link File: a")), "blocked");
}

#[test]
fn bypass_is_never_inferred() {
    let scratch = Scratch::new("mode default { deny run touch }");
    let call = |event, command| {
        let fields = json!({"hook_event_name": event, "permission_mode": "bypassPermissions", "tool_input": {"command": command}});
        scratch.hook("codex", fields).decision()
    };
    assert_eq!(call("PermissionRequest", "rm x"), "silent");
    assert_eq!(call("PreToolUse", "touch x"), "deny");
}

#[test]
fn a_prompt_is_answered_or_left_to_the_owner() {
    let scratch = Scratch::new("allow run cargo test\nask run git push");
    let call = |command| {
        scratch.hook(
            "codex",
            json!({"hook_event_name": "PermissionRequest", "tool_input": {"command": command}}),
        )
    };
    let allow = json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}});
    assert_eq!(call("cargo test").json(), allow);
    assert_eq!(call("git push").decision(), "silent");
}

#[test]
fn the_commands_folder_does_not_choose_the_workspace() {
    let scratch = Scratch::new(r#"fence "./secrets""#);
    scratch.write("~/other/.git/HEAD", "");
    let call = |cwd, command| {
        let fields =
            json!({"cwd": scratch.path(cwd), "transcript_path": null, "tool_input": {"command": command}});
        scratch.hook("codex", fields).decision()
    };
    assert_eq!(call("sub", "cat ../secrets/key"), "deny");
    assert_eq!(call("~/other", "cat ../project/secrets/key"), "deny");
    assert_eq!(call("secrets", "make"), "deny");
    assert_eq!(call("sub", "make"), "silent");
}

#[test]
fn a_relative_patch_in_another_folder_is_not_left_to_a_prompt_that_misplaces_it() {
    let scratch = Scratch::new("");
    let call = |file: &str| {
        let input = patch(&format!("*** Add File: {file}\n+x"));
        let (cwd, project) = (scratch.path("~/"), scratch.path(""));
        scratch.hook(
            "codex",
            json!({"cwd": cwd, "workspace_cwd": project, "tool_name": "apply_patch", "tool_input": input}),
        )
    };
    assert_eq!(call("x").says(0, "absolute paths").decision(), "deny");
    assert_eq!(call("/x").decision(), "silent");
}

#[test]
fn images_and_typed_text_meet_fences() {
    let scratch = Scratch::new("");
    assert_eq!(scratch.call("codex", "view_image", json!({"path": "../.ssh/id.png"})), "deny");
    assert_eq!(scratch.call("codex", "write_stdin", json!({"chars": "cat ~/.ss?/../.ssh/id_rsa\n"})), "deny");
    assert_eq!(scratch.call("codex --mode plan", "update_plan", json!({})), "silent");
}

#[test]
fn a_restriction_or_spec_holds_for_an_mcp_tool_whose_name_codex_has_respelled() {
    let scratch = Scratch::new("");
    for (policy, expected) in [
        ("deny tool 'mcp__my-notes__*'", "deny"),
        ("ask tool 'mcp__my-notes__make-a.note'", "deny"),
        ("deny tool '*__make-a*' when path is 'secrets/*'", "deny"),
        ("deny write './secrets'\ntool 'mcp__my-notes__make_a_note' { does write path }", "deny"),
        ("deny tool 'mcp__my-notes__*' when path is 'open/*'", "silent"),
        ("deny tool 'mcp__my-notes__drop', 'mcp__my-other__*'", "silent"),
    ] {
        scratch.set_policy(policy);
        let decision = scratch.call("codex", "mcp__my_notes__make_a_note", json!({"path": "secrets/a"}));
        assert_eq!(decision, expected, "{policy}");
    }
}
