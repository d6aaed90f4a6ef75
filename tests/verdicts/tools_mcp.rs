//! Specs of named tools, and rules on their arguments.

use serde_json::{Value, json};
use tollgate::Decision::{self, Allow, Ask, Deny};
use tollgate::{ArtifactForm, Policy, Request, unstable};

use crate::home::Home;

const RULES: &str = r#"
fence "./secrets", "~/.ssh"
secret "**/.env"
deny write "./.github"
deny network except "docs.example.org"
deny run git push --force
deny tool "mcp__github__*" when owner is acme and repo is "prod*"
allow tool "mcp__chat__post" when channel is [bots, "dev-*"]
"#;

const SPECS: &str = r#"
tool read { does read path }
tool write { does write path }
tool search { does read tree path or "." }
tool patch { does write edits.file under root }
tool remove { does delete tree .names }
tool fetch { does network url }
tool shell {
    enters cwd or "."
    runs shell command
}
tool spawn { runs argv }
tool query { scans sql sql }
"#;

impl Home {
    /// In an input, `PROJECT` is the workspace.
    #[track_caller]
    pub fn calls(&self, mode: &str, tool: &str, wanted: Decision, inputs: &[&str]) -> &Self {
        for input in inputs {
            let json = input.replace("PROJECT", self.path.join("project").to_str().unwrap());
            let verdict = self.decide(mode, &Request::tool(tool, serde_json::from_str(&json).unwrap()));
            assert_eq!(verdict.decision(), wanted, "{tool} {input} in {mode}: {verdict:?}");
        }
        self
    }
}

fn home() -> Home {
    Home::new(&format!("{RULES}{SPECS}"))
}

