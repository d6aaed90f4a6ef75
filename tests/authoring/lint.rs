//! `tollgate lint`. In a case, `;` stands for the end of a line.

use crate::scratch::Scratch;

fn findings(policy: &str) -> Vec<serde_json::Value> {
    let ran = Scratch::with(&policy.replace("; ", "\n")).run("lint --json p.policy");
    let findings = ran.json()["findings"].as_array().unwrap().clone();
    assert_eq!(ran.code, i32::from(!findings.is_empty()));
    findings
}

/// Each policy gets exactly this one finding, on its last line.
fn flags(lint: &str, policies: &[&str]) {
    let is_missed = |policy: &&&str| {
        let line = policy.split("; ").count();
        !matches!(findings(policy).as_slice(), [only] if only["lint"] == lint && only["line"] == line)
    };
    assert_eq!(
        policies.iter().filter(is_missed).map(|policy| (policy, findings(policy))).collect::<Vec<_>>(),
        []
    );
}

fn passes(policies: &[&str]) {
    assert_eq!(
        policies
            .iter()
            .flat_map(|policy| findings(policy).into_iter().map(move |found| (policy, found)))
            .collect::<Vec<_>>(),
        []
    );
}

#[test]
fn a_rule_that_a_stricter_one_always_beats() {
    flags(
        "beaten",
        &[
            "fence './secrets'; allow read './Secrets/public'",
            "fence '**/.env*'; allow edit './app/.env.local'",
            "fence './a' except './a/b'; allow write './a/c'",
            "deny write './a'; allow delete './b', './a/b'",
            "deny write; mode m { allow write '~/x' }",
            "deny network '*.example.org'; allow network '*.pkg.example.org'",
            "deny network except 'a.org'; allow network 'b.org'",
            "deny tool 'mcp__*'; allow tool 'mcp__docs__*'",
            "deny run git push; allow run git [add, push]",
            "deny run git push --force; allow run git push -f origin",
            "deny run git except status; allow run git commit",
            "deny run 'deploy*'; allow run ./bin/deploy.sh",
            "deny exec; allow run cargo test",
            "ask run npm publish; allow run npm publish",
            "deny run npm; ask run npm publish",
            "mode a { deny network }; mode b extends a { allow network 'a.org' }",
            "allow write './x'; allow write './.tollgate/a'",
        ],
    );
    passes(&[
        "fence './secrets'; allow read './'",
        "fence './secrets'; allow write './secrets2'",
        "fence './a' except './a/b'; allow write './a/b'",
        "fence './a' except './a/b/c'; allow write './a/b'",
        "fence './a/*/c'; allow write './a/**/c'",
        "fence '~/a'; allow write './a'",
        "deny edit './a'; allow write './a'",
        "deny delete './a'; allow write './a'",
        "guard './a'; allow read './a'",
        "deny network except '*.a.org'; allow network '*.org'",
        "table T = [a.org, b.org]; deny network a.org; allow network $T",
        "deny run git push --force; allow run git push",
        "deny run git push main; allow run git push",
        "deny run git except status; allow run git status",
        "deny run git push when write; allow run git push",
        "deny exec; allow run git commit",
        "mode a { deny run cargo }; allow run cargo test",
        "mode a { allow run cargo test }; mode b extends a { deny run cargo }",
        "ask run cargo test; mode m { read only; allow run cargo test }",
    ]);
}

#[test]
fn a_rule_that_can_never_match() {
    flags(
        "never-matches",
        &[
            "table T = []; deny write $T",
            "table T = []; mode m { deny network $T }",
            "fence []",
            "deny write './a/b' except './a'",
            "allow network 'a.org' except '*.org'",
            "deny run git push --force except -f",
            "deny run cat when [change, network]",
            "command x { command y { does query } }; deny run x when change",
        ],
    );
    passes(&[
        "deny write './a' except './a/b'",
        "deny run git push except --dry-run",
        "deny run rm when write",
        "deny run cat when exec",
        "command x { command y { flag -f does change } }; deny run x when change",
        "command x; extend command x { flag -f does change }; deny run x when change",
    ]);
}

#[test]
fn duplicates() {
    flags(
        "duplicate",
        &[
            "deny run git push --force; deny run git push -f because 'again'",
            "fence './a'; deny read './a/b'",
            "allow run cargo [build, test]; allow run cargo test",
            "allow write './'; mode m { allow edit './src' }",
            "deny network A.org; deny network b.org, a.org",
            "deny run git [push, 'push']",
            "fence './a', './b', './a'",
            "expect allow 'ls'; expect allow \"ls\" in default",
        ],
    );
    passes(&[
        "deny run git push; deny run git push -f because 'a reason of its own'",
        "allow run git log; allow run git log --output '*'",
        "allow write './a'; allow delete './a'",
        "allow write './a'; allow write './A'",
        "allow run cargo test; mode m extends plan { allow run cargo test }",
        "mode a { deny run ls }; mode b { deny run ls }",
        "expect allow 'ls'; expect allow 'ls' in plan",
    ]);
}

