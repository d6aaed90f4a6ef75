use bumpalo::Bump;

use super::{fails, printed};
use crate::bash::error::{TOO_DEEP, TOO_LONG, TOO_MANY, TOO_MANY_READINGS};
use crate::bash::{MAX_NESTING, parse};

fn nested(open: &str, close: &str, depth: usize) -> String {
    format!("{}a{}", open.repeat(depth), close.repeat(depth))
}

fn error_of(text: &str, depth: usize) -> Option<&'static str> {
    parse(text, &Bump::new(), depth).err().map(|error| error.message)
}

#[test]
fn size_and_nul() {
    assert_eq!(error_of(&"a".repeat(1 << 20), 0), None);
    fails(&"a".repeat((1 << 20) + 1), TOO_LONG);
    fails("a\0b", "the command holds a NUL byte");
}

#[test]
fn words_and_parts() {
    assert_eq!(error_of(&"a ".repeat(100_000), 0), None);
    fails(&"a ".repeat(100_001), TOO_MANY);
    fails(&format!("`{}`", "$a".repeat(200_001)), TOO_MANY);
}

#[test]
fn every_construct_nests_to_the_limit_in_half_of_a_threads_stack() {
    let check = || {
        for (open, close) in [
            ("( ", " )"),
            ("{ ", "; }"),
            ("f() { ", "; }"),
            ("if ", "; then b; fi"),
            ("for a in b; do ", "; done"),
            ("case a in a) ", ";; esac"),
            ("a=\"$(", ")\""),
            ("a >\"$(", ")\""),
            ("{ a; } >&\"$(", ")\""),
            ("<( ", ")"),
            ("\"${a:-", "}\""),
            ("${a/", "}"),
            ("${a[", "]}"),
            ("$((", "))"),
            ("$[", "]"),
        ] {
            let own_depth = usize::from(open.starts_with("{ a; }"));
            assert_eq!(error_of(&nested(open, close, MAX_NESTING - own_depth), 0), None, "{open}");
            assert_eq!(error_of(&nested(open, close, MAX_NESTING + 1), 0), Some(TOO_DEEP), "{open}");
        }
        for open in ["[[ ( ( $(", "a=($(", "coproc $(", "a[$("] {
            assert_eq!(error_of(&open.repeat(1000), 0), Some(TOO_DEEP), "{open}");
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn nesting_already_used_counts() {
    assert_eq!(error_of("a", MAX_NESTING), None);
    assert_eq!(error_of("`a`", MAX_NESTING), Some(TOO_DEEP));
    assert_eq!(error_of("a", MAX_NESTING + 1), Some(TOO_DEEP));
}

#[test]
fn long_chains_are_not_nesting() {
    for link in ["a && ", "a | ", "! "] {
        assert_eq!(error_of(&format!("{}a", link.repeat(10_000)), 0), None, "{link}");
    }
    assert_eq!(error_of(&format!("if a; then b; {}fi", "elif a; then b; ".repeat(10_000)), 0), None);
}

#[test]
fn second_readings_are_bounded() {
    assert!(printed(&nested("$((", ") )", 3)).is_ok());
    fails(&("a <<E\n$(".repeat(30) + &"\n".repeat(10_000)), TOO_MANY_READINGS);
    for (open, close) in [("$((", ") )"), ("a[$(", ")]"), ("coproc $(", ")")] {
        fails(&nested(open, close, 30), TOO_MANY_READINGS);
    }
}
