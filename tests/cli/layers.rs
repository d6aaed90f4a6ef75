use std::fs;
use std::os::unix::fs::symlink;

use crate::scratch::{ALLOW, ASK, DENY, Run, Scratch, sample, ways_to_save};

const MINE: &str = "~/.config/tollgate/mine.policy";
const STARTER: &str = "~/.config/tollgate/starter.policy";

#[test]
fn the_users_and_the_projects_files_are_found_from_a_subfolder() {
    let scratch = Scratch::new();
    scratch.write(MINE, "allow run cargo test").write(".tollgate/A.POLICY", "fence \"./secrets\"");
    scratch.write(".tollgate/notes.txt", "no policy").write(".tollgate/._A.policy", [0, 5, 22, 7]);
    scratch.run(&["check", "--cwd", "src", "cargo test"]).exits(ALLOW);
    assert_eq!(scratch.run(&["check", "--cwd", "src", "cat /proc/version"]).exits(ALLOW).stderr, "");
    scratch.write("src/a", "").run(&["check", "--cwd", "src", "cat ../secrets/k"]).exits(DENY);
}

#[test]
fn given_policies_replace_both() {
    let scratch = Scratch::new();
    scratch.write(MINE, "deny read").write(".tollgate/a.policy", "deny read").write("given.policy", "");
    scratch.run(&["check", "--policy", "given.policy", "cat a"]).exits(ALLOW);
}

#[test]
fn the_starter_stays_beneath_a_given_policy_unless_it_is_left_out() {
    let scratch = Scratch::new();
    scratch.write("given.policy", "allow read \"~/.ssh\"");
    scratch.run(&["check", "--policy", "given.policy", "cat ~/.ssh/id"]).exits(DENY).prints("starter.policy");
    scratch.run(&["check", "--policy", "given.policy", "--no-starter", "cat ~/.ssh/id"]).exits(ALLOW);
    scratch.run(&["check", "--no-starter", "cat ~/.ssh/id"]).exits(ALLOW);
    scratch.run(&["specs", "--policy", "given.policy", "--no-starter", "cat"]).exits(0);
}

#[test]
fn the_users_own_starter_replaces_the_built_in_one_beneath_a_given_policy() {
    let scratch = Scratch::new();
    scratch.write(STARTER, "table KEYS = [\"~/keys\"]\nfence $KEYS").write("given.policy", "");
    scratch.run(&["check", "--policy", "given.policy", "cat ~/keys"]).exits(DENY);
    scratch.run(&["check", "--policy", "given.policy", "cat ~/.ssh/id"]).exits(ALLOW);
    scratch.run(&["check", "--policy", "given.policy", "--no-starter", "cat ~/keys"]).exits(ALLOW);
    scratch.run(&["check", "--no-starter", "cat ~/keys"]).exits(ALLOW);
    scratch.run(&["check", "--policy", "../home/.config/tollgate/starter.policy", "cat ~/keys"]).exits(DENY);
}

#[test]
fn install_passes_no_starter_on_to_the_hook() {
    let scratch = Scratch::new();
    scratch.run(&["install", "claude", "--dry-run", "--no-starter"]).exits(0).prints("\"--no-starter\"");
    assert!(!scratch.run(&["install", "claude", "--dry-run"]).exits(0).stdout.contains("--no-starter"));
}

#[test]
fn a_broken_or_unreadable_policy_is_never_skipped() {
    for folder in ["~/.config/tollgate", ".tollgate"] {
        let (file, check) = (format!("{folder}/a.policy"), ["check", "ls"]);
        Scratch::new().write(&file, "deny run git push --forse").run(&check).fails("--force");
        Scratch::new().write(&file, b"fence \"./caf\xe9\"").run(&check).fails("not valid UTF-8");
        Scratch::new().write(&format!("{file}/inner"), "").run(&check).fails("not a regular file");
        Scratch::new().write(folder, "").run(&check).fails("cannot list the policies");
        for (link, cause) in [(&*file, "cannot read this policy"), (folder, "leads nowhere")] {
            let scratch = Scratch::new();
            fs::create_dir_all(scratch.path(link).parent().unwrap()).unwrap();
            symlink("missing", scratch.path(link)).unwrap();
            scratch.run(&check).fails(cause);
        }
    }
}

#[test]
fn a_policy_means_the_same_however_it_was_saved() {
    for (written, asked) in [("café", "cafe\u{301}"), ("cafe\u{301}", "café")] {
        for saved in ways_to_save(&format!("# Mine\nfence \"./{written}\"\n")) {
            Scratch::new()
                .write(MINE, saved)
                .run(&["check", &format!("cat {asked}/k")])
                .exits(DENY)
                .prints("policy:2)");
        }
    }
    for (text, cause) in
        [("fence “./a”", "curly"), ("fence\u{a0}\"./a\"", "non-breaking"), ("Fence \"./a\"", "lower case")]
    {
        Scratch::new().write(MINE, text).run(&["check", "ls"]).fails(cause);
    }
}

