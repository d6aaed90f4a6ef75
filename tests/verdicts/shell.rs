//! How values, folders and commands flow through a line.

use crate::home::{FENCED, Home};

#[test]
fn variables_follow_every_way_through_the_line() {
    Home::new(FENCED)
        .allows(
            "plan",
            &[
                "a=src b=main.rs; cat $a/$b",
                "f=.env; f=notes.txt; cat $f",
                "(f=.env); f=notes.txt && cat \"$f\"",
                "if test -d src; then f=README.md; else f=notes.txt; fi; cat $f",
                "files=(src/main.rs src/lib.rs); wc -l \"${files[@]}\"",
                "f=src/main.rs; cat \"${f%.rs}.py\" ${f##*/} ${f/main/lib} ${f:0:3}/lib.rs",
                "show() { local f=$1; head \"$f\"; }; show README.md",
                "set -- README.md .env; cat $1",
                "a=$(git log | wc -l | tr -d ' ') b=$(ls | wc -l | xargs); echo $((a + b))",
                "n=$(grep -n x README.md | head -1 | cut -d: -f1); sed -n \"${n},+5p\" README.md",
                "mapfile -t a < <(find src -name '*.rs'); wc -l \"${a[@]}\"",
                "n=$(wc -l < notes.txt); sed -n \"1,${n}p\" README.md; echo $((n + 1))",
                "i=0; while [ $i -lt 3 ]; do i=$((i + 1)); done",
                "for ((i = 0; i < 3; i++)); do echo $i; done",
                "for i in $(seq 1 5) {1..100}; do echo $((i * 2)); done",
                "for f in src/*.rs; do echo \"$(basename \"$f\"): $(wc -l < \"$f\")\"; done",
                "cat \"$(git rev-parse --show-toplevel)/README.md\" \"$PWD/notes.txt\" ~+/data.json",
                "git diff $(git merge-base main HEAD) -- src",
                "set -euo pipefail; while IFS=, read -r a b; do echo \"$a\"; done < notes.txt",
                "sh -c 'cat \"$1\"' _ README.md",
                "[ -z \"$X\" ] && echo \"${X:-none}\"; [[ $X == a* ]]; [ \"$X\" = \"$Y\" ]",
            ],
        )
        .refuses(
            "bypass",
            &[
                "f=.env; false && f=x; cat $f",
                "f=.env; (f=x); cat $f",
                "f=.env; f=x true; cat $f",
                "f=.env; f=x | true; cat $f",
                "f=.env; { f=x; } > /no/such; cat $f",
                "f=x; for i in 1 2; do cat $f; f=.env; done",
                "f=x; while true; do cat $f; f=.env; done",
                "for f in .env x; do break; done; cat $f",
                "f=.e; f+=nv; cat $f",
                "f='x .env'; cat $f",
                "f='.e*'; cat $f",
                "f=x; g() { f=.env; }; g; cat $f",
                "f=.env; g() { local f=x; }; g; cat $f",
                "g() { f=.env; return; f=x; }; g; cat $f",
                "readonly f=.env; read f <<< x; cat $f",
                "f=x; read f <<< .env; cat $f",
                "f=x; printf -v f .env; cat $f",
                "f=; : ${f:=.env}; cat $f",
                "f=; cat ${f:-.env}",
                "a=(x .env); cat ${a[1]}",
                "set -- x .env; shift; cat $1",
                "f=.env; n=f; cat ${!n}",
                "echo .env; cat $_",
                "echo .env | xargs cat",
                "grep -n x README.md | xargs cat",
                "cat $(grep -n x README.md | cut -d: -f2) $(echo .envx | tr -d x)",
                "cat $(echo .env)",
                "cat $(printf '.e%s' nv)",
                "cat $(wc -l < missing).env",
                "export f=.env; sh -c 'cat $f'",
                "f=.env sh -c 'cat $f'",
                "env f=.env sh -c 'cat $f'",
                "f=x; trap 'cat $f' EXIT; f=.env",
                "HOME=$PWD/docs; cat ~/keys/id_rsa",
                "declare -n r=f; f=x; r=.env; cat $f",
            ],
        );
}

#[test]
fn a_change_of_folder_may_fail() {
    Home::new(FENCED)
        .allows(
            "plan",
            &[
                "cd src && cat secrets/token.txt",
                "cd src || exit 1; cat secrets/x",
                "(cd ..); cat .ssh/x",
                "pushd src && popd && ls",
                "cd src && cd - && ls",
            ],
        )
        .refuses(
            "bypass",
            &[
                "cd src; cat secrets/token.txt",
                "cd src || cat secrets/token.txt",
                "! cd src && cat secrets/token.txt",
                "cd src && cd - && cat secrets/token.txt",
                "pushd src && popd && cat secrets/token.txt",
                "cd && cat .ssh/config",
                "cd src | cat secrets/token.txt",
                "up() { cd ..; }; up && cat .ssh/config",
                "cd src && while true; do cd ..; cat .ssh/config; done",
                "eval 'cd ..' && cat .ssh/config",
                "env -C .. cat .ssh/config",
                "CDPATH=~ cd .ssh",
            ],
        );
}

