//! Modes that confine: what passes, and where it runs.

use tollgate::Decision::{self, Allow, Ask, Deny};
use tollgate::{ArtifactForm, Context, Policy, Request, Verdict};

use crate::home::{FENCED, Home};

const INSIDE: bool = true;
const OUTSIDE: bool = false;

fn verdict(home: &Home, line: &str) -> Verdict {
    home.decide("confined", &Request::command(line))
}

#[track_caller]
fn expect(home: &Home, decision: Decision, is_confined: bool, lines: &[&str]) {
    for line in lines {
        let verdict = verdict(home, line);
        assert_eq!(
            (verdict.decision(), verdict.is_confined()),
            (decision, is_confined),
            "{line}: {}",
            verdict.reason()
        );
    }
}

#[test]
fn what_needs_nothing_from_outside_passes_confined() {
    let lines = [
        "ls",
        "git status",
        "make -j4 && ./build/test",
        "LD_PRELOAD=./x.so unknown-tool",
        "git commit -am fix && git stash",
        "rm -r src && mv notes.txt /tmp/notes",
        "cat \"$FILE\" > \"$OUT\"",
        "d=$(mktemp -d); touch \"$d/a\" \"build/$NAME\"",
        "cat ~/notes/todo.txt",
        "npm install && cargo add serde",
        "sleep 9 & kill %1",
    ];
    expect(&Home::new(FENCED), Allow, INSIDE, &lines);
}

#[test]
fn what_needs_the_outside_is_judged_as_in_accept_edits() {
    let home = Home::new(FENCED);
    home.link("project/notes", "../notes");
    expect(&home, Allow, OUTSIDE, &["gh pr view 4 | head", "ps aux", "docker ps", "git ls-remote origin"]);
    let asked = [
        "gh pr view 4 | python3 src/app.py",
        "gh pr view 4 > out.txt",
        "gh pr view 4; cat \"$FILE\"",
        "curl https://example.org",
        "echo $GITHUB_TOKEN",
        "touch ~/notes/a",
        "touch notes/a",
        "touch ~/notes/\"$NAME\"",
        "touch ../a",
        "timeout 5 sudo true",
        "ssh build make",
        "git -C src push",
        "git worktree add ../other",
        "echo x > .envrc",
        "npm publish",
    ];
    expect(&home, Ask, OUTSIDE, &asked);
    let reason = verdict(&home, "make && docker run alpine").reason();
    assert!(
        reason.contains("would run outside confinement, since `docker run alpine` needs that"),
        "{reason}"
    );
}

#[test]
fn restrictions_and_what_cannot_be_undone_hold_as_ever() {
    let home =
        Home::new(&format!("{FENCED}\nask run make deploy\nsecret \"./data.json\"\nask delete \"./\""));
    expect(
        &home,
        Ask,
        INSIDE,
        &["git reset --hard", "eval \"$CODE\"", "make deploy", "cat data.json", "rm file1"],
    );
    // The kernel knows nothing of `run` rules, so their doubts stay.
    expect(&home, Ask, INSIDE, &["make \"$TARGET\""]);
    expect(
        &home,
        Deny,
        OUTSIDE,
        &["cat secrets/token.txt", "python3 x.py ~/.ssh/id_rsa", "make; git push -f"],
    );
}

#[test]
fn a_doubt_stays_where_the_plan_may_not_reach() {
    let home = Home::new(FENCED);
    expect(&home, Ask, INSIDE, &["cat \"$APP/.env\""]);
    expect(&home, Allow, INSIDE, &["cat \"$APP/README.md\""]);
    let home = Home::new("deny delete \"~\" except \"./\"\nallow destroy");
    expect(&home, Ask, INSIDE, &["rm \"$FILE\""]);
}

#[test]
fn rules_widen_the_plan_and_keep_the_line_inside() {
    let home = Home::new("allow network \"pkg.example.org:443\"\nallow write \"~/notes\", \"~/absent\"");
    expect(&home, Allow, INSIDE, &["curl https://pkg.example.org | python3 x.py", "make > ~/notes/log"]);
    expect(&home, Ask, OUTSIDE, &["curl http://pkg.example.org | python3 x.py", "make > ~/absent/log"]);
    expect(&home, Allow, OUTSIDE, &["mkdir ~/absent"]);
}

