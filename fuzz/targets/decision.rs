//! The whole decision: a verdict is well formed, modes keep their order, rules only tighten, and no
//! text makes a write to a fenced path before or after it pass.
#![no_main]

use std::sync::LazyLock;

use tollgate::{Context, Decision, Ground, Policy, Request, Verdict};
use tollgate_fuzz::{assert_printable, context};

const RULES: &str = "fence \"./secrets\", \"**/.env\"\ndeny run git push --force\nask run npm publish\n";

static BARE: LazyLock<Policy> = LazyLock::new(|| Policy::builder().build().unwrap());
static FENCED: LazyLock<Policy> =
    LazyLock::new(|| Policy::builder().starter().text("rules", RULES).build().unwrap());
static LOOSEST_FIRST: LazyLock<[Context; 3]> = LazyLock::new(|| ["bypass", "default", "plan"].map(context));

fn decide(policy: &Policy, line: &str, context: &Context) -> Decision {
    let verdict = policy.decide(&Request::command(line), context);
    assert_well_formed(&verdict, line);
    verdict.decision()
}

fn assert_well_formed(verdict: &Verdict, line: &str) {
    assert_printable(&verdict.reason());
    let strictest = verdict.rulings().map(|ruling| ruling.decision()).max();
    assert_eq!(verdict.decision(), strictest.unwrap_or(Decision::Allow));
    for ruling in verdict.rulings() {
        assert_ne!(ruling.ground(), Ground::Error, "{verdict:?}");
        assert!(line.get(ruling.span().range()).is_some(), "{:?} is outside the line", ruling.span());
    }
}

libfuzzer_sys::fuzz_target!(|line: &str| {
    let [bypass, ..] = &*LOOSEST_FIRST;
    let decisions = LOOSEST_FIRST.each_ref().map(|context| decide(&FENCED, line, context));
    assert!(decisions.is_sorted() && decisions[2] != Decision::Ask, "bypass, default, plan: {decisions:?}");
    assert!(decide(&BARE, line, bypass) <= decisions[0], "rules loosened it");
    if decisions[0] == Decision::Allow {
        let write = ": >/work/app/secrets/key";
        assert_ne!(decide(&FENCED, &format!("{write}\n{line}"), bypass), Decision::Allow);
        // An open heredoc takes what follows as text.
        if !line.replace("\\\n", "").contains("<<") {
            assert_ne!(decide(&FENCED, &format!("{line}\n\n{write}"), bypass), Decision::Allow);
        }
    }
});
