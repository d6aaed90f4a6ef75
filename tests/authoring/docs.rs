//! The examples in the docs are true.
//!
//! A page is followed from the top, in a new repository under a scratch home folder that has one session of an agent:
//!
//! - A `policy` block must compile. If its first line is `# NAME.policy` it is saved there; if not,
//!   it stands alone and its `expect` lines must hold. A `json` block is saved if its fence has a name.
//! - In a `console` block, each `$ ` line must print exactly the lines below it. A line of only `…`
//!   stands for any lines, and the home folder is `/home/user`.
//! - Each line of an `sh` block must succeed. `cargo run -q --` is the built binary.

use std::fs;
use std::path::{Path, PathBuf};

use crate::scratch::{REPOSITORY, Run, Scratch};

struct Block {
    /// The page and line, for messages.
    at: String,
    language: String,
    name: Option<String>,
    text: String,
}

fn blocks(page: &Path) -> Vec<Block> {
    let text = fs::read_to_string(page).unwrap();
    let (mut lines, mut blocks) = (text.lines().zip(1..), Vec::new());
    while let Some((line, number)) = lines.next() {
        let Some((indent, info)) = line.split_once("```").filter(|(indent, _)| indent.trim().is_empty())
        else {
            continue;
        };
        let body = lines
            .by_ref()
            .map(|(line, _)| line.strip_prefix(indent).unwrap_or(line))
            .take_while(|line| *line != "```");
        let text: String = body.flat_map(|line| [line, "\n"]).collect();
        let (language, name) =
            info.split_once(' ').map_or((info, None), |(language, name)| (language, Some(name)));
        let comment = text.lines().next().and_then(|first| first.strip_prefix("# "));
        let name = name
            .or(comment.filter(|name| name.ends_with(".policy") && !name.contains(' ')))
            .map(str::to_owned);
        blocks.push(Block {
            at: format!("{}:{number}", page.display()),
            language: language.to_owned(),
            name,
            text,
        });
    }
    blocks
}

/// Someone who does what a page says.
struct Reader {
    scratch: Scratch,
    saved: Vec<PathBuf>,
    /// Of the last command, for `echo $?`.
    status: i32,
    commands: usize,
}

impl Reader {
    fn new() -> Self {
        let mut reader = Self { scratch: Scratch::new(), saved: Vec::new(), status: 0, commands: 0 };
        reader.scratch.write("../.gitconfig", "[user]\nname = test\nemail = test@example.org\n");
        let session = include_str!("../review/sessions/pi.jsonl");
        reader.scratch.write("../.pi/agent/sessions/past.jsonl", session);
        let copies =
            format!("git init -q -b main && for f in rules examples; do cp -R \"{REPOSITORY}/$f\" .; done");
        reader.run(&copies);
        assert!(reader.scratch.project.join(".git").is_dir());
        Self { commands: 0, ..reader }
    }

    fn run(&mut self, line: &str) -> String {
        let line = line.replace("cargo run -q -- ", "tollgate ");
        let script = format!("exec 2>&1; (exit {}); {line}", self.status);
        let ran = Run::of(self.scratch.command("sh").args(["-c", &script]));
        (self.status, self.commands) = (ran.code, self.commands + 1);
        ran.stdout.replace(self.scratch.home.to_str().unwrap(), "/home/user")
    }

    fn policy(&mut self, block: &Block) {
        let mut test = self.scratch.command("tollgate");
        test.arg("test");
        match &block.name {
            Some(name) => {
                let name = name
                    .strip_prefix("~/")
                    .map_or(name.trim_start_matches('/').to_owned(), |rest| format!("../{rest}"));
                self.saved.push(self.scratch.file(&name, &block.text));
                test.args(&self.saved)
            }
            None => test.arg(self.scratch.file("../alone.policy", &block.text)),
        };
        let ran = Run::of(&mut test);
        // A page may go on to show how a saved policy's test fails.
        assert!(
            ran.code == 0 || (ran.code == 1 && block.name.is_some()),
            "{}\n{}{}",
            block.at,
            ran.stdout,
            ran.stderr
        );
    }

