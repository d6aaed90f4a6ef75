//! However a policy is spaced and commented, `fmt` keeps its meaning and gives one layout.

use proptest::prelude::*;
use proptest::sample::subsequence;
use tollgate::unstable::format;
use tollgate::{Context, Policy, Request};

/// Tokens stand between spaces, `;` ends a line, and `…` is some more words of a list.
const STATEMENTS: [&str; 9] = [
    "fence './a#1' , \"./b\" except [ './b/{' , './b/\"' ] because \"it's\\\"so\\\"\"",
    "table HOSTS = [ … a.org , '*.b.org' ] ; deny network except $HOSTS",
    "table NONE = [ ] ; table SOME = $NONE , [ … x ] ; allow tool $SOME",
    "ask tool … y , z",
    "deny run git push [ … main , 'release/*' ] except --dry-run",
    "deny run kubectl --context=\"prod\"'*' when [ change , exec ]",
    "mode m alias extends plan { allow run cargo [ test , build ] ; allow write './b' } ; mode n { }",
    "template t { flag -v } ; command x { use t ; command … y { option -o , -p <file> { does write file } } }",
    "expect allow \"ls\" in plan",
];

const COMMANDS: [&str; 9] = [
    "cat a#1",
    "cat b/{",
    "touch b/x",
    "curl https://c.org",
    "curl https://x.b.org",
    "git push origin main",
    "kubectl --context prod1 delete pod x",
    "cargo test",
    "x -v y -p b/x",
];

/// The tokens, with spacing and comments that `choices` pick wherever the language has room for them.
fn written(tokens: &str, choices: &[usize], with_comments: bool) -> String {
    let mut choices = choices.iter().cycle();
    let mut pick = |among: &[&'static str]| among[choices.next().unwrap() % among.len()];
    let comments = [" # a, 'b {\n", "\n\n#]\n", "\t#\n#é\n\n"];
    let extra = |most: usize| if with_comments { &comments[..most] } else { &[] };
    let (mut text, mut in_list, mut last) = (String::new(), false, ";");
    for token in tokens.split(' ') {
        text += if last == ";" || last == "{" || token == "}" {
            pick(&[&["", " ", "\n"][..if last == ";" { 2 } else { 3 }], extra(3)].concat())
        } else if in_list || last == "," {
            pick(&[&["", " ", "\n", "\n\n\t", " ", " "], extra(3)].concat())
        } else {
            pick(&[" ", "  ", "\t"])
        };
        match token {
            ";" => text += pick(&[&["\n", " \n"], extra(3)].concat()),
            "]" if last != "[" => text.extend([pick(&["", ","]), "]"]),
            _ => text += token,
        }
        (in_list, last) = ((in_list || token == "[") && token != "]", token);
    }
    text
}

fn tokens() -> impl Strategy<Value = String> {
    let words = proptest::collection::vec("w[a-zé]{0,20} , ", 0..25);
    (subsequence(&STATEMENTS, 1..=STATEMENTS.len()).prop_shuffle(), words).prop_map(|(statements, words)| {
        let numbered = words.iter().enumerate().map(|(place, word)| format!("n{place}{word}"));
        statements.join(" ; ").replace("… ", &numbered.collect::<String>())
    })
}

fn choices() -> impl Strategy<Value = Vec<usize>> {
    proptest::collection::vec(0..360_usize, 1..60)
}

fn decisions(text: &str) -> Vec<impl PartialEq + std::fmt::Debug + use<>> {
    let policy = Policy::compile(text).unwrap();
    let tools = ["x", "y", "z"].map(|name| Request::tool(name, serde_json::Value::Null));
    let mut decisions = Vec::new();
    for request in COMMANDS.map(Request::command).iter().chain(&tools) {
        for mode in ["default", "alias", "bypass"] {
            let context = Context::new("/w").with_home("/h").with_mode(mode).without_file_system();
            let verdict = policy.decide(request, &context);
            let because = verdict.deciding().and_then(|ruling| ruling.rule()?.because()).map(str::to_owned);
            decisions.push((verdict.decision(), because));
        }
    }
    decisions
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn meaning_and_comments_are_kept(tokens in tokens(), choices in choices()) {
        let before = written(&tokens, &choices, true);
        let after = format(&before).unwrap();
        prop_assert_eq!(decisions(&after), decisions(&before));
        let marks = |text: &str| text.replace([' ', '\t', '\n', ','], "");
        prop_assert_eq!(marks(&after), marks(&before));
        prop_assert_eq!(format(&after).unwrap(), after);
    }

    #[test]
    fn spacing_has_no_say_in_the_layout(tokens in tokens(), one in choices(), other in choices()) {
        let formatted = format(&written(&tokens, &one, false)).unwrap();
        prop_assert!(formatted.lines().all(|line| line.chars().count() <= 110 && !line.ends_with(' ')), "{formatted}");
        prop_assert_eq!(format(&written(&tokens, &other, false)).unwrap(), formatted);
    }

    #[test]
    fn damaged_text_is_refused_or_formatted(
        tokens in tokens(),
        choices in choices(),
        edits in proptest::collection::vec((any::<prop::sample::Index>(), "[]\\[{},#\"'\n =<>$\u{feff}]"), 1..3),
    ) {
        let mut marks: Vec<_> = written(&tokens, &choices, true).chars().map(String::from).collect();
        for (place, mark) in edits {
            *place.get_mut(&mut marks) = mark;
        }
        match format(&marks.concat()) {
            Ok(after) => prop_assert_eq!(format(&after).unwrap(), after),
            Err(refusal) => prop_assert!(!refusal.to_string().contains("bug"), "{refusal}"),
        }
    }
}
