use super::{assert_errors, compiled};
use crate::automaton::{Access, Subject};
use crate::compiler::{ExpectedRequest, Outcome};
use crate::model::{Decision, EffectKind};
use crate::paths::{Anchor, PathPattern};

fn names(rule: &str) -> Vec<String> {
    match compiled(rule).data.rules.remove(0).subject {
        Subject::Named { names, .. } => names,
        other => panic!("{other:?}"),
    }
}

#[test]
fn fences_and_guards_are_rules_on_paths() {
    let data = compiled("fence \"~/.ssh\", [./a, **/b] except ./a/c because \"keys\"\nguard /etc").data;
    let [fence, guard] = data.rules.as_slice() else { panic!() };
    let Subject::Paths { access: Access::Fence, paths, except, .. } = &fence.subject else { panic!() };
    let anchors: Vec<_> = paths.iter().map(|path| path.anchor).collect();
    assert_eq!(anchors, [Anchor::Home, Anchor::Workspace, Anchor::Anywhere]);
    assert_eq!(*except, PathPattern::parse("./a/c").unwrap());
    assert_eq!((fence.decision, fence.because.as_deref()), (Decision::Deny, Some("keys")));
    assert!(matches!(guard.subject, Subject::Paths { access: Access::Guard, .. }));
    assert_eq!((guard.decision, guard.origin.line), (Decision::Ask, 2));
}

#[test]
fn a_rule_keeps_its_text_on_one_line() {
    let text = "\n\ndeny   write \"./a  #b\", # first\n  [\n ./c,\n ./d\n ] because \"x\"  # last\n";
    let rule = compiled(text).data.rules.remove(0);
    assert_eq!((rule.text.as_str(), rule.origin.line), ("deny write \"./a  #b\", [./c, ./d]", 3));
    assert!(text[rule.origin.span.range()].ends_with("because \"x\""));
}

#[test]
fn hosts_are_normalised_and_other_names_are_not() {
    let hosts = names(r#"allow network "API.Example.org.", "localhost:3000", "[::1]:80", "::1", "*.x.org""#);
    assert_eq!(hosts, ["api.example.org", "localhost:3000", "[::1]:80", "::1", "*.x.org"]);
    assert_eq!(names("allow env [Ab, MY_*]"), ["Ab", "MY_*"]);
}

#[test]
fn tables_nest_in_any_order() {
    assert_eq!(
        names("allow tool $A\ntable A = [a, $B, $MUTATORS]\ntable B=[b,]"),
        ["a", "b", "-delete", "-exec"]
    );
}

#[test]
fn a_rule_on_an_empty_table_covers_nothing() {
    assert!(compiled("table NONE = []\nallow write $NONE\nallow network $NONE").data.rules.is_empty());
    assert_eq!(compiled("table NONE = []\ndeny network except $NONE").data.rules.len(), 1);
}

#[test]
fn modes_hold_settings_and_rules() {
    let data = compiled("mode a b extends acceptEdits {\n otherwise deny\n never ask\n allow query\n}\nmode c extends b { read only }").data;
    let [a, c] = data.modes.as_slice() else { panic!() };
    assert_eq!((a.aliases.join(" "), a.parent.as_deref()), ("b".to_owned(), Some("accept_edits")));
    assert_eq!((a.otherwise, a.never_ask, a.read_only), (Some(Decision::Deny), true, false));
    assert_eq!((c.parent.as_deref(), c.otherwise, c.read_only), (Some("a"), None, true));
    assert_eq!((data.rules[0].mode.as_deref(), data.rules[0].origin.line), (Some("a"), 4));
}

#[test]
fn expectations_are_collected() {
    let policy = r#"expect deny "rm \*" in acceptEdits
        expect ask fetch "https://x.org"
        expect does write "out" from "sort -o out"
        expect does exec from 'a "b"'"#;
    let found = compiled(policy).expectations;
    let found: Vec<_> =
        found.iter().map(|e| (e.subject, e.text.as_str(), e.mode.as_deref(), e.outcome.clone())).collect();
    let does = |kind, target: Option<&str>| Outcome::Does { kind, target: target.map(str::to_owned) };
    let expected = [
        (ExpectedRequest::Command, "rm *", Some("accept_edits"), Outcome::Decision(Decision::Deny)),
        (ExpectedRequest::Fetch, "https://x.org", None, Outcome::Decision(Decision::Ask)),
        (ExpectedRequest::Command, "sort -o out", None, does(EffectKind::Write, Some("out"))),
        (ExpectedRequest::Command, "a \"b\"", None, does(EffectKind::Exec, None)),
    ];
    assert_eq!(found, expected);
}

#[test]
fn faulty_subjects() {
    assert_errors(&[
        ("fence secrets", "write `./secrets` for the one in the workspace, or `**/secrets`"),
        (r#"fence "$HOME/.ssh""#, "write `~/.ssh`"),
        ("fence ./../x", "cannot climb"),
        (&format!("fence {}", "/a".repeat(70)), "at most 60 components"),
        ("fence", "expected a path after this"),
        ("fence ./a ./b", "put commas between paths"),
        ("allow opaque", "`opaque` cannot be allowed"),
        ("deny wirte ./x", "did you mean `write`?"),
        ("deny exec python", "`exec` has no path, host or name"),
        ("deny write ./x when change", "only a `run` or `tool` rule takes `when`"),
        (r#"allow network "https://me@X.org:8/a""#, "write `x.org:8`"),
        ("allow network .x.org", "write `*.x.org`"),
        (r#"allow network "a b""#, "is not a host"),
        (r#"allow tool """#, "cannot be empty"),
        ("allow env A=b", "write `A`"),
        ("deny run", "expected a program"),
        ("deny run git add, commit", "go in a list"),
        ("deny run git push unless -n", "starts with `except`"),
        ("deny run git except", "expected a subcommand, option or operand"),
        ("deny run git when exec when read", "a rule has one `when`"),
        ("deny exec because no way", "one quoted text"),
    ]);
}

#[test]
fn faulty_names() {
    assert_errors(&[
        ("deny tool $MUTATOR", "unknown table `MUTATOR` (did you mean `MUTATORS`?)"),
        ("table A = [a]\ntable A = [b]", "p:2:7: the table `A` is already defined at p:1"),
        ("table a.b = [a]", "cannot name a table"),
        (
            "table A = [$B]\ntable B = [$C]\ntable C = [$A]\ndeny tool $B",
            "a cycle of tables: A -> B -> C -> A",
        ),
        ("table A = [$A]", "a cycle of tables: A -> A"),
        ("mode a extends paln { }", "unknown mode `paln` (did you mean `plan`?)"),
        ("mode a extend plan { }", "did you mean `extends`?"),
        ("mode a extends b { }\nmode b extends a { }", "a cycle of modes: a -> b -> a"),
        ("mode a { }\nmode a { }", "there is already a mode `a`"),
        ("mode a plan { }", "there is already a mode `plan`"),
        ("mode a {\n otherwise ask\n otherwise deny\n}", "p:3:2: a mode has at most one `otherwise`"),
        ("mode a { table A = [] }", "expected a rule or a mode's setting"),
        (r#"expect allow "ls" in defualt"#, "did you mean `default`?"),
        (r#"expect allow raed "./x""#, "did you mean `read`?"),
        (r#"expect does read "x""#, "expected `from`"),
    ]);
}
