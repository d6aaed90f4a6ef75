use tollgate::Policy;

use crate::scratch::{Run, Scratch};

/// Runs `diff --json`, and confirms each line under another home and workspace.
pub fn diff(scratch: &Scratch, old: &str, new: &str) -> Run {
    scratch.write("old.policy", old);
    scratch.write("new.policy", new);
    let run = scratch.run(&["diff", "--json", "old.policy", "new.policy"]);
    assert!(run.code < 2, "{}", run.stderr);
    let policies = [("before", Policy::compile(old).unwrap()), ("after", Policy::compile(new).unwrap())];
    let lines = run.json_lines();
    for line in &lines {
        let request = line["request"].as_object().unwrap();
        let (key, text) = request.iter().find(|(key, _)| *key != "input").unwrap();
        let input = request.get("input").map(|input| format!(" {input}")).unwrap_or_default();
        let text = format!("{}{input}", text.as_str().unwrap());
        for (side, policy) in &policies {
            let decision = scratch.decide(policy, line["mode"].as_str().unwrap(), (key, &text));
            assert_eq!(line[side], decision.as_str(), "{line}\n{old}\n---\n{new}");
        }
        assert_ne!(line["before"], line["after"]);
    }
    assert!(lines.is_sorted_by_key(|line| line["looser"] == false), "loosenings come first");
    run
}

const TOOL: &str = "command tool {\nflag -v --verbose\noption -o <file> does write file\ncommand show { does query }\ncommand push { flag --dry\ndoes change unless --dry }\n}\n";

#[test]
fn a_loosening_is_shown_and_its_reverse_is_a_tightening() {
    let scratch = Scratch::new();
    for (old, new, shown) in [
        ("", "allow run cargo test", "cargo test"),
        ("deny run git push --force", "", "git push --force"),
        ("deny run git push", "deny run git push --force", "git push"),
        ("deny run git push", "ask run git push", "git push"),
        ("deny run git", "deny run git except status", "git status"),
        (
            "deny run helm when change",
            "deny run helm when change except --namespace play",
            "--namespace play",
        ),
        (
            "deny run kubectl --context 'prod*' when change",
            "deny run kubectl --context prod when change",
            "prod",
        ),
        ("allow run git commit", "allow run git [commit, push]", "git push"),
        ("allow exactly run cargo test", "allow run cargo test", "cargo test"),
        ("deny run git push", "deny exactly run git push", "git push"),
        ("deny run git checkout", "deny run git checkout --", "git checkout"),
        ("allow run uv run", "allow run uv run\nallow run uv run mine", "uv run mine"),
        ("allow run unknown a", "allow run unknown [a, b]", "unknown b"),
        ("fence '~/.ssh'", "", "~/.ssh"),
        ("fence './a'", "fence './a/b'", "./a"),
        ("fence './a'", "deny read './a'\ndeny write './a'", "./a"),
        ("fence '**/.env*'", "fence '**/.env*' except '**/.env.example'", ".env.example"),
        ("fence '**/*.pem'", "fence './**/*.pem'", "example.pem"),
        ("deny write './a'", "deny edit './a'", "./a"),
        ("allow write './a/b'", "allow write './a'", "./a"),
        ("allow write './' except '**/*.lock'", "allow write './'", "example.lock"),
        ("fence '**/.env'", "fence '**/.env'\nallow delete './target'", "./target"),
        ("table H = [a.org]\nallow network $H", "table H = [a.org, '*.b.org']\nallow network $H", ".b.org"),
        ("deny network '10.0.0.0/8'", "deny network '10.0.0.0/9'", "10.255.255.255"),
        ("allow network '10.0.0.1'", "allow network '10.0.0.0/24'", "10.0.0."),
        ("allow tool a when x is b", "allow tool a when x is [b, c]", "\"c\""),
        ("deny tool a when x is b", "deny tool a when x is b and y.z is true", "false"),
        (
            "deny write './a'\ntool t { does write p }",
            "deny write './a'\ntool t { does write p when q }",
            "./a",
        ),
        ("deny network except a.org", "deny network except a.org, b.org", "b.org"),
        ("deny tool 'mcp__*__delete_*'", "deny tool 'mcp__db__delete_*'", "__delete_"),
        ("", "allow env 'MY_*'", "MY_"),
        ("deny reveal", "", "printenv"),
        ("mode m extends default { never ask }", "mode m extends default {}", "touch"),
        ("mode m extends default { read only }", "mode m extends default {}", "touch"),
        ("mode m { otherwise deny }", "mode m { otherwise allow }", "ls"),
        ("mode m extends plan {}", "mode m extends plan { allow run cargo test }", "cargo test"),
        (
            "allow run cargo test\nmode m extends plan {}",
            "allow run cargo test\nmode m extends plan { allow run cargo test }",
            "cargo test",
        ),
        ("mode m { otherwise deny }", "mode m { otherwise deny\nask write './a' }", "./a"),
        ("", "mode m extends plan { allow run cargo test }", "cargo test"),
        ("mode m {}", "mode m other {}", "ls"),
        (TOOL, &TOOL.replace(" does write file", ""), "tool -o"),
        (TOOL, &TOOL.replace("does change unless --dry", "does query"), "tool push"),
        (TOOL, &TOOL.replace("flag -v", "flag --all, -v"), "--all"),
        ("", "command tool { command show { does query } }", "tool"),
        // A small built-in spec, since the search for a tightening tries each subcommand and option.
        ("", "extend command direnv { command mine { does query } }", "direnv mine"),
    ] {
        let run = diff(&scratch, old, new);
        let is_shown =
            |line: &serde_json::Value| line["looser"] == true && line["request"].to_string().contains(shown);
        assert!(
            run.code == 1 && run.json_lines().iter().any(is_shown),
            "{old} -> {new}\n{}{}",
            run.stdout,
            run.stderr
        );
        assert!(
            diff(&scratch, new, old).json_lines().iter().any(|line| line["looser"] == false),
            "{new} -> {old}"
        );
    }
}