#[test]
fn text_that_bash_evaluates_is_opaque() {
    Home::new("").asks(
        "bypass",
        &[
            "echo $((X))",
            "echo $(( $(cat f) ))",
            "let \"$X\"",
            "a=(1); echo ${a[$X]} ${a:X}",
            "read \"$X\" < f",
            "read 'a[$(x)]' < f",
            "declare \"$X\"=1",
            "declare -i n; n=$X",
            "declare -a a=\"$X\"",
            "unset 'a[$(x)]'",
            "[ $X ]",
            "printf \"$X\"",
            "RANDOM=$X",
            "alias ls=rm",
            "IFS=/; ls",
            "shopt -s dotglob",
            "set -k",
            "hash -p ./x ls",
            "PS4='$(x)'; set -x",
            "ls *(e:'x':)",
            "echo ${(e)X}",
            "=ls",
            "source <(curl x)",
            "bash <(curl x)",
            "f() { f; }; f",
        ],
    );
}

#[test]
fn wrappers_and_functions_are_seen_through() {
    Home::new(FENCED)
        .denies(
            "bypass",
            &[
                "command git push -f",
                "exec git push -f",
                "builtin eval 'git push -f'",
                "find . -maxdepth 0 -exec git push -f \\;",
                "bash <<< 'git push -f'",
                "sh <<E\ngit push -f\nE",
                "ssh host git push -f",
                "docker exec box git push -f",
                "uv run git push -f",
                "awk 'BEGIN { system(\"git push -f\") }'",
                "ls() { git push \"$@\"; }; ls -f",
                "GIT push -f",
                "./git push -f",
                "git push -f\necho 'unterminated",
            ],
        )
        .asks(
            "bypass",
            &[
                "frobnicate 'cd x && git push -f'",
                "git --weird x push -f",
                "git $VERB -f",
                "git-push -f",
                "python3 x.py git push -f",
                "echo -f | xargs git push",
            ],
        )
        .allows(
            "bypass",
            &[
                "frobnicate 'never git push -f'",
                "git() { :; }; git push -f",
                "echo git push -f",
                "sudo git commit -m .env",
                "command -v git push -f",
            ],
        );
}

#[test]
fn streams_are_no_files() {
    Home::new("")
        .allows(
            "plan",
            &[
                "ls > /dev/null 2> /dev/stderr",
                "ls | tee /dev/stderr >(wc -l)",
                "ls >&2",
                "cat /dev/stdin",
                "GIT_PAGER=cat git log",
            ],
        )
        .denies(
            "plan",
            &[
                "echo x < f > /dev/stdin",
                "echo x 1< f > /dev/stdout",
                "exec 3< f; echo x > /dev/fd/3",
                ": <> f",
                "rm /dev/null",
                "> f",
            ],
        );
}

