//! `tollgate test`.

use std::io;

use crate::scratch::{Run, Scratch, TOLLGATE};

#[test]
fn a_failure_shows_its_line_and_the_deciding_rule() {
    let scratch = Scratch::with("deny run sudo\nexpect deny 'sudo ls'\nexpect allow 'sudo id'\n");
    let ran = scratch.run("test p.policy");
    assert_eq!(ran.code, 1);
    for piece in [
        "p.policy:3:1",
        "expect allow 'sudo id'",
        "got deny",
        "deny run sudo",
        "p.policy:1",
        "1 passed, 1 failed",
    ] {
        assert!(ran.stdout.contains(piece), "{piece} in {}", ran.stdout);
    }
    assert!(!ran.stdout.contains('\u{1b}'));
    let report = scratch.run("test --json p.policy").json();
    let failure = &report["failed"][0];
    assert_eq!([&report["passed"], &failure["line"], &failure["verdict"]["rule"]["line"]], [1, 3, 1]);
}

#[test]
fn the_machine_has_no_say() {
    let scratch = Scratch::new();
    scratch.write("../.config/tollgate/mine.policy", "deny run cat");
    scratch.write(".tollgate/project.policy", "this does not compile");
    std::os::unix::fs::symlink("secrets", scratch.project.join("link")).unwrap();
    let own_place = scratch.project.join("p.policy");
    let policy = format!(
        "fence './secrets'\nexpect allow 'cat link ~/.ssh/id'\nexpect allow write '{}' in bypass",
        own_place.display()
    );
    scratch.write("p.policy", policy);
    let ran = Run::of(scratch.command(TOLLGATE).args(["test", "p.policy"]).env_remove("HOME"));
    assert_eq!((ran.code, ran.stdout.as_str()), (0, "2 passed, 0 failed\n"), "{ran:?}");
    assert_eq!(scratch.run("test p.policy").code, 0);
}

#[test]
fn files_folders_and_imports_make_one_layer() {
    let scratch = Scratch::new();
    scratch.write(".git/HEAD", "");
    scratch.write(".tollgate/a.policy", "import './more/c.policy'\ntable T = [sudo]\nexpect deny 'sudo x'");
    scratch.write(".tollgate/b.policy", "deny run $T");
    scratch.write(".tollgate/more/c.policy", "expect allow 'ls'");
    for words in ["test", "test .tollgate", "test .tollgate/a.policy .tollgate/b.policy .tollgate/more"] {
        assert_eq!(scratch.run(words).stdout, "2 passed, 0 failed\n");
    }
    let below =
        Run::of(scratch.command(TOLLGATE).arg("test").current_dir(scratch.project.join(".tollgate/more")));
    assert_eq!(below.stdout, "2 passed, 0 failed\n");
}

#[test]
fn a_base_holds_but_is_not_examined() {
    let scratch = Scratch::with("deny run $T\nexpect deny 'sudo x'\nexpect deny 'cat ~/a'");
    scratch.write("org.policy", "table T = [sudo]\nfence '~/a', '~/b'\ndeny exec\nexpect deny 'ls'");
    assert_eq!(
        scratch.run("test --coverage --base org.policy p.policy").stdout,
        "1 of 1 rule reached\n2 passed, 0 failed\n"
    );
}

#[test]
fn an_artifact_can_be_a_base_but_has_no_tests_to_pass() {
    let scratch = Scratch::with("expect deny 'sudo x'");
    scratch.write("org.policy", "deny run sudo");
    assert_eq!(scratch.run("compile org.policy -o org.bin").code, 0);
    assert_eq!(scratch.run("test --base org.bin p.policy").stdout, "1 passed, 0 failed\n");
    let ran = scratch.run("test org.bin");
    assert!(ran.code == 2 && ran.stderr.contains("org.bin"), "{ran:?}");
}

#[test]
fn what_cannot_be_tested_is_an_error_that_names_the_cause() {
    let scratch = Scratch::with("deny run git psuh");
    scratch.write("empty/notes.txt", "");
    for (words, cause) in [
        ("test p.policy", "did you mean `push`"),
        ("test gone.policy", "gone.policy"),
        ("test empty", "holds no .policy file"),
        ("test", "no .tollgate folder"),
        ("lint p.policy", "did you mean `push`"),
    ] {
        let ran = scratch.run(words);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{words}: {ran:?}");
    }
}

#[test]
fn only_a_rule_that_decides_a_passing_test_is_reached() {
    for (rule, test, reached) in [
        ("fence './a'", "expect deny 'cat a/x'", true),
        ("fence './a'", "expect ask 'cat \"$X\"'", false),
        ("fence './a'", "expect allow 'cat b'", false),
        ("fence './a'", "expect allow 'cat a'", false),
        ("fence './a'", "expect does read 'a' from 'cat a'", false),
        ("allow run cargo test", "expect allow 'ls && cargo test'", true),
        ("allow run cargo test", "expect ask 'cargo test && rm x'", false),
        ("allow run cargo test", "expect deny 'cargo test' in plan", false),
        ("ask run ls", "expect deny 'ls' in dont_ask", true),
        ("mode m { deny run ls }", "expect allow 'ls'", false),
        ("mode m { deny run ls }", "expect deny 'ls' in m", true),
    ] {
        let report = Scratch::with(&format!("{rule}\n{test}")).run("test --json p.policy").json();
        assert_eq!(report["unreached"].as_array().unwrap().is_empty(), reached, "{rule} / {test}");
    }
}

#[test]
fn coverage_fails_only_when_it_is_required() {
    let scratch = Scratch::with("deny run sudo\nfence './a'\nexpect deny 'sudo x'");
    let listed = "p.policy:2: no test reaches fence './a'\n1 of 2 rules reached\n1 passed, 0 failed\n";
    for (option, status) in [("--coverage", 0), ("--require-coverage", 1)] {
        let ran = scratch.run(&format!("test {option} p.policy"));
        assert_eq!((ran.code, ran.stdout.as_str()), (status, listed));
    }
}

#[test]
fn odd_text_is_shown_short_and_harmless() {
    let long = "é".repeat(70_000);
    let scratch =
        Scratch::with(&format!("table T = [{long}, a, a]\nexpect deny \"ls \\u{{1b}}[2J \u{202e}{long}\""));
    for words in ["test p.policy", "lint p.policy"] {
        let ran = scratch.run(words);
        assert!(
            ran.code == 1 && ran.stdout.len() < 10_000 && !ran.stdout.contains(['\u{1b}', '\u{202e}']),
            "{ran:?}"
        );
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_each_tools_status() {
    let scratch = Scratch::with("table  T = [a]\nexpect deny 'ls'");
    for words in ["test", "test --json", "lint", "lint --json", "fmt --check"] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let ran = Run::of(scratch.command(TOLLGATE).args(words.split(' ')).arg("p.policy").stdout(writer));
        assert!(ran.code == 1 && ran.stderr.is_empty(), "{words}: {ran:?}");
    }
}
