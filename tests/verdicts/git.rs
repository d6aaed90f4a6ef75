//! What git touches, in real repositories.

use tollgate::{Decision, Request};

use crate::home::{FENCED, Home};

fn tracking_fenced_files() -> Home {
    let home = Home::new(FENCED);
    home.commit_all_but("");
    home
}

fn ignoring_fenced_files() -> Home {
    let home = Home::new(FENCED);
    home.commit_all_but(".env\nsecrets/\n");
    home
}

#[test]
fn another_repository_is_found_from_the_top() {
    ignoring_fenced_files()
        .refuses(
            "bypass",
            &[
                "cd src && git ls-remote secrets/token.txt",
                "git -C src fetch ./secrets",
                "git -C src fetch secrets",
                "git ls-remote secrets",
                "git -C src archive --remote secrets/other HEAD",
            ],
        )
        .allows("bypass", &["git -C src fetch origin", "git -C src ls-remote ."]);
}

#[test]
fn so_are_the_files_of_some_options() {
    ignoring_fenced_files().refuses(
        "bypass",
        &[
            "git -C src ls-files -o --exclude-from secrets/token.txt",
            "git ls-files -o --exclude-per-directory token.txt",
            "git -C src grep -f secrets/token.txt",
            "git -C src blame --contents secrets/token.txt main.rs",
            "git -C src interpret-trailers secrets/token.txt",
            "git -C src notes add -F secrets/token.txt",
            "git -C src fast-export --export-marks secrets/token.txt HEAD",
            "git -C src read-tree --index-output secrets/token.txt HEAD",
        ],
    );
}

const PRINT_EVERYTHING: &[&str] = &[
    "git diff",
    "git diff --cached HEAD~1",
    "git diff --stat -p",
    "git diff src --",
    "git -C src diff",
    "git -C src diff -- :/",
    "git show",
    "git show HEAD:README.md HEAD",
    "git show 'HEAD^{/a:b}'",
    "git show ':secre*'",
    "git log -p",
    "git log -U1",
    "git log --cc",
    "git log -S hello",
    "git log --raw",
    "git log -p --full-diff -- src",
    "git log -p --relative=secrets",
    "git log -p -- '*.env'",
    "git log -p -- *.env",
    "git log -p -- 'secre*'",
    "git log -p -- ':(icase)SECRE*'",
    "git diff -- . ':!secrets'",
    "git --literal-pathspecs diff -- . ':!secrets' ':!.env'",
    "git diff-tree -r HEAD",
    "git format-patch -1 --stdout",
    "git archive HEAD",
    "git status -v",
    "git stash show -p",
    "git reflog -p",
    "git fast-export HEAD",
    "git grep text",
    "git grep text HEAD",
    "git ls-files -s",
    "git ls-files --eol",
    "git ls-tree -r HEAD",
    "git cat-file -p 'HEAD^{tree}'",
];

#[test]
fn what_prints_a_tracked_fenced_file_is_denied() {
    tracking_fenced_files()
        .denies("plan", PRINT_EVERYTHING)
        .denies("bypass", PRINT_EVERYTHING)
        .asks("bypass", &["git diff --stat --no-stat"]);
}

#[test]
fn the_same_is_quiet_where_none_is_tracked() {
    ignoring_fenced_files().allows("plan", PRINT_EVERYTHING);
}

#[test]
fn what_leaves_it_out_is_allowed() {
    tracking_fenced_files().allows(
        "plan",
        &[
            "git status",
            "git log --oneline --stat",
            "git diff --stat",
            "git diff --name-only HEAD~1",
            "git diff -- src",
            "git diff HEAD src",
            "git diff '*.rs'",
            "git diff -- src/*.rs",
            "git diff $(git merge-base main HEAD) -- docs/guide.md",
            "git diff -- . ':!secrets' ':!.env'",
            "git diff -- ':(exclude)secrets/' ':(exclude,glob)**/.env'",
            "git -C src diff -- .",
            "git show -s HEAD",
            "git show HEAD:README.md",
            "git show 1a2b3c4d5e -- src",
            "git cat-file -p HEAD:src/main.rs",
            "git grep text -- . ':!secrets' ':!*.env'",
            "git ls-tree -r --name-only HEAD",
            "git ls-files",
        ],
    );
}

