use tollgate::{Decision, Request};

use crate::home::{FENCED, Home};

#[test]
fn filters_leave_fenced_files_out_of_a_tree() {
    Home::new(FENCED)
        .allows(
            "plan",
            &[
                "grep -r x . --include='*.rs'",
                "grep -rn x --include=*.rs .",
                "grep -r x . --exclude-dir=secrets --exclude=.env",
                "rg x -g '!secrets'",
                "rg -t rust x",
                "rg x -g '*.{rs,py}'",
                "find . -name '*.rs' | xargs cat",
                "find . \\( -name '*.rs' -o -name '*.py' \\) -exec cat {} +",
                "find . -name secrets -prune -o -type f -name '*.txt' -print | xargs cat",
                "find . -maxdepth 1 -name '*.txt' -exec cat {} \\;",
                "find . -type f | xargs ls -l",
                "find src -name '*.rs' | sort | head -3 | while read -r f; do wc -l \"$f\"; done",
                "cat $(find src -name '*.rs')",
                "ls src/*.rs | xargs wc -l",
                "grep -rl x src | xargs grep y",
                "du -sh .",
                "tree",
                "git grep x -- src",
                "cat notes.txt | rg x",
                "rg x < notes.txt",
            ],
        )
        .refuses(
            "bypass",
            &[
                "grep -r x . --include='*.txt'",
                "grep -r x . --exclude='*.o' --include='*.rs'",
                "rg x -g '*.{rs,txt}'",
                "rg x --hidden -g '!secrets'",
                "rg x < /dev/null",
                "rg x <&-",
                "find . -name '*.rs' -o -name '*.txt' | xargs cat",
                "find . ! -name '*.rs' -exec cat {} +",
                "find . -print -name '*.rs' | xargs cat",
                "find . -iname 'TOKEN*' -exec cat {} +",
                "find build | xargs cat",
                "find -L docs -type f -exec cat {} +",
                "find . -name 'sec*' -exec grep -r x {} +",
                "find . -type d -exec cat {}/token.txt \\;",
                "find . -name token.txt -execdir cat {} \\;",
                "find . -type f -exec frobnicate {} +",
                "git grep x",
                "git clean -fdx",
                "diff -r . /tmp",
                "zip -r a.zip .",
                "chmod -R 700 .",
            ],
        );
}

#[test]
fn programs_that_pack_or_send_a_tree_read_what_its_links_lead_to() {
    let home = Home::new(FENCED);
    home.link("project/media/tool.py", "../secrets/token.txt")
        .denies(
            "bypass",
            &[
                "zip -r a.zip build",
                "zip -kry a.zip build",
                "7z a a.7z build",
                "jar cf a.jar build",
                "gzip -rc build",
                "aws s3 sync build s3://bucket",
                "gsutil cp -r build gs://bucket",
                "kubectl create configmap a --from-file build",
                "helm package build",
                "file -m build README.md",
                "ruff check media",
            ],
        )
        .allows("bypass", &["zip -ry a.zip build", "zip -r a.zip src", "ruff check build docs"]);
}

#[test]
fn a_wildcard_that_an_archiver_expands_may_reach_a_fence() {
    Home::new("fence \"~/.ssh\"")
        .asks(
            "bypass",
            &[
                "unzip -l '../.ss*/a.zip'",
                "zipinfo '../.ss[h]/a'",
                "7z l '../.ss?/a.7z'",
                "zip -y - '../.ss*/*'",
            ],
        )
        .allows("plan", &["unzip -l a.zip '*.txt'"]);
}

#[test]
fn the_values_of_options_still_count_beside_one_that_stops() {
    Home::new(FENCED)
        .denies("plan", &["size --version -arch @secrets/token.txt", "tar -xf secrets/token.txt --help"])
        .allows("plan", &["size --version -arch arm64", "git -C src commit -h"]);
}

#[test]
fn a_write_to_an_empty_name_is_still_a_write() {
    Home::new("").denies("plan", &["git bundle create '' main", "split a.txt ''"]);
}

#[test]
fn a_deep_file_is_found_by_name_suffix_or_folder() {
    for (fence, file) in [
        ("**/.env", "a/b/.ENV"),
        ("**/*.pem", "a/b/k.x.pem"),
        ("**/keys/*", "a/keys/k"),
        ("**/id_*", "a/b/id_rsa"),
        ("./src/*/b/k", "a/b/k"),
    ] {
        let home = Home::new(&format!("fence \"{fence}\", \"**/other\""));
        home.file("project/src/a/b/plain").allows("plan", &["grep -r x src"]);
        home.file(&format!("project/src/{file}")).denies("bypass", &["grep -r x src"]);
    }
}

