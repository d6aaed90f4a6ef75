//! Temporary folders, `allow` rules on folders that are links, and long scripts.

use crate::home::Home;

fn with_tmpdir(policy: &str, value: &str) -> Home {
    let mut home = Home::new(policy);
    home.context = home.context.clone().with_variables([("TMPDIR", value)]);
    home
}

#[test]
fn the_agents_temporary_folder_is_known() {
    with_tmpdir("fence \"~/.ssh\"", "/scratch/dev").allows(
        "bypass",
        &[
            "rm -rf \"$TMPDIR/x\"",
            "cargo build; cargo test > \"${TMPDIR:-/tmp}/log\"",
            "sh -c 'rm -r $TMPDIR/x'",
        ],
    );
}

#[test]
fn it_is_not_where_it_may_have_changed() {
    with_tmpdir("", "/scratch/dev").asks(
        "bypass",
        &[
            "TMPDIR=~; rm -rf \"$TMPDIR/notes\"",
            "unset TMPDIR; rm -rf \"$TMPDIR/usr\"",
            "test -f x && TMPDIR=~; rm -rf \"$TMPDIR/notes\"",
            ". ./settings; rm -rf \"$TMPDIR/usr\"",
            "sudo sh -c 'rm -rf $TMPDIR/usr'",
            "env -i sh -c 'rm -rf $TMPDIR/usr'",
        ],
    );
}

#[test]
fn without_one_the_variable_may_be_empty() {
    with_tmpdir("fence \"~/.ssh\"", "")
        .allows("bypass", &["rm -rf \"${TMPDIR:-/tmp}/x\"", "echo x > \"${TMPDIR:-/tmp}/log\""])
        .asks("bypass", &["rm -rf \"$TMPDIR/usr\""]);
}

#[test]
fn in_a_missing_folder_no_name_is_made() {
    with_tmpdir("", "").asks("bypass", &["d=$(mktemp -d /tmp/missing/job.XXXXXX); rm -rf \"$d/usr\""]);
}

#[test]
fn a_name_that_may_not_be_made_may_be_empty() {
    for call in ["mktemp -d", "mktemp -d /tmp/job.XXXXXX"] {
        with_tmpdir("", "")
            .allows("bypass", &[&format!("d=$({call}); rm -rf \"$d/usr\"")])
            .asks("bypass", &[&format!("d=$(test -f a && {call}); rm -rf \"$d/usr\"")]);
    }
}

#[test]
fn a_random_name_is_no_rules_name() {
    with_tmpdir("fence \"~/.ssh\"\nallow write \"/tmp\"", "")
        .allows(
            "default",
            &[
                "mktemp",
                "f=$(mktemp); git diff > \"$f\"",
                "d=$(mktemp -d /tmp/job.XXXXXX); cp README.md \"$d\"/",
                "d=$(mktemp -d -t job.XXXXXXXX) && echo x > \"$d/a\"",
            ],
        )
        .asks(
            "default",
            &["mktemp -d /tmp/.XXX", "mktemp --suffix=._pth", "d=$(mktemp -d); echo x > \"$d/.git/config\""],
        )
        .allows("bypass", &["d=$(mktemp -d); tar xf a.tgz -C \"$d\"; ls \"$d\"; rm -rf \"$d\""]);
}

fn with_linked_scratch(policy: &str) -> Home {
    let home = Home::new(policy);
    home.file("private/tmp/k").link("scratch", "private/tmp");
    home
}

#[test]
fn an_allow_covers_where_the_owners_link_leads() {
    let home = with_linked_scratch("allow write \"~/scratch\" except \"~/scratch/kept\"");
    home.link("private/tmp/out", "../../notes").link("private/tmp/alias", "kept");
    home.allows("default", &["echo x > ~/scratch/a", "cp -r src ~/scratch/src"]).asks(
        "default",
        &["echo x > ~/scratch/out/a", "echo x > ~/scratch/kept", "echo x > ~/scratch/alias"],
    );
}

#[test]
fn it_does_not_cover_a_link_that_the_agent_could_have_made() {
    let home = Home::new("allow write \"./out\", \"~/project/out\", \"~/via\", \"~/dir\", \"~/dir/sub\"");
    home.link("project/out", "../notes").link("via", "project/out").file("dir/k").link("dir/sub", "../notes");
    home.asks("default", &["echo x > out/a", "echo x > ~/via/a", "echo x > ~/dir/sub/a"]);
}

#[test]
fn nor_can_the_agent_point_the_rule_elsewhere() {
    let home = Home::new("allow write \"~/scratch\", \"./\"");
    home.link("project/up", "../notes");
    home.asks("default", &["ln -s notes ~/scratch", "mv up ~/scratch", "cp -P up ~/scratch"]).allows(
        "default",
        &["cp -r src ~/scratch", "mkdir ~/scratch", "ln -s src ~/scratch/src", "ln -s src s"],
    );
}

#[test]
fn a_long_script_is_read_to_its_end() {
    let lines = String::from_iter((0..6000).map(|n| format!("rows.append(load('data/{n}.csv', 'r'))\n")));
    let script = |last: &str| format!("python3 <<'E'\n{lines}{last}\nE");
    assert!(lines.len() > 200_000);
    Home::new("fence \"./secrets\"")
        .allows("bypass", &[&script("")])
        .denies("bypass", &[&script("open('build/token')")]);
}
