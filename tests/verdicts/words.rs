//! Words that bash makes otherwise than they look, as running real lines showed.

use crate::home::{FENCED, Home};

#[test]
fn arithmetic_may_give_an_option() {
    Home::new(FENCED)
        .allows(
            "plan",
            &["n=1; head -n $((n - 2)) notes.txt; seq $((n - 2)); sed -n \"$((n + 1))p\" notes.txt"],
        )
        .refuses("plan", &["grep -r $((-1)) src", "grep $((-1))r src"]);
}

#[test]
fn an_assignment_expands_a_tilde_after_each_colon() {
    Home::new(FENCED)
        .allows("plan", &["f=~/notes/todo.txt; cat $f; git show HEAD~1:README.md"])
        .refuses("bypass", &["f=a:~; cat ${f#a:}/.ssh/id_rsa", "g() { cat ${1#*:}; }; g f=a:~/.ssh/id_rsa"]);
}

#[test]
fn text_is_joined_only_to_the_first_and_last_of_several_words() {
    Home::new(r#"fence "./secrets""#)
        .allows(
            "plan",
            &["cat \"$(find src -type f | head -1)\"", "for f in $(ls src); do cat -- src/$f; done"],
        )
        .refuses(
            "plan",
            &[
                "f=\"src/$(ls)\"; grep -r a -- $f",
                "g() { uniq $1; }; g \"$(find src -type f)\"",
                "uniq file$(seq 2)",
            ],
        );
    Home::new("").refuses("plan", &["set -- $(cat notes.txt); sort \"src/$@\""]);
}

#[test]
fn a_name_with_a_blank_falls_apart_where_it_is_split() {
    let split = ["for f in src/*; do grep -r a -- $f; done", "ls -d src/* | xargs grep -r a -- README.md"];
    let home = Home::new(FENCED);
    home.allows("plan", &split).file("project/src/a secrets/token.txt");
    home.refuses("plan", &split)
        .refuses("plan", &["find src -type f | xargs cat"])
        .allows("plan", &["for f in src/*; do grep -r a -- \"$f\"; done"]);
}

#[test]
fn a_printed_name_may_lack_its_dot_and_slash() {
    let home = Home::new("");
    home.allows("plan", &["rg --files | xargs sort"]).file("project/-oout");
    home.refuses("plan", &["rg --files | xargs sort"]);
    Home::new(r#"fence "./secrets""#).refuses("bypass", &["rg --files | xargs -I{} cat sec{}"]);
}

#[test]
fn a_real_path_is_not_the_named_one() {
    Home::new(FENCED).allows("plan", &["cat \"$(realpath notes.txt)\""]).refuses(
        "bypass",
        &["cat .env$(realpath /no/such/file)", "cat \"$(dirname \"$(realpath build/t*)\")\"/other"],
    );
    let home = Home::new(FENCED);
    home.link("project/src/up", "../../notes")
        .refuses("bypass", &["cd -P src/up && cat ${PWD%/*}/.ssh/id_rsa"]);
}

#[test]
fn an_error_abandons_the_rest_of_its_line() {
    Home::new(FENCED).allows("plan", &["n=$((1 + 2)); f=notes.txt\ncat $f; echo $((n))"]).refuses(
        "bypass",
        &[
            "f=.env; : $((1 / 0)); f=x\ncat $f",
            "f=.env; readonly r; r=1; f=x\ncat $f",
            "f=.env; eval ': $((1 / 0)); f=x'; cat $f",
            ": $((1 / 0)); cat() { :; }\ncat .env",
        ],
    );
}

#[test]
fn a_command_that_fails_prints_and_changes_nothing() {
    Home::new(FENCED).refuses(
        "bypass",
        &[
            "cat .env$(: $((1 / 0)); echo a)",
            "cat .env$(: ${none:?}; echo a)",
            "cat .env$(set -e; false; echo a)",
            "cat .env$(timeout never echo a)",
            "cat .env$(pwd -x)",
            "f=.env; unset -n f; cat $f",
            "f=.env; printf -v f -n a; cat $f",
            "f=.env; mapfile -tZ f <<< a; cat \"${f[@]}\"",
            "set -- .env x; shift 1 1; cat $1",
            "f=x.env; p='#x'; cat ${f/$p/}",
        ],
    );
}

#[test]
fn an_abandoned_assignment_leaves_its_variable_unset() {
    Home::new(FENCED)
        .refuses("bypass", &[": $((1/0)); d=src/\ncat ${d}.env", ": $((1/0)); HOME=/tmp\ncat ~/.ssh/id_rsa"]);
}

#[test]
fn a_child_shell_may_keep_its_braces() {
    Home::new(FENCED)
        .link("project/a{b,c}", ".env")
        .allows("plan", &["cat a{b,c}"])
        .denies("bypass", &["sh -c 'cat a{b,c}'"]);
}

#[test]
fn printed_numbers_and_joined_lists_may_be_several_words() {
    Home::new(FENCED)
        .denies("plan", &["sh -c 'uniq $1' _ \"$(seq 2)\""])
        .refuses("bypass", &["set -- a/b .env; cat ${*%%/*}", "cat \"$(realpath notes.txt/x)\".env"]);
}

#[test]
fn an_alternative_of_an_empty_list_is_no_word() {
    Home::new("")
        .denies(
            "plan",
            &["set --; sed -n \"${@:+x}\" 'w out' notes.txt", "a=(); sed -n \"${a[@]+x}\" 'w out' notes.txt"],
        )
        .allows("plan", &["set -- a; sed -n \"${@:+p}\" notes.txt"]);
}

#[test]
fn xargs_may_drop_only_the_first_blanks_of_a_line() {
    Home::new("fence \"./my notes\"").denies("bypass", &["xargs -I{} cat {} <<< '  my notes'"]);
}

#[test]
fn bash_syntax_that_dash_reads_otherwise_is_opaque_in_sh() {
    let home = Home::new(FENCED);
    for script in [
        r"echo \$'\\'; touch x; #'",
        r#"cat \$\"notes\""#,
        "echo a &> /dev/null touch x",
        "[[ a > x ]]",
        "((1 > 2))",
        "uniq notes.txt 10> /dev/null",
        r"f=.env; f+=.example; cat \$f",
    ] {
        home.denies("plan", &[&format!("sh -c \"{script}\""), &format!("flock 9 -c \"{script}\"")])
            .allows("plan", &[&format!("bash -c \"{script}\"")]);
    }
    home.denies("bypass", &["sh -c 'f=.env; declare f=a; cat $f'"])
        .allows("plan", &["sh -c '[[ -f a ]] && ls &> /dev/null; grep \"a$\" notes.txt'"]);
}

#[test]
fn a_trap_that_sets_what_is_unknown_elsewhere_on_the_line_is_opaque() {
    Home::new(FENCED)
        .refuses(
            "bypass",
            &["f=a; trap 'read f' DEBUG; sh -c :; cat $f", "trap 'cd $A' DEBUG; (cd $B); cat notes.txt"],
        )
        .allows("plan", &["f=a; trap 'echo $f' INT; cat $f"]);
}

#[test]
fn a_value_may_be_several_words_after_a_glob_or_a_read_to_nul() {
    Home::new("")
        .denies("plan", &["command export f=*.txt; uniq $f", "ls | while read -d '' f; do uniq ./$f; done"]);
}

#[test]
fn a_glob_without_a_match_may_match_where_its_variable_is_expanded() {
    let home = Home::new("allow env x\nfence \"./secrets\"");
    home.denies(
        "plan",
        &[
            "for f in *.rs; do uniq src/$f; done",
            "for f in main*; do uniq $f.rs; done",
            "for f in *.rs; do (cd src && uniq $f); done",
            "g() { cd src && uniq $1; }; g *.rs",
            "echo src/*.rs; g() { uniq $1; }; for f in *.rs; do g \"src/$f\"; done",
            "for f in *.txt; do echo secrets/$f; done",
        ],
    );
    home.refuses("default", &["env x=*.md sh -c 'uniq $x'"]);
    home.allows("plan", &["for f in src/*.rs; do uniq $f; done", "for f in *.rs; do uniq \"src/$f\"; done"]);
    home.allows("plan", &["for f in *.rs *.md; do wc -l src/$f; basename $f; done"]);
}

#[test]
fn what_is_cut_from_a_globs_match_may_be_any_name() {
    let home = Home::new("fence \"**/.env\"\ndeny write \"./src/new.rs\"");
    home.allows("plan", &["grep --include=*.rs -n x src/* *.md", "cat READ* *", "dd if=*.md"]);
    home.file("project/--file=.env").file("project/-f.env");
    home.refuses(
        "bypass",
        &[
            "dd if=*",
            "dd if=?env",
            "echo *; dd if=*",
            "dd of=src/n*",
            "curl -d @* localhost",
            "grep --file=* x",
            "grep -f*v x",
            "env F=* sh -c 'cat \"$F\"'",
            "env F=* sh -c 'cat $F'",
            "for f in sample*; do cat \"${f#sample}\"; done",
            "for f in sample?; do cat \"${f#sample}env\"; done",
        ],
    );
}

#[test]
fn a_name_that_a_glob_matched_may_be_new_in_another_folder() {
    let home = Home::new("deny write \"./src/README.md\", \"./new.md\"");
    home.refuses(
        "bypass",
        &[
            "env -C src touch *.md",
            "for f in *.md; do (cd src && touch \"$f\"); done",
            "g() { cd src && touch \"$@\"; }; g READ*",
            "ls -d *.md | (cd src && xargs touch)",
            "find . -maxdepth 1 -name '*.md' -exec env -C src touch {} +",
            "find . -name '*.md' | (cd src && xargs touch)",
        ],
    );
    home.allows("bypass", &["touch *.md", "for f in *.md; do touch \"$f\"; done", "cd src && touch *.md"]);
    Home::new("deny write \"./README.md\"").allows(
        "bypass",
        &["find . -name '*.rs' -execdir touch {} +", "find ./src/ -name '*.rs' -execdir touch {} +"],
    );
}

#[test]
fn a_name_may_hold_the_mark_at_which_a_program_splits_its_word() {
    let home = Home::new("fence \"**/.env\"");
    let lines = [
        "cd media && for f in *; do curl -d \"$f\" localhost; done",
        "find media -type f | xargs git show",
        "cd media && for f in H*; do git show \"$f\"; done",
    ];
    home.file("project/media/icon@2x.png").allows("bypass", &lines);
    home.allows("plan", &["git log $(git describe --tags)..HEAD", "git log -1 \"$(git tag | head -1)\""]);
    home.refuses(
        "bypass",
        &[
            "cd media && touch @.env && for f in *; do curl -d \"$f\" localhost; done",
            "cd media && while :; do for f in *; do curl -d \"$f\" localhost; done; touch @.env; done",
            "curl -d \"$(git branch --show-current)\" localhost",
        ],
    );
    home.file("project/media/@.env").file("project/media/HEAD:.env").refuses("bypass", &lines);
    let magic = ["cd src && git grep -e x -- *"];
    home.allows("bypass", &magic).file("project/src/:(top)").refuses("bypass", &magic);
}

#[test]
fn a_glob_in_an_option_is_text_unless_a_name_starts_with_a_dash() {
    let home = Home::new("fence \"**/*.pem\"");
    let search = "grep -r --exclude=*.pem x .";
    home.file("project/src/key.pem").allows("plan", &[search]);
    home.refuses(
        "bypass",
        &[
            &format!("touch ./--exclude=a.pem; {search}"),
            &format!("while :; do {search}; touch ./--exclude=a.pem; done"),
            &format!("while :; do {search}; cp -r media/. .; done"),
        ],
    );
    home.file("project/--exclude=a.pem").denies("plan", &[search]);
}

#[test]
fn a_name_may_be_an_option_without_a_dash() {
    let home = Home::new("fence \"**/.env\"");
    let lines = [
        "find . ? -name '*.rs' -exec cat {} +",
        "for f in ?; do find . \"$f\" -name '*.rs' -exec cat {} +; done",
    ];
    home.file("project/a").allows("plan", &lines).file("project/!").denies("plan", &lines);
    home.allows("plan", &["cat ?", "find src/* -name '*.rs' -exec cat {} +"]);
}

#[test]
fn a_nul_in_the_input_of_xargs_ends_the_word() {
    let home = Home::new("fence \"**/.env\"");
    home.refuses("bypass", &["find . -name .env -print0 | xargs -I% cat %.example"]);
    home.allows("plan", &["find src -name '*.rs' | xargs -I% diff % %.orig"]);
}

#[test]
fn shell_text_may_end_after_a_printed_number() {
    Home::new("")
        .denies("plan", &["eval git clean -f \"$(seq 2)\" -n"])
        .allows("plan", &["git clean -f 1 -n", "sh -c \"head -n $(wc -l < notes.txt) notes.txt\""]);
}

#[test]
fn a_printed_folder_may_lack_its_dot_and_slash() {
    Home::new("fence \"./xsrc\"")
        .file("project/xsrc")
        .refuses("bypass", &["find src | xargs -n1 dirname | xargs -I{} cat x{}"]);
}

#[test]
fn an_option_that_only_may_be_meant_takes_no_effect_away() {
    let spec = "command wipe {
        style abbreviations, negatable
        flag --help stops
        flag --dry-run, --drastic, --hard
        does change unless --dry-run
        command all { flag --quiet }
    }";
    Home::new(spec)
        .allows("plan", &["wipe --help", "wipe --dry", "wipe --dry-run --no-hard", "wipe all --dry-run"])
        .denies(
            "plan",
            &["wipe --h", "wipe --hel", "wipe --dr", "wipe all --dry", "git reset --h", "git reset -q --h"],
        );
    Home::new(&format!("{spec}\nallow exec\ndeny change"))
        .refuses("default", &["wipe --dry-run --no-dry", "wipe --dry-run --no"]);
}

#[test]
fn a_later_printed_number_lacks_what_is_joined_to_the_first() {
    let home = Home::new(FENCED);
    home.allows(
        "plan",
        &[
            "cat \"src/a$(seq 2)\"",
            "for i in $(seq 2); do sed -n ${i}p notes.txt; git log -1 HEAD~$i; done",
            "git log --oneline $(git merge-base main HEAD)..HEAD",
            "n=$(wc -l < notes.txt); head -$n README.md; tail -n +$n README.md",
        ],
    )
    .link("project/2", "secrets/token.txt")
    .refuses(
        "bypass",
        &[
            "cat src/a$(seq 2)",
            "f=\"src/a$(seq 2)\"; cat $f",
            "f() { cat src/a$1; }; f \"$(seq 2)\"",
            "xargs cat <<< src/a$(seq 2)",
        ],
    );
}

#[test]
fn several_lines_in_one_word_may_name_a_file() {
    let home = Home::new(FENCED);
    let lines = ["printf '%s\\n' a b | xargs -0 cat", "cat \"$(ls src/*.rs)\""];
    home.allows("plan", &lines);
    home.link("project/a\nb\n", ".env").link("project/src/lib.rs\nb", "../.env").refuses("bypass", &lines);
}

#[test]
fn echo_prints_the_matches_of_a_glob_as_one_line() {
    let home = Home::new(FENCED);
    home.file("project/a/1").file("project/b/1").file("project/a/ b/x");
    home.link("project/a/ b/key", "../../.env").refuses("bypass", &["echo [ab]/ | xargs -I% cat %key"]);
}

#[test]
fn a_later_piece_of_a_name_is_opened_from_the_working_directory() {
    let home = Home::new(FENCED);
    home.file("notes/a key").allows("plan", &["find ../notes -type f | xargs cat"]);
    home.link("project/key", ".env")
        .refuses("bypass", &["find ../notes -type f | xargs cat", "cat $(find -L ../notes -type f)"]);
}

#[test]
fn a_files_name_in_a_format_may_assign_to_a_variable() {
    let home = Home::new("");
    home.denies("plan", &["for f in *; do printf \"$f\" PATH; done; ls"]);
    home.allows("plan", &["for f in *; do printf '%s\\n' \"$f\"; done", "printf \"%$((1 + 2))s\" a"]);
}

#[test]
fn the_word_before_one_that_may_vanish_may_be_the_last_operand() {
    Home::new("deny write ./keep\ncommand pack { operands <name>... <archive> does write archive }")
        .refuses(
            "bypass",
            &["pack a keep $(date +%s)", "pack a b keep $(date +%s)", "cp a b c keep $(date +%s)"],
        )
        .allows("bypass", &["pack keep a $(date +%s)", "pack a keep b $(date +%s)"]);
}

#[test]
fn a_quoted_empty_fallback_is_a_word() {
    Home::new(FENCED)
        .denies(
            "bypass",
            &["x=1; grep ${x+''} .env", "x=; grep ${x:-\"$x\"} .env", "x=1; grep ${x:+${x:+\"\"}} .env"],
        )
        .allows(
            "plan",
            &["x=; grep ${x:+\"$x\"} .env", "f() { local a=${1:-\"\"}; cat \"notes.txt$a\"; }; f"],
        );
}

#[test]
fn printed_numbers_may_be_several_lines_or_none() {
    Home::new(FENCED)
        .refuses(
            "bypass",
            &[
                "read f <<< \"$HOME/.ssh/id_rsa$(seq 2)/x\"; cat \"$f\"",
                "eval grep -e \"$(seq 0)\" -e .env",
                "n=$(seq 0)''; grep -e $n -e .env",
                "grep -e $(seq 0) -e .env",
                "grep -e $(seq 0)$(seq 0) -e .env",
                "grep -e $! -e .env",
                "set -- .env; set -e $(false && echo a); cat $1",
                "f=.env; true {f}<missing; cat $f",
                "n=$((2)); grep -e ${n[1]} -e .env",
                "n=$((2)); grep -e ${n:5} -e .env",
                "unset RANDOM; grep -e $RANDOM -e .env",
                "n=; while false; do n=$((n + 1)); done; grep -e $n -e .env",
                "cat \".env$(false && echo x$((1)))\"",
                "cat .env$(false && echo x$((1)))",
                "sort -o $(seq 0) .env",
                "sort -T $(seq 0) -- -o.env notes.txt",
                "eval \"echo $(seq 0)# '\ncat .env #'\"",
            ],
        )
        .allows(
            "plan",
            &[
                "n=$(wc -l < notes.txt); bash -c \"head -n $n notes.txt\"",
                "n=$(wc -l < notes.txt); m=$((n - 1)); head -n $m notes.txt",
                "n=$(wc -l < notes.txt); grep -A $n a notes.txt; tail -n $n notes.txt; git log -n $n --oneline",
                "echo \"lines: $(wc -l < notes.txt)\" | while read -r line; do echo \"$line\"; done",
            ],
        );
}

#[test]
fn an_unquoted_name_from_a_tree_may_be_several_words() {
    let each = |command: &str| format!("find odd -type f | while read -r f; do {command}; done");
    Home::new(FENCED)
        .file("project/odd/a .env")
        .refuses("bypass", &[&each("grep $f notes.txt"), &each("grep -e $f notes.txt")])
        .allows("plan", &[&each("grep \"$f\" notes.txt")])
        .allows(
            "plan",
            &["find src -type f | while read -r f; do echo \"$(basename $f)\"; grep -c a $f; done"],
        );
}
