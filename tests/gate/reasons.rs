//! What an allow says of itself.

use tollgate::Policy;

use crate::scratch::{Scratch, run};

#[test]
fn an_allow_names_its_gravest_effect() {
    let (scratch, policy) =
        (Scratch::new(), Policy::compile("allow run cat\nallow env CI\nallow destroy").unwrap());
    for (mode, command, named) in [
        ("yolo", "git reset --soft HEAD~5", "changes a repository"),
        ("bypass", "git reset --soft HEAD~5", "changes a repository"),
        ("bypass", "git reset --hard HEAD~5", "discards all uncommitted work"),
        ("bypass", "cat a; touch b; rm c; ./d", "deletes"),
        ("bypass", "CI=1 cargo test", "runs code"),
        ("yolo", "curl https://a.example -o b", "writes"),
        ("yolo", "curl -d @a https://a.example", "reaches a.example"),
        ("yolo", "touch a; gh auth token", "prints credentials"),
        ("plan", "ls src; cat a", "reads"),
    ] {
        let verdict = policy.decide(&run(command), &scratch.context().with_mode(mode));
        assert_eq!(verdict.decision(), tollgate::Decision::Allow, "{command}");
        assert!(verdict.reason().contains(named), "{command} in {mode}: {}", verdict.reason());
    }
}