#[test]
fn init_writes_the_starter_policy_once_and_it_replaces_the_built_in_one() {
    let scratch = Scratch::new();
    scratch.run(&["init"]).exits(0).prints("starter.policy");
    assert_eq!(scratch.read(STARTER), include_bytes!("../../rules/starter.policy"));
    scratch.run(&["check", "cat ~/.ssh/id"]).exits(DENY).prints(".config/tollgate/starter.policy:");
    scratch.write(STARTER, "ask read").run(&["init"]).fails("already exists");
    scratch.run(&["check", "cat ~/.ssh/id"]).exits(ASK);
    assert_eq!(fs::read_dir(scratch.path("~/.config/tollgate")).unwrap().count(), 1);
}

#[test]
fn init_follows_the_xdg_folder() {
    let scratch = Scratch::new();
    Run::of(scratch.command(&["init"]).env("XDG_CONFIG_HOME", scratch.path("~/x"))).exits(0);
    assert!(scratch.path("~/x/tollgate/starter.policy").is_file());
}

#[test]
fn the_users_own_starter_follows_a_variable_of_the_process() {
    let scratch = Scratch::new();
    scratch.run(&["init"]).exits(0);
    let mut check = scratch.command(&["check", "cat ~/x/auth.json"]);
    Run::of(&mut check).exits(ALLOW);
    Run::of(check.env("CODEX_HOME", scratch.path("~/x")))
        .exits(DENY)
        .prints(".config/tollgate/starter.policy:");
}

/// Compiles the text to a file in the user's folder.
fn compile_mine(scratch: &Scratch, text: &str, name: &str) {
    let form = if name.ends_with(".ron") { "ron" } else { "binary" };
    scratch
        .write("source.policy", text)
        .run(&["compile", "source.policy", "-o", "out", "--emit", form])
        .exits(0);
    scratch.write(&format!("~/.config/tollgate/{name}"), scratch.read("out"));
}

#[test]
fn a_folders_artifacts_count_beneath_its_text() {
    let scratch = Scratch::new();
    compile_mine(&scratch, "deny run sudo", "x.BIN");
    scratch.run(&["check", "sudo ls"]).exits(DENY).prints("source.policy:1");
    scratch.run(&["check", "cat ~/.ssh/id"]).exits(DENY).prints("starter.policy");
    compile_mine(&scratch, "table HOSTS = [\"a.test\"]\ndeny run git push", "z.ron");
    scratch.write(MINE, "allow network $HOSTS\nallow run git push\nexpect deny \"git push\"");
    assert_eq!(scratch.run(&["check", "curl https://a.test"]).exits(ALLOW).stderr, "");
    scratch.run(&["check", "git push"]).exits(DENY);
    scratch.run(&["doctor"]).exits(0).prints("x.BIN (compiled)").prints("z.ron (compiled)");
    let folder = "../home/.config/tollgate";
    scratch.run(&["test", folder]).exits(0).prints("1 passed");
    scratch
        .write("a.policy", "expect deny \"sudo ls\"")
        .run(&["test", "a.policy", "--base", folder])
        .exits(0);
    scratch.run(&["diff", folder, "a.policy"]).exits(1).prints("sudo");
}

#[test]
fn artifacts_load_in_order_of_their_names() {
    let scratch = Scratch::new();
    compile_mine(&scratch, "command inhouse { does query }", "b.bin");
    compile_mine(&scratch, "command inhouse { does change }", "a.ron");
    scratch.run(&["check", "ls"]).fails("b.bin: the artifact defines a spec for `inhouse`");
}

#[test]
fn text_counts_in_place_of_the_artifact_of_its_name_and_that_is_said() {
    let scratch = Scratch::new();
    compile_mine(&scratch, "command inhouse { does query }\ndeny run ls", "mine.bin");
    scratch.write(MINE, "command inhouse { does query }");
    scratch.run(&["check", "ls"]).exits(ALLOW).warns("mine.bin is not read");
}

#[test]
fn what_is_named_as_an_artifact_and_is_none_is_never_skipped() {
    let whole = fs::read(sample("artifact-v2.bin")).unwrap();
    for (content, cause) in [
        (&b"deny run sudo"[..], "no artifact"),
        (&whole[1..], "first bytes"),
        (&whole[..whole.len() - 1], "cut short"),
        (b"", "empty"),
    ] {
        Scratch::new().write("~/.config/tollgate/a.bin", content).run(&["check", "ls"]).fails(cause);
    }
}

#[test]
fn tollgates_state_is_no_artifact_where_it_shares_the_folder() {
    let scratch = Scratch::new();
    scratch.write(".tollgate/a.policy", "allow run cargo test");
    for arguments in [&["trust"][..], &["check", "cargo test"]] {
        Run::of(scratch.command(arguments).env("XDG_STATE_HOME", scratch.path("~/.config"))).exits(0);
    }
}

#[test]
fn a_projects_artifact_is_refused_unless_its_text_lies_beside_it() {
    let scratch = Scratch::new();
    scratch.write(".tollgate/team.bin", fs::read(sample("artifact-v2.bin")).unwrap());
    scratch.run(&["check", "ls"]).fails("must be text");
    scratch.run(&["trust"]).fails("must be text");
    scratch.write(".tollgate/team.policy", "deny run ls").run(&["check", "ls"]).exits(DENY);
}
