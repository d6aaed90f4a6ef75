use super::{assert_errors, compiled};
use crate::compiler::problem::Report;
use crate::compiler::syntax;
use crate::model::encoding::LITERAL_STAR;

fn parsed(text: &str) -> syntax::File {
    let mut report = Report::default();
    let file = syntax::parse(text, 0, &mut report);
    assert!(report.is_clean(), "{report:?}");
    file
}

#[test]
fn layout_means_nothing() {
    let clean = parsed("table A = [a, b]\nmode m {\n    deny run x \"y\"\n}\n");
    let untidy =
        "\u{FEFF}# one\r\n\r\ntable\tA = [ # two\r\n a\r\n , b,\r\n]\r\nmode m {deny run x 'y'}  # three";
    assert_eq!(clean.statements, parsed(untidy).statements);
    let comments: Vec<_> = parsed(untidy).comments.iter().map(|span| untidy[span.range()].trim()).collect();
    assert_eq!(comments, ["# one", "# two", "# three"]);
    assert_ne!(clean.statements, parsed("table A = [a, c]\nmode m {\n    deny run x \"y\"\n}\n").statements);
}

#[test]
fn quotes_have_escapes_unless_they_are_raw() {
    let words = compiled(r#"table A = ["\\\"\n\t\r\u{e9}", '\n"', "\*", "", a"b c", é日本, '#{']"#)
        .data
        .tables
        .remove(0)
        .words;
    assert_eq!(words, ["\\\"\n\t\ré", "\\n\"", &LITERAL_STAR.to_string(), "", "ab c", "é日本", "#{"]);
}

#[test]
fn what_an_editor_did_is_named() {
    assert_errors(&[
        ("fence “./a”", "p:1:7: a curly quote (U+201C)"),
        ("fence \"./a”", "a curly quote does not close it"),
        ("deny\u{A0}exec", "a non-breaking space"),
        ("deny\u{3000}exec", "an unusual space"),
        ("deny run x –force", "a typographic dash"),
        ("deny run su\u{200B}do", "an invisible character"),
        ("deny run su\u{E0041}do", "an invisible character (U+E0041)"),
        ("deny run su\u{180E}do", "an invisible character (U+180E)"),
        ("Deny exec", "keywords are in lower case, and `Deny` is not (write `deny`)"),
        ("deny Run sudo", "write `run`"),
        ("deny run sudo Because \"x\"", "write `because`"),
        ("deny network Except x", "write `except`"),
        ("mode a Extends plan { }", "write `extends`"),
        ("# all\rdeny exec\r", "a carriage return without a line feed"),
        ("deny exec # \0", "the control character U+0000"),
    ]);
}

#[test]
fn faulty_tokens() {
    assert_errors(&[
        (r#"deny tool "a\qb""#, r"p:1:13: unknown escape `\q`"),
        (r#"deny tool "\u{d800}""#, "unknown escape"),
        (r#"deny tool "\u{10000B}""#, "from U+100000 up"),
        ("deny tool '\u{100000}'", "from U+100000 up"),
        (r#"deny tool "a\""#, "this quote is not closed"),
        ("deny tool 'a", "this quote is not closed"),
        ("deny tool [a b]", "p:1:12: expected `,` or `]`"),
        ("deny tool [a", "expected `,` or `]`"),
        ("deny tool a]", "it closes nothing"),
        ("mode a {\n deny exec", "p:1:8: this `{` is not closed"),
        ("}", "this `}` closes nothing"),
        ("deny run curl | sh", "unexpected `|`"),
        ("deny run sudo // never", "does not start a comment"),
        ("deny run a#b", "a `#` touches this word"),
        ("fence $HOME/.ssh", "the home folder is `~/`"),
        ("deny run x --env=[a, b]", "cannot be part of a word"),
        ("import a b", "expected the end of the line, found `b`"),
    ]);
}
