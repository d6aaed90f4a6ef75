//! Lines that zsh reads otherwise than bash. What zsh does with each was seen with zsh 5.9.

use crate::home::{FENCED, Home};

/// Under zsh these run the `$(…)` between their single quotes, or other code that bash does not.
const RUN_CODE: &[&str] = &[
    "printf %d 'path[$(touch x)]'",
    "printf '%s %5.2f' a 'path[$(touch x)]'",
    "printf '%s %d' a 1 b 'path[$(touch x)]'",
    "printf '%*s' 'path[$(touch x)]' a",
    "printf '%2$d' a 'path[$(touch x)]'",
    "printf '%1$n' PATH; ls",
    "printf '-%d' 'path[$(touch x)]'",
    "y='path[$(touch x)]'; printf %d y",
    "printf %d \"$(cat notes.txt)\"",
    "test -t 'path[$(touch x)]'",
    "[[ -t 'path[$(touch x)]' ]]",
    "y='path[$(touch x)]'; [ \"$(cat notes.txt)\" y ]",
    "exit 'path[$(touch x)]'",
    "f() { return 'path[$(touch x)]'; }; f",
    "for i in 1; do break 'path[$(touch x)]'; done",
    "shift 'path[$(touch x)]'",
    "read -t 'path[$(touch x)]' y",
    "read -n 'path[$(touch x)]' y",
    "COLUMNS='path[$(touch x)]' ls",
    "for SHLVL in 'path[$(touch x)]'; do :; done",
    "((n = 1)); n='path[$(touch x)]'",
    "for ((n = 0; n < 1; n++)); do :; done; read n < notes.txt",
    "y='path[$(touch x)]'; echo \"$PWD[y]\"",
    "y='path[$(touch x)]'; echo \"$#PWD[y]\"",
    "y='path[$(touch x)]'; echo \"$#-[y]\"",
    "y='path[$(touch x)]'; echo \"$+path[y]\"",
    "y='path[$(touch x)]'; cat <<E\n$path[y]\nE",
    "y='path[$(touch x)]'; cat <<E\n$=path[y]\nE",
    "y=a; echo ${y/a/=(touch x)}",
    "functions=(ls 'touch x'); ls",
    "commands=(ls /usr/bin/touch); ls x",
    "cat <<$\"E\"\n$E\ntouch x\nE",
];

/// Under zsh these read a fenced file, and under bash they do not.
const READ_FENCED: &[&str] = &[
    "cat $PWD:h/.ssh/id_rsa",
    "f=.env.example; cat \"$f:r\"",
    "f=.env.example; g=$f:gr; cat \"$g\"",
    "d=secrets2; cat $d:s/2//token.txt",
    "f=.env.example r=0; cat ${f:r}",
    "f=x.env; cat \"$f[2,5]\"",
    "set -- a 2 3 4 5 6 7 8 9 .env; cat $10",
    "f=x; cat .env$fé",
    "cat .env$=",
    "a=(.env README.md); cat ${a[1]}",
    "a=(README.md .env); cat $a",
    "a=(README.md x.env); cat ${a#x}",
    "a=(README.md .env README.md README.md); cat ${a[1,3]}",
    "f='a -e'; grep $f .env",
    "true | cd ..; cat .ssh/id_rsa",
    "f=README.md; echo .env | read f; cat $f",
    "f=.env; for i in 1; do true | break; f=x; done; cat $f",
    "cd .. && true & cat .ssh/id_rsa",
    "f=x; f=.env || true & cat $f",
    "f=.env; for i in 1; do break && true & f=x; done; cat $f",
    "f=.env; g() { true | local f; f=x; }; g; cat $f",
    "f=.env; g() { local f && true & f=x; }; g; cat $f",
    "cat \".env$(echo x$((1)) ${f^^})\"",
    "n=$((2)); grep -e ${n[0]} -e .env",
    "grep -e $BASHPID -e .env",
    "grep -e {a} </dev/null -e .env",
    "d=$HOME; export f=~\"d\"/.ssh/id_rsa; cat $f",
    "builtin export f=~''/.s; cat ${f}sh/id_rsa",
    "e=export; $e f=a:~''/.s; cat ${f#a:}sh/id_rsa",
    "set $((-4)); cat *nv",
    "f=v; cat ${f///.en}",
    "f=.env; time f=x; cat $f",
    "echo .env >/dev/null | xargs cat",
    "echo .env | xargs cat <<< README.md",
    "xargs cat <<< .env <<< README.md",
    "cat ''~/.ssh/id_rsa",
    "cat ~''/.ssh/id_rsa",
    "e=; cat $e~/.ssh/id_rsa",
    "d=$HOME; cat ~\"d\"/.ssh/id_rsa",
    "cat {.../}env",
    "d=.; cat {$d..$d}env",
    "grep {,} .env",
    "cat $(dirname $(dirname <(:)))/cwd/.env",
    "a=(x:~); f=${a[1]}; cat ${f#x:}/.ssh/id_rsa",
    "cat ***/id_rsa",
    "cat $'\\.env'",
    "cat $'.env\\0'x",
    "argv=(.env); set -- a; argv=.env; cat $1",
    "set -- a; 1=.e''nv; cat $1",
    "MATCH=x; [[ .env =~ .* ]]; cat $MATCH",
    "a=(x .env); shift a; cat ${a[0]} ${a[1]}",
    "set -- a; read -n 1 f <<< .env; cat $1",
    "a=(.env); mapfile -t a <<< x; cat \"${a[@]}\"",
    "f=.env; command export f=x; cat $f",
    "f=.env; export -n f=x; cat $f",
    "f=.env; g() { readonly f=x; }; g; cat $f",
    "f=.env; eval 'echo missing*; f=x'; cat $f",
    "f=x; g() { trap 'f=.env' EXIT; }; g; cat $f",
    "noglob cd ..; cat .ssh/id_rsa",
    "\"ls\"() { cd ..; }; ls; cat .ssh/id_rsa",
    "cat() { cd ..; }; >/dev/null; head .ssh/id_rsa",
    "pushd -q .. && cat .ssh/id_rsa",
    "f=x; print -v f -- .e${u}nv; cat $f",
    "f=.env; cat ${f:-{a}b}",
    "f=; g=\"${f:-$'.env'}\"; cat \"${g:2:4}\"",
    "f=; : \"${f:=$'.env'}\"; cat \"${f:2:4}\"",
    "{ echo README.md | cat $(cat); } <<< .env",
    "{ echo README.md | cat $(cat) | wc -l; } <<< .env",
    "{ echo README.md | cat <(xargs cat); } <<< .env",
];

