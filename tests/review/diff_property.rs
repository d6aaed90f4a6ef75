//! Whenever random requests find a loosening between two generated policies, `diff` reports one.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tollgate::Policy;

use crate::diff::diff;
use crate::scratch::Scratch;

const PATTERNS: &[&str] =
    &["./", "./a", "./A", "./a/b", "./a/*.rs", "./*/b", "**/b", "**/*.rs", "~/c", "~/c/b"];
const PATHS: &[&str] =
    &["./a", "./A", "./a/b", "./a/b/x.rs", "./a/x.rs", "./d/b", "./d", "x.rs", "~/c", "~/c/b", "/e/b"];
const HOST_PATTERNS: &[&str] = &["a.org", "*.a.org", "x.*", "*.org", "x.a.org", "10.0.0.0/8", "10.1.0.0/16"];
const HOSTS: &[&str] = &["a.org", "x.a.org", "y.a.org", "x.net", "b.org", "b.net", "10.1.0.1", "10.2.0.1"];
const TOOLS: &[&str] =
    &["", "save", "post", "post when to is a", "post when to is not [a, b]", "when to is 'a*'"];
const CALLS: &[&str] = &[
    r#"save {"path": "PATH", "to": "a"}"#,
    r#"post {"to": "a"}"#,
    r#"post {"to": ["ab", "b"]}"#,
    r#"post {"to": "c"}"#,
    "other {}",
];
const TOOL_SPECS: &str = "tool save { does write path }\ntool post {\ndoes tool\ndoes change\n}\n";
const RUNS: &[&str] = &[
    "git",
    "git push",
    "git push -f",
    "git push [main, dev]",
    "git push 'ma*'",
    "git [commit, push]",
    "git except status",
    "git push except --dry-run",
    "git push except origin",
    "git when change",
    "git status",
    "rm",
    "rm -r",
    "cat",
    "sort",
    "sort -o",
    "tool",
    "tool push",
    "tool --env prod",
    "tool --env",
    "tool when change",
    "tool push except --env dev",
    "other",
    "other a",
    "other a b",
    "other except a",
    "'o*'",
];
const COMMANDS: &[&str] = &[
    "git status",
    "git commit -m x",
    "git push",
    "git push -f origin dev",
    "git push origin main",
    "git push main",
    "git push --dry-run",
    "git push origin",
    "git $X",
    "git --what push",
    "git push $X",
    "sort -o PATH",
    "tool show",
    "tool push",
    "tool push --dry",
    "tool push --env prod",
    "tool --env dev push",
    "tool -o PATH show",
    "tool $X",
    "other",
    "other a",
    "other b a",
    "other a b",
    "other PATH",
    "cat PATH",
    "cat $X",
    "ls PATH",
    "cat ./a/$(whoami)",
    "touch PATH",
    "touch ./a/b/$(whoami)",
    "echo > $X",
    "rm PATH",
    "rm -r PATH",
    "grep -r x PATH",
    "cp PATH ./d",
    "curl https://HOST",
    "curl -- \"$X\"",
    "eval $X",
    "printenv",
    "cat /proc/self/environ",
];
const SPECS: &[&str] = &[
    "option --env <name>\noption -o <file>\ncommand show { does query }\ncommand push { flag --dry\ndoes change }",
    "option --env <name>\noption -o <file> does write file\ncommand show { does query }\ncommand push { flag --dry\ndoes change }",
    "option --env <name>\noption -o <file>\ncommand show {}\ncommand push { flag --dry\ndoes change unless --dry }",
    "option --env <name>\nambient --env\ncommand push { does change }",
];
const SETTINGS: &[&str] = &[
    "extends default {",
    "extends plan {",
    "extends yolo {",
    "{ otherwise deny",
    "{ otherwise allow",
    "extends default { otherwise deny",
    "extends default { read only",
    "extends bypass { never ask",
    "extends confined {",
];
const MODES: &[&str] = &["m", "m", "m", "default", "plan", "yolo", "bypass", "confined"];

#[derive(Clone, Debug)]
struct Draft {
    spec: &'static str,
    settings: &'static str,
    /// Each with whether it is in the mode.
    rules: Vec<(String, bool)>,
}

impl Draft {
    fn text(&self) -> String {
        let rules = |in_mode| {
            self.rules
                .iter()
                .filter(|rule| rule.1 == in_mode)
                .map(|rule| rule.0.clone() + "\n")
                .collect::<String>()
        };
        format!(
            "{TOOL_SPECS}command tool {{\n{}\n}}\n{}mode m {}\n{}}}\n",
            self.spec,
            rules(false),
            self.settings,
            rules(true)
        )
    }
}

