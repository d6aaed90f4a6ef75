//! `export`: what the agents' own sandboxes are told, and what they cannot be.

use serde_json::json;

use crate::scratch::Scratch;

const POLICY: &str = r#"
fence "./se\"crets", "**/*.pem", "~/absent"
deny write "./frozen"
allow write "~/notes"
allow network "pkg.example.org", "*.cdn.example.org", "localhost:3000", "db.internal"
deny network "bad.cdn.example.org:443"
ask network "db*"
"#;

fn scratch() -> Scratch {
    let scratch = Scratch::new(POLICY);
    for file in ["se\"crets/key", "a/b.pem", "frozen", "~/notes/a"] {
        scratch.write(file, "");
    }
    scratch
}

#[test]
fn claude_gets_the_paths_and_no_wider_hosts_than_the_policy_allows() {
    let scratch = scratch();
    let run = scratch.run("export claude --no-starter");
    let sandbox = &run.json()["sandbox"];
    let paths = |names: &[&str]| json!(Vec::from_iter(names.iter().map(|name| scratch.path(name))));
    assert_eq!(sandbox["filesystem"]["denyRead"], paths(&["~/absent", "a/b.pem", "se\"crets"]));
    assert_eq!(sandbox["filesystem"]["allowWrite"], paths(&["~/notes"]));
    // The binary is guarded too, and may lie in a temporary folder.
    let mut read_only = sandbox["filesystem"]["denyWrite"].as_array().unwrap().clone();
    read_only.retain(|path| path != crate::support::TOLLGATE);
    assert_eq!(json!(read_only), paths(&["a/b.pem", "frozen", "se\"crets"]));
    let hosts = json!({"allowedDomains": ["pkg.example.org"], "deniedDomains": ["bad.cdn.example.org"]});
    assert_eq!(sandbox["network"], hosts);
    for note in [
        "only what exists now is hidden",
        "localhost:3000",
        "every port is refused",
        "some allowed hosts are left out",
    ] {
        run.says(0, note);
    }
}

#[test]
fn codex_gets_a_profile_in_which_names_stay_text() {
    let scratch = scratch();
    let run = scratch.run("export codex");
    let project = scratch.project.display();
    run.says(0, &format!(r#"permissions.tollgate.filesystem."{project}/se\"crets" = "deny""#));
    run.says(0, &format!(r#"permissions.tollgate.filesystem."{project}/frozen" = "read""#));
    run.says(0, r#"/.ssh" = "deny""#).says(0, r#"network.domains."pkg.example.org" = "allow""#);
    scratch.run("export codex --mode plan").says(0, &format!(r#"filesystem."{project}" = "read""#));
}

#[test]
fn no_files_name_acts_on_the_terminal() {
    let (scratch, name) = (Scratch::new("fence \"./keys/*\""), "keys/b\u{9b}\u{202e}\u{e0041}");
    scratch.write("keys/a\u{1b}[2J\n", "").write(name, "");
    let [claude, codex] = ["claude", "codex"].map(|agent| scratch.run(&format!("export {agent}")));
    for run in [&claude, &codex] {
        run.says(0, r"keys/a\u{1b}[2J\n is left out");
        assert!(run.stdout.is_ascii(), "{run:?}");
    }
    let hidden = &claude.json()["sandbox"]["filesystem"]["denyRead"];
    assert!(hidden.as_array().unwrap().contains(&json!(scratch.path(name))), "{hidden}");
    codex.says(0, r#"keys/b\U0000009b\U0000202e\U000e0041" = "deny""#);
}
