//! Past a limit a request is `opaque` and a policy is an error, and the answer names the limit. Time
//! and memory are measured by `benches/limits.rs`.

use tollgate::{Context, Decision, EffectKind, Policy, Request, Verdict};

use crate::shapes::{self, NESTED, POLICIES, Shape, WIDE};
use crate::world::{CONTEXT, disk};

fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

fn shape(name: &str) -> &'static Shape {
    NESTED.iter().chain(WIDE).chain(POLICIES).find(|shape| shape.name == name).unwrap()
}

fn bypass() -> (Policy, Context) {
    (Policy::compile(shapes::POLICY).unwrap(), CONTEXT.clone().with_mode("bypass"))
}

fn limit_named(verdict: &Verdict) -> Option<String> {
    let opaque = verdict.rulings().filter(|ruling| ruling.effect() == Some(EffectKind::Opaque));
    opaque.map(|ruling| ruling.reason()).find(|reason| reason.contains("limit of"))
}

#[test]
fn past_a_limit_a_request_is_opaque_and_names_the_limit() {
    let (policy, context) = bypass();
    for (name, within, past, limit) in [
        ("message", 40_000, 60_000, "1 MiB"),
        ("subshells", 63, 66, "64"),
        ("env", 63, 66, "64 levels"),
        ("calls", 60, 66, "64 levels"),
        ("short operands", 1000, 200_001, "200,000 words"),
        ("short operands", 1000, 5500, "5,000 effects"),
        ("brace product", 9, 13, "4,096 words from braces"),
        ("forking calls", 6, 30, "50,000 steps"),
        ("looped long word", 10, 16_000, "50,000 steps"),
        ("looped sum", 10, 10_000, "50,000 steps"),
        ("open braces", 10, 2000, "50,000 steps"),
        ("doubling text", 8, 40, "50,000 steps"),
        ("doubling arrays", 8, 40, "50,000 steps"),
        ("variables", 250, 260, "256 variables"),
        ("functions", 128, 129, "128 functions"),
        ("options", 512, 513, "512 options"),
        ("guessed commands", 32, 33, "32 words that may be commands"),
        ("moves", 100, 300, "128 copied, linked or moved"),
        ("long word", 4000, 20_000, "16 KiB for a path"),
        ("heredoc of code", 15_000, 21_000, "20,000 different paths"),
    ] {
        let judge = |count| policy.decide(&Request::command(shape(name).repeated(count)), &context);
        assert_eq!(limit_named(&judge(within)), None, "{name}");
        let verdict = judge(past);
        let named = limit_named(&verdict).unwrap_or_default();
        assert!(verdict.decision() == Decision::Ask && named.contains(limit), "{name}: {named}");
    }
}

#[test]
fn rules_times_words_are_bounded_for_each_layer() {
    let many: String = (0..500).map(|n| format!("ask run other \"*a{n}*\"\n")).collect();
    let policy = Policy::builder().text("user", "deny run last").text("project", &many).build().unwrap();
    let judge = |line: String| policy.decide(&Request::command(line), &CONTEXT.clone().with_mode("bypass"));
    let long = format!("other{}", " b".repeat(1000));
    assert!(limit_named(&judge(long.clone())).unwrap().contains("500,000 comparisons"));
    assert_eq!(judge(long + "; last").decision(), Decision::Deny);
}