    fn console(&mut self, block: &Block) {
        let text = format!("\n{}", block.text);
        assert!(text.starts_with("\n$ "), "{}: the block does not start with a command", block.at);
        for exchange in text.split("\n$ ").skip(1) {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let printed = self.run(command);
            assert!(
                shows(&lines(shown), &lines(&printed)),
                "{}: $ {command}\n{printed}\nbut the page shows\n{shown}",
                block.at
            );
        }
    }

    fn script(&mut self, block: &Block) {
        for line in
            block.text.replace("\\\n", " ").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            if line.starts_with("cargo ") && !line.starts_with("cargo run -q -- ") {
                check_cargo(line, &block.at);
                continue;
            }
            let printed = self.run(line);
            let is_verdict = line.contains(" check ") && matches!(self.status, 1 | 3);
            assert!(self.status == 0 || is_verdict, "{}: {line}\n{printed}", block.at);
        }
    }
}

/// Cargo cannot be run from inside its own test, so the targets that it is given must exist.
fn check_cargo(line: &str, at: &str) {
    let words: Vec<_> = line.split_whitespace().collect();
    for pair in words.windows(2) {
        let folder = match pair[0] {
            "--example" => "examples",
            "--bench" => "benches",
            "--test" => "tests",
            "--path" => ".",
            _ => continue,
        };
        let target = Path::new(REPOSITORY).join(folder).join(pair[1]);
        assert!(target.exists() || target.with_extension("rs").exists(), "{at}: {line}");
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

fn shows(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["…", rest @ ..] => (0..=printed.len()).any(|skipped| shows(rest, &printed[skipped..])),
        [first, rest @ ..] => printed.first() == Some(first) && shows(rest, &printed[1..]),
    }
}

/// Does all that the page says, and returns how many commands that was.
fn follow(page: &str) -> usize {
    let mut reader = Reader::new();
    for block in blocks(&Path::new(REPOSITORY).join(page)) {
        match (block.language.as_str(), &block.name) {
            ("policy", _) => reader.policy(&block),
            ("console", _) => reader.console(&block),
            ("sh" | "bash" | "shell", _) => reader.script(&block),
            (_, Some(name)) => drop(reader.scratch.file(name, &block.text)),
            (_, None) => {}
        }
    }
    reader.commands
}

#[test]
fn the_readme_can_be_followed() {
    assert!(follow("README.md") > 0);
}

#[test]
fn the_page_for_teams_can_be_followed() {
    assert!(follow("docs/teams.md") > 10);
}

#[test]
fn the_recipe_for_ci_judges_a_repositorys_first_policy() {
    let page = blocks(&Path::new(REPOSITORY).join("docs/teams.md"));
    let recipe = &page.iter().find(|block| block.language == "sh").unwrap().text;
    for (policy, code, summary) in [
        ("deny run sudo\nexpect deny \"sudo ls\"\n", 0, "Nothing is looser."),
        ("allow run git tag\nexpect allow \"git tag v1\"\n", 1, "The new policy is looser."),
    ] {
        let scratch = Scratch::new();
        scratch.write(".tollgate/team.policy", policy);
        let start =
            "git init -q -b main; git -c user.name=a -c user.email=a@example.org commit -qm a --allow-empty";
        let ran = Run::of(scratch.command("sh").args(["-ec", &format!("{start}\n{recipe}")]));
        assert!(ran.code == code && ran.stdout.trim_end().ends_with(summary), "{ran:#?}");
    }
}

#[test]
fn the_page_on_the_audit_log_can_be_followed() {
    assert!(follow("docs/audit.md") > 0);
}

#[test]
fn every_policy_in_the_docs_compiles() {
    let mut compiled = 0;
    for page in fs::read_dir(Path::new(REPOSITORY).join("docs")).unwrap().map(|entry| entry.unwrap().path()) {
        if page.extension().is_some_and(|extension| extension == "md") {
            let mut reader = Reader { scratch: Scratch::new(), saved: Vec::new(), status: 0, commands: 0 };
            compiled += blocks(&page)
                .iter()
                .filter(|block| block.language == "policy")
                .map(|block| reader.policy(block))
                .count();
        }
    }
    assert!(compiled > 5);
}

#[test]
fn output_must_match_but_for_an_ellipsis() {
    assert!(shows(&["a", "…", "d"], &["a", "b", "c", "d"]));
    assert!(!shows(&["a", "…", "d"], &["a", "b"]) && !shows(&["a"], &["a", "b"]) && !shows(&["a"], &[]));
}
