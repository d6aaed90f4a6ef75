//! What "always" saves, and what that does and does not answer.

use serde_json::json;
use tollgate::Decision::{Allow, Ask, Deny};
use tollgate::{Answer, Context, Request};

use crate::scratch::{Scratch, answer, decide, run};

#[track_caller]
fn saves(request: Request, rule: &str, granted: &[Request], still_asked: &[Request]) {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    let offered = gate.request_async(request.clone()).card().unwrap().always().join("; ");
    assert!(offered.starts_with(rule), "{offered}");
    assert!(answer(&gate, request.clone(), Answer::Always).is_allowed());
    let gate = scratch.gate("");
    for (requests, decision) in [(&[request][..], Allow), (granted, Allow), (still_asked, Ask)] {
        requests.iter().for_each(|it| assert_eq!(gate.check(it).decision(), decision, "{it:?}"));
    }
}

#[test]
fn a_subcommand() {
    let asked = [
        "cargo run",
        "cargo test; touch x",
        "cargo test > x",
        "sudo cargo test",
        "./cargo test",
        "A=1 cargo test",
    ];
    saves(run("cargo test --lib"), "allow run cargo test", &[run("ls && cargo t x")], &asked.map(run));
}

#[test]
fn no_deeper_subcommand() {
    saves(run("git stash"), "allow run git stash", &[], &[run("git stash drop"), run("git commit -m x")]);
}

#[test]
fn a_command_reaches_no_new_host_or_outside_folder() {
    let asked = ["git clone https://b.example/x y", "git clone https://a.example/x ../other/y"].map(run);
    saves(run("git clone https://a.example/x y"), "allow ", &[], &asked);
}

