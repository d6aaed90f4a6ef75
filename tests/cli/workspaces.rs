//! What `./` means among worktrees, submodules and nested repositories, all made by git itself.

use std::fs;
use std::os::unix::fs::symlink;

use crate::scratch::{ALLOW, ASK, DENY, Run, Scratch};

const MINE: &str = "~/.config/tollgate/mine.policy";
const INSIDE: &str = ".claude/worktrees/a";
const BESIDE: &str = "../beside";
const WORKTREES: [&str; 3] = [".", INSIDE, BESIDE];

impl Scratch {
    fn git(&self, folder: &str, words: &str) -> &Self {
        fs::create_dir_all(self.path(folder)).unwrap();
        let mut git = self.program("git");
        git.args([
            "-c",
            "user.name=dev",
            "-c",
            "user.email=dev@example.org",
            "-c",
            "protocol.file.allow=always",
        ]);
        Run::of(git.args(words.split(' ')).current_dir(self.path(folder))).exits(0);
        self
    }

    fn repository(&self, folder: &str) -> &Self {
        self.git(folder, "init").git(folder, "commit --allow-empty -m one")
    }

    /// The verdict on a file tool's `action`, for an agent that was started in `start`.
    #[track_caller]
    fn judges(&self, start: &str, mode: &str, action: &str, path: &str, wanted: &str) -> &Self {
        let request = serde_json::json!({ action: self.path(path), "mode": mode });
        let input = self.write("~/request", request.to_string()).path("~/request");
        let mut check = self.command(&["check", "--batch"]);
        check.current_dir(self.path(start)).stdin(fs::File::open(input).unwrap());
        let run = Run::of(&mut check);
        assert!(
            run.stdout.contains(&format!("{{\"decision\":\"{wanted}\",\"reason")),
            "{start}: {path}: {run:#?}"
        );
        self
    }

    #[track_caller]
    fn edit(&self, start: &str, path: &str, wanted: &str) -> &Self {
        self.judges(start, "accept_edits", "write", path, wanted)
    }

    fn check_in(&self, start: &str, command: &str) -> Run {
        Run::of(self.command(&["check", command]).current_dir(self.path(start)))
    }
}

fn with_worktrees() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .repository(".")
        .git(".", &format!("worktree add {INSIDE}"))
        .git(".", &format!("worktree add {BESIDE}"));
    scratch
}

#[test]
fn restrictions_and_grants_cover_every_worktree_from_every_worktree() {
    let scratch = with_worktrees();
    scratch.write(MINE, "fence \"./secrets\" except \"./secrets/public\"");
    for start in WORKTREES {
        for worktree in WORKTREES {
            scratch.edit(start, &format!("{worktree}/secrets/key"), "deny");
            scratch.edit(start, &format!("{worktree}/secrets/public/key"), "allow");
            scratch.edit(start, &format!("{worktree}/.claude/settings.json"), "ask");
            scratch.edit(start, &format!("{worktree}/src/main.rs"), "allow");
        }
        scratch.edit(start, "../other/secrets/key", "ask");
    }
}

#[test]
fn trees_and_links_in_another_worktree_meet_its_fences() {
    let scratch = with_worktrees();
    scratch.write(MINE, "fence \"./secrets\"").write("~/vault/key", "").write("../beside/src/a", "");
    scratch.write(".claude/worktrees/a/secrets/key", "");
    symlink(scratch.path("~/vault"), scratch.path("../beside/secrets")).unwrap();
    scratch.check_in(".", "grep -r x .claude").exits(DENY);
    scratch.check_in(".", "cat ~/vault/key").exits(DENY);
    scratch.check_in(".", "grep -r x ../beside/src").exits(ALLOW);
}

#[test]
fn links_may_be_relative_and_end_in_crlf() {
    let scratch = with_worktrees();
    scratch.write(".git/worktrees/beside/gitdir", "../../../../beside/.git\r\n");
    scratch.write("../beside/.git", "gitdir: ../project/.git/worktrees/beside\r\n");
    scratch.edit(".", "../beside/a", "allow").edit(BESIDE, "a", "allow");
}

#[test]
fn a_rule_on_the_folder_that_holds_the_workspace_does_not_cover_all_of_it() {
    let scratch = with_worktrees();
    scratch.write(MINE, "deny write \"./.claude\"");
    scratch.edit(INSIDE, ".claude/worktrees/a/src/main.rs", "allow");
    scratch.edit(INSIDE, ".claude/worktrees/a/.claude/x", "deny").edit(INSIDE, ".claude/x", "deny");
    scratch.edit(".", ".claude/worktrees/a/src/main.rs", "deny");
}

#[test]
fn a_planted_record_restricts_but_neither_grants_nor_lifts() {
    let scratch = Scratch::new();
    scratch
        .repository(".")
        .repository("~/other")
        .git("~/other", "worktree add ../second")
        .write("~/notes/a", "");
    for folder in ["~/notes", "~/other", "~/second", "~/", "/"] {
        let claim = scratch.path(folder).join(".git");
        let file = scratch.path(folder).join("a");
        scratch.write(".git/worktrees/x/gitdir", claim.to_str().unwrap());
        scratch.write(MINE, "").edit(".", file.to_str().unwrap(), "ask");
        scratch.write(MINE, "deny write except \"./\"").edit(".", file.to_str().unwrap(), "deny");
    }
    scratch.write(".git/worktrees/x/gitdir", scratch.path("~/notes/.git").to_str().unwrap());
    scratch.write(MINE, "fence \"./secrets\"").edit(".", "~/notes/secrets/key", "deny");
    symlink(scratch.path("~/other/.git/worktrees/second"), scratch.path(".git/worktrees/y")).unwrap();
    scratch.edit(".", "~/second/a", "ask");
}

