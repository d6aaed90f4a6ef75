//! Artifacts with a valid checksum that no compiler wrote, or that meet layers it did not know.

use std::fs;

use tollgate::{ArtifactForm, Context, Decision, Policy, PolicyError, Request};

use crate::scratch::sample;

/// The magic and the version, then the checksum.
const CHECKSUM: std::ops::Range<usize> = 16..32;

fn artifact(text: &str, form: ArtifactForm) -> Vec<u8> {
    Policy::compile(text).unwrap().to_artifact(form).unwrap()
}

/// Compiles `text`, replaces a part of the readable artifact, and loads that.
fn crafted(text: &str, from: &str, to: &str) -> Result<Policy, PolicyError> {
    let ron = String::from_utf8(artifact(text, ArtifactForm::Ron)).unwrap();
    assert!(ron.contains(from), "no {from} in {ron}");
    let body = ron.split_once('\n').unwrap().1.replace(from, to);
    Policy::load(
        format!("// tollgate artifact 1 blake3:{}\n{body}", blake3::hash(body.as_bytes())).into_bytes(),
    )
}

fn decide(policy: &Policy, mode: &str, command: &str) -> tollgate::Verdict {
    let context = Context::new("/work/app").with_home("/home/dev").without_file_system().with_mode(mode);
    policy.decide(&Request::command(command), &context)
}

#[test]
fn what_would_loosen_an_earlier_layer_is_refused() {
    let extension = "extend command git { command status { flag --zz } }";
    for (text, from, to, cause) in [
        ("command zz", "\"zz\"", "\"rm\"", "a spec for `rm`"),
        ("mode zz extends bypass {}", "\"zz\"", "\"plan\"", "the mode `plan`"),
        ("mode zz { otherwise allow }", "\"zz\"", "\"default\"", "the mode `default`"),
        ("mode zz {}", "\"zz\"", "\"acceptEdits\"", "the mode `acceptEdits`"),
        ("mode zz yy {}", "\"yy\"", "\"plan\"", "the mode `plan`"),
        ("mode zz extends plan {}", "\"plan\"", "\"zz\"", "a missing mode, or itself"),
        (extension, "\"--zz\"", "\"--short\"", "declares `--short`"),
        (extension, "word: \"status\"", "word: \"push\"", "a spelling of another"),
        ("extend command git { command zz { does query } }", "\"zz\"", "\"push\"", "changes what"),
    ] {
        let error = crafted(text, from, to).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn an_allow_moved_into_an_earlier_mode_grants_nothing() {
    let policy = crafted("mode zz { allow write }", "Some(\"zz\")", "Some(\"plan\")").unwrap();
    assert_eq!(decide(&policy, "plan", "touch x").decision(), Decision::Deny);
}

#[test]
fn a_clash_with_a_layer_that_the_compiler_never_saw_is_an_error() {
    for (earlier, later, cause) in [
        ("mode review { read only }", "mode review { allow write }", "the mode `review`"),
        ("command zz { does change }", "command zz", "a spec for `zz`"),
    ] {
        let built =
            Policy::builder().text("earlier", earlier).artifact(artifact(later, ArtifactForm::Binary));
        assert!(built.build().unwrap_err().to_string().contains(cause), "{later}");
    }
}

#[test]
fn no_changed_byte_panics_or_loosens_an_earlier_layer() {
    let earlier = artifact("fence \"~/.ssh\"\ndeny run sudo\nask network", ArtifactForm::Binary);
    let whole = fs::read(sample("artifact-v2.bin")).unwrap();
    let mut opened = 0;
    for (place, change) in (CHECKSUM.end..whole.len()).step_by(3).map(|place| (place, 1 << (place % 2))) {
        let mut bytes = whole.clone();
        bytes[place] ^= change;
        let checksum = twox_hash::XxHash3_128::oneshot(&bytes[CHECKSUM.end..]);
        bytes[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
        let Ok(policy) = Policy::builder().artifact(earlier.clone()).artifact(bytes).build() else {
            continue;
        };
        opened += 1;
        for (mode, command) in [
            ("bypass", "deployctl -e x apply -o secrets/a a/.env; cat ~/.ssh/id"),
            ("review", "deployctl wrap git team-sync; cargo test; sudo ls"),
            ("bypass", "rm -r data; curl https://example.com"),
        ] {
            let verdict = decide(&policy, mode, command);
            assert_ne!(verdict.decision(), Decision::Allow, "byte {place}: {command}");
            assert!(!verdict.reason().contains("panicked"), "byte {place}: {command}");
        }
    }
    assert!(opened > 200, "only {opened} of the changed artifacts opened");
}
