//! A rule that lint calls idle can be removed without changing any decision.

use std::collections::HashSet;

use tollgate::{Context, Policy, Request};

use crate::scratch::Scratch;

/// Lints every ordered pair of the rules, each pair in a mode of its own.
fn idle_rules_decide_nothing(setting: &str, rules: &[&str], requests: &[Request]) {
    let pairs = rules.iter().flat_map(|first| rules.iter().map(move |second| (first, second)));
    let modes: Vec<_> = pairs
        .enumerate()
        .map(|(n, (first, second))| format!("mode m{n} {{\n{first}\n{second}\n{setting}\n}}\n"))
        .collect();
    let report = Scratch::with(&modes.concat()).run("lint --json p.policy").json();
    let is_whole = |finding: &&serde_json::Value| {
        let message = finding["message"].as_str().unwrap();
        message.starts_with("this rule never decides") || message.starts_with("this rule adds nothing")
    };
    let idle: HashSet<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_whole)
        .map(|finding| finding["line"].as_u64().unwrap())
        .collect();
    assert!(idle.len() > rules.len(), "more than the exact repeats");
    for (n, mode) in (0..).zip(&modes) {
        let lines = (n * 5 + 1..).zip(mode.split_inclusive('\n'));
        let kept: String = lines.filter(|(line, _)| !idle.contains(line)).map(|(_, text)| text).collect();
        if kept == *mode {
            continue;
        }
        let context = Context::new("/w").with_home("/h").with_mode(&format!("m{n}")).without_file_system();
        let policies = [mode, &kept].map(|text| Policy::compile(text).unwrap());
        for request in requests {
            let [before, after] =
                policies.each_ref().map(|policy| policy.decide(request, &context).decision());
            assert_eq!(before, after, "{request:?} in\n{mode}");
        }
    }
}

#[test]
fn paths() {
    let rules = [
        "fence './a'",
        "fence './a' except './a/b'",
        "fence '**/b'",
        "guard './a/*'",
        "deny write './A/b'",
        "deny edit './a'",
        "ask delete './a/**/c'",
        "allow write './a'",
        "allow write './A/b'",
        "allow write './' except './a/b'",
        "allow edit './a/b/c'",
        "allow delete './a/*/c'",
        "allow read './a/c'",
    ];
    let mut requests = Vec::new();
    for path in ["a", "a/b", "A/b", "a/c", "a/b/c", "a/x/c", "a/x/y/c", "b", "x"] {
        requests.extend(
            ["cat", "touch", "rm", "python3"].map(|program| Request::command(format!("{program} ./{path}"))),
        );
        requests.push(Request::Edit(path.into()));
    }
    for setting in ["otherwise deny", "read only"] {
        idle_rules_decide_nothing(setting, &rules, &requests);
    }
}

#[test]
fn hosts() {
    let rules = [
        "deny network",
        "deny network except '*.a.org'",
        "deny network '*.org' except x.a.org",
        "ask network '*.a.org'",
        "allow network '*.org'",
        "allow network '*.org' except 'x.*'",
        "allow network x.a.org, b.org",
    ];
    let requests = ["a.org", "x.a.org", "y.a.org", "b.org", "x.org", "c.net"]
        .map(|host| Request::Fetch(format!("https://{host}/")));
    idle_rules_decide_nothing("otherwise deny", &rules, &requests);
}

#[test]
fn runs() {
    let rules = [
        "deny exec",
        "deny run git push",
        "deny run git push -f",
        "deny run git except push",
        "deny run git push except --dry-run",
        "deny run git when change",
        "ask run git push main",
        "allow run git",
        "allow run git push",
        "allow run git push --force",
        "allow run git push origin main",
        "allow run git push except --dry-run",
        "allow run git log --output '*'",
        "allow run cargo test",
    ];
    let commands = [
        "git push",
        "git push --force",
        "git push -n -f origin main",
        "git push origin main",
        "git push main origin",
        "git push origin topic",
        "git commit -m x",
        "git log --output x",
        "cargo test",
    ];
    idle_rules_decide_nothing("otherwise ask", &rules, &commands.map(Request::command));
}