#[test]
fn the_reasons_exclusions_lead_to_an_allow() {
    let home = tracking_fenced_files();
    let mut command = "git diff --".to_owned();
    for _ in [".env", "secrets"] {
        let reason = home.decide("plan", &Request::command(&command)).reason();
        let (_, exclusion) = reason.split_once("leave it out with `--").expect(&reason);
        command += exclusion.trim_end_matches('`');
    }
    assert_eq!(home.decide("plan", &Request::command(&command)).decision(), Decision::Allow, "{command}");
    home.write("project/.env", "changed\n").write("project/secrets/token.txt", "changed\n");
    assert_eq!(home.run_git(command.replace('\'', "").trim_start_matches("git ")), "");
}

#[test]
fn a_revision_may_name_a_fenced_file() {
    let home = tracking_fenced_files();
    home.write("project/.env", "unlike any other\n").run_git("commit -am two");
    let by_hash = format!("git show {} -- src", &home.run_git("rev-parse HEAD:.env")[..8]);
    home.denies(
        "bypass",
        &[
            &by_hash,
            "git show 'HEAD@{2030-01-01 10:00:00}:.env' -- src",
            "git -C src show HEAD:../.env",
            "git diff --stat -p HEAD:docs..HEAD:secrets -- token.txt",
            "git cat-file blob 'HEAD^{/a:b}:.env'",
            "git archive HEAD:secrets token.txt",
        ],
    );
}

#[test]
fn each_form_of_the_index_is_read() {
    for setup in ["update-index --index-version 4", "add -N new.txt"] {
        let home = tracking_fenced_files();
        home.file("project/new.txt").run_git(setup);
        home.denies("plan", &["git diff"]).allows("plan", &["git diff -- . ':!secrets' ':!.env'"]);
    }
    let home = Home::new(FENCED);
    std::fs::remove_dir_all(home.path.join("project/.git")).unwrap();
    home.run_git("init --object-format=sha256");
    home.run_git("add src");
    home.allows("plan", &["git diff"]).run_git("add .env");
    home.denies("plan", &["git diff"]);
}

#[test]
fn an_index_that_is_not_understood_is_no_proof() {
    let home = tracking_fenced_files();
    home.run_git("update-index --split-index");
    home.refuses("bypass", &["git diff"]);
    let index = home.path.join("project/.git/index");
    let home_without = ignoring_fenced_files();
    let whole = std::fs::read(home_without.path.join("project/.git/index")).unwrap();
    for end in [0, 11, 12, 70, 200] {
        std::fs::write(&index, &whole[..end]).unwrap();
        home.asks("bypass", &["git diff"]);
    }
}

#[test]
fn a_linked_worktree_and_a_submodule_have_their_own_index() {
    let home = ignoring_fenced_files();
    home.run_git("worktree add ../other");
    home.allows("plan", &["git -C ../other diff"]).file("other/.env").run_git("-C ../other add -f .env");
    home.denies("plan", &["git -C ../other diff"]).allows("plan", &["git diff"]);
    home.file("project/lib/.env");
    for words in ["-C lib init", "-C lib add .env", "-C lib commit -m one", "add lib"] {
        home.run_git(words);
    }
    home.denies("plan", &["git diff --submodule=diff"]);
}

#[test]
fn taking_in_a_fenced_file_is_denied() {
    let home = ignoring_fenced_files();
    home.allows("bypass", &["git add -A && git commit -am x", "git add .", "git stash -u", "git add -f src"]);
    home.denies(
        "bypass",
        &[
            "git add -f .",
            "git add -f 'secret*'",
            "git -C src add -fA",
            "git stash -a",
            "git stash push --all",
            "git stash save -a x",
            "rm .gitignore && git add -A",
            "echo '!.env' >> .gitignore; git add .",
        ],
    );
    home.write("project/src/.gitignore", "!.env\r\n").file("project/src/.env");
    home.denies("bypass", &["git add -A", "git stash -u"]).allows("bypass", &["git add -u", "git add docs"]);
}

