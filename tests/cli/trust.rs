use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::scratch::{ALLOW, ASK, DENY, Run, Scratch, sample, ways_to_save};

const STORE: &str = "~/.local/state/tollgate/trust.ron";
const COPIES: &str = "~/.local/state/tollgate/trusted";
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
fn any_change_of_meaning_drops_back_to_tightening() {
    for (file, text) in [
        (".tollgate/main.policy", &*format!("{MAIN}deny run su\n")),
        (".tollgate/parts/grants.policy", "allow run cargo test because reason\n"),
        (".tollgate/parts/grants.policy", "allow run cargo # test\n"),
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
    // The first release kept no copies, so only the very text is known.
    fs::remove_dir_all(scratch.path(COPIES)).unwrap();
    scratch.write(STORE, stored).run(&CARGO_TEST).exits(ALLOW);
    scratch.write(".tollgate/main.policy", format!("{MAIN}# more")).run(&CARGO_TEST).exits(ASK);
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

#[test]
fn comments_and_layout_may_change() {
    let scratch = trusted();
    scratch.write(".tollgate/main.policy", format!("# Ours.\n\n{MAIN}"));
    for text in ways_to_save("\n  allow   run cargo test # it is slow\n# allow exec\n") {
        scratch.write(".tollgate/parts/grants.policy", text);
        assert_eq!(scratch.run(&CARGO_TEST).exits(ALLOW).stderr, "");
    }
    scratch.write(".tollgate/parts/grants.policy", "table T=[a,b,]\nallow run cargo test $T");
    symlink("main.policy", scratch.path(".tollgate/same.policy")).unwrap();
    scratch.run(&["trust"]).exits(0);
    scratch.run(&["fmt"]).exits(0);
    scratch.write(".tollgate/main.policy", MAIN).run(&["check", "cargo test a"]).exits(ALLOW);
}

#[test]
fn a_copy_counts_only_if_it_has_the_pinned_hash_and_goes_with_the_trust() {
    let scratch = trusted();
    let copies = || Vec::from_iter(fs::read_dir(scratch.path(COPIES)).unwrap().map(|it| it.unwrap().path()));
    let grants = copies().into_iter().find(|copy| fs::read(copy).unwrap() == GRANTS.as_bytes()).unwrap();
    fs::write(grants, "allow exec").unwrap();
    scratch.write(".tollgate/parts/grants.policy", "allow exec").run(&CARGO_TEST).exits(ASK);
    scratch.run(&["trust"]).exits(0);
    assert_eq!(copies().len(), 2);
    scratch.run(&["trust", "--revoke"]).exits(0);
    assert_eq!(copies().len(), 0);
}

/// A project that is a real repository, with the worktrees `~/one` and `~/two`.
fn with_worktrees() -> Scratch {
    let scratch = project();
    let script = "git init -q; git add .; git -c user.name=a -c user.email=a@example.org commit -qm a
                  git worktree add -q ~/one; git worktree add -q ~/two";
    Run::of(scratch.program("sh").env("PATH", std::env::var_os("PATH").unwrap()).args(["-ec", script]))
        .exits(0);
    scratch
}

fn cargo_test_in(scratch: &Scratch, folder: &str) -> Run {
    scratch.run(&["check", "--cwd", scratch.path(folder).to_str().unwrap(), "cargo test"])
}

#[test]
fn trust_holds_and_ends_in_every_worktree() {
    for trusted_in in [".", "../home/one"] {
        let scratch = with_worktrees();
        let decisions = || ["", "~/one", "~/two"].map(|folder| cargo_test_in(&scratch, folder).code);
        scratch.run(&["trust", "--workspace", trusted_in]).exits(0);
        assert_eq!(decisions(), [ALLOW; 3]);
        scratch.write("~/two/.tollgate/parts/grants.policy", "allow run cargo");
        cargo_test_in(&scratch, "~/two").exits(ASK).prints("has changed since it was trusted");
        scratch.run(&["trust", "--workspace", "../home/two"]).exits(0);
        assert_eq!(decisions(), [ALLOW; 3]);
        scratch.run(&["trust", "--revoke", "--workspace", "../home/two"]).prints("no longer trusted");
        assert_eq!(decisions(), [ASK; 3]);
    }
}

#[test]
fn a_forged_worktree_neither_borrows_nor_ends_a_projects_trust() {
    let scratch = with_worktrees();
    scratch.run(&["trust"]).exits(0);
    let repository = scratch.path(".git").display().to_string();
    for folder in ["real", "made-up", "whole", "link", "claim"] {
        scratch.write(&format!("~/{folder}/.tollgate/main.policy"), MAIN);
        scratch.write(&format!("~/{folder}/.tollgate/parts/grants.policy"), GRANTS);
        let git = format!("~/{folder}/.git");
        match folder {
            "real" => _ = scratch.write(&git, format!("gitdir: {repository}/worktrees/one\n")),
            "made-up" => _ = scratch.write(&git, format!("gitdir: {repository}/worktrees/made-up\n")),
            "whole" => _ = scratch.write(&git, format!("gitdir: {repository}\n")),
            "link" => symlink(&repository, scratch.path(&git)).unwrap(),
            _ => _ = scratch.write(&format!("{git}/worktrees/a/gitdir"), format!("{repository}\n")),
        }
        cargo_test_in(&scratch, &format!("~/{folder}")).exits(ASK).warns("is not trusted");
        scratch
            .run(&["trust", "--revoke", "--workspace", &format!("../home/{folder}")])
            .prints("was not trusted");
    }
    scratch.run(&CARGO_TEST).exits(ALLOW);
}

#[test]
fn a_lapse_is_named_by_the_refusals_that_it_causes_and_by_no_others() {
    let scratch = project();
    assert!(!scratch.run(&CARGO_TEST).exits(ASK).stdout.contains("trust"));
    scratch.run(&["trust"]).exits(0);
    scratch.write(".tollgate/more.policy", "mode review { allow exec }\nallow write './log'");
    scratch.run(&CARGO_TEST).exits(ASK).prints("has changed since it was trusted").prints("`tollgate trust`");
    scratch.run(&["check", "--mode", "dont_ask", "cargo test"]).exits(DENY).prints("`tollgate trust`");
    scratch.run(&["check", "--mode", "review", "ls"]).fails("the modes are").warns("renew the trust");
    for command in ["ls", "make", "sudo ls", "cargo test; make", "echo > log"] {
        let said = scratch.run(&["check", "--audit", "log", command]).stdout;
        assert!(!said.contains("trust"), "{said}");
    }
}