fn given_to(shell: &str, line: &str) -> String {
    format!("{shell} -c '{}'", line.replace('\'', r"'\''"))
}

#[test]
fn code_that_only_zsh_runs_is_not_allowed() {
    let home = Home::new(FENCED);
    home.denies("plan", RUN_CODE);
    RUN_CODE.iter().for_each(|line| _ = home.denies("plan", &[&given_to("zsh", line)]));
}

#[test]
fn files_that_only_zsh_reads_are_fenced() {
    let home = Home::new(FENCED);
    home.refuses("bypass", READ_FENCED);
    READ_FENCED.iter().for_each(|line| _ = home.refuses("bypass", &[&given_to("zsh", line)]));
}

#[test]
fn a_shell_of_a_programs_choice_may_be_zsh() {
    Home::new(FENCED).refuses("bypass", &["flock notes.txt -c 'true | cd ..; cat .ssh/id_rsa'"]);
}

#[test]
fn text_for_bash_is_read_only_as_bash() {
    let home = Home::new(FENCED);
    for line in [
        "printf %d 'path[$(touch x)]'",
        "f=.env.example; cat $f:r",
        "a=(README.md .env); cat $a",
        "true | cd ..; cat .ssh/id_rsa",
        "echo \"$PWD[y]\" $\"a\"",
    ] {
        home.allows("plan", &[&given_to("bash", line)]);
    }
}

#[test]
fn a_file_that_is_open_for_reading_cannot_pass_for_a_pipe() {
    Home::new(FENCED).denies("plan", &["{ echo a >/proc/self/fd/1$((0)); } {fd}<notes.txt"]);
}

#[test]
fn zsh_prints_a_variable_that_is_declared_again() {
    Home::new(FENCED).denies("plan", &["typeset GITHUB_TOKEN", "export -p GITHUB_TOKEN"]);
}

#[test]
fn what_is_harmless_in_both_shells_is_allowed() {
    Home::new(FENCED).allows(
        "plan",
        &[
            "r=HEAD; git show \"${r}:src/main.rs\" $r~1",
            "f=notes.txt; echo \"$f:total\" \"$f:$f\" $f:1 === \"$f[0]\"",
            "a=(README.md notes.txt); cat \"${a[@]}\" $a ${a[1]}",
            "files='README.md notes.txt'; wc -l $files",
            "files=$(find src -name '*.rs'); for f in $files; do wc -l \"$f\"; done",
            "diff <(sort notes.txt) <(sort README.md); cat $(pwd)/{README.md,notes.txt}",
            "c='git status'; $c",
            "f=a; echo \"$f${f:+$'\\n'}b\"; ls | grep \"$(basename \"$PWD\")\"",
            "printf '%5d %s\\n' \"$(wc -l < notes.txt)\" \"$(cat notes.txt)\"; printf '%.1f %d' 1.5 \"'a\"",
            "ls | while read -r f; do echo \"$f\"; done; cat README.md",
            "[ -t 1 ] && echo a; ls; status=$?; exit $status",
            "COLUMNS=200 ls; time ls; cat {README.md,notes.txt} file{1..3}",
            "find src -print0 | while read -r -d $'\\0' f; do echo \"$f\"; done",
            "grep -c $'\\r' notes.txt; git log -1 HEAD@{1}..HEAD",
        ],
    );
}

#[test]
fn a_local_hides_an_exported_variable_from_programs() {
    let line = |local: &str| {
        format!("export d=src/; f() {{ {local} d=src/; sh -c 'cat ${{d}}secrets/token.txt'; }}; f")
    };
    Home::new(FENCED).refuses("bypass", &[&line("local")]).allows("bypass", &[&line("export")]);
}