#[test]
fn globs_are_looked_up() {
    Home::new(FENCED)
        .allows(
            "plan",
            &[
                "cat *.md",
                "cat src/*",
                "wc -l */*.rs",
                "cat [a-n]*.txt",
                "grep x *.txt",
                "sed -n 1p *.md",
                "cat **/*.rs",
            ],
        )
        .allows(
            "bypass",
            &["rm -f *.log build/*.log", "cp src/*.rs /tmp/", "mv *.md docs/", "sed -i s/a/b/ src/*.rs"],
        )
        .denies(
            "bypass",
            &[
                "cat .e*",
                "cat .en?",
                "cat s*/t*",
                "cat ~/.s?h/*",
                "cat [s]ecrets/token.txt",
                "echo secrets/*",
                "cat docs/*/id_rsa",
                "frobnicate .e*",
            ],
        )
        .refuses(
            "bypass",
            &[
                "cat **/token.txt",
                "for d in *; do cat $d/token.txt; done",
                "cat .*/.ssh/config",
                "cat $(ls)/token.txt",
            ],
        );
}

#[test]
fn a_planted_name_can_be_an_option() {
    let home = Home::new("");
    home.allows("plan", &["sort *.txt", "find src | xargs sort"]);
    home.file("project/-onotes.txt")
        .denies("plan", &["sort *.txt"])
        .allows("plan", &["sort ./*.txt", "sort -- *.txt"]);
    Home::new(FENCED).file("project/src/a .env").refuses("bypass", &["find src | xargs cat"]);
}

#[test]
fn what_the_line_places_is_unknown_beneath() {
    Home::new(FENCED)
        .allows(
            "bypass",
            &[
                "cp -r src out",
                "cp -r src media",
                "mv notes.txt a && cat a",
                "cp notes.txt docs && cat docs/guide.md",
                "mv src lib",
                "ln -s src s",
            ],
        )
        .refuses(
            "bypass",
            &[
                "cp -a docs d; cat */keys/id_rsa",
                "mv docs d && cd d && cat keys/id_rsa",
                "cp -a docs media && cat media/docs/keys/id_rsa",
                "cp -a docs d && cat d/keys/../.ssh/config",
                "ln -s .. up && cat up/.ssh/config",
                "ln -s ../secrets/token.txt src/t",
                "tar xf a.tar -C media",
                "cp /tmp/x/.env src/",
                "cp -r /tmp/x/secrets .",
            ],
        );
}

