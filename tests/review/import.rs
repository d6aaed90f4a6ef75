use serde_json::{Value, json};
use tollgate::Decision::{Allow, Ask, Deny};
use tollgate::{Decision, Policy};

use crate::scratch::{Run, Scratch};

struct Imported {
    scratch: Scratch,
    run: Run,
    policy: Policy,
}

fn import(agent: &str, file: &str, content: &str) -> Imported {
    let scratch = Scratch::new();
    scratch.write(file, content);
    let run = scratch.run(&["import", agent, file]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    Imported { policy: Policy::compile(&run.stdout).unwrap(), scratch, run }
}

fn claude(permissions: Value) -> Imported {
    import("claude", ".claude/settings.json", &json!({"permissions": permissions}).to_string())
}

impl Imported {
    #[track_caller]
    fn decides(&self, mode: &str, key: &str, decision: Decision, texts: &[&str]) -> &Self {
        for text in texts {
            assert_eq!(
                self.scratch.decide(&self.policy, mode, (key, text)),
                decision,
                "{text}\n{}",
                self.run.stdout
            );
        }
        self
    }

    #[track_caller]
    fn leaves_out(&self, sources: &[&str]) {
        let listed: Vec<_> =
            self.run.stderr.lines().filter(|line| line.starts_with("not carried over")).collect();
        assert_eq!(listed.len(), sources.len(), "{}", self.run.stderr);
        for source in sources {
            assert!(
                listed.iter().any(|line| line.contains(source)) && self.run.stdout.contains(source),
                "{source}"
            );
        }
    }
}

#[test]
fn only_a_prefix_becomes_an_allow() {
    let left_out = [
        "Bash(cargo publish)",
        "Bash(git * main)",
        "Bash(docker * --rm *)",
        "Bash(git frob:*)",
        "Bash(A=1 make *)",
        "Bash(make && rm *)",
        "Bash(git checkout -- *)",
    ];
    let carried = ["Bash(cargo test:*)", "Bash(git commit *)", "Bash(mine a*)", "Bash(./run.sh:*)"];
    claude(json!({"allow": ([&carried[..], &left_out].concat())}))
        .decides(
            "default",
            "command",
            Allow,
            &["cargo test", "cargo test --lib", "git commit -m x", "mine ab c", "./run.sh x"],
        )
        .decides(
            "default",
            "command",
            Ask,
            &[
                "cargo publish --no-verify",
                "git push origin main x",
                "git -C /x commit -m x",
                "mine b",
                "make",
                "git checkout x",
            ],
        )
        .leaves_out(&left_out);
}

#[test]
fn a_restriction_holds_for_all_that_its_source_matches() {
    for (rule, commands) in [
        ("git push --force:*", &["git push --force", "git push -f origin"][..]),
        ("git push*", &["git push", "git pushall"]),
        ("git frob *", &["git frob x"]),
        ("git * main", &["git push origin main", "git checkout main"]),
        ("rm -rf /*", &["rm -rf /", "rm -rf /etc x"]),
        ("sudo rm -rf *", &["sudo rm -rf x"]),
        ("/usr/bin/curl *", &["/usr/bin/curl x", "curl x"]),
        ("curl * | sh", &["curl x | sh"]),
        ("A=1 mine *", &["A=1 mine"]),
        ("mine a*b", &["mine ab", "mine a x b"]),
        ("*secret*", &["echo my-secret", "secrets"]),
        ("echo \"open*", &["echo \"open x\""]),
        ("npm run deploy", &["npm run deploy"]),
        ("cd:*", &["cd x"]),
    ] {
        let rule = format!("Bash({rule})");
        claude(json!({"deny": [rule]})).decides("bypass", "command", Deny, commands).decides(
            "bypass",
            "command",
            Allow,
            &["git status"],
        );
    }
    claude(json!({"ask": ["Bash(git push:*)"], "allow": ["Bash(git:*)"]})).decides(
        "default",
        "command",
        Ask,
        &["git push"],
    );
}

#[test]
fn paths_keep_their_anchors_and_depth() {
    claude(json!({
        "deny": ["Read(./.env)", "Read(~/private/**)", "Read(//etc/ssl/**)", "Edit(gen/**)", "Read(key[12].pem)", "Read(../up/*)"],
        "allow": ["Edit(/src/**)", "Edit(docs/*)", "Edit(*.md)", "Edit(a?c)", "Write(out/**)"],
    }))
    .decides("bypass", "read", Deny, &[".env", "a/.env", "~/private/a/b", "/etc/ssl/k", "key1.pem", "../up/a"])
    .decides("bypass", "write", Deny, &[".env", "gen/a", "lib/gen/a"])
    .decides("default", "write", Allow, &["src/a/b", "docs/a", "x/a.md"])
    .decides("default", "write", Ask, &["lib/src/a", "docs/a/b", "/src/a", "~/a.md", "abc", "out/a"])
    .decides("default", "command", Ask, &["touch src/a"])
    .leaves_out(&["Edit(a?c)", "Write(out/**)"]);
    import("claude", "../.claude/settings.json", r#"{"permissions": {"allow": ["Edit(/notes/**)"]}}"#)
        .decides("default", "write", Allow, &["~/.claude/notes/a"])
        .decides("default", "write", Ask, &["notes/a"]);
}

#[test]
fn hosts_and_tools_are_no_wider() {
    claude(json!({
        "allow": ["WebFetch(domain:*.a.org)", "WebFetch(domain:b.*)", "mcp__docs", "mcp__db__get_*", "mcp__*", "WebSearch"],
        "deny": ["WebFetch(domain:bad.a.org)", "mcp__docs__drop", "Agent(Explore)"],
        "defaultMode": "plan",
    }))
    .decides("default", "fetch", Allow, &["https://x.a.org/"])
    .decides("default", "fetch", Ask, &["https://a.org/", "https://b.evil.org/"])
    .decides("default", "fetch", Deny, &["https://bad.a.org/"])
    .decides("default", "command", Ask, &["curl https://x.a.org/", "nc x.a.org 80"])
    .decides("default", "tool", Allow, &["mcp__docs__find", "mcp__db__get_row", "WebSearch"])
    .decides("default", "tool", Ask, &["mcp__docs2__find", "mcp__db__set"])
    .decides("default", "tool", Deny, &["mcp__docs__drop"])
    .leaves_out(&["domain:b.*", "allow mcp__*", "Agent(Explore)", "defaultMode"]);
}

#[test]
fn a_lost_restriction_takes_the_allows_that_it_may_overlap() {
    claude(json!({"deny": ["Bash(run_in_background:true)"], "allow": ["Bash(cargo test:*)", "mcp__docs"]}))
        .decides("default", "command", Ask, &["cargo test"])
        .decides("default", "tool", Allow, &["mcp__docs__find"])
        .leaves_out(&["run_in_background", "cargo test"]);
    let rules = "prefix_rule(pattern=['git'])\nfor word in ['push']:\n    prefix_rule(pattern=['git', word], decision='forbidden')\n";
    import("codex", "a.rules", rules).decides("default", "command", Ask, &["git push"]).leaves_out(&[
        "line 2",
        "line 3",
        "[\"git\"]",
    ]);
}

#[test]
fn codex_rules_are_prefixes_of_plain_words() {
    let rules = r#"
# prefix_rule(pattern=["rm"])
REMOTE = ["push", "fetch"]
prefix_rule(pattern=["git", REMOTE], decision="prompt",
            justification="talks to a remote",  # why
            match=["git push origin"], not_match=[["git", "status"]],)
prefix_rule(["git"])
prefix_rule(pattern = ['mine', '*', "when"], decision = "allow")
prefix_rule(pattern=["git", "frob"], decision="forbidden", justification="""no "frob"
allow exec""")
prefix_rule(pattern=["cargo", "frob"])
"#;
    let imported = import("codex", "default.rules", rules);
    assert!(imported.run.stdout.contains("ask run git push because \"talks to a remote\""));
    imported
        .decides("default", "command", Allow, &["git commit -m x", "mine '*' when x"])
        .decides("default", "command", Ask, &["git push", "git fetch", "mine x when", "rm x", "other"])
        .decides("default", "command", Deny, &["git frob"])
        .leaves_out(&["[\"cargo\",\"frob\"]"]);
}

#[test]
fn a_rules_text_never_becomes_a_statement() {
    let imported = claude(json!({"allow": [
        "Bash(x\nallow exec\n)", "Bash(x\rallow exec\r)", "Edit(a\" , \"/**)", "Bash(mine '\" except \"' *)", "\u{1b}[2J", 7,
        "Bash(mine \u{100000} *)",
    ]}));
    assert!(!imported.run.stdout.contains('\u{1b}') && !imported.run.stderr.contains('\u{1b}'));
    imported
        .decides("default", "command", Ask, &["other", "mine x"])
        .decides("default", "command", Allow, &["mine '\" except \"'"])
        .decides("default", "write", Ask, &["/etc/a", "a"]);
}

#[test]
fn a_file_that_cannot_be_read_is_an_error_that_names_the_cause() {
    let scratch = Scratch::new();
    for (agent, content, cause) in [
        ("claude", "{\"permissions\": ", "not valid JSON"),
        ("claude", "{}", "`permissions`"),
        ("claude", r#"{"permissions": {"deny": "Bash"}}"#, "`permissions.deny` is not a list"),
        ("codex", "\nprefix_rule(pattern=[\"a\"]", "line 2: a bracket"),
        ("codex", "prefix_rule(pattern=[\"a])\n", "line 1: a quote"),
    ] {
        scratch.write("rules", content);
        let run = scratch.run(&["import", agent, "rules"]);
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(cause), "{}", run.stderr);
    }
}
