//! A policy keeps its meaning when the built-in rules grow.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use tollgate::{Policy, PolicyBuilder, Request};

use crate::home::Home;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// What a later release might add. It disagrees with the samples wherever it can.
const ADDED: &str = r#"
command shipit { does opaque }
command launchpad {
    flag --quiet
    command check, land { does change }
}
extend command git {
    command sync { does opaque }
    command log { flag --pretty-please does opaque }
    command stash { command show { flag --gently does opaque } }
}
extend command make {
    command deploy { does exec }
}
mode careful { otherwise allow }
mode reckless careful_alias extends careful { allow exec }
"#;

static GROWN_RULES: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let rules = Path::new(ROOT).join("rules");
    let shared = fs::read_to_string(rules.join("shared.policy")).unwrap();
    fs::write(folder.path().join("shared.policy"), shared + "\ntable REGIONS = [us]\n").unwrap();
    fs::write(folder.path().join("added.policy"), ADDED).unwrap();
    // The other specs would only take time to compile.
    for entry in fs::read_dir(rules.join("commands")).unwrap().map(|entry| entry.unwrap()) {
        let name = entry.file_name().into_string().unwrap();
        if ["git.", "git-", "make.", "find."].iter().any(|start| name.starts_with(start)) {
            fs::copy(entry.path(), folder.path().join(name)).unwrap();
        }
    }
    for name in ["modes.policy", "losses.policy"] {
        fs::copy(rules.join(name), folder.path().join(name)).unwrap();
    }
    folder
});

fn grown() -> PolicyBuilder {
    tollgate::unstable::builder_on(GROWN_RULES.path())
}

fn built(builder: PolicyBuilder) -> Home {
    Home::with(builder.build().unwrap_or_else(|error| panic!("{error}")))
}

#[test]
fn a_released_policy_and_its_artifacts_judge_as_before() {
    for sample in ["names.policy", "names.bin", "names.ron"] {
        let path = Path::new(ROOT).join("tests/verdicts/samples").join(sample);
        for builder in [Policy::builder(), grown()] {
            let home = built(builder.starter().files([&path]));
            let harmless =
                ["shipit status", "git sync", "git log --pretty-please", "git stash --gently list"];
            home.allows("plan", &harmless).allows("careful", &["shipit launch eu"]);
            home.denies("careful", &["shipit launch us", "touch x"]).denies("careful_alias", &["./x"]);
            home.allows("default", &["launchpad check --all", "launchpad check --all --more"]);
            home.asks("default", &["launchpad check", "shipit launch eu"]);
            home.denies("bypass", &["launchpad fire --now", "launchpad --now x fire", "make deploy"]);
            home.allows("bypass", &["launchpad fire", "make build"]);
        }
    }
}

#[test]
fn newer_names_hold_where_nothing_takes_them() {
    let home = built(grown().text("own", "deny run launchpad land"));
    home.asks("bypass", &["shipit", "git sync", "git log --pretty-please"]).allows("careful_alias", &["./x"]);
    home.denies("bypass", &["launchpad --quiet land"]).allows("bypass", &["launchpad check"]);
}

#[test]
fn a_subcommand_of_a_newer_program_can_be_extended() {
    let home = built(grown().text("own", "extend command launchpad { command land { flag --soft } }"));
    let verdict = home.decide("default", &Request::command("launchpad land --soft"));
    assert!(verdict.reason().contains("changes a repository"), "{}", verdict.reason());
}

#[test]
fn an_earlier_layers_rule_keeps_the_spec_that_it_was_written_for() {
    let builder = grown().text("organisation", "deny run launchpad land");
    let home = built(builder.text("project", "command launchpad { operands <text>... }"));
    home.denies("bypass", &["launchpad --quiet land"]).allows("plan", &["launchpad check"]);
}

#[test]
fn released_names_never_give_way() {
    for (text, complaint) in [
        ("command git", "already has a spec"),
        ("extend command git { command log { flag --oneline } }", "already has the option"),
        ("extend command git { command push { does query } }", "cannot add a clause"),
        ("mode plan { allow exec }", "an `allow` cannot be added"),
        ("deny run git psuh", "unknown subcommand"),
    ] {
        let error = Policy::compile(text).unwrap_err().to_string();
        assert!(error.contains(complaint), "{text}: {error}");
    }
}

#[test]
fn a_table_hides_an_earlier_one_from_later_layers_only() {
    let builder = Policy::builder()
        .text("organisation", "table HOSTS = [\"a.example\"]\ndeny network $HOSTS")
        .text("user", "table HOSTS = [\"b.example\"]\ntable HARMLESS_VARIABLES = [PATH]\ntable SYSTEM_FOLDERS = [\"/tmp\"]")
        .text("project", "table HOSTS = [$HOSTS, \"c.example\"]\nallow network $HOSTS");
    let home = built(builder);
    home.denies("default", &["curl a.example"]).allows("default", &["curl b.example", "curl c.example"]);
    home.denies("plan", &["PATH=. ls", "/tmp/ls"]).allows("plan", &["LANG=C /bin/ls"]);
}

#[test]
fn an_allow_of_a_newer_program_still_grants_all_its_options() {
    let home = built(grown().text("own", "allow run launchpad land"));
    home.allows("default", &["launchpad land --unheard-of"]).asks("default", &["launchpad check"]);
}
