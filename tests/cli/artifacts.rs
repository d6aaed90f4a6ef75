use std::fs;

use tollgate::{ArtifactForm, Policy};

use crate::scratch::{ALLOW, ASK, DENY, Scratch, sample};

#[test]
fn the_samples_of_every_version_decide_as_their_source_does() {
    let scratch = Scratch::new();
    for (mode, command, decision) in [
        ("bypass", "cat secrets/key", DENY),
        ("bypass", "cat secrets/README", ALLOW),
        ("bypass", "curl https://example.com", DENY),
        ("bypass", "deployctl wrap git push -f", DENY),
        ("bypass", "deployctl -e production apply web.yml", ASK),
        ("bypass", "rm -r data", ASK),
        ("plan", "deployctl apply --dry-run web.yml", ALLOW),
        ("plan", "git status --team-summary", ALLOW),
        ("plan", "cargo test", DENY),
        ("review", "cargo test", ALLOW),
    ] {
        for file in ["sample.policy", "artifact-v2.bin", "artifact-v1.ron"] {
            scratch.run(&["check", "--policy", &sample(file), "--mode", mode, command]).exits(decision);
        }
    }
    scratch
        .run(&["check", "--policy", &sample("artifact-v2.bin"), "git push -f"])
        .prints("(sample.policy:6)");
}

#[test]
fn the_bytes_do_not_depend_on_the_folder_or_on_line_endings() {
    for form in ["binary", "ron"] {
        let (one, other) = (Scratch::new(), Scratch::new());
        let main = "import \"./parts/a.policy\"\nimport \"../b.policy\"\n";
        one.write("p/main.policy", main).write("p/parts/a.policy", "\ndeny run sudo\n");
        other.write("q/main.policy", main).write("q/parts/a.policy", "\r\ndeny run sudo\r\n");
        one.write("b.policy", "ask delete");
        other.write("b.policy", "ask delete");
        one.run(&["compile", "./p/main.policy", "-o", "out", "--emit", form]).exits(0);
        let absolute = other.path("q/main.policy");
        other.run(&["compile", absolute.to_str().unwrap(), "-o", "out", "--emit", form]).exits(0);
        assert_eq!(one.read("out"), other.read("out"));
        one.run(&["check", "--policy", "out", "sudo ls"]).exits(DENY).prints("(parts/a.policy:2)");
    }
}

#[test]
fn text_beside_an_artifact_uses_its_names_and_cannot_loosen_it() {
    let scratch = Scratch::new();
    scratch.write("more.policy", "allow network $HOSTS\nallow run git push\n");
    let artifact = sample("artifact-v2.bin");
    let check = |command| scratch.run(&["check", "--policy", "more.policy", "--policy", &artifact, command]);
    check("curl https://pkg.example.org").exits(ALLOW);
    check("git push -f").exits(DENY);
}

#[test]
fn a_large_artifact_is_read_whole_and_checked() {
    let scratch = Scratch::new();
    scratch.write("large.policy", (0..5000).map(|n| format!("deny run tool-{n}\n")).collect::<String>());
    scratch.run(&["compile", "large.policy", "-o", "large.bin"]).exits(0);
    let mut bytes = scratch.read("large.bin");
    assert!(bytes.len() > 256 << 10);
    scratch.run(&["check", "--policy", "large.bin", "tool-4999"]).exits(DENY);
    *bytes.last_mut().unwrap() ^= 1;
    scratch.write("large.bin", bytes).run(&["check", "--policy", "large.bin", "ls"]).fails("damaged");
}

#[test]
fn an_artifact_given_as_policy_text_is_named_as_one() {
    // A long path would wrap the message.
    let (scratch, artifact) = (Scratch::new(), sample("artifact-v2.bin"));
    fs::copy(artifact, scratch.project.join("a.bin")).unwrap();
    scratch.run(&["test", "a.bin"]).fails("it is a compiled artifact");
}

#[test]
fn an_artifact_in_force_is_guarded() {
    let scratch = Scratch::new();
    scratch.run(&["compile", &sample("sample.policy"), "-o", "team.bin"]).exits(0);
    scratch.run(&["check", "--policy", "team.bin", "--mode", "bypass", "rm team.bin"]).exits(ASK);
}

#[test]
fn every_cut_and_every_changed_byte_is_an_error() {
    for file in ["artifact-v2.bin", "artifact-v1.ron"] {
        let whole = fs::read(sample(file)).unwrap();
        for place in (0..100).chain((100..whole.len() - 1).step_by(37)) {
            let error = Policy::load(whole[..place].to_vec()).unwrap_err().to_string();
            assert!(error.contains("cut short"), "{file} cut at {place}: {error}");
            let mut changed = whole.clone();
            changed[place] ^= 4;
            assert!(Policy::load(changed).is_err(), "{file} changed at {place}");
        }
    }
}

#[test]
fn a_later_format_is_named_as_the_cause() {
    let scratch = Scratch::new();
    let mut binary = fs::read(sample("artifact-v2.bin")).unwrap();
    binary[12] = 3;
    let ron = fs::read_to_string(sample("artifact-v1.ron")).unwrap().replacen("artifact 1", "artifact 3", 1);
    for bytes in [binary, ron.into_bytes()] {
        scratch
            .write("new", bytes)
            .run(&["check", "--policy", "new", "ls"])
            .fails("new: the artifact has format version 3");
    }
}

#[test]
fn the_readable_form_survives_a_checkout_on_windows() {
    let ron = fs::read_to_string(sample("artifact-v1.ron")).unwrap();
    let saved = format!("\u{feff}{}", ron.replace('\n', "\r\n"));
    Scratch::new().write("a.ron", saved).run(&["check", "--policy", "a.ron", "git push -f"]).exits(DENY);
}

#[test]
fn compile_loses_nothing() {
    let scratch = Scratch::new();
    scratch.write("a.policy", "import \"b.policy\"").write("b.policy", "deny run sudo").write("out", "old");
    scratch.run(&["compile", "a.policy", "-o", "./b.policy"]).fails("is part of the policy");
    scratch
        .write("bad.policy", "deny nonsense")
        .run(&["compile", "bad.policy", "-o", "out"])
        .fails("nonsense");
    assert_eq!((scratch.read("b.policy"), scratch.read("out")), (b"deny run sudo".into(), b"old".into()));
}

#[test]
fn several_layers_are_not_written_as_one() {
    let policy = Policy::builder().starter().text("more", "deny run sudo").build().unwrap();
    assert!(policy.to_artifact(ArtifactForm::Binary).unwrap_err().to_string().contains("several"));
}

#[test]
fn a_file_that_is_cut_down_to_its_first_bytes_is_no_empty_policy() {
    let scratch = Scratch::new();
    for file in ["artifact-v2.bin", "artifact-v1.ron"] {
        let whole = fs::read(sample(file)).unwrap();
        for length in 0..40 {
            scratch.write(file, &whole[..length]);
            let error = Policy::builder().files([scratch.path(file)]).build().unwrap_err().to_string();
            assert!(error.contains("cut short"), "{file} cut at {length}: {error}");
        }
    }
    scratch.write("team", "\u{feff}").run(&["check", "--policy", "team", "ls"]).fails("it is empty");
    scratch.write("new.policy", "").run(&["check", "--policy", "new.policy", "ls"]).exits(ALLOW);
}
