use miette::Diagnostic;
use proptest::prelude::*;

use super::{earlier, error};
use crate::compiler::{CompileError, Source, Trust, compile};

fn failure(name: &str, text: &str) -> CompileError {
    compile(vec![Source::new(name, text)], &[], Trust::Full).unwrap_err()
}

/// What the first fault underlines.
fn marked_text(error: &CompileError) -> Vec<u8> {
    let fault = error.related().unwrap().next().unwrap();
    let label = fault.labels().unwrap().next().unwrap();
    fault.source_code().unwrap().read_span(label.inner(), 0, 0).unwrap().data().to_vec()
}

#[test]
fn one_run_finds_faults_of_every_kind_in_order() {
    let found = error("fence x\ndeny tool \"a\nmode m {\n  alow exec\n  deny tool $T\n}\ndeny run git psuh");
    let places: Vec<_> = found.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(places, ["p:1:7:", "p:2:11:", "p:4:3:", "p:5:13:", "p:7:14:"]);
}

#[test]
fn the_uses_of_a_faulty_definition_are_not_reported() {
    assert_eq!(error("table T = [a b]\ndeny tool $T\nmode m\nexpect deny \"x\" in m").lines().count(), 2);
}

#[test]
fn a_fault_has_marked_text_and_help() {
    fn is_shareable(_: &(impl Send + Sync + std::error::Error)) {}
    let error = failure("p", "deny exec\ndeny wirte");
    is_shareable(&error);
    let fault = error.related().unwrap().next().unwrap();
    assert_eq!(marked_text(&error), b"wirte");
    assert_eq!(fault.help().unwrap().to_string(), "did you mean `write`?");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let error = failure("a\nb", "fence \"\\u{1b}[2J\u{202E}\"");
    assert!(
        error.to_string().starts_with(r"a\nb:1:7: the path `\u{1b}[2J\u{202e}` has no anchor"),
        "{error}"
    );
    assert_eq!(marked_text(&error), br#""\u{1b}[2J???""#);
    assert_eq!(marked_text(&failure("p", "fence 'a\u{E0041}'")), b"'a????'");
}

#[test]
fn a_non_breaking_space_is_escaped_in_a_message_and_kept_in_the_marked_text() {
    let error = failure("p", "fence 'a\u{A0}b'");
    assert!(error.to_string().contains(r"`a\u{a0}b`"), "{error}");
    assert_eq!(marked_text(&error), "'a\u{A0}b'".as_bytes());
}

const PIECES: &str = "deny run git|allow run rm|ask write|fence|except|when|because|table T =|$T|mode m|extends|command a|\
    extend command git|template t|use t|flag|option|operands|does|read|tree|runs|shell|or|is|and|push|-f|--|*|./é|<f>|\
    <g>...|f|[|]|{|{|}|}|,|\"|'|\\|#|\n|\n|\n|\r\n";

proptest! {
    #[test]
    fn any_text_compiles_or_has_a_fault_with_a_place(
        pieces in prop::collection::vec(prop::sample::select(PIECES.split('|').collect::<Vec<_>>()), 0..16),
    ) {
        thread_local!(static EARLIER: crate::automaton::Layer = earlier());
        let source = Source::new("p", pieces.join(" "));
        if let Err(error) = EARLIER.with(|layer| compile(vec![source], &[layer], Trust::Full)) {
            let shown = error.to_string();
            prop_assert!(!shown.is_empty() && shown.lines().all(|line| line.starts_with("p:")), "{shown}");
            prop_assert!(!shown.contains("faulty definition"), "{shown}");
        }
    }
}
