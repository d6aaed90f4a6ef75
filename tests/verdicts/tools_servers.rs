//! The built-in specs of MCP servers, bound to a name.

use tollgate::Decision::{Allow, Ask, Deny};

use crate::home::{FENCED, Home};

fn bound(server: &str, rules: &str) -> Home {
    Home::new(&format!("{FENCED}server s is {server}\n{rules}"))
}

#[test]
fn nothing_is_bound_until_a_line_says_so() {
    Home::new("").calls("default", "mcp__github__get_me", Ask, &["{}"]);
    let home = Home::new("server 'my-git.hub', b is github");
    for server in ["my-git.hub", "my-git_hub", "my_git_hub", "b"] {
        home.calls("plan", &format!("mcp__{server}__get_me"), Allow, &["{}"]);
    }
    home.calls("default", "mcp__b__unheard_of", Ask, &["{}"]);
}

#[test]
fn a_layer_s_own_definitions_win() {
    bound("github", "tool mcp__s__get_me { does change }").calls("plan", "mcp__s__get_me", Deny, &["{}"]);
    bound("github", "server github { tool mine {} }").calls("plan", "mcp__s__mine", Allow, &["{}"]).calls(
        "plan",
        "mcp__s__get_me",
        Deny,
        &["{}"],
    );
}

#[test]
fn filesystem() {
    bound("filesystem", "")
        .calls("plan", "mcp__s__read_text_file", Allow, &[r#"{"path": "PROJECT/README.md", "head": 1}"#])
        .calls("bypass", "mcp__s__read_text_file", Ask, &[r#"{"path": "config"}"#])
        .calls(
            "bypass",
            "mcp__s__read_multiple_files",
            Deny,
            &[r#"{"paths": ["PROJECT/file1", "~/.ssh/config"]}"#],
        )
        .calls("plan", "mcp__s__directory_tree", Allow, &[r#"{"path": "PROJECT"}"#])
        .calls("plan", "mcp__s__edit_file", Allow, &[r#"{"path": "PROJECT/file1", "dryRun": true}"#])
        .calls(
            "plan",
            "mcp__s__edit_file",
            Deny,
            &[r#"{"path": "PROJECT/file1"}"#, r#"{"path": "PROJECT/file1", "dryRun": false}"#],
        )
        .calls(
            "accept_edits",
            "mcp__s__move_file",
            Allow,
            &[r#"{"source": "PROJECT/file1", "destination": "PROJECT/b"}"#],
        )
        .calls("bypass", "mcp__s__move_file", Deny, &[r#"{"source": "PROJECT", "destination": "/tmp/b"}"#]);
}

#[test]
fn git() {
    let home = bound("git", "deny run git checkout main\nallow run git commit");
    home.commit_all_but(".env\nsecrets/\ndocs/keys\n");
    let input = r#"{"repo_path": "PROJECT", "target": "main", "revision": "HEAD", "message": "-a b", "files": ["file1"], "branch_name": "x"}"#;
    for tool in ["status", "diff_unstaged", "diff_staged", "diff", "log", "show", "branch"] {
        home.calls("plan", &format!("mcp__s__git_{tool}"), Allow, &[input]);
    }
    for tool in ["add", "reset", "create_branch", "checkout"] {
        let tool = format!("mcp__s__git_{tool}");
        home.calls("plan", &tool, Deny, &[input]).calls("bypass", &tool, Allow, &[input]);
    }
    home.calls("default", "mcp__s__git_commit", Allow, &[input])
        .calls("bypass", "mcp__s__git_checkout", Deny, &[r#"{"repo_path": ".", "branch_name": "main"}"#])
        .calls(
            "bypass",
            "mcp__s__git_show",
            Deny,
            &[r#"{"repo_path": ".", "revision": "HEAD:secrets/token.txt"}"#],
        );
}

#[test]
fn github() {
    bound("github", "allow tool mcp__s__add_issue_comment when owner is acme")
        .calls("plan", "mcp__s__list_issues", Allow, &["{}"])
        .calls("plan", "mcp__s__get_secret_scanning_alert", Deny, &["{}"])
        .calls("default", "mcp__s__add_issue_comment", Allow, &[r#"{"owner": "acme"}"#])
        .calls("default", "mcp__s__add_issue_comment", Ask, &[r#"{"owner": "other"}"#])
        .calls("bypass", "mcp__s__create_gist", Allow, &["{}", r#"{"public": false}"#])
        .calls("bypass", "mcp__s__create_gist", Ask, &[r#"{"public": true}"#])
        .calls("bypass", "mcp__s__create_repository", Allow, &[r#"{"private": true}"#])
        .calls("bypass", "mcp__s__create_repository", Ask, &["{}", r#"{"private": "no"}"#])
        .calls("bypass", "mcp__s__label_write", Allow, &[r#"{"method": "create"}"#])
        .calls("bypass", "mcp__s__label_write", Ask, &[r#"{"method": "delete"}"#, r#"{"method": "DELETE"}"#])
        .calls("bypass", "mcp__s__delete_repository", Ask, &["{}"]);
}

#[test]
fn databases() {
    bound("postgres", "").calls("plan", "mcp__s__query", Allow, &[r#"{"sql": "select * from t"}"#]).calls(
        "bypass",
        "mcp__s__query",
        Ask,
        &[r#"{"sql": "commit; drop table t"}"#],
    );
    bound("sqlite", "").calls("plan", "mcp__s__read_query", Allow, &[r#"{"query": "select 1"}"#]).calls(
        "plan",
        "mcp__s__write_query",
        Deny,
        &[r#"{"query": "insert into t values (1)"}"#],
    );
}

#[test]
fn fetching_and_browsing() {
    for (server, tool) in
        [("fetch", "fetch"), ("playwright", "browser_navigate"), ("puppeteer", "puppeteer_navigate")]
    {
        bound(server, "allow network a.test\ndeny network '169.254.0.0/16'")
            .calls("default", &format!("mcp__s__{tool}"), Allow, &[r#"{"url": "https://a.test/"}"#])
            .calls(
                "bypass",
                &format!("mcp__s__{tool}"),
                Deny,
                &[r#"{"url": "http://0xa9fe0001/"}"#, r#"{"url": "file://PROJECT/.env"}"#],
            );
    }
    bound("playwright", "allow tool 'mcp__s__*'")
        .calls("bypass", "mcp__s__browser_navigate", Ask, &[r#"{"url": "View-Source:https://b.test/"}"#])
        .calls("default", "mcp__s__browser_click", Allow, &["{}"])
        .calls("default", "mcp__s__browser_take_screenshot", Allow, &["{}"])
        .calls("default", "mcp__s__browser_take_screenshot", Ask, &[r#"{"filename": "src/main.rs"}"#])
        .calls("default", "mcp__s__browser_run_code_unsafe", Ask, &["{}"])
        .calls("bypass", "mcp__s__browser_file_upload", Deny, &[r#"{"paths": ["PROJECT/.env"]}"#]);
}
