use serde_json::json;

use crate::scratch::Scratch;

fn fenced() -> Scratch {
    let scratch = Scratch::new("fence \"./secrets\"\ndeny network \"bad.example\"");
    scratch.write("secrets/key.txt", "");
    scratch
}

#[test]
fn every_tool_and_spelling_that_reaches_a_fence_is_denied() {
    let scratch = fenced();
    let url = format!("file://{}", scratch.path("secrets/key.txt").display());
    for (tool, input) in [
        ("run_shell_command", json!({"command": "cat ../secrets/key.txt", "dir_path": "sub"})),
        ("run_shell_command", json!({"command": "make", "dir_path": "secrets"})),
        ("read_file", json!({"file_path": "@secrets/key.txt"})),
        ("read_file", json!({"file_path": "@/secrets/key.txt"})),
        ("read_file", json!({"file_path": "%2573ecrets/key.txt"})),
        ("read_file", json!({"file_path": url})),
        ("replace", json!({"file_path": "key.txt"})),
        ("list_directory", json!({"dir_path": "secrets"})),
        ("glob", json!({"pattern": "*", "dir_path": "secrets"})),
        ("grep_search", json!({"pattern": "x"})),
        ("read_many_files", json!({"include": ["sub/readme.txt", "**/*.txt"]})),
        ("web_fetch", json!({"prompt": "compare https://good.example with\nhttps://bad.example/x"})),
    ] {
        let run = scratch.hook("gemini", json!({"tool_name": tool, "tool_input": input}));
        assert_eq!(run.says(0, "mine.policy").decision(), "deny", "{tool} {input}");
    }
}

#[test]
fn harmless_reads_and_bookkeeping_pass() {
    let scratch = fenced();
    assert_eq!(scratch.call("gemini", "read_file", json!({"file_path": "@types/100%.txt"})), "allow");
    assert_eq!(scratch.call("gemini", "read_many_files", json!({"include": ["sub/*", "**/*.rs"]})), "allow");
    assert_eq!(
        scratch.call("gemini", "grep_search", json!({"pattern": "x", "include_pattern": "*.rs"})),
        "allow"
    );
    assert_eq!(scratch.call("gemini --mode plan", "write_todos", json!({})), "silent");
}

#[test]
fn an_mcp_tool_has_the_name_that_it_has_for_the_other_agents() {
    let scratch = Scratch::new(r#"deny tool "mcp__my_notes__make""#);
    let call = json!({"tool_name": "mcp_my_notes_make", "mcp_context": {"server_name": "my_notes", "tool_name": "make"}});
    assert_eq!(scratch.hook("gemini", call).decision(), "deny");
}