#[test]
fn unused_names() {
    flags("unused", &["table T = [a]", "template t { flag -a }"]);
    passes(&[
        "table T = [a]; table U = [$T]; deny tool $U",
        "table T = [-a]; template t { flag $T }; command x { command y { use t } }",
    ]);
}

#[test]
fn a_program_without_a_spec_gets_the_nearest_name() {
    flags("no-spec", &["deny run in-house-tool", "allow run [ls, in-house-tool]"]);
    passes(&["allow run ./scripts/test.sh", "deny run 'in-house*'", "command in-house; deny run in-house"]);
    let found = &findings("deny run [sudo, kubctl] delete")[0];
    assert!(found["help"].as_str().unwrap().contains("did you mean `kubectl`"), "{found}");
    assert_eq!([&found["column"], &found["span"]["start"], &found["span"]["end"]], [17, 16, 22]);
}

#[test]
fn names_that_meet_newer_built_in_ones() {
    flags(
        "hides",
        &["command sshpass", "extend command git { command for-each-repo { flag --keep-going } }"],
    );
    flags("no-spec", &["deny run sshpass --later"]);
    passes(&["deny run sshpass -p", "extend command sshpass { flag --later }"]);
}

#[test]
fn an_allow_that_grants_any_code() {
    flags(
        "any-code",
        &[
            "allow run python",
            "allow run python3 -c",
            "allow run python3 '*'",
            "allow run bash",
            "allow run npx",
            "allow run npm",
            "allow run node",
            "allow run uv run",
            "allow run ./venv/bin/python",
            "allow run 'pyth*'",
            "allow run '*'",
        ],
    );
    passes(&[
        "deny run python",
        "allow run python3 scripts/check.py",
        "allow run python3 -m pytest",
        "allow run python3 when read",
        "allow run npm run build",
        "allow run npm test",
        "allow run cargo test",
        "allow run git [add, commit, push]",
        "allow run env",
    ]);
}

#[test]
fn a_comment_accepts_the_lints_that_it_names_on_one_statement() {
    passes(&[
        "allow run bash # lint: accept any-code",
        "# lint: accept no-spec, any-code: this is a sandbox; allow run [bash, in-house]",
        "table T = [a,; b] # lint: accept unused",
    ]);
    flags(
        "any-code",
        &[
            "allow run bash # lint: accept no-spec",
            "allow run bash # lint: accept any-code; allow run node",
            "allow run bash because '# lint: accept any-code'",
        ],
    );
}

#[test]
fn a_finding_marks_its_text_and_cites_the_other_rule() {
    let scratch = Scratch::with("# Ours\nallow write './a/b'\n");
    scratch.write("org.policy", "fence './a'");
    let ran = scratch.run("lint --base org.policy p.policy");
    for piece in ["p.policy:2:1", "allow write './a/b'", "`fence './a'` (org.policy:1)", "1 finding\n"] {
        assert!(ran.stdout.contains(piece), "{piece} in {ran:?}");
    }
}

#[test]
fn tools_and_ranges() {
    flags(
        "beaten",
        &[
            "deny tool 'a*' when x is 'p*'; allow tool ab when y is z and x is prod",
            "deny tool when x is not [p, q]; allow tool a when x is not [p, q, r]",
            "deny network '10.0.0.0/8'; allow network '10.1.0.0/16'",
            "deny network '10.0.0.0/8'; allow network '10.1.2.3:80'",
        ],
    );
    flags(
        "never-matches",
        &["tool a { does write path }; allow tool a", "table T = []; deny tool when x is $T"],
    );
    flags("unused", &["server mine { tool a {} }"]);
    passes(&[
        "deny tool a when x is p; allow tool a",
        "deny tool a when x is p; allow tool a when y is p",
        "server gh is github; allow tool mcp__gh__create_issue",
        "server mine { tool a {} }; server b is mine",
        "deny network '10.1.0.0/16'; allow network '10.0.0.0/8'",
        "expect ask tool a with '{\"x\": 1}'; expect ask tool a with '{\"x\": 2}'",
    ]);
}

#[test]
fn exact_rules_dashes_and_runners() {
    flags(
        "beaten",
        &["deny run git push; allow exactly run git push", "deny run git checkout; ask run git checkout --"],
    );
    flags(
        "any-code",
        &["allow run uv run python", "allow run npx [vitest, node]", "allow run timeout 5 bash"],
    );
    passes(&[
        "deny exactly run git push; allow run git push",
        "deny run git checkout --; allow run git checkout",
        "allow run timeout; allow run timeout 5 cargo test",
        "allow run uv run python tools/check.py",
        "allow exactly run python3",
    ]);
}
