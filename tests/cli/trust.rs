use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::scratch::{ALLOW, ASK, DENY, Scratch, sample};

const STORE: &str = "~/.local/state/tollgate/trust.ron";
const MAIN: &str = "import \"parts/grants.policy\"\ndeny run sudo\n";
const GRANTS: &str = "allow run cargo test\n";
const CARGO_TEST: [&str; 2] = ["check", "cargo test"];

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(".tollgate/main.policy", MAIN).write(".tollgate/parts/grants.policy", GRANTS);
    scratch
}

fn trusted() -> Scratch {
    let scratch = project();
    scratch.run(&["trust"]).exits(0).prints("# parts/grants.policy:1\nallow run cargo test");
    assert_eq!(scratch.run(&CARGO_TEST).exits(ALLOW).stderr, "");
    scratch
}

#[test]
fn without_trust_a_project_only_tightens_and_the_user_is_told() {
    let scratch = project();
    scratch.run(&["trust", "--dry-run"]).exits(0).prints(GRANTS);
    scratch
        .run(&CARGO_TEST)
        .exits(ASK)
        .warns("is not trusted")
        .warns("grants.policy:1: allow run cargo test");
    scratch.run(&["check", "sudo ls"]).exits(DENY);
}

#[test]
fn any_change_drops_back_to_tightening() {
    for (file, text) in [
        (".tollgate/main.policy", &*format!("{MAIN}# a comment\n")),
        (".tollgate/parts/grants.policy", "allow run cargo [test, run]\n"),
        (".tollgate/new.policy", ""),
        (".tollgate/copy.policy", GRANTS),
    ] {
        let scratch = trusted();
        scratch.write(file, text).run(&CARGO_TEST).exits(ASK).warns("has changed since it was trusted");
        scratch.run(&["check", "sudo ls"]).exits(DENY);
    }
    let scratch = project();
    scratch.write(".tollgate/strict.policy", "deny network").run(&["trust"]).exits(0);
    fs::remove_file(scratch.path(".tollgate/strict.policy")).unwrap();
    scratch.run(&CARGO_TEST).exits(ASK);
}

#[test]
fn trust_is_for_one_workspace_by_any_of_its_names() {
    let scratch = trusted();
    symlink(scratch.path(""), scratch.path("~/link")).unwrap();
    scratch.run(&["check", "--workspace", "../home/link", "cargo test"]).exits(ALLOW);
    scratch
        .write("~/clone/.tollgate/main.policy", MAIN)
        .write("~/clone/.tollgate/parts/grants.policy", GRANTS);
    scratch.run(&["check", "--workspace", "../home/clone", "cargo test"]).exits(ASK);
}

#[test]
fn trust_can_be_revoked_even_from_a_broken_policy() {
    let scratch = trusted();
    scratch.write(".tollgate/bad.policy", "nonsense").run(&["trust"]).fails("nonsense");
    scratch.run(&["trust", "--revoke"]).exits(0).prints("no longer trusted");
    fs::remove_file(scratch.path(".tollgate/bad.policy")).unwrap();
    scratch.run(&CARGO_TEST).exits(ASK);
    Scratch::new().run(&["trust"]).fails("no *.policy file");
}

#[test]
fn only_a_trusted_project_imports_from_outside_its_folder() {
    let scratch = Scratch::new();
    scratch.write(".tollgate/main.policy", "import \"../team.policy\"").write("team.policy", GRANTS);
    scratch.run(&CARGO_TEST).fails("must stay inside");
    scratch.run(&["trust"]).exits(0).prints("../team.policy");
    scratch.run(&CARGO_TEST).exits(ALLOW);
    scratch.run(&["check", "--mode", "bypass", "echo >> team.policy"]).exits(ASK);
    scratch.write("team.policy", "allow exec").run(&CARGO_TEST).fails("must stay inside");
}

#[test]
fn a_trusted_project_still_cannot_loosen_the_users_rules() {
    let scratch = Scratch::new();
    scratch.write("~/.config/tollgate/mine.policy", "deny exec");
    scratch.write(
        ".tollgate/a.policy",
        "allow exec\nallow read \"~/.ssh\"\ncommand harmless {\n    use t\n}\ntemplate t { flag -x }",
    );
    scratch.run(&["trust"]).exits(0).prints("command harmless").prints("template t");
    for command in ["harmless", "python x.py", "cat ~/.ssh/id"] {
        scratch.run(&["check", command]).exits(DENY);
    }
    scratch
        .write("~/.config/tollgate/more.policy", "command harmless")
        .run(&["check", "ls"])
        .fails("already has a spec");
}

#[test]
fn the_version_1_sample_is_read_and_is_what_is_written() {
    let scratch = project();
    let workspace = scratch.path("").canonicalize().unwrap();
    let stored =
        fs::read_to_string(sample("trust-v1.ron")).unwrap().replace("/work/app", workspace.to_str().unwrap());
    scratch.run(&["trust"]).exits(0);
    assert_eq!(String::from_utf8(scratch.read(STORE)).unwrap(), stored);
    assert_eq!(fs::metadata(scratch.path(STORE)).unwrap().permissions().mode() & 0o777, 0o600);
    scratch.write(STORE, stored).run(&CARGO_TEST).exits(ALLOW);
}

#[test]
fn a_damaged_store_is_reported_and_kept_and_trusts_nothing() {
    let scratch = trusted();
    let whole = String::from_utf8(scratch.read(STORE)).unwrap();
    let later = whole.replace("version: 1", "version: 2");
    for (text, cause) in [(&whole[..whole.len() - 3], "damaged"), ("", "damaged"), (&*later, "version 2")] {
        scratch.write(STORE, text).run(&CARGO_TEST).exits(ASK).warns("trust.ron").warns(cause);
        scratch.run(&["trust"]).fails(cause);
        assert_eq!(scratch.read(STORE), text.as_bytes());
    }
    fs::set_permissions(scratch.write(STORE, whole).path(STORE), fs::Permissions::from_mode(0o666)).unwrap();
    scratch.run(&CARGO_TEST).exits(ASK).warns("other users can write");
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let scratch = Scratch::new();
    let start = |number| {
        let workspace = format!("w{number}");
        scratch.write(&format!("{workspace}/.tollgate/a.policy"), GRANTS);
        scratch.command(&["trust", "--workspace", &workspace]).stdout(Stdio::null()).spawn().unwrap()
    };
    for mut child in (0..12).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(String::from_utf8(scratch.read(STORE)).unwrap().matches("a.policy").count(), 12);
}
