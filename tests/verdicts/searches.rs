//! What searches skip in real repositories.

use std::fs;

use tollgate::{Decision, Request};

use crate::home::{FENCED, Home};

fn ignoring_fenced_files() -> Home {
    let mut home = Home::new(FENCED);
    home.commit_all_but(".env\nsecrets/\nnode_modules/\n");
    home.context = home.context.clone().with_variables([("LANG", "C")]);
    home
}

#[test]
fn a_search_skips_what_is_ignored() {
    ignoring_fenced_files().allows(
        "plan",
        &[
            "rg text",
            "rg -t txt text .",
            "rg --hidden -g '!.git' text",
            "rg -l text | xargs wc -l",
            "rg --files | xargs cat",
            "ag text",
            "fd -e txt -x wc -l",
            "git grep -l text -- src | xargs wc -l",
            "git ls-files src | xargs wc -l",
        ],
    );
}

#[test]
fn options_bring_it_back() {
    ignoring_fenced_files().denies(
        "plan",
        &[
            "rg -u text",
            "rg --no-ignore-vcs text",
            "rg -g .env text",
            "rg -g '*' text",
            "rg text secrets",
            "rg -L text",
            "ag -U text",
            "fd -I -e txt -x cat",
            "git grep --no-index text",
            "git ls-files -o | xargs cat",
            "git ls-files -oi --exclude-standard | xargs cat",
        ],
    );
}

#[test]
fn so_do_other_ignore_files() {
    for (file, text) in [(".ignore", "!secrets\n"), (".rgignore", "!s*/\n"), ("../.ignore", "!.env\n")] {
        ignoring_fenced_files().write(&format!("project/{file}"), text).denies("plan", &["rg text"]);
    }
    ignoring_fenced_files()
        .write("project/.ignore", "!docs/**\n!.env.example\n")
        .allows("plan", &["rg text"]);
}

#[test]
fn gits_ignore_files_count_only_in_their_own_repository() {
    let home = ignoring_fenced_files();
    home.file("project/src/.env").allows("plan", &["rg --hidden text src"]);
    home.file("project/src/.git/HEAD").denies("plan", &["rg --hidden text src", "rg --hidden text"]);
    let home = ignoring_fenced_files();
    fs::remove_dir_all(home.path.join("project/.git")).unwrap();
    home.denies("plan", &["rg text"]);
}

#[test]
fn a_tracked_file_that_is_also_ignored_is_skipped_only_by_ripgrep() {
    let home = ignoring_fenced_files();
    home.run_git("add -f secrets/token.txt");
    home.run_git("rm -q --cached docs/keys");
    home.allows("plan", &["rg text"]).denies("plan", &["git grep text", "git ls-files | xargs cat"]);
}

#[test]
fn what_git_lists_is_opened_as_it_now_lies_on_disk() {
    let home = ignoring_fenced_files();
    home.allows("plan", &["git ls-files dir | xargs cat"]);
    home.run_git("rm -q --cached docs/keys");
    fs::remove_file(home.path.join("project/docs/keys")).unwrap();
    let listings = ["git ls-files | xargs cat", "git ls-files -co --exclude-standard | xargs cat"];
    home.allows("plan", &listings);
    fs::remove_dir_all(home.path.join("project/dir")).unwrap();
    home.link("project/dir", "../.ssh").denies("plan", &listings);
    fs::remove_file(home.path.join("project/dir")).unwrap();
    home.link("project/dir", "build").link("project/build/test.txt", "../.env");
    home.denies("plan", &["git ls-files dir | xargs cat"]);
}

#[test]
fn names_that_were_picked_elsewhere_prove_nothing() {
    let home = ignoring_fenced_files();
    home.run_git("rm -q --cached docs/keys");
    home.file("other/secrets/token.txt").refuses(
        "plan",
        &[
            "(cd ../other && rg -l text) | xargs cat",
            "git -C ../other ls-files | xargs cat",
            "cd ../other && for f in $(rg -l text); do cat ../project/$f; done",
        ],
    );
}

#[test]
fn a_line_that_may_change_the_rules_first_is_not_trusted() {
    let home = ignoring_fenced_files();
    home.run_git("rm -q --cached docs/keys");
    home.link("project/alias", ".gitignore");
    home.refuses(
        "bypass",
        &[
            "echo '!secrets' > .ignore; rg text",
            "echo '!.env' > src/../.rgignore; rg text",
            "rm .gitignore && rg text",
            "rm .giti* && rg text",
            ": > alias; rg text",
            "mv .git g; rg text",
            "find . -name '.gitig*' -delete; rg text",
            "git checkout other && rg text",
            "for i in 1 2; do rg text; rm .gitignore; done",
            "git merge other; git ls-files | xargs cat",
        ],
    );
    home.allows(
        "bypass",
        &[
            "rg text; rm .gitignore",
            "rg text > found.txt",
            "rm -r media; rm -f src/*.py; rg text",
            "git commit -m x && rg text",
            "rg -l text | xargs sed -i s/a/b/",
        ],
    );
}

#[test]
fn ripgreps_settings_file_is_read() {
    let mut home = ignoring_fenced_files();
    home.context = home.context.clone().with_variables([("RIPGREP_CONFIG_PATH", home.path.join("rgrc"))]);
    for harmless in ["--smart-case\n--max-columns=150\n", "--hidden\n"] {
        home.write("rgrc", harmless).allows("plan", &["rg text"]);
    }
    for widening in ["--no-ignore\n", "-Su\n", "--glob=*\n", "--follow\n"] {
        home.write("rgrc", widening).denies("plan", &["rg text"]).allows("plan", &["rg --no-config text"]);
    }
    assert_eq!(home.decide("plan", &Request::grep(".", None)).decision(), Decision::Deny);
}

#[test]
fn only_a_tool_that_is_known_to_skip_does() {
    let home = ignoring_fenced_files();
    for (request, decision) in [
        (Request::grep(".", None), Decision::Allow),
        (Request::grep(".", Some("*.txt")), Decision::Allow),
        (Request::grep(".", Some(".env")), Decision::Deny),
        (Request::grep(".", Some("*.rs .env")), Decision::Deny),
        (Request::search(".", None), Decision::Deny),
    ] {
        assert_eq!(home.decide("plan", &request).decision(), decision, "{request:?}");
    }
}

#[test]
fn an_ignored_folder_is_not_entered() {
    let home = ignoring_fenced_files();
    home.run_git("rm -q --cached docs/keys");
    home.file("project/node_modules/a/.env").link("project/node_modules/loop", "loop");
    home.allows("plan", &["rg --hidden text", "git ls-files | xargs wc -l"]);
}

#[test]
fn a_refusal_gives_words_that_lift_it() {
    let home = Home::new("fence \"./secrets\"");
    for command in ["rg text", "grep -r text ."] {
        let reason = home.decide("plan", &Request::command(command)).reason();
        let (_, words) = reason.split_once("leave it out with `").unwrap();
        home.allows("plan", &[&format!("{command} {}", words.trim_end_matches('`'))]);
    }
}