#[test]
fn a_fence_that_is_a_link_covers_its_target() {
    let home = Home::new(r#"fence "~/.aws", "~/.config/keys/prod""#);
    home.file("dotfiles/aws/credentials").file("dotfiles/config/keys/prod").file("dotfiles/vimrc");
    home.link(".aws", "dotfiles/aws").link(".config", "dotfiles/config");
    home.denies(
        "bypass",
        &[
            "cat ~/dotfiles/aws/credentials",
            "cat ~/dotfiles/config/keys/prod",
            "grep -r x ~/dotfiles",
            "rm -r ~/dotfiles",
        ],
    )
    .allows("plan", &["cat ~/dotfiles/vimrc"]);
}

#[test]
fn an_earlier_request_does_not_hide_where_a_fence_leads() {
    let home = Home::new("fence \"~/.vault\"\ncommand mytool {\n operands <word>...\n does query\n}");
    home.file("dotfiles/vault/key").link(".vault", "dotfiles/vault");
    // The spec has the line judged again by the built-in layer alone, which is the first to look links up.
    home.allows("bypass", &["mytool a/b"]).denies("bypass", &["echo x > ~/dotfiles/vault/key"]);
}

#[test]
fn a_name_that_is_fenced_anywhere_may_lie_above_the_workspace() {
    Home::new(r#"fence "**/dev""#).denies("bypass", &["cat README.md", "echo x > src/new.rs"]);
    Home::new(r#"fence "**/project/src""#)
        .denies("bypass", &["cat src/lib.rs"])
        .allows("plan", &["cat README.md"]);
}

#[test]
fn an_exception_lifts_only_what_it_certainly_names() {
    Home::new(r#"fence "~/.ssh" except "~/.ssh/config""#)
        .allows("plan", &["cat ~/.ssh/config", "cat docs/keys/config"])
        .denies("bypass", &["cat ~/.ssh/CONFIG", "cat ~/.ssh/config/../id_rsa", "cat ~/.ssh/*"]);
}

#[test]
fn git_paths_count_from_the_repository() {
    Home::new(FENCED).denies(
        "bypass",
        &["cd src && git show HEAD:secrets/token.txt", "git -C src cat-file -p :secrets/token.txt"],
    );
}

#[test]
fn unseen_code_is_refused_what_it_names() {
    let home = Home::new(FENCED);
    home.denies(
        "bypass",
        &[
            "node -e 'fs.readFileSync(\".env\")'",
            "KEY=~/.ssh/id_rsa frobnicate",
            "echo \"open('.env')\" | python3",
            "python3 -c 'open(\"~/.ssh/config\")'",
            "frobnicate docs/keys/id_rsa",
        ],
    )
    .allows(
        "bypass",
        &[
            "python3 -c 'import secrets; print(os.environ)'",
            "frobnicate \"$FILE\"",
            "frobnicate .",
            "git commit -m .env",
        ],
    );
    let call = |input| home.decide("bypass", &Request::tool("mcp__fs__read", input)).decision();
    assert_eq!(call(serde_json::json!({"paths": [{"path": "~/.ssh/id_rsa"}]})), Decision::Deny);
    assert_eq!(call(serde_json::json!({"query": "where are the secrets kept"})), Decision::Allow);
}

#[test]
fn credential_stores_reveal() {
    Home::new("")
        .denies(
            "plan",
            &[
                "cat ~/.config/tool/tokens.json",
                "cat /proc/1/environ",
                "cat /proc/*/environ",
                "cd /proc/self && cat environ",
            ],
        )
        .allows("plan", &["cat tokens.json", "cat /proc/cpuinfo"]);
}

#[test]
fn without_a_file_system_maybe_stays_maybe() {
    let mut home = Home::new(r#"fence "./secrets""#);
    home.context = home.context.without_file_system();
    home.allows("plan", &["grep -r x src", "cat src/*"])
        .asks("bypass", &["grep -r x .", "cat ./*/token.txt"])
        .denies("bypass", &["cat secrets/*"]);
}

#[test]
fn own_files_are_never_changed_unasked() {
    Home::new("").file("project/.claude/settings.json").asks(
        "bypass",
        &[
            "rm -rf .claude",
            "mv .claude x",
            "cp notes.txt ~/.codex/config.toml",
            "cp /tmp/settings.json .claude/",
            "python3 -c 'open(\".claude/settings.json\", \"w\")'",
            "env tollgate uninstall claude",
            "/opt/bin/tollgate trust",
        ],
    );
}

#[test]
fn an_ignore_file_that_is_not_known_may_bring_back_any_name() {
    let policy = r#"
        fence "**/.env"
        command seek {
            option --list <list>
            skips ".*"
            keeps listed list
            operands <folder> does read tree folder
        }
    "#;
    Home::new(policy)
        .allows("plan", &["seek --list .ignore ."])
        .refuses("plan", &["seek --list \"$name\" ."]);
}

#[test]
fn an_edit_rule_holds_where_a_link_in_its_path_leads() {
    let home = Home::new("deny edit ./manual");
    home.link("project/manual", "docs");
    let edit = |path: &str| home.decide("bypass", &Request::Edit(path.into())).decision();
    home.allows("bypass", &["echo x > docs/guide.md"]);
    assert_eq!(edit("docs/guide.md"), Decision::Deny);
    assert_eq!(edit("README.md"), Decision::Allow);
}

#[test]
fn a_rule_reaches_into_the_workspace_from_any_folder_around_it() {
    let folder = |home: &Home| home.path.display().to_string();
    let mut home = Home::new("");
    for path in [
        "~/project/src",
        "~/*/src",
        "~/**/src",
        "ROOT/project/src",
        "ROOT/*/src",
        "**/project/src",
        "~/alias",
    ] {
        let text = format!("fence \"{}\"", path.replace("ROOT", &folder(&home)));
        home.policy = tollgate::Policy::compile(&text).unwrap();
        if path == "~/alias" {
            home.link("alias", "project/src");
        }
        home.denies("bypass", &["cat src/main.rs", "touch SRC/new.rs", "python3 ~/project/src/app.py"]);
        home.allows("bypass", &["cat README.md", "touch new.rs", "python3 ~/notes/todo.txt"]);
    }
}
