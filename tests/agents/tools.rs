//! The library's mapping of tool calls.

use serde_json::json;
use tollgate::AgentTools::{ClaudeCode, Codex, CopilotCli, Cursor, GeminiCli, OpenCode, Pi, QwenCode};
use tollgate::Request;

#[test]
fn each_agents_tools_become_requests() {
    let patch = "*** Begin Patch\n*** Delete File: a\n*** End Patch";
    for (agent, tool, input, requests) in [
        (ClaudeCode, "Bash", json!({"command": "ls"}), vec![Request::command("ls")]),
        (ClaudeCode, "TodoWrite", json!({}), vec![]),
        (ClaudeCode, "mcp__a__b", json!({"x": 1}), vec![Request::tool("mcp__a__b", json!({"x": 1}))]),
        (Codex, "apply_patch", json!({"command": patch}), vec![Request::Delete("/p/a".into())]),
        (GeminiCli, "write_file", json!({"file_path": "a"}), vec![Request::Create("/p/a".into())]),
        (CopilotCli, "apply_patch", json!(patch), vec![Request::Delete("/p/a".into())]),
        (CopilotCli, "a-b", json!({}), vec![Request::tool("mcp__a__b", json!({}))]),
        (QwenCode, "edit", json!({"file_path": "a"}), vec![Request::Edit("/p/a".into())]),
        (Cursor, "Delete", json!({"file_path": "a"}), vec![Request::Delete("/p/a".into())]),
        (OpenCode, "apply_patch", json!({"patchText": patch}), vec![Request::Delete("/p/a".into())]),
        (Pi, "edit", json!({"path": "a"}), vec![Request::Edit("/p/a".into())]),
    ] {
        let call = agent.requests(tool, &input, "/p").unwrap();
        assert_eq!((call.requests, call.cwd), (requests, "/p".into()), "{tool}");
    }
}

#[test]
fn a_call_can_choose_its_folder() {
    let call =
        GeminiCli.requests("run_shell_command", &json!({"command": "ls", "dir_path": "sub"}), "/p").unwrap();
    assert_eq!(call.cwd.to_str(), Some("/p/sub"));
    assert_eq!(call.requests, [Request::command("ls"), Request::List("/p/sub".into())]);
}

#[test]
fn what_the_hook_would_block_is_an_error() {
    for (agent, tool, input, cwd, cause) in [
        (ClaudeCode, "Bash", json!({}), "/p", "`command` is missing"),
        (ClaudeCode, "Bash", json!({"command": "ls"}), "p", "not an absolute path"),
        (ClaudeCode, "run_shell_command", json!({"command": "ls"}), "/p", "another agent's tool"),
        (Codex, "Bash", json!({"command": "ls", "cwd": "/etc"}), "/p", "`cwd` is no field"),
        (GeminiCli, "read_file", json!({"file_path": 1}), "/p", "not a string"),
    ] {
        let error = agent.requests(tool, &input, cwd).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