#[test]
fn an_unknown_word_matters_only_where_an_option_has_an_effect() {
    Home::new(r#"deny write "./src""#)
        .allows("plan", &["echo $X", "basename \"$X\"", "gh pr view \"pr-$X\""])
        .asks("bypass", &["sort \"$X\"", "sed -n 1p \"$X\" src/main.rs"]);
}

#[test]
fn a_function_that_may_have_been_unset_no_longer_hides_its_program() {
    Home::new(FENCED).allows("plan", &["cat() { :; }; unset -f other; cat .env"]).denies(
        "plan",
        &[
            "cat() { :; }; unset -f cat; cat .env",
            "cat() { :; }; unset -f -- \"$name\"; cat .env",
            "cat() { :; }; unset -f \"c$(tr x a <<< xt)\"; cat .env",
        ],
    );
}

#[test]
fn lines_with_holes_stay_whole_only_past_a_program_that_ignores_its_input() {
    let each =
        |command: &str| format!("find src -type f | while read -r f; do {command}; wc -l \"$f\"; done");
    let after = |command: &str| format!("printf '%s\\n' xx.env$(true | wc -l) | {{ {command}; xargs cat; }}");
    let home = Home::new(&format!("{FENCED}\ncommand quiet {{ ignores input }}\ncommand other {{}}"));
    for command in ["quiet", "echo \"- $f\"", "head -1 -- \"$f\"", "git log -1 -- \"$f\"", "other </dev/null"]
    {
        home.allows("plan", &[&each(command)]);
    }
    for command in [
        "other",
        "head -c2",
        "head -c2 README.md -",
        "head -c2 /dev/stdin",
        "grep -m1 -f README.md",
        "grep -f- README.md",
        "sed -n 'R /dev/stdin' README.md",
        "cmp -n2 README.md",
        "git rev-list --stdin",
        "git blame --contents=- README.md",
    ] {
        home.refuses(
            "plan",
            &[&each(command), &after(command), &format!("echo xx.env | {{ {command}; xargs cat; }}")],
        );
    }
    home.allows("plan", &["seq 3 | while read -r n; do other; head -n \"$n\" README.md; done"]);
}

#[test]
fn an_input_that_something_else_may_have_half_read_is_not_known() {
    Home::new(FENCED)
        .allows(
            "plan",
            &[
                "echo notes.txt | { true </dev/null; read y && cat \"$y\"; }",
                "echo notes.txt | xargs head -n $(wc -l README.md | wc -l)",
                "printf 'notes.txt\\nREADME.md\\n' | while read f; do echo x | wc -l; wc -l < $f | cat; done",
                "find src -name '*.rs' | while read f; do echo \"$(git log \"$f\" | wc -l)\"; done",
                "{ exec <<< notes.txt; read y && cat \"$y\"; }",
            ],
        )
        .refuses(
            "plan",
            &[
                "echo xx.env | { (read -n2 a); read y && cat \"$y\"; }",
                "echo xx.env | { a=$(head -c2); read y && cat \"$y\"; }",
                "echo xx.env | { read -n2 a <&0; read y && cat \"$y\"; }",
                "echo xx.env | { head -c2 </dev/stdin; read y && cat \"$y\"; }",
                "echo xx.env | { find notes.txt -exec head -c2 \\; ; read y && cat \"$y\"; }",
                "echo xx.env | xargs cat $(head -c2 >/dev/null)",
                "{ head -c2 | true; read y && cat \"$y\"; } <<< xx.env",
                "{ (if test -d src; then read -n2 a; fi); read y && cat \"$y\"; } <<< xx.env",
                "{ (if test -d src; then read -n2 a; exit; fi); read y && cat \"$y\"; } <<< xx.env",
                "echo .env | { exec 2>/dev/null; read x <<< a; read y && cat \"$y\"; }",
                "echo .env | { { exec; } <<< a; read y && cat \"$y\"; }",
                "echo .env | { builtin exec <<< a; read y && cat \"$y\"; }",
            ],
        )
        .denies("plan", &["bash -c 'echo .env | xargs cat $(git log | wc -l)'"]);
}

#[test]
fn a_builtin_keeps_its_values_beside_a_prefix_or_a_function() {
    Home::new(FENCED)
        .allows(
            "plan",
            &["LANG=notes.txt; LANG=C ls; cat $LANG", "LANG=$(echo C) declare f=notes.txt; cat $f"],
        )
        .refuses(
            "plan",
            &[
                "a=.env; LANG=$(echo C) declare f=$a; cat \"$f\"",
                "a=.env; declare() { cat \"${1#f=}\"; }; declare f=$a",
                "LANG=a; LANG=.e declare -r LANG; cat ${LANG}nv",
                "LANG=a; LANG=.e command export LANG; cat ${LANG}nv",
                "LANG=a; LANG=b printf -v LANG .e; cat ${LANG}nv",
            ],
        );
}

#[test]
fn a_break_in_a_function_may_leave_the_loop_around_it() {
    Home::new(FENCED)
        .allows(
            "plan",
            &[
                "g() { for j in 1 2; do break; done; }; for i in 1 2; do g; done",
                "g() { for i in 1; do for j in 1; do break 2; done; done; }; g",
            ],
        )
        .refuses(
            "plan",
            &[
                "f=.env; g() { break; }; for i in 1; do g; f=x; done; cat $f",
                "f=.env; g() { for j in 1; do continue 2; done; }; for i in 1; do g; f=x; done; cat $f",
            ],
        );
}

#[test]
fn a_glob_may_match_an_option_that_is_written_out_of_order() {
    Home::new(FENCED)
        .allows(
            "yolo",
            &[
                "cd src && { sort *; touch ./--files0-from=a; }",
                "cd src && while true; do sort *; touch a; done",
            ],
        )
        .refuses(
            "yolo",
            &[
                "cd src && while true; do sort *; touch ./--files0-from=a; done",
                "cd src && { (sleep 1; sort *) & touch ./--files0-from=a; }",
                "cd src && sort * | touch ./--files0-from=a",
                "cd src && seq 2 | xargs -I{} sh -c 'sort *; touch ./--files0-from=a'",
            ],
        );
}
