use super::{assert_errors, compiled};
use crate::automaton::{Action, Arity, Clause, Condition, FilterRole, Manner, Output, Source, State, Step};

fn states(text: &str) -> Vec<State> {
    compiled(text).data.programs.remove(0).states
}

fn slots_of(clause: &Clause) -> &[u32] {
    clause.action.value().unwrap().source.slots()
}

fn spellings(state: &State) -> Vec<String> {
    state.options.iter().map(|option| option.spellings.join(" ")).collect()
}

#[test]
fn spaces_join_spellings_and_commas_separate_things() {
    let program = compiled("table T = [c, d]\ncommand a b, z { command read r, $T { flag -x --ex, -y } }")
        .data
        .programs
        .remove(0);
    let names: Vec<_> = program.names.iter().map(|name| (name.word.as_str(), name.name.as_str())).collect();
    assert_eq!(names, [("a", "a"), ("b", "a"), ("z", "z")]);
    let edges: Vec<_> =
        program.states[0].edges.iter().map(|e| (e.word.as_str(), e.name.as_str(), e.target)).collect();
    assert_eq!(edges, [("read", "read", 1), ("r", "read", 1), ("c", "c", 1), ("d", "d", 1)]);
    assert_eq!(spellings(&program.states[1]), ["-x --ex", "-y"]);
}

#[test]
fn options_have_their_own_numbers_and_arities() {
    let state = &states(
        "command a {\n option -o, -p <file> does write file\n option -c <text>?\n option -e <command>... until [\";\"]\n does read file\n}",
    )[0];
    let found: Vec<_> =
        state.options.iter().map(|o| (o.id, o.slots[0].id, o.slots[0].text, o.arity.clone())).collect();
    let until = Arity::Until(vec![";".into()]);
    assert_eq!(
        found,
        [
            (0, 0, false, Arity::Fixed),
            (1, 1, false, Arity::Fixed),
            (2, 2, true, Arity::Attached),
            (3, 3, false, until)
        ]
    );
    assert_eq!(
        (slots_of(&state.options.get(1).unwrap().clauses[0]), slots_of(&state.clauses[0])),
        (&[1][..], &[0, 1][..])
    );
}

#[test]
fn a_clause_sees_the_slots_above_and_below_but_not_beside() {
    let all = states(
        "command a {\n option -f <file>\n does read file\n command b {\n operands <file>\n does write file\n }\n command c { operands <file> }\n}",
    );
    assert_eq!((slots_of(&all[0].clauses[0]), slots_of(&all[1].clauses[0])), (&[0, 1, 2][..], &[1, 0][..]));
}

#[test]
fn a_local_parent_does_not_fill_a_subcommands_slot() {
    let all = states(
        "command a {\n style local, ordered\n option -n <name>\n command b {\n operands <name>\n does read name\n }\n command c { does read name }\n}",
    );
    assert_eq!((slots_of(&all[1].clauses[0]), slots_of(&all[2].clauses[0])), (&[1][..], &[0][..]));
    assert!(all[0].style.local && !all[1].style.local && all[1].style.ordered);
}

#[test]
fn guards_before_the_first_clause_choose_the_operands() {
    let state = &states(
        "command a {\n flag -e\n operands <tool> -- <command>... runs command when tool\n operands <path> when -e prints path path unless piped\n}",
    )[0];
    let [guarded, plain] = state.operands.as_slice() else { panic!() };
    assert!(matches!(&guarded.guards[0].conditions[0], Condition::Given { options, .. } if *options == [0]));
    assert!(matches!(guarded.clauses[0].action, Action::Prints { output: Output::Path, value: Some(_) }));
    assert!(guarded.clauses[0].guards[0].unless && plain.guards.is_empty());
    assert!(!plain.slots[0].runs && plain.after_dashes[0].runs && plain.after_dashes[0].many);
}