#[test]
fn unseen_code_runs_outside_only_if_rules_allow_all_of_the_line() {
    let home = Home::new("allow run cargo test\nallow run git push");
    expect(&home, Allow, OUTSIDE, &["cargo test && git push"]);
    expect(&home, Ask, OUTSIDE, &["cargo test && make && git push"]);
    expect(&home, Allow, INSIDE, &["cargo test"]);
}

#[test]
fn a_program_that_confined_code_could_plant_is_unseen_code_outside() {
    let mut home = Home::new(FENCED);
    let path = format!("{}/project/.venv/bin:/usr/bin", home.path.display());
    home.context = home.context.clone().with_variables([("PATH", path)]);
    expect(&home, Allow, OUTSIDE, &["gh pr view | head"]);
    home.file("project/.venv/bin/head");
    expect(&home, Ask, OUTSIDE, &["gh pr view | head"]);
    expect(&home, Allow, OUTSIDE, &["gh pr view"]);
    expect(&home, Allow, INSIDE, &["head notes.txt"]);
}

#[test]
fn the_way_outside_is_asked_unless_a_rule_names_the_command() {
    let home =
        Home::new("allow exec\nallow run tollgate\noutside run make e2e because \"it starts a browser\"");
    expect(
        &home,
        Ask,
        OUTSIDE,
        &["tollgate outside -- ls", "tollgate outside -- ps", "env tollgate outside -- make"],
    );
    expect(
        &home,
        Ask,
        OUTSIDE,
        &["tollgate outside -- sh -c 'make e2e; make'", "tollgate outside -- true; make e2e"],
    );
    expect(&home, Allow, OUTSIDE, &["tollgate outside -- make e2e", "make e2e"]);
    home.asks("bypass", &["tollgate outside -- ls"]);
}

#[test]
fn a_change_stays_inside_only_by_a_rule() {
    let spec = "command deployctl { command render, apply { does change } }\n";
    expect(&Home::new(spec), Ask, OUTSIDE, &["deployctl render"]);
    let policy = Policy::compile(&format!("{spec}inside run deployctl render")).unwrap();
    for form in [ArtifactForm::Binary, ArtifactForm::Ron] {
        let home = Home::with(Policy::load(policy.to_artifact(form).unwrap()).unwrap());
        expect(&home, Allow, INSIDE, &["deployctl render"]);
        expect(&home, Ask, OUTSIDE, &["deployctl apply"]);
    }
}

#[test]
fn nothing_rests_on_confinement_unless_the_host_declares_it() {
    let mut home = Home::new(FENCED);
    home.context = Context::new(home.path.join("project")).with_home(&home.path);
    expect(&home, Ask, OUTSIDE, &["make", "touch a", "cat \"$FILE\""]);
    expect(&home, Allow, OUTSIDE, &["ls"]);
    assert!(verdict(&home, "make").reason().ends_with("since nothing here confines commands"));
}

#[test]
fn only_commands_in_a_mode_that_confines_are_confined() {
    let home =
        Home::new("mode quiet extends confined { never ask }\nmode look extends confined { read only }");
    assert!(!home.decide("default", &Request::command("ls")).is_confined());
    assert_eq!(home.decide("confined", &Request::Delete("notes.txt".into())).decision(), Ask);
    assert_eq!(home.decide("confined", &Request::Edit("/tmp/a".into())).decision(), Ask);
    home.allows("quiet", &["make"]).denies("quiet", &["git push"]).denies("look", &["make"]);
    assert_eq!(serde_json::to_value(verdict(&home, "make")).unwrap()["confined"], true);
}

#[test]
fn a_users_own_mode_of_that_name_keeps_its_meaning() {
    let home = Home::new("mode confined { allow read\n otherwise deny }");
    expect(&home, Deny, OUTSIDE, &["make"]);
    expect(&home, Allow, OUTSIDE, &["ls"]);
    let error = |text| Policy::compile(text).unwrap_err().to_string();
    assert!(error("mode default { allow confined }").contains("an `allow` cannot be added"));
    assert!(error("deny confined").contains("can only be allowed"));
    assert!(error("outside docker").contains("`run`"));
}
