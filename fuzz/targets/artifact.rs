//! Artifacts: any damage is refused, and even with a checksum that matches again, an artifact never
//! loosens the layer before it. The input is a form, then edits to a real artifact.
#![no_main]

use std::sync::LazyLock;

use tollgate::{ArtifactForm, Policy};
use tollgate_fuzz::{assert_earlier_layer_holds, assert_printable, fingerprint, on_earlier_layer};

const TEXT: &str = concat!(
    include_str!("../seeds/compiler/rules"),
    include_str!("../seeds/compiler/run"),
    include_str!("../seeds/compiler/modes"),
    include_str!("../seeds/compiler/spec"),
    include_str!("../seeds/compiler/extend"),
);
/// In the binary form, after the magic and the version.
const CHECKSUM: std::ops::Range<usize> = 16..32;

static ARTIFACTS: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let policy = Policy::compile(TEXT).unwrap();
    [ArtifactForm::Binary, ArtifactForm::Ron].map(|form| policy.to_artifact(form).unwrap())
});

fn resealed_binary(mut bytes: Vec<u8>) -> Vec<u8> {
    let checksum = twox_hash::XxHash3_128::oneshot(&bytes[CHECKSUM.end..]);
    bytes[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

fn resealed_ron(bytes: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(bytes);
    let body = text.split_once('\n').map_or("", |(_, body)| body);
    format!("// tollgate artifact 1 blake3:{}\n{body}", blake3::hash(body.as_bytes())).into_bytes()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((form, edits)) = input.split_first() else { return };
    let is_ron = form % 8 == 0;
    let original = &ARTIFACTS[usize::from(is_ron)];
    let mut edited = original.clone();
    for [low, high, byte] in edits.as_chunks().0 {
        edited[usize::from(u16::from_le_bytes([*low, *high])) % original.len()] = *byte;
    }
    if !is_ron {
        assert_eq!(Policy::load(edited.clone()).is_ok(), edited == *original, "damage went unseen");
    }
    let resealed = if is_ron { resealed_ron(&edited) } else { resealed_binary(edited) };
    match on_earlier_layer().artifact(resealed).build() {
        Ok(policy) => {
            assert_earlier_layer_holds(&policy);
            fingerprint(&policy);
        }
        Err(error) => assert_printable(&error.to_string()),
    }
});