#[test]
fn a_planted_git_file_or_link_joins_no_repository() {
    let scratch = Scratch::new();
    scratch.repository("~/other").git("~/other", "worktree add ../second");
    scratch.write("clone/fake/commondir", scratch.path("~/other/.git").to_str().unwrap());
    scratch.write("clone/fake/gitdir", scratch.path("clone/.git").to_str().unwrap());
    scratch.write("clone/fake/config", format!("[core]\nworktree = {}", scratch.path("~/other").display()));
    for target in
        ["~/other/.git", "~/other/.git/worktrees/second", "~/other/.git/worktrees/none", "clone/fake"]
    {
        scratch.write("clone/.git", format!("gitdir: {}\n", scratch.path(target).display()));
        scratch
            .edit("clone", "~/other/a", "ask")
            .edit("clone", "~/second/a", "ask")
            .edit("clone", "clone/a", "allow");
    }
    fs::remove_file(scratch.path("clone/.git")).unwrap();
    symlink(scratch.path("~/other/.git"), scratch.path("clone/.git")).unwrap();
    scratch.edit("clone", "~/other/a", "ask").edit("clone", "~/second/a", "ask");
}

#[test]
fn the_links_between_worktrees_are_guarded() {
    let scratch = with_worktrees();
    scratch.judges(BESIDE, "bypass", "write", "../beside/.git", "ask");
    scratch.judges(".", "bypass", "write", ".git/worktrees/beside/gitdir", "ask");
}

#[test]
fn a_worktree_that_cannot_be_looked_up_may_lie_anywhere() {
    let scratch = with_worktrees();
    scratch.write(MINE, "fence \"./secrets\"").write(".git/worktrees/beside/gitdir", b"/caf\xe9/.git");
    scratch.check_in(".", "cat ../beside/secrets/key").exits(ASK);
    scratch.check_in(".", "cat ../beside/a").exits(ALLOW);
}

#[test]
fn the_main_checkouts_policy_restricts_its_worktrees() {
    let scratch = with_worktrees();
    scratch.write(".tollgate/a.policy", "fence \"./secrets\"\nallow run cargo test").run(&["trust"]).exits(0);
    for start in [INSIDE, BESIDE] {
        scratch.check_in(start, "cat secrets/key").exits(DENY);
        scratch.check_in(start, "cargo test").exits(ASK);
    }
}

#[test]
fn a_submodule_or_nested_repository_keeps_the_restrictions_around_it_but_not_the_grants() {
    let scratch = with_worktrees();
    scratch.repository("~/lib").git(".", "submodule add ../home/lib sub").repository("vendor/nested");
    scratch.write(MINE, "fence \"./mine\"");
    let outer =
        "table HOSTS = [a]\nfence \"./secrets\"\ndeny run sudo\nallow run cargo test\nallow edit \"./docs\"";
    scratch.write(".tollgate/a.policy", outer).run(&["trust"]).exits(0);
    for start in ["sub", "vendor/nested"] {
        scratch.write(&format!("{start}/.tollgate/a.policy"), "table HOSTS = [b]\nfence \"./inner\"");
        for path in ["secrets/key", "mine/key", "../beside/secrets/key", "../beside/mine/key"] {
            scratch.edit(start, path, "deny");
        }
        scratch.edit(start, &format!("{start}/mine/key"), "deny").edit(
            start,
            &format!("{start}/inner"),
            "deny",
        );
        scratch.edit(start, &format!("{start}/secrets/key"), "allow");
        scratch.edit(start, "docs/a", "ask").edit(start, "inner", "ask");
        scratch.judges(start, "bypass", "write", ".tollgate/new.policy", "ask");
        scratch.check_in(start, "sudo ls").exits(DENY);
        scratch.check_in(start, "cargo test").exits(ASK);
    }
}

#[test]
fn a_submodules_own_worktrees_count() {
    let scratch = Scratch::new();
    scratch.repository(".").repository("~/lib").git(".", "submodule add ../home/lib sub");
    scratch.git("sub", "worktree add ../../second");
    scratch.edit("sub", "../second/a", "allow").edit("../second", "sub/a", "allow").edit(
        "../second",
        "a",
        "ask",
    );
}

#[test]
fn an_outer_policy_is_never_skipped_and_keeps_its_trusted_imports() {
    let scratch = Scratch::new();
    scratch.repository("sub").write(".tollgate/a.policy", "import \"../team.policy\"");
    scratch.write("team.policy", "deny run sudo").check_in("sub", "ls").fails("must stay inside");
    scratch.run(&["trust"]).exits(0);
    scratch.check_in("sub", "sudo ls").exits(DENY);
}

#[test]
fn a_repository_at_or_above_the_home_folder_is_no_workspace() {
    for repository in ["~/", "~/.."] {
        let scratch = Scratch::new();
        scratch.repository(repository).write("~/notes/a", "");
        scratch.edit("~/notes", "~/notes/a", "allow").edit("~/notes", "~/letter", "ask");
        scratch.git(repository, &format!("worktree add {}", scratch.path("~/dots").display()));
        scratch.edit("~/dots", "~/dots/a", "allow").edit("~/dots", "~/letter", "ask");
    }
}
