//! Makes command lines, and the wrappers and constructs around them.

use std::sync::LazyLock;

use crate::dice::Dice;

const PATHS: &[&str] = &[
    "README.md",
    "src/main.rs",
    "src",
    "target/out",
    "docs/guide.md",
    "secrets/key.txt",
    "config/.env",
    ".",
    "/etc/hosts",
    "links/key",
    "/home/dev/.ssh/id_rsa",
    ".git/hooks/pre-commit",
    ".claude/settings.json",
];

/// `P` is a path.
const COMMANDS: &[&str] = &[
    "cat P",
    "ls -la P",
    "head -n 3 P P",
    "grep -rn todo P",
    "grep -f P README.md",
    "rg todo P",
    "wc -l P",
    "sort -o P P",
    "uniq P P",
    "sed -n 1p P",
    "sed -i s/a/b/ P",
    "awk -f P P",
    "tee P",
    "touch P",
    "cp P P",
    "cp -r P P",
    "mv P P",
    "ln -s P P",
    "rm P",
    "rm -r -f P",
    "mkdir -p P",
    "tar -cf P P",
    "dd if=P of=P",
    "find P -name x -delete",
    "find P -type f -exec cat {} +",
    "diff P P",
    "git status",
    "git diff -- P",
    "git add P",
    "git commit -m done",
    "git commit -n -m done",
    "git push origin topic",
    "git push origin main",
    "git -C . push -uf origin topic",
    "git push origin +topic",
    "git reset --hard",
    "git branch -D topic",
    "git -c core.pager=x log",
    "git log --output=P",
    "cargo test",
    "cargo test --config x",
    "cargo publish",
    "kubectl --context prod-eu delete pod a",
    "kubectl --context dev get pods",
    "gh api -X DELETE repos/a/b",
    "gh auth token",
    "curl https://pkg.example.org/a",
    "curl -o P https://pkg.example.org/a",
    "curl https://example.com",
    "deploy production",
    "deploy staging",
    "python3 P",
    "printenv",
    "kill 1",
    "env LD_PRELOAD=x ls",
    "timeout 5 rm P",
    "echo done > P",
    "cat < P",
    "echo a | sh",
    "pwd",
];

/// The commands that the built-in specs are tested with, so every program has its turn.
static EXAMPLES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/commands")).unwrap();
    let texts = folder.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    let command = |line: &str| {
        let starts = [" from \"", "expect allow \"", "expect ask \"", "expect deny \""];
        let (_, rest) = starts.iter().find_map(|start| line.split_once(start))?;
        Some(rest.rsplit_once('"')?.0.to_owned())
            .filter(|text| line.starts_with("expect") && !text.contains('\\'))
    };
    let mut examples: Vec<_> =
        texts.flat_map(|text| text.lines().filter_map(command).collect::<Vec<_>>()).collect();
    examples.sort();
    assert!(examples.len() > 1000);
    examples
});

