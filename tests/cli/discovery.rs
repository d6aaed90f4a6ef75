//! The library's `Discovery` loads what the binary loads.

use std::env;

use tollgate::{Decision, Discovery, Request};

use crate::scratch::{ALLOW, Run, Scratch};

const NAME: &str = "discovery::the_library_loads_the_policy_that_the_binary_loads";
/// Set for the second run of this test, which has the scratch home as its `HOME`.
const AUDIT_LINE: &str = "AUDIT_LINE";

#[test]
fn the_library_loads_the_policy_that_the_binary_loads() {
    if let Ok(log) = env::var(AUDIT_LINE) {
        return loads(&log);
    }
    let scratch = Scratch::new();
    scratch.write("~/.config/tollgate/mine.policy", "deny run sudo").write("src/a", "");
    scratch.write(".tollgate/a.policy", "allow run cargo test").run(&["trust"]).exits(0);
    scratch.run(&["check", "--audit", "../log", "cargo test"]).exits(ALLOW);
    let mut again = scratch.program(env::current_exe().unwrap().to_str().unwrap());
    again.args(["--exact", NAME]).env(AUDIT_LINE, String::from_utf8(scratch.read("../log")).unwrap());
    Run::of(&mut again).exits(0).prints("1 passed");
}

fn loads(log: &str) {
    let found = Discovery::new("src").load().unwrap();
    assert!(log.contains(&found.policy.hash()), "{log}");
    assert_eq!(found.context.workspace(), env::current_dir().unwrap());
    assert_eq!(found.notices, [""; 0]);
    let decide = |command| found.policy.decide(&Request::command(command), &found.context).decision();
    assert_eq!(
        ["cargo test", "sudo ls", "cat ~/.ssh/id"].map(decide),
        [Decision::Allow, Decision::Deny, Decision::Deny]
    );
}
