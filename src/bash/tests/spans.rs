use bumpalo::Bump;
use proptest::prelude::*;

use super::print;
use crate::bash::{Command, CommandKind, List, Part, Word, parse};

fn first<'a>(list: List<'a>) -> Command<'a> {
    list[0].pipelines[0].commands[0]
}

fn words<'a>(command: Command<'a>) -> &'a [Word<'a>] {
    let CommandKind::Simple { words, .. } = command.kind else { panic!("not simple: {command:?}") };
    words
}

/// The text that the span of the command substituted in the second word covers.
fn substituted(text: &str) -> &str {
    let arena = Bump::new();
    let word = words(first(parse(text, &arena, 0).unwrap().list))[1];
    let [Part::Substitution { list, .. }] = word.parts else { panic!("no substitution: {word:?}") };
    &text[first(list).span.range()]
}

#[test]
fn spans_leave_out_blanks_and_comments() {
    let (text, arena) = (" é \"日本\"x 2> f # c", Bump::new());
    let command = first(parse(text, &arena, 0).unwrap().list);
    assert_eq!(&text[command.span.range()], "é \"日本\"x 2> f");
    assert_eq!(&text[words(command)[1].span.range()], "\"日本\"x");
    assert_eq!(&text[command.redirects[0].span.range()], "2> f");
}

#[test]
fn spans_in_substitutions_are_absolute() {
    assert_eq!(substituted("é $( a b; c)"), "a b");
    assert_eq!(substituted("é ` a b; c`"), "a b");
    assert_eq!(substituted("é `a \\$b; c`"), "a \\$b; c");
}

const PIECES: &[&str] = &[
    "a",
    "é",
    " ",
    "\n",
    "\\",
    "\\\n",
    "'",
    "\"",
    "`",
    "$",
    "$(",
    "${",
    "$((",
    "$'",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    "<<a",
    "<<-",
    "&",
    "|",
    ";",
    "#",
    "=",
    ":",
    "-",
    "/",
    "@",
    "!",
    "[[ ",
    " ]]",
    "case a in ",
    "coproc ",
];

proptest! {
    #![proptest_config(ProptestConfig::with_cases(5000))]

    #[test]
    fn any_text_gives_a_tree_or_an_error_within_it(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..12)) {
        let (text, arena) = (pieces.concat(), Bump::new());
        match parse(&text, &arena, 0) {
            Err(error) => prop_assert!(text.get(error.span.range()).is_some()),
            Ok(script) => {
                // Printing checks that no two bare parts touch.
                print::script(&script);
                let commands = script.list.iter().flat_map(|chain| chain.pipelines).flat_map(|p| p.commands);
                for span in commands.map(|command| command.span).chain(script.heredocs.iter().map(|body| body.span)) {
                    prop_assert!(text.get(span.range()).is_some());
                }
            }
        }
    }
}
