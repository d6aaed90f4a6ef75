//! The policy compiler: an error names its place and is safe to print, a policy never loosens the
//! layer before it, and neither the way that a file is saved nor compiling it ahead changes it.
#![no_main]

use tollgate::{ArtifactForm, Policy};
use tollgate_fuzz::{assert_earlier_layer_holds, assert_printable, fingerprint, on_earlier_layer};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let compile = |text: &str| on_earlier_layer().text("fuzzed", text).build();
    let policy = match compile(text) {
        Ok(policy) => policy,
        Err(error) => {
            let message = error.to_string();
            assert_printable(&message);
            return assert!(message.starts_with("fuzzed:"), "no place in {message:?}");
        }
    };
    assert_earlier_layer_holds(&policy);
    let decisions = fingerprint(&policy);
    if !text.contains(['\r', '\u{feff}']) {
        let saved = compile(&format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
        assert_eq!(fingerprint(&saved.expect("it compiles with CRLF and a mark")), decisions);
    }
    let alone = Policy::compile(text).expect("it needs nothing of the earlier layer");
    for form in [ArtifactForm::Binary, ArtifactForm::Ron] {
        let loaded = on_earlier_layer().artifact(alone.to_artifact(form).unwrap()).build();
        assert_eq!(fingerprint(&loaded.expect("its artifact loads")), decisions);
    }
});