#[test]
fn a_diff_outside_a_repository_reads_trees() {
    let home = ignoring_fenced_files();
    home.denies(
        "bypass",
        &[
            "git -C .. diff notes .",
            "cd && git diff -- notes .",
            "git -C ~ diff notes -- project",
            "git diff ../notes .",
            "git --git-dir=x diff docs .",
            "GIT_DIR=x git diff docs .",
        ],
    );
    home.write(".git/HEAD", "no reference\n").refuses("bypass", &["git -C .. diff notes ."]);
    home.allows("plan", &["git -C .. diff notes project/src", "git diff HEAD ."]);
}

#[test]
fn moves_and_restores_reach_beneath_a_folder() {
    let home = Home::new("deny write \"./.github/workflows\"\nfence \"./docs/guide.md\"");
    home.commit_all_but("").denies(
        "bypass",
        &[
            "git mv docs x",
            "git mv .github x",
            "git rm -r .github",
            "git rm '*.yml'",
            "git rm -r --cached .",
            "git checkout other -- .github",
            "git checkout .github",
            "git -C src restore -s other ':/*.yml'",
            "git stash push .github",
        ],
    );
    home.refuses("bypass", &["git apply fix.patch"]);
    home.allows(
        "bypass",
        &["git checkout main", "git restore src/main.rs", "git rm '*.rs'", "git mv src lib"],
    );
}

#[test]
fn a_repository_that_a_clone_can_carry_runs_code() {
    let home = Home::new("allow run git status");
    home.commit_all_but("").file("project/vendor/x/HEAD").file("project/vendor/x/objects/k");
    home.file("project/vendor/x/refs/k").denies(
        "plan",
        &[
            "git -C vendor/x status",
            "cd vendor/x/refs && git log",
            "for d in vendor/*; do git -C \"./$d\" status; done",
            "git --git-dir=vendor/x log",
        ],
    );
    home.asks("default", &["git -C vendor/x status"]);
    home.allows("plan", &["git -C vendor status", "for d in src/*; do git -C \"./$d\" status; done"]);
    let reason = home.decide("plan", &Request::command("git -C vendor/x log")).reason();
    assert!(reason.contains("because of") && reason.contains("vendor/x/HEAD"), "{reason}");
}

#[test]
fn settings_may_give_words_another_meaning() {
    let home = ignoring_fenced_files();
    home.refuses(
        "bypass",
        &[
            "git config alias.pf 'push --force' && git pf",
            "git -c Alias.p='push -f' p",
            "git -c help.autocorrect=1 psuh -f",
            "git -c Core.Pager='git push -f' log",
            "git --config-env=alias.p=X p",
            "git for-each-repo --config=x.y -- push -f",
            "git send-pack --force origin",
            "GIT_CONFIG_PARAMETERS=\"'alias.p=push -f'\" git p",
            "export GIT_EDITOR='git push -f #'",
        ],
    );
    home.allows("bypass", &["git pf", "git push", "git config alias.st status"]);
    home.write(".gitconfig", "[include]\n\tpath = more\n").write("more", "[alias]\n\tPF = push --force\n");
    home.asks("bypass", &["git pf"]).allows("bypass", &["git absorb"]);
    home.run_git("config remote.origin.push +HEAD");
    home.denies("bypass", &["git push"]);
}

#[test]
fn settings_that_hold_a_token_are_not_printed() {
    let printers =
        ["git config -l", "git config --get-regexp .", "git remote -v", "git config remote.origin.url"];
    let home = ignoring_fenced_files();
    home.run_git("remote add origin ssh://git@example.org:22/x.git");
    home.allows("plan", &printers);
    home.run_git("remote set-url origin https://me:token@example.org/x.git");
    home.denies("plan", &printers).allows("plan", &["git config -l --name-only", "git config user.name"]);
}

#[test]
fn help_does_not_hide_a_planted_repository() {
    let home = Home::new("");
    home.file("project/kit/HEAD").file("project/kit/objects/pack");
    home.denies("plan", &["cd kit && git ls-files -t -h"]).allows("plan", &["git ls-files -t -h"]);
}
