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
fn an_allow_admits_no_more_than_its_source() {
    let left_out = [
        "Bash(git * main)",
        "Bash(docker * --rm *)",
        "Bash(git frob:*)",
        "Bash(A=1 make *)",
        "Bash(make && rm *)",
    ];
    let carried = [
        "Bash(cargo test:*)",
        "Bash(git commit *)",
        "Bash(mine a*)",
        "Bash(./run.sh:*)",
        "Bash(cargo publish)",
        "Bash(git checkout -- *)",
    ];
    claude(json!({"allow": ([&carried[..], &left_out].concat())}))
        .decides(
            "default",
            "command",
            Allow,
            &[
                "cargo test",
                "cargo test --lib",
                "git commit -m x",
                "mine ab c",
                "./run.sh x",
                "cargo publish",
                "git checkout -- a",
            ],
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
        ("git checkout -- *", &["git checkout -- a"]),
        ("git push * :*", &["git push origin :topic"]),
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
fn a_restriction_is_not_widened_to_where_it_stops_work() {
    let left_out = [
        "Bash(* | *)",
        "Bash(curl * | sh)",
        "Bash(> /dev/*)",
        "Bash(.venv/bin/*)",
        "Bash(/bin/rm *)",
        "Bash(git * *)",
        "Bash(MODE=live mine *)",
        "Bash(run_in_background:true)",
        "PowerShell(git push *)",
        "Read(../**)",
        "Read(?*)",
        "Grep",
        "NotebookEdit",
    ];
    let carried = ["Bash(python3)", "Bash(git checkout -- *)", "Read(**/*.{pem,key})", "Edit(gen.[ch])"];
    claude(json!({"deny": ([&left_out[..], &carried].concat()), "allow": ["Bash(mine:*)"]}))
        .decides("default", "command", Allow, &["ls src", "mine x"])
        .decides("bypass", "command", Allow, &["rm a", "curl a.org", "python3 x.py", "git checkout main"])
        .decides("bypass", "command", Deny, &["python3", "cat a.pem", "cat b/a.key", "touch gen.h"])
        .decides("bypass", "write", Allow, &["src/a.rs", "gen.rs"])
        .leaves_out(&left_out);
}

#[test]
fn an_allow_counts_only_if_its_command_passes() {
    let imported = claude(json!({"allow": [
        "Bash(pnpm lint)", "Bash(npx tsc --noEmit)", "Bash(node:*)", "Bash(python3 x.py -i:*)",
        "Bash(git commit -m ':*)", "Bash(uv run:*)", "Bash(git reset --hard)",
    ]}));
    let passing = ["pnpm lint", "npx tsc --noEmit", "node -e 1", "python3 x.py -i a", "git commit -m 'a b'"];
    let asked = ["pnpm lint --fix", "npx tsc", "npx tsc --noEmit -w", "python3 -i x.py", "uv run mine"];
    imported.decides("default", "command", Allow, &passing).decides("default", "command", Ask, &asked);
    let notes = &imported.run.stderr;
    assert!(notes.contains("only in part: allow Bash(uv run:*)"), "{notes}");
    assert!(notes.contains("carried over 6 of 7"), "{notes}");
}

#[test]
fn a_statement_that_is_not_understood_takes_the_allows_with_it() {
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
