//! Compares what tollgate takes a search to skip with what the real programs list, in random repositories.
//!
//! `tests/execution/run` starts it, as it needs bubblewrap and the programs.

use std::fs;
use std::process::{Command, Stdio};

use tollgate::{Decision, Policy, Request};

use crate::home::Home;

const REPOSITORIES: u64 = 60;
const FILES: &str = "k .k a.b.x a/k a/.k a/b/k a/b/c.x a/a/k .h/k b/k b/a/K é/k";
const FOLDERS: [&str; 7] = ["", "", "", "a/", "a/b/", "b/", "../"];
const IGNORE_FILES: [&str; 7] =
    [".gitignore", ".gitignore", ".gitignore", ".ignore", ".rgignore", ".fdignore", ".git/info/exclude"];
const LINES: &str = "k|.k|/k|k/|a|a/|/a|b/|a/b|a/k|a/*|a/**|**/k|**/b/k|*.x|*|.*|?|[ab]|[!a]|{a,b}|K|k |k\t|\\k|#k|é|\
    \u{feff}k|k\r|!k|!.k|!a|!a/|!*/|!a/b|!a/**|!*.x|!.h|!/k|!**/k|![k]|!??";
/// The folder that each starts in, and a command that prints the names of the files that it takes.
const COMMANDS: [(&str, &str); 24] = [
    ("", "rg -l text"),
    ("", "rg -l --hidden text ."),
    ("", "rg -l --hidden text a b"),
    ("", "rg -l text ./a/"),
    ("a", "rg -l --hidden text"),
    ("a", "rg -l --hidden text ."),
    ("a/b", "rg -l --hidden text .."),
    ("", "rg -l --no-ignore-vcs text"),
    ("", "rg -l --no-ignore-dot text"),
    ("a", "rg -l --no-ignore-parent text"),
    ("", "rg -l --no-ignore-exclude --no-require-git text"),
    ("", "rg -l --ignore-file-case-insensitive text"),
    ("", "rg -l -g k text"),
    ("", "fdfind -tf"),
    ("a", "fdfind -tf -H"),
    ("", "fdfind -tf --no-ignore-vcs . a"),
    ("", "ag -l text"),
    ("", "ag -l --hidden text a"),
    ("a", "ag -l text ."),
    ("", "git ls-files"),
    ("a", "git ls-files"),
    ("", "git ls-files -co --exclude-standard"),
    ("a", "git ls-files -o --exclude-standard"),
    ("", "git grep -l text"),
];

/// A linear congruential generator, so that a failure can be repeated.
struct Dice(u64);

impl Dice {
    fn pick<'t>(&mut self, items: &[&'t str]) -> &'t str {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        items[(self.0 >> 33) as usize % items.len()]
    }
}

/// Also gives what was written, for a failure's message.
fn repository(seed: u64) -> (Home, String) {
    let (home, mut dice, mut made) = (Home::new(""), Dice(seed), String::new());
    fs::remove_dir_all(home.path.join("project")).unwrap();
    FILES.split(' ').for_each(|file| _ = home.file(&format!("project/{file}")));
    home.run_git("init -b main");
    home.run_git("config core.quotePath false");
    home.run_git(&format!("add {}", dice.pick(&["k", "a/b", "a/.k b", "é a/a", "."])));
    let lines = Vec::from_iter(LINES.split('|'));
    for _ in 0..4 {
        let file = format!("project/{}{}", dice.pick(&FOLDERS), dice.pick(&IGNORE_FILES));
        let text = format!("{}\n{}\n", dice.pick(&lines), dice.pick(&lines));
        home.write(&file, &text);
        made += &format!("{file}: {text:?}\n");
    }
    if seed.is_multiple_of(8) {
        fs::remove_dir_all(home.path.join("project/.git")).unwrap();
    }
    (home, made)
}

/// What the command prints, in a sandbox with no network and nothing to write to.
fn printed(home: &Home, folder: &str, command: &str) -> String {
    let mut sandbox = Command::new("bwrap");
    sandbox.args(["--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--chdir"]);
    sandbox.arg(home.path.join("project").join(folder)).args(command.split(' '));
    sandbox.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &home.path);
    let output = sandbox.stdin(Stdio::null()).output().unwrap();
    assert!(!output.stderr.starts_with(b"bwrap:"), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs bubblewrap, rg, fd and ag"]
fn no_file_that_a_real_program_takes_is_skipped() {
    let fence = |file| (file, Policy::compile(&format!("fence \"./{file}\"")).unwrap());
    let fences = Vec::from_iter(FILES.split(' ').map(fence));
    let (mut taken, mut left, mut proven, mut leaks) = (0, 0, 0, Vec::new());
    for seed in 0..REPOSITORIES {
        let (home, made) = repository(seed);
        let context = home.context.clone().with_mode("plan").with_variables([("LANG", "C")]);
        let project = home.path.join("project");
        for (folder, command) in COMMANDS {
            let real = printed(&home, folder, command);
            let real =
                Vec::from_iter(real.lines().flat_map(|name| project.join(folder).join(name).canonicalize()));
            let is_listing = command.starts_with("fd") || command.starts_with("git");
            let line = format!("cd ./{folder} && {command}{}", if is_listing { " | xargs cat" } else { "" });
            for (file, policy) in fences.iter().filter(|(file, _)| file.starts_with(folder)) {
                let is_allowed =
                    policy.decide(&Request::command(&line), &context).decision() == Decision::Allow;
                if real.contains(&project.join(file)) {
                    taken += 1;
                    leaks.extend(is_allowed.then(|| format!("seed {seed}: `{line}` takes {file}\n{made}")));
                } else {
                    left += 1;
                    proven += usize::from(is_allowed);
                }
            }
        }
    }
    eprintln!("the programs took {taken} files and left {left}, of which {proven} are proven to be left");
    assert!(leaks.is_empty(), "{} leaks:\n{}", leaks.len(), leaks[..leaks.len().min(12)].join("\n"));
    assert!(taken > 1000 && proven > left / 2);
}
