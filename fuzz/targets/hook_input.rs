//! What agents send: no message panics a hook or the app server's decoder, a denied request always gets
//! a denial, and each question from the server is answered once.
#![no_main]

use std::sync::LazyLock;

use serde_json::Value;
use tollgate::codex::{Decoder, Event};
use tollgate::unstable::hook_reply;
use tollgate::{Context, Decision, Policy};
use tollgate_fuzz::context;

static POLICY: LazyLock<Policy> =
    LazyLock::new(|| Policy::compile("fence \"./secrets\"\nask run git push").unwrap());
static BYPASS: LazyLock<Context> = LazyLock::new(|| context("bypass"));

fn try_hooks(mut message: Value) {
    // Gemini's adapter searches the working directory, so that is one which does not exist.
    if let Some(cwd) = message.get_mut("cwd") {
        *cwd = "/work/app".into();
    }
    for agent in ["claude", "codex", "gemini", "copilot", "qwen", "cursor", "opencode", "pi"] {
        let Ok((requests, reply)) = hook_reply(agent, &message, &POLICY, &BYPASS) else { continue };
        let strictest = requests.iter().map(|request| POLICY.decide(request, &BYPASS).decision()).max();
        let places = [
            "/hookSpecificOutput/permissionDecision",
            "/hookSpecificOutput/decision/behavior",
            "/decision",
            "/permissionDecision",
            "/permission",
        ];
        let said = places.iter().find_map(|place| reply.as_ref()?.pointer(place)?.as_str());
        // A plugin is told in so many words that the hook has no opinion.
        let said = said.filter(|decision| *decision != "none");
        let is_before_prompt = agent != "copilot" && message["hook_event_name"] == "PermissionRequest";
        match strictest {
            None if agent == "cursor" => assert_eq!(said, Some("allow")),
            Some(Decision::Allow) if agent == "copilot" => assert_eq!(said, None),
            None => assert_eq!(said, None),
            Some(Decision::Allow) => assert!(matches!(said, None | Some("allow"))),
            Some(Decision::Ask) if is_before_prompt => assert_eq!(said, None),
            Some(Decision::Ask) => assert!(matches!(said, Some("ask" | "deny"))),
            Some(Decision::Deny) => assert_eq!(said, Some("deny")),
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(message) = serde_json::from_slice(bytes) {
        try_hooks(message);
    }
    let mut decoder = Decoder::new();
    for line in bytes.split(|byte| *byte == b'\n') {
        if let Event::Approval(approval) = decoder.read_server(line) {
            assert!(!approval.requests().is_empty());
            let reply: Value = serde_json::from_str(&decoder.decline(&approval).unwrap()).unwrap();
            assert_eq!(reply["id"], *approval.id());
            assert_eq!(decoder.accept(&approval), None);
        }
    }
});