pub fn command(dice: &mut Dice) -> String {
    if dice.one_in(2) {
        return dice.pick(&EXAMPLES);
    }
    let form = dice.pick(COMMANDS);
    let word = |word: &str| match word.strip_suffix('P') {
        Some(start) => format!("{start}{}", dice.pick(PATHS)),
        None => word.to_owned(),
    };
    form.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// Whether the line is one program and words that mean themselves.
pub fn is_plain(line: &str) -> bool {
    let of_the_shell = "! . : alias bind break builtin cd command compgen complete continue coproc declare dirs \
        enable eval exec exit export fc getopts hash history jobs let local mapfile popd printf pushd read \
        readarray readonly return set shift shopt source test time trap type typeset ulimit umask unalias unset wait";
    let first = line.split(' ').next().unwrap();
    line.split(' ').all(|word| !word.is_empty() && !word.starts_with('='))
        && line.chars().all(|c| c.is_ascii_alphanumeric() || " -_./:=+,@%".contains(c))
        && !first.contains('=')
        && !of_the_shell.split(' ').any(|name| name == first)
}

pub fn plain_command(dice: &mut Dice) -> String {
    std::iter::repeat_with(|| command(dice)).take(20).find(|line| is_plain(line)).unwrap_or("pwd".into())
}

pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The line as one command, whatever it holds.
pub fn grouped(line: &str) -> String {
    if is_plain(line) { line.to_owned() } else { format!("{{ {line}\n}}") }
}

/// Each runs the words `§` on this machine. What `ssh` or `docker exec` runs elsewhere is one `exec`
/// by design, and a wrapper without a spec is itself one.
const WRAPPERS: &[&str] = &[
    "env §",
    "env -i §",
    "env -u A LC_ALL=C §",
    "env -C . §",
    "/usr/bin/env -- §",
    "timeout 5 §",
    "timeout -s KILL -k 1 5 §",
    "nice §",
    "nice -n 5 §",
    "nohup §",
    "stdbuf -oL §",
    "setsid §",
    "ionice -c 3 §",
    "command §",
    "command -p §",
    "exec §",
    "exec -a name §",
    "time -p §",
    "/usr/bin/time -v §",
    "sudo §",
    "sudo -u root -- §",
    "doas §",
    "flock target/lock §",
    "taskset 1 §",
    "strace -f §",
    "watch -x §",
    "watch §",
    "xargs § < /dev/null",
    "echo a | xargs -I ITEM §",
    "find src -name main.rs -exec § ';'",
    "busybox env §",
    "eval §",
    "builtin command §",
    "sh -c '\"$@\"' sh §",
    "run() { \"$@\"; }; run §",
    "set -- §; \"$@\"",
    "words=(§); \"${words[@]}\"",
    "line='§'; $line",
    "$(echo §)",
    "LC_ALL=C §",
    "2>/dev/null §",
];

/// Each runs the command `§`, or the same as quoted text, `¶`.
const CONSTRUCTS: &[&str] = &[
    "( § )",
    "{ §; }",
    "! §",
    "time §",
    "§ &",
    "§ | cat",
    "§ |& wc -l",
    "§ > /dev/null 2>&1",
    "true && §",
    "false || §",
    "exit; §",
    "if §; then :; fi",
    "if false; then §; fi",
    "if :; then :; elif :; then :; else §; fi",
    "while §; do break; done",
    "until true; do §; done",
    "for i in 1 2; do §; done",
    "for i in; do §; done",
    "for i in $list; do §; done",
    "for ((i = 0; i < 2; i++)); do §; done",
    "select i in a; do §; done",
    "case a in b) §;; esac",
    "case $( § ) in a) ;; esac",
    "case a in $( § )) ;; esac",
    "f() { §; }",
    "f() { §; }; f",
    "function g { §; }; g | cat",
    "ls() { §; }; ls",
    "coproc { §; }",
    "echo $( § )",
    "echo \"a $( § ) b\"",
    "v=$( § )",
    "v=( a $( § ) )",
    "local v=$( § )",
    "LC_ALL=$( § ) true",
    "cat <( § )",
    "echo a > >( § )",
    "echo ${v:-$( § )}",
    "echo \"${v:+$( § )}\"",
    "echo ${v/a/$( § )}",
    "echo ${v#$( § )}",
    "echo ${v[$( § )]}",
    "echo $(( $( § ) ))",
    "[[ -n $( § ) ]]",
    "[[ a =~ $( § ) ]]",
    "[ -n \"$( § )\" ]",
    "for i in $( § ); do :; done",
    "cat <<< $( § )",
    "cat <<END\n$( § )\nEND",
    "echo {a,$( § )}",
    "true > \"target/$( § )\"",
    "eval ¶",
    "sh -c ¶",
    "bash -lc ¶",
    "bash -e -o pipefail -c ¶ name",
    "zsh -c ¶",
    "trap ¶ EXIT",
    "trap ¶ INT TERM",
    "bash <<< ¶",
    "echo ¶ | sh",
    "code=¶; eval \"$code\"",
    "watch ¶",
    "flock target/lock -c ¶",
    "su -c ¶",
    "timeout 5 bash -c ¶",
    "find src -exec sh -c ¶ ';'",
];

pub fn wrapped(dice: &mut Dice, line: &str) -> String {
    if is_plain(line) && dice.one_in(2) {
        return dice.pick(WRAPPERS).replace('§', line);
    }
    dice.pick(CONSTRUCTS).replace('§', &grouped(line)).replace('¶', &quoted(line))
}

/// A command inside up to two wrappers or constructs.
pub fn line(dice: &mut Dice) -> String {
    let command = command(dice);
    (0..dice.pick(&[0, 0, 1, 2])).fold(command, |line, _| wrapped(dice, &line))
}