#[test]
fn clauses_keep_their_parts() {
    let clauses = states(
        r#"command a {
            flag -r, -s
            option -C <dir>
            operands <path>... <dest>
            does write tree path or "." split "," except "-" matching "@{}" as "{}.gz" under -C onto dest
            keeps path
            keeps path dir ignoring case
            runs shell stdin with arguments path elsewhere when -C is [a, "b*"] and dest mentions env
            implies [-r, -s]
            ambient dir
        }"#,
    )
    .remove(0)
    .clauses;
    let actions: Vec<_> = clauses.iter().map(|clause| &clause.action).collect();
    let Action::Does { manner: Manner::Tree, value: Some(value), destination: Some(to), .. } = actions[0]
    else {
        panic!()
    };
    use Step::{As, Except, Matching, Or, Split, Under};
    assert!(matches!(
        value.steps[..],
        [Or(Source::Text(_)), Split(_), Except(_), Matching(_), As(_), Under(Source::Slots(_))]
    ));
    assert!(to.exact && to.value.source.slots() == [2]);
    assert!(matches!(actions[1], Action::Filter { role: FilterRole::Keeps, ignore_case: false, .. }));
    assert!(matches!(actions[2], Action::Filter { role: FilterRole::KeepsPath, ignore_case: true, .. }));
    assert!(
        matches!(actions[3], Action::Runs(r) if r.shell && r.command.is_none() && r.arguments.is_some() && r.elsewhere)
    );
    assert!(matches!(
        clauses[3].guards[0].conditions[..],
        [Condition::Is { .. }, Condition::Mentions { .. }]
    ));
    assert!(matches!(actions[4..6], [Action::Implies(0), Action::Implies(1)]));
    assert!(matches!(actions[6], Action::Ambient { options, slots } if *options == [2] && *slots == [0]));
}

#[test]
fn a_command_overrides_its_templates_and_repeats_count_once() {
    let state = &states(
        "command a {\n use left, right\n flag -h --human, -z\n operands <own>\n}
        template base {\n flag -h --help stops\n does query\n operands <file> does read file\n}
        template left {\n use base\n flag -v\n flag -z does exec\n}
        template right {\n use base\n flag -v, -z\n}",
    )[0];
    assert_eq!(spellings(state), ["-h --human", "-z", "-v", "--help"]);
    assert_eq!((state.clauses.len(), state.operands.len(), state.operands[0].clauses.len()), (1, 1, 0));
}

#[test]
fn conflicting_declarations() {
    assert_errors(&[
        ("command a\ncommand b a", "p:2:11: `a` already has a spec at p:1"),
        ("command a, a", "`a` is named twice"),
        ("command bin/a", "cannot name a program"),
        ("command a {\n flag -x\n option -x <v>\n}", "p:3:9: the option `-x` is already declared at p:2"),
        ("command a { command b, c b }", "the subcommand `b` is already declared"),
        ("command a {\n operands <x>\n operands <y>\n}", "this line never counts"),
        (
            "template s { operands <x> }\ntemplate t { operands <y> }\ncommand a { use s, t }",
            "this line never counts",
        ),
        (
            "template s { flag -x }\ntemplate t { flag -x stops }\ncommand a { use s, t }",
            "uses both templates",
        ),
        ("template t { }\ntemplate t { }", "the template `t` is already defined at p:1"),
        ("template s { use t }\ntemplate t { command x { use s } }", "a cycle of templates: s -> t -> s"),
    ]);
}

#[test]
fn faulty_declarations() {
    let cases = [
        ("use comon", "unknown template `comon` (did you mean `common`?)"),
        ("style orderd", "unknown style `orderd` (did you mean `ordered`?)"),
        ("operands <file> does read fiel", "unknown slot `fiel` (did you mean `file`?)"),
        (
            "flag --dry-run does change unless --dryrun",
            "unknown option `--dryrun` (did you mean `--dry-run`?)",
        ),
        ("implies -q", "unknown option `-q`"),
        ("does wrte", "did you mean `write`?"),
        ("flga -x", "did you mean `flag`?"),
        ("flag -x dose exec", "unknown clause `dose` (did you mean `does`?)"),
        ("flag -x does exec wehn -x", "takes no value"),
        ("operands <f> does read f wehn f", "did you mean `when`?"),
        ("flag -x does read -x", "the flag `-x` has no value"),
        ("flag -x <v>", "a flag takes no value"),
        ("flag -x [-y]", "commas set it apart"),
        ("flag \"\"", "a spelling cannot be empty"),
        ("option -x", "is a `flag`"),
        ("option -x <a>? <b>", "sole slot"),
        ("option -x <a> until [b]", "`until` needs a slot"),
        ("operands <a>... <b>...", "only one slot"),
        ("operands <a>?", "optional already"),
        ("operands <tree>", "a slot cannot be named `tree`"),
        ("operands <f> does read f into f", "only a copy or link has a destination"),
        ("operands <f> does write link f", "expected `into` or `onto`"),
        ("operands <f> does read [f, \"x\"]", "both slots and text"),
        ("operands <f> does read f split \"\"", "cannot be empty"),
        ("prints path", "expected a slot, an option or quoted text"),
        ("command b does change", "go in its block"),
    ];
    for (line, expected) in cases {
        assert_errors(&[(&format!("template common {{ }}\ncommand a {{ {line} }}"), expected)]);
    }
}
