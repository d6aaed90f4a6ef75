//! `--sarif`.

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch, TOLLGATE};

/// Each result as `level ruleId uri:line`.
#[track_caller]
fn results(run: &Run, code: i32) -> Vec<String> {
    let log = run.json();
    assert_eq!((run.code, &log["version"]), (code, &json!("2.1.0")), "{run:#?}");
    let run = &log["runs"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], code != 2);
    let line = |result: &Value| {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        let at = &result["locations"][0]["physicalLocation"];
        let (uri, line) = (&at["artifactLocation"]["uri"], &at["region"]["startLine"]);
        format!("{} {} {uri}:{line}", result["level"], rule["id"]).replace('"', "")
    };
    run["results"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn paths_are_uris_from_the_repositorys_root_wherever_it_runs() {
    let scratch = Scratch::new();
    scratch.write(".git/HEAD", "").write("sub/a", "").write(".tollgate/é #1:.policy", "\nallow run python3");
    for folder in ["", "sub"] {
        let run =
            Run::of(scratch.command(TOLLGATE).args(["lint", "--sarif"]).current_dir(scratch.path(folder)));
        assert_eq!(results(&run, 1), ["warning any-code .tollgate/%C3%A9%20%231%3A.policy:2"]);
    }
    let outside = scratch.file("~/p.policy", "allow run python3");
    let expected = format!("warning any-code file://{}:1", outside.display());
    assert_eq!(results(&scratch.run("lint --sarif ../p.policy"), 1), [expected]);
}

#[test]
fn columns_count_characters_and_text_stays_text() {
    let run = Scratch::with("deny tool é, '[a](b){0}', '[a](b){0}'").run("lint --sarif p.policy");
    let result = &run.json()["runs"][0]["results"][0];
    let region = json!({"startLine": 1, "startColumn": 27, "endColumn": 38});
    assert_eq!(result["locations"][0]["physicalLocation"]["region"], region);
    assert_eq!(result["message"]["text"], r"`\[a\](b){{0}}` is listed twice (remove it)");
}

#[test]
fn test_reports_failures_and_coverage_as_asked() {
    let scratch = Scratch::with("deny run sudo\nexpect deny ls");
    let failed = "error failed-test p.policy:2";
    assert_eq!(results(&scratch.run("test --sarif p.policy"), 1), [failed]);
    for (option, level) in [("--coverage", "note"), ("--require-coverage", "error")] {
        let found = results(&scratch.run(&format!("test --sarif {option} p.policy")), 1);
        assert_eq!(found, [failed, &format!("{level} unreached-rule p.policy:1")]);
    }
    assert_eq!(results(&Scratch::with("expect allow ls").run("test --sarif p.policy"), 0), [""; 0]);
}

#[test]
fn diff_points_into_the_new_policy() {
    let scratch = Scratch::new();
    scratch.write("~/old/b.policy", "deny run sudo\ntable H = [a.test]\ndeny network except $H");
    scratch.write(
        "new/a.policy",
        "\nallow run git tag\ndeny run ls\ntrial deny run pwd\nmode free { otherwise allow }",
    );
    scratch.write("new/b.policy", "table H = [a.test, b.test]\ndeny network except $H");
    let mut found = results(&scratch.run("diff --sarif ../old new"), 1);
    found.sort();
    found.dedup();
    let expected = [
        "error looser new/a.policy:2",
        "error looser new/a.policy:5",
        "error looser new/b.policy:1",
        "error looser new/b.policy:2",
        "note on-trial new/a.policy:4",
        "note stricter new/a.policy:3",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_policy_that_does_not_load_still_gives_a_log() {
    let scratch = Scratch::with("deny exec\nalow read");
    for words in ["lint p.policy", "test p.policy", "diff p.policy p.policy"] {
        assert_eq!(results(&scratch.run(&format!("{words} --sarif")), 2), ["error compile-error p.policy:2"]);
    }
    let run = scratch.run("lint --sarif missing.policy");
    assert!(results(&run, 2).is_empty() && run.stdout.contains("missing.policy"));
}
