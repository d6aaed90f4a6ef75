//! The policy compiler: an error names its place and is safe to print, a policy never loosens the
//! layer before it, and the way that a file is saved means nothing.
#![no_main]

use std::sync::LazyLock;

use tollgate::{Context, Decision, Policy, PolicyError, Request};
use tollgate_fuzz::{assert_printable, context, fingerprint};

const EARLIER: &str = "fence \"./secrets\"\ndeny run git push --force\nask network\n";

static BYPASS: LazyLock<Context> = LazyLock::new(|| context("bypass"));
static PLAN: LazyLock<Context> = LazyLock::new(|| context("plan"));

fn compile(text: &str) -> Result<Policy, PolicyError> {
    Policy::builder().text("earlier", EARLIER).text("fuzzed", text).build()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let policy = match compile(text) {
        Ok(policy) => policy,
        Err(error) => {
            let message = error.to_string();
            assert_printable(&message);
            return assert!(message.starts_with("fuzzed:"), "no place in {message:?}");
        }
    };
    for (command, context, loosest) in [
        ("cat secrets/key", &BYPASS, Decision::Deny),
        ("git push -f", &BYPASS, Decision::Deny),
        ("curl example.org", &BYPASS, Decision::Ask),
        ("$CMD", &BYPASS, Decision::Ask),
        ("touch x", &PLAN, Decision::Deny),
    ] {
        let verdict = policy.decide(&Request::command(command), context);
        assert!(verdict.decision() >= loosest, "{command}: {verdict:?}");
    }
    if !text.contains(['\r', '\u{feff}']) {
        let saved = compile(&format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
        assert_eq!(fingerprint(&saved.expect("it compiles with CRLF and a mark")), fingerprint(&policy));
    }
});