#[test]
fn edits_under_one_folder() {
    let edit = |path: &str| Request::Edit(path.into());
    let asked =
        [edit("a"), edit("src2/a"), edit("src/../a"), Request::Delete("src/a".into()), run("touch src/a")];
    saves(edit("src/a"), r#"allow edit "./src""#, &[Request::Create("src/b/c".into())], &asked);
    saves(edit("README"), r#"allow edit "./README""#, &[], &[edit("LICENSE")]);
    saves(edit("*/a"), r#"allow edit "./\*""#, &[edit("*/b")], &[edit("src/a")]);
    saves(edit("~/a"), "allow exactly edit_file", &[], &[edit("~/b")]);
}

#[test]
fn deleting_one_path() {
    saves(run("rm src/a"), r#"allow delete "./src/a""#, &[], &[run("rm src/b"), run("rm -r src")]);
}

#[test]
fn one_host_or_tool() {
    let fetch = |url: &str| Request::Fetch(url.to_owned());
    let other = [fetch("https://b.example"), fetch("https://x.a.example")];
    saves(
        fetch("https://a.example/x"),
        r#"allow network "a.example""#,
        &[fetch("https://A.example/y")],
        &other,
    );
    let tool = |name| Request::tool(name, json!({"q": 1}));
    saves(tool("mcp__*"), r#"allow tool "mcp__\*""#, &[], &[tool("mcp__mail__send")]);
}

#[test]
fn the_exact_command_for_what_runs_anything() {
    for program in ["python3", "bash", "sudo", "npx", "uv run", "pnpm", "make", "no-such-program"] {
        saves(run(&format!("{program} one")), "allow exactly", &[], &[run(&format!("{program} two"))]);
    }
}

#[test]
fn a_runner_with_what_it_runs() {
    let asked = ["npm run deploy", "npm run deploy build", "npm run build --script-shell x"].map(run);
    saves(run("npm run build"), "allow run npm run build", &[run("npm run build -- --watch")], &asked);
    saves(
        run("pnpm lint"),
        "allow run pnpm lint",
        &[run("pnpm run lint")],
        &[run("pnpm build"), run("pnpm x")],
    );
    let asked = ["uv run python x.py", "uv run --with x pytest", "pytest", "uv run pytest -p x"].map(run);
    saves(run("uv run pytest -q"), "allow run uv run pytest", &[run("uv run pytest tests")], &asked);
    saves(run("uv run git commit -m x"), "allow run uv run git commit", &[], &[run("uv run git push")]);
    saves(run("bundle exec rspec"), "allow run bundle exec rspec", &[run("bundle exec rspec a")], &[]);
    for command in
        ["uv run python x.py", "npx tsx a.ts", "uv run --with x pytest", "yarn run node", "bun run a.ts"]
    {
        saves(run(command), "allow exactly", &[], &[run(&format!("{command} more"))]);
    }
}

#[test]
fn an_approval_holds_in_one_workspace_and_an_exact_one_in_one_folder() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    for command in ["cargo test", "python3 x.py"] {
        assert!(answer(&gate, run(command), Answer::Always).is_allowed());
    }
    let (beneath, other) = (scratch.context().with_cwd("src"), Context::new(scratch.path("other")));
    assert_eq!(gate.check_in(&run("cargo test"), &beneath).decision(), Allow);
    assert_eq!(gate.check_in(&run("python3 x.py"), &beneath).decision(), Ask);
    assert_eq!(gate.check_in(&run("cargo test"), &other).decision(), Ask);
}

#[test]
fn a_session_ends_with_its_gate() {
    let scratch = Scratch::new();
    let gate = scratch.gate("");
    assert!(answer(&gate, run("cargo test"), Answer::Session).is_allowed());
    assert_eq!(
        (decide(&gate.clone(), "cargo test x"), decide(&scratch.gate(""), "cargo test")),
        (Allow, Ask)
    );
}

#[test]
fn an_approval_answers_only_otherwise_ask() {
    let scratch = Scratch::new();
    for command in ["cargo test", "python3 x.py"] {
        assert!(answer(&scratch.gate(""), run(command), Answer::Always).is_allowed());
        assert_eq!(decide(&scratch.gate("deny exec"), command), Deny);
        assert_eq!(decide(&scratch.gate("ask exec"), command), Ask);
        let gate = scratch.gate("mode closed { otherwise deny }");
        for mode in ["plan", "closed"] {
            gate.set_mode(mode).unwrap();
            assert_eq!(decide(&gate, command), Deny, "{command} in {mode}");
        }
    }
    assert_eq!(decide(&scratch.gate("fence \"./x.py\""), "python3 x.py"), Deny);
}

#[test]
fn nothing_is_offered_for_an_ask_rule_a_maybe_or_opaque() {
    let scratch = Scratch::new();
    let gate = scratch.gate("ask run git commit");
    for command in ["cargo test && git commit -m x", "cat \"$FILE\"", "eval \"$X\""] {
        assert!(gate.request_async(run(command)).card().unwrap().always().is_empty());
        assert!(answer(&gate, run(command), Answer::Always).is_allowed());
        assert_eq!((decide(&gate, command), decide(&gate, "cargo test")), (Ask, Ask));
    }
}

#[test]
fn the_effects_of_a_tool_with_a_spec() {
    let scratch = Scratch::new();
    let gate =
        scratch.gate("tool save { does write a }\ntool sh { runs shell a }\ntool send { does change }");
    let call = |name, value| Request::tool(name, json!({"a": value}));
    for (name, value, rule, other) in [
        ("save", "src/a", r#"allow edit "./src""#, "docs/a"),
        ("sh", "cargo test", "allow run cargo test", "cargo run"),
        ("send", "one", "allow exactly", "two"),
    ] {
        let offered = gate.request_async(call(name, value)).card().unwrap().always().join("; ");
        assert!(offered.starts_with(rule), "{offered}");
        assert!(answer(&gate, call(name, value), Answer::Always).is_allowed());
        assert_eq!([value, other].map(|value| gate.check(&call(name, value)).decision()), [Allow, Ask]);
    }
}