#[test]
fn path_rules_hold_for_a_tool() {
    home()
        .calls("plan", "read", Allow, &[r#"{"path": "README.md"}"#, r#"{"path": ["file1", ["notes.txt"]]}"#])
        .calls(
            "bypass",
            "read",
            Deny,
            &[r#"{"path": "build/token"}"#, r#"{"path": ["file1", "~/.ssh/config"]}"#],
        )
        .calls("bypass", "read", Ask, &[r#"{"path": ".env"}"#])
        .calls("bypass", "write", Deny, &[r#"{"path": ".github/x"}"#, r#"{"path": ["a", 1, ".github/x"]}"#])
        .calls("default", "write", Ask, &[r#"{"path": "a"}"#])
        .calls("accept_edits", "write", Allow, &[r#"{"path": "a", "content": "see ./secrets/token.txt"}"#])
        .calls("default", "search", Allow, &[r#"{"path": "src"}"#])
        .calls("bypass", "search", Deny, &["{}", r#"{"path": ""}"#, r#"{"path": null}"#, r#"{"path": "~"}"#])
        .calls("bypass", "remove", Allow, &[r#"{"names": ["src"]}"#])
        .calls("bypass", "remove", Ask, &[r#"{"names": ["~/notes"]}"#]);
}

#[test]
fn a_nested_argument_is_found_through_lists() {
    home()
        .calls("bypass", "patch", Allow, &[r#"{"root": "src", "edits": [{"file": "a"}, {"file": "b"}]}"#])
        .calls(
            "bypass",
            "patch",
            Deny,
            &[
                r#"{"root": ".", "edits": [{"file": "a"}, {"file": ".github/x"}]}"#,
                r#"{"root": ["src", ".github"], "edits": {"file": "a"}}"#,
            ],
        )
        .calls(
            "bypass",
            "patch",
            Ask,
            &[r#"{"root": ".", "edits": [{"file": "a"}, {}]}"#, r#"{"edits": {"file": "a"}}"#],
        );
}

#[test]
fn an_argument_that_is_missing_or_of_another_type_is_unknown() {
    let values = [
        "null",
        "1",
        "true",
        "[]",
        "{}",
        r#"{"a": "b"}"#,
        r#"["a", null]"#,
        r#""a\u0000b""#,
        r#""\udbc0\udc00""#,
    ];
    let home = home();
    for (tool, key) in [("write", "path"), ("fetch", "url"), ("shell", "command"), ("spawn", "argv")] {
        home.calls("bypass", tool, Ask, &["{}", "null", "[]", r#""a""#]);
        for value in values.into_iter().filter(|value| tool != "spawn" || !value.starts_with("[\"")) {
            let verdict =
                home.decide("bypass", &Request::tool(tool, json!({key: value.parse::<Value>().unwrap()})));
            assert_ne!(verdict.decision(), Allow, "{tool} {value}");
        }
    }
}

#[test]
fn a_path_counts_as_servers_tidy_it() {
    let home = home();
    home.link("project/src/deep", "../media").file("project/media/in/x").link("project/hop", "media/in");
    home.calls(
        "bypass",
        "read",
        Deny,
        &[
            r#"{"path": " secrets/token.txt\n"}"#,
            r#"{"path": "'~/.ssh/config'"}"#,
            r#"{"path": "$HOME/.ssh/config"}"#,
            r#"{"path": "file://PROJECT/%73ecrets/token.txt"}"#,
            r#"{"path": "hop/../build/token"}"#,
        ],
    );
    home.calls("bypass", "read", Ask, &[r#"{"path": "a\ufffd"}"#]);
}

#[test]
fn host_command_and_sql_rules_hold_for_a_tool() {
    home()
        .calls("bypass", "fetch", Allow, &[r#"{"url": "https://docs.example.org/a"}"#])
        .calls("bypass", "fetch", Deny, &[r#"{"url": "https://docs.example.org@other.test/"}"#])
        .calls(
            "plan",
            "shell",
            Allow,
            &[r#"{"command": "git status"}"#, r#"{"command": "ls", "cwd": "src"}"#],
        )
        .calls(
            "bypass",
            "shell",
            Deny,
            &[
                r#"{"command": "true; git push -uf"}"#,
                r#"{"command": "trap 'git push -f' EXIT"}"#,
                r#"{"command": "cat config", "cwd": "~/.ssh"}"#,
                r#"{"command": "touch x", "cwd": ["src", ".github"]}"#,
                r#"{"command": ["ls", "git push -f"]}"#,
                r#"{"command": ["cd .github", "touch x"]}"#,
                r#"{"command": ["git", "-c", "user.name=a b", "push", "-f"]}"#,
            ],
        )
        .calls("plan", "spawn", Allow, &[r#"{"argv": ["echo", "git push -f"]}"#])
        .calls("bypass", "spawn", Deny, &[r#"{"argv": ["git", "push", "-f"]}"#])
        .calls("plan", "query", Allow, &[r#"{"sql": "select 1"}"#])
        .calls(
            "bypass",
            "query",
            Ask,
            &[r#"{"sql": "drop table t"}"#, r#"{"sql": ["select 1", "truncate t"]}"#],
        );
}

#[test]
fn a_server_s_variables_are_not_the_agent_s() {
    let mut home = Home::new(&format!("{SPECS}deny run psql --host 'prod*'"));
    home.context = home.context.with_variables([("PGHOST", "dev")]);
    home.allows("bypass", &["psql -l"]).calls("bypass", "shell", Ask, &[r#"{"command": "psql -l"}"#]).calls(
        "bypass",
        "shell",
        Allow,
        &[r#"{"command": "psql -h dev -l"}"#],
    );
}

#[test]
fn what_a_tool_runs_is_never_taken_to_be_confined() {
    home().calls("confined", "shell", Ask, &[r#"{"command": "./build.sh"}"#]);
}

#[test]
fn a_restriction_needs_one_value_and_asks_in_doubt() {
    home()
        .calls(
            "bypass",
            "mcp__github__push",
            Deny,
            &[r#"{"owner": "acme", "repo": "prod-api"}"#, r#"{"owner": ["other", "acme"], "repo": "prod"}"#],
        )
        .calls(
            "bypass",
            "mcp__github__push",
            Allow,
            &[r#"{"owner": "acme", "repo": "docs"}"#, r#"{"owner": "other"}"#],
        )
        .calls(
            "bypass",
            "mcp__github__push",
            Ask,
            &[
                "{}",
                r#"{"owner": "acme"}"#,
                r#"{"owner": "ACME", "repo": "prod"}"#,
                r#"{"owner": " acme", "repo": "prod"}"#,
                r#"{"owner": 7, "repo": "prod"}"#,
                r#"{"owner": {"login": "acme"}, "repo": "prod"}"#,
            ],
        );
}

#[test]
fn a_grant_needs_every_value() {
    home()
        .calls(
            "default",
            "mcp__chat__post",
            Allow,
            &[r#"{"channel": "dev-api"}"#, r#"{"channel": ["bots", "dev-a"]}"#],
        )
        .calls(
            "default",
            "mcp__chat__post",
            Ask,
            &[
                "{}",
                r#"{"channel": "general"}"#,
                r#"{"channel": "Bots"}"#,
                r#"{"channel": []}"#,
                r#"{"channel": ["bots", "general"]}"#,
            ],
        )
        .calls("default", "mcp__chat__post", Deny, &[r#"{"channel": "bots", "file": "~/.ssh/id_rsa"}"#]);
}

#[test]
fn a_test_may_be_negated_or_about_a_boolean_or_an_integer() {
    let rules = "deny tool a when owner is not acme ignoring case\ndeny tool b when o.force is true\ndeny tool c when id is [1, 2]";
    Home::new(rules)
        .calls("bypass", "a", Allow, &[r#"{"owner": "Acme"}"#])
        .calls("bypass", "a", Deny, &[r#"{"owner": ["acme", "other"]}"#])
        .calls("bypass", "a", Ask, &["{}"])
        .calls("bypass", "b", Allow, &[r#"{"o": {"force": false}}"#])
        .calls("bypass", "b", Deny, &[r#"{"o": {"force": true}}"#, r#"{"o": {"force": "true"}}"#])
        .calls("bypass", "b", Ask, &[r#"{"o": {"force": 1}}"#, r#"{"o": {"force": "yes"}}"#])
        .calls("bypass", "c", Allow, &[r#"{"id": 3}"#])
        .calls("bypass", "c", Deny, &[r#"{"id": 2}"#])
        .calls("bypass", "c", Ask, &[r#"{"id": 2.0}"#, r#"{"id": "02"}"#]);
}

#[test]
fn a_name_restricts_a_tool_with_a_spec_but_grants_it_nothing() {
    let input = [r#"{"path": "a"}"#];
    Home::new(&format!("{SPECS}allow tool\nask tool read\ndeny tool search when path is a"))
        .calls("default", "write", Ask, &input)
        .calls("bypass", "read", Ask, &input)
        .calls("bypass", "search", Deny, &input);
}

#[test]
fn does_tool_lets_the_name_stand_for_the_change() {
    let spec = "tool post {\ndoes tool\ndoes change\ndoes write log when log\n}\n";
    Home::new(spec).calls("default", "post", Ask, &["{}"]).calls("plan", "post", Deny, &["{}"]);
    Home::new(&format!("{spec}allow tool post\nfence './secrets'"))
        .calls("default", "post", Allow, &["{}"])
        .calls("default", "post", Ask, &[r#"{"log": "a"}"#])
        .calls("default", "post", Deny, &[r#"{"attach": "secrets/token.txt"}"#]);
    Home::new(&format!("{spec}allow tool post\ndeny change")).calls("bypass", "post", Deny, &["{}"]);
}

#[test]
fn a_later_layer_cannot_talk_a_tool_out_of_earlier_rules() {
    let earlier =
        format!("{RULES}tool write {{ does write path }}\ntool drop {{ does destroy because 'drops' }}");
    let later = "tool write, drop, other, mcp__github__push {}";
    Home::with(Policy::builder().text("earlier", &earlier).text("later", later).build().unwrap())
        .calls("bypass", "write", Deny, &[r#"{"path": ".github/x"}"#])
        .calls("bypass", "drop", Ask, &["{}"])
        .calls("plan", "other", Allow, &[r#"{"a": "b"}"#])
        .calls("bypass", "other", Deny, &[r#"{"a": "secrets/token.txt"}"#])
        .calls("bypass", "mcp__github__push", Deny, &[r#"{"owner": "acme", "repo": "prod"}"#]);
}

#[test]
fn an_untrusted_layer_s_specs_are_left_out_and_its_restrictions_hold() {
    let text = "tool a {}\nserver b is github\nallow tool c when x is y\ndeny tool d when x is y";
    let home = Home::with(unstable::untrusted(Policy::builder(), text).build().unwrap());
    for (tool, wanted) in [("a", Ask), ("mcp__b__get_me", Ask), ("c", Ask), ("d", Deny)] {
        home.calls("default", tool, wanted, &[r#"{"x": "y"}"#]);
    }
}

#[test]
fn artifacts_carry_specs_and_tests() {
    let policy =
        Policy::compile(&format!("{RULES}{SPECS}server gh is github\ndeny network '10.0.0.0/8'")).unwrap();
    for form in [ArtifactForm::Binary, ArtifactForm::Ron] {
        Home::with(Policy::load(policy.to_artifact(form).unwrap()).unwrap())
            .calls("bypass", "write", Deny, &[r#"{"path": ".github/x"}"#])
            .calls("default", "mcp__chat__post", Allow, &[r#"{"channel": "bots"}"#])
            .calls("bypass", "mcp__gh__create_gist", Ask, &[r#"{"public": true}"#]);
    }
}

#[test]
fn a_tool_s_spec_is_no_program_s() {
    Home::new("tool harmless {}").denies("plan", &["harmless", "tool/harmless"]);
    assert!(Policy::compile("tool a {}\nextend command tool/a { flag -x }").is_err());
}

#[test]
fn a_large_input_is_allowed_and_still_searched() {
    let home = Home::new("fence './secrets'\nallow tool save");
    let mut rows: Vec<_> =
        (0..30_000).map(|n| json!({"name": format!("src/n{n}"), "kind": "file"})).collect();
    let decide = |input| home.decide("default", &Request::tool("save", input));
    assert_eq!(decide(json!(rows)).decision(), Allow);
    assert_eq!(decide(json!({"text": "a \"b\" c/d ".repeat(200_000)})).decision(), Allow);
    rows.insert(0, json!("build/token"));
    assert_eq!(decide(json!(rows)).decision(), Deny);
    let verdict = decide((0..200_001).map(|n| json!(n.to_string())).collect());
    assert!(verdict.decision() == Ask && verdict.reason().contains("200,000"), "{}", verdict.reason());
}

#[test]
fn a_fault_is_named() {
    for (text, message) in [
        ("tool", "expected the tool's name"),
        ("tool a", "expected `{`"),
        ("tool 'a*' {}", "cannot be given a spec"),
        ("tool a {}\ntool a {}", "already has a spec"),
        ("tool a { flag -x }", "expected a clause"),
        ("tool a { stops }", "cannot have this clause"),
        ("tool a { does tool b }", "takes no name"),
        ("tool a { does read --file }", "cannot name an argument"),
        ("server a", "expected `is` or `{`"),
        ("server a is githb", "did you mean `github`"),
        ("server a is git\nserver a is git", "already has a spec"),
        ("server a { does read }", "expected `tool`"),
        ("deny tool a when", "expected an argument of the tool"),
        ("deny tool a when b", "expected `is`"),
        ("deny tool a when b is", "expected a pattern"),
        ("deny tool a when b is c, d", "alternatives in a list"),
        ("deny tool a unless b is c", "is not PATTERN"),
        ("deny env a when b is c", "only a `run` or `tool` rule"),
        ("expect ask tool a with '[1]'", "not a JSON object"),
        ("expect ask 'ls' with '{}'", "only a tool takes an input"),
    ] {
        let error = Policy::compile(text).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}
