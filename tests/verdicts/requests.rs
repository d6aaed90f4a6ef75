//! Requests that are no line of bash, and what a verdict holds.

use tollgate::Decision::{Allow, Ask, Deny};
use tollgate::{EffectKind, Ground, Policy, Request};

use crate::home::{FENCED, Home};

#[test]
fn each_kind_of_request_is_judged() {
    let home = Home::new(FENCED);
    let argv = |words: &[&str]| Request::Argv(words.iter().map(ToString::to_string).collect());
    for (request, decision) in [
        (argv(&["echo", "$(rm x)", ">", "f"]), Allow),
        (argv(&["bash", "-lc", "git push -f"]), Deny),
        (argv(&["cat", ".env"]), Deny),
        (Request::List(".".into()), Allow),
        (Request::List("secrets".into()), Deny),
        (Request::search(".", None), Deny),
        (Request::search(".", Some("**/*.rs")), Allow),
        (Request::search(".", Some("*.rs *.txt")), Deny),
        (Request::Create("src/new.rs".into()), Allow),
        (Request::Create("~/x".into()), Ask),
        (Request::rename("notes.txt", "docs/notes.txt"), Allow),
        (Request::rename("notes.txt", "secrets/notes.txt"), Deny),
        (Request::rename(".", "../elsewhere"), Deny),
        (Request::Delete("notes.txt".into()), Ask),
        (Request::Fetch(format!("file://{}/.ssh/config", home.path.display())), Deny),
    ] {
        let verdict = home.decide("accept_edits", &request);
        assert_eq!(verdict.decision(), decision, "{request:?}: {verdict:?}");
    }
}

#[test]
fn a_verdict_holds_each_effect_and_what_decided() {
    let verdict = Home::new(FENCED).decide("default", &Request::command("sort .env > out"));
    let rulings: Vec<_> = verdict
        .rulings()
        .map(|ruling| (ruling.effect().unwrap(), ruling.span().range(), ruling.decision()))
        .collect();
    assert_eq!(rulings, [(EffectKind::Write, 12..15, Ask), (EffectKind::Read, 5..9, Deny)]);
    let deciding = verdict.deciding().unwrap();
    let rule = deciding.rule().unwrap();
    assert_eq!(
        (deciding.ground(), rule.file(), rule.line(), rule.because()),
        (Ground::Rule, "policy", 2, Some("credentials"))
    );
    assert!(
        verdict.reason().starts_with("`.env` reads /")
            && verdict.reason().ends_with("that is fenced: credentials (policy:2)")
    );
}

#[test]
fn otherwise_decides_only_when_nothing_else_asks() {
    let home = Home::new(FENCED);
    let ground = |command| home.decide("default", &Request::command(command)).deciding().unwrap().ground();
    assert_eq!(
        [ground("touch x"), ground("touch x; $CMD"), ground("touch x; cat $F")],
        [Ground::Otherwise, Ground::Opaque, Ground::Maybe]
    );
}

#[test]
fn a_reason_is_one_printable_line() {
    let reason = Home::new("").decide("plan", &Request::command("touch 'a\n\u{1b}[2J\u{202e}'")).reason();
    assert!(reason.contains(r"a\n\u{1b}[2J\u{202e}") && reason.is_ascii(), "{reason}");
}

#[test]
fn a_policy_can_be_shared_between_threads() {
    let (policy, home) = (Policy::builder().starter().build().unwrap(), Home::new(""));
    let decide = || policy.decide(&Request::command("cat ~/.ssh/config"), &home.context).decision();
    std::thread::scope(|scope| {
        assert_eq!(
            [scope.spawn(decide), scope.spawn(decide)].map(|thread| thread.join().unwrap()),
            [Deny, Deny]
        )
    });
}

#[test]
fn a_fault_at_the_end_of_a_line_quotes_no_empty_word() {
    let reason = Home::new("").decide("default", &Request::command("if")).reason();
    assert!(reason.starts_with("the request cannot be read"), "{reason}");
}
