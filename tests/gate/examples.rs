//! Each example runs. Those in Rust are included as modules, so that a stale build cannot pass for them.
#![allow(dead_code, reason = "each example has a `main` of its own")]

#[path = "../../examples/async_host.rs"]
mod async_host;
#[path = "../../examples/evaluator_only.rs"]
mod evaluator_only;
#[path = "../../examples/small_agent.rs"]
mod small_agent;

use std::fs;

use crate::scratch::Scratch;

/// Each line up to its reason.
fn heads(output: &[u8]) -> Vec<&str> {
    str::from_utf8(output).unwrap().lines().map(|line| line.split(':').next().unwrap().trim()).collect()
}

#[test]
fn the_small_agent_changes_only_what_is_allowed() {
    let (scratch, mut output) = (Scratch::new(), Vec::new());
    small_agent::run(&scratch.path("other"), small_agent::scripted_owner(), &mut output).unwrap();
    let stages = [
        "normal mode, allow unasked `ls`, allow asked `notes`, allow asked `notes`, deny asked `touch early`",
        "yolo, allow unasked `draft`, allow unasked `cp notes copy`, deny unasked `ls && rm -f -r copy`",
        "an allowlist, allow unasked `mkdir out`, deny asked `mkdir a; touch b`",
        "delete protection, deny asked `notes`, deny asked `rm notes`",
        "no delete protection, allow unasked `draft`",
    ];
    assert_eq!(heads(&output).join(", "), stages.join(", "));
    let mut files: Vec<_> =
        fs::read_dir(scratch.path("other")).unwrap().map(|it| it.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, ["copy", "notes", "out"]);
    assert_eq!(scratch.read("other/copy"), "one\ntwo\n");
}

#[test]
fn the_small_agents_script_runs_unasked_only_where_it_is_confined() {
    let run = |tollgate: &str| {
        let (scratch, mut output) = (Scratch::new(), Vec::new());
        let folder = scratch.path("other");
        small_agent::run_confined(&folder, tollgate.as_ref(), small_agent::scripted_owner(), &mut output)
            .unwrap();
        (fs::read_to_string(folder.join("result")).ok(), output)
    };
    let (result, output) = run(env!("CARGO_BIN_EXE_tollgate"));
    assert_eq!(heads(&output)[2..], ["allow unasked `sh build.sh`", "deny asked `sh build.sh; git push`"]);
    assert_eq!(result.as_deref(), Some("built\n"));

    let (result, output) = run("/absent/tollgate");
    assert_eq!((result, heads(&output)[2]), (None, "deny asked `sh build.sh`"));
    let said = String::from_utf8(output).unwrap();
    assert!(said.contains("would run outside confinement, since cannot start /absent/tollgate"), "{said}");
}

#[test]
fn the_async_host_ends_requests_in_reverse() {
    let mut output = Vec::new();
    async_host::run(&mut output).unwrap();
    assert_eq!(heads(&output), ["allow `git status`", "allow `cargo test`", "deny `git push`"]);
}

#[test]
fn the_evaluator_judges_with_an_artifact() {
    let (scratch, mut output) = (Scratch::new(), Vec::new());
    fs::write(scratch.path("project/team.policy"), "deny run git push --force").unwrap();
    assert_eq!(scratch.tollgate(&["compile", "team.policy", "-o", "team.tollgate"]).0, 0);
    let commands = ["git push -uf origin main", "git status", "touch a"].map(String::from);
    evaluator_only::run(fs::read(scratch.path("project/team.tollgate")).unwrap(), &commands, &mut output)
        .unwrap();
    assert_eq!(heads(&output), ["deny", "allow", "ask"]);
}

#[test]
fn the_python_client_talks_to_serve() {
    let scratch = Scratch::new();
    let client = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/serve_client.py");
    let output = scratch.program("python3").args([client, env!("CARGO_BIN_EXE_tollgate")]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(
        heads(&output.stdout).join(", "),
        "allow `git status`, card, allow `cargo test`, allow `cargo test --lib`, card, deny `git push`, \
         deny `cat ~/.ssh/id_rsa`, card, diff, allow the edit, revoked, deny `cargo test`"
    );
}
