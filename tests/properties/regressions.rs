//! Cases that the properties rarely meet by chance.

use tollgate::Decision::{self, Ask, Deny};
use tollgate::{Policy, Request};

use crate::world::CONTEXT;

fn decide(layers: &[&str], mode: &str, line: &str) -> Decision {
    let policy = layers.iter().fold(Policy::builder(), |builder, text| builder.text("layer", text));
    policy.build().unwrap().decide(&Request::command(line), &CONTEXT.clone().with_mode(mode)).decision()
}

#[test]
fn a_restriction_does_not_soften_otherwise_deny() {
    let locked = "mode locked { otherwise deny }";
    assert_eq!(decide(&[&format!("{locked}\nfence ./secrets")], "locked", "cat \"$X\""), Deny);
    assert_eq!(
        decide(&[&format!("{locked}\nfence ./secrets\nallow read\nallow reveal")], "locked", "cat \"$X\""),
        Ask
    );
    assert_eq!(decide(&[locked, "ask exec"], "locked", "other"), Deny);
    assert_eq!(decide(&[&format!("{locked}\nask exec")], "locked", "other"), Ask);
}

#[test]
fn a_later_rule_does_not_hide_the_rest_of_a_line() {
    let line = format!("other{}; cat secrets/key.txt", " a".repeat(40));
    assert_eq!(decide(&["fence ./secrets", "ask run \"*\""], "bypass", &line), Deny);
}

#[test]
fn two_later_specs_do_not_hide_a_command_together() {
    let layers =
        ["deny run inner", "command middle { operands <text>... }", "command outer { operands <text>... }"];
    assert_eq!(decide(&layers, "bypass", "outer middle inner"), Ask);
    let layers = ["deny exec", "command inner", "extend command timeout { option --extra <text> <pattern> }"];
    assert_eq!(decide(&layers, "bypass", "timeout --extra 1 inner"), Deny);
}

#[test]
fn a_suffix_is_found_after_any_number_of_dots() {
    let (policy, dots) = ("deny network \"*.example.com\"\nfence \"**/*.pem\"", "a.".repeat(200));
    assert_eq!(decide(&[policy], "bypass", &format!("curl https://{dots}example.com")), Deny);
    assert_eq!(decide(&[policy], "bypass", &format!("cat {dots}pem")), Deny);
}

#[test]
fn no_way_round_a_fence_is_left_open() {
    for line in [
        "for f in; do cat secrets/key.txt; done",
        "mkdir missing; cat missing/../secr*/key.txt",
        "mkdir missing; cat m*/../secr*/key.txt",
        "cat /mnt/store/keys/a.key",
    ] {
        assert_eq!(decide(&["fence ./secrets, ./data/*/keys"], "bypass", line), Deny, "{line}");
    }
}
