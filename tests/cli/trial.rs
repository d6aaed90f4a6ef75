//! Rules on trial.

use serde_json::Value;

use crate::scratch::{ALLOW, ASK, DENY, Scratch};

const POLICY: &str = r#"
allow run git push
trial deny run git push --force because "use a lease"
trial fence "./secrets"
trial ask run make
trial ask run sudo
deny run sudo
mode plan { trial secret "**/*.pem" }
"#;

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("p.policy", POLICY);
    scratch
}

/// The decision, and the trial's with its rule.
fn judged(scratch: &Scratch, options: &[&str], command: &str) -> String {
    let run = scratch.run(&[&["check", "--json"], options, &[command]].concat());
    let verdict: Value = serde_json::from_str(&run.stdout).unwrap();
    let parts =
        ["/decision", "/trial/decision", "/trial/rule/text"].map(|part| verdict.pointer(part)?.as_str());
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

#[test]
fn text_and_artifacts_tell_what_a_rule_on_trial_would_have_stopped() {
    let scratch = scratch();
    scratch.run(&["compile", "p.policy", "-o", "p.bin"]).exits(0);
    scratch.run(&["compile", "p.policy", "--emit", "ron", "-o", "p.ron"]).exits(0);
    assert!(scratch.read("p.ron").starts_with(b"// tollgate artifact 2 "));
    for file in ["p.policy", "p.bin", "p.ron"] {
        for (mode, command, expected) in [
            ("default", "git push -f", "ask, deny, trial deny run git push --force"),
            ("default", "git push", "allow"),
            ("default", "cat secrets/a", "allow, deny, trial fence \"./secrets\""),
            ("default", "cat \"./$X\"", "allow, ask, trial fence \"./secrets\""),
            ("default", "make", "ask, ask, trial ask run make"),
            ("dont_ask", "make", "deny, deny, trial ask run make"),
            ("default", "sudo ls", "deny"),
            ("default", "cat a.pem", "allow"),
            ("plan", "cat a.pem", "allow, deny, trial secret \"**/*.pem\""),
        ] {
            let options = ["--no-starter", "--policy", file, "--mode", mode];
            assert_eq!(judged(&scratch, &options, command), expected, "{file}: {command} in {mode}");
        }
    }
}

#[test]
fn check_and_explain_add_a_line_and_exit_by_what_is_in_force() {
    let scratch = scratch();
    for subcommand in ["check", "explain"] {
        let run = |command| scratch.run(&[subcommand, "--policy", "p.policy", command]);
        run("cat secrets/a").exits(ALLOW).prints("\non trial, would deny: ").prints("(p.policy:4)\n");
        run("git push -f").exits(ASK).prints("use a lease");
        assert!(!run("sudo ls").exits(DENY).stdout.contains("trial"));
    }
}

#[test]
fn an_untrusted_project_around_the_workspace_has_its_trials() {
    let scratch = Scratch::new();
    scratch.write(".tollgate/a.policy", "trial fence './secrets'").write("inner/.git/HEAD", "");
    assert!(judged(&scratch, &["--cwd", "inner"], "cat ../secrets/a").starts_with("allow, deny"));
    assert_eq!(judged(&scratch, &["--cwd", "inner"], "cat secrets/a"), "allow");
}

#[test]
fn a_sandbox_gets_nothing_of_a_rule_on_trial() {
    let scratch = Scratch::new();
    let plans = |text| {
        scratch.write("secrets/a", "").write("p.policy", format!("allow network 'example.org'\n{text}"));
        let commands: [&[&str]; 3] = [&["export", "claude"], &["export", "codex"], &["run", "--explain"]];
        commands
            .map(|words| scratch.run(&[words, &["--policy", "p.policy"]].concat()).exits(0).stdout.clone())
    };
    let without = plans("");
    assert_eq!(plans("trial fence './secrets'\ntrial deny network"), without);
    assert!(
        plans("fence './secrets'\ndeny network").iter().zip(&without).all(|(with, without)| with != without)
    );
}

#[test]
fn the_word_is_still_a_name() {
    let scratch = Scratch::new();
    scratch.write(
        "p.policy",
        "table trial = [trial]\ncommand trial { command trial { operands <trial> does read trial } }\n\
         mode trial { deny run trial trial $trial }\ndeny tool trial\nexpect deny 'trial trial trial' in trial\n\
         expect allow trial\nexpect deny tool trial",
    );
    scratch.run(&["test", "p.policy"]).exits(0).prints("3 passed");
}

#[test]
fn a_faulty_trial_says_what_is_wrong() {
    for (text, cause) in [
        ("trial allow exec", "only a restriction can be on trial"),
        ("trial outside run git", "only a restriction can be on trial"),
        ("trial", "expected a restriction after this"),
        ("trial trial deny exec", "expected a restriction, found `trial`"),
        ("trial Deny exec", "write `deny`"),
        ("mode a { trial never ask }", "use one of: ask, deny, fence, guard, secret"),
        ("trial deny exec make", "`exec` has no path, host or name"),
        ("trial fence", "expected a path"),
        ("trail deny exec", "`trial`"),
        ("expect trial does exec from 'x'", "expected a decision"),
    ] {
        Scratch::new().write("p.policy", text).run(&["test", "p.policy"]).fails(cause);
    }
}

#[test]
fn only_expect_trial_tests_and_reaches_a_rule_on_trial() {
    let scratch = Scratch::new();
    let test = |text| scratch.write("p.policy", text).run(&["test", "--require-coverage", "p.policy"]);
    test("trial deny run ls\nexpect allow ls").exits(1).prints("no test reaches trial deny run ls");
    test("trial deny run ls\nexpect deny ls").exits(1).prints("`expect trial`");
    test("trial deny run ls\nexpect allow ls\nexpect trial deny ls").exits(0).prints("2 passed");
    test("deny run ls\nexpect trial deny ls").exits(0);
}

#[test]
fn lint_never_blames_a_rule_in_force_for_one_on_trial() {
    let scratch = Scratch::new();
    let lint = |text| scratch.write("p.policy", text).run(&["lint", "p.policy"]);
    lint("trial deny run git\nallow run git push\nask run git tag\ndeny run git gc").exits(0);
    lint("trial deny run git gc\ndeny run git").exits(1).prints("adds nothing").prints("p.policy:1:");
    lint("deny run git\ntrial ask run git gc").exits(1).prints("never decides");
    lint("trial deny run gti push").exits(1).prints("no-spec");
    lint("table NONE = []\ntrial fence $NONE").exits(1).prints("never-matches");
}

#[test]
fn diff_names_a_new_trial_and_finds_that_putting_a_rule_on_trial_loosens() {
    let scratch = Scratch::new();
    let diff = |old, new| {
        scratch.write("a.policy", old).write("b.policy", new).run(&["diff", "a.policy", "b.policy"])
    };
    diff("", "trial deny run ls")
        .exits(0)
        .prints("`trial deny run ls` (b.policy:1)")
        .prints("No difference.");
    assert_eq!(diff("trial deny run ls", "\ntrial deny run ls").exits(0).stdout, "No difference.\n");
    diff("deny run ls", "trial deny run ls").exits(1).prints("The new policy is looser.");
    diff("trial deny run ls", "deny run ls").exits(0).prints("Stricter");
}

#[test]
fn fmt_keeps_the_word() {
    let scratch = Scratch::new();
    scratch
        .write("p.policy", "trial   deny\trun ls\nexpect  trial deny ls")
        .run(&["fmt", "p.policy"])
        .exits(0);
    assert_eq!(scratch.read("p.policy"), b"trial deny run ls\nexpect trial deny ls\n");
}