#[test]
fn a_tightening_is_shown_and_exits_0() {
    let scratch = Scratch::new();
    for (old, new) in [
        ("", "fence './secrets'\ndeny run git push --force\nask network"),
        ("ask run git push", "deny run git push"),
        ("deny run git push --force", "deny run git push"),
        ("deny run git push main", "deny run git push [main, 'release/*']"),
        ("deny run git except [status, log]", "deny run git except status"),
        ("allow run cargo [build, test]", "allow run cargo test"),
        ("allow run git", "allow run git commit"),
        ("allow write './'", "allow write './target'"),
        ("allow write './'", "allow edit './' except './.github'"),
        ("fence './.env'", "fence '**/.env*'"),
        ("deny network except a.org, b.org", "deny network except a.org"),
        ("allow tool 'mcp__*'", "allow tool 'mcp__docs__*'"),
        ("", "mode default { never ask }"),
        ("mode m extends default { allow exec }", ""),
        (&TOOL.replace("does query", ""), &TOOL.replace("does query", "does change")),
    ] {
        let run = diff(&scratch, old, new);
        assert!(run.code == 0 && !run.stdout.is_empty(), "{old} -> {new}\n{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn what_decides_the_same_is_no_difference() {
    let scratch = Scratch::new();
    let reordered = "command tool {\ncommand push { flag --dry\ndoes change unless --dry }\ncommand show { does query }\noption -o <path> does write path\nflag --verbose -v\n}\n";
    for (old, new) in [
        (
            "deny run sudo\nallow write './a', './b'",
            "# why\nallow write './b'\nallow write './a/**'\ndeny run sudo because 'no'",
        ),
        ("table A = [x.org]\nallow network $A", "table B = [X.org]\nallow network $B"),
        ("deny run git push [a, b]", "deny run git push b\ndeny run git push a"),
        ("deny run git push -f", "deny run git push --force"),
        ("deny run rm -rf", "deny run rm --force --recursive"),
        ("fence './a'", "fence './a'\nallow write './a/b'"),
        ("fence './a'", "fence './a', './A/b'\ndeny read './a/c'"),
        ("deny run git push", "deny run git push\nallow run git push origin\nask run git push --force"),
        ("deny network", "deny network\nallow network a.org"),
        ("allow run cargo test", "allow run cargo test\nallow run cargo test --lib"),
        ("allow write './a'", "allow write './a', './a/*.rs'"),
        ("mode m extends default {}", "mode m extends default { allow read './a'\nallow run ls }"),
        ("mode m { allow read }", "mode m { allow read\nask write './a' }"),
        (TOOL, reordered),
    ] {
        scratch.write("old.policy", old);
        scratch.write("new.policy", new);
        for files in [["old.policy", "new.policy"], ["new.policy", "old.policy"]] {
            let run = scratch.run(&["diff", files[0], files[1]]);
            assert_eq!(
                (run.code, run.stdout.as_str()),
                (0, "No difference.\n"),
                "{old} <-> {new}\n{}",
                run.stderr
            );
        }
    }
}

#[test]
fn a_change_without_witness_or_proof_exits_1() {
    let scratch = Scratch::new();
    let run = diff(&scratch, "command tool { prints word }", "command tool { prints number }");
    assert_eq!((run.code, run.stdout.as_str()), (1, ""));
    assert!(run.stderr.starts_with("cannot tell"), "{}", run.stderr);
    assert!(scratch.run(&["diff", "old.policy", "new.policy"]).stdout.starts_with("Cannot tell"));
}

#[test]
fn the_text_names_the_rule_and_joins_modes() {
    let scratch = Scratch::new();
    diff(&scratch, "", "allow network a.org");
    let expected = "Looser
  `allow network a.org` (new.policy:1) is new or covers more
      ask -> allow  fetch `https://a.org/`  in default, accept_edits, confined
     deny -> allow  fetch `https://a.org/`  in dont_ask

The new policy is looser.
";
    assert_eq!(scratch.run(&["diff", "old.policy", "new.policy"]).stdout, expected);
}

#[test]
fn artifacts_folders_and_a_base_are_compared() {
    let scratch = Scratch::new();
    scratch.write("team/a.policy", "deny run sudo");
    assert_eq!(scratch.run(&["compile", "team/a.policy", "-o", "a.bin"]).code, 0);
    assert_eq!(scratch.run(&["diff", "a.bin", "team"]).stdout, "No difference.\n");
    scratch.write("empty.policy", "");
    assert_eq!(scratch.run(&["diff", "a.bin", "empty.policy"]).code, 1);
    assert_eq!(scratch.run(&["diff", "--base", "team", "a.bin", "empty.policy"]).code, 0);
}

#[test]
fn a_policy_that_is_missing_or_broken_exits_2() {
    let scratch = Scratch::new();
    scratch.write("good.policy", "");
    scratch.write("bad.policy", "deny run git push --forse");
    for (file, cause) in [("bad.policy", "--force"), ("none.policy", "none.policy")] {
        let run = scratch.run(&["diff", "good.policy", file]);
        assert!(run.code == 2 && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn an_ask_run_rule_loosens_otherwise_deny() {
    let run = diff(&Scratch::new(), "mode m { otherwise deny }", "mode m {\notherwise deny\nask run rm\n}");
    assert!(run.json_lines().iter().any(|line| line["looser"] == true && line["after"] == "ask"));
}

#[test]
fn a_tool_s_new_spec_and_a_lifted_restriction_on_its_name_are_loosenings() {
    let scratch = Scratch::new();
    for (old, new) in [
        ("", "tool t { does read path }"),
        ("", "server db is sqlite"),
        ("tool t { does query }\nmode default { ask tool t }", "tool t { does query }"),
        ("allow tool t\ntool t { does change }", "allow tool t\ntool t {\ndoes change\ndoes tool\n}"),
    ] {
        assert!(diff(&scratch, old, new).json_lines().iter().any(|line| line["looser"] == true), "{new}");
    }
    let same =
        diff(&scratch, "deny tool t when a is [b, c] and d is e", "deny tool t when d is e and a is [c, b]");
    assert_eq!((same.code, same.stdout.as_str()), (0, ""));
}

#[test]
fn a_change_of_where_lines_run_is_never_called_safe() {
    let scratch = Scratch::new();
    let confining = "mode m extends yolo { allow confined }";
    for (old, new) in [
        (TOOL.to_owned(), format!("{TOOL}inside run tool push")),
        ("outside run make".to_owned(), String::new()),
        (String::new(), "outside run cat".to_owned()),
        (confining.to_owned(), "mode m extends yolo { }".to_owned()),
    ] {
        assert_eq!(diff(&scratch, &old, &new).code, 1, "{old}\n---\n{new}");
    }
    assert_eq!(diff(&scratch, "outside run [make, cat]", "outside run cat\noutside run make").code, 0);
}
