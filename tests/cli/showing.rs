//! `explain`, `specs`, `graph` and `completions`.

use crate::scratch::{ASK, DENY, Scratch, sample};

/// The underlined command, without the legend.
fn drawing(command: &str) -> String {
    Scratch::new().run(&["explain", command]).stdout.split_once("\n\n").unwrap().0.to_owned()
}

#[test]
fn explain_says_what_each_part_does_and_what_decided_it() {
    let scratch = Scratch::new();
    scratch.write("a.policy", "deny write \"/out\" because \"no\"\nask read \"/in\"");
    let expected = "\
1 | sort /in > /out
  |      ^^^1  ^^^^2

1. ask    reads /in
          that matches `ask read \"/in\"` (a.policy:2)
2. deny   writes /out
          that matches `deny write \"/out\"`: no (a.policy:1)

deny in mode default: `/out` writes /out; that matches `deny write \"/out\"`: no (a.policy:1)
";
    assert_eq!(
        scratch.run(&["explain", "--policy", "a.policy", "sort /in > /out"]).exits(DENY).stdout,
        expected
    );
    scratch.run(&["explain", "echo 'unclosed"]).exits(ASK).prints("^1");
    scratch.run(&["explain", ""]).exits(0).prints("nothing in it has an effect");
}

#[test]
fn underlines_stay_beneath_wide_escaped_and_broken_text() {
    assert_eq!(drawing("cat 日本 e\u{301}"), "1 | cat 日本 e\u{301}\n  |     ^^^^1\n  |          ^2");
    assert_eq!(drawing("cat\t\u{202e}a   b"), "1 | cat    \\u{202e}a   b\n  |        ^^^^^^^^^1  ^2");
    assert_eq!(drawing("true\ncat 'a\nb' \n"), "1 | true\n2 | cat 'a\n  |     ^^1\n3 | b' \n  | ^^1");
    let long = drawing(&format!("cat {}", "x".repeat(70)));
    assert!(long.ends_with("^^^1\n  | xx\n  | ^^1"), "{long}");
}

#[test]
fn specs_lists_programs_and_prints_one_with_what_it_uses() {
    let (scratch, policy) = (Scratch::new(), sample("sample.policy"));
    scratch.run(&["specs", "--policy", &policy]).exits(0).prints("\ngit\n").prints("\ndeployctl\n");
    scratch.run(&["specs", "head"]).exits(0).prints("command head").prints("template gnu {");
    scratch.run(&["specs", "find"]).exits(0).prints("table FIND_MUTATING_PREDICATES");
    scratch
        .run(&["specs", "--policy", &policy, "deployctl"])
        .prints("sample.policy:18\ncommand deployctl {\n");
    scratch.run(&["specs", "--policy", &sample("artifact-v2.bin"), "deployctl"]).prints("in an artifact");
    scratch.write("a.policy", "extend command cat { flag --zz }");
    scratch.run(&["specs", "--policy", "a.policy", "cat"]).prints("\ncommand cat").prints("flag --zz");
    scratch.run(&["specs", "kubeclt"]).fails("did you mean `kubectl`?");
}

#[test]
fn graph_draws_states_and_transitions_and_quotes_their_words() {
    let scratch = Scratch::new();
    scratch.write(
        "a.policy",
        "command zz {\nflag '-\"\\'\ncommand go g {\noption -o <f> does write f\ndoes change\n}\n}",
    );
    let run = scratch.run(&["graph", "--policy", "a.policy", "zz"]);
    run.exits(0)
        .prints("digraph {")
        .prints(r#"0 -> 1 [ label = "go g\l""#)
        .prints(r#"0 -> 0 [ label = "-\"\\\l""#);
    run.prints(r"does change\l").prints(r#"1 -> 1 [ label = "-o\ldoes write\l""#);
    scratch
        .run(&["graph", "--policy", &sample("sample.policy"), "git"])
        .prints("(extension)")
        .prints("team-sync");
}

#[test]
fn completions_know_the_subcommands() {
    for shell in ["bash", "zsh", "fish"] {
        Scratch::new().run(&["completions", shell]).exits(0).prints("explain").prints("revoke");
    }
}

#[test]
fn explain_and_specs_know_tools() {
    let scratch = Scratch::new();
    scratch.write("a.policy", "server files is filesystem\ndeny write '/out'");
    let run = |words: &[&str]| scratch.run(&[words, &["--policy", "a.policy"]].concat());
    run(&["explain", "--tool", "mcp__files__write_file", r#"{"path": "/out"}"#])
        .exits(DENY)
        .prints("deny   writes /out");
    run(&["explain", "--tool", "a", "ls"]).fails("not a JSON object");
    run(&["specs", "--tools"]).prints("server github\n").prints("tool mcp__files__write_file\n");
    run(&["specs", "--tools", "mcp__files__edit_file"])
        .prints("server files is filesystem")
        .prints("tool edit_file");
    run(&["specs", "--tools", "githb"]).fails("did you mean `github`");
    let programs = run(&["specs"]).stdout;
    assert_eq!(Vec::from_iter(programs.lines().filter(|line| line.contains('/'))), ["@changesets/cli"]);
}

#[test]
fn rules_prints_what_a_verdict_cites() {
    let scratch = Scratch::new();
    for (command, rule, table) in [
        ("rm ~/.claude/settings.json", "guard $AGENT_SETTINGS because", "table AGENT_SETTINGS"),
        ("cat ~/.ssh/id", "fence ", "~/.ssh"),
    ] {
        let reason = scratch.run(&["check", command]).stdout;
        let place = &reason[reason.rfind("(rules/").unwrap()..];
        scratch.run(&["rules", place]).exits(0).prints(rule).prints(table);
    }
    let whole = scratch.run(&["rules", "guard.policy"]);
    assert_eq!(whole.stdout, include_str!("../../rules/guard.policy"));
    scratch.run(&["rules"]).exits(0).prints("rules/commands/sort.policy\n");
    scratch.run(&["rules", "rules/gaurd.policy"]).fails("did you mean `rules/guard.policy`?");
    for line in ["0", "x", "", "99999"] {
        scratch.run(&["rules", &format!("rules/guard.policy:{line}")]).fails("no statement at line");
    }
}