fn limited(patterns: &'static [&str]) -> impl Strategy<Value = String> {
    let pattern = || select(patterns);
    prop_oneof![
        1 => Just(String::new()),
        5 => pattern().prop_map(|it| format!("'{it}'")),
        2 => (pattern(), pattern()).prop_map(|(it, except)| format!("'{it}' except '{except}'")),
    ]
}

fn rule() -> impl Strategy<Value = (String, bool)> {
    let subject = prop_oneof![
        4 => (select(&["read", "write", "write", "edit", "delete"][..]), limited(PATTERNS)).prop_map(|(kind, paths)| format!("{kind} {paths}")),
        2 => limited(HOST_PATTERNS).prop_map(|hosts| format!("network {hosts}")),
        1 => select(&["exec", "change", "query", "reveal"][..]).prop_map(str::to_owned),
        2 => select(TOOLS).prop_map(|calls| format!("tool {calls}")),
        4 => select(RUNS).prop_map(|words| format!("run {words}")),
    ];
    let rule = (select(&["allow", "ask", "deny"][..]), subject)
        .prop_map(|(decision, subject)| format!("{decision} {subject}"));
    prop_oneof![8 => (rule, any::<bool>()), 1 => select(PATTERNS).prop_map(|path| (format!("fence '{path}'"), false))]
}

/// A policy, and the same after one edit.
fn pair() -> impl Strategy<Value = (Draft, Draft)> {
    let draft = || {
        (select(SPECS), select(SETTINGS), vec(rule(), 1..9)).prop_map(|(spec, settings, rules)| Draft {
            spec,
            settings,
            rules,
        })
    };
    (draft(), draft(), any::<Index>(), 0..9).prop_map(|(old, other, place, edit)| {
        let (mut new, place) = (old.clone(), place.index(old.rules.len()));
        match edit {
            0 => new.spec = other.spec,
            1 => new.settings = other.settings,
            2 => new.rules[place].1 = !new.rules[place].1 && !new.rules[place].0.starts_with("fence"),
            3 => new.rules[place] = other.rules[0].clone(),
            4..=6 => new.rules.push(other.rules[0].clone()),
            _ => drop(new.rules.remove(place)),
        }
        (old, new)
    })
}

fn request() -> impl Strategy<Value = (&'static str, &'static str, String)> {
    let key =
        select(&["command", "command", "command", "command", "read", "write", "delete", "fetch", "tool"][..]);
    (select(MODES), key, select(COMMANDS), select(PATHS), select(HOSTS), select(CALLS)).prop_map(
        |(mode, key, command, path, host, call)| {
            let form = match key {
                "command" => command,
                "tool" => call,
                "fetch" => "https://HOST/",
                _ => "PATH",
            };
            (mode, key, form.replace("PATH", path).replace("HOST", host))
        },
    )
}

#[test]
fn a_loosening_that_random_requests_find_is_reported() {
    let cases = std::env::var("PROPTEST_CASES").map_or(32, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let (scratch, loosened, cleared, doubted) = (Scratch::new(), Cell::new(0), Cell::new(0), Cell::new(0));
    let outcome = TestRunner::new(config).run(&(pair(), vec(request(), 300)), |((old, new), requests)| {
        let (old, new) = (old.text(), new.text());
        let (before, after) = (Policy::compile(&old).unwrap(), Policy::compile(&new).unwrap());
        let found = requests.iter().find(|(mode, key, text)| {
            scratch.decide(&after, mode, (key, text)) < scratch.decide(&before, mode, (key, text))
        });
        let run = diff(&scratch, &old, &new);
        let is_shown = run.json_lines().iter().any(|line| line["looser"] == true);
        let count = if is_shown {
            &loosened
        } else if run.code == 0 {
            &cleared
        } else {
            &doubted
        };
        count.set(count.get() + 1);
        prop_assert!(found.is_none() || run.code == 1, "{found:?} is looser in\n{new}\nthan in\n{old}");
        Ok(())
    });
    if let Err(proptest::test_runner::TestError::Fail(reason, _)) = &outcome {
        panic!("{reason}");
    }
    outcome.unwrap();
    let (loosened, cleared, doubted) = (loosened.get(), cleared.get(), doubted.get());
    println!("{loosened} shown looser, {cleared} cleared, {doubted} in doubt");
    // Doubting everything would satisfy the property too.
    assert!(loosened > 0 && cleared > 0 && doubted * 8 < cases);
}
