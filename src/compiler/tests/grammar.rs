use proptest::prelude::*;

use super::{assert_errors, compiled, error, shown_patterns};
use crate::compiler::{Source, Trust, compile};
use crate::model::encoding::{self, LITERAL_STAR};
use crate::model::policy_word::{bare_or_quoted, quoted};

fn places(text: &str) -> Vec<String> {
    error(text).lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn a_fault_costs_only_its_line_and_that_line_s_block() {
    let nested = "command a {\n flga\n command b {\n  flag -x {\n   dose\n   does\n  }\n  use\n }\n}\nalow";
    assert_eq!(places(nested), ["p:2:2:", "p:5:4:", "p:6:4:", "p:8:3:", "p:11:1:"]);
    assert_eq!(places("comand a {\n flag -x\n}\nalow"), ["p:1:1:", "p:4:1:"]);
    assert_eq!(places("mode a {\n alow\n} b\nalow"), ["p:2:2:", "p:3:3:", "p:4:1:"]);
}

#[test]
fn a_missing_part_is_named() {
    assert_errors(&[
        ("import", "expected a file after this"),
        ("table A [a]", "expected `=`"),
        ("table A a b", "p:1:9: expected `=`, found `a`"),
        ("table A=", "expected a list after this"),
        ("fence ./a,", "expected a path after this"),
        ("deny exec because", "expected a reason in quotes after this"),
        ("extend comand a", "expected `command`, found `comand` (did you mean `command`?)"),
        ("mode a { read }", "expected `only` after this"),
        ("expect", "expected an outcome after this (use one of: allow, ask, deny, does)"),
        ("command a { runs x with }", "expected what the command runs with after this"),
        ("command a { does exec when }", "expected a condition after this"),
        ("command a { does exec when x near y }", "expected `exists` or `holds` after this"),
        ("command a { keeps x ignoring }", "expected `case` after this"),
    ]);
}

#[test]
fn only_the_closed_list_of_keywords_cannot_name_a_slot() {
    let grammar = include_str!("../../../grammar/policy.pest");
    let mut keywords: Vec<_> = grammar
        .split('"')
        .filter(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
        .collect();
    keywords.sort_unstable();
    keywords.dedup();
    keywords.retain(|name| {
        let clauses = ["does read", "does network", "keeps", "skips", "means", "runs", "does exec when"];
        let clauses = clauses.map(|clause| format!("{clause} {name}")).join("\n");
        let text = format!("command a {{\noperands <{name}>\n{clauses}\n}}");
        compile(vec![Source::new("p", text)], &[], Trust::Full).is_err()
    });
    assert_eq!(
        keywords.join(" "),
        "ambient and as beneath cancels depth does elsewhere enters except follows ignoring implies inside into \
         is joins keeps link matching means mentions names onto or piped prints prunes replacing runs scans \
         shell skips split stdin stops subcommand tree under unless when with"
    );
}

#[test]
fn faults_in_nested_blocks_are_not_parsed_again_at_each_level() {
    let open = "command a {\n".repeat(32);
    assert_errors(&[
        (&open, "p:1:11: this `{` is not closed"),
        (&format!("{open}command a {{}}"), "p:33:11: blocks may be nested at most 32 deep"),
    ]);
    assert_eq!(places(&(open + &"} x\n".repeat(32))).len(), 32);
}

#[test]
fn the_words_of_a_layer_s_files_count_together() {
    let file = |lines| Source::new("p", "#\n".repeat(lines));
    assert!(compile(vec![file(20_000), file(17_500)], &[], Trust::Full).is_ok());
    let error = compile(vec![file(20_000), file(17_501)], &[], Trust::Full).unwrap_err();
    assert!(error.to_string().contains("at most 150000 words as it is written"), "{error}");
}

#[test]
fn a_rule_s_text_is_kept_on_one_line() {
    let rules = compiled("deny  tool [ a , # it's\n\t'b  #' ],\n c because \"x , y\"").data.rules;
    assert_eq!(rules[0].text, "deny tool [a, 'b  #'], c");
}

fn any_word() -> impl Strategy<Value = String> {
    let keywords = ["except", "because", "when", "unless", "When", "UNLESS", "//", "", "=", "run"];
    let character = any::<char>().prop_map(|c| if encoding::is_hole(c) { LITERAL_STAR } else { c });
    prop_oneof![
        prop::sample::select(keywords.to_vec()).prop_map(str::to_owned),
        "[a/=.@ -~]{0,4}",
        prop::collection::vec(character, 0..8).prop_map(String::from_iter),
    ]
}

proptest! {
    #[test]
    fn a_quoted_word_compiles_to_itself(word in any_word()) {
        let (always, if_needed) = (quoted(&word), bare_or_quoted(&word));
        let policy = compiled(&format!("table A = [{always}]\ntable B = {if_needed}"));
        for table in &policy.data.tables {
            prop_assert_eq!(&table.words, std::slice::from_ref(&word));
        }
        let policy = compiled(&format!("deny run x {if_needed} {always}"));
        let shown = word.replace(LITERAL_STAR, "\\*");
        prop_assert_eq!(shown_patterns(&policy), format!("raw:x <{shown}> <{shown}>"));
    }
}