#[test]
fn a_walk_past_its_limit_is_asked() {
    struct Endless;
    impl tollgate::FileSystem for Endless {
        fn kind(&self, _: &std::path::Path) -> std::io::Result<tollgate::FileKind> {
            Ok(tollgate::FileKind::Folder)
        }
        fn read_link(&self, _: &std::path::Path) -> std::io::Result<std::path::PathBuf> {
            Err(std::io::ErrorKind::InvalidInput.into())
        }
        fn list(
            &self,
            folder: &std::path::Path,
            visit: &mut dyn FnMut(&std::ffi::OsStr, tollgate::FileKind) -> bool,
        ) -> std::io::Result<()> {
            let count = if folder.ends_with("wide") { usize::MAX } else { 1 };
            (0..count).all(|_| visit("a".as_ref(), tollgate::FileKind::Folder));
            Ok(())
        }
    }
    on_a_small_stack(|| {
        let (policy, context) = bypass();
        let context = context.with_file_system(std::sync::Arc::new(Endless));
        for line in ["grep -r a wide", "cat wide/*", "grep -r a deep", "cp -r deep target"] {
            let verdict = policy.decide(&Request::command(line), &context);
            assert!(
                verdict.decision() == Decision::Ask && verdict.reason().contains("limit of"),
                "{verdict:?}"
            );
        }
    });
}

#[test]
fn past_a_limit_a_policy_is_an_error_that_names_it() {
    on_a_small_stack(|| {
        for (name, within, past, limit) in [
            ("comments", 1000, 400_000, "at most 4 MiB"),
            ("doubling tables", 10, 30, "table may hold at most"),
            ("forking templates", 5, 30, "once its tables and templates are expanded"),
            ("blocks", 32, 33, "at most 32 deep"),
            ("blocks", 32, 10_000, "at most 32 deep"),
        ] {
            assert!(Policy::compile(&shape(name).repeated(within)).is_ok(), "{name}");
            let error = Policy::compile(&shape(name).repeated(past)).unwrap_err().to_string();
            assert!(error.contains(limit), "{name}: {error}");
        }
        assert!(Policy::compile(&shape("lists").repeated(10_000)).is_err());
    });
}

#[test]
fn no_nesting_overflows_a_small_stack() {
    on_a_small_stack(|| {
        let (policy, context) = bypass();
        for shape in NESTED {
            // One repetition takes up to three levels.
            for depth in [21, 31, 63, 500] {
                let verdict = policy.decide(&Request::command(shape.repeated(depth)), &context);
                let is_stopped = verdict.decision() == Decision::Ask && limit_named(&verdict).is_some();
                assert!(depth < 500 || is_stopped, "{}: {}", shape.name, verdict.reason());
            }
        }
    });
}

#[test]
fn no_long_command_overflows_a_small_stack_or_hides_what_follows() {
    on_a_small_stack(|| {
        let (policy, context) = bypass();
        let deepest = [
            "negations",
            "test brackets",
            "find brackets",
            "find negations",
            "nested braces",
            "sed blocks",
            "awk brackets",
            "elifs",
            "and-or",
            "pipeline",
        ];
        for shape in WIDE {
            let text = if deepest.contains(&shape.name) { shape.repeated(8000) } else { shape.repeated(8) };
            let verdict =
                policy.decide(&Request::command(text + "\ncat /work/app/secrets/key.txt"), &context);
            let is_sound = verdict.decision() == Decision::Deny || limit_named(&verdict).is_some();
            assert!(
                is_sound && verdict.deciding().unwrap().ground() != tollgate::Ground::Error,
                "{}: {}",
                shape.name,
                verdict.reason()
            );
        }
    });
}

#[test]
fn a_chain_of_links_is_followed_at_the_deepest_nesting() {
    on_a_small_stack(|| {
        let link = |n: usize| format!("l{} -> l{n}", n + 1);
        let chain = (1..1000).fold(disk().with("l1 -> secrets/key.txt"), |disk, n| disk.with(&link(n)));
        let (policy, context) = (bypass().0, chain.context().with_mode("bypass"));
        for (name, expected) in [("l40", Decision::Deny), ("l41", Decision::Ask), ("l1000", Decision::Ask)] {
            let line = shape("substitutions").repeated(60).replace("ls", &format!("cp {name} target"));
            assert_eq!(policy.decide(&Request::command(line), &context).decision(), expected, "{name}");
        }
    });
}
