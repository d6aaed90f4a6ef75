use std::path::Path;

use super::{assert_errors, attempt, compiled, shown_patterns};
use crate::compiler::{Compiled, Trust};
use crate::model::Decision;

fn untrusted(text: &str) -> Compiled {
    attempt(text, Trust::Untrusted { folder: Path::new("/nowhere") }).unwrap()
}

#[test]
fn an_extension_has_every_spelling_and_the_earlier_style() {
    let programs =
        compiled("extend command grm { flag -z }\nextend command git { command stage { flag -z } }")
            .data
            .programs;
    let names: Vec<_> =
        programs[0].names.iter().map(|name| (name.word.as_str(), name.name.as_str())).collect();
    assert_eq!((names, programs[0].extends), (vec![("rm", "rm"), ("grm", "rm")], true));
    let edges: Vec<_> =
        programs[1].states[0].edges.iter().map(|e| (e.word.as_str(), e.name.as_str())).collect();
    assert_eq!(edges, [("add", "add"), ("stage", "add")]);
    assert!(programs[1].states[0].style.local && !programs[1].states[1].style.local);
}

#[test]
fn nothing_earlier_can_be_redefined() {
    assert_errors(&[
        ("command grm", "add what it lacks with `extend command grm"),
        ("extend command gti { }", "`gti` has no spec to extend (did you mean `git`?)"),
        ("extend command git g { }", "cannot make `g` a spelling of `git`"),
        ("extend command git { command push shove { flag -z } }", "cannot make `shove` a spelling of `push`"),
        ("extend command git { command push }", "already has the subcommand `push`"),
        ("extend command git { command push { flag -f } }", "already has the option `-f`"),
        ("extend command kubectl { command get { flag -n } }", "already has the option `-n`"),
        ("extend command cloud { command compute }", "already has the group `compute`"),
        ("extend command cloud { groups [create] }", "already has the subcommand `create`"),
        ("extend command rm { flag -z }\nextend command rm { flag -z }", "already has the option `-z`"),
        ("extend command rm { does query }", "cannot add a clause"),
        ("extend command rm { style open }", "cannot add a style"),
        ("extend command git { command log { operands <x> } }", "cannot add operands"),
        ("extend command rm { flag -z implies -f }", "unknown option `-f`"),
        ("extend command rm { flag -z does read file }", "unknown slot `file`"),
    ]);
}

#[test]
fn reopening_a_mode_only_tightens_it() {
    let data =
        compiled("mode acceptEdits {\n otherwise deny\n ask exec\n}\nmode accept_edits { never ask }").data;
    let [mode] = data.modes.as_slice() else { panic!() };
    assert_eq!(
        (mode.name.as_str(), mode.otherwise, mode.never_ask),
        ("accept_edits", Some(Decision::Deny), true)
    );
    assert_eq!((&mode.parent, data.rules[0].mode.as_deref()), (&None, Some("accept_edits")));
    assert_errors(&[
        ("mode plan { allow exec }", "an `allow` cannot be added: `plan` is a mode of an earlier layer"),
        ("mode default { otherwise allow }", "`otherwise ask` cannot be loosened"),
        ("mode stricter { otherwise ask }", "`otherwise deny` cannot be loosened"),
        ("mode plan extends default { }", "`extends` cannot be added"),
        ("mode plan p { }", "an alias cannot be added"),
    ]);
}

#[test]
fn an_untrusted_layer_keeps_only_what_tightens() {
    let compiled = untrusted(
        "fence $USED
        allow exec
        command mine
        extend command git { command sync }
        mode wild { deny query }
        mode plan extends default {
            allow write $UNUSED
            otherwise allow
            never ask
            ask read
        }
        table USED = [./a]
        table UNUSED = [./b]
        expect allow \"x\" in wild",
    );
    let data = &compiled.data;
    assert_eq!(compiled.left_out.iter().map(|origin| origin.line).collect::<Vec<_>>(), [2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(
        data.rules.iter().map(|rule| rule.text.as_str()).collect::<Vec<_>>(),
        ["fence $USED", "ask read"]
    );
    assert_eq!(data.tables.iter().map(|table| table.name.as_str()).collect::<Vec<_>>(), ["USED"]);
    let [plan] = data.modes.as_slice() else { panic!() };
    assert_eq!((plan.never_ask, plan.otherwise, &plan.parent), (true, None, &None));
    assert!(data.programs.is_empty() && compiled.expectations.is_empty());
}

#[test]
fn a_rule_still_restricts_when_its_spec_is_left_out() {
    let policy = "command mine m { command go }\nextend command git { command sync }\n\
        deny run m go\ndeny run git sync\ndeny run git push -f";
    assert_eq!(shown_patterns(&untrusted(policy)), "raw:mine <go>; raw:m <go>; raw:git <sync>; git push -f");
}
